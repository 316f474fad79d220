package preamble

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/prefix"
)

// perFileFlags differ from one source to the next, and mean nothing to a precompiled header.
var perFileFlags = slices.Concat(cc1.SideFileFlags, cc1.DependencyFlags, []string{
	"-main-file-name", "-object-file-name=*", "-split-dwarf-file", "-dumpdir", "-cuid=*", "-coverage-*", "-frandom-seed=*",
	"-fdebug-compilation-dir=*", "-fcoverage-compilation-dir=*", "-dwarf-debug-flags", "-record-command-line",
})

// sharedFlags returns what a job has in common with those of other sources, and the working folder if one of those flags depends on it.
func sharedFlags(job plan.Job) []string {
	flags := job.Without(slices.Concat(perFileFlags, cc1.EmbedFlags(job), plan.UserFolderFlags)...).WithOutput("").WithInput(job.Language(), "")
	if slices.ContainsFunc(job.SearchPath().System, isRelative) || slices.ContainsFunc(job.Values("-include", "-imacros"), isHere) {
		cwd, _ := os.Getwd()
		return append(flags, cwd)
	}
	return flags
}

// headerName is the name of the header that holds a level's directives. Only the compiler sees such a file.
const headerName = "<twincc preamble>"

func headerPath(l prefix.Level) string { return cmp.Or(l.Place(), "/") + headerName }

func isRelative(path string) bool { return !filepath.IsAbs(path) }

func isHere(path string) bool { return isRelative(path) && cc1.Exists(path) }

func filesOf(job plan.Job, shown map[string]string) *prefix.Disk {
	return &prefix.Disk{Quoted: job.Values("-iquote*"), Angled: job.Values("-I*"), IsSystem: job.SearchPath().IsSystem, Shown: shown}
}
