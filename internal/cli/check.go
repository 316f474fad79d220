package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/twincc/twincc/internal/audit"
	"github.com/twincc/twincc/internal/blob"
	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/finding"
	"github.com/twincc/twincc/internal/gpu"
)

type checkCommand struct {
	require                     []string
	baseline                    string
	update, strict, json, sarif bool
}

func newCheck() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Check that binaries hold the GPU code that their host code registers",
		Long: `Compares each fat binary, on each target, with what the host registers for it.
A path is an executable, library, object, archive, wheel, device image or directory.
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
	flags.StringSliceVar(&c.require, "require", nil, "`GPUS` that must be able to run every fat binary, as in sm_90,gfx90a")
	flags.BoolVar(&c.strict, "strict", false, "also fail if anything could not be verified")
	flags.StringVar(&c.baseline, "baseline", "", "leave out the findings that `FILE` accepts")
	flags.BoolVar(&c.update, "update-baseline", false, "first rewrite the baseline, to accept what is found now")
	flags.BoolVar(&c.json, "json", false, "print JSON")
	flags.BoolVar(&c.sarif, "sarif", false, "print SARIF 2.1.0")
	return cmd
}

func (c *checkCommand) validate() error {
	switch {
	case c.json && c.sarif:
		return errors.New("choose one of --json and --sarif")
	case c.update && c.baseline == "":
		return errors.New("--update-baseline needs --baseline FILE")
	}
	for _, device := range c.require {
		if err := gpu.Validate(device); err != nil {
			return fmt.Errorf("--require: %w", err)
		}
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
	options, progress := audit.Options{Require: c.require}, newProgressLine(cmd.ErrOrStderr())
	if onTerminal(cmd.ErrOrStderr()) {
		options.Progress = progress.update
	}
	report := audit.Check(paths, options)
	progress.erase()
	// A file that could not be read would lose its entries.
	if c.update && len(report.Unreadable) == 0 {
		baseline = finding.NewBaseline(report.Findings)
		var text bytes.Buffer
		if err := errors.Join(finding.WriteJSON(&text, baseline), blob.WriteFile(c.baseline, text.Bytes())); err != nil {
			return err
		}
	}
	found := len(report.Findings)
	report.Findings = baseline.Filter(report.Findings)
	if err := c.print(cmd.OutOrStdout(), report, found-len(report.Findings)); err != nil {
		return err
	}
	for _, failure := range report.Unreadable {
		err = failOnFiles(cmd, failure)
	}
	if err == nil && (finding.HasError(report.Findings) || (c.strict && len(report.Unverified) > 0)) {
		return exitStatus(exitFound)
	}
	return err
}

// readBaseline also reads one that is to be updated, so that a slip of the hand overwrites no other file.
func (c *checkCommand) readBaseline() (*finding.Baseline, error) {
	f, err := os.Open(c.baseline)
	if c.baseline == "" || (c.update && errors.Is(err, os.ErrNotExist)) {
		return finding.NewBaseline(nil), nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return finding.ReadBaseline(f)
}

type checkSummary struct {
	Files       int `json:"files"`
	FatBinaries int `json:"fat_binaries"`
	Verified    int `json:"verified"`
	Unverified  int `json:"unverified"`
	Errors      int `json:"errors"`
	Warnings    int `json:"warnings"`
	Accepted    int `json:"accepted"`
}

func (c *checkCommand) print(out io.Writer, report *audit.Report, accepted int) error {
	summary := checkSummary{Files: report.Files, FatBinaries: report.FatBinaries, Verified: report.Verified, Accepted: accepted}
	for _, f := range report.Findings {
		if f.Severity == finding.Error {
			summary.Errors++
		} else {
			summary.Warnings++
		}
	}
	var gaps []finding.Finding
	for _, u := range report.Unverified {
		summary.Unverified += u.Registrations
		gap := u.Finding()
		if c.strict {
			gap.Severity = finding.Error
		}
		gaps = append(gaps, gap)
	}
	switch {
	case c.json:
		return printCheckJSON(out, report, summary)
	case c.sarif:
		for _, failure := range report.Unreadable {
			gaps = append(gaps, finding.Finding{Severity: finding.Error, Position: entity.Position{File: failure.Name}, Message: failure.Err.Error()})
		}
		return finding.WriteSARIF(out, report.Findings, gaps)
	}
	_, err := io.WriteString(out, finding.Text(slices.Concat(report.Findings, gaps), inColour(out))+summary.text(report))
	return err
}

func (s checkSummary) text(report *audit.Report) string {
	var reasons []string
	for _, u := range report.Unverified {
		reasons = append(reasons, string(u.Reason))
	}
	slices.Sort(reasons)
	text := fmt.Sprintf("%s in %s: %s verified, %d unverified", counted(s.FatBinaries, "fat binary"), counted(s.Files, "file"), counted(s.Verified, "registration"), s.Unverified)
	if slices.ContainsFunc(report.Unverified, func(u audit.Unverified) bool { return u.Registrations == 0 }) {
		text += " and more that could not be counted"
	}
	if reasons != nil {
		text += " (" + strings.Join(slices.Compact(reasons), ", ") + ")"
	}
	text += "; " + counted(s.Errors, "error")
	if s.Files == 0 && s.Errors == 0 {
		text = "no GPU code found"
	}
	if s.Warnings > 0 {
		text += ", " + counted(s.Warnings, "warning")
	}
	if s.Accepted > 0 {
		text += fmt.Sprintf(", %d accepted by the baseline", s.Accepted)
	}
	if n := len(report.Unreadable); n > 0 {
		text += "; " + counted(n, "file") + " could not be read"
	}
	return text + "\n"
}

func printCheckJSON(out io.Writer, report *audit.Report, summary checkSummary) error {
	type unreadable struct {
		File    string `json:"file"`
		Message string `json:"message"`
	}
	failures := []unreadable{}
	for _, failure := range report.Unreadable {
		failures = append(failures, unreadable{failure.Name, failure.Err.Error()})
	}
	return finding.WriteJSON(out, struct {
		Version    int                `json:"schema_version"`
		Findings   []finding.Record   `json:"findings"`
		Unverified []audit.Unverified `json:"unverified"`
		Unreadable []unreadable       `json:"unreadable"`
		Summary    checkSummary       `json:"summary"`
	}{finding.SchemaVersion, finding.Records(report.Findings), append([]audit.Unverified{}, report.Unverified...), failures, summary})
}
