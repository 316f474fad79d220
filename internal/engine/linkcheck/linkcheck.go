// Package linkcheck applies the checker's rules to what a command links, with any compiler or linker.
package linkcheck

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/checker/audit"
	"github.com/twincc/twincc/internal/checker/crossfile"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/loader"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/program"
)

// Link is a command that links.
type Link struct {
	args   plan.Arguments
	Output string
	// words are the arguments as the linker gets them.
	words []string
	// objects gives the object that was made of each source on the command line.
	objects map[string]string
	// before tells a file that the command wrote from one that was there.
	before os.FileInfo
}

// Watch is called before the command runs. It returns nil if the command does not link.
func Watch(args plan.Arguments) *Link {
	if !args.GeneratesCode() || !args.Links() {
		return nil
	}
	l := &Link{args: args, words: linkerWords(args), objects: map[string]string{}, Output: cmp.Or(args.Value("-o", "--output=*", "--output-file"), args.Value("-o*"), "a.out")}
	l.before, _ = os.Stat(l.Output)
	return l
}

// Compiled says which object the command made of one of its sources. The object must still exist when Findings is called.
func (l *Link) Compiled(source, object string) { l.objects[source] = object }

// Findings is called after the command has run. It names a temporary object by its source.
func (l *Link) Findings(succeeded bool) []finding.Finding {
	var pairs []string
	for source, object := range l.objects {
		pairs = append(pairs, object, source)
	}
	findings, names := l.check(succeeded), strings.NewReplacer(pairs...)
	for i := range findings {
		f := &findings[i]
		f.Position.File, f.Message = names.Replace(f.Position.File), names.Replace(f.Message)
		for j := range f.Notes {
			f.Notes[j].Message = names.Replace(f.Notes[j].Message)
		}
	}
	return findings
}

func (l *Link) check(succeeded bool) []finding.Finding {
	switch {
	case !succeeded:
		if findings := l.tooLarge(); findings != nil {
			return findings
		}
		// A linker knows a clash of ids only as a duplicate symbol.
		objects := slices.DeleteFunc(l.staticInputs(), isArchive)
		return slices.DeleteFunc(audit.Check(objects, audit.Options{}).Findings, func(f finding.Finding) bool {
			return f.ID != finding.DuplicateUnitID
		})
	case l.wroteProgram():
		return l.outputFindings()
	}
	return nil
}

// wroteProgram reports whether the output is a new executable or shared library.
func (l *Link) wroteProgram() bool {
	after, err := os.Stat(l.Output)
	if err != nil || !after.Mode().IsRegular() ||
		l.before != nil && os.SameFile(l.before, after) && l.before.ModTime().Equal(after.ModTime()) {
		return false
	}
	head := action.FileStart(l.Output, elf.EI_NIDENT+2)
	if !strings.HasPrefix(head, elf.ELFMAG) {
		return false
	}
	kind := elf.Type(binary.LittleEndian.Uint16([]byte(head[elf.EI_NIDENT:])))
	return kind == elf.ET_EXEC || kind == elf.ET_DYN
}

func (l *Link) outputFindings() []finding.Finding {
	// The process is about to end, so collecting garbage is mostly a waste of time.
	const relaxed = 400
	debug.SetGCPercent(relaxed)
	report := audit.Check([]string{l.Output}, audit.Options{HasInputs: true})
	findings := report.ForBuild()
	for i, f := range findings {
		// The name of such a finding is the undefined symbol, if there is one.
		awaits := f.ID == finding.UnlinkedDeviceCode && f.Name != ""
		findings[i].Facts.AddIf(finding.LibraryAwaitsDeviceLink, awaits && l.args.Has("-shared", "--shared"))
	}
	for _, output := range report.Described {
		findings = l.withInputs(findings, output, len(report.Findings) > 0)
		findings = append(findings, l.hostFindings(output)...)
	}
	return append(findings, l.libraryFindings()...)
}

// withInputs reads the link's objects and archives. A finding about the output then names the objects that cause it, and
// faults that only the objects show are added. Most links have no finding and can hide none, and their inputs are not read.
func (l *Link) withInputs(findings []finding.Finding, output *program.File, hasFaults bool) []finding.Finding {
	hidesFaults := output.HidesFaults()
	if !hidesFaults && !hasFaults {
		return findings
	}
	inputs := linkedInto(output, audit.Check(slices.DeleteFunc(l.staticInputs(), isTooLargeToRead), audit.Options{}).Described)
	findings = program.BlameDeviceLinks(findings, inputs)
	type subject struct {
		id   finding.ID
		name string
	}
	inOutput := map[subject]int{}
	for i, f := range slices.Backward(findings) {
		inOutput[subject{f.ID, f.Name}] = i
	}
	for _, f := range program.Check(inputs, true) {
		f.Facts |= finding.LinkInputs
		switch at, seen := inOutput[subject{f.ID, f.Name}]; {
		case seen && findings[at].Position.File == l.Output:
			findings[at] = f
		case hidesFaults:
			findings = append(findings, f)
		}
	}
	return findings
}

// linkedInto leaves out the inputs whose code is not in the output, and marks those that certainly are. An input is known by
// its first image, and relocatable code by its unit id. That is no proof if more inputs have it than the output has copies.
func linkedInto(output *program.File, inputs []*program.File) []*program.File {
	inputs = slices.DeleteFunc(inputs, func(f *program.File) bool { return len(f.Code) > 0 && !slices.Contains(output.Code, f.Code[0]) })
	// spare counts the copies in the output, less those in the inputs.
	spare := map[any]int{}
	count := func(f *program.File, step int) {
		for _, code := range f.Code {
			spare[code] += step
		}
		for _, id := range f.UnitIDs {
			spare[id] += step
		}
	}
	count(output, 1)
	for _, f := range inputs {
		count(f, -1)
	}
	for _, f := range inputs {
		f.IsLinked = len(f.Code) > 0 && spare[f.Code[0]] >= 0 || slices.ContainsFunc(f.UnitIDs, func(id string) bool { return spare[id] >= 0 })
	}
	return inputs
}

// hostFindings applies the rules in which one of two inputs need have no GPU code. Each reads the inputs only if the output shows
// that it may apply.
func (l *Link) hostFindings(output *program.File) (findings []finding.Finding) {
	inputs := slices.DeleteFunc(l.staticInputs(), isTooLargeToRead)
	if crossfile.MayHaveHostCopies(l.Output) {
		findings = program.CheckHostCopies(crossfile.HostCopies(inputs))
	}
	return append(findings, program.CheckArguments(crossfile.Arguments(inputs, output.Stubs))...)
}

// libraryFindings compares the output and the libraries that it loads.
func (l *Link) libraryFindings() []finding.Finding {
	search := loader.System()
	search.Folders = append(l.libraryFolders(), search.Folders...)
	paths, _ := search.Libraries(l.Output)
	paths = slices.Insert(paths, 0, l.Output)
	findings := slices.Concat(program.CheckLibraries(crossfile.Libraries(paths), true), program.CheckHostCopies(crossfile.HostCopies(paths)))
	for i := range findings {
		findings[i].Facts |= finding.LinkLibraries
	}
	return findings
}
