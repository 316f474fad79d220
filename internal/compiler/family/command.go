package family

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/action/trace"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// Command is a compiler command, and what all the work for it shares. It is safe for concurrent use.
type Command struct {
	// Words are the command as it was given.
	Words []string
	// Getenv reads the environment that the compiler gets.
	Getenv func(name string) string
	// Colour is set if messages are to be in colour.
	Colour bool
	// Explaining is set if no file of the user's is to be written.
	Explaining bool
	Temp       *action.Temp
	Trace      *trace.Trace
	Files      cpptext.Files
}

// CompilerName looks past a compiler cache.
func CompilerName(words []string) string {
	name := filepath.Base(words[0])
	if (name == "ccache" || name == "sccache") && len(words) > 1 {
		return filepath.Base(words[1])
	}
	return name
}

// MappedFolderFlags returns what a source's Flags need if debug information is written under prefix maps, each of the form OLD=NEW.
// The object then names the working folder by what follows OLD, where a search for the checkout's path would not find it.
func MappedFolderFlags(maps []string) []string {
	var flags []string
	folder, _ := os.Getwd()
	for _, mapping := range maps {
		old, _, _ := strings.Cut(mapping, "=")
		if rest, isMapped := strings.CutPrefix(folder, old); isMapped {
			// The cache would take a plain path for one that moves with the checkout.
			flags = append(flags, "working folder "+url.PathEscape(rest))
		}
	}
	return flags
}

// Log is what the compiler would have printed.
type Log struct {
	Stdout, Stderr string
}

// RunDriver runs a compiler's own driver, which says for itself what went wrong.
func RunDriver(ctx context.Context, exec action.Executor, a action.Action) (Log, error) {
	result, err := exec.Run(ctx, a)
	if err == nil && result.Failed() {
		err = Exited(result.ExitStatus())
	}
	return Log{string(result.Stdout), string(result.Stderr)}, err
}
