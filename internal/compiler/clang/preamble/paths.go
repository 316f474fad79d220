package preamble

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/format/pch"
	"github.com/twincc/twincc/internal/source/depfile"
)

// storedName is what a precompiled header calls a file: an absolute path with no "." in it.
func storedName(path, cwd string) string {
	if !filepath.IsAbs(path) {
		path = cwd + "/" + path
	}
	if !strings.Contains(path, "/./") && !strings.Contains(path, "//") {
		return path
	}
	return "/" + strings.Join(slices.DeleteFunc(strings.Split(path, "/"), func(part string) bool { return part == "" || part == "." }), "/")
}

// restoreNames makes a precompiled header call its files by the names under which they were opened, which are
// what messages, __builtin_FILE and debug information show. It returns those that it could not, by their stored names.
func restoreNames(data []byte, opened []string) map[string]string {
	cwd, _ := os.Getwd()
	moved := map[string]string{}
	for _, path := range opened {
		if stored := storedName(path, cwd); stored != path {
			moved[stored] = path
		}
	}
	for _, stored := range pch.RenameInputs(data, moved) {
		delete(moved, stored)
	}
	return moved
}

// mapsBack returns the flags that give the moved headers their own paths in a job's debug information.
func (pre *preamble) mapsBack(job plan.Job) []string {
	var flags []string
	for _, stored := range slices.Sorted(maps.Keys(pre.Moved)) {
		path := pre.Moved[stored]
		// Clang applies only the last map that matches, so each of ours must include the effect of the user's.
		for _, mapping := range slices.Backward(job.Values("-fdebug-prefix-map=*")) {
			from, to, _ := strings.Cut(mapping, "=")
			if rest, ok := strings.CutPrefix(path, from); ok {
				path = to + rest
				break
			}
		}
		flags = append(flags, "-fdebug-prefix-map="+stored+"="+path)
	}
	return flags
}

// beyond returns the files that a compile read besides those of its preamble.
// Clang lists those under the names that the precompiled header has for them, which may begin with "./".
func (pre *preamble) beyond(read []string) []string {
	stored := map[string]bool{}
	for _, path := range pre.Files {
		stored[path] = true
	}
	return slices.DeleteFunc(slices.Clone(read), func(path string) bool { return stored[depfile.Name(path)] || pre.Moved[path] != "" })
}
