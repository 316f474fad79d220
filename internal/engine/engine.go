// Package engine runs a compiler command so that its host and GPU passes agree.
//
// Read it from the outside in. pipeline.go takes a command's sources through the cache and delivers them.
// translate.go tries the ways to build one source, and loop.go takes the steps that its family supplies.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/action/trace"
	"github.com/twincc/twincc/internal/atomicfile"
	"github.com/twincc/twincc/internal/compiler/clang"
	"github.com/twincc/twincc/internal/compiler/clang/cuda"
	"github.com/twincc/twincc/internal/compiler/clang/openmp"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/clang/sycl"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc"
	"github.com/twincc/twincc/internal/engine/linkcheck"
	"github.com/twincc/twincc/internal/executor/budget"
	"github.com/twincc/twincc/internal/executor/cache"
	"github.com/twincc/twincc/internal/executor/cache/store"
	"github.com/twincc/twincc/internal/executor/cluster"
	"github.com/twincc/twincc/internal/executor/limit"
	"github.com/twincc/twincc/internal/executor/local"
	"github.com/twincc/twincc/internal/model/finding"
)

// Options are what the user said to twincc, before the compiler's name.
type Options struct {
	// Verbose shows the repairs, and what the cache did.
	Verbose bool
	// Warn lists the findings that do not fail the build.
	Warn []finding.ID
	// Jobs limits the processes that run at once; 0 chooses a limit.
	Jobs int
	// Budget is nil if the command shares no cores and memory with others.
	Budget *budget.Config
	// Trace is a file for a Chrome trace, or empty.
	Trace string
	// BuildTrace is a file to which every command of a build adds its trace, or empty.
	BuildTrace string
	// Verify compares each compile with the plain compiler's and with one that uses no cache.
	Verify bool
	// BaseDir is an absolute path, or empty. The objects of a checkout below it hold relative paths.
	BaseDir string
	// Cache is nil if nothing is to be cached or precompiled.
	Cache *store.Config
	// Remote is nil if there is no cluster.
	Remote *cluster.Config
}

// exitNotFound is the status of a shell that cannot start a command.
const exitNotFound = 127

// Run runs a compiler command and returns its exit status. For a command that
// has no sides to join and links nothing it does not return: the compiler replaces this process.
func Run(words []string, options Options) int {
	e := newEngine(withRelativePaths(words, options.BaseDir), options)
	if e.isCcacheAskingForKey() {
		return int(family.Failed)
	}
	link := linkcheck.Watch(*e.args)
	planner := e.planner()
	if planner == nil {
		return e.leaveToCompiler(link)
	}
	status, err := e.invoke(options, func(ctx context.Context) error {
		sources, err := e.build(ctx, planner)
		if err == nil && link != nil {
			// The sources' objects are temporary, so the link is checked while they exist.
			err = e.checkLinkOf(sources, link)
			link = nil
		}
		if compile, is := errors.AsType[family.OneSided](err); is {
			err = e.compileOneSide(ctx, compile)
		}
		return e.unverifiableIfNoTemp(err)
	})
	if errors.Is(err, family.ErrExpectedToFail) {
		status = e.runUnchanged(link)
		if status == 0 {
			e.warnUnchanged(family.ErrExpectedToFail)
		}
		return status
	}
	if family.LeavesToCompiler(err) {
		return e.leaveToCompiler(link)
	}
	return e.checkLink(link, status)
}

// unverifiableIfNoTemp leaves a command to the compiler if TMPDIR is missing or read-only, since many commands need no temporary file.
func (e *engine) unverifiableIfNoTemp(err error) error {
	failure, is := errors.AsType[*fs.PathError](err)
	isLasting := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
	// A source on standard input may have been read already.
	if !is || failure.Path != e.Temp.Dir || !isLasting || slices.Contains(e.args.Words, "-") {
		return err
	}
	return family.Unverifiable(fmt.Sprintf("twincc cannot write to the temporary folder %s: %v", os.TempDir(), failure.Err))
}

// planner picks who plans the command, or nil if it has nothing to agree on.
func (e *engine) planner() family.Planner {
	switch {
	case nvcc.Handles(e.Words):
		return nvcc.Plan
	case clang.MayOffload(e.args):
		return clang.Families{plan.CUDA: cuda.Begin, plan.OpenMP: openmp.Begin, plan.SYCL: sycl.Begin}.Planner(e.args)
	}
	return nil
}

// engine is one command, and the executors that run its actions.
type engine struct {
	*family.Command
	console
	// runner runs an action that the cache does not answer.
	runner action.Executor
	// queue is the part of runner in which actions wait for a core and memory.
	queue *limit.Limit
	// cache is nil if there is none.
	cache    *cache.Cache
	verifies bool
	// ledger is nil if there is no cache.
	ledger *store.Ledger
	// cluster is nil if there is none.
	cluster *cluster.Executor
}

// newEngine touches nothing yet but the command's response files.
func newEngine(words []string, options Options) *engine {
	args := plan.Expand(words[1:])
	c := &family.Command{Words: words, Getenv: os.Getenv, Colour: wantsColour(args)}
	e := &engine{Command: c, console: console{c, &args, os.Stdout, os.Stderr, options.Warn, options.Verbose}, verifies: options.Verify}
	if options.Cache != nil {
		e.ledger = store.LedgerIn(options.Cache.Dir)
	}
	return e
}

// invoke does the work of a command, and leaves nothing behind but its outputs and the cache.
// It returns the exit status, and the error behind it, which the user has been told.
func (e *engine) invoke(options Options, work func(context.Context) error) (status int, err error) {
	paceCollector()
	limitThreads()
	status = local.UntilSignal(func(ctx context.Context, watch func()) int {
		defer e.start(options, watch)()
		defer e.joinCluster(ctx, options.Remote)()
		if options.Cache != nil {
			options.Cache.Remote.Context = ctx
			e.cache = &cache.Cache{Store: store.Open(*options.Cache), Temp: e.Temp, Trace: e.Trace, Runner: e.runner}
		}
		err = work(ctx)
		e.closeCache()
		if options.BuildTrace != "" {
			err = cmp.Or(err, e.Trace.Append(options.BuildTrace, cmp.Or(e.args.Value("-o*"), e.Words[len(e.Words)-1])))
		}
		if options.Trace != "" && ctx.Err() == nil {
			text, traceErr := e.Trace.JSON()
			err = cmp.Or(err, traceErr, atomicfile.Write(options.Trace, text))
		}
		return e.conclude(ctx, err)
	})
	return status, err
}

// start sets up the temporary folder and the executor for this machine, and returns the function that cleans up after both.
func (e *engine) start(options Options, beforeMakingFolder func()) (cleanUp func()) {
	e.Temp = action.NewTemp(beforeMakingFolder)
	if options.Trace != "" || options.BuildTrace != "" {
		e.Trace = &trace.Trace{}
	}
	// Cargo gives build scripts its jobserver under a name of its own.
	makeFlags := cmp.Or(os.Getenv("CARGO_MAKEFLAGS"), os.Getenv("MAKEFLAGS"))
	e.queue = limit.New(limit.Config{
		Jobs: options.Jobs, JobsAreShared: options.Remote != nil, MakeFlags: makeFlags, Budget: options.Budget, Trace: e.Trace,
		Remark: func(message string) { e.remark("twincc", message) },
		Note:   func(message string) { fmt.Fprintln(e.stderr, "twincc: note:", finding.Printable(message)) },
	})
	e.runner = e.queue.Wrap(e.Trace.Wrap(local.Executor{Temp: e.Temp}))
	return func() {
		e.queue.Close()
		e.Temp.Remove()
	}
}

// closeCache waits for what is still being stored.
func (e *engine) closeCache() {
	if e.cache == nil {
		return
	}
	e.noteWaitsForMemory()
	if err := e.cache.Close(); err != nil {
		e.remark("twincc", "gave up on the cache server "+err.Error())
	}
	// A full or read-only cache is often meant, as in a sandbox. One that another user has closed to us is not.
	if failure := e.cache.Unstored(); failure != nil && failure.IsAnotherUsers {
		fmt.Fprintln(e.stderr, "twincc: warning:", finding.Printable(failure.Error()))
	} else if failure != nil {
		e.remark("twincc", failure.Error())
	}
}

// leaveToCompiler runs the command as it is. Only a link to check keeps twincc alive.
func (e *engine) leaveToCompiler(link *linkcheck.Link) int {
	if link == nil {
		e.printError(local.Exec(e.Words))
		return exitNotFound
	}
	return e.runUnchanged(link)
}

// runUnchanged runs the command as it is, waits for it, and checks its link if it has one.
func (e *engine) runUnchanged(link *linkcheck.Link) int {
	result, err := local.Foreground(e.Words)
	if err != nil {
		e.printError(err)
		return exitNotFound
	}
	return e.checkLink(link, result.ExitStatus())
}

// checkLinkOf checks the link of a command that has compiled some of its inputs itself.
func (e *engine) checkLinkOf(sources []family.Source, link *linkcheck.Link) error {
	for _, source := range sources {
		link.Compiled(source.Path, source.Output)
	}
	if e.checkLink(link, 0) != 0 {
		return family.Failed
	}
	return nil
}

// checkLink follows a command that ended with a status, and returns twincc's. The link is nil if the command has none.
func (e *engine) checkLink(link *linkcheck.Link, status int) int {
	if link == nil {
		return status
	}
	findings := link.Findings(status == 0)
	e.report(link.Output, link.Output, findings)
	if status == 0 && e.refuses(findings) {
		// Otherwise make would take it for finished.
		atomicfile.Remove(link.Output)
		return int(family.Failed)
	}
	return status
}
