package driver

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/depfile"
	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/explain"
	"github.com/twincc/twincc/internal/finding"
	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/plan"
	"github.com/twincc/twincc/internal/unitid"
)

// runDriver runs a compiler's own driver, which says for itself what went wrong.
func (s *session) runDriver(ctx context.Context, command []string) error {
	result, err := s.runner.Run(ctx, "link", command, nil)
	if err != nil {
		return err
	}
	return relay(result)
}

// relay prints what a driver printed, and ends as it ended.
func relay(result jobs.Result) error {
	jobLog{Stdout: string(result.Stdout), Stderr: string(result.Stderr)}.print()
	switch {
	case result.Signal != 0:
		return exited(jobs.SignalStatus(result.Signal))
	case result.Failed():
		return exited(result.Status)
	}
	return nil
}

// adapter takes a SYCL or OpenMP source through the steps that pipeline.go takes for CUDA and HIP.
type adapter interface {
	// analyze runs the front ends and leaves the unit's findings.
	analyze(ctx context.Context) error
	// finish writes the staged output.
	finish(ctx context.Context) error
	// locate adds to the model the positions that a compile does without.
	locate(ctx context.Context) error
	model() *entity.Unit
}

func (u *unit) adapter() adapter {
	if u.planned.Model == plan.SYCL {
		return &syclUnit{unit: u}
	}
	return &openMPUnit{unit: u}
}

// compileAdapted is compile for a source that has an adapter.
func (u *unit) compileAdapted(ctx context.Context) (outcome, error) {
	a := u.adapter()
	err := a.analyze(ctx)
	if reason, ok := errors.AsType[unverifiable](err); ok {
		u.findings = u.weigh([]finding.Finding{notVerified(u.source, reason)})
		return u.compileUnchanged(ctx)
	}
	if err == nil && finding.HasError(u.findings) {
		err = exited(exitFailure)
	}
	if err == nil {
		err = a.finish(ctx)
	}
	if err != nil {
		return u.outcome(nil), err
	}
	output, err := os.ReadFile(u.staged)
	return u.outcome(output), err
}

// explainAdapted analyzes a source that has an adapter, and returns its contract.
func (u *unit) explainAdapted(ctx context.Context) (explain.Contract, error) {
	a := u.adapter()
	if err := a.analyze(ctx); err != nil {
		return explain.Contract{}, err
	}
	err := a.locate(ctx)
	return explain.Describe(a.model(), &u.files), err
}

// familyID derives the unit id from the files that a pass read. The anchor may be empty.
func (u *unit) familyID(p *pass, anchor string) string {
	basis := unitid.Basis{
		Source: u.source, Output: u.output, Anchor: anchor, Files: userHeaders(p.job, p.headers), Macros: p.job.Values("-D*"),
	}
	if u.args.Links() {
		basis.Output, basis.Ordinal = u.args.Value("-o*"), u.ordinal
	}
	return unitid.Derive(basis)
}

// mentions reports whether one of the files holds one of the words.
func mentions(paths []string, words ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		text, err := os.ReadFile(path)
		return err != nil || slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	})
}

// runListing runs a compile of the pass, and returns the files that it read.
func (p *pass) runListing(ctx context.Context, name string, job plan.Job, edits sourceEdits) (jobs.Result, []string, error) {
	rule := p.tempFile(".d")
	result, err := p.runEdited(ctx, name, job.With("-dependency-file", rule, "-MT", "o", "-sys-header-deps"), edits)
	if err != nil || result.Failed() {
		return result, nil, err
	}
	text, err := os.ReadFile(rule)
	return result, slices.DeleteFunc(depfile.Parse(string(text)), isVirtual), err
}

// surveyedBy answers a witness for a pass whose entities an adapter reads.
type surveyedBy struct {
	questioned
	read func(plan.Job) (*entity.Side, error)
}

func (q surveyedBy) Survey(preprocessed string) (*entity.Side, error) {
	path, err := q.writeTemp(".i", []byte(preprocessed))
	if err != nil {
		return nil, err
	}
	defer os.Remove(path)
	job := q.job.Without("-include", "-include-pch", "-imacros", "-include-internal-*", "-mlink-builtin-bitcode")
	return q.read(job.WithInput(strings.TrimPrefix(q.job.Language()+"-cpp-output", "c-"), path))
}
