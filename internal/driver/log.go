package driver

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/plan"
)

// jobLog is what one of clang's jobs would have printed, had clang run it.
type jobLog struct {
	Stdout, Stderr string
	failed         bool
}

func (l jobLog) print() {
	fmt.Fprint(os.Stdout, l.Stdout)
	fmt.Fprint(os.Stderr, l.Stderr)
}

// joinLogs puts logs in the plan's order. Clang would have stopped at the first failure.
func joinLogs(logs []jobLog) jobLog {
	var all jobLog
	for _, l := range logs {
		all.Stdout += l.Stdout
		all.Stderr += l.Stderr
		if l.failed {
			break
		}
	}
	return all
}

// runLogged runs a job as clang planned it.
func (s *session) runLogged(ctx context.Context, job plan.Job, log *jobLog) error {
	result, err := s.run(ctx, job.Tool(), job)
	if err != nil {
		return err
	}
	return s.record(job, result, log)
}

func (s *session) run(ctx context.Context, name string, job plan.Job) (jobs.Result, error) {
	var stdin []byte
	if job.IsCompile() && job.Input() == "-" {
		stdin = s.stdin
	}
	return s.runner.Run(ctx, name, job, stdin)
}

// record makes a result the log of a planned job, with what clang's driver would add to it.
func (s *session) record(job plan.Job, result jobs.Result, log *jobLog) error {
	*log = jobLog{string(result.Stdout), string(result.Stderr), result.Failed()}
	if s.args.Has("-v") {
		log.Stderr = echo(job) + log.Stderr
	}
	status, cause := result.Status, fmt.Sprintf("with exit code %d", result.Status)
	switch {
	case !result.Failed():
		return nil
	case result.Signal != 0:
		status, cause = exitFailure, "due to signal"
		log.Stderr += s.driverError("unable to execute command: " + capitalized(result.Signal.String()))
	case status == 1 && strings.HasPrefix(job.Tool(), "clang") && (job.IsCompile() || !job.Has("--linker-path=*")):
		// Clang's own messages are enough.
		return exited(status)
	}
	log.Stderr += s.driverError(toolName(job) + " command failed " + cause + " (use -v to see invocation)")
	return exited(status)
}

func (s *session) driverError(message string) string {
	if s.colour {
		return compilerName(s.command) + ": \x1b[0;1;31merror: \x1b[0m\x1b[1m" + message + "\x1b[0m\n"
	}
	return compilerName(s.command) + ": error: " + message + "\n"
}

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// toolName is what clang's driver calls a job's program.
func toolName(job plan.Job) string {
	switch {
	case job.IsCompile():
		return "clang frontend"
	case job.Mentions("elf64_amdgpu"):
		return "amdgcn-link"
	case job.Has("--linker-path=*", "--eh-frame-hdr", "-m"):
		return "linker"
	}
	return filepath.Base(job[0])
}

// echo writes a job as clang -v does.
func echo(job plan.Job) string {
	var b strings.Builder
	for i, word := range job {
		if i == 0 || strings.ContainsAny(word, " \"\\$") {
			word = `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`, `$`, `\$`).Replace(word) + `"`
		}
		b.WriteString(" " + word)
	}
	return b.String() + "\n"
}
