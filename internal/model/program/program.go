// Package program holds the rules between files. Linkers and loaders merge the host's symbols, while each
// file keeps its own GPU code, so a launch can reach another file's kernel. The rules do no I/O.
package program

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/twincc/twincc/internal/model/finding"
)

// File is what the rules need to know of an object, an executable or a library.
type File struct {
	Name string
	Kind Kind
	// Member is set inside an archive. Found is set for what a directory or a package holds, which need not be one program.
	Member, Found bool
	// IsLinked is set on a member that a link is known to have taken from its archive.
	IsLinked bool
	// Content is a hash of an object's bytes. Code has one for each fat binary that needs no device link.
	Content uint64
	Code    []uint64
	Soname  string
	Needed  []string
	// Runtime is the library that has the GPU runtime, with its version if that is known. It is empty if the file has one of its own.
	Runtime string
	UnitIDs []string

	// Kernels are those that can be confused with another file's, or that use a variable which can.
	Kernels     []*Kernel
	SYCLKernels []SYCLKernel
	Variables   []*Variable
	Helpers     []*Helper
	Functions   []*Function
	// HostCopies are the definitions of functions that some file has only as nvcc's placeholder.
	HostCopies []HostCopy

	// Relocatable is the file's input to a device link, done or not. Links are the device links that it offers to others.
	Relocatable []Relocatable
	Links       []Export
	// Stubs gives the kernel for each symbol by which other files can launch one. It is filled only if there is debug information.
	Stubs map[string]string
	// HidesInputs is set if the link that made this file is known to have dropped something that the rules need of its objects.
	HidesInputs bool
}

// Kind is what a file is for.
type Kind string

// The kinds of file.
const (
	Object     Kind = "object"
	Executable Kind = "executable"
	Library    Kind = "library"
)

// Check applies every rule. If the files are in the order in which the loader
// searches them, it passes over what would go wrong only in another order.
func Check(files []*File, inLoadOrder bool) []finding.Finding {
	objects := slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return f.Kind != Object })
	linked := slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return f.Kind == Object })
	findings := slices.Concat(checkDeviceLinks(linked), checkUnitIDs(objects), checkSYCLNames(objects), checkLinkedTogether(objects))
	for _, f := range linked {
		findings = append(findings, checkLinkedTogether([]*File{f})...)
	}
	return append(findings, CheckLibraries(linked, inLoadOrder)...)
}

// checkLinkedTogether takes the objects of one link, or the file that it made.
func checkLinkedTogether(files []*File) []finding.Finding {
	inOneLink := func(a, b *File) bool { return !isCopy(a, b) }
	return slices.Concat(checkCopies(files), checkHelpers(files, true, inOneLink),
		checkVariables(files, inOneLink), checkUnusedCopies(files, inOneLink), checkLambdas(files, inOneLink))
}

// CheckLibraries applies only the rules between linked files.
func CheckLibraries(linked []*File, inLoadOrder bool) []finding.Finding {
	meet := func(a, b *File) bool { return a != b && canBeLoadedTogether(a, b) && !areUnrelated(a, b) }
	return slices.Concat(checkStubs(linked, inLoadOrder), checkHelpers(linked, inLoadOrder, meet),
		checkVariables(linked, meet), checkUnusedCopies(linked, meet), checkLambdas(linked, meet), checkSharedLinks(linked, inLoadOrder, meet))
}

// Symbols lists the exports by which the file's kernels can be confused with another's.
func (f *File) Symbols() []string {
	var symbols []string
	for _, k := range f.Kernels {
		symbols = append(symbols, k.Symbol)
		for _, caller := range k.Callers {
			symbols = append(symbols, caller.Symbol)
		}
	}
	for _, h := range f.Helpers {
		symbols = append(symbols, h.Symbol)
	}
	for _, link := range f.Links {
		symbols = append(symbols, link.Symbol)
	}
	for _, function := range f.Functions {
		symbols = append(symbols, function.Symbol)
	}
	return symbols
}

// isCopy recognizes one object met twice, as in a build directory and in its archive. A linker takes only one of those.
func isCopy(a, b *File) bool {
	return a != b && a.Kind == Object && a.Content == b.Content && (a.Member || a.Found || b.Member || b.Found)
}

// areUnrelated reports whether nothing says that two files meet in one program.
func areUnrelated(a, b *File) bool {
	return a != b && (a.Found || b.Found) && !a.loads(b) && !b.loads(a)
}

// canBeLoadedTogether rules out two programs, and two builds of one library.
func canBeLoadedTogether(a, b *File) bool {
	return (a.Soname == "" || a.Soname != b.Soname) && (a.Kind != Executable || b.Kind != Executable)
}

func (f *File) loads(other *File) bool {
	return slices.Contains(f.Needed, other.Soname) || slices.Contains(f.Needed, filepath.Base(other.Name))
}

// between starts a finding about two files, which is reported at the second.
func between(id finding.ID, first, second *File, name, message string, notes ...string) finding.Finding {
	f := finding.New(id, second.Name, name, message, notes...)
	f.Facts.AddIf(finding.UnrelatedFiles, areUnrelated(first, second))
	f.Facts.AddIf(finding.ArchiveMember, first.Member && !first.IsLinked || second.Member && !second.IsLinked)
	return f
}

// byCause merges the findings that have one cause, so that a header which many files include is reported once.
type byCause[Cause comparable] struct {
	findings []finding.Finding
	others   [][]string
	index    map[Cause]int
}

// add calls f for the first finding of a cause. For a later one it calls note, whose text is added to the first.
func (g *byCause[Cause]) add(cause Cause, f func() finding.Finding, note func() string) {
	if g.index == nil {
		g.index = map[Cause]int{}
	}
	at, met := g.index[cause]
	switch {
	case !met:
		g.index[cause] = len(g.findings)
		g.findings, g.others = append(g.findings, f()), append(g.others, nil)
	case len(g.others[at]) < mostOthers:
		g.others[at] = append(g.others[at], note())
	default:
		g.others[at] = append(g.others[at], "")
	}
}

const mostOthers = 4

// done returns the findings. The notes on the merged ones go before the last note, which says what to do.
func (g *byCause[Cause]) done() []finding.Finding {
	for i, others := range g.others {
		if len(others) > mostOthers {
			others = append(others[:mostOthers], fmt.Sprintf("and %d more", len(others)-mostOthers))
		}
		f := &g.findings[i]
		for _, text := range others {
			f.Notes = slices.Insert(f.Notes, len(f.Notes)-1, finding.Note{Message: text})
		}
	}
	return g.findings
}
