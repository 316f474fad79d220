package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/twincc/twincc/internal/cli/doctor"
	"github.com/twincc/twincc/internal/executor/local"
	"github.com/twincc/twincc/internal/model/finding"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [COMPILER FLAGS...]",
		Short: "Find compilers and toolkits, and try a build with each",
		Long: "Builds a small file with every compiler that it finds, or with the command given, and says what to do where\n" +
			"that fails. It needs no GPU. The exit status is 1 if no build works.\n" +
			"With $TWINCC_REMOTE_EXECUTOR it also checks the server, and repeats each build on its workers.\n" +
			"With $TWINCC_REMOTE_URL it writes a small entry to the shared cache, and reads it back.",
		Example: "  twincc doctor\n  twincc doctor clang++-22 --cuda-path=/opt/cuda-12.9",
		RunE: func(cmd *cobra.Command, command []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			cluster, clusterErr := clusterToExamine()
			cache, cacheErr := cacheServer()
			if err := cmp.Or(clusterErr, cacheErr); err != nil {
				return err
			}
			var report doctor.Report
			local.UntilSignal(func(ctx context.Context, watch func()) int {
				watch()
				report, err = doctor.Examine(ctx, self, command, cluster)
				if cache.URL != settings()["TWINCC_REMOTE_EXECUTOR"] {
					report.Cache = doctor.ExamineCache(ctx, cache)
				}
				return 0
			})
			if err != nil {
				return err
			}
			printDiagnosis(cmd.OutOrStdout(), report)
			if !report.Works() {
				return exitStatus(1)
			}
			return nil
		},
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

// clusterToExamine returns nil if none is set.
func clusterToExamine() (*doctor.Cluster, error) {
	config, err := clusterConfig()
	if config == nil || err != nil {
		return nil, err
	}
	cluster := &doctor.Cluster{Config: config}
	for name, value := range settings() {
		if strings.HasPrefix(name, "TWINCC_REMOTE_") {
			cluster.Settings = append(cluster.Settings, name+"="+value)
		}
	}
	return cluster, nil
}

func describeServer(s *doctor.Server) string {
	switch {
	case s.Problem != "":
		return "fails: " + s.Problem
	case s.Storage != "":
		return "version " + s.Version + "; runs actions, whose files are on " + s.Storage
	case s.TakesResults:
		return "version " + s.Version + "; runs actions, and stores what this client builds"
	}
	return "version " + s.Version + "; runs actions, and stores only what its workers build"
}

func describeCache(c *doctor.Cache) string {
	switch {
	case c.Problem != "":
		return "fails: " + c.Problem
	case c.NotWritten != "":
		return "can be read, but not written: " + c.NotWritten
	}
	return "can be read and written"
}

func describeProbe(p *doctor.Probe) []string {
	if p == nil {
		return nil
	}
	lines := []string{"twincc is tested with " + p.Name}
	if !p.Tested {
		lines[0] = "twincc has not been tested with " + p.Name + ", so it tries it on small samples before the first build"
	}
	switch {
	case p.Untried != "":
		return append(lines, "the samples could not be tried: "+p.Untried)
	case p.Gap() == "":
		lines = append(lines, "on the samples, every check and repair works")
	}
	for _, f := range p.Off {
		lines = append(lines, fmt.Sprintf("off: %s (%s)", f.Mechanism, f.Why))
	}
	return lines
}

func printDiagnosis(w io.Writer, report doctor.Report) {
	line := func(format string, args ...any) { fmt.Fprintln(w, finding.Printable(fmt.Sprintf(format, args...))) }
	line("twincc %s", version())
	for _, t := range report.Toolkits {
		line("toolkit: %s %s in %s", t.Language, t.Version, t.Root)
	}
	if len(report.Toolkits) == 0 {
		line("no CUDA or HIP toolkit found; install one, or name its folder in $CUDA_PATH or $ROCM_PATH")
	}
	if report.Server != nil {
		line("server %s: %s", report.Server.Name, describeServer(report.Server))
	}
	if report.Cache != nil {
		line("cache %s: %s", report.Cache.Name, describeCache(report.Cache))
	}
	for _, warning := range report.Warnings {
		line("warning: %s", warning)
	}
	for _, c := range report.Compilers {
		line("%s", strings.TrimSuffix(c.Command[0]+": "+c.Version, " "))
		for _, t := range c.Trials {
			subject := strings.TrimLeft(string(t.Language)+" ", " ")
			switch {
			case t.Problem != "":
				line("  %sfails: %s", subject, t.Problem)
				line("    to do: %s", t.Advice)
			case len(t.Flags) > 0:
				line("  %sworks with %s", subject, strings.Join(t.Flags, " "))
			default:
				line("  %sworks", subject)
			}
			for _, text := range describeProbe(t.Probe) {
				line("    %s", text)
			}
			if t.Remote != nil && t.Remote.Problem != "" {
				line("    on workers: fails: %s", t.Remote.Problem)
			} else if t.Remote != nil {
				line("    on workers: works")
			}
		}
	}
	if len(report.Compilers) == 0 {
		line("no compiler found; put clang++, hipcc, nvcc or icpx on PATH (%s need none)", inspectionNames())
	}
}
