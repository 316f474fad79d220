// Package nvcc is the family for NVIDIA's compiler. It asks nvcc for its steps, and runs them as actions:
//
//	host -E ── cudafe++ ────────────────────── host compiler ─┬─ object
//	sm_80 -E ─ cicc ─┬─ stubs and registrations ──┘            │
//	                 └─ PTX ─ ptxas ─ fatbinary ───────────────┘
//
// If the steps are joined in a way that it cannot follow, nvcc compiles the file whole.
package nvcc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cmdline"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
)

// Handles reports whether a command runs nvcc or a script around it, perhaps through a compiler cache.
func Handles(words []string) bool { return strings.Contains(family.CompilerName(words), "nvcc") }

// command is what the sources of one command share.
type command struct {
	*family.Command
	args cmdline.Command
	// program is the compiler, and words are its arguments.
	program string
	words   []string
	// isScript is set if the program may add arguments of its own.
	isScript bool
	exec     action.Executor
	// stdinCopy is the temporary file that stands for standard input, or empty.
	stdinCopy string
}

// job is the compile of one source.
type job struct {
	*command
	// words are the arguments that compile it alone.
	words          []string
	source, output string
	// ordinal is its place in a command that links.
	ordinal int
	// compiler is known once the job has been planned.
	compiler hostCompiler
}

// Plan implements family.Planner.
func Plan(ctx context.Context, shared *family.Command, executor action.Executor) (*family.Plan, error) {
	words := shared.Words
	// A compiler cache would hide the steps, and twincc caches them itself.
	if filepath.Base(words[0]) != family.CompilerName(words) {
		words = words[1:]
	}
	c := &command{Command: shared, args: cmdline.Parse(words[1:], shared.Getenv), program: words[0], words: words[1:], exec: executor}
	path, err := exec.LookPath(c.program)
	// The system says best why a compiler cannot start.
	if err != nil || !c.args.MakesCode() {
		return nil, family.ErrNothingToAgree
	}
	if slices.ContainsFunc(c.args.Inputs(), func(input string) bool { return c.args.IsCUDA(input) && family.IsStream(input) }) {
		if c.args.DeviceOnly() {
			return nil, family.ErrNothingToAgree
		}
		return nil, family.ErrStreamedSource
	}
	c.isScript = action.FileStart(path, 2) == "#!"
	// Like nvcc, twincc copies a source on standard input to a file, since every side reads it.
	if slices.Contains(c.args.Inputs(), cmdline.Stdin) && c.args.IsCUDA(cmdline.Stdin) {
		c.stdinCopy = filepath.Join(c.Temp.Path(""), "stdin")
		c.words = c.args.WithInput(cmdline.Stdin, c.stdinCopy)
		c.args = cmdline.Parse(c.words, shared.Getenv)
	}
	jobs, err := c.split(ctx)
	if err != nil {
		return nil, err
	}
	p := &family.Plan{}
	for _, j := range jobs {
		source, messages, err := j.plan(ctx, len(jobs) == 1)
		if err != nil {
			return nil, err
		}
		// The link, or the first source, says what nvcc has to say of the flags.
		if len(p.Sources) == 0 && !c.args.Links() {
			p.Log = messages
		}
		p.Sources = append(p.Sources, source)
	}
	if c.args.Links() {
		p.Link = func(ctx context.Context) (family.Log, error) { return c.link(ctx, jobs) }
	}
	// This comes last: a command that is left to nvcc must still find its input.
	return p, c.copyStdin()
}

func (c *command) copyStdin() error {
	if c.stdinCopy == "" {
		return nil
	}
	text, err := io.ReadAll(os.Stdin)
	if err := cmp.Or(err, c.Temp.Make()); err != nil {
		return err
	}
	return action.File{Path: c.stdinCopy, Data: text}.Write()
}

// mayBeCUDA allows for a script that has nvcc compile C++ files as CUDA.
func (c *command) mayBeCUDA(input string) bool {
	return c.args.IsCUDA(input) || c.isScript && slices.Contains([]string{".cpp", ".cxx", ".cc", ".C", ".c++"}, filepath.Ext(input))
}

// split returns a job for each source.
func (c *command) split(ctx context.Context) ([]*job, error) {
	inputs := c.args.Inputs()
	first := slices.IndexFunc(inputs, c.mayBeCUDA)
	switch {
	case first < 0:
		return nil, family.ErrNothingToAgree
	case !c.args.Links() && (len(inputs) == 1 || c.args.Has("-o")):
		return []*job{{command: c, words: c.words, source: inputs[first], output: c.args.Output(inputs[first])}}, nil
	}
	if reason := c.whyNotSplit(); reason != "" {
		printed, err := c.askForSteps(ctx, c.words, hostCompiler{})
		if _, planErr := dryrun.Parse(printed.Stderr); err != nil || errors.Is(planErr, dryrun.ErrNoCUDA) {
			return nil, cmp.Or(err, family.ErrNothingToAgree)
		}
		return nil, family.Unverifiable(reason)
	}
	var jobs []*job
	for _, input := range inputs {
		j := &job{command: c, source: input, output: c.args.Output(input)}
		if c.args.Links() {
			// An archive's member, and the linker's messages, get the source's name.
			name := strings.TrimSuffix(filepath.Base(input), filepath.Ext(input)) + ".o"
			folder := c.Temp.Path("")
			if c.args.Keeps() {
				folder = c.args.Value("-keep-dir")
			}
			j.output, j.ordinal = filepath.Join(folder, name), len(jobs)
		}
		j.words = c.args.Compile(input, j.output)
		if !c.args.Links() || c.args.IsCUDA(input) {
			jobs = append(jobs, j)
		}
	}
	return jobs, nil
}

func (c *command) whyNotSplit() string {
	switch {
	case !c.args.CanSplit():
		return "it has several steps, and an options file or the environment names its inputs or outputs"
	case c.args.Links() && slices.ContainsFunc(c.args.Inputs(), func(input string) bool { return c.mayBeCUDA(input) != c.args.IsCUDA(input) }):
		return "a script both compiles and links; compile with -c first"
	}
	return ""
}

// askForSteps returns what nvcc prints under --dryrun. The answer depends on the host compiler, which may not be known yet.
func (c *command) askForSteps(ctx context.Context, words []string, host hostCompiler) (family.Log, error) {
	// nvcc 12 refuses a time trace in a dry run. It acts in nvcc itself, which runs for it later.
	words = cmdline.Without(words, "-fdevice-time-trace")
	// This only moves the intermediate files, and would override twincc's folder for them.
	words = cmdline.Without(words, "-objtemp")
	a := action.Action{Name: "plan", Args: slices.Concat([]string{c.program}, words), Env: []string{"CCACHE_DISABLE=1"}}
	flags := strings.Fields(dryrun.Flags)
	// Before 12.9 a dry run fails under --threads, looking for the files with its steps' messages. A script may add that flag.
	if c.args.Has("-t") || c.isScript {
		flags = append(flags, "--threads", "1")
	}
	// A dry run would add a row for each step to the user's table of times.
	if c.args.Has("-time") {
		flags = append(flags, "--time", os.DevNull)
	}
	c.addFlags(&a, flags)
	// What a script reads is not known, nor which GPUs the machine has now, so those always run.
	if !c.isScript && !slices.Contains(c.args.Values("-arch"), "native") {
		a.Scope, a.Reads = action.Here, action.Reads{Watched: c.watched, Files: host.programs, RealCommand: host.command, HasSameCommand: host.hasSameCommand}
	}
	result, err := c.exec.Run(ctx, a)
	if cause := result.Interruption(); cause != "" {
		err = fmt.Errorf("%s could not list its steps: %s", filepath.Base(c.program), cause)
	} else if err == nil && result.Failed() {
		err = family.Unverifiable(filepath.Base(c.program) + " fails under --dryrun: " + action.FirstError(result.Stderr))
	}
	return family.Log{Stdout: string(result.Stdout), Stderr: string(result.Stderr)}, err
}

// addFlags puts flags after all others of an action's nvcc. The environment reaches it whatever a script makes of its arguments.
func (c *command) addFlags(a *action.Action, flags []string) {
	if appended := c.Getenv(cmdline.AppendVariable); c.isScript || appended != "" {
		a.Env = append(a.Env, cmdline.AppendVariable+"="+strings.TrimSpace(appended+" "+strings.Join(flags, " ")))
	} else {
		a.Args = append(a.Args, flags...)
	}
}

func (c *command) watched(result action.Result) []string {
	program, _ := exec.LookPath(c.program)
	here := dryrun.Variable(string(result.Stderr), "_HERE_")
	// A compiled wrapper is no better known than a script.
	if !action.IsSameFile(program, here+"/nvcc") {
		return nil
	}
	paths := slices.Concat(searched(c.program, os.Getenv("PATH")), []string{here + "/nvcc", here + "/nvcc.profile"}, c.args.OptionsFiles)
	if p, err := dryrun.Parse(string(result.Stderr)); err == nil {
		paths = append(paths, searched(p.Devices[0].Preprocess[0], pathOf(p))...)
	}
	return paths
}

// pathOf returns the PATH that nvcc gives its steps.
func pathOf(p *dryrun.Plan) string { return cmp.Or(p.Env["PATH"], os.Getenv("PATH")) }

// locate finds a program on the path that nvcc gives its steps.
func locate(program string, p *dryrun.Plan) string {
	paths := searched(program, pathOf(p))
	return paths[len(paths)-1]
}

// searched lists the places on a PATH at which a program is sought. The last is where it is found, or else its bare name.
// A program that is installed at one of the others takes its place.
func searched(program, path string) []string {
	if strings.Contains(program, "/") {
		return []string{program}
	}
	var places []string
	for _, folder := range filepath.SplitList(path) {
		places = append(places, cmp.Or(folder, ".")+"/"+program)
		if _, err := exec.LookPath(places[len(places)-1]); err == nil {
			return places
		}
	}
	return append(places, program)
}

// plan decides how a source is compiled. It also returns what nvcc said of the command.
func (j *job) plan(ctx context.Context, alone bool) (family.Source, family.Log, error) {
	if !j.mayBeCUDA(j.source) {
		return j.whole(family.ErrNothingToAgree), family.Log{}, nil
	}
	words := j.words
	if j.args.Links() {
		words = j.args.Compile(j.source, dryrun.Folder+"/"+filepath.Base(j.output))
	}
	printed, err := j.askForSteps(ctx, words, j.compiler)
	switch {
	case family.LeavesToCompiler(err) && j.args.IsCUDA(j.source):
		// If the command is wrong, nvcc says so best. If it compiles all the same, the user must hear that twincc could not follow.
		return j.whole(err), family.Log{}, nil
	case family.LeavesToCompiler(err):
		return family.Source{}, family.Log{}, family.ErrNothingToAgree
	case err != nil:
		return family.Source{}, family.Log{}, err
	}
	p, err := dryrun.Parse(printed.Stderr)
	switch {
	case errors.Is(err, dryrun.ErrNoCUDA) && j.args.IsCUDA(j.source):
		err = errors.New("twincc finds no steps in what " + filepath.Base(j.program) + " prints under --dryrun")
	case errors.Is(err, dryrun.ErrNoCUDA) && alone:
		return family.Source{}, family.Log{}, family.ErrNothingToAgree
	case errors.Is(err, dryrun.ErrNoCUDA):
		err = family.ErrNothingToAgree
	case err == nil && j.args.Has("-cuda"):
		err = errors.New("-cuda asks for C++ and not for an object")
	case err == nil && p.Host != nil && p.Host.Compile.Has("-fsyntax-only"):
		return family.Source{}, family.Log{}, family.ErrNothingToAgree
	}
	if err != nil {
		return j.whole(err), family.Log{}, nil
	}
	located := map[string]string{}
	for _, step := range p.Steps() {
		if located[step[0]] == "" {
			located[step[0]] = locate(step[0], p)
		}
		step[0] = located[step[0]]
		// nvcc gives the real path here. Behind a symbolic link, the cache would not see that it lies in the checkout.
		copy(step, step.Set("--orig_src_path_name", p.Source))
	}
	if j.compiler.command == nil {
		j.compiler, err = j.askHostCompiler(ctx, p)
		if err != nil {
			return family.Source{}, family.Log{}, err
		}
		// nvcc puts the host compiler's version into its steps, and the cached answer may be for another compiler behind the wrapper.
		if j.compiler.isWrapper && !j.isScript {
			return j.plan(ctx, alone)
		}
	}
	j.source = p.Source
	if !j.args.Links() {
		j.output = p.Output
	}
	// A script may print its own warnings on standard output, as Kokkos's does.
	messages := family.Log{Stdout: printed.Stdout, Stderr: dryrun.Messages(printed.Stderr)}
	source, err := j.sourceFor(p, messages)
	return source, messages, err
}

// driverFlag returns a flag whose effect may lie in nvcc itself and not in any step, or "".
func (j *job) driverFlag(p *dryrun.Plan) string {
	for _, flag := range []string{"-v", "-v2", "-time", "-fdevice-time-trace"} {
		if j.args.Has(flag) {
			return flag
		}
	}
	if j.keepsBesideObject() {
		return "--objdir-as-tempdir"
	}
	// The host compiler prints its own command, to which twincc would have added.
	if p.Devices[0].Preprocess.Has("-v", "--verbose") {
		return "the host compiler's -v"
	}
	for _, flag := range j.args.Unknown() {
		isPassedOn := slices.ContainsFunc(p.Steps(), func(s dryrun.Step) bool { return s.Has(flag) })
		if !j.isScript && !isPassedOn && !strings.HasPrefix(flag, "-Wl,") {
			return flag
		}
	}
	return ""
}

// keepsBesideObject reports whether the user wants the intermediate files under the names that nvcc derives from the object's.
func (c *command) keepsBesideObject() bool { return c.args.Keeps() && c.args.Has("-objtemp") }

func (c *command) link(ctx context.Context, jobs []*job) (family.Log, error) {
	var objects []string
	for _, j := range jobs {
		objects = append(objects, j.output)
	}
	a := action.Action{Name: "link", Args: slices.Concat([]string{c.program}, c.args.Link(objects)), RunsUserProgram: c.args.Has("-run")}
	return family.RunDriver(ctx, c.exec, a)
}

// makeOutputFolder makes room for an object that is only for a link.
func (j *job) makeOutputFolder() error {
	if !j.Temp.Holds(j.output) {
		return nil
	}
	if err := j.Temp.Make(); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Dir(j.output), 0o700)
}
