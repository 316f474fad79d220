package driver

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/elfpatch"
	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/finding"
	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/openmp"
	"github.com/twincc/twincc/internal/plan"
	"github.com/twincc/twincc/internal/survey"
)

// placeFindings gives the findings about variables their lines.
func (o *openMPUnit) placeFindings(ctx context.Context) error {
	if !slices.ContainsFunc(o.findings, func(f finding.Finding) bool { return f.Severity != finding.Remark && f.Position.Line == 0 }) {
		return nil
	}
	if err := o.locate(ctx); err != nil {
		return err
	}
	for _, e := range o.sides[o.host].Entities {
		for i, f := range o.findings {
			if f.Position.Line == 0 && e.Source.Position.Line > 0 && (f.Name == e.Name || f.Name == e.Source.Emitted) {
				o.findings[i].Position = e.Source.Position
			}
		}
	}
	return nil
}

// locate finds where each variable is defined, which only debug information says.
func (o *openMPUnit) locate(ctx context.Context) error {
	isVariable := func(e *entity.Entity) bool { return e.Kind == entity.Variable && e.Source.Position.File == "" }
	if !slices.ContainsFunc(o.sides[o.host].Entities, isVariable) {
		return nil
	}
	_, surveyed, err := o.describe(ctx, o.host, o.host.job)
	if err != nil {
		// Findings stand without their lines.
		return ctx.Err()
	}
	for _, side := range o.sides {
		for _, e := range side.Entities {
			if isVariable(e) {
				e.Source.Position = surveyed.PositionOf(o.paths.Declaration(e.Source.Emitted))
			}
		}
	}
	return nil
}

// finish runs the back ends on the renamed IR, and the rest of the jobs, each as soon as its inputs exist.
func (o *openMPUnit) finish(ctx context.Context) error {
	written := newLatches(len(o.jobs))
	return jobs.InOrder(ctx, len(o.jobs), func(ctx context.Context, i int) error {
		awaitInputs := func() error { return written.wait(ctx, o.planned.Needs(i)...) }
		var err error
		switch at, job := slices.IndexFunc(o.passes, func(p *pass) bool { return p.index == i }), o.jobs[i]; {
		case at >= 0:
			return o.runRenamed(ctx, o.passes[at], func() { written.open(i) })
		case job.Has(embedFlags...) && canPatch(job) && job.Input() == o.jobs[o.planned.Host].Output():
			if err = written.wait(ctx, o.planned.Host); err == nil {
				err = o.embedLater(ctx, i, awaitInputs)
			}
		default:
			if job.Has("-E") {
				job = quietly(job).Without(dependencyFlags...)
			}
			if err = awaitInputs(); err == nil {
				err = o.runLogged(ctx, job, &o.logs[i])
			}
		}
		if err == nil {
			written.open(i)
		}
		return err
	})
}

// runRenamed makes a pass's output from its IR, with the final names.
func (o *openMPUnit) runRenamed(ctx context.Context, p *pass, finished func()) (err error) {
	side := o.sides[p]
	ir := openmp.Rewrite(side.ir, side.Side)
	if output := o.jobs[p.index].Output(); p == o.host && output != o.staged && strings.HasPrefix(output, o.temp) {
		// Clang splits the host's pass by itself, and its back end reads text as well as bitcode.
		defer finished()
		return os.WriteFile(output, ir, 0o600)
	}
	if p.product, err = parseIR(ir); err != nil {
		return err
	}
	p.survey = survey.Read(p.product, p.name, locator(p.job, o.source))
	if p != o.host {
		// The unsplit job is run for its messages.
		if p.job, err = o.asking(p.job, o.table); err != nil {
			return err
		}
	}
	return p.runBackEnd(ctx, func() error { return nil }, finished)
}

// embedLater runs the host's back end while the devices' run, around a placeholder for their code.
func (o *openMPUnit) embedLater(ctx context.Context, index int, awaitInputs func() error) error {
	const flag, placeholder = "-fembed-offload-object=*", "twincc: placeholder for device code."
	planned := o.jobs[index]
	stand, err := o.writeTemp(".bin", []byte(placeholder))
	if err != nil {
		return err
	}
	result, err := o.run(ctx, "back end host", planned.Without(flag).With(plan.Spell(flag, stand)...))
	if err != nil {
		return err
	}
	if err := o.record(planned, result, &o.logs[index]); err != nil {
		return err
	}
	if err := awaitInputs(); err != nil {
		return err
	}
	object, err := os.ReadFile(planned.Output())
	if err != nil {
		return err
	}
	code, err := os.ReadFile(planned.Value(flag))
	if err != nil {
		return err
	}
	if object, err = elfpatch.Replace(object, []byte(placeholder), code); err != nil {
		return fmt.Errorf("%s: embedding device code: %w", o.source, err)
	}
	return os.WriteFile(planned.Output(), object, 0o600)
}
