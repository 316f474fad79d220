package nvcc

import (
	"context"
	"slices"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/spill"
	"github.com/twincc/twincc/internal/tasks"
)

// Read implements family.Unit.
func (u *unit) Read(ctx context.Context) (*entity.Unit, error) {
	if u.headers == nil {
		if err := u.preprocess(ctx); err != nil {
			return nil, err
		}
	}
	if !u.frontEndsRan {
		err := u.runFrontEnds(ctx)
		if u.respell(u.forbiddenNames(err)) {
			return nil, family.ErrReadAgain
		}
		if err != nil {
			return nil, err
		}
		u.frontEndsRan = true
	}
	switch {
	case u.host == nil:
		return nil, family.ErrNothingToAgree
	case u.host.emptyBundle.Failed():
		return nil, family.Unverifiable("fatbinary cannot make an empty fat binary")
	}
	uses, err := u.hostUses(ctx)
	if err != nil {
		return nil, err
	}
	defer u.Trace.Span("agree", nil)()
	u.agreement = newAgreement(u.source, uses, u.devices)
	return u.agreement.model, nil
}

// hostUses reads what cicc wrote for each device, and returns what the host needs of them.
func (u *unit) hostUses(ctx context.Context) ([]*hostUse, error) {
	end := u.Trace.Span("read stubs", nil)
	err := tasks.InOrder(ctx, len(u.devices), func(ctx context.Context, i int) error { return u.devices[i].readWithLabels(ctx) })
	end()
	if err != nil {
		return nil, err
	}
	if !u.isSurveyed {
		doubt := u.devices.doubtOfGuards()
		if doubt == "" {
			return u.devices.registrar().assumedUses(), nil
		}
		u.turnToSurvey(doubt)
	}
	s, err := u.host.survey(ctx, u.host.translated, u.devices, u.devices.exports())
	if err != nil {
		return nil, err
	}
	u.host.asked = s.asked
	return s.uses(ctx)
}

func (u *unit) turnToSurvey(doubt string) {
	u.Tell("compiling the host code again with debug information to compare it, because " + doubt)
	u.isSurveyed = true
}

// preprocess reads every side's text, and derives the module id.
func (u *unit) preprocess(ctx context.Context) (err error) {
	sides := u.sides()
	identifying := sides[0]
	if u.host != nil {
		identifying = &u.host.side
	}
	// The first job that fails decides the exit status and the messages, so the jobs stand in nvcc's order.
	slices.SortFunc(sides, func(a, b *side) int { return u.plan.Compare(a.preprocess, b.preprocess) })
	err = tasks.InOrder(ctx, len(sides), func(ctx context.Context, i int) error {
		s := sides[i]
		r, err := u.runPlanned(ctx, s.preprocess, u.withPreamble(u.preprocessor(s.preprocess, s.name)))
		if err != nil {
			return err
		}
		defer u.Trace.Span("outline "+s.name, nil)()
		s.text = spill.AsString(r.Outputs[0])
		s.outline = outline.Read(s.text)
		spill.Release()
		return nil
	})
	if err != nil {
		return err
	}
	u.headers = []string{u.source}
	listed := map[string]bool{u.source: true}
	for _, s := range u.sides() {
		for _, header := range s.outline.Headers(!u.args.Has("-MMD")) {
			if !listed[header] {
				listed[header], u.headers = true, append(u.headers, header)
			}
		}
	}
	u.moduleID = u.deriveModuleID(identifying)
	return u.journal.keep(u.devices[0].steps.Compile.Value(dryrun.ModuleIDFlag), []byte(u.moduleID))
}

// runFrontEnds runs cudafe++ and each cicc at once. On the guess that the sides will agree, the
// steps that follow start in the background as soon as their inputs exist:
//
//	cudafe++ ─────────────┬─ the host's compile, with guards
//	the registrar's cicc ─┴─ ptxas
//	each other cicc ──────── ptxas
func (u *unit) runFrontEnds(ctx context.Context) error {
	const translated, registered = 0, 1
	ready := tasks.NewLatches(2)
	var jobs []func(context.Context) error
	for _, d := range u.devices {
		jobs = append(jobs, func(ctx context.Context) error {
			if d.isRegistrar {
				return ready.OpenUnless(registered, d.compile(ctx))
			}
			return d.compile(ctx)
		})
	}
	if u.host != nil {
		// As in preprocess, the jobs stand in nvcc's order.
		at := 0
		if u.plan.Compare(u.plan.Host.Translate, u.devices[0].steps.Compile) > 0 {
			at = len(jobs)
		}
		jobs = slices.Insert(jobs, at, func(ctx context.Context) error { return ready.OpenUnless(translated, u.host.translate(ctx)) })
		jobs = append(jobs, func(ctx context.Context) (err error) {
			if u.host.emptyBundle, err = u.bundleNothing(ctx); err != nil {
				return err
			}
			err = ready.Wait(ctx, translated, registered)
			if err == nil && len(u.devices) > 1 {
				u.devices.registrar().prefetchGuardedCompile()
			}
			return err
		})
	}
	return tasks.InOrder(ctx, len(jobs), func(ctx context.Context, i int) error { return jobs[i](ctx) })
}
