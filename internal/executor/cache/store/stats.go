package store

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/action/reason"
)

// The stages that are counted besides those of actions. Server counts what came from a server, whatever the stage.
const (
	Source action.Kind = "file"
	Other  action.Kind = "other"
	Server action.Kind = "server"
)

// Stages lists the stages in the order in which to show them.
func Stages() []action.Kind {
	return []action.Kind{Source, action.Precompiling, action.FrontEnd, action.BackEnd, action.Tool, Other, Server}
}

// Work is a stage for one side. The target is empty for work that belongs to none.
type Work struct {
	Stage  action.Kind
	Target string
}

// Tally is what became of one kind of work. Times are processor time.
type Tally struct {
	_ struct{} `cbor:",toarray"`
	Work
	Hits, Misses, Failures int64
	Spent, Saved           time.Duration
}

// Add sums two tallies.
func (t *Tally) Add(more Tally) {
	t.Hits, t.Misses, t.Failures = t.Hits+more.Hits, t.Misses+more.Misses, t.Failures+more.Failures
	t.Spent, t.Saved = t.Spent+more.Spent, t.Saved+more.Saved
}

// Tallies has one tally for each kind of work.
type Tallies []Tally

// Add counts a tally with that of the same work.
func (list *Tallies) Add(more Tally) {
	if at := slices.IndexFunc(*list, func(t Tally) bool { return t.Work == more.Work }); at >= 0 {
		(*list)[at].Add(more)
	} else {
		*list = append(*list, more)
	}
}

// ReasonCount counts the reasons of one kind, and keeps the latest.
type ReasonCount struct {
	reason.Reason
	Source string
	Count  int64
}

// Compile is the processor time that the slowest compile of one source took.
type Compile struct {
	Source string
	Spent  time.Duration
}

// maxSlowest is how many compiles the statistics name.
const maxSlowest = 10

// Stats are a cache's counters.
type Stats struct {
	// Bytes is kept up as entries are written, and corrected by each trim.
	Bytes int64
	// Since is when counting began, in seconds since 1970.
	Since   int64
	Tallies Tallies
	// Reasons has the commonest first, and Slowest the slowest.
	Reasons []ReasonCount
	Slowest []Compile
	Memory  Memory
}

func (s *Stats) add(more Stats) {
	s.Memory.add(more.Memory)
	for _, tally := range more.Tallies {
		s.Tallies.Add(tally)
	}
	for _, latest := range more.Reasons {
		if at := slices.IndexFunc(s.Reasons, func(o ReasonCount) bool { return o.Kind == latest.Kind }); at >= 0 {
			latest.Count += s.Reasons[at].Count
			s.Reasons = slices.Delete(s.Reasons, at, at+1)
		}
		s.Reasons = append(s.Reasons, latest)
	}
	slices.SortFunc(s.Reasons, func(a, b ReasonCount) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Kind, b.Kind)) })
	for _, latest := range more.Slowest {
		if at := slices.IndexFunc(s.Slowest, func(c Compile) bool { return c.Source == latest.Source }); at >= 0 {
			s.Slowest[at].Spent = max(s.Slowest[at].Spent, latest.Spent)
		} else {
			s.Slowest = append(s.Slowest, latest)
		}
	}
	slices.SortStableFunc(s.Slowest, func(a, b Compile) int { return cmp.Compare(b.Spent, a.Spent) })
	s.Slowest = s.Slowest[:min(len(s.Slowest), maxSlowest)]
}

// Note adds to what Close will add to the statistics.
func (st *Store) Note(more Stats) {
	st.mutex.Lock()
	defer st.mutex.Unlock()
	st.counts.Bytes += more.Bytes
	st.counts.add(more)
}

// Count is Note for one tally.
func (st *Store) Count(t Tally) { st.Note(Stats{Tallies: Tallies{t}}) }

func (st *Store) grow(bytes int64) { st.Note(Stats{Bytes: bytes}) }

func (st *Store) statsPath() string { return filepath.Join(st.dir, "stats") }

// Stats returns the counters. Their file may be missing or damaged, and then the size is measured.
func (st *Store) Stats() Stats {
	stats, _ := st.readStats()
	return stats
}

func (st *Store) readStats() (stats Stats, measured bool) {
	if data, err := os.ReadFile(st.statsPath()); err != nil || decoding.Unmarshal(data, &stats) != nil {
		_, size := st.files()
		return Stats{Bytes: size, Since: time.Now().Unix()}, true
	}
	return stats, false
}

// Zero resets the counters, and keeps the entries.
func (st *Store) Zero() error {
	_, err := st.updateStats(func(stats *Stats, _ bool) { *stats = Stats{Bytes: stats.Bytes, Since: time.Now().Unix()} })
	return err
}

func (st *Store) addStats(more Stats) Stats {
	if more.Bytes == 0 && len(more.Tallies) == 0 && len(more.Memory.Steps) == 0 {
		return Stats{}
	}
	total, _ := st.updateStats(func(stats *Stats, measured bool) {
		// A size that was just measured has this command's entries in it.
		if !measured {
			stats.Bytes += more.Bytes
		}
		stats.add(more)
	})
	return total
}

func (st *Store) updateStats(change func(stats *Stats, measured bool)) (Stats, error) {
	unlock, ok := st.lock(context.Background(), st.statsPath()+lockSuffix, time.Second)
	if !ok {
		return Stats{}, st.errBusy()
	}
	defer unlock()
	stats, measured := st.readStats()
	change(&stats, measured)
	data, err := encoding.Marshal(stats)
	if err != nil {
		return stats, err
	}
	return stats, st.overwrite(st.statsPath(), data)
}

// overwrite writes a small file in place. Renaming over a file, or emptying
// it first, makes ext4 flush it, which would be much of the time of a hit.
func (st *Store) overwrite(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	st.share(path)
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Truncate(int64(len(data)))
}
