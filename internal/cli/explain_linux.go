package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/twincc/twincc/internal/compiler/explain"
	"github.com/twincc/twincc/internal/engine"
)

func explainCommand() *cobra.Command {
	var flags compileFlags
	var filter string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain [flags] COMPILER ARGS...",
		Short: "List the kernels, variables and functions of a source file, and twincc's repairs",
		Example: "  twincc explain nvcc -arch=sm_90 -c scan.cu\n" +
			"  twincc explain --filter scan --json clang++ --offload-arch=sm_90 -c scan.cu",
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, command []string) error {
			options, err := flags.options()
			if err != nil {
				return err
			}
			if command, err = pastOwnLinks(command); err != nil {
				return err
			}
			contracts, status := engine.Explain(command, options)
			for i := range contracts {
				contracts[i].Filter(filter)
			}
			write := explain.WriteTable
			if asJSON {
				write = explain.WriteJSON
			}
			if len(contracts) > 0 {
				if err := write(os.Stdout, contracts); err != nil {
					return err
				}
			}
			return exitStatus(status)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&filter, "filter", "", "show only the names that contain `TEXT`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	return cmd
}
