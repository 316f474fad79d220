package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/tasks"
)

// loop takes one source through the steps of its family:
//
//	read ─ pair ─┬─ does a device lack something? request it ─ read again
//	             └─ resolve ─ can the GPUs take the requests? ─ emit
//
// Any step can go back to reading, with family.ErrReadAgain. The loop ends because each cause of that can
// arise only so often: requests are counted, and a family gives up an assumption or respells a name only once.
type loop struct {
	*engine
	path string
	unit family.Unit
	// requester is the unit, or nil if its devices cannot be asked for more.
	requester family.Requester
	// requests has an element for each device.
	requests []*requests
	// hasWithdrawn is set once a back end has failed on some of them.
	hasWithdrawn bool
	// findings are set once the sides have been resolved for good.
	findings []finding.Finding
}

// begin starts a unit. The function that it returns ends the unit's background jobs.
func (e *engine) begin(ctx context.Context, source family.Source, work family.Work) (l *loop, end func()) {
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	work.Prefetch = func(job func(context.Context)) {
		if !e.Explaining {
			background.Go(func() { job(ctx) })
		}
	}
	l = &loop{engine: e, path: source.Path, unit: source.Begin(work)}
	l.requester, _ = l.unit.(family.Requester)
	return l, func() { cancel(); background.Wait() }
}

// run returns the output, or nil if it is not to emit one. It fails with family.Failed if a finding stops the build.
func (l *loop) run(ctx context.Context, emits bool) (output []byte, err error) {
	for {
		l.findings, err = l.agree(ctx)
		switch {
		case err != nil:
		case l.refuses(l.findings):
			err = family.Failed
		case emits:
			output, err = l.unit.Emit(ctx)
		}
		if !errors.Is(err, family.ErrReadAgain) {
			return output, err
		}
	}
}

// agree makes one attempt to give every entity one name on all sides.
func (l *loop) agree(ctx context.Context) ([]finding.Finding, error) {
	sides, err := l.unit.Read(ctx)
	if err != nil {
		return nil, err
	}
	pairings, err := l.pair(ctx, sides)
	if err != nil {
		return nil, err
	}
	if err := l.requestMissing(ctx, sides, pairings); err != nil {
		return nil, err
	}
	findings, err := l.unit.Resolve(ctx, pairings)
	if err != nil {
		return nil, err
	}
	// This comes before any refusal, since a finding may be about a requested kernel that its GPU cannot build.
	if err := l.tryRequests(ctx); err != nil {
		return nil, err
	}
	host, err := l.unit.Annotate(ctx, findings)
	if host != nil {
		startAtOwnLine(findings, l.path, host)
	}
	return findings, cmp.Or(ctx.Err(), err)
}

// pair matches the host's entities with each device's. Where names and positions leave a doubt, package agree asks the family's witness.
func (l *loop) pair(ctx context.Context, sides *entity.Unit) ([]*agree.Pairing, error) {
	pairings := make([]*agree.Pairing, len(sides.Devices))
	err := tasks.InOrder(ctx, len(pairings), func(ctx context.Context, i int) (err error) {
		pairings[i], err = agree.Pair(sides.Host, sides.Devices[i], l.unit.Witness(ctx, i))
		return err
	})
	if err != nil || l.requester == nil || !slices.ContainsFunc(pairings, (*agree.Pairing).HasOtherInstances) {
		return pairings, err
	}
	// A device has another instance of a template than the host launches. That is no fault if the host has it too, in code that it does not emit.
	instantiated, err := l.requester.Instantiated(ctx)
	if err != nil {
		// Such code may not compile. The doubt then stands.
		return pairings, family.IgnoreUnverifiable(err)
	}
	for _, p := range pairings {
		p.IgnoreSharedInstances(instantiated)
	}
	return pairings, nil
}
