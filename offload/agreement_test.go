package offload_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/checker/compare"
	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/runs"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/toolchain"
	"github.com/twincc/twincc/offload"
)

var agreementGPUs = []string{"sm_75", "sm_80", "sm_86", "sm_90", "sm_120"}

// builds are the files that were made from the same sources, in the same form, for different targets.
type builds []string

// The commands runs, check --require, shrink and diff must give one answer to whether a GPU runs a file.
func TestCommandsAgreeOnRelocatableCode(t *testing.T) {
	t.Parallel()
	w := workshop{T: t, env: testkit.Need(t, "cuda"), dir: t.TempDir()}
	write(t, filepath.Join(w.dir, "k.cu"), []byte("__device__ int f(int);\n__global__ void k(int *p) { *p = f(*p); }\nvoid run() { k<<<1, 1>>>(0); }\n"))
	write(t, filepath.Join(w.dir, "f.cu"), []byte("__device__ int f(int x) { return 2 * x; }\n"))
	nvcc := []string{"nvcc", "-ccbin", "g++", "-Xcompiler", "-fPIC"}
	kinds := map[string]string{"narrow": "sm_80", "portable": "[sm_80,compute_80]"}
	for kind, code := range kinds {
		for _, unit := range []string{"k", "f"} {
			w.run(append(nvcc, "-gencode", "arch=compute_80,code="+code, "-dc", unit+".cu", "-o", unit+"_"+kind+".o")...)
		}
	}
	w.run(append(nvcc, "-arch=sm_80", "-dlink", "-cudadevrt", "none", "k_narrow.o", "f_narrow.o", "-o", "link.o")...)
	var libraries, resolved, unresolved builds
	for k := range kinds {
		for f := range kinds {
			objects := []string{"k_" + k + ".o", "f_" + f + ".o", "link.o"}
			libraries = append(libraries, w.link(k+"_"+f+".so", objects))
			resolved = append(resolved, w.link(k+"_"+f+".a", objects))
			unresolved = append(unresolved, w.link(k+"_"+f+"_unresolved.a", objects[:2]))
		}
	}
	for _, b := range []builds{libraries, resolved, unresolved} {
		// Only the build with PTX in both inputs runs on later GPUs.
		for _, path := range b {
			if got, want := verdictOn(t, path, "sm_90").Runs == runs.JIT, strings.Contains(path, "portable_portable"); got != want {
				t.Errorf("%s runs on sm_90: %t", path, got)
			}
		}
		b.expectAgreement(t)
	}
}

func TestCommandsAgreeOnLibrariesThatChoose(t *testing.T) {
	t.Parallel()
	w := workshop{T: t, env: testkit.Need(t, "clang", "cuda"), dir: t.TempDir()}
	header, err := filepath.Abs(filepath.Join("..", "internal", "testkit", "oracle", "runtime", "lean.h"))
	if err != nil {
		t.Fatal(err)
	}
	// Each of three sources is built for two lists of targets.
	targets := map[string][2]string{"a": {"sm_75,sm_80,sm_90,sm_120", "sm_80,sm_90"}, "b": {"sm_90a", "sm_80"}, "c": {"sm_120a", "sm_75"}}
	for name, lists := range targets {
		write(t, filepath.Join(w.dir, name+".cu"), []byte("__attribute__((global)) void "+name+"(int *p) { *p = 1; }\n"))
		for _, list := range lists {
			w.run(slices.Concat([]string{"clang++"}, toolchain.CUDA.Flags(w.env, list), oracle.LeanFlags,
				[]string{"--no-cuda-include-ptx=all", "-include", header, "-fPIC", "-c", name + ".cu", "-o", name + list + ".o"})...)
		}
	}
	verdicts := map[runs.Verdict]bool{}
	for _, form := range []string{".so", ".a", ".whl"} {
		var b builds
		for choice := range 8 {
			objects := []string{"a" + targets["a"][choice&1] + ".o", "b" + targets["b"][choice>>1&1] + ".o", "c" + targets["c"][choice>>2] + ".o"}
			path := w.link(strconv.Itoa(choice)+form, objects)
			b, verdicts[verdictOn(t, path, "sm_75").Runs] = append(b, path), true
		}
		b.expectAgreement(t)
	}
	if !verdicts[runs.Native] || !verdicts[runs.Partly] || !verdicts[runs.No] {
		t.Errorf("the builds give only the verdicts %v", verdicts)
	}
}

// link makes a shared library, an archive, or a wheel with a library for each object.
func (w workshop) link(name string, objects []string) (path string) {
	path = filepath.Join(w.dir, name)
	switch filepath.Ext(name) {
	case ".so":
		w.run(append([]string{"gcc", "-shared", "-o", name}, objects...)...)
	case ".a":
		w.run(append([]string{"ar", "rc", name}, objects...)...)
	default:
		members, record := map[string][]byte{}, ""
		for _, object := range objects {
			data, err := os.ReadFile(w.link("member.so", []string{object}))
			if err != nil {
				w.Fatal(err)
			}
			member := "k/" + object[:1] + ".so"
			members[member], record = data, record+recordRow(member, data)
		}
		members["k-1.dist-info/RECORD"] = []byte(record)
		write(w, path, zipOf(w, members))
	}
	return path
}

func verdictOn(t *testing.T, path, device string) runs.Cell {
	t.Helper()
	table := runs.Tabulate([]string{path}, runs.Options{GPUs: []gpu.GPU{{Target: device}}})
	if len(table.Packages) != 1 || table.Unreadable != nil {
		t.Fatalf("%s has %d packages, and the errors %v", path, len(table.Packages), table.Unreadable)
	}
	return table.Packages[0].Cells[0]
}

func (b builds) expectAgreement(t *testing.T) {
	type input struct{ path, device string }
	verdicts := map[input]runs.Cell{}
	for _, path := range b {
		for _, device := range agreementGPUs {
			cell := verdictOn(t, path, device)
			verdicts[input{path, device}] = cell
			expectCheckAgrees(t, path, device, cell)
			expectShrinkAgrees(t, path, device, cell)
		}
	}
	for _, before := range b {
		for _, after := range b {
			report, err := compare.Files(before, after, filewalk.Options{})
			if err != nil {
				t.Fatal(err)
			}
			for _, device := range agreementGPUs {
				isLost := slices.ContainsFunc(report.Losses, func(l compare.Loss) bool { return l.Lost == "code" && slices.Contains(l.GPUs, device) })
				was, is := verdicts[input{before, device}], verdicts[input{after, device}]
				// A library that chooses may still run, though the GPU has lost its special kernels. diff rightly reports that.
				mayLoseKernels := !is.Runs.Fails() && (is.ForOthers > 0 || is.Specialized != nil)
				// The converse is code that the GPU did not run before either, and that the library no longer seems to choose among.
				mayStopChoosing := is.Runs.Fails() && (was.ForOthers > 0 || was.Specialized != nil)
				if !was.Runs.Fails() && !mayLoseKernels && !mayStopChoosing && isLost != is.Runs.Fails() {
					t.Errorf("from %s to %s, %s goes from %s to %s, and diff finds a loss: %t", before, after, device, was.Runs, is.Runs, isLost)
				}
			}
		}
	}
}

func expectCheckAgrees(t *testing.T, path, device string, cell runs.Cell) {
	t.Helper()
	report, err := offload.Check([]string{path}, offload.CheckOptions{Require: []string{device}})
	if err != nil {
		t.Fatal(err)
	}
	if fails := slices.ContainsFunc(report.Findings, func(f offload.Finding) bool { return f.Severity == "error" }); fails != cell.Runs.Fails() {
		t.Errorf("%s on %s is %s, and check finds %v", path, device, cell.Runs, report.Findings)
	}
}

func expectShrinkAgrees(t *testing.T, path, device string, cell runs.Cell) {
	t.Helper()
	output := filepath.Join(t.TempDir(), filepath.Base(path))
	report, err := offload.Shrink(t.Context(), path, output, offload.ShrinkOptions{GPUs: []string{device}})
	mustRefuse := cell.Runs == runs.No || slices.ContainsFunc(cell.Failing, func(f runs.Failing) bool { return !f.MayBeMeant })
	if (err != nil) != mustRefuse {
		t.Errorf("%s on %s is %s, and the error of shrink is %v", path, device, cell.Runs, err)
	}
	if err != nil {
		return
	}
	warns := slices.ContainsFunc(report.Notes, func(n offload.ShrinkNote) bool { return strings.Contains(n.Message, "could not run all") })
	if warns != cell.Runs.Fails() {
		t.Errorf("%s on %s is %s, and the notes of shrink are %v", path, device, cell.Runs, report.Notes)
	}
	after := verdictOn(t, output, device)
	expectCheckAgrees(t, output, device, after)
	if after.Runs != cell.Runs {
		t.Errorf("%s on %s is %s, and after shrink %s", path, device, cell.Runs, after.Runs)
	}
}
