package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/nvcc"
	"github.com/twincc/twincc/internal/model/finding"
)

// This file is for a ccache that stands in front of twincc.

// parentCcache returns the program that started twincc, if that is ccache, or else "".
func parentCcache() string {
	// The name of the process will not do: through a link, it is the compiler's.
	program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", os.Getppid()))
	if filepath.Base(program) != "ccache" {
		return ""
	}
	return program
}

// isCcacheAskingForKey reports whether ccache wants a GPU source preprocessed. It would key the object by that text, which need not be
// every side's, and by twincc in place of the compiler. When it gets no text it runs the command as it is, and twincc's cache serves.
func (e *engine) isCcacheAskingForKey() bool {
	return e.Args.Has("-E") && (nvcc.Handles(e.Words) || e.Args.NamesGPUSource()) && parentCcache() != ""
}

// warnOfCcachePrefix warns if twincc is ccache's prefix command, which is not in ccache's key. ccache then returns
// the objects that the plain compiler left in it, and never starts twincc for those. A namespace keeps them apart.
func (e *engine) warnOfCcachePrefix(ctx context.Context) {
	ccache := parentCcache()
	if ccache == "" {
		return
	}
	// The settings may come from ccache's files.
	result, err := e.runner.Run(ctx, action.Action{Name: "ccache's settings", Args: []string{ccache, "--show-config"}})
	isSet := func(name string) bool {
		return slices.ContainsFunc(strings.Split(string(result.Stdout), "\n"), func(line string) bool {
			_, value, found := strings.Cut(line, ") "+name+" = ")
			return found && value != ""
		})
	}
	if err == nil && isSet("prefix_command") && !isSet("namespace") {
		e.printFindings([]finding.Finding{finding.New(finding.Unverified, "twincc", "",
			"for other files ccache may return objects that the plain compiler built, since its prefix command is not in its key; "+
				"set CCACHE_NAMESPACE=twincc, or put twincc before ccache")})
	}
}
