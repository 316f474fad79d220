package driver

import (
	"bytes"
	"context"
	"os"
	"slices"

	"github.com/twincc/twincc/internal/atomicfile"
	"github.com/twincc/twincc/internal/plan"
)

// keepLastWriters is for side files that clang has every pass write under one name. Its
// passes run in turn, so the last one's stays; ours run at once, so the others must not write.
func keepLastWriters(jobs []plan.Job) {
	for _, flag := range []string{"-serialize-diagnostic-file", "-stack-usage-file", "-coverage-notes-file=*", "-stats-file=*"} {
		for i, job := range jobs {
			path := job.Value(flag)
			if path != "" && slices.ContainsFunc(jobs[i+1:], func(later plan.Job) bool { return later.Value(flag) == path }) {
				jobs[i] = job.Without(flag).With(plan.Spell(flag, os.DevNull)...)
			}
		}
	}
}

// writeDatabase has clang write the compilation database entries of -MJ, which it does not do when it only prints a plan.
func (s *session) writeDatabase(ctx context.Context) error {
	path := s.args.Value("-MJ*")
	if path == "" {
		return nil
	}
	if _, err := s.runner.Run(ctx, "database", withFlags(s.command, "-fdriver-only"), nil); err != nil {
		return err
	}
	entries, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, bytes.ReplaceAll(entries, []byte(`, "-fdriver-only"`), nil))
}
