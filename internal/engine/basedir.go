package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc"
	"github.com/twincc/twincc/internal/compiler/nvcc/cmdline"
	"github.com/twincc/twincc/internal/executor/cache"
)

// withRelativePaths adds the flags that make a GPU source's object name the files of its checkout from the working folder,
// if that checkout lies in the base folder. The object then serves every other checkout.
func withRelativePaths(words []string, base string) []string {
	if base == "" {
		return words
	}
	// The flags follow the compiler's name, so that the user's own maps take precedence.
	at := 1
	if filepath.Base(words[0]) != family.CompilerName(words) {
		at = 2
	}
	source := gpuSource(words, at)
	if source == "" {
		return words
	}
	source, _ = filepath.Abs(source)
	checkout := cache.CheckoutOf(source)
	folder, _ := os.Getwd()
	up, err := filepath.Rel(folder, checkout)
	// A map ends at its first "=".
	isPlain := !strings.Contains(checkout, "=") && (!nvcc.Handles(words) || !strings.ContainsAny(checkout, cmdline.SpecialCharacters))
	if err != nil || !isPlain || !strings.HasPrefix(checkout+"/", strings.TrimSuffix(base, "/")+"/") {
		return words
	}
	maps := []string{"-ffile-prefix-map=" + checkout + "/=" + up + "/"}
	if up == "." {
		maps = []string{"-fdebug-prefix-map=" + checkout + "=.", "-ffile-prefix-map=" + checkout + "/="}
	}
	if nvcc.Handles(words) {
		maps = []string{"-Xcompiler", strings.Join(maps, ",")}
	}
	return slices.Concat(words[:at], maps, words[at:])
}

// gpuSource returns the first CUDA or HIP source of a command whose arguments begin at an index, or "".
func gpuSource(words []string, at int) string {
	var sources []string
	if nvcc.Handles(words) {
		args := cmdline.Parse(words[at:], os.Getenv)
		sources = slices.DeleteFunc(args.Inputs(), func(input string) bool { return !args.IsCUDA(input) })
	} else if args := plan.Expand(words[at:]); args.NamesGPUSource() {
		sources = slices.DeleteFunc(args.Inputs(), func(input string) bool {
			return !slices.Contains([]string{".cu", ".hip", ".cpp", ".cc", ".cxx"}, filepath.Ext(input))
		})
	}
	return append(sources, "")[0]
}
