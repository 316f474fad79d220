package nvcc

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/nvcc/cmdline"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/toolchain"
)

// testedReleases are those that `make test` and `make test-versions` cover. docs/reference/compilers.md has the table.
const testedReleases = "11.8 12.0 12.1 12.2 12.4 12.6 12.8 12.9 13.0 13.1 13.2 13.3"

// identify describes the toolchain behind a plan whose programs have been located.
func (j *job) identify(p *dryrun.Plan) toolchain.Identity {
	if p.Host == nil {
		return toolchain.Identity{}
	}
	device := p.Devices[0]
	release := device.Preprocess.Value("-D__CUDACC_VER_MAJOR__") + "." + device.Preprocess.Value("-D__CUDACC_VER_MINOR__")
	// Kokkos's wrapper knows the flag for lambdas only by its older name.
	id := toolchain.Identity{
		Name: "nvcc " + release, Tested: slices.Contains(strings.Fields(testedReleases), release), Language: toolchain.CUDA, HasCicc: true,
		Command:       []string{j.program, "-arch=" + strings.Replace(device.Target(), "compute_", "sm_", 1), "--expt-extended-lambda", "-O2", "-w"},
		FlagVariables: []string{cmdline.PrependVariable, cmdline.AppendVariable},
	}
	for _, step := range p.Steps() {
		if !slices.Contains(id.Programs, step[0]) {
			id.Programs = append(id.Programs, step[0])
		}
	}
	// These choose the tools, or how they are joined.
	for _, flag := range []string{"-ccbin", "-target-dir", "-ldir"} {
		if j.args.Has(flag) {
			id.Command = append(id.Command, flag, j.args.Value(flag))
		}
	}
	for _, flag := range []string{"-allow-unsupported-compiler", "-noprof"} {
		if j.args.Has(flag) {
			id.Command = append(id.Command, flag)
		}
	}
	if p.Host.Translate.Has("--device-c") {
		id.Command = append(id.Command, "-rdc=true")
	}
	return id
}
