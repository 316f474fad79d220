// Package cuda is the family of clang's CUDA and HIP. Each side's job is split into a front end, which
// stops at IR, and a back end. Between them the sides' entities are paired and the IR is repaired.
package cuda

import (
	"context"
	"slices"

	"github.com/twincc/twincc/internal/compiler/clang"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/survey"
	"github.com/twincc/twincc/internal/compiler/explain"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/tasks"
)

// unit implements family.Unit and family.Requester.
type unit struct {
	*clang.Unit
	// passes holds the host and the devices, in the plan's order.
	passes  []*pass
	host    *pass
	devices []*pass
	// id and repairs are what Resolve settled.
	id      string
	repairs entity.Repairs
}

// Begin takes up a source.
func Begin(u *clang.Unit) family.Unit { return &unit{Unit: u} }

// Read implements family.Unit.
func (u *unit) Read(ctx context.Context) (*entity.Unit, error) {
	if u.passes != nil {
		return u.model(), nil
	}
	if err := u.runFrontEnds(ctx); err != nil {
		return nil, err
	}
	if reason := u.forgottenByPreambles(); reason != "" {
		return nil, family.Inexact(reason)
	}
	if what := survey.Unread(u.host.product); what != "" {
		return nil, family.Unverifiable("twincc cannot read " + what + " in this compiler's IR")
	}
	return u.model(), nil
}

// runFrontEnds runs every side's at once. The host embeds a placeholder for the GPUs' code.
func (u *unit) runFrontEnds(ctx context.Context) error {
	if err := u.Prepare(); err != nil {
		return err
	}
	for _, side := range u.Passes {
		p := &pass{Pass: side, unit: u}
		u.passes = append(u.passes, p)
		if side == u.Host {
			u.host = p
		} else {
			u.devices = append(u.devices, p)
		}
	}
	err := tasks.InOrder(ctx, len(u.passes), func(ctx context.Context, i int) error { return u.passes[i].runFrontEnd(ctx) })
	if err != nil {
		return err
	}
	return u.describeHIPKernels(ctx)
}

// Resolve implements family.Unit.
func (u *unit) Resolve(_ context.Context, pairings []*agree.Pairing) (findings []finding.Finding, err error) {
	defer u.Trace.Span("agree", nil)()
	for _, pairing := range pairings {
		u.host.fitFlexibleArrays(pairing)
	}
	model := u.model()
	u.id = u.deriveID()
	findings, u.repairs = agree.Resolve(model, pairings, u.linkage())
	return slices.Concat(findings, agree.Remarks(model, u.repairs), u.declareKernels(), u.surprises(model)), nil
}

// Emit implements family.Unit. It runs the back ends and the rest of the unit's jobs.
func (u *unit) Emit(ctx context.Context) ([]byte, error) {
	if err := u.RunSteps(ctx, u.runStep); err != nil {
		return nil, err
	}
	return u.Output(ctx)
}

func (u *unit) model() *entity.Unit {
	model := &entity.Unit{Source: u.Source, Host: u.host.survey.Side}
	for _, device := range u.devices {
		model.Devices = append(model.Devices, device.survey.Side)
	}
	return model
}

func (u *unit) linkage() agree.Linkage {
	device := u.devices[0].Job
	relocatable := device.Has("-fgpu-rdc")
	return agree.Linkage{Relocatable: relocatable, PTX: cc1.MakesPTX(device), ASCII: !relocatable}
}

// Contract implements family.Unit.
func (u *unit) Contract(context.Context) (explain.Contract, error) {
	whole, shown := &entity.Unit{Source: u.Source}, entity.Repairs{}
	for _, p := range u.passes {
		others := slices.Concat(p.survey.Others(entity.Variable), p.survey.Others(entity.Function))
		side := &entity.Side{Target: p.survey.Side.Target, Entities: slices.Clone(p.survey.Side.Entities)}
		if p == u.host {
			side.Entities, whole.Host = append(side.Entities, others...), side
		} else {
			// A device's functions are already there, and Others has described them.
			whole.Devices = append(whole.Devices, side)
		}
		for _, e := range side.Entities {
			shown.Rename(e, u.showID(u.repairs.NameOf(e)))
			for _, reason := range u.repairs[e].Reasons {
				shown.Add(e, entity.Repair{Reasons: []string{u.showID(reason)}})
			}
		}
	}
	return explain.Describe(whole, shown, &u.Files), nil
}
