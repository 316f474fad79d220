package driver

import (
	"context"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/twincc/twincc/internal/agree"
	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/llvmir"
	"github.com/twincc/twincc/internal/openmp"
	"github.com/twincc/twincc/internal/plan"
	"github.com/twincc/twincc/internal/survey"
	"github.com/twincc/twincc/internal/unitid"
	"github.com/twincc/twincc/internal/witness"
)

const hostIRFlag = "-fopenmp-host-ir-file-path"

const errUnsteadyNames = unverifiable("debug information changes the names of its target regions")

// openMPUnit takes a source with target regions through the pipeline. A device pass emits only the
// regions that the host's lists, so the front ends run in turn. Debug information changes the code of a
// region, so it is asked for only in runs apart, and only where names leave a doubt.
type openMPUnit struct {
	*unit
	table *openmp.Table
	paths openmp.Files
	sides map[*pass]*openMPSide
	// sameText is set if every pass is known to preprocess the source alike.
	sameText bool
}

// openMPSide is what one front end made of the source.
type openMPSide struct {
	ir     []byte
	module *llvmir.Module
	table  *openmp.Table
	*entity.Side
}

func (o *openMPUnit) model() *entity.Unit {
	model := &entity.Unit{Source: o.source, Host: o.sides[o.host].Side}
	for _, device := range o.devices {
		model.Devices = append(model.Devices, o.sides[device].Side)
	}
	return model
}

func (o *openMPUnit) analyze(ctx context.Context) error {
	if o.jobs[o.planned.Host].Has("-fintel-compatibility") {
		return unverifiable("twincc does not support the OpenMP offloading of Intel's compiler")
	}
	if err := o.prepare(); err != nil {
		return err
	}
	o.sides = map[*pass]*openMPSide{}
	for _, p := range o.passes {
		o.sides[p] = &openMPSide{}
	}
	if err := o.translate(ctx, o.host, nil); err != nil {
		return err
	}
	crowded := openmp.CrowdedLines(o.sides[o.host].Side, &o.files)
	needsText := len(crowded) > 0 || o.table.IsCounted()
	if o.sameText = needsText && o.preprocessAlike(); o.sameText {
		crowded, needsText = nil, false
	}
	err := jobs.InOrder(ctx, len(o.devices)+1, func(ctx context.Context, i int) error {
		if i < len(o.devices) {
			return o.translate(ctx, o.devices[i], o.table)
		}
		if !needsText {
			return nil
		}
		// The text is needed in a moment, and a core is free now. A failure is reported when it is asked for again.
		for _, p := range o.passes {
			_, _ = questioned{p, ctx}.Preprocess()
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	pairings, err := o.pairAll(ctx)
	if err != nil {
		return err
	}
	return o.resolve(ctx, pairings, crowded)
}

// preprocessAlike reports whether the devices are the host's own processor, with the host's flags.
// Their macros then differ only in how code is positioned in memory, which few sources ask.
func (o *openMPUnit) preprocessAlike() bool {
	// None of these defines a macro, and the host's extra system folder only wraps the C library.
	rest := func(p *pass) plan.Job {
		return p.job.Without(plan.Actions...).Without("-o", "-aux-triple", "-emit-llvm-uselists", "-disable-llvm-passes", "-internal-isystem",
			"-fopenmp-is-target-device", hostIRFlag, "--offload-targets=*", "-fopenmp-targets=*", "-fvisibility=*", "-fhalf-no-semantic-interposition",
			"-pic-is-pie", "-dumpdir")
	}
	return o.source != stdinName && !slices.ContainsFunc(o.devices, func(p *pass) bool { return !slices.Equal(rest(p), rest(o.host)) }) &&
		!strings.Contains(strings.ToUpper(strings.Join(o.host.job, " ")), "__PIE__") && !mentions(o.host.headers, "__PIE__", "__pie__")
}

// translate runs a pass's front end on the regions of a table. Only its first run is one that the user hears of.
func (o *openMPUnit) translate(ctx context.Context, p *pass, table *openmp.Table) error {
	job, isFirst := frontEndOf(p.job), o.sides[p].module == nil
	if !isFirst {
		job = quietly(job)
	}
	side, result, headers, err := o.emit(ctx, p, job, table)
	switch {
	case err != nil:
		return err
	case isFirst:
		p.headers, err = headers, o.record(o.jobs[p.index], result, &o.logs[p.index])
	case result.Failed():
		err = p.secondRunFailed(result)
	}
	if err != nil {
		return err
	}
	if p == o.host {
		o.table, o.paths = side.table, identify(headers)
	}
	o.list(p, side)
	*o.sides[p] = *side
	return nil
}

// emit runs a front end. Its IR holds inode numbers, so it cannot come from the cache.
func (o *openMPUnit) emit(ctx context.Context, p *pass, job plan.Job, table *openmp.Table) (*openMPSide, jobs.Result, []string, error) {
	job, err := o.asking(job, table)
	if err != nil {
		return nil, jobs.Result{}, nil, err
	}
	path := o.tempFile(".ll")
	defer os.Remove(path)
	// The names of a region's parameters are those of the variables that it uses.
	result, headers, err := p.runListing(ctx, "front end", job.Without("-discard-value-names").WithOutput(path), nil)
	if err != nil || result.Failed() {
		return nil, result, nil, err
	}
	side := &openMPSide{table: table}
	if side.ir, err = os.ReadFile(path); err != nil {
		return nil, result, nil, err
	}
	if side.module, err = parseIR(side.ir); err == nil && p == o.host {
		if side.table, err = openmp.ReadTable(side.module); err != nil {
			err = unverifiable(err.Error())
		}
	}
	return side, result, headers, err
}

// asking makes a device's job emit the regions of a table.
func (o *openMPUnit) asking(job plan.Job, table *openmp.Table) (plan.Job, error) {
	if table == nil {
		return job, nil
	}
	path, err := o.writeTemp(".bc", table.Bitcode())
	return job.Without(hostIRFlag).With(hostIRFlag, path), err
}

func (o *openMPUnit) list(p *pass, side *openMPSide) {
	if p == o.host {
		side.Side = openmp.Host(side.module, side.table, o.paths)
	} else {
		side.Side = openmp.Device(side.module, p.name, side.table, o.sides[o.host].Side, o.paths)
	}
}

// identify finds the numbers by which clang knows each file.
func identify(paths []string) openmp.Files {
	files := openmp.Files{}
	for _, path := range slices.Backward(paths) {
		var info syscall.Stat_t
		if syscall.Stat(path, &info) == nil {
			files[openmp.FileID{Device: uint32(info.Dev), Inode: uint32(info.Ino)}] = strings.TrimPrefix(path, "./")
		}
	}
	return files
}

func (o *openMPUnit) witness(ctx context.Context, device *pass) *witness.Ordered {
	ask := func(p *pass) witness.Pass {
		return surveyedBy{questioned{p, ctx}, func(job plan.Job) (*entity.Side, error) {
			side, _, err := o.describe(ctx, p, job)
			if err != nil {
				return nil, err
			}
			return side.Side, nil
		}}
	}
	return &witness.Ordered{Witness: witness.Witness{Files: &o.files, Host: ask(o.host), Device: ask(device)}}
}

// pairAll pairs by name, unless a name holds a number that some device may have counted differently.
func (o *openMPUnit) pairAll(ctx context.Context) ([]*agree.Pairing, error) {
	pairings := make([]*agree.Pairing, len(o.devices))
	pair := func() error {
		return jobs.InOrder(ctx, len(o.devices), func(ctx context.Context, i int) (err error) {
			pairings[i], err = agree.Pair(o.sides[o.host].Side, o.sides[o.devices[i]].Side, o.witness(ctx, o.devices[i]))
			return err
		})
	}
	doubtful, err := o.mayCountDifferently(ctx)
	if err != nil {
		return nil, err
	}
	if !doubtful {
		for _, side := range o.sides {
			for _, e := range side.Entities {
				e.Source.Identity = entity.Identity{Shape: e.Source.Emitted}
			}
		}
		return pairings, pair()
	}
	described := make([]*openMPSide, len(o.passes))
	err = jobs.InOrder(ctx, len(o.passes), func(ctx context.Context, i int) (err error) {
		described[i], _, err = o.describe(ctx, o.passes[i], o.passes[i].job)
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, p := range o.passes {
		if p == o.host && !slices.Equal(described[i].table.Regions, o.table.Regions) {
			return nil, errUnsteadyNames
		}
		o.sides[p].Side, o.sides[p].table = described[i].Side, described[i].table
	}
	if err := pair(); err != nil {
		return nil, err
	}
	return pairings, jobs.InOrder(ctx, len(o.devices), func(ctx context.Context, i int) error {
		return o.buildTwins(ctx, o.devices[i], pairings[i])
	})
}

func (o *openMPUnit) mayCountDifferently(ctx context.Context) (bool, error) {
	if !o.table.IsCounted() {
		return false, nil
	}
	for _, device := range o.devices {
		if !o.sameText {
			if alike, err := o.witness(ctx, device).CountsAlike(o.sides[o.host].Side); err != nil || !alike {
				return true, err
			}
		}
		if slices.ContainsFunc(o.sides[o.host].Entities, func(e *entity.Entity) bool {
			return e.Source.Identity.Counted && o.sides[device].module.Global(e.Source.Emitted) == nil
		}) {
			return true, nil
		}
	}
	return false, nil
}

// describe runs a front end with debug information, which locates the closures that each region uses.
// A device is asked for each region under every number that it might have given them.
func (o *openMPUnit) describe(ctx context.Context, p *pass, job plan.Job) (*openMPSide, *survey.Pass, error) {
	var table *openmp.Table
	if p != o.host {
		table = o.table.With(o.table.Renumberings())
	}
	job = quietly(surveying(frontEndOf(job))).Without("-fopenmp-offload-mandatory")
	side, result, _, err := o.emit(ctx, p, job, table)
	if err == nil && result.Failed() {
		err = p.secondRunFailed(result)
	}
	if err != nil {
		return nil, nil, err
	}
	o.list(p, side)
	// Both sides are read as devices are, so that they locate the same types.
	surveyed := survey.Read(side.module, p.name, locator(job, o.source))
	for _, e := range side.Entities {
		if e.Source.Identity.Counted {
			surveyed.LocateCaptures(&e.Source.Identity, e.Source.Emitted)
			e.Source.Identity.Hidden = nil
		}
	}
	return side, surveyed, nil
}

// buildTwins translates a device's source again if it lacks a twin that it knows by another name.
func (o *openMPUnit) buildTwins(ctx context.Context, device *pass, pairing *agree.Pairing) error {
	side := o.sides[device]
	lacking := map[string]bool{}
	for _, e := range o.sides[o.host].Entities {
		if twin := pairing.Twin(e); twin != nil && side.module.Global(twin.Name) == nil {
			lacking[twin.Name] = true
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	described, table := side.Side, side.table
	twins := slices.DeleteFunc(slices.Clone(table.Regions), func(r openmp.Region) bool { return !lacking[r.Name()] })
	err := o.translate(ctx, device, o.table.With(twins))
	side.Side, side.table = described, table
	if err == nil && slices.ContainsFunc(twins, func(r openmp.Region) bool { return side.module.Global(r.Name()) == nil }) {
		return errUnsteadyNames
	}
	return err
}

// resolve gives the entities their final names, and finds what must be refused.
func (o *openMPUnit) resolve(ctx context.Context, pairings []*agree.Pairing, crowded []*entity.Entity) error {
	host := o.sides[o.host]
	namer := openmp.Namer{Host: host.module, Files: o.paths, Unit: o.familyID(o.host, unitid.Anchor(host.module))}
	for _, p := range o.passes {
		namer.Rename(o.sides[p].Side, o.sides[p].table)
	}
	findings := agree.Resolve(o.model(), pairings, agree.Linkage{})
	for _, device := range o.devices {
		if len(crowded) == 0 {
			break
		}
		hostText, err := questioned{o.host, ctx}.Preprocess()
		if err != nil {
			return err
		}
		deviceText, err := questioned{device, ctx}.Preprocess()
		if err != nil {
			return err
		}
		findings = append(findings, openmp.CompareLines(crowded, hostText, deviceText, device.name)...)
	}
	o.findings = o.weigh(findings)
	return o.placeFindings(ctx)
}
