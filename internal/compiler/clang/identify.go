package clang

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/toolchain"
)

// The releases that the tests cover. docs/reference/compilers.md has the table.
const (
	oldestForGPUs, newestForGPUs = 18, 23
	// firstWithSpeedUps has -gomit-unreferenced-methods. From it on, the line tables that twincc derives have been compared with clang's.
	firstWithSpeedUps = 19
	releaseForOpenMP  = 22
	releaseForSYCL    = "2025.3."
)

// upstreamVendors ship clang's offloading as it is. AMD and others change it.
var upstreamVendors = []string{"", "Debian ", "Ubuntu "}

// identify describes the toolchain of a source that offloads.
func (p *planner) identify(planned *plan.Unit) toolchain.Identity {
	id := toolchain.Identity{Name: family.CompilerName(p.Words)}
	release := 0
	for line := range strings.Lines(p.banner) {
		if vendor, rest, isClang := strings.Cut(line, "clang version "); isClang {
			version := append(strings.Fields(rest), "")[0]
			major, _, _ := strings.Cut(version, ".")
			release, _ = strconv.Atoi(major)
			id.Name, id.ClangRelease = vendor+"clang "+version, release
			id.Tested = slices.Contains(upstreamVendors, vendor) && !strings.Contains(version, "git") &&
				oldestForGPUs <= release && release <= newestForGPUs &&
				(planned.Model == plan.CUDA || planned.Model == plan.OpenMP && release == releaseForOpenMP)
			break
		}
		if _, rest, isIntel := strings.Cut(line, "DPC++/C++ Compiler "); isIntel {
			id.Name, id.Tested = "icpx "+append(strings.Fields(rest), "")[0], strings.HasPrefix(rest, releaseForSYCL)
			break
		}
	}
	if release > 0 && release < firstWithSpeedUps {
		id.Lacks = append(id.Lacks, toolchain.BriefDebugInfo)
	}
	if planned.Model == plan.CUDA && (release < firstWithSpeedUps || release > newestForGPUs) {
		id.Lacks = append(id.Lacks, toolchain.DerivedLines)
	}
	for _, job := range planned.Jobs {
		if !slices.Contains(id.Programs, job[0]) {
			id.Programs = append(id.Programs, job[0])
		}
	}
	id.Command, id.Language = p.probeCommand(planned)
	return id
}

// toolFlags choose the tools that a driver runs, or how it joins them. Each has its value joined to it, or none.
var toolFlags = []string{
	"--driver-mode=*", "--target=*", "--sysroot=*", "--gcc-toolchain=*", "--gcc-install-dir=*", "-resource-dir=*",
	"--no-default-config", "--config=*", "--config-system-dir=*", "--config-user-dir=*",
	"--cuda-path=*", "--cuda-feature=*", "--ptxas-path=*", "--rocm-path=*", "--hip-path=*", "-no-canonical-prefixes", "-fuse-ld=*",
	"--offload-new-driver", "--no-offload-new-driver", "-fgpu-rdc", "-fno-gpu-rdc", "-fsycl",
}

// probeCommand returns the command for a probe's samples. They need no headers, but for SYCL's.
func (p *planner) probeCommand(planned *plan.Unit) ([]string, toolchain.Language) {
	command := p.Words[:1]
	if filepath.Base(p.Words[0]) != family.CompilerName(p.Words) {
		command = p.Words[1:2]
	}
	command = slices.Clone(command)
	for at, word := range p.given {
		switch {
		case plan.Job{"", word}.Has(toolFlags...), strings.HasPrefix(word, "-B") && word != "-B":
			command = append(command, word)
		case slices.Contains([]string{"-target", "-B", "--sysroot", "-resource-dir", "--config"}, word) && at+1 < len(p.given):
			command = append(command, p.given[at:at+2]...)
		}
	}
	device := planned.Jobs[planned.Devices[0]]
	common := []string{"-std=c++17", "-O2", "-w"}
	switch planned.Model {
	case plan.CUDA:
	case plan.SYCL:
		return slices.Concat(command, common), toolchain.SYCL
	case plan.OpenMP:
		target := "-fopenmp-targets=" + device.Value("-triple")
		if strings.HasPrefix(device.Target(), "sm_") || strings.HasPrefix(device.Target(), "gfx") {
			target = "--offload-arch=" + device.Target()
		}
		return slices.Concat(command, common, []string{"-fopenmp", target, "-nogpulib", "-nogpuinc", "-Xarch_device", "-DON_DEVICE"}), toolchain.OpenMP
	}
	command = slices.Concat(command, common, []string{"--offload-arch=" + device.Target(), "-nogpuinc"})
	// With CUDA's libraries clang learns the toolkit's version, and so how to launch a kernel.
	if device.Language() == "hip" || !device.Has("-mlink-builtin-bitcode") {
		command = append(command, "-nogpulib")
	}
	if device.Language() == "hip" {
		return command, toolchain.HIP
	}
	return command, toolchain.CUDA
}
