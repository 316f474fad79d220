package nvcc

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/format/elfpatch"
	"github.com/twincc/twincc/internal/tasks"
)

// Emit implements family.Unit.
func (u *unit) Emit(ctx context.Context) ([]byte, error) {
	var files []map[string][]byte
	for i, d := range u.devices {
		files = append(files, d.renamed(u.agreement.renames(i)))
	}
	stub := u.agreement.stub
	if u.needsExactStub {
		stub = u.agreement.exactStub
	}
	object, err := u.emitObject(ctx, files, stub)
	// nvcc's stub file may mention a device-only type in a kernel that the host does not use. Retry with only the stubs that it does.
	if u.journal.hasFailed(u.plan.Host.Compile) && stub != u.agreement.exactStub {
		u.needsExactStub = true
		return nil, family.ErrReadAgain
	}
	return object, err
}

// EmitUnchanged implements family.Unit. The front ends have run.
func (u *unit) EmitUnchanged(ctx context.Context) ([]byte, error) {
	var files []map[string][]byte
	for _, d := range u.devices {
		d.files = d.asWritten
		files = append(files, d.files)
	}
	if u.host != nil {
		return u.emitObject(ctx, files, u.devices.registrar().stubText())
	}
	all, err := u.emitGPUCode(ctx, files)
	// A ptxas that only checks may follow the last step that writes a file.
	writers := slices.DeleteFunc(u.plan.Steps(), func(s dryrun.Step) bool { return s.Output() == "" })
	return all[staged(writers[len(writers)-1]).Output()], err
}

// renamed returns cicc's files with new names for some symbols in the PTX.
func (d *device) renamed(renames map[string]string) map[string][]byte {
	if len(renames) == 0 {
		return d.files
	}
	files := maps.Clone(d.files)
	files[d.steps.Compile.Output()] = []byte(cicc.RenameWords(string(d.ptx(files)), renames))
	return files
}

// emitGPUCode runs ptxas and fatbinary on the files of each device's cicc. It returns those, and all that were made of them.
func (u *unit) emitGPUCode(ctx context.Context, compiled []map[string][]byte) (map[string][]byte, error) {
	assembled := make([][]stepResult, len(u.devices))
	err := tasks.InOrder(ctx, len(u.devices), func(ctx context.Context, i int) (err error) {
		assembled[i], err = u.devices[i].assemble(ctx, u.devices[i].ptx(compiled[i]))
		return err
	})
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for i, d := range u.devices {
		maps.Copy(files, compiled[i])
		for at, step := range d.steps.Assemble {
			if err := u.journal.note(step, assembled[i][at], nil); err != nil {
				return nil, err
			}
			maps.Copy(files, assembled[i][at].files)
		}
	}
	if u.plan.Bundle == nil {
		return files, nil
	}
	for _, step := range u.plan.Others {
		r, err := u.runOther(ctx, step, files)
		if err := u.journal.note(step, r, err); err != nil {
			return nil, err
		}
		maps.Copy(files, r.files)
	}
	r, err := u.bundle(ctx, u.plan.Bundle, files)
	maps.Copy(files, r.files)
	return files, u.journal.note(u.plan.Bundle, r, err)
}

// emitObject compiles the host around the empty fat binary while the real one is made, and then puts that into the object.
func (u *unit) emitObject(ctx context.Context, compiled []map[string][]byte, stub string) ([]byte, error) {
	h, step, bundle, empty := u.host, u.plan.Host.Compile, u.plan.Bundle, u.host.emptyBundle
	// Under link-time optimization the fat binary is also in the compiler's own form of the code.
	patchable := !step.HasPrefix("-flto") && !empty.Failed() && !u.hasForeignHostFlag && len(embeddedIn(empty.files)) == 1
	var files map[string][]byte
	object := h.object
	err := tasks.Both(ctx,
		func(ctx context.Context) (err error) {
			files, err = u.emitGPUCode(ctx, compiled)
			return err
		},
		func(ctx context.Context) (err error) {
			if patchable && stub != h.objectStub {
				object, err = h.run(ctx, h.compileAction(step, h.translated, stub, empty.files))
			}
			return err
		})
	if err != nil {
		return nil, err
	}
	embedded := bundle.Value(dryrun.EmbeddedFlag)
	if patchable && bytes.Equal(withoutData(files[embedded]), withoutData(empty.files[embedded])) {
		if err := u.journal.note(step, object, nil); err != nil {
			return nil, err
		}
		patched, err := elfpatch.Replace(object.Outputs[0], empty.Outputs[0], inWholeWords(files[bundle.Output()]))
		if err == nil {
			return patched, u.journal.keep(dryrun.Folder+"/"+u.plan.Host.Translate.Value(dryrun.StubFlag), []byte(stub))
		}
	}
	u.Tell("compiling the host code again with the finished GPU code, because its object cannot be patched")
	last := h.compileAction(step, h.translated, stub, files)
	// Side files are named after the object, and the object may name them.
	if u.hasForeignHostFlag {
		last.Args, last.Outputs = dryrun.Step(last.Args).Set("-o", u.output), []string{u.output}
	}
	if object, err = u.runPlanned(ctx, step, last); err != nil {
		return nil, err
	}
	return object.Outputs[0], nil
}

// withoutData returns the C that embeds a fat binary, but for the lines that hold its bytes and its size.
func withoutData(embedded []byte) []byte {
	var rest []byte
	for line := range bytes.Lines(embedded) {
		if !bytes.HasPrefix(line, []byte(`".quad `)) && !bytes.Contains(line, []byte(" fatbinData[")) {
			rest = append(rest, line...)
		}
	}
	return rest
}

func inWholeWords(data []byte) []byte { return slices.Concat(data, make([]byte, -len(data)&7)) }
