// Package nvcc tests twincc over NVIDIA's compiler. Programs are linked with a recording runtime
// and run, and the vendor's tools show what each launch would reach.
package nvcc

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

var cuda = flag.String("cuda", "", "judge every program with this toolchain, in place of cuda and cuda13 in turn")

func TestMain(m *testing.M) { testkit.Main(m) }

func TestScripts(t *testing.T) {
	t.Parallel()
	testkit.Scripts(t, "testdata/script")
}

var (
	directiveLine = regexp.MustCompile(`(?m)^// ([a-z]+): (.*)$`)
	errorFinding  = regexp.MustCompile(`(?m)\.(cu|h):\d+: error: .* \[[a-z][a-z-]+\]$`)
)

// program is a source file, and the directives in it. docs/internals/testing.md lists them.
type program struct {
	path string
	says map[string][]string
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
	p := program{path, map[string][]string{}}
	for _, directive := range directiveLine.FindAllStringSubmatch(string(text), -1) {
		p.says[directive[1]] = append(p.says[directive[1]], strings.Fields(directive[2])...)
	}
	return p
}

func (p program) number(directive string) int {
	n, _ := strconv.Atoi(strings.Join(p.says[directive], ""))
	return n
}

// judge builds programs for two GPUs.
type judge struct {
	t   *testing.T
	env toolchain.Env
	// targets are in the order of the -gencode flags.
	targets []string
}

// newJudge takes the toolkit and the order of the targets from the bits of a number.
func newJudge(t *testing.T, variant uint64) judge {
	t.Helper()
	name := []string{"cuda", "cuda13"}[variant%2]
	if *cuda != "" {
		name = *cuda
	}
	targets := slices.Clone(toolchain.CUDA.Targets)
	if variant/2%2 == 1 {
		slices.Reverse(targets)
	}
	return judge{t, testkit.Need(t, name, "clang"), targets}
}

func (j judge) flags(p program) []string {
	// nvcc warns of the unused names that the cases hold on purpose, and of a change in its stubs for templates.
	const quiet = "-diag-suppress=177,550,174,20278,20279,20280,20281"
	flags := []string{"-ccbin", "g++", quiet, "--extended-lambda", "-I" + testkit.Runtime(j.t).Include}
	for _, target := range j.targets {
		flags = append(flags, "-gencode=arch=compute_"+target[len("sm_"):]+",code="+target)
	}
	if p.says["headers"] == nil {
		lean, _ := filepath.Abs("testdata/lean")
		flags = append(flags, "-I"+lean, "-Xcompiler", "-D__COMMON_FUNCTIONS_H__")
	}
	if !slices.ContainsFunc(p.says["flags"], func(flag string) bool { return strings.HasPrefix(flag, "-O") }) {
		flags = append(flags, "-O2")
	}
	for _, flag := range p.says["flags"] {
		if !strings.HasPrefix(flag, "-W") {
			flags = append(flags, strings.Replace(flag, "-fgpu-rdc", "-rdc=true", 1))
		}
	}
	return flags
}

// build is the outcome of compiling and linking a program.
type build struct {
	dir, messages string
	err           error
	// refused says that a compile failed with a finding on a line, and left no object.
	refused bool
}

// build compiles a program with a command such as "twincc nvcc", and links it with the recorder.
func (j judge) build(p program, command ...string) build {
	b := build{dir: j.t.TempDir()}
	run := func(program string, args ...string) bool {
		cmd := j.env.Command(b.dir, program, args...)
		output, err := cmd.CombinedOutput()
		b.messages += string(output)
		if err != nil {
			b.err = fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
		return err == nil
	}
	flags := slices.Concat(command[1:], j.flags(p))
	var objects []string
	for i := range max(p.number("copies"), p.number("units"), 1) {
		object := fmt.Sprintf("unit%d.o", i+1)
		args := slices.Concat(flags, []string{"-c", p.path, "-o", object})
		if p.number("units") > 0 {
			args = append(args, fmt.Sprint("-DUNIT=", i+1))
		}
		if !run(command[0], args...) {
			_, missing := os.Stat(filepath.Join(b.dir, object))
			b.refused = missing != nil && errorFinding.MatchString(b.messages)
			return b
		}
		objects = append(objects, object)
	}
	if slices.Contains(flags, "-rdc=true") {
		if !run(command[0], slices.Concat(flags, objects, []string{"-dlink", "-cudadevrt=none", "-o", "linked.o"})...) {
			return b
		}
		objects = append(objects, "linked.o")
	}
	launch, _ := filepath.Abs("testdata/launch.c")
	run("g++", slices.Concat(objects, []string{testkit.Runtime(j.t).Recorder, "-x", "c", launch, "-o", "program"})...)
	return b
}

// verdict returns nil if a build has the outcome that the program demands.
func (j judge) verdict(p program, b build) error {
	words := slices.Concat(p.says["refuses"], p.says["warns"])
	switch {
	case p.says["refuses"] != nil && !b.refused:
		return errors.New("it was not refused:\n" + b.messages)
	case p.says["refuses"] == nil && b.err != nil:
		return b.err
	case words == nil && b.messages != "":
		return errors.New("the build is not silent:\n" + b.messages)
	}
	said := strings.ReplaceAll(b.messages, p.path, "")
	if missing := slices.DeleteFunc(words, func(word string) bool { return strings.Contains(said, word) }); len(missing) > 0 {
		return fmt.Errorf("the messages do not mention %q:\n%s", missing, b.messages)
	}
	if b.refused {
		return nil
	}
	recording, err := oracle.Record(j.env, filepath.Join(b.dir, "program"))
	if err != nil {
		return err
	}
	// nvcc also registers the variables that the host does not use, and those of the toolkit's headers.
	if len(recording.Variables) < p.number("variables") {
		return fmt.Errorf("registered %q, want %d variables", recording.Variables, p.number("variables"))
	}
	return recording.Check(p.says["launches"])
}

// isLikePlain reports whether a build's first object is the one that nvcc's own steps make. Of
// one with debug information, which holds temporary paths and times, it compares the code.
func (j judge) isLikePlain(p program, b build) bool {
	pinned, _ := filepath.Abs("testdata/pinned-nvcc")
	args := slices.Concat([]string{"unit1.o"}, j.flags(p), []string{"-c", p.path, "-o", "plain.o"})
	if _, err := j.env.Output(b.dir, pinned, args...); err != nil {
		return false
	}
	ours, _ := os.ReadFile(filepath.Join(b.dir, "unit1.o"))
	theirs, _ := os.ReadFile(filepath.Join(b.dir, "plain.o"))
	if bytes.Equal(ours, theirs) || !slices.Contains(p.says["flags"], "-g") && !slices.Contains(p.says["flags"], "-lineinfo") {
		return bytes.Equal(ours, theirs)
	}
	code := func(object string) string {
		host, _ := j.env.Output(b.dir, "objdump", "-dr", object)
		device, _ := j.env.Output(b.dir, "cuobjdump", "-sass", object)
		return strings.ReplaceAll(host+device, object, "")
	}
	return code("unit1.o") == code("plain.o")
}
