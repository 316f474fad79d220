// Package driver runs a compiler command so that its host and GPU passes agree.
// pipeline.go reads top to bottom as what happens to one CUDA or HIP file.
package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/twincc/twincc/internal/cache"
	"github.com/twincc/twincc/internal/finding"
	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/plan"
)

// Options are what the user said to twincc, before the compiler's name.
type Options struct {
	// Verbose shows the repairs.
	Verbose bool
	// Warn lists the findings that do not fail the build.
	Warn []finding.ID
	// Jobs limits the processes that run at once; 0 chooses a limit.
	Jobs int
	// Trace is a file for a Chrome trace, or empty.
	Trace string
	// Cache is nil if nothing is to be cached or precompiled.
	Cache *cache.Config
}

// Exit statuses of twincc's own. Any other is the compiler's.
const (
	exitFailure  = 1
	exitNotFound = 127
)

// errNothingToAgree hands a command to the compiler as it is.
var errNothingToAgree = errors.New("nothing to agree on")

// unverifiable does the same with a warning, which gives this as the reason.
type unverifiable string

func (reason unverifiable) Error() string { return string(reason) }

// Run runs a compiler command and returns its exit status. For a command that
// has no sides to join and links nothing it does not return: the compiler replaces this process.
func Run(command []string, options Options) int {
	args := plan.Expand(command[1:])
	s, link := newSession(command, args, options), watchLink(args)
	compile := family(command, args)
	if compile == nil {
		return s.leaveToCompiler(link)
	}
	var err error
	status := jobs.UntilSignal(func(ctx context.Context) int {
		err = s.within(ctx, compile)
		return s.conclude(ctx, err)
	})
	if leavesToCompiler(err) {
		return s.leaveToCompiler(link)
	}
	return s.checkLink(link, status)
}

// family picks the function that handles a command, or nil if it has nothing to agree on.
func family(command []string, args plan.Arguments) func(*session, context.Context) error {
	switch {
	case !args.GeneratesCode():
		return nil
	case compilerName(command) == "nvcc":
		return (*session).runNvcc
	case isSYCL(command, args):
		return (*session).runSYCL
	case args.MayOffload() || args.OffloadsOpenMP() || compilerName(command) == "hipcc":
		return (*session).runClang
	}
	return nil
}

// compilerName looks past a compiler cache.
func compilerName(command []string) string {
	name := filepath.Base(command[0])
	if (name == "ccache" || name == "sccache") && len(command) > 1 {
		return filepath.Base(command[1])
	}
	return name
}

func leavesToCompiler(err error) bool {
	_, unverified := errors.AsType[unverifiable](err)
	return unverified || errors.Is(err, errNothingToAgree)
}

// leaveToCompiler runs the command as it is. Only a link to check keeps twincc alive.
func (s *session) leaveToCompiler(link *linkCheck) int {
	if link == nil {
		printError(jobs.Exec(s.command))
		return exitNotFound
	}
	status, err := jobs.Foreground(s.command)
	if err != nil {
		printError(err)
		return exitNotFound
	}
	return s.checkLink(link, status)
}

func printError(err error) {
	fmt.Fprintln(os.Stderr, "twincc: error:", finding.Printable(err.Error()))
}
