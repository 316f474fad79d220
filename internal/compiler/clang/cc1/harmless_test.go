package cc1

import (
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/compiler/clang/plan"
)

func TestOnlyKnownFlagsAreHarmless(t *testing.T) {
	cases := map[string]struct{ unknown, wholeSource string }{
		"clang -cc1 -O3 -Wall -D -load -fno-rtti -target-feature -avx -pic-level 2 -std=c++20 k.cu": {},
		"clang -cc1 -mllvm -amdgpu-early-inline-all=true -mllvm --inline-threshold=9 k.cu":          {},
		"clang -cc1 -fopenmp-offload-mandatory k.cu":                                                {"", "-fopenmp-offload-mandatory"},
		"clang -cc1 -Wunused-macros k.cu":                                                           {"", "-Wunused-macros"},
		"clang -cc1 -fnext-years-flag k.cu":                                                         {"-fnext-years-flag", "-fnext-years-flag"},
		"clang -cc1 -frtti=file k.cu":                                                               {"-frtti=file", "-frtti=file"},
		"clang -cc1 @more k.cu":                                                                     {"@more", "@more"},
		"clang -cc1 -mllvm -amdgpu-summary=out.txt k.cu":                                            {"-mllvm -amdgpu-summary=out.txt", "-mllvm -amdgpu-summary=out.txt"},
		"ptxas -m64 -O3 --gpu-name sm_80 k.s":                                                       {},
		"ptxas --options-file more k.s":                                                             {unknown: "--options-file"},
		"lld -plugin-opt=mcpu=gfx90a -plugin-opt=O3 k.o":                                            {},
		"lld -plugin-opt=save-temps k.o":                                                            {unknown: "-plugin-opt=save-temps"},
	}
	for command, want := range cases {
		job := plan.Job(strings.Fields(command))
		if got := append(UnknownFlags(job), "")[0]; got != want.unknown {
			t.Errorf("%s: %q is unknown", command, got)
		}
		if got := WholeSourceFlag(job); job.IsCompile() && got != want.wholeSource {
			t.Errorf("%s: %q needs the whole source", command, got)
		}
	}
}

func TestOnlyKnownAssemblyIsHarmless(t *testing.T) {
	cases := map[string]string{
		`call void asm sideeffect ".L1: pause\0A\09.p2align 4\0A.cfi_undefined rip", ""()`: "",
		`module asm "blob:.INCBIN \22x\22"`:                                                ".incbin",
		`call void asm "nop;\09.include\22x\22", ""()`:                                     ".include",
		`module asm ".irp x,bin"`:                                                          ".irp",
	}
	for ir, want := range cases {
		if got := UnknownAssembly("x86_64-linux", []byte(ir)); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q", ir, got)
		}
	}
}
