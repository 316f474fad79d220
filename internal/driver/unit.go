package driver

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/agree"
	"github.com/twincc/twincc/internal/atomicfile"
	"github.com/twincc/twincc/internal/depfile"
	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/finding"
	"github.com/twincc/twincc/internal/plan"
	"github.com/twincc/twincc/internal/unitid"
)

// unit is the state of one source file on its way through the pipeline.
type unit struct {
	*session
	planned *plan.Unit
	ordinal int
	// source is the file's name in messages.
	source string
	// jobs are the planned ones, but the last writes to staged in place of output.
	jobs           []plan.Job
	output, staged string
	logs           []jobLog

	// passes holds the host and the devices, in the plan's order.
	passes   []*pass
	host     *pass
	devices  []*pass
	pairings []*agree.Pairing
	// hostMutex guards the host's IR while the devices are paired.
	hostMutex sync.Mutex
	// unrepairable holds, by job, the devices whose later stages rejected a repair, and what they said.
	unrepairable sync.Map

	id       string
	findings []finding.Finding

	caching
}

func newUnit(s *session, planned *plan.Unit, ordinal int) *unit {
	u := &unit{session: s, planned: planned, ordinal: ordinal, source: planned.Source, jobs: slices.Clone(planned.Jobs)}
	if u.source == "-" {
		u.source = stdinName
	}
	keepLastWriters(u.jobs)
	last := len(u.jobs) - 1
	u.output = u.jobs[last].Output()
	u.staged = s.tempFile(filepath.Ext(u.output))
	u.jobs[last] = u.jobs[last].WithOutput(u.staged)
	return u
}

// prepare sets up the passes afresh.
func (u *unit) prepare() error {
	u.logs, u.passes, u.devices, u.findings = make([]jobLog, len(u.jobs)), nil, nil, nil
	for index := range u.jobs {
		if index != u.planned.Host && !slices.Contains(u.planned.Devices, index) {
			continue
		}
		p, err := newPass(u, index)
		if err != nil {
			return err
		}
		if u.passes = append(u.passes, p); index == u.planned.Host {
			u.host = p
		} else {
			u.devices = append(u.devices, p)
		}
	}
	return nil
}

func (u *unit) model() *entity.Unit {
	model := &entity.Unit{Source: u.source, Host: u.host.survey.Side}
	for _, device := range u.devices {
		model.Devices = append(model.Devices, device.survey.Side)
	}
	return model
}

func (u *unit) linkage() agree.Linkage {
	device := u.devices[0].job
	relocatable := device.Has("-fgpu-rdc")
	return agree.Linkage{Relocatable: relocatable, PTX: makesPTX(device), ASCII: !relocatable}
}

// derivesID reports whether the unit id is ours to choose.
func (s *session) derivesID() bool {
	return !s.args.Has("-cuid=*") && cmp.Or(s.args.Value("-fuse-cuid=*"), "hash") == "hash"
}

func (u *unit) deriveID() string {
	basis := unitid.Basis{Source: u.source, Output: u.output, Anchor: unitid.Anchor(u.host.product)}
	if u.args.Links() {
		basis.Output, basis.Ordinal = u.args.Value("-o*"), u.ordinal
	}
	for _, e := range u.host.survey.Side.Entities {
		basis.Registered = append(basis.Registered, e.Source.Emitted)
	}
	if basis.Anchor == "" {
		basis.Files = userHeaders(u.host.job, u.host.headers)
		// Adding a GPU must not rename what the others have built.
		basis.Macros = slices.DeleteFunc(u.host.job.Values("-D*"), func(macro string) bool {
			return strings.HasPrefix(macro, "__CUDA_ARCH_LIST__")
		})
	}
	return unitid.Derive(basis)
}

func userHeaders(job plan.Job, headers []string) []string {
	search := job.SearchPath()
	return slices.DeleteFunc(slices.Clone(headers), func(header string) bool {
		return header != job.Input() && search.IsSystem(header)
	})
}

func (u *unit) showID(text string) string { return strings.ReplaceAll(text, unitid.Placeholder, u.id) }

// withID puts the unit's id in the names that findings show.
func (u *unit) withID(findings []finding.Finding) []finding.Finding {
	rewriteFindings(findings, u.showID)
	return findings
}

func rewriteFindings(findings []finding.Finding, rewrite func(string) string) {
	for i := range findings {
		f := &findings[i]
		f.Position.File, f.Message = rewrite(f.Position.File), rewrite(f.Message)
		for n := range f.Notes {
			note := &f.Notes[n]
			note.Position.File, note.Message = rewrite(note.Position.File), rewrite(note.Message)
		}
	}
}

// outcome is all that a compile gives the user.
type outcome struct {
	Log      jobLog
	Findings []finding.Finding
	Output   []byte
	// Headers are the files that any side read. If there are none, clang has written the dependency file itself.
	Headers []string
}

func (u *unit) outcome(output []byte) outcome {
	o := outcome{Log: joinLogs(u.logs), Findings: u.findings, Output: output}
	if len(u.passes) == 0 {
		return o
	}
	seen := map[string]bool{}
	// The host's come first, so that the list is clang's own where the sides read the same files.
	for _, p := range append([]*pass{u.host}, u.devices...) {
		for _, header := range p.headers {
			if !seen[header] {
				seen[header], o.Headers = true, append(o.Headers, header)
			}
		}
	}
	return o
}

// deliver prints a compile's messages and, unless it failed, writes its files.
func (u *unit) deliver(ctx context.Context, o outcome, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	o.Log.print()
	u.print(o.Findings)
	if failure == nil {
		failure = u.writeDependencies(o.Headers)
	}
	if failure != nil {
		removeOutput(u.output)
		return failure
	}
	return atomicfile.Write(u.output, o.Output)
}

func (u *unit) writeDependencies(headers []string) error {
	at := slices.IndexFunc(u.jobs, func(job plan.Job) bool { return job.IsCompile() && job.Has("-dependency-file") })
	if at < 0 || len(headers) == 0 {
		return nil
	}
	job := u.jobs[at]
	if !job.Has("-sys-header-deps") {
		headers = userHeaders(job, headers)
	}
	rule := depfile.Format(job.Values("-MT"), headers, u.planned.Source, job.Has("-MP"))
	return atomicfile.Write(job.Value("-dependency-file"), []byte(rule))
}

// withoutID turns a final name back into the front end's.
func (u *unit) withoutID(name string) string {
	return strings.ReplaceAll(name, u.id, unitid.Placeholder)
}
