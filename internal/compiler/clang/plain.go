package clang

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
)

// showsOffloading reports whether the words alone leave no doubt that a source has several sides.
func (p *planner) showsOffloading() bool {
	return p.Args.NamesGPUSource() || p.Args.Has("-fsycl", "-fopenmp-targets=*", "--hipstdpar") && len(sourceExtensions(p.Args)) > 0
}

// sourceExtensions lists the kinds of C and C++ sources among the words.
func sourceExtensions(args *plan.Arguments) []string {
	return slices.DeleteFunc([]string{".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CC", ".CPP", ".CXX", ".cppm", ".i", ".ii"}, func(extension string) bool {
		return !slices.ContainsFunc(args.Words, func(word string) bool { return strings.HasSuffix(word, extension) })
	})
}

// MayOffload reports whether a command is worth asking the compiler's driver about. It is not if it compiles nothing.
func MayOffload(args *plan.Arguments) bool {
	if isOverridden() {
		return true
	}
	compiles := args.NamesGPUSource() || len(sourceExtensions(args)) > 0 || args.Has("-x*", "--language*", "--config*")
	return compiles && !args.OnlyPreprocesses()
}

// isOverridden reports whether the environment edits clang's commands.
func isOverridden() bool { return os.Getenv("CCC_OVERRIDE_OPTIONS") != "" }

// perFileFlags differ from one source of a project to the next, and cannot make one offload.
var perFileFlags = []string{"-o", "-c", "-D*", "-U*", "-I*", "-MD", "-MMD", "-MP", "-MF*", "-MT*", "-MQ*", "-MJ*"}

// isPlain reports whether the compiler would take each kind of source in the command for plain C or C++. A configuration
// file or a wrapper may see to it that it does not. The question is about an empty file, so that one answer serves a whole project.
func (p *planner) isPlain(ctx context.Context) (bool, error) {
	if p.showsOffloading() || isOverridden() || p.Args.Has("-x*", "--language*", "--config*") {
		return false, nil
	}
	// Taking such a flag out would leave -Xarch_device or its like to swallow the next one.
	for at, word := range p.Args.Words {
		if at > 0 && strings.HasPrefix(p.Args.Words[at-1], "-X") && (plan.Job{"", word}).Has(perFileFlags...) {
			return false, nil
		}
	}
	extensions := sourceExtensions(p.Args)
	isInput := func(word string) bool {
		return !strings.HasPrefix(word, "-") && (slices.Contains(extensions, filepath.Ext(word)) || slices.Contains([]string{".o", ".a", ".so"}, filepath.Ext(word)))
	}
	command := slices.DeleteFunc(plan.Job(slices.Concat(p.Words[:1], p.Args.Words)).Without(perFileFlags...), isInput)
	for _, extension := range extensions {
		empty := p.Temp.File(extension, nil)
		args := withFlags(command, "-###", "-c", empty.Path, "-o", p.Temp.Path(".o"))
		planned, err := p.runPlanQuery(ctx, action.Action{Args: args, Inputs: []action.File{empty}})
		if errors.Is(err, errRejected) || err == nil && planned.Offloads() {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}
