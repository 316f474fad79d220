package preamble

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/format/pch"
	"github.com/twincc/twincc/internal/source/depfile"
)

// Make implements action.Steps.
func (p *frontEnd) Make(cut int, output string) action.Action {
	level := p.levels[cut]
	job := p.job.Without(slices.Concat(plan.Actions, cc1.EmbedFlags(p.job), cc1.SideFileFlags)...).
		With("-emit-pch", "-fno-pch-timestamp", "-fno-temp-file").WithOutput(output).WithInput(p.job.Language(), headerPath(level))
	return cc1.Listing(p.showingHeader(action.Action{Args: job, LocatesErrors: true}, level), p.temp)
}

// amend patches a new header's file where clang stores something otherwise than it read it: the order of
// definitions, and the paths of files. It takes the IR of a compile without the header.
func (pre *preamble) amend(found inspection, direct *llvmir.Module) error {
	pre.Starts = found.starts(pre.Files, len(pre.Directives))
	data, err := os.ReadFile(pre.Path)
	if err != nil {
		return err
	}
	// A file in an unknown format stays as it is. The comparison that follows rejects it if that matters.
	data, _ = pch.SortDefinitions(data, definesTableEntries(direct))
	pre.Moved = restoreNames(data, found.opened)
	return os.WriteFile(pre.Path, data, 0o666)
}

// starts returns, for each directive, the index of the first header that was new at it or after it.
func (i inspection) starts(headers []string, directives int) []int {
	starts := make([]int, directives)
	for d := range starts {
		starts[d] = len(headers)
		before := i.opened[:i.firstOpened[d]]
		isNew := func(path string) bool { return !slices.Contains(before, path) }
		if at := slices.IndexFunc(i.opened, isNew); at >= 0 && slices.Contains(headers, depfile.Name(i.opened[at])) {
			starts[d] = slices.Index(headers, depfile.Name(i.opened[at]))
		}
	}
	return starts
}

// definesTableEntries returns a test for the headers that define an inline function
// which is named by a variable that is always emitted, such as a table of NVTX's.
func definesTableEntries(module *llvmir.Module) func(path string) bool {
	names := map[string]bool{}
	for _, g := range module.Globals {
		if g.IsFunction() || g.IsDiscardable() || strings.HasPrefix(g.Name, "llvm.") {
			continue
		}
		for name := range g.References() {
			if f := module.Global(name); f != nil && f.IsFunction() && f.IsDiscardable() && f.Debug().Ref("declaration") == nil {
				names[filepath.Base(f.Debug().Ref("file").Text("filename"))] = true
			}
		}
	}
	return func(path string) bool { return names[filepath.Base(path)] }
}
