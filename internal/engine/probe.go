package engine

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/toolchain"
	"github.com/twincc/twincc/internal/engine/verify"
	"github.com/twincc/twincc/internal/model/finding"
)

// probe finds out which mechanisms work with a toolchain, by taking its samples through the pipeline.
type probe struct {
	*engine
	id toolchain.Identity
	// folder holds the samples' source, and what the compiler makes of it.
	folder string
	exec   *observer
	found  toolchain.Toolchain
	// ranBackEnd is set once one has succeeded, such as cicc's optimizer.
	ranBackEnd atomic.Bool
}

// probe tries a toolchain. Unless it is to be thorough, it stops once it knows the toolchain's own flags.
// If a process is killed on the way, that says nothing about the toolchain, and is an error.
func (e *engine) probe(ctx context.Context, id toolchain.Identity, thorough bool) (toolchain.Toolchain, error) {
	defer e.Trace.Span("probe "+id.Name, nil)()
	// A source in the command's own temporary folder would be taken for an intermediate file.
	folder := action.NewTemp(func() {})
	defer folder.Remove()
	p := &probe{engine: e, id: id, folder: folder.Dir, found: toolchain.Known(id)}
	p.exec = &observer{next: action.Func(p.run), source: id.Name}
	if err := cmp.Or(e.Temp.Make(), folder.Make(), os.WriteFile(p.sourcePath(), id.Language.Source(), 0o600)); err != nil {
		return p.found, err
	}
	if p.tryCorrectSample(ctx) && thorough {
		p.tryRepairs(ctx)
		p.tryChecks(ctx)
	}
	return p.found, cmp.Or(ctx.Err(), p.exec.interruption())
}

// run runs an action with the variables that hold flags empty, unless it sets them.
func (p *probe) run(ctx context.Context, a action.Action) (action.Result, error) {
	for _, name := range p.id.FlagVariables {
		a.Env = append([]string{name + "="}, a.Env...)
	}
	result, err := p.runner.Run(ctx, a)
	if a.Kind == action.BackEnd && err == nil && !result.Failed() {
		p.ranBackEnd.Store(true)
	}
	return result, err
}

func (p *probe) sourcePath() string {
	return filepath.Join(p.folder, "twincc-probe"+string(p.id.Language))
}

func (p *probe) turnOff(m toolchain.Mechanism, why string) {
	why = strings.ReplaceAll(strings.ReplaceAll(why, p.folder+"/", ""), p.Temp.Dir+"/", "")
	p.found.Off = append(p.found.Off, toolchain.Failure{Mechanism: m, Why: why})
}

// tryCorrectSample reports whether a correct file comes out as the plain compiler's.
func (p *probe) tryCorrectSample(ctx context.Context) bool {
	object := filepath.Join(p.folder, "plain.o")
	result, err := p.exec.Run(ctx, action.Action{Name: "probe", Args: slices.Concat(p.id.Command, []string{"-c", p.sourcePath(), "-o", object})})
	if err != nil || result.Failed() {
		p.found.Untried = strings.ReplaceAll("it fails on a small correct file: "+action.FirstError(result.Stderr), p.folder+"/", "")
		return false
	}
	written, _ := os.ReadDir(p.folder)
	source, problem := p.compareWithPlain(ctx)
	speedUp := toolchain.BriefDebugInfo
	if p.id.HasCicc {
		speedUp = toolchain.SplitCicc
		// If a half fails, cicc runs whole, and the object is right all the same.
		if problem == "" && !p.ranBackEnd.Load() {
			p.turnOff(speedUp, "it does not compile a small file that way")
		}
	}
	if problem != "" && p.found.Has(speedUp) {
		p.turnOff(speedUp, problem)
		source, problem = p.compareWithPlain(ctx)
	}
	if problem != "" {
		p.found = toolchain.Known(p.id)
		p.turnOff(toolchain.Steps, problem)
		return false
	}
	// If the compiler wrote more than the object, any of its new flags may be why.
	if len(written) == len([]string{p.sourcePath(), object}) {
		p.found.OwnFlags = slices.DeleteFunc(source.Unknown, func(f toolchain.Flag) bool { return !p.mayBeCompilersOwn(f) })
	}
	return true
}

// compareWithPlain returns the correct sample as it was planned, and the first thing that is wrong with twincc's compile of it.
func (p *probe) compareWithPlain(ctx context.Context) (family.Source, string) {
	source, outcome, err := p.compileSample(ctx)
	if problem := problemWith(outcome, err); problem != "" {
		return source, problem
	}
	plain, err := p.compilePlainly(ctx, source, p.exec)
	if err != nil {
		return source, err.Error()
	}
	if differences, _ := verify.FromPlain(runOf(source, outcome, nil), plain, outcome.Findings, p.Temp); len(differences) > 0 {
		return source, "compared with the plain compiler, " + differences[0]
	}
	return source, ""
}

// tryRepairs requires an object in which every registered name is defined. The plain compiler's is not one.
func (p *probe) tryRepairs(ctx context.Context) {
	source, outcome, err := p.compileSample(ctx, toolchain.RepairSample)
	if err == nil {
		var audited []finding.Finding
		audited, _, err = p.audit(source, outcome.Output)
		outcome.Findings = append(outcome.Findings, audited...)
	}
	switch problem := problemWith(outcome, err); {
	case problem != "":
		p.turnOff(toolchain.Repairs, problem)
	case len(outcome.Findings) == 0:
		p.turnOff(toolchain.Repairs, "a renumbered lambda goes unseen")
	}
}

func (p *probe) tryChecks(ctx context.Context) {
	_, outcome, _ := p.compileSample(ctx, toolchain.RefusalSample)
	for _, check := range p.id.Language.Checks() {
		if !slices.ContainsFunc(outcome.Findings, func(f finding.Finding) bool { return f.ID == check.Finding }) {
			p.turnOff(check.Mechanism, "a known "+string(check.Finding)+" goes unseen")
		}
	}
}

// compileSample takes a sample through the pipeline, with no cache, no fall-back and the default policy.
func (p *probe) compileSample(ctx context.Context, flags ...string) (family.Source, compiled, error) {
	words := slices.Concat(p.id.Command, flags, []string{"-c", p.sourcePath(), "-o", filepath.Join(p.folder, "probe.o")})
	sample := newEngine(words, Options{})
	sample.Temp, sample.Trace, sample.Colour = p.Temp, p.Trace, false
	sample.Getenv = func(name string) string {
		if slices.Contains(p.id.FlagVariables, name) {
			return ""
		}
		return os.Getenv(name)
	}
	planner := sample.planner()
	if planner == nil {
		return family.Source{}, compiled{}, family.ErrNothingToAgree
	}
	planned, err := planner(ctx, sample.Command, p.exec)
	if err != nil {
		return family.Source{}, compiled{}, err
	}
	source := planned.Sources[0]
	if source.Begin == nil {
		return source, compiled{}, source.NoSteps
	}
	outcome, err := sample.newTranslation(source, p.found, p.exec, nil).inSteps(ctx)
	return source, outcome, err
}

// problemWith says why a compile did not end with an object and with no finding but repairs, or returns "".
func problemWith(o compiled, err error) string {
	switch at := slices.IndexFunc(o.Findings, func(f finding.Finding) bool { return f.ID != finding.Repaired }); {
	case at >= 0:
		return o.Findings[at].Message
	case family.HasExited(err):
		return action.FirstError([]byte(o.Log.Stderr))
	case err != nil:
		return err.Error()
	}
	return ""
}
