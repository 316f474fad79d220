package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/twincc/twincc/internal/atomicfile"
	"github.com/twincc/twincc/internal/engine"
	"github.com/twincc/twincc/internal/model/finding"
)

// addCompiling gives the root command its main job, and adds the subcommands that need a compiler.
func addCompiling(root *cobra.Command) {
	settings()
	var flags compileFlags
	flags.bind(root.Flags())
	root.AddCommand(explainCommand(), cacheCommand(), doctorCommand())
	_ = root.RegisterFlagCompletionFunc("warn", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return append(strings.Fields(strings.Trim(fmt.Sprint(finding.IDs()), "[]")), allFindings), cobra.ShellCompDirectiveNoFileComp
	})
	root.RunE = func(cmd *cobra.Command, command []string) error {
		if len(command) == 0 {
			cmd.SetOut(os.Stderr)
			if err := cmd.Help(); err != nil {
				return err
			}
			return exitStatus(exitUsage)
		}
		options, err := flags.options()
		if err != nil {
			return err
		}
		if options.Cache, err = cacheForCompiling(); err != nil {
			return err
		}
		if options.Budget, err = budgetConfig(); err != nil {
			return err
		}
		if options.Remote, err = clusterConfig(); err != nil {
			return err
		}
		if command, err = pastOwnLinks(command); err != nil {
			return err
		}
		status := engine.Run(command, options)
		if status == exitNotFound {
			if advice := adviceOnUnknown(root, command[0]); advice != "" {
				fmt.Fprintln(os.Stderr, "twincc: note:", advice)
			}
		}
		return exitStatus(status)
	}
}

// allFindings stands for every id in --warn.
const allFindings = "all"

// compileFlags are the options before the compiler's name. Build systems make
// those awkward to pass, so the environment can give them too.
type compileFlags struct {
	engine.Options
	warn []string
}

func (f *compileFlags) bind(flags *pflag.FlagSet) {
	flags.BoolVarP(&f.Verbose, "verbose", "v", false, "show each repair, what the cache did, and every finding in full")
	flags.StringSliceVar(&f.warn, "warn", nil, "make the findings with these `IDS` warnings, or all of them with 'all' (also $TWINCC_WARN)")
	flags.IntVarP(&f.Jobs, "jobs", "j", 0, "run at most `N` processes at once (also $TWINCC_JOBS)")
	flags.StringVar(&f.Trace, "trace", "", "write a Chrome trace of the jobs to `FILE`")
}

func (f *compileFlags) options() (engine.Options, error) {
	options := f.Options
	options.BuildTrace = settings()["TWINCC_TRACE"]
	if base := settings()["TWINCC_BASE_DIR"]; base != "" {
		if !filepath.IsAbs(base) {
			return options, fmt.Errorf("TWINCC_BASE_DIR is %q, and must be an absolute path", base)
		}
		options.BaseDir = filepath.Clean(base)
	}
	for _, id := range slices.Concat(f.warn, settings().List("TWINCC_WARN")) {
		id = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(id)), "_", "-")
		switch {
		case id == allFindings:
			options.Warn = append(options.Warn, finding.IDs()...)
		case slices.Contains(finding.IDs(), finding.ID(id)):
			options.Warn = append(options.Warn, finding.ID(id))
		default:
			return options, fmt.Errorf("no finding has the id %q; the ids are %s, or %s", id, strings.Trim(fmt.Sprint(finding.IDs()), "[]"), allFindings)
		}
	}
	err := atomicfile.CheckKind(options.Trace, "a trace", func(head []byte) bool { return bytes.HasPrefix(head, []byte(`{"traceEvents"`)) })
	if err != nil {
		return options, fmt.Errorf("--trace: %w", err)
	}
	if options.Verify, err = settings().Switch("TWINCC_VERIFY", false); err != nil {
		return options, err
	}
	if options.Jobs == 0 {
		if options.Jobs, err = settings().Count("TWINCC_JOBS"); err != nil {
			return options, err
		}
	}
	if options.Jobs < 0 {
		return options, fmt.Errorf("the job limit is %d, and cannot be negative", options.Jobs)
	}
	return options, nil
}
