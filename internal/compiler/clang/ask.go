package clang

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
)

// ask has the compiler's driver say what it would run for a command, and how it read the arguments.
func (p *planner) ask(ctx context.Context, command []string) (*plan.Plan, []string, error) {
	flags := []string{"-###"}
	if p.Colour {
		flags = append(flags, "-fcolor-diagnostics")
	}
	added := slices.Concat(flags, []string{plan.RecordFlag})
	planned, err := p.runPlanQuery(ctx, action.Action{Args: withFlags(command, added...)})
	// Intel's driver records the command unasked, so taking that out again would change the object.
	if err == nil && strings.Contains(planned.Banner, "Intel(R)") {
		added = flags
		planned, err = p.runPlanQuery(ctx, action.Action{Args: withFlags(command, added...)})
	}
	if err != nil {
		return nil, nil, err
	}
	// The plan may be from before a source went missing. The compiler says that best.
	if slices.ContainsFunc(planned.Jobs, func(job plan.Job) bool {
		input := job.Input()
		return job.IsCompile() && input != "-" && !p.Temp.Holds(input) && !cc1.Exists(input) && !planned.Writes(input)
	}) {
		return nil, nil, family.ErrNothingToAgree
	}
	planned.NumberTemporaries(p.Temp.Dir)
	return planned, planned.TakeArguments(added), nil
}

// errRejected is for a command that clang will not run. It says best what is wrong.
var errRejected = fmt.Errorf("%w: the compiler rejects the command", family.ErrNothingToAgree)

// runPlanQuery runs a command that has -###. The answer is cached, so that an unchanged file starts no compiler at all.
func (p *planner) runPlanQuery(ctx context.Context, a action.Action) (*plan.Plan, error) {
	a.Name, a.Reads.Files = "plan", p.Args.ResponseFiles
	a.Reads.Watched = func(result action.Result) []string { return watched(a.Args, string(result.Stderr)) }
	// A link's plan depends on its inputs.
	isTrial := len(a.Inputs) > 0
	if isTrial || !p.Args.Links() && !p.Args.Has("-MJ*", "-gen-cdb-fragment-path", "-fuse-cuid=random") {
		a.Scope = action.Here
	}
	result, err := p.exec.Run(ctx, a)
	if isNoProgram(err) {
		// The system says best why a compiler cannot start.
		return nil, family.ErrNothingToAgree
	}
	if err != nil {
		return nil, err
	}
	text := string(result.Stderr)
	planned, err := plan.Parse(text)
	switch isClang := strings.Contains(text, "InstalledDir:"); {
	case result.Signal != 0:
		return nil, fmt.Errorf("%s died when it was asked for its jobs: %v", a.Args[0], result.Signal)
	case result.Interruption() != "":
		return nil, fmt.Errorf("%s could not list its jobs: %s", a.Args[0], result.Interruption())
	case isClang && result.Failed() && p.showsOffloading():
		return nil, fmt.Errorf("%w: %w", errRejected, family.ErrExpectedToFail)
	case isClang && result.Failed():
		return nil, errRejected
	case isClang && err == nil:
		return planned, nil
	case isClang || p.showsOffloading():
		return nil, family.Unverifiable(family.CompilerName(p.Words) + " is not a compiler that twincc knows")
	}
	return nil, family.ErrNothingToAgree
}

// isNoProgram reports whether a program failed to start because it is missing or cannot be executed, and not for a passing cause.
func isNoProgram(err error) bool {
	if _, isLookup := errors.AsType[*exec.Error](err); isLookup {
		return true
	}
	start, isPath := errors.AsType[*fs.PathError](err)
	return isPath && start.Op == "fork/exec" && slices.Contains([]error{syscall.ENOENT, syscall.EACCES, syscall.ENOEXEC, syscall.ENOTDIR}, start.Err)
}
