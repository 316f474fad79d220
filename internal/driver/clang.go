package driver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/plan"
)

// stdinName is what clang calls a source on standard input.
const stdinName = "<stdin>"

// runClang runs a command of clang's that may compile CUDA or HIP.
func (s *session) runClang(ctx context.Context) error {
	p, err := s.plan(ctx, s.command)
	if err != nil {
		return err
	}
	units, link, err := s.offloadUnits(p, s.args.Links())
	if err != nil {
		return err
	}
	if slices.ContainsFunc(link, needsDriver) {
		if units, link, err = s.planLinkApart(ctx); err != nil {
			return err
		}
	}
	if s.args.Has("-v") {
		fmt.Fprint(os.Stderr, p.Banner)
	}
	fmt.Fprint(os.Stderr, p.Messages)
	if err := s.writeDatabase(ctx); err != nil {
		return err
	}
	if err := s.compileAll(ctx, units); err != nil {
		return err
	}
	return s.link(ctx, link)
}

// plan asks the compiler what it would run.
func (s *session) plan(ctx context.Context, command []string) (*plan.Plan, error) {
	flags := []string{"-###"}
	if s.colour {
		flags = append(flags, "-fcolor-diagnostics")
	}
	result, err := s.askForPlan(ctx, withFlags(command, flags...))
	if ctx.Err() != nil {
		return nil, err
	}
	// The compiler says best what is wrong with a command, or the system why it cannot start.
	isClang := strings.Contains(string(result.Stderr), "InstalledDir:")
	if err != nil || result.Failed() && (isClang || !s.args.MayOffload()) {
		return nil, errNothingToAgree
	}
	p, err := plan.Parse(string(result.Stderr))
	if err != nil || !isClang {
		return nil, unverifiable(compilerName(command) + " is not a compiler that twincc knows")
	}
	p.MoveTemporaries(result.Temp, s.temp)
	// Under -frecord-command-line and -grecord-command-line the jobs quote the command.
	for i, job := range p.Jobs {
		p.Jobs[i] = job.Replace(" "+strings.Join(flags, " "), "")
	}
	return p, nil
}

// withFlags adds flags after the others of a command. Words after "--" are inputs.
func withFlags(command []string, flags ...string) []string {
	end := slices.Index(command, "--")
	if end < 0 {
		end = len(command)
	}
	return slices.Concat(command[:end], flags, command[end:])
}

// offloadUnits splits a plan, if some source in it has both a host and a device pass.
func (s *session) offloadUnits(p *plan.Plan, links bool) ([]*plan.Unit, []plan.Job, error) {
	units, link, err := p.Split(links)
	if err != nil {
		return nil, nil, unverifiable(err.Error())
	}
	if !slices.ContainsFunc(units, (*plan.Unit).IsOffload) {
		return nil, nil, errNothingToAgree
	}
	if slices.ContainsFunc(p.Jobs, func(job plan.Job) bool { return job.Has("-fclangir", "-working-directory*") }) {
		return nil, nil, unverifiable("twincc does not support -fclangir or -working-directory")
	}
	if s.stdin == nil && slices.ContainsFunc(units, func(u *plan.Unit) bool { return u.Source == "-" }) {
		if s.stdin, err = io.ReadAll(os.Stdin); err != nil {
			return nil, nil, err
		}
		s.files.Set(stdinName, string(s.stdin))
	}
	return units, link, nil
}

// compileAll compiles the sources at once, and reports and delivers them in
// turn. As with clang, the first that fails is the last.
func (s *session) compileAll(ctx context.Context, planned []*plan.Unit) error {
	// Each source in flight holds its IR in memory.
	window := runtime.NumCPU()
	delivered := newLatches(len(planned))
	return jobs.InOrder(ctx, len(planned), func(ctx context.Context, i int) error {
		if err := delivered.wait(ctx, i-window); err != nil {
			return err
		}
		u := newUnit(s, planned[i], i)
		result, err := u.compileOrRecall(ctx)
		if err := delivered.wait(ctx, i-1); err != nil {
			return err
		}
		if err := cmp.Or(ctx.Err(), u.deliver(ctx, result, err)); err != nil {
			return err
		}
		delivered.open(i)
		return nil
	})
}

// latches let tasks wait for one another.
type latches []chan struct{}

func newLatches(count int) latches {
	l := make(latches, count)
	for i := range l {
		l[i] = make(chan struct{})
	}
	return l
}

func (l latches) open(index int) { close(l[index]) }

// wait takes a negative index for a task that is not there.
func (l latches) wait(ctx context.Context, indexes ...int) error {
	for _, index := range indexes {
		if index < 0 {
			continue
		}
		select {
		case <-l[index]:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
