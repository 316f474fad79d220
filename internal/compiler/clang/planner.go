// Package clang is what the families of clang and of the compilers built on it share: planning a
// command, the jobs and messages of one source, asking a pass about its text, and back ends that start from IR.
package clang

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/atomicfile"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
)

// Families says who takes a source, by the way in which it offloads.
type Families map[plan.Model]func(*Unit) family.Unit

// Command is a command in clang's syntax.
type Command struct {
	*family.Command
	// Args are its arguments with response files read. Planning replaces them by the compiler's reading of them.
	Args *plan.Arguments
}

// planner is the work on one command.
type planner struct {
	Command
	exec     action.Executor
	families Families
	// given is the command with its response files read, and links is set if it goes further than objects.
	given plan.Job
	links bool
	// banner is what the compiler says of itself.
	banner string
	// stdin holds a source that is read from standard input, which each pass needs.
	stdin []byte
}

// Planner returns the planner for a command with these arguments.
func (f Families) Planner(args *plan.Arguments) family.Planner {
	return func(ctx context.Context, c *family.Command, exec action.Executor) (*family.Plan, error) {
		return f.plan(ctx, Command{c, args}, exec)
	}
}

func (f Families) plan(ctx context.Context, c Command, exec action.Executor) (*family.Plan, error) {
	p := &planner{Command: c, exec: exec, families: f}
	if plain, err := p.isPlain(ctx); plain || err != nil {
		return nil, cmp.Or(err, family.ErrNothingToAgree)
	}
	planned, understood, err := p.ask(ctx, c.Words)
	if err != nil {
		return nil, err
	}
	// From here on, what the command says is the compiler's reading of it.
	p.given, p.links, p.banner = slices.Concat(c.Words[:1], c.Args.Words), planned.Links(), planned.Banner
	if understood != nil {
		c.Args.Words = understood
	}
	if err := p.checkSides(planned); err != nil {
		return nil, err
	}
	// What Intel's driver links depends on what it finds in the objects, so that is left to it.
	if p.links && slices.ContainsFunc(planned.Jobs, func(job plan.Job) bool { return job.Has("-fsycl-is-device") }) {
		return p.planSYCLLink(ctx)
	}
	units, link, err := p.split(planned)
	if err == nil && slices.ContainsFunc(link, needsDriver) {
		var command plan.Job
		units, command, err = p.planLinkApart(ctx)
		link = []plan.Job{withFlags(command, "--hip-link")}
	}
	if err != nil {
		return nil, err
	}
	result := &family.Plan{Log: family.Log{Stderr: planned.Messages}, Sources: p.sources(units)}
	if c.Args.Has("-v") {
		result.Log.Stderr = planned.Banner + planned.Messages
	}
	if len(link) > 0 {
		result.Link = func(ctx context.Context) (family.Log, error) { return p.link(ctx, link) }
	}
	return result, p.writeDatabase(ctx)
}

var oneSideFlags = []string{"--offload-host-only", "--offload-device-only", "--cuda-host-only", "--cuda-device-only", "-fsycl-device-only"}

// checkSides leaves a command to the compiler unless it compiles for the host and for a device.
func (p *planner) checkSides(planned *plan.Plan) error {
	oneSided := false
	for _, word := range p.Args.Words {
		oneSided = slices.Contains(oneSideFlags, word) || oneSided && word != "--offload-host-device"
	}
	switch {
	case !planned.Offloads():
		return family.ErrNothingToAgree
	case oneSided && p.Args.DerivesID() && slices.ContainsFunc(planned.Jobs, func(job plan.Job) bool { return job.Has("-fgpu-rdc") }):
		return family.Unverifiable("it compiles one side only, and clang gives each side another unit id; give both commands the same -cuid=")
	case oneSided:
		return p.oneSided(planned)
	case slices.ContainsFunc(planned.Jobs, func(job plan.Job) bool { return job.IsCompile() && family.IsStream(job.Input()) }):
		return family.ErrStreamedSource
	case p.Args.Has("-fsycl-host-compiler=*"):
		return family.Unverifiable("twincc does not support -fsycl-host-compiler")
	case slices.ContainsFunc(planned.Jobs, func(job plan.Job) bool { return job.Has("-fclangir", "-working-directory*") }):
		return family.Unverifiable("twincc does not support -fclangir or -working-directory")
	}
	return nil
}

// oneSided returns the error for a command that compiles for the host alone, or for devices alone.
func (p *planner) oneSided(planned *plan.Plan) error {
	first := slices.IndexFunc(planned.Jobs, plan.Job.IsCompile)
	if first < 0 {
		return family.ErrNothingToAgree
	}
	source, command := planned.Jobs[first].Input(), p.Words
	// A pipe cannot be read a second time.
	if info, err := os.Stat(source); err != nil || !info.Mode().IsRegular() || family.IsStream(source) {
		return family.ErrNothingToAgree
	}
	// The compiler will not see the terminal. The flag for colours must not reach the output, though.
	if p.Colour {
		if p.Args.Has("-frecord-*", "-grecord-*", "-fsycl*", "-MJ*") {
			return family.ErrNothingToAgree
		}
		command = withFlags(command, "-fcolor-diagnostics")
	}
	return family.OneSided{Command: command, Source: source, Output: p.Args.Value("-o*")}
}

// withFlags adds flags after the others of a command. Words after "--" are inputs.
func withFlags(command []string, flags ...string) []string {
	end := slices.Index(command, "--")
	if end < 0 {
		end = len(command)
	}
	return slices.Concat(command[:end], flags, command[end:])
}

// split splits a plan, if some source in it has both a host and a device pass.
func (p *planner) split(planned *plan.Plan) ([]*plan.Unit, []plan.Job, error) {
	units, link, err := planned.Split()
	if err != nil {
		return nil, nil, family.Unverifiable(err.Error())
	}
	if !slices.ContainsFunc(units, (*plan.Unit).IsOffload) {
		if slices.ContainsFunc(units, func(u *plan.Unit) bool { return len(u.Devices) > 0 }) {
			return nil, nil, family.Unverifiable("twincc cannot find its host pass")
		}
		return nil, nil, family.ErrNothingToAgree
	}
	if p.stdin == nil && slices.ContainsFunc(units, func(u *plan.Unit) bool { return u.Source == "-" }) {
		if p.stdin, err = io.ReadAll(os.Stdin); err != nil {
			return nil, nil, err
		}
		p.Files.Set(cc1.StdinName, string(p.stdin))
	}
	return units, link, nil
}

// writeDatabase has clang write the compilation database entries of -MJ, which it does not do when it only prints a plan.
func (p *planner) writeDatabase(ctx context.Context) error {
	path := p.Args.Value("-MJ*")
	if path == "" || p.Explaining {
		return nil
	}
	if _, err := p.exec.Run(ctx, action.Action{Name: "database", Args: withFlags(p.Words, "-fdriver-only")}); err != nil {
		return err
	}
	entries, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, bytes.ReplaceAll(entries, []byte(`, "-fdriver-only"`), nil))
}
