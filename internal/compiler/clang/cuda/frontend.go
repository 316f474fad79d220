package cuda

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/clang/preamble"
	"github.com/twincc/twincc/internal/compiler/clang/survey"
	"github.com/twincc/twincc/internal/compiler/clang/witness"
	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/tasks"
)

// pass is one side of a unit.
type pass struct {
	*clang.Pass
	unit *unit

	translation
	// asWritten is the translation before any request.
	asWritten translation
	// requestError is why the device last rejected its requests.
	requestError string
	// lastWitness is the one that the device was last paired with.
	lastWitness  *witness.Witness
	usedPreamble atomic.Bool
	// registersFirst and resized say what was changed in how the host registers its entities.
	registersFirst bool
	resized        []*entity.Entity
	// declared lists the kernels of other files whose declarations were repaired on this device.
	declared []string

	hipMacros    tasks.Once[[]string]
	instantiated tasks.Once[*entity.Side]
	// surveys holds a *tasks.Once for each text that a witness has had surveyed.
	surveys sync.Map
}

// translation is what a front end made of a source.
type translation struct {
	// product becomes the output. The survey reads it, or a module of its own.
	product *llvmir.Module
	survey  *survey.Pass
	// isDescribed is set if the product has debug information that only the survey asked for.
	isDescribed bool
	// preamble is nil if the front end used none.
	preamble *action.Preamble
}

// runFrontEnd translates the source as it was written. Its messages are the ones that the user gets.
func (p *pass) runFrontEnd(ctx context.Context) error {
	t, result, err := p.translate(ctx, p.Job, nil)
	if err != nil {
		return err
	}
	p.translation, p.asWritten, p.Headers = t, t, result.Headers
	p.registersFirst = p == p.unit.host && t.product != nil && survey.RegisterFirst(t.product)
	return p.Record(p.Index, result)
}

// translate runs the front end, or two if the user's debug information does not serve a survey.
// It returns the result of the first. If that failed, there is no translation.
func (p *pass) translate(ctx context.Context, job plan.Job, edits cc1.Edits) (translation, action.Result, error) {
	need := p.debugNeed()
	t, result, err := p.translateFor(ctx, need, job, edits)
	if err == nil && need == cc1.LineDebug && t.product != nil && !t.product.HasLinesWithin() {
		return p.translateFor(ctx, cc1.OtherDebug, job, edits)
	}
	return t, result, err
}

func (p *pass) translateFor(ctx context.Context, need cc1.DebugNeed, job plan.Job, edits cc1.Edits) (translation, action.Result, error) {
	forProduct := cc1.FrontEnd(job)
	switch need {
	case cc1.NoDebug:
		forProduct = cc1.Surveying(forProduct)
	case cc1.LineDebug:
		forProduct = cc1.Describing(forProduct)
	case cc1.TypeDebug, cc1.OtherDebug:
	}
	t := translation{isDescribed: need == cc1.NoDebug || need == cc1.LineDebug}
	var result action.Result
	var surveyErr error
	err := tasks.Both(ctx, func(ctx context.Context) (err error) {
		result, err = p.emit(ctx, forProduct, edits, clang.Purpose{Added: len(edits) > 0, Describes: t.isDescribed})
		return err
	}, func(ctx context.Context) error {
		if need == cc1.OtherDebug {
			t.survey, surveyErr = p.describe(ctx, job, edits)
		}
		return ctx.Err()
	})
	if err != nil || result.Failed() {
		return translation{}, result, err
	}
	if surveyErr != nil {
		return translation{}, result, surveyErr
	}
	t.preamble = result.Preamble
	if t.product, err = p.parse(result.Outputs[0]); err != nil {
		return t, result, err
	}
	if need != cc1.OtherDebug {
		t.survey = p.read(t.product, forProduct)
	}
	if need == cc1.TypeDebug && t.survey.Partial {
		t.survey, err = p.describe(ctx, job, edits)
	}
	if err == nil && cc1.IsHIPHost(job) && t.survey.Module != t.product {
		t.survey.Adopt(t.product)
	}
	return t, result, err
}

func (p *pass) emit(ctx context.Context, job plan.Job, edits cc1.Edits, purpose clang.Purpose) (action.Result, error) {
	a := p.FrontEnd(job, purpose)
	if a.Scope != action.Nowhere && len(edits) == 0 {
		a.Precompiler = preamble.Precompiler
	}
	result, err := p.Emit(ctx, a, edits)
	if result.Preamble != nil {
		p.usedPreamble.Store(true)
	}
	return result, err
}

// forgottenByPreambles says what a precompiled header may have changed in the sides' results, or returns "".
func (u *unit) forgottenByPreambles() string {
	usedOne := slices.ContainsFunc(u.passes, func(p *pass) bool { return p.usedPreamble.Load() })
	if usedOne && survey.HasUnannouncedShadow(u.host.product, u.linkage().Relocatable) {
		return "the precompiled header may hide that the host uses a device variable"
	}
	return ""
}

// describe runs a front end only to survey it.
func (p *pass) describe(ctx context.Context, job plan.Job, edits cc1.Edits) (*survey.Pass, error) {
	job, err := p.describing(ctx, job)
	if err != nil {
		return nil, err
	}
	result, err := p.emit(ctx, job, edits, clang.Purpose{Added: true, Describes: true})
	if err != nil {
		return nil, err
	}
	if result.Failed() {
		return nil, p.SecondRunFailed(result)
	}
	module, err := p.parse(result.Outputs[0])
	if err != nil {
		return nil, err
	}
	return p.read(module, job), nil
}

func (p *pass) parse(ir []byte) (*llvmir.Module, error) {
	defer p.Trace.Span("read "+p.Name, map[string]int{"ir_bytes": len(ir)})()
	return clang.ParseIR(ir)
}

func (p *pass) read(module *llvmir.Module, job plan.Job) *survey.Pass {
	defer p.Trace.Span("survey "+p.Name, nil)()
	return survey.Read(module, job.Target(), cc1.Locator(job, p.Source))
}
