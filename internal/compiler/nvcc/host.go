package nvcc

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/nvcc/gch"
	"github.com/twincc/twincc/internal/compiler/nvcc/hostside"
	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/source/includes"
	"github.com/twincc/twincc/internal/spill"
	"github.com/twincc/twincc/internal/tasks"
)

// host is the CPU's side: cudafe++, which turns CUDA into C++, and the host compiler.
type host struct {
	side
	*tools
	devices devices
	lambdas hostLambdas
	// These keep the answers that isMistranslated has got. deletions holds a tasks.Once for each instance.
	hasAutoParameter tasks.Once[bool]
	deletions        sync.Map
	// translated is the C++ that cudafe++ wrote.
	translated string
	// emptyBundle is a fat binary with no images. The host is compiled around it, so that it need not wait for the GPUs' code.
	emptyBundle stepResult
	// undefined are the symbols that its code needs from other files.
	undefined []string
	// referenced holds the device variables that its code refers to, once cudafe++ has been asked.
	referenced map[string]bool
	// asked are the exports that the last survey asked about.
	asked []*export
	// object is the compile whose guards all held, and objectStub the stub file that it was made with.
	object     stepResult
	objectStub string
}

// translate runs cudafe++.
func (h *host) translate(ctx context.Context) error {
	step := h.plan.Host.Translate
	r, err := h.runPlanned(ctx, step, h.frontEnd(step, h.text, h.name))
	if err == nil {
		h.translated = spill.AsString(r.Outputs[0])
		err = h.locateLambdas(ctx)
	}
	return err
}

// ask runs the host compiler only to learn something, around the empty fat binary.
func (h *host) ask(ctx context.Context, step dryrun.Step, text, stub string) (stepResult, error) {
	a := h.compileAction(step, text, stub, h.emptyBundle.files)
	a.Added = true
	return h.run(ctx, a)
}

// embeddedIn returns the files by which the stub file includes fat binaries.
func embeddedIn(files map[string][]byte) []action.File {
	var embedded []action.File
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(path, ".fatbin.c") {
			embedded = append(embedded, action.File{Path: path, Data: files[path]})
		}
	}
	return embedded
}

// withoutLTO returns the host's compile for a check, whose object twincc must be able to read.
func (h *host) withoutLTO() dryrun.Step {
	step := h.plan.Host.Compile.Without("-flto")
	if h.hasForeignHostFlag {
		// The real compile follows, and would append its report to this one's. A response file may hold -flto.
		step = step.Without("-fopt-info", "-fdump-", "-time=", "-fproc-stat-report").With("-fno-lto")
	}
	return step
}

// compileAction describes the host compiler's run on a text, with a stub file and the files of a fat binary.
func (h *host) compileAction(step dryrun.Step, text, stub string, bundled map[string][]byte) action.Action {
	step = step.Set("-o", dryrun.Folder+"/out/host.o")
	a := action.Action{
		Name: "back end host", Side: action.Host, Kind: action.BackEnd, Env: toolPaths(h.plan), Outputs: []string{step.Output()},
		Reads: h.hostReads(step, ""), Scope: action.Anywhere, Remote: dryrun.RemoteHostCompile(step, h.compiler.programs),
	}
	// On a worker, a wrapper would have other files and variables.
	if h.compiler.isWrapper {
		a.Remote = action.Remote{}
	}
	describes := step.With(h.compiler.added[1:]...).HasPrefix("-g", "-fsanitize", "-flto") || h.hasForeignHostFlag
	if describes {
		step = step.With("-fdebug-prefix-map=" + dryrun.Folder + "=.")
	}
	if describes || isNative(step) {
		a.Scope = action.Here
	}
	// Without a seed, g++ names its sections for link-time optimization at random, and stamps coverage data with the time.
	if recordsFileNames(step.Without("-fsanitize")) && !step.HasPrefix("-frandom-seed") {
		step = step.With("-frandom-seed=" + h.moduleID)
	}
	linesMatter := describes || h.asksForPosition()
	source := func(path, text string) action.File {
		return action.File{Path: path, Data: spill.AsBytes(text), RelevantPart: hostside.RelevantPart(text, linesMatter)}
	}
	a.Args, a.Inputs = step, append([]action.File{
		source(h.plan.Host.Translate.Output(), text),
		source(dryrun.Folder+"/"+h.plan.Host.Translate.Value(dryrun.StubFlag), stub),
	}, embeddedIn(bundled)...)
	if recordsFileNames(step) {
		return h.withStableNames(a)
	}
	if !linesMatter && !h.plan.Host.Translate.Has("--clang") && !step.Has("-include", "-imacros") {
		a.Precompiler = gch.Upto(hostside.HeadersEnd(text, h.source))
	}
	return a
}

// asksForPosition reports whether the host's code can learn its own lines or files from the compiler.
func (h *host) asksForPosition() bool {
	names := []string{"__builtin_LINE", "__builtin_FILE", "__builtin_source_location"}
	// Clang spells the type of a lambda as "(lambda at k.cu:7:26)", and an unnamed class likewise.
	if h.plan.Host.Translate.Has("--clang") {
		names = slices.Concat(names, includes.SignatureMacros(), []string{"__builtin_dump_struct"})
	}
	return cpptext.Contains(h.translated, names...)
}

// surveyStep is the host's compile with full debug information and no inlining.
func (h *host) surveyStep() dryrun.Step {
	step := h.withoutLTO().Without("-g", "-fsanitize", "-fdebug-", "-ffile-prefix-map", "-ffunction-sections", "-Werror", "-Wfatal-errors", "-fdiagnostics-").
		With("-w", "-gdwarf-4")
	isClang := h.plan.Host.Translate.Has("--clang")
	// A flag that twincc does not know, or a response file, may hide types or add code.
	if h.hasForeignHostFlag {
		step = step.With("-gno-split-dwarf", "-fno-function-sections", "-fno-debug-types-section")
		if !isClang {
			step = step.With("-femit-struct-debug-detailed=any", "-fno-keep-inline-functions", "-fno-keep-static-functions")
		}
	}
	if isClang {
		return step.With("-O0", "-fstandalone-debug")
	}
	// At -O0 g++ would keep the static functions and variables that nothing uses.
	return step.With("-Og", "-fno-inline", "-femit-class-debug-always")
}
