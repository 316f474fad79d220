package driver

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/cache"
	"github.com/twincc/twincc/internal/inputs"
	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/plan"
)

// emitted is the result of a front end.
type emitted struct {
	jobs.Result
	ir      []byte
	Headers []string
	// FromPreamble is set if a preamble stood in for some of the headers.
	FromPreamble bool
	// Precompiled are those of them that are no system headers.
	Precompiled  []string
	NamedByDebug []string
}

// Bulk implements cache.Bulky.
func (e *emitted) Bulk() *[]byte { return &e.ir }

// emitIR runs a front end, unless the cache has its result.
func (p *pass) emitIR(ctx context.Context, job plan.Job, edits sourceEdits) (emitted, error) {
	// A temporary input was made from sources that another front end has accounted for.
	if p.cache == nil || p.uncached != "" || p.history.Source == "" || strings.HasPrefix(job.Input(), p.temp) {
		return p.runIR(ctx, job, edits)
	}
	cwd, _ := os.Getwd()
	name := "front end " + p.name
	q := cache.Query{Key: cache.KeyOf(stepKey{
		Stage: cache.FrontEnd, Job: p.withoutTemporaries(job.WithOutput("")), Environment: toolEnvironment(),
		Inputs: []inputs.Digest{p.cache.Disk.Digest(p.source)}, Folder: cwd, Edits: edits,
	})}
	var out emitted
	if p.recall(cache.FrontEnd, name, q, &out) && (!out.FromPreamble || !p.shunsPreambles) {
		p.usedPreamble.CompareAndSwap(false, out.FromPreamble)
		return out, nil
	}
	out, read, err := p.runWithPreamble(ctx, job, edits)
	if err == nil && read == nil {
		if out, err = p.runIR(ctx, job, edits); err == nil {
			read = p.sourceEvidence(job, out.Headers, nil)
		}
	}
	if err == nil && !out.Failed() {
		p.keep(name, q, read, new(out))
	}
	return out, err
}

// sourceEvidence covers a front end that has read these files: for a source, or else for the preamble of a cut.
func (s *session) sourceEvidence(job plan.Job, sources []string, c *cut) evidence {
	return func() ([]*inputs.Snapshot, error) {
		defer s.span("record inputs", nil)()
		search := job.SearchPath()
		compile := inputs.Compile{
			Sources: sources, Folders: slices.Concat(search.User, search.System),
			Text: strings.Join(job.Values("-D*"), "\n"), FixedClock: job.Has("-source-date-epoch"), Shared: c != nil,
		}
		if c != nil {
			compile.Text += "\n" + c.Text()
			compile.Folders = append(compile.Folders, filepath.Dir(c.header))
		} else {
			// These are sought first in the folder where the command runs.
			compile.Folders, compile.Names = append(compile.Folders, "."), job.Values("-include", "-imacros")
		}
		snapshot, err := s.cache.Disk.RecordCompile(compile)
		if err != nil {
			return nil, err
		}
		tools, err := s.toolEvidence(job)()
		return append([]*inputs.Snapshot{snapshot}, tools...), err
	}
}
