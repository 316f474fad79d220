package engine

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/twincc/twincc/internal/atomicfile"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/toolchain"
	"github.com/twincc/twincc/internal/executor/budget"
	"github.com/twincc/twincc/internal/executor/intact"
	"github.com/twincc/twincc/internal/executor/pch"
	"github.com/twincc/twincc/internal/tasks"
)

// build plans a command, takes its sources through compile at once, and delivers them
// in turn. As with nvcc, and with clang for CUDA and HIP, the first that fails is the last. Then it links, and returns the sources.
func (e *engine) build(ctx context.Context, planner family.Planner) ([]family.Source, error) {
	p, err := e.plan(ctx, planner)
	if err != nil {
		return nil, err
	}
	e.warnOfCcache(ctx)
	compile := e.compile
	if e.verifies {
		compile = e.compileAndVerify
	}
	// Each source in flight holds its IR in memory.
	window := budget.Cores()
	delivered := tasks.NewLatches(len(p.Sources))
	err = tasks.InOrder(ctx, len(p.Sources), func(ctx context.Context, i int) error {
		if err := delivered.Wait(ctx, i-window); err != nil {
			return err
		}
		tools, err := e.toolchainOf(ctx, p.Sources[i])
		if err != nil {
			return err
		}
		measured, storePeaks := e.measureMemory(ctx, p.Sources[i])
		outcome, failure := compile(measured, p.Sources[i], tools)
		storePeaks()
		if err := cmp.Or(delivered.Wait(ctx, i-1), ctx.Err()); err != nil {
			return err
		}
		if err := e.deliver(p.Sources[i], outcome, failure); err != nil {
			return err
		}
		delivered.Open(i)
		return nil
	})
	if err != nil {
		atomicfile.Remove(p.Stale)
	}
	if err != nil || p.Link == nil {
		return p.Sources, err
	}
	log, err := p.Link(ctx)
	e.printLog(log)
	return p.Sources, err
}

func (e *engine) plan(ctx context.Context, planner family.Planner) (*family.Plan, error) {
	exec := e.runner
	if e.cache != nil {
		exec = e.cache.Wrap(exec)
	}
	p, err := planner(ctx, e.Command, exec)
	if err == nil {
		e.printLog(p.Log)
	}
	return p, err
}

// compile gets a source's outcome from the cache, or else has its family make it.
func (e *engine) compile(ctx context.Context, source family.Source, tools toolchain.Toolchain) (compiled, error) {
	if e.cache == nil || source.Flags == nil {
		return e.newTranslation(source, tools, intact.Wrap(e.orCluster(e.runner)), nil).translateWhole(ctx)
	}
	source.Uncacheable = source.WhyUncacheable(tools)
	// A later probe may close the gap.
	if gap := tools.Gap(); gap != "" {
		source.Flags = append(slices.Clip(source.Flags), gap)
	}
	cached := e.cache.Source(specOf(source, e.Words[1:]), func(message string) { e.remark(source.Path, message) })
	if stored, ok := cached.Load(); ok {
		return fromCache(stored), nil
	}
	preambles := pch.New(cached, e.runner)
	t := e.newTranslation(source, tools, cached.Wrap(intact.Wrap(e.orCluster(preambles))), preambles)
	outcome, err := t.translateWhole(ctx)
	preambles.Finish()
	// A run that was only for a note or a shortcut may fail without failing the build, but the outcome may then lack something.
	if err == nil && t.seen.interruption() == nil {
		cached.Save(outcome.forCache())
	}
	return outcome, err
}

// translateWhole is translate, and fails if the output is cut short. The last job may write it without naming it in its action.
func (t *translation) translateWhole(ctx context.Context) (compiled, error) {
	o, err := t.translate(ctx)
	if err == nil && len(o.Output) > 0 {
		err = intact.Check(family.CompilerName(t.Words), "", o.Output)
	}
	return o, err
}

// sourceExtensions are those of files that people write, and that no compile should have as its output.
var sourceExtensions = []string{".cu", ".cuh", ".hip", ".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".h", ".hh", ".hpp", ".hxx"}

// deliver prints a compile's messages and, unless it failed, writes its files.
func (e *engine) deliver(source family.Source, o compiled, failure error) error {
	e.printLog(o.Log)
	e.report(source.Path, source.Output, o.Findings)
	if failure != nil && source.CompilerOwnsOutput && o.Output == nil {
		return failure
	}
	// The outcome may have been stored under a milder policy.
	if failure == nil && e.refuses(o.Findings) {
		failure = family.Failed
	}
	if failure == nil && source.Dependencies != nil && len(o.Headers) > 0 {
		rule := source.Dependencies(o.Report)
		failure = atomicfile.Write(rule.Path, rule.Data)
	}
	if failure == nil {
		return atomicfile.Write(source.Output, o.Output)
	}
	// An old object goes, so that make cannot take it for new. A forgotten name, as in "-c -o *.cu", puts a source in its place.
	if !slices.Contains(sourceExtensions, filepath.Ext(source.Output)) {
		atomicfile.Remove(source.Output)
	}
	return failure
}
