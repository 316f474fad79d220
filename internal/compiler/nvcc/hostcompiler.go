package nvcc

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/toolchain"
)

// hostEnvironment lists the variables that change where the host compiler looks for headers and programs.
var hostEnvironment = []string{"CPATH", "CPLUS_INCLUDE_PATH", "COMPILER_PATH"}

// hostCompiler is what the host compiler tells of itself.
type hostCompiler struct {
	// folders are the include path, with those that do not exist yet, and last those that it drops as duplicates.
	folders []string
	// programs are those that it starts, and the files from which it takes flags for them.
	programs []string
	// command is all that decides what it does besides nvcc's flags and the files that it reads. It is never nil.
	command []string
	// preprocessor is the real command behind a run of its preprocessor, with the flags that wrappers and configuration files add.
	preprocessor dryrun.Step
	// isWrapper is set if it is a script or a program around the real one, as those of MPI, Spack and Nix are.
	// added then holds the flags that the real one gets and nvcc did not give.
	isWrapper bool
	added     dryrun.Step
	// hasSameCommand is set for a wrapper. It asks again, since a file that the wrapper reads may have changed.
	hasSameCommand func() bool
	// obstacle, if set, says why its results cannot be reused.
	obstacle string
}

// unknown returns the flags that a wrapper adds, and of which twincc does not know what they read and write.
func (c hostCompiler) unknown() []toolchain.Flag {
	var unknown []toolchain.Flag
	for _, flag := range c.added.UnknownFlags() {
		unknown = append(unknown, toolchain.Flag{Tool: toolchain.HostCompiler, Text: flag})
	}
	return unknown
}

// askHostCompiler asks the host compiler about itself. A wrapper may read any file or variable, so it is asked
// at every compile, and again before a result is stored.
func (j *job) askHostCompiler(ctx context.Context, p *dryrun.Plan) (hostCompiler, error) {
	c, err := j.describeHostCompiler(ctx, p, action.Here)
	if c.isWrapper {
		c.hasSameCommand = func() bool {
			now, err := j.describeHostCompiler(context.WithoutCancel(ctx), p, action.Nowhere)
			return err == nil && slices.Equal(now.command, c.command)
		}
	}
	return c, err
}

// describeHostCompiler runs the host compiler on an empty file. The scope says whether the answer may come from the cache.
func (j *job) describeHostCompiler(ctx context.Context, p *dryrun.Plan, scope action.Scope) (hostCompiler, error) {
	// An unknown flag might write a file.
	step := p.Devices[0].Preprocess.WithoutUnknownFlags()
	args := []string{step[0], "-v"}
	for at := 1; at < len(step); at++ {
		switch word := step[at]; {
		case word == "-include" || word == "-imacros" || word == "-o" || word == "-D":
			at++
		case word != p.Source && !strings.HasPrefix(word, "-D"):
			args = append(args, word)
		}
	}
	a := action.Action{Name: "host compiler's paths", Args: append(args, os.DevNull), Scope: scope}
	a.Reads.Watched = func(result action.Result) []string {
		report := readReport(string(result.Stderr))
		if report.isWrapper(step[0], p) || isNative(step) {
			return nil
		}
		return slices.Concat(report.frontEnd[:1], report.assemblers(p), report.watched(), []string{step[0]})
	}
	report, err := j.reportOf(ctx, a, p)
	if err != nil {
		return hostCompiler{}, err
	}
	c := hostCompiler{folders: slices.Concat(report.folders, report.duplicates), command: []string{}, added: step[:1], isWrapper: report.isWrapper(step[0], p)}
	for _, name := range hostEnvironment {
		if value, isSet := os.LookupEnv(name); isSet {
			c.command = append(c.command, name+"="+value)
		}
	}
	if len(report.folders) == 0 || len(report.frontEnd) == 0 {
		c.obstacle = "the host compiler does not tell its include path"
		return c, nil
	}
	c.preprocessor, c.programs = report.frontEnd, slices.Concat(report.frontEnd[:1], report.configs)
	if report.installation != "" {
		c.command = append(c.command, report.installation)
	}
	if c.isWrapper || isNative(step) {
		c.command = slices.Concat(c.command, report.commands, report.folders)
	}
	if c.isWrapper {
		report, err = j.askWrapper(ctx, p, &c)
	}
	assemblers := report.assemblers(p)
	if at := slices.IndexFunc(assemblers, isFile); at >= 0 {
		c.programs = append(c.programs, assemblers[at])
		if !action.IsELF(assemblers[at]) {
			c.obstacle = assemblers[at] + " is a script, which may read any file or variable"
		}
	}
	c.command = append(c.command, c.programs...)
	return c, err
}

// askWrapper learns the commands behind the host's compile. A wrapper may add other flags to that than to the preprocessor's.
func (j *job) askWrapper(ctx context.Context, p *dryrun.Plan, c *hostCompiler) (report, error) {
	step := p.Devices[0].Preprocess
	if p.Host != nil {
		step = p.Host.Compile
	}
	query := step.WithoutUnknownFlags().Set("-o", os.DevNull)
	query[slices.Index(query, step.Input())] = os.DevNull
	// With pipes, GCC's commands name no temporary file. Clang repeats its arguments only if they are to be recorded.
	query = query.With("-###", "-pipe")
	if p.Devices[0].Compile.Has("--clang") {
		query = query.With("-frecord-command-line")
	}
	r, err := j.reportOf(ctx, action.Action{Name: "host compiler's commands", Args: query}, p)
	if len(r.arguments) == 0 {
		c.obstacle = filepath.Base(step[0]) + " does not tell which commands it runs"
	}
	c.command = append(c.command, r.commands...)
	c.added = c.added.With(slices.DeleteFunc(r.arguments, func(word string) bool {
		return slices.Contains(query, word) || word == "-shared-libgcc" || strings.HasPrefix(word, "-dump") || strings.HasPrefix(word, "--driver-mode=")
	})...)
	c.programs = append(c.programs, c.added.Values("-specs")...)
	if driver := locate(r.driver, p); isFile(driver) {
		c.programs = append(c.programs, driver)
	}
	return r, err
}

func (j *job) reportOf(ctx context.Context, a action.Action, p *dryrun.Plan) (report, error) {
	a.Env = append(toolPaths(p), "LC_ALL=C")
	result, err := j.exec.Run(ctx, a)
	if cause := result.Interruption(); cause != "" {
		err = fmt.Errorf("%s could not finish: %s", filepath.Base(a.Args[0]), cause)
	}
	return readReport(string(result.Stderr)), err
}

// report is what GCC's or clang's driver prints under -v or -###.
type report struct {
	// driver is the real one, and arguments are those that it got.
	driver    string
	arguments []string
	// frontEnd is the first command that it runs, and commands holds the words of all.
	frontEnd, commands []string
	// folders are the include path, and duplicates those that it has dropped from that.
	folders, duplicates []string
	// configs are GCC's specs and clang's configuration files, and configFolders are where it looks for more.
	configs, configFolders []string
	// installation is the GCC whose library clang uses.
	installation string
	// toolPrefixes are where GCC looks for the assembler before PATH, and assembler is one that it was built to use.
	toolPrefixes []string
	assembler    string
}

func readReport(printed string) report {
	var r report
	listing := false
	for line := range strings.Lines(printed) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		absent, isAbsent := strings.CutPrefix(line, "ignoring nonexistent directory ")
		duplicate, isDuplicate := strings.CutPrefix(line, "ignoring duplicate directory ")
		specs, isSpecs := strings.CutPrefix(line, "Reading specs from ")
		label, path, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch {
		case isAbsent:
			r.folders = append(r.folders, strings.Trim(absent, "\"\n"))
		case isDuplicate:
			r.duplicates = append(r.duplicates, strings.Trim(duplicate, "\"\n"))
		case isSpecs:
			r.configs = append(r.configs, strings.TrimSuffix(specs, "\n"))
		case label == "Configuration file":
			r.configs = append(r.configs, path)
		case label == "InstalledDir" || strings.HasSuffix(label, "configuration file directory"):
			r.configFolders = append(r.configFolders, path)
		case label == "Selected GCC installation":
			r.installation = path
		case strings.HasSuffix(line, "search starts here:\n"):
			listing = true
		case strings.HasPrefix(line, "End of search list"):
			listing = false
		case listing:
			r.folders = append(r.folders, strings.TrimSpace(line))
		case name == "COLLECT_GCC":
			r.driver = value
		case name == "COLLECT_GCC_OPTIONS" && r.arguments == nil:
			r.arguments = shellWords(value)
		case name == "COMPILER_PATH":
			r.toolPrefixes = filepath.SplitList(value)
		case strings.HasPrefix(line, "Configured with:"):
			_, rest, _ := strings.Cut(line, " --with-as=")
			r.assembler, _, _ = strings.Cut(strings.TrimSpace(rest), " ")
		case strings.HasPrefix(line, " "):
			r.addCommand(shellWords(strings.TrimSuffix(line, " |\n")))
		}
	}
	return r
}

func (r *report) addCommand(words dryrun.Step) {
	if len(words) < 2 {
		return
	}
	// Clang names the working folder whether or not it matters.
	r.commands = append(r.commands, words.Without("-fdebug-compilation-dir=", "-fcoverage-compilation-dir=")...)
	if r.frontEnd != nil || !strings.Contains(words[0], "/") || !words.Has("-cc1", "-quiet") {
		return
	}
	r.frontEnd = words
	if words.Has("-cc1") {
		r.driver = words[0]
	}
	if recorded := shellWords(words.Value("-record-command-line")); len(recorded) > 0 {
		r.arguments = recorded[1:]
	}
}

// shellWords splits a line as a shell would. Under -v, GCC does not quote its commands, which are then split at blanks.
func shellWords(line string) []string {
	words, err := shell.Fields(strings.ReplaceAll(line, " -###", " '-###'"), func(name string) string { return "$" + name })
	if err != nil {
		return strings.Fields(line)
	}
	return words
}

// isWrapper reports whether the program that was run is not the driver that answered.
func (r report) isWrapper(program string, p *dryrun.Plan) bool {
	return r.frontEnd == nil || !action.IsELF(program) || !action.IsSameFile(program, locate(r.driver, p))
}

// watched lists the paths at which a new or edited file would give the driver other flags, or clang another library.
func (r report) watched() []string {
	paths := slices.Concat(r.configs, r.configFolders)
	// One such file may include another if that exists, as conda's do.
	for _, config := range r.configs {
		paths = append(paths, filepath.Dir(config))
	}
	for _, prefix := range r.toolPrefixes {
		paths = append(paths, prefix+"specs")
	}
	// Clang takes the newest GCC that it finds.
	if r.installation != "" {
		paths = append(paths, r.installation+"/..")
	}
	return paths
}

// assemblers returns the paths at which the driver looks for its assembler, in order. Clang usually needs none.
func (r report) assemblers(p *dryrun.Plan) []string {
	if len(r.frontEnd) > 0 && r.driver == r.frontEnd[0] && !slices.Contains(r.frontEnd, "-no-integrated-as") {
		return nil
	}
	var paths []string
	if r.assembler != "" {
		paths = append(paths, r.assembler)
	}
	for _, prefix := range r.toolPrefixes {
		paths = append(paths, prefix+"as")
	}
	return append(paths, searched("as", pathOf(p))...)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
