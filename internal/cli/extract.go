package cli

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/offload"
)

func newExtract() *cobra.Command {
	var dir string
	var in input
	var options offload.ExtractOptions
	cmd := &cobra.Command{
		Use:   "extract PATH...",
		Short: "Write out the cubins, PTX and other GPU code in binaries",
		Long: `Writes each image, decompressed, to DIR/TARGET/FILE.NUMBER.EXTENSION, and prints the paths.
NUMBER is the one that ls gives the fat binary.`,
		Example: `  twincc extract -o images libfoo.so
  twincc extract -o images --target sm_90,compute_90 foo.whl`,
		Args: needs(1, math.MaxInt, "a file or directory"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			input, done := in.start(cmd)
			options.Input = publicInput(input)
			written, err := offload.Extract(paths, dir, options)
			done()
			for _, path := range written {
				fmt.Fprintln(cmd.OutOrStdout(), finding.Printable(path))
			}
			switch {
			case err != nil || written != nil:
				return failOnFiles(cmd, err)
			case len(options.Targets) > 0:
				return noImageFor(options.Targets)
			}
			return errors.New("no GPU code found")
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", ".", "write under `DIR`")
	cmd.Flags().Var(targetFilter(&options.Targets), "target", "only the images for these `TARGETS`")
	in.addFlags(cmd)
	return cmd
}
