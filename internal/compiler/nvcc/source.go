package nvcc

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
)

// sourceFor describes a source whose steps twincc runs itself. The messages are those that nvcc gave with the plan.
func (j *job) sourceFor(p *dryrun.Plan, messages family.Log) (family.Source, error) {
	source := family.Source{
		Path: j.source, Output: j.output,
		Flags: []string{j.basis().Output},

		MessagesInAnyOrder: j.args.Has("-t"),
	}
	driverFlag := j.driverFlag(p)
	source.Begin = func(work family.Work) family.Unit { return newUnit(j, p, work) }
	source.Compile, source.NeedsDriver = j.compileWhole(true, messages), driverFlag != ""
	if j.args.Links() {
		source.Flags = append(source.Flags, fmt.Sprint("source ", j.ordinal+1, " of a link"))
	}
	if j.args.Has("-MMD") {
		source.Flags = append(source.Flags, "-MMD")
	}
	// The steps hold these too. They come first for the explanation of a miss.
	for _, d := range p.Devices {
		source.Flags = append(source.Flags, "-arch="+d.Target())
	}
	for _, step := range p.Steps() {
		source.Flags = append(source.Flags, step...)
	}
	source.Flags = append(source.Flags, j.compiler.command...)
	// Link-time optimization compresses the paths in an object, so that no search would find them.
	if p.Host != nil && (p.Host.Compile.HasPrefix("-flto") || j.compiler.added.HasPrefix("-flto")) {
		folder, _ := os.Getwd()
		source.Flags = append(source.Flags, fmt.Sprintf("folder %x", sha256.Sum256([]byte(folder))))
	}
	if p.Host != nil {
		if compile := p.Host.Compile.With(j.compiler.added[1:]...); compile.HasPrefix("-g") {
			maps := slices.Concat(compile.Values("-ffile-prefix-map"), compile.Values("-fdebug-prefix-map"))
			source.Flags = append(source.Flags, family.MappedFolderFlags(maps)...)
		}
	}
	source.Toolchain, source.Unknown = j.identify(p), append(p.Unknown(), j.compiler.unknown()...)
	preprocess := p.Devices[0].Preprocess.With(j.compiler.preprocessor...)
	for _, mapping := range slices.Concat(preprocess.Values("-ffile-prefix-map"), preprocess.Values("-fmacro-prefix-map")) {
		folder, _, _ := strings.Cut(mapping, "=")
		source.MappedFolders = append(source.MappedFolders, folder)
	}
	if j.source == j.stdinCopy {
		source.Uncacheable = "its source is not a regular file"
	}
	if j.args.Keeps() {
		source.Uncacheable = "the intermediate files are to be kept"
	}
	if driverFlag != "" {
		source.Uncacheable = "only nvcc itself can do what " + driverFlag + " asks for"
	}
	if p.DependencyFile != "" {
		source.Dependencies = func(r family.Report) action.File {
			return action.File{Path: p.DependencyFile, Data: dependencyRule(j.args.DependencyTarget(j.source), r.Headers, j.args.Has("-MP"))}
		}
	}
	return source, j.makeOutputFolder()
}

// dependencyRule writes a rule as nvcc does. The first file is the source.
func dependencyRule(target string, files []string, phony bool) []byte {
	var quoted []string
	for _, file := range files {
		quoted = append(quoted, strings.ReplaceAll(file, " ", `\ `))
	}
	rule := target + " : " + strings.Join(quoted, " \\\n    ") + "\n"
	if phony && len(quoted) > 1 {
		rule += "\n" + strings.Join(quoted[1:], ":\n\n") + ":\n"
	}
	return []byte(rule)
}

// isNative reports whether a step makes code for the processor that it runs on.
func isNative(step dryrun.Step) bool {
	return slices.ContainsFunc(step, func(word string) bool { return strings.HasPrefix(word, "-m") && strings.HasSuffix(word, "=native") })
}

// toolPaths returns the settings by which the host compiler finds its own tools under nvcc.
func toolPaths(p *dryrun.Plan) []string { return settings(p, "PATH", "LD_LIBRARY_PATH") }

func settings(p *dryrun.Plan, names ...string) []string {
	var env []string
	for _, name := range names {
		if value, isSet := p.Env[name]; isSet {
			env = append(env, name+"="+value)
		}
	}
	return env
}
