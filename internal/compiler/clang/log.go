package clang

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
)

// jobLog is what one of clang's jobs would have printed, had clang run it.
type jobLog struct {
	family.Log
	failed bool
	// interrupted is set if it failed for a kill, or for lack of memory or disk.
	interrupted bool
}

// join puts logs in the plan's order. Clang would have stopped at the first failure.
func join(logs []jobLog) family.Log {
	var all family.Log
	for _, l := range logs {
		all.Stdout += l.Stdout
		all.Stderr += l.Stderr
		if l.failed {
			break
		}
	}
	return all
}

// logOf adds to the result of a planned job what clang's driver would. The error is its exit status.
func logOf(c Command, job plan.Job, result action.Result) (jobLog, error) {
	log := jobLog{family.Log{Stdout: string(result.Stdout), Stderr: string(result.Stderr)}, result.Failed(), result.Interruption() != ""}
	if c.Args.Has("-v") {
		log.Stderr = echo(job) + log.Stderr
	}
	status, cause := result.Status, fmt.Sprintf("with exit code %d", result.Status)
	switch {
	case !result.Failed():
		return log, nil
	case result.Signal != 0:
		status, cause = int(family.Failed), "due to signal"
		log.Stderr += driverError(c, "unable to execute command: "+capitalized(result.Signal.String()))
	case status == 1 && (job.IsCompile() || strings.HasPrefix(job.Tool(), "clang") && !job.Has("--linker-path=*")):
		// Clang's own messages are enough.
		return log, family.Exited(status)
	}
	log.Stderr += driverError(c, toolName(job)+" command failed "+cause+" (use -v to see invocation)")
	return log, family.Exited(status)
}

func driverError(c Command, message string) string {
	if c.Colour {
		return family.CompilerName(c.Words) + ": \x1b[0;1;31merror: \x1b[0m\x1b[1m" + message + "\x1b[0m\n"
	}
	return family.CompilerName(c.Words) + ": error: " + message + "\n"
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
