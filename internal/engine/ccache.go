package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/model/finding"
)

// This file is for a ccache that stands in front of twincc.

// ccacheAmong returns the program of the nearest ccache among that many of twincc's ancestors, or "".
func ccacheAmong(ancestors int) string {
	process := strconv.Itoa(os.Getppid())
	for range ancestors {
		// The name of the process will not do: through a link, it is the compiler's.
		if program, _ := os.Readlink(fmt.Sprintf("/proc/%s/exe", process)); filepath.Base(program) == "ccache" {
			return program
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%s/status", process))
		_, rest, _ := strings.Cut(string(status), "\nPPid:\t")
		process, _, _ = strings.Cut(rest, "\n")
	}
	return ""
}

// isCcacheAskingForKey reports whether ccache wants a source preprocessed. It would key the object by twincc in place of the compiler,
// and by a text that need not be every side's. When it gets no text it runs the command as it is, and stores nothing.
func (e *engine) isCcacheAskingForKey() bool {
	return e.args.Has("-E") && ccacheAmong(1) != ""
}

const (
	prefixWarning = "ccache may return objects that the plain compiler built, since its prefix command is not in its key; " +
		"set CCACHE_NAMESPACE=twincc, or put twincc before ccache"
	dependWarning = "ccache may return this object after the compiler has changed, since its depend mode takes twincc for the compiler; " +
		"put twincc before ccache"
)

// ccacheSettings is what ccache prints for --show-config. The settings may come from its files.
type ccacheSettings string

func askCcache(ctx context.Context, exec action.Executor, ccache string) ccacheSettings {
	result, _ := exec.Run(ctx, action.Action{Name: "ccache's settings", Args: []string{ccache, "--show-config"}})
	return ccacheSettings(result.Stdout)
}

func (s ccacheSettings) get(name string) string {
	_, rest, _ := strings.Cut(string(s), ") "+name+" =")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// CcacheWarning returns a warning if a ccache names twincc as its prefix command, and has no namespace. It then
// returns the objects that the plain compiler left in it, and never starts twincc for those.
func CcacheWarning(ctx context.Context, exec action.Executor, ccache string) string {
	if s := askCcache(ctx, exec, ccache); strings.Contains(s.get("prefix_command"), "twincc") && s.get("namespace") == "" {
		return prefixWarning
	}
	return ""
}

// maxScripts is how many scripts or other wrappers twincc looks past for the ccache that started them.
const maxScripts = 3

// warnOfCcache warns if a ccache has started this compile, and may answer later ones wrongly.
func (e *engine) warnOfCcache(ctx context.Context) {
	ccache := ccacheAmong(1 + maxScripts)
	if ccache == "" {
		return
	}
	var warning string
	switch s := askCcache(ctx, e.runner, ccache); {
	case s.get("prefix_command") != "" && s.get("namespace") == "":
		warning = "for other files " + prefixWarning
	case s.get("prefix_command") == "" && s.get("depend_mode") == "true":
		// In this mode it asks for no text, so isCcacheAskingForKey cannot keep it from storing.
		warning = dependWarning
	default:
		return
	}
	e.printFindings([]finding.Finding{finding.New(finding.Unverified, "twincc", "", warning)})
}
