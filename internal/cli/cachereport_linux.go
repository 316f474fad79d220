package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/twincc/twincc/internal/executor/cache/store"
	"github.com/twincc/twincc/internal/model/finding"
)

// cacheReport is the statistics as `twincc cache` shows them. Times are seconds of processor time.
type cacheReport struct {
	Folder   string    `json:"folder"`
	Bytes    int64     `json:"bytes"`
	MaxBytes int64     `json:"max_bytes"`
	Since    time.Time `json:"since"`
	Spent    float64   `json:"spent_seconds"`
	Saved    float64   `json:"saved_seconds"`

	Stages  []cacheRow    `json:"stages"`
	Targets []cacheRow    `json:"targets"`
	Slowest []slowCompile `json:"slowest"`
	Reasons []cacheReason `json:"reasons"`
	Memory  memoryReport  `json:"memory"`
	// Tolerated are the errors that TWINCC_WARN has let through.
	Tolerated []store.Fault `json:"tolerated"`
}

type cacheRow struct {
	Stage    string  `json:"stage"`
	Target   string  `json:"target,omitempty"`
	Hits     int64   `json:"hits"`
	Misses   int64   `json:"misses"`
	Failures int64   `json:"failures"`
	Spent    float64 `json:"spent_seconds"`
	Saved    float64 `json:"saved_seconds"`
}

type slowCompile struct {
	Source string  `json:"source"`
	Spent  float64 `json:"spent_seconds"`
}

type cacheReason struct {
	Reason string `json:"reason"`
	Count  int64  `json:"count"`
	Cure   string `json:"cure,omitempty"`
	// Source and Detail are of the latest occasion.
	Source string `json:"source,omitempty"`
	Detail string `json:"detail"`
}

func newCacheRow(t store.Tally) cacheRow {
	return cacheRow{string(t.Stage), t.Target, t.Hits, t.Misses, t.Failures, t.Spent.Seconds(), t.Saved.Seconds()}
}

func newCacheReport(stats store.Stats, config store.Config) cacheReport {
	r := cacheReport{
		Folder: config.Dir, Bytes: max(stats.Bytes, 0), MaxBytes: config.MaxBytes, Since: time.Unix(stats.Since, 0),
		Targets: []cacheRow{}, Slowest: []slowCompile{}, Reasons: []cacheReason{}, Tolerated: store.LedgerIn(config.Dir).Faults(),
		Memory: newMemoryReport(stats.Memory),
	}
	for _, stage := range store.Stages() {
		sum := store.Tally{Work: store.Work{Stage: stage}}
		for _, t := range stats.Tallies {
			if t.Stage != stage {
				continue
			}
			sum.Add(t)
			if t.Target != "" {
				r.Targets = append(r.Targets, newCacheRow(t))
			}
		}
		r.Stages = append(r.Stages, newCacheRow(sum))
		r.Spent, r.Saved = r.Spent+sum.Spent.Seconds(), r.Saved+sum.Saved.Seconds()
	}
	slices.SortStableFunc(r.Targets, func(a, b cacheRow) int { return cmp.Compare(a.Target, b.Target) })
	for _, c := range stats.Slowest {
		r.Slowest = append(r.Slowest, slowCompile{c.Source, c.Spent.Seconds()})
	}
	for _, o := range stats.Reasons {
		r.Reasons = append(r.Reasons, cacheReason{string(o.Kind), o.Count, o.Kind.Cure(), o.Source, o.Text})
	}
	return r
}

func (r cacheReport) writeJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

func (r cacheReport) writeText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "folder: %s\nsize: %s of %s\n", finding.Printable(r.Folder), showSize(r.Bytes), showSize(r.MaxBytes))
	fmt.Fprintf(w, "since %s: %.1f s of processor time spent, %.1f s saved\n", r.Since.Format(time.DateTime), r.Spent, r.Saved)
	writeCacheRows(w, "STAGE", r.Stages)
	writeCacheRows(w, "TARGET\tSTAGE", r.Targets)
	if len(r.Slowest) > 0 {
		fmt.Fprintln(w, "\nSPENT\tSLOWEST FILES")
	}
	for _, c := range r.Slowest {
		fmt.Fprintf(w, "%.1f s\t%s\n", c.Spent, finding.Printable(c.Source))
	}
	r.Memory.writeText(w)
	if len(r.Reasons) > 0 {
		fmt.Fprintln(w, "\nFILES\tREASON")
	}
	for _, why := range r.Reasons {
		latest := strings.TrimPrefix(why.Source+": "+why.Detail, ": ")
		fmt.Fprintf(w, "%d\t%s\n\t  latest: %s\n", why.Count, why.Reason, finding.Printable(latest))
		if why.Cure != "" {
			fmt.Fprintf(w, "\t  cure: %s\n", why.Cure)
		}
	}
	if len(r.Tolerated) > 0 {
		fmt.Fprintln(w, "\nWOULD STOP THE BUILD WITHOUT TWINCC_WARN")
	}
	for i, f := range r.Tolerated {
		if i == 0 || f.File != r.Tolerated[i-1].File {
			fmt.Fprintln(w, finding.Printable(f.File))
		}
		fmt.Fprintln(w, " ", finding.Printable(fmt.Sprintf("%s: %s [%s]", f.Place, f.Message, f.ID)))
	}
	return w.Flush()
}

func writeCacheRows(w io.Writer, heading string, rows []cacheRow) {
	if len(rows) > 0 {
		fmt.Fprintf(w, "\n%s\tHITS\tMISSES\tFAILURES\tSPENT\tSAVED\n", heading)
	}
	for _, row := range rows {
		if row.Target != "" {
			fmt.Fprintf(w, "%s\t", finding.Printable(row.Target))
		}
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%.1f s\t%.1f s\n", row.Stage, row.Hits, row.Misses, row.Failures, row.Spent, row.Saved)
	}
}
