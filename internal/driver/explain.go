package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/explain"
	"github.com/twincc/twincc/internal/finding"
	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/plan"
)

// Explain returns the contract of each source of a command, and the status that
// compiling would have as far as twincc decides it. It writes no file.
func Explain(command []string, options Options) ([]explain.Contract, int) {
	var contracts []explain.Contract
	s := newSession(command, plan.Expand(command[1:]), options)
	status := jobs.UntilSignal(func(ctx context.Context) int {
		err := s.within(ctx, func(s *session, ctx context.Context) (err error) {
			contracts, err = s.explainClang(ctx)
			return err
		})
		if leavesToCompiler(err) {
			err = fmt.Errorf("this command has no host and device passes to explain: %s", err.Error())
		}
		return s.conclude(ctx, err)
	})
	return contracts, status
}

func (s *session) explainClang(ctx context.Context) ([]explain.Contract, error) {
	command, links := s.command, s.args.Links()
	if links && isSYCL(command, s.args) {
		command, links = s.compilesAlone(), false
	}
	p, err := s.plan(ctx, command)
	if err != nil {
		return nil, err
	}
	units, _, err := s.offloadUnits(p, links)
	if err != nil {
		return nil, err
	}
	fmt.Fprint(os.Stderr, p.Messages)
	var contracts []explain.Contract
	var refused error
	for i, planned := range units {
		if !planned.IsOffload() {
			continue
		}
		u := newUnit(s, planned, i)
		contract, err := u.contract(ctx)
		if !errors.Is(err, context.Canceled) {
			joinLogs(u.logs).print()
		}
		if err != nil {
			return nil, err
		}
		if u.print(u.findings); finding.HasError(u.findings) {
			refused = exited(exitFailure)
		}
		contracts = append(contracts, contract)
	}
	return contracts, refused
}

func (u *unit) contract(ctx context.Context) (explain.Contract, error) {
	if u.planned.Model != plan.CUDA {
		return u.explainAdapted(ctx)
	}
	if err := u.analyze(ctx); err != nil {
		return explain.Contract{}, err
	}
	return u.explain(), nil
}

func (u *unit) explain() explain.Contract {
	whole := &entity.Unit{Source: u.source}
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
			e.Name = u.showID(e.Name)
			for i, reason := range e.Source.Repairs {
				e.Source.Repairs[i] = u.showID(reason)
			}
		}
	}
	return explain.Describe(whole, &u.files)
}
