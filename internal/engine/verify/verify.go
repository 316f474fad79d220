// Package verify says how one compile of a source differs from another, other than by what twincc declares.
package verify

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
)

// Run is what one compile gave.
type Run struct {
	Log    family.Log
	Status int
	Output []byte
	// Headers are the files that it read, as far as it says.
	Headers []string
	// InAnyOrder is set if the order of the messages is a matter of chance.
	InAnyOrder bool
	// GPUCodeVaries is set if the compiler makes other code for the GPUs in each run.
	GPUCodeVaries bool
}

// FromUncached compares two runs of twincc, which must be the same in every byte. The exception is
// what differs in each run of a compiler, such as the names of temporary files that it prints under its own -v.
func FromUncached(got, uncached Run, temp *action.Temp) []string {
	differences := compareEndings(got, uncached, func(line string) string { return withoutAddresses(withoutTemporaries(line, temp)) })
	switch {
	case bytes.Equal(got.Output, uncached.Output):
	case got.GPUCodeVaries && uncached.GPUCodeVaries:
		c := &comparison{temp: temp, gpuCodeVaries: true}
		c.outputs(got.Output, uncached.Output)
		differences = append(differences, c.differences...)
	default:
		differences = append(differences, "the object has other bytes")
	}
	// A failed compile writes no dependency file, and knows only the headers of the passes that happened to finish.
	if got.Status == 0 && uncached.Status == 0 && !slices.Equal(got.Headers, uncached.Headers) {
		differences = append(differences, "the list of headers differs")
	}
	return differences
}

// FromPlain compares a run of twincc with the plain compiler's. It also returns what it had to leave out, and why.
// The unit id is never a difference. In a repaired source, nor are names, nor code that twincc added.
func FromPlain(got, plain Run, findings []finding.Finding, temp *action.Temp) (differences, leftOut []string) {
	repaired := slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.ID == finding.Repaired })
	if repaired && plain.Status != 0 && got.Status == 0 {
		return nil, []string{"everything, since only the repaired source compiles"}
	}
	if repaired {
		got, plain, leftOut = withoutReports(got, plain)
	}
	if got.InAnyOrder && got.Log != plain.Log {
		leftOut = append(leftOut, "the order of the messages, which under --threads differs in each run")
	}
	leave := func(what string) {
		if !slices.Contains(leftOut, what) {
			leftOut = append(leftOut, what)
		}
	}
	differences = compareEndings(got, plain, func(line string) string {
		if stable := withoutAddresses(line); stable != line {
			leave("the addresses in g++'s own memory that it prints")
			line = stable
		}
		switch {
		case isClangJob(line):
			leave("the commands that clang prints under -v, in which twincc sets the unit id and the output")
			return ""
		case repaired:
			return withoutMangledNames(withoutTemporaries(line, temp))
		}
		return withoutIDs(withoutTemporaries(line, temp))
	})
	for _, header := range plain.Headers {
		if got.Status == 0 && len(got.Headers) > 0 && !slices.Contains(got.Headers, header) {
			differences = append(differences, "the list of headers lacks "+header)
		}
	}
	if got.Status != 0 || plain.Status != 0 || bytes.Equal(got.Output, plain.Output) {
		return differences, leftOut
	}
	c := &comparison{temp: temp, repaired: repaired, gpuCodeVaries: plain.GPUCodeVaries, leftOut: leftOut}
	c.outputs(got.Output, plain.Output)
	return append(differences, c.differences...), slices.Compact(c.leftOut)
}

// word matches what could be a symbol or the name of a temporary file.
var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w.$]{8,}`) })

func withoutIDs(text string) string {
	return word().ReplaceAllStringFunc(text, func(name string) string {
		// nvcc's stub is named after its kernel's symbol, so the length of the id counts twice.
		if strings.Contains(name, "__device_stub__Z") {
			name = mangle.Demangle(name)
		}
		// PTX names a parameter after its function.
		if at := strings.LastIndex(name, "_param_"); at > 0 {
			stable, _ := mangle.Stable(name[:at])
			return stable + name[at:]
		}
		stable, _ := mangle.Stable(name)
		return stable
	})
}

func withoutMangledNames(text string) string {
	return word().ReplaceAllStringFunc(withoutIDs(text), func(name string) string {
		if mangle.IsMangled(name) {
			return ""
		}
		return name
	})
}
