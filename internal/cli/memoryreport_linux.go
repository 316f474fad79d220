package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/twincc/twincc/internal/executor/cache/store"
	"github.com/twincc/twincc/internal/model/finding"
)

// memoryReport is the part of `twincc cache` about memory.
type memoryReport struct {
	Waited    float64    `json:"waited_seconds"`
	Steps     []stepPeak `json:"steps"`
	Hungriest []stepPeak `json:"hungriest"`
}

type stepPeak struct {
	Source  string `json:"source"`
	Program string `json:"program"`
	Stage   string `json:"stage"`
	Target  string `json:"target,omitempty"`
	Bytes   int64  `json:"peak_bytes"`
}

func newMemoryReport(m store.Memory) memoryReport {
	rows := func(peaks []store.Peak) []stepPeak {
		list := []stepPeak{}
		for _, p := range peaks {
			list = append(list, stepPeak{p.Source, p.Program, string(p.Stage), p.Target, p.Bytes})
		}
		return list
	}
	return memoryReport{m.Waited.Seconds(), rows(m.Steps), rows(m.Hungriest)}
}

func (r memoryReport) writeText(w io.Writer) {
	if len(r.Steps) == 0 {
		return
	}
	writePeaks(w, "STEP\tIN", r.Steps, func(p stepPeak) []string { return []string{p.step(), p.Source} })
	writePeaks(w, "HUNGRIEST FILES\tSTEP", r.Hungriest, func(p stepPeak) []string { return []string{p.Source, p.step()} })
	fmt.Fprintf(w, "\nsteps waited %.1f s for memory\n", r.Waited)
}

// step gives "cicc (front end sm_80)".
func (p stepPeak) step() string {
	return fmt.Sprintf("%s (%s)", p.Program, strings.TrimSpace(p.Stage+" "+p.Target))
}

func writePeaks(w io.Writer, heading string, peaks []stepPeak, columns func(stepPeak) []string) {
	fmt.Fprintf(w, "\nPEAK\t%s\n", heading)
	for _, p := range peaks {
		fmt.Fprint(w, showSize(p.Bytes))
		for _, text := range columns(p) {
			fmt.Fprint(w, "\t", finding.Printable(text))
		}
		fmt.Fprintln(w)
	}
}
