package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/explain"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/executor/cache/store"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/testkit/fake"
)

// story is a family whose unit does as it is told. Read runs one action, which reads the source.
type story struct {
	findings                []finding.Finding
	readErr, emitErr        error
	output, unchangedOutput string

	work   family.Work
	source string
}

func (s *story) Read(ctx context.Context) (*entity.Unit, error) {
	_, err := s.work.Exec.Run(ctx, action.Action{Name: "read", Args: []string{"stand-in-compiler"}, Reads: action.Reads{Files: []string{s.source}}})
	return &entity.Unit{}, cmp.Or(err, s.readErr)
}
func (s *story) Witness(context.Context, int) agree.Witness { return nil }
func (s *story) Resolve(context.Context, []*agree.Pairing) ([]finding.Finding, error) {
	return s.findings, nil
}
func (s *story) Annotate(context.Context, []finding.Finding) (*family.HostCode, error) {
	return nil, nil
}
func (s *story) Emit(context.Context) ([]byte, error) { return []byte(s.output), s.emitErr }
func (s *story) EmitUnchanged(context.Context) ([]byte, error) {
	return []byte(s.unchangedOutput), nil
}
func (s *story) Contract(context.Context) (explain.Contract, error) { return explain.Contract{}, nil }
func (s *story) Report() family.Report {
	return family.Report{Log: family.Log{Stderr: "said " + s.source + "\n"}, Headers: []string{s.source}}
}

// rig runs commands on stories, in a folder of its own and with one cache.
type rig struct {
	t       *testing.T
	exec    fake.Executor
	options Options
	linked  bool
}

func newRig(t *testing.T) *rig {
	t.Chdir(t.TempDir())
	t.Setenv("TMPDIR", t.TempDir())
	r := &rig{t: t, options: Options{Cache: &store.Config{Dir: t.TempDir(), MaxBytes: 1 << 30}}}
	r.write("0.cu", "zero")
	r.write("1.cu", "one")
	return r
}

func (r *rig) write(path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

// run returns the exit status and the messages. The sources are 0.cu, 1.cu and so on.
func (r *rig) run(stories ...story) (int, string) {
	p := &family.Plan{Link: func(context.Context) (family.Log, error) {
		r.linked = true
		return family.Log{}, nil
	}}
	for i, s := range stories {
		name := strconv.Itoa(i)
		p.Sources = append(p.Sources, family.Source{
			Path: name + ".cu", Output: name + ".o", Flags: []string{"-O2"},
			Dependencies: func(report family.Report) action.File {
				return action.File{Path: name + ".d", Data: []byte(strings.Join(report.Headers, " "))}
			},
			Compile: func(context.Context, family.Work, family.Purpose) ([]byte, family.Log, error) {
				return []byte(s.unchangedOutput), family.Log{Stderr: "said " + name + ".cu\n"}, nil
			},
			Begin: func(work family.Work) family.Unit {
				unit := s
				unit.work, unit.source = work, name+".cu"
				return &unit
			},
		})
	}
	var messages strings.Builder
	e := newEngine([]string{"compiler"}, r.options)
	e.stdout, e.stderr, e.Colour, r.linked = &messages, &messages, false, false
	status, _ := e.invoke(r.options, func(ctx context.Context) error {
		e.runner = &r.exec
		_, err := e.build(ctx, func(context.Context, *family.Command, action.Executor) (*family.Plan, error) { return p, nil })
		return err
	})
	return status, messages.String()
}

// expect takes "" for a file that must not exist.
func (r *rig) expect(path, want string) {
	r.t.Helper()
	if got, err := os.ReadFile(path); string(got) != want || want == "" && err == nil {
		r.t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

var split = []finding.Finding{{ID: finding.LayoutMismatch, Message: "split"}}

func TestAHitRunsNothingAndReplaysEverything(t *testing.T) {
	r := newRig(t)
	_, cold := r.run(story{output: "first"})
	if ran := r.exec.Take(); len(ran) != 1 || !r.linked {
		t.Fatalf("a cold compile ran %q, and linked: %v", fake.Names(ran), r.linked)
	}
	os.Remove("0.d")
	if status, warm := r.run(story{output: "second"}); status != 0 || warm != cold || len(r.exec.Take()) > 0 {
		t.Errorf("a warm one ended with %d and said %q, want %q and no action", status, warm, cold)
	}
	r.expect("0.o", "first")
	r.expect("0.d", "0.cu")
	r.write("0.cu", "edited")
	r.run(story{output: "third"})
	r.expect("0.o", "third")
}

func TestARefusalLeavesNoObjectWhateverWasCachedUnderAnotherPolicy(t *testing.T) {
	r := newRig(t)
	r.options.Warn = []finding.ID{finding.LayoutMismatch}
	if status, said := r.run(story{findings: split, output: "object"}); status != 0 || !strings.Contains(said, "warning: split") {
		t.Errorf("under --warn: %d and %q", status, said)
	}
	r.expect("0.o", "object")
	r.options.Warn = nil
	if status, said := r.run(story{findings: split, output: "object"}); status != 1 || !strings.Contains(said, "error: split") || r.linked {
		t.Errorf("without: %d and %q", status, said)
	}
	r.expect("0.o", "")
}

func TestOnlyAnUnverifiableSourceIsBuiltUnchanged(t *testing.T) {
	r := newRig(t)
	status, said := r.run(story{readErr: family.Unverifiable("it is odd"), output: "ours", unchangedOutput: "plain"})
	if status != 0 || !strings.Contains(said, "because it is odd [unverified]") {
		t.Errorf("got %d and %q", status, said)
	}
	r.expect("0.o", "plain")
	r.options.Cache = nil
	if status, said = r.run(story{readErr: errors.New("a pass died"), unchangedOutput: "plain"}); status != 1 || !strings.Contains(said, "a pass died") {
		t.Errorf("got %d and %q", status, said)
	}
	r.expect("0.o", "")
}

func TestTheFirstSourceThatFailsIsTheLast(t *testing.T) {
	r := newRig(t)
	r.options.Cache = nil
	if status, said := r.run(story{emitErr: family.Exited(3)}, story{output: "later"}); status != 3 || said != "said 0.cu\n" || r.linked {
		t.Errorf("got %d and %q", status, said)
	}
	r.expect("1.o", "")
	if status, said := r.run(story{output: "earlier"}, story{findings: split}); status != 1 || !strings.HasPrefix(said, "said 0.cu\nsaid 1.cu\n") {
		t.Errorf("got %d and %q", status, said)
	}
	r.expect("0.o", "earlier")
}

func TestVerifyingFindsAStaleHitAndOtherCode(t *testing.T) {
	r := newRig(t)
	r.options.Verify = true
	if status, said := r.run(story{output: "code", unchangedOutput: "code"}); status != 0 {
		t.Fatalf("equal runs gave %d and %q", status, said)
	}
	status, said := r.run(story{output: "newer", unchangedOutput: "other"})
	if status != 1 || !strings.Contains(said, "without its cache, the object has other bytes") || !strings.Contains(said, "plain compiler, the host's code") {
		t.Errorf("got %d and %q", status, said)
	}
}
