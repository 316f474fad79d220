//go:build linux

package main

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/testkit/toolchain"
)

//go:embed sources
var sources embed.FS

// buildFiles is the number of files in a clean build.
const buildFiles = 30

// workload is a source file and the GPUs to compile it for.
type workload struct {
	file     string
	language toolchain.Language
	targets  []string
}

func workloads() []workload {
	one, three := []string{"sm_80"}, []string{"sm_75", "sm_80", "sm_90"}
	return []workload{
		{"small", toolchain.CUDA, one},
		{"small", toolchain.CUDA, three},
		{"small", toolchain.HIP, []string{"gfx90a"}},
		{"thrust", toolchain.CUDA, one},
		{"thrust", toolchain.CUDA, three},
	}
}

func (w workload) name() string {
	return fmt.Sprintf("%s/%s%d", w.file, w.language.Name, len(w.targets))
}

// write puts the workload's file into dir under a name, with a constant in its kernel that an edit changes.
func (w workload) write(dir, name string, edit int) error {
	text, err := sources.ReadFile("sources/" + w.file + ".cu")
	if err != nil {
		return err
	}
	source := strings.NewReplacer("FILE_NAMESPACE", name, "EDITED", strconv.Itoa(edit)).Replace(string(text))
	return os.WriteFile(filepath.Join(dir, name+".cu"), []byte(source), 0o600)
}

// writeBuild puts the files of a clean build into dir, with a Makefile that runs the command.
func (w workload) writeBuild(dir string, command []string) error {
	makefile := "all:"
	for i := range buildFiles {
		name := fmt.Sprintf("file%d", i)
		makefile += " " + name + ".o"
		if err := w.write(dir, name, i); err != nil {
			return err
		}
	}
	quoted := slices.Clone(command)
	for i, word := range quoted {
		quoted[i] = "'" + strings.NewReplacer("'", `'\''`, "$", "$$").Replace(word) + "'"
	}
	makefile += "\n%.o: %.cu\n\t" + strings.Join(quoted, " ") + " -c $< -o $@\n"
	return os.WriteFile(filepath.Join(dir, "Makefile"), []byte(makefile), 0o600)
}

// compiler is one way to compile a workload.
type compiler struct {
	name    string
	command []string
	// caches is set if a second compile can be quicker than the first.
	caches bool
	// peer is set for all but plain clang and twincc.
	peer bool
}

// compilers lists plain clang, which is the baseline, and then the others that can build the workload.
func (w workload) compilers(env toolchain.Env) []compiler {
	clang := slices.Concat([]string{"clang++", "-std=c++17", "-O2"}, w.language.Flags(env, w.targets...), []string{"-x", w.language.Name})
	list := []compiler{
		{name: "clang", command: clang},
		{name: "clang --offload-jobs", command: append(slices.Clip(clang), "--offload-new-driver", "--offload-jobs=2"), peer: true},
		{name: "ccache clang", command: append([]string{"ccache"}, clang...), caches: true, peer: true},
	}
	if w.language.Name == toolchain.CUDA.Name {
		nvcc := []string{"nvcc", "-std=c++17", "-O2", "--extended-lambda", "--threads", "2", "-ccbin", "g++"}
		for _, target := range w.targets {
			nvcc = append(nvcc, "-gencode", "arch=compute_"+strings.TrimPrefix(target, "sm_")+",code="+target)
		}
		list = append(list, compiler{name: "nvcc --threads", command: nvcc, peer: true})
	}
	return append(list, compiler{name: "twincc", command: append([]string{"twincc"}, clang...), caches: true})
}
