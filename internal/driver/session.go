package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/twincc/twincc/internal/atomicfile"
	"github.com/twincc/twincc/internal/cache"
	"github.com/twincc/twincc/internal/cpptext"
	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/finding"
	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/plan"
)

// A cache hit or a small file should end before the first collection. Once there is much
// IR, that is most of the heap and holds no pointers, so collecting often costs little.
const (
	relaxedGCPercent = 300
	tightGCPercent   = 40
	muchIR           = 1 << 20
)

// session is what all the work for one command shares.
type session struct {
	Options
	command []string
	args    plan.Arguments
	colour  bool
	runner  *jobs.Runner
	// cache is nil if there is none.
	cache *cache.Cache
	// temp is a folder for everything that is not an output. Children use it too.
	temp      string
	tempFiles atomic.Int64
	files     cpptext.Files
	// stdin holds a source that is read from standard input, which each pass needs.
	stdin []byte
}

func newSession(command []string, args plan.Arguments, options Options) *session {
	s := &session{Options: options, command: command, args: args, colour: wantsColour(args)}
	s.runner = &jobs.Runner{Slots: jobs.NewSlots(options.Jobs, os.Getenv("MAKEFLAGS"))}
	if options.Trace != "" {
		s.runner.Trace = &jobs.Trace{}
	}
	return s
}

// wantsColour decides as clang would, had it our standard error.
func wantsColour(args plan.Arguments) bool {
	for _, word := range slices.Backward(args.Words) {
		switch word {
		case "-fcolor-diagnostics", "-fdiagnostics-color", "-fdiagnostics-color=always":
			return true
		case "-fno-color-diagnostics", "-fno-diagnostics-color", "-fdiagnostics-color=never":
			return false
		}
	}
	_, err := unix.IoctlGetTermios(int(os.Stderr.Fd()), unix.TCGETS)
	return err == nil && os.Getenv("NO_COLOR") == "" && cmp.Or(os.Getenv("TERM"), "dumb") != "dumb"
}

// within runs work with a temporary folder, and leaves nothing of it behind.
func (s *session) within(ctx context.Context, work func(*session, context.Context) error) error {
	temp, err := os.MkdirTemp("", "twincc-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	if s.temp, err = filepath.Abs(temp); err != nil {
		return err
	}
	s.runner.Env = append(os.Environ(), "TMPDIR="+s.temp)
	if s.Cache != nil {
		s.cache = cache.Open(*s.Cache)
		s.runner.BeforeStart = s.cache.Disk.Settle
	}
	debug.SetGCPercent(relaxedGCPercent)
	err = work(s, ctx)
	if s.cache != nil {
		if serverErr := s.cache.Close(); serverErr != nil && s.Verbose {
			fmt.Fprintln(os.Stderr, "twincc: remark: gave up on the cache server", finding.Printable(serverErr.Error()))
		}
	}
	if s.runner.Trace != nil && ctx.Err() == nil {
		trace, traceErr := s.runner.Trace.JSON()
		return cmp.Or(err, traceErr, atomicfile.Write(s.Trace, trace))
	}
	return err
}

// tempFile returns a path that nothing else uses.
func (s *session) tempFile(suffix string) string {
	return filepath.Join(s.temp, "t"+strconv.FormatInt(s.tempFiles.Add(1), 10)+suffix)
}

func (s *session) writeTemp(suffix string, contents []byte) (string, error) {
	path := s.tempFile(suffix)
	return path, os.WriteFile(path, contents, 0o600)
}

// span times twincc's own work.
func (s *session) span(name string, args map[string]int) (end func()) {
	return s.runner.Trace.Span(jobs.CategoryOwn, name, args)
}

// exited is the error of a step whose messages the user has, or will get from its log.
type exited int

func (status exited) Error() string { return fmt.Sprintf("exit status %d", int(status)) }

// conclude says what is left to say about how a command ended, and returns its exit status.
func (s *session) conclude(ctx context.Context, err error) int {
	if status, ok := errors.AsType[exited](err); ok {
		return int(status)
	}
	if reason, ok := errors.AsType[unverifiable](err); ok {
		s.print(s.weigh([]finding.Finding{notVerified("twincc", reason)}))
	}
	switch {
	case err == nil || leavesToCompiler(err):
		return 0
	case ctx.Err() == nil:
		printError(err)
	}
	return exitFailure
}

func notVerified(file string, reason error) finding.Finding {
	return finding.Finding{
		ID: finding.Unverified, Severity: finding.Warning, Position: entity.Position{File: file},
		Message: "this command runs unchanged and is not verified, because " + reason.Error(),
	}
}

// weigh turns into warnings the findings that the user asked to, and drops the warnings under -w.
func (s *session) weigh(findings []finding.Finding) []finding.Finding {
	for i, f := range findings {
		if f.Severity == finding.Error && slices.Contains(s.Warn, f.ID) {
			findings[i].Severity = finding.Warning
		}
	}
	if s.args.Has("-w") {
		return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Severity == finding.Warning })
	}
	return findings
}

func (s *session) print(findings []finding.Finding) {
	shown := slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		return f.Severity == finding.Remark && !s.Verbose
	})
	fmt.Fprint(os.Stderr, finding.Text(shown, s.colour))
}
