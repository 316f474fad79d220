package clang

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/model/finding"
)

// Under -fproc-stat-report, clang's driver reports the time and memory of each job that it runs. twincc runs them in its place.

// statisticsFile returns where the report goes, which is "" for the standard output, and whether one is wanted.
func (c Command) statisticsFile() (path string, isWanted bool) {
	isWanted = c.Args.Has("-fproc-stat-report", "-fproc-stat-report=*")
	if _, isSet := os.LookupEnv("CC_PRINT_PROC_STAT"); isSet {
		path, isWanted = os.Getenv("CC_PRINT_PROC_STAT_FILE"), true
	}
	return cmp.Or(c.Args.Value("-fproc-stat-report=*"), path), isWanted
}

// withStatistics returns an executor that reports on each job, if that is wanted. Each line names the output that the job is for.
func (c Command) withStatistics(exec action.Executor, output string) action.Executor {
	path, isWanted := c.statisticsFile()
	if !isWanted || c.Explaining {
		return exec
	}
	return action.Func(func(ctx context.Context, a action.Action) (action.Result, error) {
		r, err := exec.Run(ctx, a)
		if err != nil {
			return r, err
		}
		// Clang too only says so, and goes on.
		if err := writeStatistics(path, filepath.Base(a.Args[0]), output, r); err != nil {
			fmt.Fprintln(os.Stderr, "twincc: warning: cannot write the report of -fproc-stat-report:", finding.Printable(err.Error()))
		}
		return r, nil
	})
}

func writeStatistics(path, program, output string, r action.Result) error {
	if path == "" {
		milliseconds := func(d time.Duration) float64 { return d.Seconds() * 1000 }
		_, err := fmt.Printf("%s: output=%s, total=%.3f ms, user=%.3f ms, mem=%d Kb\n", program, output, milliseconds(r.CPU), milliseconds(r.UserCPU), r.Peak>>10)
		return err
	}
	// The commands of a whole build may append to one file.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	escaper := strings.NewReplacer(`"`, `\"`, `\`, `\\`, `$`, `\$`)
	_, err = fmt.Fprintf(file, "\"%s\",\"%s\",%d,%d,%d\n", escaper.Replace(program), escaper.Replace(output), r.CPU.Microseconds(), r.UserCPU.Microseconds(), r.Peak>>10)
	return cmp.Or(err, file.Close())
}
