package test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ianlancetaylor/demangle"

	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

var (
	toolchains = flag.String("toolchains", "clang", "the toolchains to judge with, before the language's own")
	moreFlags  = flag.String("flags", "", "more compiler flags for every judged program")
)

var (
	directiveLine  = regexp.MustCompile(`(?m)^// ([a-z]+): (.*)$`)
	diagnosticLine = regexp.MustCompile(`(?m)^.*\b(error|warning|note): .*$`)
	// A finding ends in its id, where clang's own messages end in a -W flag or nothing.
	errorFinding = regexp.MustCompile(`(?m)error: .* \[[a-z][a-z-]+\]$`)
	unitSuffix   = regexp.MustCompile(`(\.intern\.|__intern__)\w+$`)
)

// clang19Warning is what CUDA 12.9 says of every compile by clang 19.
const clang19Warning = "fatbinary warning : option 'image' has been deprecated\n"

// program is a source file and the outcome that its directives demand. docs/internals/testing.md lists them.
type program struct {
	path                                              string
	launches, absent, refuses, warns, only, untouched []string
	flags                                             []string
	variables, copies, units                          int
	needsToolkit                                      bool
}

func readProgram(t *testing.T, path string) program {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	p := program{path: path, copies: 1}
	lists := map[string]*[]string{
		"launches": &p.launches, "absent": &p.absent, "refuses": &p.refuses, "warns": &p.warns,
		"only": &p.only, "untouched": &p.untouched, "flags": &p.flags,
	}
	numbers := map[string]*int{"variables": &p.variables, "copies": &p.copies, "units": &p.units}
	for _, directive := range directiveLine.FindAllStringSubmatch(string(text), -1) {
		switch key, value := directive[1], directive[2]; {
		case lists[key] != nil:
			*lists[key] = append(*lists[key], strings.Fields(value)...)
		case numbers[key] != nil:
			if *numbers[key], err = strconv.Atoi(value); err != nil {
				t.Fatalf("%s: %v", path, err)
			}
		case key == "headers" && value == "toolkit":
			p.needsToolkit = true
		default:
			t.Fatalf("%s: unknown directive %q", path, directive[0])
		}
	}
	return p
}

// judge builds programs in one language, for two GPUs.
type judge struct {
	t        *testing.T
	env      toolchain.Env
	language toolchain.Language
	// lean leaves the toolkit's headers out of the programs that can do without.
	lean bool
	// fixedIDs gives each object a unit id on the command line.
	fixedIDs bool
}

func newJudge(t *testing.T, language toolchain.Language, lean bool) judge {
	t.Helper()
	env := testkit.Need(t, append(strings.Fields(*toolchains), language.Name)...)
	return judge{t: t, env: env, language: language, lean: lean}
}

// build is the outcome of compiling and linking a program.
type build struct {
	// linked is the path of the program, unless err is set.
	linked string
	stderr string
	err    error
	// refused says that a compile failed with a finding, and left no object.
	refused bool
}

func (j judge) compileFlags(p program) []string {
	flags := slices.Concat(j.language.Flags(j.env, j.language.Targets...),
		[]string{"-std=c++17", "-O2", "-I" + testkit.Runtime(j.t).Include}, p.flags, strings.Fields(*moreFlags))
	// The tests link relocatable CUDA code as clang's new offload driver does, which is not the default of clang 18.
	if j.language.Name == toolchain.CUDA.Name && slices.Contains(flags, "-fgpu-rdc") {
		flags = append(flags, "--offload-new-driver")
	}
	if j.lean && !p.needsToolkit {
		flags = append(flags, oracle.LeanFlags...)
	}
	return flags
}

// build compiles p with a command such as "twincc clang++", and links it with the recorder.
func (j judge) build(p program, command ...string) build {
	dir, runtime := j.t.TempDir(), testkit.Runtime(j.t)
	flags := slices.Concat(command[1:], j.compileFlags(p))
	var b build
	var objects []string
	for i := range max(p.copies, p.units) {
		object := fmt.Sprintf("unit%d.o", i+1)
		objects = append(objects, object)
		args := slices.Concat(flags, []string{"-c", "-x", j.language.Name, p.path, "-o", object})
		if p.units > 0 {
			args = append(args, fmt.Sprintf("-DUNIT=%d", i+1))
		}
		if j.fixedIDs {
			args = append(args, "-cuid="+object)
		}
		cmd := j.env.Command(dir, command[0], args...)
		output, err := cmd.CombinedOutput()
		b.stderr += string(output)
		if err != nil {
			var exit *exec.ExitError
			_, statErr := os.Stat(filepath.Join(dir, object))
			b.refused = errors.As(err, &exit) && exit.ExitCode() == 1 && statErr != nil && errorFinding.Match(output)
			b.err = fmt.Errorf("%s: %w\n%s", cmd, err, output)
			return b
		}
	}

	b.linked = filepath.Join(dir, "program")
	link := slices.Concat(objects, []string{runtime.Recorder, "-o", b.linked})
	if slices.Contains(flags, "-fgpu-rdc") {
		_, b.err = j.env.Output(dir, command[0], slices.Concat(flags, j.language.DeviceLink, link)...)
	} else {
		_, b.err = j.env.Output(dir, "clang++", link...)
	}
	return b
}

// verdict returns nil if the build has the outcome that p demands.
func (j judge) verdict(p program, b build) error {
	if len(p.refuses) > 0 {
		switch {
		case b.err == nil:
			return errors.New("built without an error")
		case !b.refused:
			return fmt.Errorf("failed, but not with a finding, status 1 and no object: %w", b.err)
		}
		return checkMessages(p, b.stderr, p.refuses)
	}
	if b.err != nil {
		return b.err
	}
	if len(p.warns) > 0 {
		if err := checkMessages(p, b.stderr, append([]string{"warning:"}, p.warns...)); err != nil {
			return err
		}
	} else if strings.ReplaceAll(b.stderr, clang19Warning, "") != "" {
		return fmt.Errorf("the build is not silent:\n%s", b.stderr)
	}
	return j.checkRun(p, b.linked)
}

// checkMessages looks for a source line and the words in the diagnostics. Quoted
// source and the file's name do not count: the message itself must name the entity.
func checkMessages(p program, stderr string, words []string) error {
	if !regexp.MustCompile(regexp.QuoteMeta(filepath.Base(p.path)) + `:\d+`).MatchString(stderr) {
		return fmt.Errorf("no message names a source line:\n%s", stderr)
	}
	said := strings.Join(diagnosticLine.FindAllString(stderr, -1), "\n")
	said = strings.NewReplacer(p.path, "", filepath.Base(p.path), "").Replace(said)
	missing := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(said, word) })
	if len(missing) > 0 {
		return fmt.Errorf("the messages do not mention %q:\n%s", missing, stderr)
	}
	return nil
}

func (j judge) checkRun(p program, linked string) error {
	recording, err := oracle.Record(j.env, linked)
	if err != nil {
		return err
	}
	faults := []error{recording.Check(p.launches), j.checkDemangling(recording.Launches)}
	if got, want := recording.Targets(), j.language.Targets; len(got) != len(want) && len(p.launches)+p.variables > 0 {
		faults = append(faults, fmt.Errorf("GPU code for %v, want %v", got, want))
	}
	if len(recording.Variables) != p.variables {
		faults = append(faults, fmt.Errorf("registered %q, want %d variables", recording.Variables, p.variables))
	}
	for _, word := range p.absent {
		if recording.HasVariable(word) {
			faults = append(faults, fmt.Errorf("a GPU holds %s, which should not be emitted", word))
		}
	}
	return errors.Join(faults...)
}

func (j judge) checkDemangling(launches []oracle.Launch) error {
	var names []string
	for _, launch := range launches {
		if strings.HasPrefix(launch.Name, "_Z") {
			names = append(names, unitSuffix.ReplaceAllString(launch.Name, ""))
		}
	}
	// Each demangler rejects a few of the names that clang itself makes, so one of them is enough.
	names = slices.DeleteFunc(names, func(name string) bool { return demangle.Filter(name) != name })
	for _, demangler := range []string{"llvm-cxxfilt", "c++filt"} {
		if len(names) == 0 {
			return nil
		}
		demangled, err := j.env.Output("", demangler, names...)
		if err != nil {
			return err
		}
		lines := strings.Split(demangled, "\n")
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(lines, name) })
	}
	if len(names) > 0 {
		return fmt.Errorf("%q do not demangle", names)
	}
	return nil
}
