package openmp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/explain"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/unitid"
	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/tasks"
)

const (
	hostIRFlag    = "-fopenmp-host-ir-file-path"
	mandatoryFlag = "-fopenmp-offload-mandatory"
)

const errNamesChanged = family.Unverifiable("debug information changes the names of its target regions")

// Begin takes up a source.
func Begin(u *clang.Unit) family.Unit { return &unit{Unit: u} }

// unit takes a source with target regions through the pipeline. A device pass emits only the
// regions that the host's lists, so the front ends run in turn. Debug information changes the code of a
// region, so it is asked for only in runs apart, and only where names leave a doubt or the passes see different text.
type unit struct {
	*clang.Unit
	table *Table
	paths Files
	sides map[*clang.Pass]*translation
	// sameText is set if every pass is known to preprocess the source alike.
	sameText bool
	// crowded are the regions that share a line with code which may differ between the passes.
	crowded []*entity.Entity
	// isDescribed is set if the sides come from runs with debug information, because names left a doubt.
	isDescribed bool
	repairs     entity.Repairs
}

// translation is what one front end made of the source.
type translation struct {
	ir     []byte
	module *llvmir.Module
	table  *Table
	*entity.Side
}

func (u *unit) model() *entity.Unit {
	model := &entity.Unit{Source: u.Source, Host: u.sides[u.Host].Side}
	for _, device := range u.Devices {
		model.Devices = append(model.Devices, u.sides[device].Side)
	}
	return model
}

// Read implements family.Unit.
func (u *unit) Read(ctx context.Context) (*entity.Unit, error) {
	if err := u.runFrontEnds(ctx); err != nil {
		return nil, err
	}
	if err := u.identifyRegions(ctx); err != nil {
		return nil, err
	}
	if err := u.describeMandatory(ctx); err != nil {
		return nil, err
	}
	if err := u.describeTypes(ctx); err != nil {
		return nil, err
	}
	return u.model(), nil
}

func (u *unit) runFrontEnds(ctx context.Context) error {
	if u.Jobs[u.Planned.Host].Has("-fintel-compatibility") {
		return family.Unverifiable("twincc does not support the OpenMP offloading of Intel's compiler")
	}
	if err := u.Prepare(); err != nil {
		return err
	}
	u.sides = map[*clang.Pass]*translation{}
	for _, p := range u.Passes {
		u.sides[p] = &translation{}
	}
	if err := u.translate(ctx, u.Host, nil); err != nil {
		return err
	}
	u.crowded = CrowdedLines(u.sides[u.Host].Side, &u.Files)
	needsText := len(u.table.Regions) > 0
	u.sameText = needsText && u.preprocessAlike()
	if u.sameText {
		u.crowded, needsText = nil, false
	}
	return tasks.InOrder(ctx, len(u.Devices)+1, func(ctx context.Context, i int) error {
		if i < len(u.Devices) {
			return u.translate(ctx, u.Devices[i], u.table)
		}
		if !needsText {
			return nil
		}
		// The text is needed in a moment, and a core is free now. A failure is reported when it is asked for again.
		for _, p := range u.Passes {
			_, _ = p.Preprocess(ctx)
		}
		return ctx.Err()
	})
}

// translate runs a pass's front end on the regions of a table. Only its first run is one that the user hears of.
func (u *unit) translate(ctx context.Context, p *clang.Pass, table *Table) error {
	job, isFirst := cc1.FrontEnd(p.Job), u.sides[p].module == nil
	side, result, err := u.emit(ctx, p, job, table, clang.Purpose{Added: !isFirst})
	switch {
	case err != nil:
		return err
	case isFirst:
		p.Headers, err = result.Headers, u.Record(p.Index, result)
	case result.Failed():
		err = p.SecondRunFailed(result)
	}
	if err != nil {
		return err
	}
	if p == u.Host {
		u.table, u.paths = side.table, identify(result.Headers)
	}
	if err := u.list(p, side); err != nil {
		return err
	}
	*u.sides[p] = *side
	return nil
}

// emit runs a front end. Its IR holds inode numbers, so it cannot come from the cache.
func (u *unit) emit(ctx context.Context, p *clang.Pass, job plan.Job, table *Table, purpose clang.Purpose) (*translation, action.Result, error) {
	job, err := u.withTable(job, table)
	if err != nil {
		return nil, action.Result{}, err
	}
	// The names of a region's parameters are those of the variables that it uses.
	a := p.FrontEnd(job.Without("-discard-value-names"), purpose)
	a.Scope = action.Nowhere
	result, err := p.Emit(ctx, a, nil)
	if err != nil || result.Failed() {
		return nil, result, err
	}
	side := &translation{ir: result.Outputs[0], table: table}
	if side.module, err = clang.ParseIR(side.ir); err == nil && p == u.Host {
		if side.table, err = ReadTable(side.module); err != nil {
			err = family.Unverifiable(err.Error())
		}
	}
	return side, result, err
}

// withTable makes a device's job emit the regions of a table.
func (u *unit) withTable(job plan.Job, table *Table) (plan.Job, error) {
	if table == nil {
		return job, nil
	}
	path, err := u.Temp.Write(".bc", table.Bitcode())
	return job.Without(hostIRFlag).With(hostIRFlag, path), err
}

func (u *unit) list(p *clang.Pass, side *translation) (err error) {
	if p != u.Host {
		side.Side = Device(side.module, p.Name, side.table, u.sides[u.Host].Side, u.paths)
		return nil
	}
	side.Side, err = Host(side.module, side.table, u.paths)
	if err != nil {
		return family.Unverifiable(err.Error())
	}
	return nil
}

// describeMandatory gives the host's regions their variables under -fopenmp-offload-mandatory. The host then has no function for a
// region, so it is translated once more without that flag.
func (u *unit) describeMandatory(ctx context.Context) error {
	host := u.sides[u.Host]
	if !u.Host.Job.Has(mandatoryFlag) || u.isDescribed || len(u.table.Regions) == 0 {
		return nil
	}
	side, result, err := u.emit(ctx, u.Host, cc1.FrontEnd(u.Host.Job).Without(mandatoryFlag), nil, clang.Purpose{Added: true})
	if err != nil {
		return err
	}
	for _, e := range host.Entities {
		// A region that only a GPU can compile leaves the layout unknown.
		if e.Kind == entity.Kernel && !result.Failed() && side.module.Global(e.Name) != nil {
			e.Source.Layout = parameters(side.module.Global(e.Name), e.Source.Position)
		}
	}
	return nil
}

// unverified warns of the entities whose variables or size one of the sides does not show.
func (u *unit) unverified(pairings []*agree.Pairing) (findings []finding.Finding) {
	for _, e := range u.sides[u.Host].Entities {
		lacksSize := func(p *agree.Pairing) bool { return e.Size > 0 && p.Twin(e) != nil && p.Twin(e).Size == 0 }
		what := "the variables that it uses"
		if e.Kind == entity.Variable {
			what = "its size"
		}
		if e.Kind == entity.Kernel && e.Source.Layout == nil || slices.ContainsFunc(pairings, lacksSize) {
			findings = append(findings, finding.Finding{
				ID: finding.Unverified, Position: cmp.Or(e.Source.Position, entity.Position{File: u.Source}), Name: e.Name,
				Message: fmt.Sprintf("%s %s is verified by name alone, because the compiler does not show %s", e.Kind, e.Source.Declared, what),
			})
		}
	}
	return findings
}

// identify finds the numbers by which clang knows each file.
func identify(paths []string) Files {
	files := Files{}
	for _, path := range slices.Backward(paths) {
		var info syscall.Stat_t
		if syscall.Stat(path, &info) == nil {
			files[FileID{Device: uint32(info.Dev), Inode: uint32(info.Ino)}] = strings.TrimPrefix(path, "./")
		}
	}
	return files
}

// Resolve implements family.Unit.
func (u *unit) Resolve(ctx context.Context, pairings []*agree.Pairing) ([]finding.Finding, error) {
	if u.isDescribed {
		err := tasks.InOrder(ctx, len(u.Devices), func(ctx context.Context, i int) error { return u.buildTwins(ctx, u.Devices[i], pairings[i]) })
		if err != nil {
			return nil, err
		}
	}
	host := u.sides[u.Host]
	namer := Namer{Host: host.module, Files: u.paths, Unit: u.Host.IDFromFiles(unitid.Anchor(host.module))}
	var tables []*Table
	for _, p := range u.Passes {
		tables = append(tables, u.sides[p].table)
	}
	findings, repairs := agree.Resolve(u.model(), pairings, agree.Linkage{Reproducible: namer.Respelling(tables...)})
	findings, u.repairs = slices.Concat(findings, agree.Remarks(u.model(), repairs), u.unverified(pairings)), repairs
	for _, device := range u.Devices {
		if len(u.crowded) == 0 {
			break
		}
		hostText, err := u.Host.Preprocess(ctx)
		if err != nil {
			return nil, err
		}
		deviceText, err := device.Preprocess(ctx)
		if err != nil {
			return nil, err
		}
		findings = append(findings, CompareLines(u.crowded, hostText, deviceText, device.Name)...)
	}
	return findings, nil
}

// Annotate implements family.Unit. It gives the findings about variables their lines.
func (u *unit) Annotate(ctx context.Context, findings []finding.Finding) (*family.HostCode, error) {
	if !slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.ID != finding.Repaired && f.Position.Line == 0 }) {
		return u.hostCode(ctx), nil
	}
	if err := u.locate(ctx); err != nil {
		return nil, err
	}
	for _, e := range u.sides[u.Host].Entities {
		for i, f := range findings {
			if f.Position.Line == 0 && e.Source.Position.Line > 0 && f.Name == e.Name {
				findings[i].Position = e.Source.Position
			}
		}
	}
	return u.hostCode(ctx), nil
}

// hostCode tells how the source leads to a region or a variable. That takes a host pass with debug information.
// Findings stand without it, so its errors are ignored.
func (u *unit) hostCode(ctx context.Context) *family.HostCode {
	references := sync.OnceValue(func() family.References {
		all := family.References{}
		if _, surveyed, err := u.describe(ctx, u.Host, u.Host.Job); err == nil {
			surveyed.EachReference(func(from, to string, at entity.Position) {
				all[to] = append(all[to], family.Reference{Function: from, At: at})
			})
		}
		return all
	})
	return &family.HostCode{
		Uses: func(f finding.Finding) (family.References, []string) {
			// The function around a region calls the host's version of it.
			return references(), []string{f.Name, u.paths.Declaration(f.Name)}
		},
		Text: func() *cpptext.Preprocessed {
			text, _ := u.Host.Preprocess(ctx)
			return text
		},
	}
}

// locate finds where each variable is defined, which only debug information says.
func (u *unit) locate(ctx context.Context) error {
	isVariable := func(e *entity.Entity) bool { return e.Kind == entity.Variable && e.Source.Position.File == "" }
	if !slices.ContainsFunc(u.sides[u.Host].Entities, isVariable) {
		return nil
	}
	_, surveyed, err := u.describe(ctx, u.Host, u.Host.Job)
	if err != nil {
		// Findings stand without their lines.
		return ctx.Err()
	}
	for _, side := range u.sides {
		for _, e := range side.Entities {
			if isVariable(e) {
				e.Source.Position = surveyed.PositionOf(u.paths.Declaration(e.Source.Emitted))
			}
		}
	}
	return nil
}

// Contract implements family.Unit.
func (u *unit) Contract(ctx context.Context) (explain.Contract, error) {
	err := u.locate(ctx)
	return explain.Describe(u.model(), u.repairs, &u.Files), err
}
