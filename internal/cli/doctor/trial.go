package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/checker/audit"
	"github.com/twincc/twincc/internal/compiler/toolchain"
	"github.com/twincc/twincc/internal/engine"
)

// commandTimeout bounds one command, in case a wrapper waits for something.
const commandTimeout = 3 * time.Minute

// Language is what a trial is written in.
type Language string

// The languages.
const (
	CUDA Language = "CUDA"
	HIP  Language = "HIP"
	SYCL Language = "SYCL"
)

// Trial is the outcome of building one small file.
type Trial struct {
	Language Language
	// Flags had to be added to the command.
	Flags []string
	// Problem is empty if the build worked.
	Problem, Advice string
	// Probe is nil if the compiler's steps could not be planned.
	Probe *Probe
	// Remote is nil unless the build was repeated on a cluster.
	Remote *RemoteTrial
}

// Probe is what twincc's own test of a toolchain found.
type Probe struct {
	toolchain.Toolchain
	// Tested is set for a release that twincc's tests cover. Builds with any other rely on this probe.
	Tested bool
}

// Plain clang gets this file wrong, so an object that passes the audit was really repaired.
const gpuSource = `#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
template <class F> __global__ void apply(F f) { f(); }
void launch(int *out) {
#if defined(__clang__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  [] {}();
#endif
  apply<<<1, 1>>>([=] __device__ { *out = 1; });
}
`

const syclSource = `#include <sycl/sycl.hpp>
void launch(sycl::queue &queue, int *out) { queue.single_task([=] { *out = 1; }); }
`

// wavefrontFlag defines a macro that the headers of HIP 5 read, and that later clangs no longer define.
const wavefrontFlag = "-D__AMDGCN_WAVEFRONT_SIZE=64"

// try builds with the command alone, and failing that with the flags for each toolkit.
func (e examiner) try(ctx context.Context, command []string, language Language) (Trial, error) {
	folder, err := os.MkdirTemp(e.folder, "")
	if err != nil {
		return Trial{}, err
	}
	text, name, flags := recipe(command, language)
	source, object := filepath.Join(folder, name), filepath.Join(folder, "trial.o")
	if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
		return Trial{}, err
	}
	compile := func(more []string) []string {
		return slices.Concat(command, more, flags, []string{"-c", source, "-o", object})
	}
	attempts := [][]string{nil}
	for _, t := range e.toolkits {
		if t.Language == language && filepath.Base(command[0]) != "nvcc" {
			attempts = append(attempts, t.flags)
		}
	}
	trial := Trial{Language: language}
	for _, trial.Flags = range attempts {
		trial.Problem = e.build(ctx, compile(trial.Flags), object)
		if strings.Contains(trial.Problem, "__AMDGCN_WAVEFRONT_SIZE") {
			trial.Flags = append(slices.Clip(trial.Flags), wavefrontFlag)
			trial.Problem = e.build(ctx, compile(trial.Flags), object)
		}
		if trial.Problem == "" {
			trial.Probe = probe(ctx, compile(trial.Flags))
			trial.Remote = e.tryCluster(ctx, compile(trial.Flags), object, folder)
			return trial, nil
		}
	}
	trial.Advice = "the compiler alone builds this file, so twincc is at fault; please report it"
	if _, problem := e.run(ctx, compile(trial.Flags)...); problem != "" {
		trial.Problem, trial.Advice = problem, advise(problem)
	} else {
		trial.Probe = probe(ctx, compile(trial.Flags))
		if p := trial.Probe; p != nil && !p.Tested && p.Gap() != "" {
			trial.Advice = "use a release that twincc is tested with; with this one, builds go on without what is off below"
		}
	}
	trial.Problem = strings.ReplaceAll(trial.Problem, folder+"/", "")
	return trial, nil
}

func probe(ctx context.Context, compile []string) *Probe {
	id, found, err := engine.Probe(ctx, compile)
	if err != nil {
		return nil
	}
	return &Probe{found, id.Tested}
}

// recipe gives a trial's source, its file name and its flags. A GPU that the command names is kept.
func recipe(command []string, language Language) (text, name string, flags []string) {
	target := func(vendor, flag string) []string {
		if slices.ContainsFunc(command[1:], func(word string) bool { return strings.Contains(word, vendor) }) {
			return nil
		}
		return []string{flag}
	}
	switch {
	case language == SYCL:
		return syclSource, "trial.cpp", []string{"-fsycl"}
	case language == HIP:
		return gpuSource, "trial.hip", append(target("arch=gfx", "--offload-arch=gfx90a"), "-std=c++17")
	case filepath.Base(command[0]) == "nvcc":
		return gpuSource, "trial.cu", []string{"--extended-lambda"}
	}
	return gpuSource, "trial.cu", append(target("arch=sm_", "--offload-arch=sm_80"), "-std=c++17")
}

// build runs a compile through twincc and audits its object. It returns what went wrong, or "".
func (e examiner) build(ctx context.Context, command []string, object string) string {
	said, problem := e.run(ctx, append([]string{e.self}, command...)...)
	if problem = cmp.Or(problem, firstLineWith(said, "[unverified]")); problem != "" {
		return problem
	}
	switch report := audit.Check([]string{object}, audit.Options{}); {
	case len(report.Unreadable) > 0:
		return report.Unreadable[0].Error()
	case len(report.Findings) > 0:
		return report.Findings[0].Message
	case report.Verified == 0 && len(report.Unverified) == 0:
		return "the object registers no kernel"
	}
	return ""
}

// run returns all that a command printed, and its first error if it failed.
func (e examiner) run(ctx context.Context, command ...string) (said, problem string) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("no result after %v", commandTimeout))
	defer cancel()
	env := append([]string{"TWINCC_CACHE=off", "TWINCC_WARN="}, e.env...)
	result, err := e.runner.Run(ctx, action.Action{Name: "trial", Args: command, Env: env})
	if err != nil {
		return "", err.Error()
	}
	if said = string(result.Stdout) + string(result.Stderr); !result.Failed() {
		return said, ""
	}
	return said, cmp.Or(firstLineWith(said, "error"), firstLineWith(said, " "), fmt.Sprintf("exit status %d", result.Status))
}

func firstLineWith(text, part string) string {
	for line := range strings.Lines(text) {
		if strings.Contains(line, part) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// advise turns a compiler's own error into what to do.
func advise(problem string) string {
	for _, known := range [][2]string{
		{"cannot find CUDA installation", "install the CUDA toolkit, and name it with --cuda-path or $CUDA_PATH"},
		{"cannot find libdevice", "install the CUDA toolkit, and name it with --cuda-path or $CUDA_PATH"},
		{"curand_mtgp32_kernel.h", "install cuRAND's headers, which clang's CUDA header includes"},
		{"texture_fetch_functions.h", "this clang is too old for this CUDA; use a later clang or CUDA 12"},
		{`"ptxas"`, "put the CUDA toolkit's bin folder on PATH"},
		{"ROCm device library", "install rocm-device-libs, and name its bitcode folder with --rocm-device-lib-path"},
		{"cannot find HIP runtime", "install ROCm, and name it with --rocm-path or $ROCM_PATH"},
		{"hip_runtime.h", "install ROCm, and name it with --rocm-path or $ROCM_PATH"},
		{"Producer: 'LLVM", "the device libraries come from a later LLVM; use a later clang"},
		{"lld", "install the lld of this clang's release"},
		{"clang-offload", "install the tools of this clang's release (clang-tools)"},
		{"unsupported GNU version", "give nvcc an older host compiler with -ccbin"},
		{"unrecognized command", "twincc needs clang, hipcc, nvcc or icpx"},
	} {
		if strings.Contains(problem, known[0]) {
			return known[1]
		}
	}
	return "this fails without twincc too; check that the compiler supports this toolkit's version"
}
