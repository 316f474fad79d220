package engine

import (
	"errors"
	"os"
	"slices"

	"github.com/twincc/twincc/internal/checker/audit"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
)

// checkUnchanged follows a build with no repair. If the cause is that the source could not be verified,
// the rules of `twincc check` read its object, and a warning says so. Earlier findings are those of steps that were given up.
func (t *translation) checkUnchanged(o compiled, cause error, earlier []finding.Finding) (compiled, error) {
	reason, isUnverified := errors.AsType[family.Unverifiable](cause)
	if !isUnverified {
		return o, nil
	}
	// The cause may be no more than a run that failed, and the next build would then repair this file.
	if err := t.seen.interruption(); err != nil {
		return o, err
	}
	found, isComplete, err := t.audit(t.source, o.Output)
	message := "this file is compiled without repairs, and only the names and sizes in its object are checked, because "
	if !isComplete {
		message = "this file is compiled without repairs and is not checked, because "
	}
	o.Findings = merged(earlier, append(found, finding.New(finding.Unverified, t.source.Path, "", message+reason.Error())))
	return o, err
}

// audit returns what `twincc check` finds in the output of a source, and whether it could read all of it.
func (e *engine) audit(source family.Source, output []byte) (findings []finding.Finding, isComplete bool, err error) {
	defer e.Trace.Span("check", nil)()
	path, err := e.Temp.Write(".o", output)
	if err != nil {
		return nil, false, err
	}
	defer os.Remove(path)
	report := audit.Check([]string{path}, audit.Options{})
	for i := range report.Findings {
		report.Findings[i].Position = entity.Position{File: source.Path}
	}
	return report.Findings, len(report.Unreadable)+len(report.Unverified) == 0, nil
}

// merged joins the findings of an analysis with those of the unchanged object. Each repair that was not made becomes a warning.
func merged(analyzed, audited []finding.Finding) []finding.Finding {
	all := slices.DeleteFunc(slices.Clone(analyzed), func(f finding.Finding) bool { return f.ID == finding.Unverified })
	for i, f := range all {
		if f.ID == finding.Repaired {
			all[i] = finding.Finding{
				ID: finding.Unverified, Position: f.Position,
				Message: "the program may launch a wrong kernel or none, since this repair was not made: " + finding.Shorten(f.Message),
			}
		}
	}
	for _, f := range audited {
		if f.Name == "" || !slices.ContainsFunc(all, func(known finding.Finding) bool { return known.Name == f.Name }) {
			all = append(all, f)
		}
	}
	return all
}
