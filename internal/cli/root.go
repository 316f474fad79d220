// Package cli turns a command line into calls and an exit status. Each subcommand has a file.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/twincc/twincc/internal/finding"
)

// exitUsage is the status for bad usage and unreadable input.
const exitUsage = 2

// exitStatus is returned by a command that has already said why it failed.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// Main runs twincc and returns its exit status.
func Main(args []string) int {
	root := newRoot()
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "twincc: error:", finding.Printable(err.Error()))
	return exitUsage
}

func newRoot() *cobra.Command {
	root := &cobra.Command{Use: "twincc", SilenceErrors: true, SilenceUsage: true}
	root.AddCommand(inspectionCommands()...)
	return root
}
