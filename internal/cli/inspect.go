package cli

import "github.com/spf13/cobra"

// inspectionCommands are the subcommands that read finished binaries.
func inspectionCommands() []*cobra.Command {
	return nil
}
