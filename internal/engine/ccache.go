package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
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

// CcachePrefixWarning is for a ccache of which IsHiddenPrefix holds.
const CcachePrefixWarning = "ccache may return objects that the plain compiler built, since its prefix command is not in its key; " +
	"set CCACHE_NAMESPACE=twincc, or put twincc before ccache"

// IsHiddenPrefix reports whether a ccache has twincc as its prefix command, and no namespace. It then
// returns the objects that the plain compiler left in it, and never starts twincc for those.
func IsHiddenPrefix(ctx context.Context, exec action.Executor, ccache string) bool {
	// The settings may come from ccache's files.
	result, _ := exec.Run(ctx, action.Action{Name: "ccache's settings", Args: []string{ccache, "--show-config"}})
	setting := func(name string) string {
		_, rest, _ := strings.Cut(string(result.Stdout), ") "+name+" =")
		value, _, _ := strings.Cut(rest, "\n")
		return strings.TrimSpace(value)
	}
	return strings.Contains(setting("prefix_command"), "twincc") && setting("namespace") == ""
}

func (e *engine) warnOfCcachePrefix(ctx context.Context) {
	if ccache := parentCcache(); ccache != "" && IsHiddenPrefix(ctx, e.runner, ccache) {
		e.printFindings([]finding.Finding{finding.New(finding.Unverified, "twincc", "", "for other files "+CcachePrefixWarning)})
	}
}
