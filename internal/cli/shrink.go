package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/rewrite/shrink"
)

// exitInterrupted is the status of a shell for a command that Ctrl-C has ended.
const exitInterrupted = 130

type shrinkCommand struct {
	gpus             []string
	output           string
	compress, dryRun bool
	// outputFirst is set if -o came before the input, as when the shell expands -o *.so.
	outputFirst bool
}

func newShrink() *cobra.Command {
	var c shrinkCommand
	cmd := &cobra.Command{
		Use:   "shrink [--gpu GPUS] [--compress] INPUT -o OUTPUT",
		Short: "Write a smaller copy of a library, for fewer GPUs or compressed",
		Long: `Drops the GPU code that the named GPUs would not use, compresses the rest, or both. INPUT is an
ELF library, program or object with CUDA or HIP code, an archive, a wheel or a folder. It is never
changed, and OUTPUT gets its name only after it has been checked against INPUT.
With neither flag, shows what each choice would save.

A vendor's licence may forbid passing on a modified copy of its library.`,
		Example: `  twincc shrink libfoo.so
  twincc shrink --gpu H100 libfoo.so -o libfoo-h100.so
  mkdir small && twincc shrink --gpu "8.0;9.0" --compress dist/foo-1.0-py3-none-linux_x86_64.whl -o small/`,
		Args:                  needs(1, 1, "one file or folder"),
		DisableFlagsInUseLine: true,
		RunE:                  c.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.gpus, "gpu", nil, "keep only the code that these `GPUS` would use")
	flags.BoolVar(&c.compress, "compress", false, "compress the code with zstd; it may then need a newer driver")
	flags.FuncP("output", "o", "write to `OUTPUT`; if INPUT is a file, this may be an existing folder", func(path string) error {
		c.output, c.outputFirst = path, flags.NArg() == 0
		return nil
	})
	flags.BoolVar(&c.dryRun, "dry-run", false, "write nothing, and show what each choice would save")
	return cmd
}

func (c *shrinkCommand) run(cmd *cobra.Command, args []string) error {
	gpus, err := gpu.Parse(c.gpus...)
	if err != nil {
		return fmt.Errorf("--gpu: %w", err)
	}
	if c.dryRun || len(gpus) == 0 && !c.compress {
		return c.advise(cmd, args[0], gpus)
	}
	if c.output == "" {
		return errors.New("shrink needs -o OUTPUT, or --dry-run; it never changes its input")
	}
	// A signal that the caller ignores, as nohup does SIGHUP, must stay ignored.
	signals := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}, signal.Ignored)
	ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
	defer stop()
	options, progress := shrink.Options{GPUs: gpus, Compress: c.compress, OutputMayBeInput: c.outputFirst}, newProgressLine(cmd.ErrOrStderr())
	if onTerminal(cmd.ErrOrStderr()) {
		options.Progress = func(file string, done, total uint64) {
			progress.show(fmt.Sprintf("%.40s: %s of %s", finding.Printable(filepath.Base(file)), showBytes(done), showBytes(total)))
		}
	}
	report, err := shrink.Run(ctx, args[0], c.output, options)
	progress.erase()
	if err != nil && ctx.Err() != nil {
		cmd.PrintErrln("twincc: interrupted; nothing was written")
		return exitStatus(exitInterrupted)
	}
	if err != nil {
		return err
	}
	printShrinkNotes(cmd.ErrOrStderr(), report.Notes)
	c.print(cmd.OutOrStdout(), args[0], report)
	return nil
}

func (c *shrinkCommand) advise(cmd *cobra.Command, input string, gpus []gpu.GPU) error {
	advice, notes, err := shrink.Advise(input, gpus)
	if err != nil {
		return failOnFiles(cmd, err)
	}
	printShrinkNotes(cmd.ErrOrStderr(), notes)
	printAdvice(cmd.OutOrStdout(), advice)
	if c.output != "" && !c.dryRun {
		printLine(cmd.OutOrStdout(), "nothing was written; choose with --gpu, --compress or both")
	}
	return nil
}

// printShrinkNotes gives a note that many files share once.
func printShrinkNotes(out io.Writer, notes []shrink.Note) {
	counts := map[string]int{}
	for _, n := range notes {
		counts[n.Message]++
	}
	for _, n := range notes {
		switch count := counts[n.Message]; count {
		case 0:
		case 1:
			printLine(out, "twincc: warning: %s: %s", n.File, n.Message)
		default:
			printLine(out, "twincc: warning: %s, and %s: %s", n.File, counted(count-1, "more file"), n.Message)
		}
		delete(counts, n.Message)
	}
}

func (c *shrinkCommand) print(out io.Writer, input string, r *shrink.Report) {
	const mostFiles = 20
	if len(r.Files) <= mostFiles {
		for _, f := range r.Files {
			if f.File != input {
				printLine(out, "%s: %s", f.File, showGrowth(f.Before, f.After))
			}
		}
	}
	if len(r.Files) == 0 {
		printLine(out, "%s: a copy of %s, since nothing could be made smaller", r.Output, showBytes(r.After))
		return
	}
	printLine(out, "%s: %s; %s shrunk and verified", r.Output, showGrowth(r.Before, r.After), counted(len(r.Files), "file"))
	switch {
	case !r.Zstd:
	case r.DriverBefore >= gpu.ZstdDriver:
		printLine(out, "the oldest driver stays as it was: the CUDA code already needed %s or later, which reads zstd", r.DriverBefore)
	case r.DriverBefore > 0:
		printLine(out, "the CUDA code now needs %s or later, for zstd; before, %s was enough", gpu.ZstdDriver, r.DriverBefore)
	default:
		printLine(out, "the CUDA code now needs %s or later, for zstd", gpu.ZstdDriver)
	}
	if r.NewlyBundles {
		printLine(out, "the HIP code now needs ROCm %s or later, for compressed bundles", shrink.ROCmForBundles)
	} else if r.Bundles {
		printLine(out, "the oldest HIP runtime stays as it was: the bundles were compressed already")
	}
}
