package cli

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/twincc/twincc/internal/checker/audit"
	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/gpu"
)

type checkCommand struct {
	input                                    input
	require, targets                         []string
	baseline                                 string
	update, strict, all, needed, json, sarif bool
	// excluded has the names of the files that --exclude has skipped, if there is a baseline.
	excluded []string
}

func newCheck() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Check that binaries have every kernel and variable that their host code asks for",
		Long: `Looks up each kernel and device variable that the host code registers in the code for each GPU,
and looks for faults between the files.
A path is an executable, library, object, archive, device image or directory, for Linux or Windows,
or a package: a wheel, .conda, .deb, .rpm, zip file or tar file. The path - is standard input.
Nothing is run, and no toolchain or GPU is needed.

Exit status: 0 clean, 1 errors, 2 unreadable input or bad usage.`,
		Example: `  twincc check app libfoo.so
  twincc check --require sm_90,gfx90a --strict dist/foo.whl
  twincc check --baseline accepted.json --update-baseline build/
  twincc check --baseline accepted.json --sarif build/ > twincc.sarif`,
		Args: needs(1, math.MaxInt, "a file or directory"),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.Var(targetFilter(&c.targets), "target", "check only the images for these `TARGETS`")
	flags.BoolVar(&c.needed, "needed", false, "also check the libraries that the loader would load with each program")
	flags.BoolVar(&c.strict, "strict", false, "also fail if anything could not be verified, or code is left out for some GPUs")
	flags.Var(gpuList{&c.require, gpu.ParseDevices}, "require", "`GPUS` that must be able to run the code, as in sm_80,H100,gfx90a")
	flags.StringVar(&c.baseline, "baseline", "", "leave out the findings that `FILE` accepts")
	flags.BoolVar(&c.update, "update-baseline", false, "first rewrite the baseline, to accept what is found now")
	flags.BoolVar(&c.all, "all", false, "list every finding, not one for each cause")
	flags.BoolVar(&c.json, "json", false, "print JSON")
	flags.BoolVar(&c.sarif, "sarif", false, "print SARIF 2.1.0")
	c.input.addFlags(cmd)
	return cmd
}

func (c *checkCommand) validate() error {
	switch {
	case c.json && c.sarif:
		return errors.New("choose one of --json and --sarif")
	case c.update && len(c.targets) > 0:
		return errors.New("--update-baseline with --target would drop what the baseline accepts for other targets")
	case c.update && c.baseline == "":
		return errors.New("--update-baseline needs --baseline FILE")
	}
	return nil
}

func (c *checkCommand) run(cmd *cobra.Command, paths []string) error {
	if err := c.validate(); err != nil {
		return err
	}
	baseline, err := c.readBaseline()
	if err != nil {
		return fmt.Errorf("%s: %w", c.baseline, blob.WithoutPath(err))
	}
	tuneCollector()
	input, done := c.input.start(cmd)
	if c.baseline != "" {
		input.Excluded = func(name string) { c.excluded = append(c.excluded, name) }
	}
	report := audit.Check(paths, audit.Options{Require: c.require, Targets: c.targets, Needed: c.needed, Policy: finding.Policy{Strict: c.strict}, Input: input})
	done()
	if len(c.targets) > 0 && report.Selected == 0 && len(report.Unreadable) == 0 {
		return noImageFor(c.targets)
	}
	use, err := c.applyBaseline(baseline, report, paths)
	if err != nil {
		return err
	}
	if err := c.print(cmd.OutOrStdout(), report, use); err != nil {
		return err
	}
	if len(report.Unreadable) > 0 {
		return failOnFiles(cmd, filewalk.Join(report.Unreadable))
	}
	if finding.HasError(report.Findings) || (c.strict && len(report.Unverified) > 0) {
		return exitStatus(exitFound)
	}
	return nil
}
