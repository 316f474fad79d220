package engine

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/toolchain"
	"github.com/twincc/twincc/internal/engine/verify"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/source/depfile"
)

// compileAndVerify is compile under TWINCC_VERIFY. The plain compiler and twincc without a cache
// run first, so that any side files which stay are those of the compile that is delivered.
func (e *engine) compileAndVerify(ctx context.Context, source family.Source, tools toolchain.Toolchain) (compiled, error) {
	if err := e.Temp.Make(); err != nil {
		return compiled{}, err
	}
	v := &verification{engine: e, source: source, tools: tools}
	if err := v.compareWithPlain(ctx); err != nil {
		return compiled{}, err
	}
	outcome, failure := v.uncached, v.failure
	if e.cache != nil || v.hasRunAgain {
		outcome, failure = e.compile(ctx, source, tools)
	}
	if failure != nil && !family.HasExited(failure) {
		return outcome, failure
	}
	found := differences(source, "twincc without its cache", v.compareWithUncached(runOf(source, outcome, failure)))
	// A refusal says for itself how twincc differs.
	if !e.refuses(outcome.Findings) {
		found = append(found, differences(source, "the plain compiler", v.fromPlain)...)
		for _, what := range v.leftOut {
			e.remark(source.Path, "the comparison with the plain compiler leaves out "+what)
		}
	}
	if len(found) == 0 {
		e.remark(source.Path, "no difference from the plain compiler or from twincc without its cache")
	}
	// The cache may still be storing the outcome's own.
	outcome.Findings = slices.Concat(outcome.Findings, found)
	return outcome, failure
}

// verification is what the compiles that come before the delivered one have shown of a source.
type verification struct {
	*engine
	source family.Source
	tools  toolchain.Toolchain
	// uncached and failure are from twincc's first compile, which has the real time and twincc's own unit id.
	uncached compiled
	failure  error
	// fromPlain and leftOut are the result of the comparison with the plain compiler.
	fromPlain, leftOut []string
	// hasRunAgain is set if a further compile has replaced the side files of uncached.
	hasRunAgain bool
	// holdsTime is set if the outcome depends on the clock, and messagesVary if the plain compiler does not repeat its own messages.
	holdsTime, messagesVary bool
}

// compareWithPlain compiles with the plain compiler and with twincc, and again where they must be given the same time or unit id.
func (v *verification) compareWithPlain(ctx context.Context) error {
	exec := v.runner
	plain, err := v.compilePlainly(ctx, v.source, exec)
	if err != nil {
		return err
	}
	v.uncached, v.failure = v.newTranslation(v.source, v.tools, exec, nil).translate(ctx)
	ours := runOf(v.source, v.uncached, v.failure)
	if verify.MayUseClock(v.source.Flags, append([]string{v.source.Path}, ours.Headers...)) {
		exec = verify.WithFixedClock(exec)
		plain, err = v.compilePlainly(ctx, v.source, exec)
		if err != nil {
			return err
		}
		first := ours
		ours = v.translateAgain(ctx, exec)
		v.holdsTime = len(verify.FromUncached(ours, first, v.Temp)) > 0
	}
	compare := func() (differs bool) {
		// The plain compiler's object may be gone.
		if v.source.Output == os.DevNull && len(plain.Output) == 0 {
			ours.Output = nil
		}
		v.fromPlain, v.leftOut = verify.FromPlain(v.repeatable(ours), v.repeatable(plain), v.uncached.Findings, v.Temp)
		return len(v.fromPlain) > 0 && !v.refuses(v.uncached.Findings)
	}
	if differs := compare(); !differs {
		return nil
	}
	if !verify.SameMessages(ours, plain, v.Temp) {
		again, err := v.compilePlainly(ctx, v.source, exec)
		if err != nil {
			return err
		}
		v.hasRunAgain, v.messagesVary = true, !verify.SameMessages(again, plain, v.Temp)
	}
	if v.messagesVary {
		v.remark(v.source.Path, "only the warnings and errors are compared, because the plain compiler's other messages differ in each run")
	}
	differs := compare()
	if id := verify.ModuleIDOf(plain.Output); differs && id != "" {
		v.remark(v.source.Path, "compiling again with the plain compiler's unit id, only to compare")
		ours = v.translateAgain(ctx, verify.WithModuleID(exec, id))
		compare()
	}
	return nil
}

func (v *verification) translateAgain(ctx context.Context, exec action.Executor) verify.Run {
	v.hasRunAgain = true
	outcome, failure := v.newTranslation(v.source, v.tools, exec, nil).translate(ctx)
	return runOf(v.source, outcome, failure)
}

func (v *verification) compareWithUncached(got verify.Run) []string {
	uncached := runOf(v.source, v.uncached, v.failure)
	if v.holdsTime {
		got.Output, got.Log = uncached.Output, uncached.Log
		v.remark(v.source.Path, "the comparison with twincc without its cache leaves out the object and the messages, which may hold the time")
	}
	return verify.FromUncached(v.repeatable(got), v.repeatable(uncached), v.Temp)
}

// repeatable removes from a run the messages that the plain compiler does not repeat.
func (v *verification) repeatable(r verify.Run) verify.Run {
	if v.messagesVary {
		return verify.OnlyDiagnostics(r)
	}
	return r
}

func (e *engine) compilePlainly(ctx context.Context, source family.Source, exec action.Executor) (verify.Run, error) {
	output, log, err := source.Compile(ctx, family.Work{Exec: exec}, family.ToCompare)
	if err != nil && !family.HasExited(err) {
		return verify.Run{}, err
	}
	run := runOf(source, compiled{Report: family.Report{Log: log}, Output: output}, err)
	if err == nil && source.Dependencies != nil {
		// The compiler has written this file itself. It is missing only if it is standard output.
		rule, _ := os.ReadFile(source.Dependencies(family.Report{}).Path)
		run.Headers = slices.DeleteFunc(depfile.Parse(string(rule)), func(path string) bool { return !cc1.IsRegular(path) })
	}
	return run, nil
}

func runOf(source family.Source, o compiled, failure error) verify.Run {
	status, _ := errors.AsType[family.Exited](failure)
	return verify.Run{
		Log: o.Log, Status: int(status), Output: o.Output, Headers: o.Headers,
		InAnyOrder: source.MessagesInAnyOrder, GPUCodeVaries: verify.GPUCodeVaries(source.Flags, o.Output),
	}
}

func differences(source family.Source, reference string, list []string) []finding.Finding {
	var findings []finding.Finding
	for _, difference := range list {
		findings = append(findings, finding.Finding{
			ID: finding.VerifyDifference, Position: entity.Position{File: source.Path},
			Message: "compared with " + reference + ", " + difference,
		})
	}
	return findings
}
