package nvcc

import (
	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/nvcc/cpp"
)

// withPreamble lets a preprocessor run on a preamble, if it is g++ and nobody is to see its output.
func (u *unit) withPreamble(a action.Action) action.Action {
	isClang := u.plan.Devices[0].Compile.Has("--clang")
	if a.Reads.Source != nil && a.Reads.Unknown == "" && !isClang && !u.args.Keeps() {
		a.Precompiler = cpp.Precompiler(!u.args.Has("-MMD"))
	}
	return a
}
