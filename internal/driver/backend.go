package driver

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/cache"
	"github.com/twincc/twincc/internal/elfpatch"
	"github.com/twincc/twincc/internal/footer"
	"github.com/twincc/twincc/internal/inputs"
	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/llvmir"
	"github.com/twincc/twincc/internal/plan"
	"github.com/twincc/twincc/internal/preamble"
	"github.com/twincc/twincc/internal/unitid"
)

// runBackEnds runs the rest of the unit's jobs, each as soon as its inputs exist.
func (u *unit) runBackEnds(ctx context.Context) error {
	written := newLatches(len(u.jobs))
	return jobs.InOrder(ctx, len(u.jobs), func(ctx context.Context, i int) error {
		awaitInputs := func() error { return written.wait(ctx, u.planned.Needs(i)...) }
		if at := slices.IndexFunc(u.passes, func(p *pass) bool { return p.index == i }); at >= 0 {
			return u.blameRepair(i, u.passes[at].runBackEnd(ctx, awaitInputs, func() { written.open(i) }))
		}
		job := u.jobs[i]
		if job.Has("-E") {
			// This one only leaves a file for -save-temps. A front end has said what it would.
			job = quietly(job).Without(dependencyFlags...)
		}
		if err := awaitInputs(); err != nil {
			return err
		}
		if err := u.runTool(ctx, i, job); err != nil {
			return u.blameRepair(i, err)
		}
		written.open(i)
		return nil
	})
}

// runBackEnd compiles the pass's repaired IR. It calls finished once the output is there.
func (p *pass) runBackEnd(ctx context.Context, awaitInputs func() error, finished func()) error {
	edits, planned := p.irEdits(), p.jobs[p.index]
	holders := p.placeholders()
	if !canPatch(planned) {
		if err := awaitInputs(); err != nil {
			return err
		}
		for _, g := range holders {
			contents, _ := g.Bytes()
			placeholder := strings.TrimSuffix(contents, "\x00")
			code, err := os.ReadFile(p.embedded[placeholder])
			if err != nil {
				return err
			}
			edits.Bytes[g.Name] = string(code) + contents[len(placeholder):]
		}
		holders = nil
	}
	ir, err := p.rewrite(edits)
	if err != nil {
		return err
	}
	if p.needsWholeJob(planned, edits, ir) {
		if err = p.runWholeJob(ctx, planned); err == nil {
			finished()
		}
		return err
	}
	generated, err := p.generate(ctx, planned, ir)
	if err != nil {
		return err
	}
	if !generated.Failed() {
		if makesPTX(planned) {
			generated.Output = tidyPTX(generated.Output, planned)
		}
		if err := p.embed(generated.Output, holders, awaitInputs); err != nil {
			return err
		}
		finished()
	}
	return p.backEndMessages(ctx, generated)
}

// canPatch reports whether a job's output is an ELF object in which nothing depends on the size of the GPUs' code.
func canPatch(job plan.Job) bool {
	triple := job.Value("-triple")
	is64BitLittle := slices.ContainsFunc([]string{"x86_64-", "aarch64-", "powerpc64le-", "riscv64-"}, func(arch string) bool {
		return strings.HasPrefix(triple, arch)
	})
	return is64BitLittle && strings.Contains(triple, "-linux") && job.Has("-emit-obj") &&
		!job.Has("-fsanitize=*", "-ffat-lto-objects", "-fembed-bitcode*", "-fpass-plugin=*")
}

// placeholders finds the constants that stand for the GPUs' code. A file with no kernel may have none.
func (p *pass) placeholders() []*llvmir.Global {
	var holders []*llvmir.Global
	for _, g := range p.product.Globals {
		if g.IsFunction() || len(p.embedded) == 0 {
			continue
		}
		if contents, ok := g.Bytes(); ok && g.Section() != "" && p.embedded[strings.TrimSuffix(contents, "\x00")] != "" {
			holders = append(holders, g)
		}
	}
	return holders
}

// embed writes the pass's output, with the GPUs' code in place of each placeholder.
func (p *pass) embed(object []byte, holders []*llvmir.Global, awaitInputs func() error) error {
	for _, g := range holders {
		if err := awaitInputs(); err != nil {
			return err
		}
		contents, _ := g.Bytes()
		placeholder := strings.TrimSuffix(contents, "\x00")
		code, err := os.ReadFile(p.embedded[placeholder])
		if err != nil {
			return err
		}
		// The optimizer drops the constant if nothing registers it.
		if !bytes.Contains(object, []byte(placeholder)) {
			continue
		}
		if object, err = elfpatch.Replace(object, []byte(placeholder), code); err != nil {
			return fmt.Errorf("%s: embedding device code: %w", p.source, err)
		}
	}
	return os.WriteFile(p.jobs[p.index].Output(), object, 0o666)
}

// irEdits collects the repairs, and undoes what twincc's own flags and footer left in the IR.
func (p *pass) irEdits() llvmir.Edits {
	edits := p.survey.Edits(p.product)
	edits.Hoist = preamble.Displaced(p.product)
	edits.Contract = fusesEverywhere(p.jobs[p.index])
	if p.debugNeed() == noDebug {
		stripping := p.product.Stripping(p.namedByDebug)
		edits.StripDebug, edits.Postpone = true, stripping.Postpone
		maps.Copy(edits.Remove, stripping.Remove)
	}
	for _, g := range p.product.Globals {
		if strings.Contains(g.Name, footer.Keeper) {
			edits.Remove[g.Name] = true
		}
	}
	if p == p.host {
		unitid.ReplaceModuleID(p.product, edits, p.id)
	} else if filepath.IsAbs(p.source) && !p.job.Has("-flto=thin") {
		// Device bitcode ends up in the object, and would carry the checkout's path there.
		edits.SourceName = filepath.Base(p.source)
	}
	return edits
}

func (p *pass) rewrite(edits llvmir.Edits) ([]byte, error) {
	defer p.span("rewrite "+p.name, nil)()
	var ir bytes.Buffer
	if err := p.product.Write(&ir, edits); err != nil {
		return nil, err
	}
	// The id is as long as its placeholder, so no length in the IR changes.
	text := ir.Bytes()
	for rest := text; ; {
		at := bytes.Index(rest, []byte(unitid.Placeholder))
		if at < 0 {
			return text, nil
		}
		rest = rest[at+copy(rest[at:], p.id):]
	}
}

// generated is the result of a back end.
type generated struct {
	jobs.Result
	Output []byte
	// Remarks say, in LLVM's YAML, which loops it could not transform as a pragma asked.
	Remarks string
}

// generate runs a back end, unless the cache has its result for the same IR.
func (p *pass) generate(ctx context.Context, planned plan.Job, ir []byte) (generated, error) {
	run := func() (generated, error) { return p.runGenerator(ctx, planned, ir) }
	if planned.Has(sideFileFlags...) || bytes.Contains(ir, []byte(".incbin")) || bytes.Contains(ir, []byte(".include ")) {
		p.dependOn(unstable("a back end reads or writes other files"))
		return run()
	}
	p.noteCheckout(ir)
	named := ""
	if planned.Has(moduleNameFlags...) {
		named = p.source
	}
	job := backEndOf(planned, named).WithOutput("")
	return p.cachedStep(cache.BackEnd, "back end "+p.name, job, []inputs.Digest{sha256.Sum256(ir)}, run)
}

func (p *pass) runGenerator(ctx context.Context, planned plan.Job, ir []byte) (generated, error) {
	input, err := p.writeTemp(".ll", ir)
	if err != nil {
		return generated{}, err
	}
	defer os.Remove(input)
	output, remarks := p.tempFile(".out"), p.tempFile(".yaml")
	job := backEndOf(planned, input).WithOutput(output)
	// Recording remarks makes the loop vectorizer look further, which has changed the code for CPUs.
	if makesPTX(job) && !job.Has("-opt-record-file") && bytes.Contains(ir, []byte(`!"llvm.loop.`)) {
		job = job.With("-opt-record-file", remarks, "-opt-record-passes", "transform-warning", "-opt-record-format", "yaml")
	}
	if job.Has(moduleNameFlags...) {
		if job, err = p.underSourceName(job); err != nil {
			return generated{}, err
		}
	}
	result, err := p.run(ctx, "back end "+p.name, job)
	if err != nil || result.Failed() {
		return generated{Result: result}, err
	}
	out := generated{Result: result}
	if text, err := os.ReadFile(remarks); err == nil {
		out.Remarks = string(text)
	}
	out.Output, err = os.ReadFile(output)
	return out, err
}

// underSourceName shows a back end its IR under the source's name, for the flags that put it in an output.
func (p *pass) underSourceName(job plan.Job) (plan.Job, error) {
	overlay, err := p.writeOverlay(p.source, job.Input())
	return job.With("-ivfsoverlay", overlay).WithInput("ir", p.source), err
}

// writeOverlay returns a file for -ivfsoverlay that shows clang another file at a path.
func (s *session) writeOverlay(path, actual string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	overlay, err := json.Marshal(map[string]any{
		"version": 0, "use-external-names": false,
		"roots": []map[string]string{{"type": "file", "name": path, "external-contents": actual}},
	})
	if err != nil {
		return "", err
	}
	return s.writeTemp(".json", overlay)
}
