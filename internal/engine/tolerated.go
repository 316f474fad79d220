package engine

import (
	"path/filepath"

	"github.com/twincc/twincc/internal/executor/cache/store"
	"github.com/twincc/twincc/internal/model/finding"
)

// report prints the findings for a source or a link's output. Those that TWINCC_WARN
// has let through are recorded for `twincc cache`, in place of any from its last build into the same output.
func (e *engine) report(file, output string, findings []finding.Finding) {
	e.printFindings(findings)
	if e.ledger == nil {
		return
	}
	path, _ := filepath.Abs(file)
	var faults []store.Fault
	for _, f := range e.tolerated(findings) {
		faults = append(faults, store.Fault{File: path, ID: string(f.ID), Place: f.Position.String(), Message: finding.Shorten(f.Message)})
	}
	// An object that is only for a link has another name each time.
	if e.Temp != nil && e.Temp.Holds(output) {
		output = e.args.Value("-o*", "--output-file*")
	}
	output, _ = filepath.Abs(output)
	e.ledger.Set(path, output, faults)
}
