package driver

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/twincc/twincc/internal/agree"
	"github.com/twincc/twincc/internal/finding"
	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/plan"
	"github.com/twincc/twincc/internal/survey"
)

// compile turns one source into the bytes of its output. It writes none of the user's files.
func (u *unit) compile(ctx context.Context) (outcome, error) {
	if !u.planned.IsOffload() {
		return u.compileUnchanged(ctx)
	}
	if u.planned.Model != plan.CUDA {
		return u.compileAdapted(ctx)
	}
	for {
		output, err := u.build(ctx)
		if u.doubtsPreamble(err) {
			u.shunsPreambles = true
			continue
		}
		if reason, ok := errors.AsType[unverifiable](err); ok {
			u.findings = u.weigh([]finding.Finding{notVerified(u.source, reason)})
			return u.compileUnchanged(ctx)
		}
		// What only the host asked for may be more than a GPU's back end or assembler can take.
		if !errors.Is(err, errRepairRejected) {
			return u.outcome(output), err
		}
	}
}

// build is the pipeline.
func (u *unit) build(ctx context.Context) ([]byte, error) {
	if err := u.analyze(ctx); err != nil {
		return nil, err
	}
	if finding.HasError(u.findings) {
		return nil, u.refuse(ctx)
	}
	// Names are final from here on.
	if err := u.runBackEnds(ctx); err != nil {
		return nil, err
	}
	return os.ReadFile(u.staged)
}

// analyze runs the front ends and makes their entities agree.
func (u *unit) analyze(ctx context.Context) error {
	if err := u.prepare(); err != nil {
		return err
	}
	// Every side parses at once. The host embeds a placeholder for the GPUs' code.
	err := jobs.InOrder(ctx, len(u.passes), func(ctx context.Context, i int) error {
		return u.passes[i].runFrontEnd(ctx)
	})
	if err != nil {
		return err
	}
	if err := u.describeHIPKernels(ctx); err != nil {
		return err
	}
	if err := u.checkPreambles(); err != nil {
		return err
	}
	if what := survey.Unread(u.host.product); what != "" {
		return unverifiable("twincc cannot read " + what + " in this compiler's IR")
	}
	// Each GPU is paired with the host, and builds what only the host asked for.
	u.pairings = make([]*agree.Pairing, len(u.devices))
	err = jobs.InOrder(ctx, len(u.devices), func(ctx context.Context, i int) (err error) {
		u.pairings[i], err = u.devices[i].pairWithHost(ctx)
		return err
	})
	if err != nil {
		return err
	}
	// The set of entities is fixed from here on.
	end := u.span("agree", nil)
	model := u.model()
	u.id = u.deriveID()
	u.findings = agree.Resolve(model, u.pairings, u.linkage())
	u.findings = append(u.findings, u.surprises(model)...)
	end()
	err = u.addContext(ctx)
	u.findings = u.weigh(u.withID(u.findings))
	return cmp.Or(ctx.Err(), err)
}

// compileUnchanged runs the jobs as clang would.
func (u *unit) compileUnchanged(ctx context.Context) (outcome, error) {
	u.passes, u.logs = nil, make([]jobLog, len(u.jobs))
	for i, job := range u.jobs {
		if err := u.runLogged(ctx, job, &u.logs[i]); err != nil {
			return u.outcome(nil), err
		}
	}
	output, err := os.ReadFile(u.staged)
	return u.outcome(output), err
}
