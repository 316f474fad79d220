package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/twincc/twincc/internal/compiler/explain"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/toolchain"
)

// Explain returns the contract of each source of a command, and the status that
// compiling would have as far as twincc decides it. It writes no file.
func Explain(words []string, options Options) ([]explain.Contract, int) {
	e := newEngine(words, options)
	e.Explaining = true
	var contracts []explain.Contract
	status, _ := e.invoke(options, func(ctx context.Context) (err error) {
		contracts, err = e.explain(ctx, e.planner())
		if family.LeavesToCompiler(err) {
			return errors.New("this command has no host and device passes to explain: " + err.Error())
		}
		return err
	})
	return contracts, status
}

// explain is the first half of the pipeline, for each source in turn.
func (e *engine) explain(ctx context.Context, planner family.Planner) (contracts []explain.Contract, verdict error) {
	if planner == nil {
		return nil, family.ErrNothingToAgree
	}
	p, err := e.plan(ctx, planner)
	if err = cmp.Or(err, e.Temp.Make()); err != nil {
		return nil, err
	}
	for _, source := range p.Sources {
		contract, isRefused, err := e.explainSource(ctx, source)
		if errors.Is(err, family.ErrNothingToAgree) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if isRefused {
			verdict = family.Failed
		}
		contracts = append(contracts, contract)
	}
	if len(contracts) == 0 {
		return nil, family.ErrNothingToAgree
	}
	return contracts, verdict
}

// explainSource runs the loop without emitting, and prints what a compile would.
func (e *engine) explainSource(ctx context.Context, source family.Source) (contract explain.Contract, isRefused bool, err error) {
	tools, err := e.toolchainOf(ctx, source)
	switch {
	case err != nil || source.Begin == nil:
		return contract, false, cmp.Or(err, source.NoSteps)
	case !tools.Has(toolchain.Steps):
		return contract, false, family.Unverifiable(tools.Gap())
	}
	l, end := e.begin(ctx, source, e.newTranslation(source, tools, e.runner, nil).work)
	defer end()
	_, err = l.run(ctx, false)
	if isRefused = e.refuses(l.findings); err == nil || isRefused {
		contract, err = l.unit.Contract(ctx)
	}
	if ctx.Err() == nil && !errors.Is(err, family.ErrNothingToAgree) {
		e.printLog(l.unit.Report().Log)
	}
	if err == nil {
		e.printFindings(l.findings)
	}
	return contract, isRefused, err
}
