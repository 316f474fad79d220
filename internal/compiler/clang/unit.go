package clang

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/unitid"
)

// Unit is the jobs of one source file. A family adds what happens between them.
type Unit struct {
	Command
	family.Work
	Planned *plan.Unit
	// Source is the file's name in messages.
	Source string
	// Jobs are the planned ones, but the last writes to Staged in place of the user's output.
	Jobs   []plan.Job
	Staged string
	// Passes holds the host and the devices, in the plan's order. Prepare sets them.
	Passes  []*Pass
	Host    *Pass
	Devices []*Pass

	// cachesSources is set if the result of a front end can be replayed.
	cachesSources bool
	links         bool
	release       int
	ordinal       int
	output        string
	stdin         []byte
	logs          []jobLog
	// ownHeaders are those that are not the system's. It is nil unless the dependency file lists only these.
	ownHeaders map[string]bool
}

func (p *planner) newUnit(source family.Source, planned *plan.Unit, ordinal int, work family.Work) *Unit {
	u := &Unit{
		Command: p.Command, Work: work, Planned: planned, Source: source.Path, Jobs: slices.Clone(planned.Jobs),
		Staged: p.Temp.Path(filepath.Ext(source.Output)), cachesSources: source.WhyUncacheable(work.Toolchain) == "",
		links: p.links, release: source.Toolchain.ClangRelease, ordinal: ordinal, output: source.Output, stdin: p.stdin,
		logs: make([]jobLog, len(planned.Jobs)),
	}
	cc1.KeepLastWriters(u.Jobs)
	last := len(u.Jobs) - 1
	u.Jobs[last] = u.Jobs[last].WithOutput(u.Staged)
	return u
}

// Prepare sets up the passes.
func (u *Unit) Prepare() error {
	if err := u.makeFolders(); err != nil {
		return err
	}
	for index := range u.Jobs {
		if index != u.Planned.Host && !slices.Contains(u.Planned.Devices, index) {
			continue
		}
		p, err := newPass(u, index)
		if err != nil {
			return err
		}
		u.Passes = append(u.Passes, p)
		if index == u.Planned.Host {
			u.Host = p
		} else {
			u.Devices = append(u.Devices, p)
		}
	}
	return nil
}

// makeFolders makes the temporary folders that the compiler's driver made, and removed after it printed the plan.
func (u *Unit) makeFolders() error {
	for _, job := range u.Jobs {
		for _, path := range append(job.Values("-fsycl-int-header=*"), job.Output()) {
			if !u.Temp.Holds(path) {
				continue
			}
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				return err
			}
		}
	}
	return nil
}

// Action describes one of the unit's jobs, or one that was derived from it.
func (u *Unit) Action(name string, job plan.Job) action.Action {
	a := cc1.Action(name, job, u.Temp)
	a.LocatesErrors = job.IsCompile()
	if job.IsCompile() && job.Input() == "-" {
		a.Stdin = u.stdin
	}
	return a
}

// WithWholeBacktraces makes a compile's errors name every instantiation that led to them.
func (u *Unit) WithWholeBacktraces(job plan.Job) plan.Job {
	// Each release of clang -cc1 accepts only one of the two forms.
	const firstWithJoinedValue = 17
	if 0 < u.release && u.release < firstWithJoinedValue {
		return job.With("-ftemplate-backtrace-limit", "0")
	}
	return job.With("-ftemplate-backtrace-limit=0")
}

// Record makes a result the log of the job at an index. The error is its exit status.
func (u *Unit) Record(index int, result action.Result) (err error) {
	u.logs[index], err = logOf(u.Command, u.Jobs[index], result)
	return err
}

// Messages returns what the job at an index has printed.
func (u *Unit) Messages(index int) []byte { return []byte(u.logs[index].Stderr) }

// WasInterrupted reports whether the job at an index was killed, or ran out of memory or disk.
func (u *Unit) WasInterrupted(index int) bool { return u.logs[index].interrupted }

// Checkpoint returns a function that forgets the messages from now on.
func (u *Unit) Checkpoint() (rollBack func()) {
	logs := slices.Clone(u.logs)
	return func() { copy(u.logs, logs) }
}

// usePlaceholderID gives the jobs a unit id as long as twincc's, since one of another length would move code.
func (u *Unit) usePlaceholderID() {
	for i, job := range u.Jobs {
		if u.Args.DerivesID() && job.IsCompile() && job.Has("-cuid=*") {
			u.Jobs[i] = job.Without("-cuid=*").With(unitid.PlaceholderFlag)
		}
	}
}

// EmitUnchanged implements family.Unit. It runs the jobs as clang's driver would.
func (u *Unit) EmitUnchanged(ctx context.Context) ([]byte, error) {
	clear(u.logs)
	u.Passes = nil
	if err := u.makeFolders(); err != nil {
		return nil, err
	}
	for i, job := range u.Jobs {
		if err := u.runLogged(ctx, i, u.Action(job.Tool(), job)); err != nil {
			return nil, err
		}
	}
	return os.ReadFile(u.Staged)
}

// Output ends a family's Emit, once every job has run.
func (u *Unit) Output(ctx context.Context) ([]byte, error) {
	if err := u.findUserHeaders(ctx); err != nil {
		return nil, err
	}
	return os.ReadFile(u.Staged)
}

func (u *Unit) runLogged(ctx context.Context, index int, a action.Action) error {
	result, err := u.Exec.Run(ctx, a)
	if err != nil {
		return err
	}
	return u.Record(index, result)
}

// Report implements family.Unit.
func (u *Unit) Report() family.Report {
	r := family.Report{Log: join(u.logs)}
	if len(u.Passes) == 0 {
		return r
	}
	seen := map[string]bool{}
	// The host's come first, so that the list is clang's own where the sides read the same files.
	for _, p := range append([]*Pass{u.Host}, u.Devices...) {
		for _, header := range p.Headers {
			if !seen[header] {
				seen[header], r.Headers = true, append(r.Headers, header)
			}
		}
	}
	for i, header := range r.Headers {
		if u.ownHeaders != nil && !u.ownHeaders[header] {
			r.SystemHeaders = append(r.SystemHeaders, i)
		}
	}
	return r
}

// IDBasis is what the unit id rests on in every family. The anchor may be empty.
func (u *Unit) IDBasis(anchor string) unitid.Basis {
	if u.links {
		return unitid.Basis{Source: u.Source, Output: u.Args.Value("-o*"), Ordinal: u.ordinal, Anchor: anchor}
	}
	return unitid.Basis{Source: u.Source, Output: u.output, Anchor: anchor}
}
