// Package audit checks finished binaries: each fat binary against its own
// registrations, each file as a whole, and the files against one another.
package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/checker/crossfile"
	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/checker/locate"
	"github.com/twincc/twincc/internal/checker/runs"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/program"
)

// Options tune a check. The zero value is the default.
type Options struct {
	// Require names GPUs that must be able to run the code, by the verdict of package runs. They come from gpu.ParseDevices.
	Require []string
	// Targets limits the check to the images that these filters select.
	Targets []string
	Policy  finding.Policy
	// Needed adds the libraries that the loader would load with each program or library.
	Needed bool
	// HasInputs is set when the file is the output of a link that twincc ran, so that its objects are available. See
	// crossfile.Scope.
	HasInputs bool
	// Input.Warn is ignored, since the report lists what was not read.
	Input filewalk.Options
}

// Report is the outcome of a check. Its order depends only on the input.
type Report struct {
	Findings   []finding.Finding
	Unverified []Unverified
	// Unreadable files have no other entry in the report.
	Unreadable []*filewalk.Error
	// Files counts those with GPU code, and Verified the registrations that were compared with every target.
	Files, FatBinaries, Verified int
	// Selected counts the fat binaries with an image that Options.Targets selects.
	Selected int
	// Described holds the descriptions of the files that were passed to the rules between files.
	Described []*program.File
}

// ForBuild returns the findings, and a warning for each thing that was not verified or could not be read.
func (r Report) ForBuild() []finding.Finding {
	findings := slices.Clone(r.Findings)
	for _, gap := range r.Unverified {
		findings = append(findings, gap.Finding())
	}
	for _, failure := range r.Unreadable {
		findings = append(findings, finding.Finding{
			ID: finding.Unverified, Position: entity.Position{File: failure.Name},
			Message: fmt.Sprintf("the output is not verified, because it cannot be read (%v)", failure.Err),
		})
	}
	return findings
}

// Unverified is what could not be checked in one file, for one reason.
type Unverified struct {
	File   string         `json:"file"`
	Reason gpufile.Reason `json:"reason"`
	// Registrations is 0 when their number is not known.
	Registrations int `json:"registrations"`
	// Message says what an unread file is.
	Message string `json:"message,omitempty"`
}

// Finding returns the same information as a finding.
func (u Unverified) Finding() finding.Finding {
	if u.Reason == gpufile.Unread {
		return finding.New(finding.Unverified, u.File, "", "the file was not verified: "+u.Message)
	}
	subject := "its registrations were"
	if u.Registrations == 1 {
		subject = "1 registration was"
	} else if u.Registrations > 1 {
		subject = strconv.Itoa(u.Registrations) + " registrations were"
	}
	return finding.New(finding.Unverified, u.File, "", subject+" not verified: "+u.Reason.Explain())
}

// Check reads the paths, which may be directories and archives, and applies every rule.
func Check(paths []string, options Options) *Report {
	report := &Report{}
	inLoadOrder := options.Needed && len(paths) == 1
	if options.Needed {
		paths = report.withLibraries(paths)
	}
	if len(options.Require) > 0 {
		paths = slices.Concat(paths, runs.CodeObjectFolders(paths))
	}
	hasCode, visited := false, map[string]bool{}
	required := newRequirement(options.Require)
	var systems fileSystems
	options.Input.Warn = nil
	failures := gpufile.WalkAlone(paths, options.Input, func(f *gpufile.File, alone bool) error {
		visited[cmp.Or(f.Package, f.Name)] = true
		c := fileCheck{File: f, options: options, alone: alone}
		if err := required.check(&c); err != nil {
			return err
		}
		if len(f.FatBinaries) > 0 || f.HostUnread != "" {
			report.Files++
			report.Described = append(report.Described, c.described)
			systems.add(f.Image, c.described)
		}
		report.FatBinaries += len(f.FatBinaries)
		report.Verified += c.verified
		report.Selected += c.selected
		hasCode = hasCode || c.hasCode
		locate.In(f, c.findings)
		report.Findings = append(report.Findings, c.findings...)
		report.Unverified = append(report.Unverified, c.unverified...)
		return nil
	})
	report.addFailures(failures)
	missing, unknown := required.report()
	report.Findings, report.Unverified = append(report.Findings, missing...), append(report.Unverified, unknown...)
	if len(options.Require) > 0 && len(paths) > 0 && !hasCode && report.Unreadable == nil {
		report.Findings = append(report.Findings, noCode(paths, options.Require))
	}
	included := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !visited[path] })
	across := slices.Concat(systems.check(inLoadOrder), report.checkHostFiles(included))
	locate.Reopen(across)
	report.Findings = append(program.BlameDeviceLinks(report.Findings, report.Described), across...)
	report.Findings = options.Policy.Apply(withoutRepeats(report.Findings))
	return report
}

// checkHostFiles applies the rules in which one of the two files need have no GPU code.
func (r *Report) checkHostFiles(paths []string) []finding.Finding {
	if len(r.Described) == 0 || len(paths) < 2 {
		return nil
	}
	stubs := map[string]string{}
	for _, f := range r.Described {
		maps.Copy(stubs, f.Stubs)
	}
	return slices.Concat(program.CheckHostCopies(crossfile.HostCopies(paths)), program.CheckArguments(crossfile.Arguments(paths, stubs)))
}

func (r *Report) addFailures(failures []*filewalk.Error) {
	for _, failure := range failures {
		if opaque, ok := errors.AsType[*filewalk.OpaqueError](failure); ok {
			r.Files++
			r.Unverified = append(r.Unverified, Unverified{File: failure.Name, Reason: gpufile.Unread, Message: opaque.Error()})
		} else {
			r.Unreadable = append(r.Unreadable, failure)
		}
	}
}

// noCode is the finding for --require when there is no GPU code at all. Without it, a build that lost its GPU code would pass.
func noCode(paths, require []string) finding.Finding {
	message := "no GPU code was found for " + strings.Join(require, ", ") + " to run"
	f := finding.New(finding.MissingTarget, paths[0], "", message)
	if len(paths) > 1 {
		f.Notes = []finding.Note{{Message: "nor is there any in the other paths"}}
	}
	f.Targets, f.Affected = require, []string{"(all GPU code)"}
	return f
}

// withoutRepeats keeps one of the identical findings that several fat binaries of a file can give, as for a kernel defined in a
// header.
func withoutRepeats(findings []finding.Finding) []finding.Finding {
	seen := map[[3]string]bool{}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		key := [3]string{f.Position.File, f.Name, f.Message}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
