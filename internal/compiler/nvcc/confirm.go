package nvcc

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/nvcc/hostside"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/tasks"
)

// This file checks repairs against what the compilers make of them. A file that needs none costs nothing here.

// confirmNames reads the finished stub file and each device's finished PTX. Each name that the
// host registers must be defined by every device that was found to have its twin, unless its kernel is refused already.
func (u *unit) confirmNames(pairings []*agree.Pairing, reported []finding.Finding) []finding.Finding {
	a := u.agreement
	if len(a.repairs) == 0 {
		return nil
	}
	registered := map[string]bool{}
	if stub, err := cicc.ParseStub(a.stub); err == nil {
		for _, e := range stub.Entries {
			registered[e.Symbol] = true
		}
	}
	refused := map[string]bool{}
	for _, f := range reported {
		refused[f.Name] = refused[f.Name] || f.ID.Severity() == finding.Error && f.Facts == 0
	}
	var findings []finding.Finding
	for i, d := range u.devices {
		// LTO-IR cannot be read. Nothing is renamed in it.
		if d.steps.Compile.Has("-lto", dryrun.LTOFlag) {
			continue
		}
		defined := map[string]bool{}
		for _, name := range cicc.Declared(d.ptx(d.renamed(a.renames(i)))) {
			defined[name] = true
		}
		for _, e := range a.model.Host.Entities {
			name := a.repairs.NameOf(e)
			if e.Kind != entity.Kernel || refused[e.Name] || pairings[i].Twin(e) == nil || defined[name] && registered[name] {
				continue
			}
			findings = append(findings, finding.Finding{
				ID: finding.MissingKernel, Position: e.Source.Position, Name: e.Name, Targets: []string{d.name},
				Message: fmt.Sprintf("kernel %s does not have the name %s on both the host and %s, even after twincc's repair", e.Source.Declared, name, d.name),
			})
		}
	}
	return findings
}

// confirmTags asks the host compiler whether each tag in the finished stub file stands for the lambda that it was matched with.
// It does not if the two lambdas are in different functions of one name. Lambdas that are in step on all sides need no check.
func (u *unit) confirmTags(ctx context.Context) ([]finding.Finding, error) {
	a, h := u.agreement, u.host
	var expected strings.Builder
	usedBy := map[int]*entity.Entity{}
	for _, e := range a.model.Host.Entities {
		export := a.uses[e].export
		if export == nil || !export.device.differs || export.device.lambdas.InStep {
			continue
		}
		for _, tag := range cicc.Tags(export.Expression) {
			if l := export.device.tagged[tag.Text]; l != nil {
				index := slices.Index(h.lambdas.inOrder, l)
				expected.WriteString(hostside.MarkTag(index, tag))
				usedBy[index] = e
			}
		}
	}
	if len(usedBy) == 0 {
		return nil, nil
	}
	r, err := h.ask(ctx, h.surveyStep().With("-g0", "-O0"), hostside.MarkLambdas(h.translated), a.exactStub+expected.String())
	if err != nil {
		return nil, err
	}
	symbols, err := symbolsOf(r)
	if err != nil {
		why := "the host compiler cannot confirm which lambdas the kernels run: " + h.Temp.Hide(err.Error())
		return []finding.Finding{finding.New(finding.Unverified, u.source, "", why)}, nil
	}
	var wrong []int
	for _, indexes := range hostside.ReadMarks(symbols) {
		if slices.Min(indexes) != slices.Max(indexes) {
			wrong = append(wrong, indexes...)
		}
	}
	slices.Sort(wrong)
	var findings []finding.Finding
	for _, index := range slices.Compact(wrong) {
		if e := usedBy[index]; e != nil {
			findings = append(findings, refuseOtherLambda(e, a.uses[e].export.device, h.lambdas.inOrder[index]))
		}
	}
	return findings, nil
}

func refuseOtherLambda(e *entity.Entity, d *device, l *outline.Lambda) finding.Finding {
	return finding.Finding{
		ID: finding.AmbiguousPairing, Position: l.Position, Name: e.Name, Targets: []string{d.name},
		Message: fmt.Sprintf("kernel %s has a lambda that is in one function on the host, and in another on %s", e.Source.Declared, d.name),
		Notes:   []finding.Note{{Message: "give the function around it one declaration on all sides"}},
	}
}

// symbolsOf lists those of the object that a compile has written.
func symbolsOf(r stepResult) ([]string, error) {
	if r.Failed() {
		return nil, errors.New(r.why())
	}
	file, err := elf.NewFile(bytes.NewReader(r.Outputs[0]))
	if err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	names := make([]string, len(symbols))
	for i, symbol := range symbols {
		names[i] = symbol.Name
	}
	return names, err
}

var autoParameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`template\s*<[^;{]*\bauto\b[^;{()]*[,>)]`) })

// isMistranslated reports whether the host has an instance of a kernel that its source does not name. Some releases of
// cudafe++ drop the type of an auto template argument, so that k<96L> becomes k<96>. No GPU should be made to build that.
//
// To find out, cudafe++ gets the source with the instance deleted. That compiles only if nothing uses it.
func (h *host) isMistranslated(ctx context.Context, name spell.Name) (bool, error) {
	if name.Params == nil || len(name.Lambdas) > 0 || !strings.ContainsAny(name.Declared, "0123456789") {
		return false, nil
	}
	if hasAuto, _ := h.hasAutoParameter.Get(func() (bool, error) { return autoParameter().MatchString(h.text), nil }); !hasAuto {
		return false, nil
	}
	deleted := fmt.Sprintf("\ntemplate <> __attribute__((global)) void %s%s = delete;\n", name.Declared, name.Signature())
	once, _ := h.deletions.LoadOrStore(deleted, &tasks.Once[bool]{})
	return once.(*tasks.Once[bool]).Get(func() (bool, error) {
		isUnused, err := h.compilesWith(ctx, deleted)
		if err != nil || !isUnused {
			return false, err
		}
		// That proves nothing if cudafe++ does not look into the instances of function templates.
		isBlind, err := h.compilesWith(ctx, deletedInTemplate)
		return !isBlind, err
	})
}

const deletedInTemplate = `
template <class> void __twincc_deleted() = delete;
template <class T> void __twincc_caller() { __twincc_deleted<T>(); }
void __twincc_control() { __twincc_caller<int>(); }
`

// compilesWith reports whether cudafe++ accepts the source with some text after it. It is told to instantiate all that is used, as cicc does.
func (h *host) compilesWith(ctx context.Context, text string) (bool, error) {
	r, err := h.run(ctx, h.addedFrontEnd(slices.Insert(slices.Clone(h.plan.Host.Translate), 1, "-tused"), h.text+text, h.name))
	return err == nil && !r.Failed(), err
}
