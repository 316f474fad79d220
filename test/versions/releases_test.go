// Package versions tests twincc with the compilers and libraries that people use, and with stand-ins for releases to come.
package versions

import (
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

var all = flag.Bool("all", false, "also test the releases that only `make test-versions` sets up")

func TestMain(m *testing.M) { testkit.Main(m) }

func TestScripts(t *testing.T) {
	t.Parallel()
	testkit.Scripts(t, "testdata/script")
}

// release is a compiler, and the toolchains of scripts/toolchain.sh that it needs.
type release struct {
	// name is how twincc doctor must name it.
	name, toolchains, compiler string
	language                   toolchain.Language
	inCI                       bool
}

func releases() []release {
	var list []release
	for _, version := range strings.Fields("11.8 12.0 12.1 12.2 12.4 12.6 12.8 12.9 13.0 13.1 13.2 13.3") {
		name := strings.NewReplacer("12.9", "", "13.0", "13", ".", "").Replace(version)
		inCI := version == "12.0" || version == "13.3"
		// Only CUDA 13's cuobjdump reads the code of every release.
		list = append(list, release{"nvcc " + version, "cuda" + name + " cuda13 clang", "nvcc", toolchain.CUDA, inCI})
	}
	for _, version := range strings.Fields("18 19 20 21 22 23") {
		name := strings.TrimSuffix("clang"+version, "22")
		inCI := version == "18" || version == "23"
		list = append(list, release{"clang " + version + ".", name + " clang cuda", "clang++", toolchain.CUDA, inCI})
		hip := release{"clang " + version + ".", name + " clang rocm", "clang++", toolchain.HIP, false}
		switch version {
		case "18":
			hip.inCI = true
		case "23":
			hip.toolchains = "clang23hip clang rocm"
		}
		list = append(list, hip)
	}
	return append(list, release{"clang 22.", "rocm clang", "hipcc", toolchain.HIP, true})
}

// TestReleases builds with each compiler's own default for its offload driver.
func TestReleases(t *testing.T) {
	t.Parallel()
	for _, r := range releases() {
		if !r.inCI && !*all {
			continue
		}
		t.Run(strings.Fields(r.toolchains)[0]+"/"+r.language.Name, func(t *testing.T) {
			t.Parallel()
			b := builder{t, testkit.Need(t, strings.Fields(r.toolchains)...), t.TempDir(), r}
			b.checkProbe()
			b.checkReadmeExample()
			b.checkLaunches()
			if r.compiler == "nvcc" {
				b.checkMessages()
			}
			if r.name == "nvcc 11.8" {
				// Only this release has texture references. With -G, its code for them differs in each run.
				b.run("env", append([]string{"TWINCC_VERIFY=1", "twincc"}, b.command("-G", "-w", "-c", b.fromRoot("test/versions/testdata/references.cu"))...)...)
			}
			if r.name == "nvcc 12.6" {
				b.checkMistranslatedInstance()
			}
			if r.name == "clang 23." && r.language.Name == toolchain.HIP.Name {
				b.checkProfiling()
			}
		})
	}
}

type builder struct {
	t   *testing.T
	env toolchain.Env
	dir string
	release
}

// command compiles for the language's older GPU.
func (b builder) command(args ...string) []string {
	if b.compiler == "nvcc" {
		return slices.Concat([]string{"nvcc", "-ccbin", "g++", "-arch=" + b.language.Targets[0], "--extended-lambda"}, args)
	}
	return slices.Concat([]string{b.compiler}, b.language.Flags(b.env, b.language.Targets[0]), []string{"-std=c++17"}, args)
}

func (b builder) run(program string, args ...string) string {
	b.t.Helper()
	cmd := b.env.Command(b.dir, program, args...)
	said, err := cmd.CombinedOutput()
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", cmd, err, said)
	}
	return string(said)
}

func (b builder) fromRoot(path string) string {
	root, err := toolchain.Root()
	if err != nil {
		b.t.Fatal(err)
	}
	return filepath.Join(root, path)
}

func (b builder) checkProbe() {
	said := b.run("twincc", append([]string{"doctor"}, b.command()...)...)
	_, trial, _ := strings.Cut(said, strings.ToUpper(b.language.Name)+" works")
	lines := append(strings.Split(trial, "\n"), "", "")
	if !strings.Contains(lines[1], "is tested with ") || !strings.Contains(lines[1], b.name) || !strings.Contains(lines[2], "every check and repair works") {
		b.t.Errorf("the probe does not pass, or it is not of %s:\n%s", b.name, said)
	}
}

// checkReadmeExample requires the repair, that all else is the plain compiler's, and that the cache has it afterwards.
func (b builder) checkReadmeExample() {
	args := b.command("-O2", "-c", b.fromRoot("examples/wrong_kernel.cu"), "-o", "k.o")
	if b.language.Name == toolchain.HIP.Name {
		args = slices.Insert(args, 1, "-x", "hip", "-include", b.fromRoot("test/versions/testdata/cuda_as_hip.h"))
	}
	// Older releases fail a dry run with this flag.
	if b.compiler == "nvcc" {
		args = append(args, "--threads", "2")
	}
	said := b.run("env", append([]string{"TWINCC_VERIFY=1", "twincc", "-v"}, args...)...)
	if !strings.Contains(said, "[repaired]") || !strings.Contains(said, "no difference from the plain compiler") || strings.Contains(said, "[unverified]") {
		b.t.Errorf("the example is not repaired, or not verified:\n%s", said)
	}
	if said := b.run("twincc", append([]string{"-v"}, args...)...); !strings.Contains(said, ": cache hit\n") {
		b.t.Errorf("the second build is no hit:\n%s", said)
	}
	if said := b.run("twincc", "check", "k.o"); !strings.Contains(said, "2 registrations verified") {
		b.t.Error(said)
	}
}

// checkMessages requires nvcc's own order of messages, which depends on the release and on -MD, and its status after an error.
func (b builder) checkMessages() {
	source := b.fromRoot("test/versions/testdata/messages.cu")
	lean := []string{"nvcc", "-ccbin", "g++", "-D__CUDA_RUNTIME_H__", "-Xcompiler", "-D__COMMON_FUNCTIONS_H__", "-c", source, "-o", "m.o"}
	for flags, named := range map[string]string{
		"-MD -gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_80": `"unused"`,
		"-arch=sm_75 -DERROR": `"undeclared"`,
	} {
		ending := func(words []string) string {
			said, err := b.env.Command(b.dir, words[0], slices.Concat(words[1:], strings.Fields(flags))...).CombinedOutput()
			return fmt.Sprint(string(said), err)
		}
		got, want := ending(append([]string{"twincc"}, lean...)), ending(lean)
		if got != want || !strings.Contains(want, named) {
			b.t.Errorf("with %s, got:\n%s\nwant:\n%s", flags, got, want)
		}
	}
}

// checkLaunches has the recording runtime and the vendor's tools tell which kernel each launch reaches.
func (b builder) checkLaunches() {
	runtime := testkit.Runtime(b.t)
	args := b.command("-O2", "-I"+runtime.Include, "-c", "-x", strings.Replace(b.language.Name, "cuda", "cu", 1), b.fromRoot("test/versions/testdata/repaired.cu"), "-o", "r.o")
	b.run("twincc", args...)
	b.run("g++", "r.o", runtime.Recorder, "-x", "c", b.fromRoot("test/nvcc/testdata/launch.c"), "-o", "program")
	recording, err := oracle.Record(b.env, filepath.Join(b.dir, "program"))
	if err == nil {
		err = recording.Check([]string{"1", "2", "3"})
	}
	if err != nil {
		b.t.Error(err)
	}
}

// checkMistranslatedInstance is for a release whose cudafe++ drops the type of an auto template argument.
// The host then has an instance that the source does not name, and no GPU may be made to build it.
func (b builder) checkMistranslatedInstance() {
	args := b.command("-std=c++17", "-c", b.fromRoot("test/versions/testdata/auto_argument.cu"), "-o", "a.o")
	said, err := b.env.Command(b.dir, "twincc", args...).CombinedOutput()
	if err == nil || strings.Count(string(said), "error: ") != 1 || !strings.Contains(string(said), "the source does not name this instance") {
		b.t.Errorf("want one refusal, got %v:\n%s", err, said)
	}
}

// checkProfiling is for a release whose HIP host registers the GPUs' profile data, under names that hold the unit id.
func (b builder) checkProfiling() {
	// The GPU's part of the profiling runtime is in no package.
	const withoutRuntime = "-Xoffload-linker --unresolved-symbols=ignore-all"
	source := []string{"-O1", "-nogpuinc", "-include", b.fromRoot("internal/testkit/oracle/runtime/lean.h"), "-x", "hip", "-c", b.fromRoot("test/versions/testdata/profiled.cu")}
	for _, flags := range []string{"-Xarch_host -fprofile-instr-generate", "-fprofile-generate -fgpu-rdc", "-fprofile-generate " + withoutRuntime} {
		b.run("env", slices.Concat([]string{"TWINCC_VERIFY=1", "twincc"}, b.command(strings.Fields(flags)...), source, []string{"-o", "p.o"})...)
		b.run("twincc", "check", "p.o")
	}
	// The last object has the tables on both sides.
	names := regexp.MustCompile(`(?:__hip_cuid|__llvm_profile_sections|__llvm_prf_nm)_([0-9a-f]{16})`).FindAllStringSubmatch(b.run("strings", "p.o"), -1)
	if len(names) < 3 || slices.ContainsFunc(names, func(name []string) bool { return name[1] != names[0][1] }) {
		b.t.Errorf("want one unit id on both sides, got %q", names)
	}
}
