package nvcc

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/spill"
)

// tools turns the steps of nvcc's plan into actions, and runs them. The host and the devices share it.
type tools struct {
	*job
	family.Work
	plan    *dryrun.Plan
	journal journal
	// moduleID is what makes the file's static names unique in a program.
	moduleID string
	// hasForeignHostFlag is set if the host compiler has a flag that may read or write any file, such as -gsplit-dwarf.
	// Its steps then run just as nvcc would run them, and compiles that only check the host are extra.
	hasForeignHostFlag bool
}

// run runs a step in a folder of its own. The action's paths are those of the plan.
func (t *tools) run(ctx context.Context, a action.Action) (stepResult, error) {
	folder, outputs := t.Temp.Path(""), a.Outputs
	a, endings := forAnyTarget(a)
	a = a.Moved(dryrun.Folder, folder)
	if a.Reads.Source != nil {
		a.Reads.Source.Rule = filepath.Join(folder, "headers.d")
		a.Args = append(a.Args, "-MD", "-MT", "x", "-MF", a.Reads.Source.Rule)
	}
	defer os.RemoveAll(folder)
	result, err := t.Exec.Run(ctx, a)
	result = endings.restore(result, outputs)
	r := stepResult{Result: result, program: filepath.Base(a.Args[0]), files: map[string][]byte{}}
	for i, data := range result.Outputs {
		// The stub file names itself in line markers.
		if strings.HasSuffix(outputs[i], ".stub.c") {
			data = []byte(strings.ReplaceAll(string(data), folder+"/", ""))
		}
		r.files[outputs[i]] = data
	}
	return r, err
}

// prefetch starts an action whose result will probably be needed. Any failure is met again then.
func (t *tools) prefetch(a action.Action) {
	t.Prefetch(func(ctx context.Context) { _, _ = t.run(ctx, a) })
}

// runPlanned runs the action for one of nvcc's own steps, whose messages and failure are the user's.
func (t *tools) runPlanned(ctx context.Context, step dryrun.Step, a action.Action) (stepResult, error) {
	r, err := t.run(ctx, a)
	return r, t.journal.note(step, r, err)
}

// staged makes a step that would write the user's output write an intermediate file.
func staged(step dryrun.Step) dryrun.Step {
	if dryrun.IsIntermediate(step.Output()) {
		return step
	}
	// The name of a cubin is part of its debug information.
	return step.Set(step.OutputFlag(), dryrun.Folder+"/out/"+filepath.Base(step.Output()))
}

// hostReads describes what a run of the host compiler reads.
func (t *tools) hostReads(step dryrun.Step, source string) action.Reads {
	// Asking for the list could undo the user's own flags for one.
	if t.hasForeignHostFlag {
		return action.Reads{Unknown: "the host compiler has a flag that twincc does not know"}
	}
	read := &action.Source{
		Path: source, Folders: t.compiler.folders, Names: slices.Concat(step.Values("-include"), step.Values("-imacros")),
		Macros: step.Values("-D"), FixedClock: os.Getenv("SOURCE_DATE_EPOCH") != "", NamesTypesByPath: t.plan.Devices[0].Compile.Has("--clang"),
	}
	for _, word := range step {
		if macro, isJoined := strings.CutPrefix(word, "-D"); isJoined && macro != "" {
			read.Macros = append(read.Macros, macro)
		}
	}
	if source != "" {
		read.Preprocess = func(args []string) []string { return dryrun.Step(args).Set("-o", "-").Set("-MF", os.DevNull) }
	}
	return action.Reads{
		Source: read, Files: slices.Concat(t.compiler.programs, step.Values("-specs")), Unknown: t.compiler.obstacle,
		RealCommand: t.compiler.command, HasSameCommand: t.compiler.hasSameCommand,
	}
}

// preprocessor describes a run that is not cached: it is reached only after the whole file has missed, so an input has changed.
func (t *tools) preprocessor(step dryrun.Step, side string) action.Action {
	return action.Action{
		Name: "preprocess " + side, Side: side, Args: step, Env: toolPaths(t.plan), Outputs: []string{step.Output()}, Reads: t.hostReads(step, t.source),
	}
}

// frontEnd describes cudafe++ or cicc. They read the module id from a file, and not from each other, so all can run at once.
func (t *tools) frontEnd(step dryrun.Step, text, side string) action.Action {
	step = staged(step).Without("--gen_module_id_file")
	a := action.Action{
		Name: "front end " + side, Side: side, Kind: action.FrontEnd, Args: step, Outputs: []string{step.Output()}, Scope: action.Anywhere,
		Inputs: []action.File{{Path: step.Input(), Data: spill.AsBytes(text)}, {Path: step.Value(dryrun.ModuleIDFlag), Data: []byte(t.moduleID)}},
	}
	for _, path := range step.Intermediates() {
		if path != step.Output() && path != step.Input() && path != step.Value(dryrun.ModuleIDFlag) {
			a.Outputs = append(a.Outputs, path)
		}
	}
	if step.Tool() != dryrun.DeviceCompiler {
		return a
	}
	a.Embeds = func(path string) bool { return namesFolder(step) || outline.HoldsInCode(text, path) }
	a.Env, a.Remote = settings(t.plan, "NVVMIR_LIBRARY_DIR"), dryrun.RemoteFrontEnd(step)
	a.Reads.Files, _ = filepath.Glob(filepath.Join(t.plan.Env["NVVMIR_LIBRARY_DIR"], "libdevice*.bc"))
	switch {
	case step.Has("-show-src"):
		a.Scope = action.Nowhere
	case namesFolder(step):
		a.Scope = action.Here
	}
	return a
}

// namesFolder reports whether cicc records the folder in which it runs. Bitcode has line tables even without -lineinfo.
func namesFolder(step dryrun.Step) bool {
	return step.Has("-g", "-generate-line-info", dryrun.LTOFlag, "-lto", "--emit-optix-ir")
}

// assembler describes a run of ptxas.
func assembler(step dryrun.Step, ptx []byte) action.Action {
	a := action.Action{
		Name: "ptxas " + step.Value("-arch"), Side: step.Value("-arch"), Kind: action.Tool, Args: step, Scope: action.Anywhere,
		Inputs: []action.File{{Path: step.Input(), Data: cicc.Undated(ptx)}},
	}
	// PTX that no GPU is named for, as under -arch=sm_90a, is only checked.
	if step.Output() != "" {
		step = staged(step)
		a.Args, a.Outputs = step, []string{step.Output()}
	}
	return a
}

// bundle runs a fatbinary step. With no images it makes an empty fat binary.
func (t *tools) bundle(ctx context.Context, step dryrun.Step, images map[string][]byte) (stepResult, error) {
	step = staged(step)
	a := action.Action{Name: "fatbinary", Outputs: append([]string{step.Output()}, step.Values(dryrun.EmbeddedFlag)...)}
	if images == nil {
		step = step.Without("--image")
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(step.Images()))) {
		a.Inputs = append(a.Inputs, action.File{Path: path, Data: images[path]})
	}
	a.Args = step
	return t.run(ctx, a)
}

// bundleNothing returns the empty fat binary. Its files are those of any second one too, since the stub file includes both.
func (t *tools) bundleNothing(ctx context.Context) (stepResult, error) {
	empty, err := t.bundle(ctx, t.plan.Bundle, nil)
	for _, step := range t.plan.Others {
		if err == nil && step.Tool() == dryrun.Bundler {
			var second stepResult
			second, err = t.bundle(ctx, step, nil)
			maps.Copy(empty.files, second.files)
		}
	}
	return empty, err
}

// runOther runs a step that twincc does not know, such as one for Tile code. It reads those of its files that earlier steps have made, and may write any of them.
func (t *tools) runOther(ctx context.Context, step dryrun.Step, files map[string][]byte) (stepResult, error) {
	a := action.Action{Name: filepath.Base(step[0]), Args: step, Env: toolPaths(t.plan), Outputs: step.Intermediates()}
	for _, path := range a.Outputs {
		if data, isMade := files[path]; isMade {
			a.Inputs = append(a.Inputs, action.File{Path: path, Data: data})
		}
	}
	return t.run(ctx, a)
}
