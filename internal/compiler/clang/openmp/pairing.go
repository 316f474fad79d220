package openmp

import (
	"context"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/clang"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/clang/survey"
	"github.com/twincc/twincc/internal/compiler/clang/witness"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/tasks"
)

// preprocessAlike reports whether the devices are the host's own processor, with the host's flags.
// Their macros then differ only in how code is positioned in memory, which few sources ask.
func (u *unit) preprocessAlike() bool {
	// None of these defines a macro, and the host's extra system folder only wraps the C library.
	rest := func(p *clang.Pass) plan.Job {
		return p.Job.Without(plan.Actions...).Without("-o", "-aux-triple", "-emit-llvm-uselists", "-disable-llvm-passes", "-internal-isystem",
			"-fopenmp-is-target-device", hostIRFlag, "--offload-targets=*", "-fopenmp-targets=*", "-fvisibility=*", "-fhalf-no-semantic-interposition",
			"-pic-is-pie", "-dumpdir")
	}
	return u.Source != cc1.StdinName && !slices.ContainsFunc(u.Devices, func(p *clang.Pass) bool { return !slices.Equal(rest(p), rest(u.Host)) }) &&
		!strings.Contains(strings.ToUpper(strings.Join(u.Host.Job, " ")), "__PIE__") && !clang.Mentions(u.Host.Headers, "__PIE__", "__pie__")
}

// Witness implements family.Unit.
func (u *unit) Witness(ctx context.Context, device int) agree.Witness {
	return u.witness(ctx, u.Devices[device])
}

func (u *unit) witness(ctx context.Context, device *clang.Pass) *witness.Ordered {
	ask := func(p *clang.Pass) witness.Pass {
		return p.Witness(ctx, func(job plan.Job) (*entity.Side, error) {
			side, _, err := u.describe(ctx, p, job)
			if err != nil {
				return nil, err
			}
			return side.Side, nil
		})
	}
	return &witness.Ordered{Witness: witness.Witness{Files: &u.Files, Host: ask(u.Host), Device: ask(device)}}
}

// identifyRegions has each region paired by its name. If a name holds a number that some device
// may have counted differently, it reads the sides again with debug information, which locates each lambda.
func (u *unit) identifyRegions(ctx context.Context) (err error) {
	u.isDescribed, err = u.mayCountDifferently(ctx)
	if err != nil {
		return err
	}
	if !u.isDescribed {
		for _, side := range u.sides {
			for _, e := range side.Entities {
				e.Source.Identity = entity.Identity{Shape: e.Source.Emitted}
			}
		}
		return nil
	}
	described := make([]*translation, len(u.Passes))
	err = tasks.InOrder(ctx, len(u.Passes), func(ctx context.Context, i int) (err error) {
		described[i], _, err = u.describe(ctx, u.Passes[i], u.Passes[i].Job)
		return err
	})
	if err != nil {
		return err
	}
	for i, p := range u.Passes {
		if p == u.Host && !slices.Equal(described[i].table.Regions, u.table.Regions) {
			return errNamesChanged
		}
		u.sides[p].Side, u.sides[p].table = described[i].Side, described[i].table
	}
	return nil
}

func (u *unit) mayCountDifferently(ctx context.Context) (bool, error) {
	if !u.table.IsCounted() {
		return false, nil
	}
	for _, device := range u.Devices {
		if !u.sameText {
			if alike, err := u.witness(ctx, device).CountsAlike(u.sides[u.Host].Side); err != nil || !alike {
				return true, err
			}
		}
		if slices.ContainsFunc(u.sides[u.Host].Entities, func(e *entity.Entity) bool {
			return e.Source.Identity.Counted && u.sides[device].module.Global(e.Source.Emitted) == nil
		}) {
			return true, nil
		}
	}
	return false, nil
}

// describe runs a front end with debug information, which locates the closures that each region uses.
// A device is asked for each region under every number that it might have given them.
func (u *unit) describe(ctx context.Context, p *clang.Pass, job plan.Job) (*translation, *survey.Pass, error) {
	var table *Table
	if p != u.Host {
		table = u.table.With(u.table.Renumberings())
	}
	job = cc1.Surveying(cc1.FrontEnd(job)).Without(mandatoryFlag)
	side, result, err := u.emit(ctx, p, job, table, clang.Purpose{Added: true, Describes: true})
	if err == nil && result.Failed() {
		err = p.SecondRunFailed(result)
	}
	if err != nil {
		return nil, nil, err
	}
	if err := u.list(p, side); err != nil {
		return nil, nil, err
	}
	// Both sides are read as devices are, so that they locate the same types.
	surveyed := survey.Read(side.module, p.Name, cc1.Locator(job, u.Source))
	for _, e := range side.Entities {
		if e.Source.Identity.Counted {
			surveyed.LocateCaptures(&e.Source.Identity, e.Source.Emitted)
			e.Source.Identity.Hidden = nil
		}
	}
	addTypes(side.Side, side.module, surveyed)
	return side, surveyed, nil
}

// buildTwins translates a device's source again if it lacks a twin that it knows by another name.
func (u *unit) buildTwins(ctx context.Context, device *clang.Pass, pairing *agree.Pairing) error {
	side := u.sides[device]
	lacking := map[string]bool{}
	for _, e := range u.sides[u.Host].Entities {
		if twin := pairing.Twin(e); twin != nil && side.module.Global(twin.Name) == nil {
			lacking[twin.Name] = true
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	described, table := side.Side, side.table
	twins := slices.DeleteFunc(slices.Clone(table.Regions), func(r Region) bool { return !lacking[r.Name()] })
	err := u.translate(ctx, device, u.table.With(twins))
	side.Side, side.table = described, table
	if err == nil && slices.ContainsFunc(twins, func(r Region) bool { return side.module.Global(r.Name()) == nil }) {
		return errNamesChanged
	}
	return err
}
