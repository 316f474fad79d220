package offload

import (
	"fmt"
	"strings"

	"github.com/twincc/twincc/internal/checker/audit"
	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/model/gpu"
)

// CheckOptions tune Check. The zero value is the default.
type CheckOptions struct {
	// Require names GPUs, such as "sm_90", "H100" or "gfx90a", that must be able to run the code, by the verdict of twincc runs.
	Require []string
	// Targets limits the check to the images for these, spelled as in Require.
	Targets []string
	Input   Input
}

// Report is the outcome of Check.
type Report struct {
	Findings []Finding
	// Verified counts the registrations that were compared with every target.
	Verified   int
	Unverified []Unverified
}

// Finding is one fault.
type Finding struct {
	// ID is a stable name such as "missing-kernel".
	ID string
	// Severity is "error" or "warning".
	Severity string
	File     string
	Message  string
	// Name is the mangled name of the kernel or variable concerned, if there is one.
	Name    string
	Targets []string
	Notes   []string
}

// Unverified is what could not be checked in one file, for one reason.
type Unverified struct {
	File string
	// Reason is "lto-ir", "tile-ir", "bitcode", "external-code", "unknown-format", "not-recovered", "unsupported-host" or "unread".
	Reason string
	// Registrations is 0 when their number is not known.
	Registrations int
}

// Check compares each fat binary, on each target, with its registrations, and
// the files with one another. Findings are no error. The report is never nil.
func Check(paths []string, options CheckOptions) (*Report, error) {
	report := &Report{}
	require, err := gpu.ParseDevices(options.Require...)
	if err != nil {
		return report, err
	}
	targets, err := gpu.ParseFilters(options.Targets...)
	if err != nil {
		return report, err
	}
	result := audit.Check(paths, audit.Options{Require: require, Targets: targets, Input: options.Input.options()})
	if len(targets) > 0 && result.Selected == 0 && result.Unreadable == nil {
		return report, fmt.Errorf("there is no image for %s", strings.Join(targets, ", "))
	}
	report.Verified = result.Verified
	for _, f := range result.Findings {
		out := Finding{ID: string(f.ID), Severity: string(f.Severity), File: f.Position.File, Message: f.Message, Name: f.Name, Targets: f.Targets}
		for _, note := range f.Notes {
			out.Notes = append(out.Notes, note.Message)
		}
		report.Findings = append(report.Findings, out)
	}
	for _, u := range result.Unverified {
		report.Unverified = append(report.Unverified, Unverified{u.File, string(u.Reason), u.Registrations})
	}
	return report, filewalk.Join(result.Unreadable)
}
