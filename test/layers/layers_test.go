// Package layers holds the imports to the design in docs/internals/architecture.md.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	internal = "../../internal"
	module   = "github.com/twincc/twincc/internal/"
)

// mayImport lists, for each folder, the other folders that its packages may import. The longest match counts.
var mayImport = map[string][]string{
	"atomicfile": {},
	"model":      {},
	"format":     {"model"},
	"loader":     {"format"},
	"checker":    {"model", "format", "loader", "atomicfile"},
	"rewrite":    {"model", "format", "checker", "atomicfile"},
	"tasks":      {},
	"spill":      {},
	"lockfile":   {},
	"source":     {"model", "spill"},
	"action":     {"model", "source", "tasks", "atomicfile"},
	"compiler":   {"spill", "model", "format", "source", "action", "tasks", "atomicfile"},
	"executor":   {"spill", "model", "format", "source", "action", "tasks", "atomicfile", "loader", "lockfile"},
	"engine":     {"model", "format", "source", "action", "tasks", "atomicfile", "compiler", "executor", "checker", "loader"},
	"cli":        {"model", "format", "checker", "rewrite", "tasks", "action", "compiler", "executor", "engine", "atomicfile"},
}

// mustNotImport lists the imports that would break a rule of the design.
var mustNotImport = map[string][]string{
	// The model does no I/O.
	"model": {"os", "net/http", "syscall"},
	// Families are peers.
	"compiler/clang/cuda":   {"compiler/clang/openmp", "compiler/clang/sycl"},
	"compiler/clang/openmp": {"compiler/clang/cuda", "compiler/clang/sycl"},
	"compiler/clang/sycl":   {"compiler/clang/cuda", "compiler/clang/openmp"},
	"compiler/clang":        {"compiler/nvcc"},
	"compiler/nvcc":         {"compiler/clang"},
	// What the families share must not bring one of them in.
	"compiler/family":    {"compiler/clang", "compiler/nvcc"},
	"compiler/toolchain": {"compiler/clang", "compiler/nvcc"},
	"compiler/prefix":    {"compiler/clang", "compiler/nvcc"},
	"compiler/unitid":    {"compiler/clang", "compiler/nvcc"},
	"compiler/explain":   {"compiler/clang", "compiler/nvcc"},
}

func isIn(pkg, folder string) bool {
	return pkg == folder || strings.HasPrefix(pkg, folder+"/")
}

// eachFile visits the product's Go files, with the package of each.
func eachFile(t *testing.T, visit func(pkg, path string)) {
	t.Helper()
	count := 0
	err := filepath.WalkDir(internal, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == "testkit") {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			count++
			visit(strings.TrimPrefix(filepath.Dir(path), internal+"/"), path)
		}
		return err
	})
	if err != nil || count < 100 {
		t.Fatalf("read %d files: %v", count, err)
	}
}

func TestImportsGoOneWay(t *testing.T) {
	eachFile(t, func(pkg, path string) {
		layer := ""
		for folder := range mayImport {
			if isIn(pkg, folder) && len(folder) > len(layer) {
				layer = folder
			}
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil || layer == "" {
			t.Fatalf("%s is in no layer, or cannot be read: %v", path, err)
		}
		for _, spec := range file.Imports {
			imported, isOwn := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			within := func(folder string) bool { return isIn(imported, folder) }
			if isOwn && !within(layer) && !slices.ContainsFunc(mayImport[layer], within) {
				t.Errorf("%s imports %s, which is above the layer %s", path, imported, layer)
			}
			for folder, forbidden := range mustNotImport {
				if isIn(pkg, folder) && slices.ContainsFunc(forbidden, within) {
					t.Errorf("%s imports %s, which nothing in %s may", path, imported, folder)
				}
			}
		}
	})
}

func TestOnlyTheLocalExecutorStartsProcesses(t *testing.T) {
	starters := map[string]bool{}
	eachFile(t, func(pkg, path string) {
		text, _ := os.ReadFile(path)
		for _, call := range []string{"exec.Command", "os.StartProcess", "syscall.Exec", "syscall.ForkExec"} {
			if strings.Contains(string(text), call) {
				starters[pkg] = true
			}
		}
	})
	// Finding the machine's GPUs asks the vendors' tools, and is no part of a compile.
	delete(starters, "checker/machine")
	if len(starters) != 1 || !starters["executor/local"] {
		t.Errorf("processes are started in %v", starters)
	}
}

func TestFamiliesSeeNoPolicyAndNoCoreCount(t *testing.T) {
	eachFile(t, func(pkg, path string) {
		text, _ := os.ReadFile(path)
		for _, name := range []string{"finding.Policy", "finding.HasError", "runtime.NumCPU", "runtime.GOMAXPROCS"} {
			if isIn(pkg, "compiler") && strings.Contains(string(text), name) {
				t.Errorf("%s uses %s, which is the engine's to know", path, name)
			}
		}
	})
}
