package verify

import (
	"bytes"
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/source/includes"
)

// Two compiles differ in the time and in the unit id, and a compiler may fold either into code.
// The executors here make them the same, for compiles that are compared and never delivered.

const clockVariable = "SOURCE_DATE_EPOCH"

// MayUseClock reports whether __TIME__ or __DATE__ tells the real time, and one of the flags or files names such a macro.
func MayUseClock(flags, files []string) bool {
	if os.Getenv(clockVariable) != "" {
		return false
	}
	return includes.Text(strings.Join(flags, "\n")).UsesClock() || slices.ContainsFunc(files, func(path string) bool {
		if !cc1.IsRegular(path) {
			return false
		}
		text, _ := os.ReadFile(path)
		return includes.NewText(text).UsesClock()
	})
}

// GPUCodeVaries reports whether nvcc has built an output with -G from code that has texture or surface references, which exist up to
// CUDA 11.8. Which copies of their handles cicc then keeps depends on the addresses in its own memory.
func GPUCodeVaries(flags []string, output []byte) bool {
	signs := []string{"__cudaRegisterTexture", "__cudaRegisterSurface", ".texref ", ".surfref "}
	return slices.Contains(flags, "-D__CUDACC_DEBUG__") && slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(output, []byte(sign)) })
}

// WithFixedClock makes every compiler see the same time, long ago.
func WithFixedClock(next action.Executor) action.Executor {
	const time = "1000000000"
	return action.Func(func(ctx context.Context, a action.Action) (action.Result, error) {
		a.Env = append(slices.Clip(a.Env), clockVariable+"="+time)
		// Clang's driver reads the variable, and has already run.
		if len(a.Args) > 1 && a.Args[1] == "-cc1" {
			a.Args = slices.Concat(a.Args[:2], []string{"-source-date-epoch", time}, a.Args[2:])
		}
		return next.Run(ctx, a)
	})
}

// WithModuleID gives nvcc's front ends another module id than the one that twincc has derived.
func WithModuleID(next action.Executor, id string) action.Executor {
	return action.Func(func(ctx context.Context, a action.Action) (action.Result, error) {
		a.Inputs = slices.Clone(a.Inputs)
		for i, file := range a.Inputs {
			if strings.HasSuffix(file.Path, ".module_id") {
				a.Inputs[i].Data = []byte(id)
			}
		}
		return next.Run(ctx, a)
	})
}

// ModuleIDOf returns nvcc's module id, or "" if no name in the object holds it.
// In 43_GLOBAL__N__2dabb74e_5_ty_cu_49c80a49_11503 it is all after _GLOBAL__N_, and 5 is the length of the file's name.
func ModuleIDOf(object []byte) string {
	found := regexp.MustCompile(`(\d\d)(_GLOBAL__N_|_INTERNAL)(_[0-9a-f]{8}_(\d{1,3})_\w+)`).FindSubmatch(object)
	if found == nil {
		return ""
	}
	length, _ := strconv.Atoi(string(found[1]))
	nameLength, _ := strconv.Atoi(string(found[4]))
	length -= len(found[2])
	// A digit before those two may end another name, so the file's name tells the hundreds.
	for length < nameLength {
		length += 100
	}
	return string(found[3][:min(length, len(found[3]))])
}
