package offload_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/toolchain"
	"github.com/twincc/twincc/offload"
)

var (
	everyLink = flag.Bool("every", false, "link each build in every way, not in two of them")
	hostFlags = flag.String("flags", "", "more flags for compiling and linking the recorded programs")
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestScripts(t *testing.T) { testkit.Scripts(t, filepath.Join("testdata", "script")) }

// linkage is one way to make a program. With recorder.o and -s, no symbol names a runtime call.
type linkage struct {
	name, code string
	flags      []string
}

var linkages = []linkage{
	{"pie", "-fPIC", []string{"-pie", "librecorder.so", "-Wl,-rpath,$ORIGIN"}},
	{"stripped-shared-static-runtime", "-fPIC", []string{"-shared", "-s", "recorder.o"}},
	{"stripped-fixed-static-runtime", "-fno-pic", []string{"-no-pie", "-s", "recorder.o"}},
	{"fixed", "-fno-pic", []string{"-no-pie", "librecorder.so", "-Wl,-rpath,$ORIGIN"}},
	{"stripped-pie-static-runtime", "-fPIC", []string{"-pie", "-s", "recorder.o"}},
	{"shared", "-fPIC", []string{"-shared", "librecorder.so", "-Wl,-rpath,$ORIGIN"}},
}

// workshop builds testdata/src in a directory of its own.
type workshop struct {
	*testing.T
	env      toolchain.Env
	dir, src string
}

func newWorkshop(t *testing.T, toolchains ...string) workshop {
	src, err := filepath.Abs(filepath.Join("testdata", "src"))
	if err != nil {
		t.Fatal(err)
	}
	w := workshop{t, testkit.Need(t, toolchains...), t.TempDir(), src}
	w.run("gcc", "-c", "-fPIC", "-fvisibility=hidden", filepath.Join(src, "recorder.c"))
	w.run("gcc", "-shared", "-fPIC", "-o", "librecorder.so", filepath.Join(src, "recorder.c"))
	return w
}

func (w workshop) run(command ...string) string {
	w.Helper()
	out, err := w.env.Output(w.dir, command[0], command[1:]...)
	if err != nil {
		w.Fatal(err)
	}
	return out
}

// compiler gives the commands of one toolchain. compile makes first.o and second.o, and returns the command that links them.
type compiler struct {
	name       string
	toolchains []string
	prepare    func(w workshop, relocatable bool)
	compile    func(w workshop, relocatable bool, flags []string) []string
}

var units = []string{"first", "second"}

// nvcc runs once, up to the host's C++. That is then compiled at each level, as nvcc would.
func nvcc(name, host string, toolchains ...string) compiler {
	return compiler{name, toolchains,
		func(w workshop, relocatable bool) {
			for _, unit := range units {
				w.run("nvcc", "-ccbin", "g++", "-arch=sm_80", "-rdc="+strconv.FormatBool(relocatable), "-cuda", "-o", unit+".ii", filepath.Join(w.src, unit+".cu"))
			}
		},
		func(w workshop, relocatable bool, flags []string) []string {
			w.run(slices.Concat([]string{host, "-c", "first.ii", "second.ii"}, flags)...)
			if !relocatable {
				return []string{host, "first.o", "second.o"}
			}
			w.run("nvcc", "-ccbin", "g++", "-arch=sm_80", "-dlink", "-cudadevrt", "none", "-Xcompiler", strings.Join(flags, " "), "-o", "link.o", "first.o", "second.o")
			return []string{host, "first.o", "second.o", "link.o"}
		},
	}
}

func clang(name string, language toolchain.Language, more ...string) compiler {
	return compiler{name, []string{"clang", language.Name}, func(workshop, bool) {},
		func(w workshop, relocatable bool, flags []string) []string {
			command := slices.Concat([]string{"clang++"}, language.Flags(w.env, language.Targets[1]), more)
			if relocatable {
				flags = append(flags, "-fgpu-rdc")
			}
			w.run(slices.Concat(command, flags, oracle.LeanFlags, []string{
				"-I", testkit.Runtime(w).Include, "-c", "-x", language.Name,
				filepath.Join(w.src, "first.cu"), filepath.Join(w.src, "second.cu"),
			})...)
			if !relocatable {
				return []string{"clang++", "first.o", "second.o"}
			}
			return slices.Concat(command, language.DeviceLink, []string{"-nogpulib", "first.o", "second.o"})
		},
	}
}

// TestRegistrationsEqualTheRecording runs each program against a recording runtime, and expects the same from the file alone.
func TestRegistrationsEqualTheRecording(t *testing.T) {
	compilers := []compiler{
		nvcc("nvcc12", "g++", "cuda"), nvcc("nvcc13", "g++", "cuda13"),
		clang("clang-cuda", toolchain.CUDA), clang("clang-hip", toolchain.HIP),
	}
	if *everyLink {
		compilers = append(compilers, clang("clang-hip-new-driver", toolchain.HIP, "--offload-new-driver"))
	}
	for i, c := range compilers {
		for j, relocatable := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/rdc=%t", c.name, relocatable), func(t *testing.T) {
				t.Parallel()
				w := newWorkshop(t, c.toolchains...)
				c.prepare(w, relocatable)
				for k, level := range []string{"-O0", "-O1", "-O2", "-O3"} {
					chosen := linkages
					if first := 2 * ((i + j + k) % 3); !*everyLink {
						chosen = linkages[first : first+2]
					}
					w.compareAt(c, relocatable, level, chosen)
				}
			})
		}
	}
}

func (w workshop) compareAt(c compiler, relocatable bool, level string, chosen []linkage) {
	var link []string
	var code string
	for _, l := range chosen {
		flags := append([]string{level, l.code}, strings.Fields(*hostFlags)...)
		if l.code != code {
			link, code = c.compile(w, relocatable, flags), l.code
			w.expectClean(level+" objects", "first.o", "second.o")
		}
		program := filepath.Join(w.dir, l.name+level)
		w.run(slices.Concat(link, flags, l.flags, []string{"-o", program})...)
		command := []string{program}
		if slices.Contains(l.flags, "-shared") {
			command = []string{"env", "LD_PRELOAD=" + program, "true"}
		}
		want, got := recorded(w.run(command...)), recovered(w.T, program)
		if strings.Count(want, "\n") < 12 || got != want {
			w.Errorf("%s %s: recovered\n%s\nbut the runtime saw\n%s", level, l.name, got, want)
		}
		if report := w.expectClean(level+" "+l.name, filepath.Base(program)); report.Unverified != nil {
			w.Errorf("%s %s: unverified: %+v", level, l.name, report.Unverified)
		}
		if err := os.Remove(program); err != nil {
			w.Fatal(err)
		}
	}
}

func (w workshop) expectClean(what string, names ...string) *offload.Report {
	for i, name := range names {
		names[i] = filepath.Join(w.dir, name)
	}
	report, err := offload.Check(names, offload.CheckOptions{})
	if err != nil || report.Findings != nil {
		w.Errorf("%s: error %v, findings %+v", what, err, report.Findings)
	}
	return report
}

// recorded sorts the recorder's lines into a paragraph for each fat binary, in the order of the file.
func recorded(log string) string {
	byAddress := map[int][]string{}
	for line := range strings.Lines(log) {
		fatBinary, rest, _ := strings.Cut(line, " ")
		address, _ := strconv.Atoi(fatBinary)
		byAddress[address] = append(byAddress[address], rest)
	}
	var paragraphs [][]string
	for _, address := range slices.Sorted(maps.Keys(byAddress)) {
		paragraphs = append(paragraphs, byAddress[address])
	}
	return joinSets(paragraphs)
}

func recovered(t *testing.T, program string) string {
	files, err := offload.List(program)
	if err != nil || len(files) != 1 {
		t.Fatalf("%s: %d files, error %v", program, len(files), err)
	}
	var paragraphs [][]string
	for _, b := range files[0].FatBinaries {
		var lines []string
		for _, r := range b.Registrations {
			lines = append(lines, fmt.Sprintf("%s %d %d %s\n", r.Kind, r.Address, r.Size, r.Name))
		}
		if lines != nil {
			paragraphs = append(paragraphs, lines)
		}
	}
	return joinSets(paragraphs)
}

func joinSets(paragraphs [][]string) string {
	var text string
	for _, lines := range paragraphs {
		slices.Sort(lines)
		text += strings.Join(slices.Compact(lines), "") + "\n"
	}
	return text
}
