package clang

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/toolchain"
	"github.com/twincc/twincc/internal/compiler/unitid"
	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/tasks"
)

// Pass is the compile of a unit for one side.
type Pass struct {
	*Unit
	Index int
	// Job reads the source, has placeholders for the unit id and the GPUs' code, and writes no dependency file.
	Job plan.Job
	// Name is the GPU, or "host".
	Name string
	// Headers are the files that the side has read.
	Headers []string

	// unsplit is the result of the planned job, once it has run for its messages. A back end that runs twice needs it only once.
	unsplit *action.Result
	// embedded maps each placeholder to the file that will take its place.
	embedded map[string]string
	// edits are what the side sees in place of some files.
	edits        cc1.Edits
	preprocessed tasks.Once[*cpptext.Preprocessed]
}

func newPass(u *Unit, index int) (*Pass, error) {
	planned := u.Jobs[index]
	p := &Pass{Unit: u, Index: index, Job: planned, Name: planned.Side(), embedded: map[string]string{}}
	// Under -save-temps the source is read by a job of its own, and repairs need the source.
	if at := slices.IndexFunc(u.Jobs, func(job plan.Job) bool { return job.Output() == planned.Input() }); at >= 0 {
		p.Job = u.Jobs[at].Without("-E").With("-emit-llvm")
	}
	p.Job = p.Job.Without(slices.Concat(cc1.DependencyFlags, cc1.EmbedFlags(planned))...)
	for _, flag := range cc1.EmbedFlags(planned) {
		for _, file := range planned.Values(flag) {
			placeholder := "twincc: placeholder " + strconv.Itoa(len(p.embedded)) + " for device code."
			p.embedded[placeholder] = file
			path, err := u.Temp.Write(cc1.FatBinarySuffix, []byte(placeholder))
			if err != nil {
				return nil, err
			}
			p.Job = p.Job.With(plan.Spell(flag, path)...)
		}
	}
	// The new offload driver of clang 19 gives relocatable code no id, and the source's inode is used in its place.
	if u.Args.DerivesID() && (p.Job.Has("-cuid=*") || u.Planned.Model == plan.CUDA && p.Job.Has("-fgpu-rdc")) {
		p.Job = p.Job.Without("-cuid=*").With(unitid.PlaceholderFlag)
	}
	return p, nil
}

// Edit makes the side see edited files from now on.
func (p *Pass) Edit(edits cc1.Edits) {
	p.edits, p.preprocessed = edits, tasks.Once[*cpptext.Preprocessed]{}
}

// Edits returns what Edit was given.
func (p *Pass) Edits() cc1.Edits { return p.edits }

// Run runs an action of the side's on edited files.
func (p *Pass) Run(ctx context.Context, a action.Action, edits cc1.Edits) (action.Result, error) {
	a, err := cc1.Edited(a, edits, p.Temp)
	if err != nil {
		return action.Result{}, err
	}
	a.Name, a.Side = a.Name+" "+p.Name, p.Name
	return p.Exec.Run(ctx, a)
}

// Extra describes a job that twincc adds to the compiler's own. It prints no warnings and writes no reports.
func (u *Unit) Extra(name string, job plan.Job) action.Action {
	a := u.Action(name, cc1.Quietly(job))
	a.Added = true
	return a
}

// Purpose says why a front end runs.
type Purpose struct {
	// Added is set if the user has had, or will have, the messages from another run.
	Added bool
	// Describes is set if the job came from cc1.Describing or cc1.Surveying.
	Describes bool
}

// FrontEnd describes a job that writes IR, which is the one output.
func (p *Pass) FrontEnd(job plan.Job, purpose Purpose) action.Action {
	if purpose.Describes && p.Toolchain.Has(toolchain.BriefDebugInfo) {
		job = job.With(cc1.BriefDebugFlag)
	}
	describe := p.Action
	if purpose.Added {
		describe = p.Extra
	}
	a := cc1.Writing(describe("front end", job), p.Temp.Path(".ll"))
	a.StripsDebug = purpose.Describes
	// A temporary input was made from sources that another front end has accounted for.
	if p.Temp.Holds(job.Input()) {
		return a
	}
	if p.cachesSources {
		a.Kind, a.Scope = action.FrontEnd, action.Here
	}
	return cc1.Listing(a, p.Temp)
}

// Emit is Run for a front end, whose IR may be large and is not left on disk.
func (p *Pass) Emit(ctx context.Context, a action.Action, edits cc1.Edits) (action.Result, error) {
	defer os.Remove(a.Outputs[0])
	result, err := p.Run(ctx, a, edits)
	isRejected := func(word string) bool {
		return strings.HasPrefix(word, "-") && !slices.Contains(p.Jobs[p.Index], word) && bytes.Contains(result.Stderr, []byte("'"+word+"'"))
	}
	// An error with no place in the source that quotes one of twincc's flags is not the user's.
	if err == nil && a.OutcomeOf(result) == action.RunFailed && slices.ContainsFunc(a.Args, isRejected) {
		err = family.Unverifiable("clang stops with the flags that twincc adds (" + p.Temp.Hide(action.FirstError(result.Stderr)) + ")")
	}
	return result, err
}

// ParseIR reads what a front end wrote.
func ParseIR(ir []byte) (*llvmir.Module, error) {
	module, err := llvmir.ParseBytes(ir)
	if err != nil {
		return nil, family.Unverifiable(fmt.Sprintf("twincc cannot read this compiler's IR (%v)", err))
	}
	return module, nil
}

// WithAction returns the job with a flag such as -E in place of the one that makes it generate code.
func (p *Pass) WithAction(flag string) plan.Job {
	return p.Job.Without(plan.Actions...).With(flag)
}

// SecondRunFailed is the error of a run that twincc added, after the user's own had succeeded.
func (p *Pass) SecondRunFailed(result action.Result) error {
	return family.Unverifiable("a compile that twincc added for the " + p.Name + " pass failed (" + action.FirstError(result.Stderr) + ")")
}

// Locate returns a file that the side opened under the name that positions give it.
func (p *Pass) Locate(path string) string {
	return cc1.Locator(p.Job.Without("-fdebug-prefix-map=*"), p.Source)(".", path)
}

// Located is Locate for a set of files.
func (p *Pass) Located(paths []string) map[string]bool {
	files, locate := map[string]bool{}, cc1.Locator(p.Job.Without("-fdebug-prefix-map=*"), p.Source)
	for _, path := range paths {
		files[locate(".", path)] = true
	}
	return files
}

// Text returns the whole of a source file.
func (p *Pass) Text(path string) string {
	text, _ := p.Files.From(entity.Position{File: path})
	return text
}

// IDFromFiles derives the unit id from the user's files that the side has read.
func (p *Pass) IDFromFiles(anchor string) string {
	basis := p.IDBasis(anchor)
	basis.Files, basis.Macros = p.IDContents()
	return unitid.Derive(basis)
}

// IDContents returns what tells a source with no strong symbol from another of its name: the files that it reads, apart from the
// compiler's own, and its macros and processor.
func (p *Pass) IDContents() (files, macros []string) {
	search := p.Job.SearchPath()
	own := plan.SearchPath{User: slices.Concat(search.User, p.Job.Values("-isystem*", "-idirafter*", "-cxx-isystem"))}
	own.System = slices.DeleteFunc(search.System, func(folder string) bool { return slices.Contains(own.User, folder) })
	files = slices.DeleteFunc(slices.Clone(p.Headers), func(header string) bool { return header != p.Job.Input() && own.IsSystem(header) })
	// Adding a GPU must not rename what the others have built.
	macros = slices.DeleteFunc(p.Job.Values("-D*"), func(macro string) bool { return strings.HasPrefix(macro, "__CUDA_ARCH_LIST__") })
	// One file is often built for several processors. Clang names the first x86-64 when none was chosen.
	for _, flag := range []string{"-U*", "-target-cpu", "-target-feature"} {
		for _, value := range p.Job.Values(flag) {
			if value != "x86-64" {
				macros = append(macros, flag+value)
			}
		}
	}
	return files, macros
}

// Mentions reports whether one of the files holds one of the words, or cannot be read.
func Mentions(paths []string, words ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		text, err := os.ReadFile(path)
		return err != nil || slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	})
}
