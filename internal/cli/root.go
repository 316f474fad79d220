// Package cli turns a command line into calls and an exit status. Each subcommand has a file.
package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/twincc/twincc/internal/model/finding"
)

// exitUsage is the status for bad usage and unreadable input.
const exitUsage = 2

// exitStatus is returned by a command that has already said why it failed.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// Main runs twincc and returns its exit status. The arguments begin with the name by which it was called.
func Main(args []string) int {
	args = withCompilerName(args)
	if answerSccache(args) {
		return 0
	}
	err := execute(args)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "twincc: error:", finding.Printable(err.Error()))
	return exitUsage
}

// execute takes the first word that is no option for a compiler, unless it names a subcommand.
// Cobra would search the compiler's own arguments for one.
func execute(args []string) error {
	root := newRoot()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	words := []string{cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}
	for _, command := range root.Commands() {
		words = append(words, command.Name())
	}
	if flags := root.Flags(); flags.Parse(args) == nil && flags.NArg() > 0 && !slices.Contains(words, flags.Arg(0)) {
		return root.RunE(root, flags.Args())
	}
	root = newRoot()
	root.SetArgs(args)
	return root.Execute()
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "twincc [flags] COMPILER ARGS...",
		Short: "Make a compiler's host and GPU passes agree, and audit finished binaries",
		Long: "Put twincc before nvcc, clang++, hipcc or icpx. Where the host and a GPU disagree about a kernel or\n" +
			"a variable, it repairs the object, or stops and shows both sides. It also caches the compile.\n" +
			"The commands check, runs, ls, size, diff, extract and shrink read finished binaries, with no toolkit or GPU.",
		Example: "  twincc nvcc -arch=sm_90 -O2 -c scan.cu\n" +
			"  twincc -v --warn layout-mismatch clang++ -x hip --offload-arch=gfx90a -c scan.cpp\n" +
			"  cmake -B build -DCMAKE_CUDA_COMPILER_LAUNCHER=twincc\n" +
			"  twincc check build/libscan.so\n" +
			"  twincc runs --here foo.whl",
		Version:       version(),
		Args:          cobra.ArbitraryArgs,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.Flags().SetInterspersed(false)
	addCompiling(root)
	root.AddCommand(inspectionCommands()...)
	return root
}
