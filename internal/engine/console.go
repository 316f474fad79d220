package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/finding"
)

// console is the way in which a command speaks to the user.
type console struct {
	command *family.Command
	// args are the command's arguments with response files read.
	args           *plan.Arguments
	stdout, stderr io.Writer
	warn           []finding.ID
	verbose        bool
}

// withSeverity applies the policy. Whether the command has -w is known for sure only once it is planned.
func (c console) withSeverity(findings []finding.Finding) []finding.Finding {
	if len(findings) == 0 {
		return nil
	}
	return finding.Policy{Warn: c.warn, NoWarnings: c.args.Has("-w", "--disable-warnings")}.Apply(findings)
}

// refuses reports whether findings stop the build.
func (c console) refuses(findings []finding.Finding) bool {
	return finding.HasError(c.withSeverity(findings))
}

// tolerated returns the findings that would stop the build, had the user not made them warnings.
func (c console) tolerated(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(finding.Policy{}.Apply(findings), func(f finding.Finding) bool {
		return f.Severity != finding.Error || !slices.Contains(c.warn, f.ID)
	})
}

// wantsColour decides as clang would, had it our standard error.
func wantsColour(args plan.Arguments) bool {
	for _, word := range slices.Backward(args.Words) {
		switch word {
		case "-fcolor-diagnostics", "-fdiagnostics-color", "-fdiagnostics-color=always":
			return true
		case "-fno-color-diagnostics", "-fno-diagnostics-color", "-fdiagnostics-color=never":
			return false
		}
	}
	return term.IsTerminal(syscall.Stderr) && os.Getenv("NO_COLOR") == "" && cmp.Or(os.Getenv("TERM"), "dumb") != "dumb"
}

func (c console) printLog(log family.Log) {
	fmt.Fprint(c.stdout, log.Stdout)
	fmt.Fprint(c.stderr, log.Stderr)
}

// printFindings gives each its severity. Without -v it shows no remarks, and no more than fits a screen.
func (c console) printFindings(findings []finding.Finding) {
	shown := c.withSeverity(findings)
	var refused []string
	for _, f := range shown {
		if f.Severity == finding.Error && !slices.Contains(refused, string(f.ID)) {
			refused = append(refused, string(f.ID))
		}
	}
	omitted := ""
	if !c.verbose {
		shown, omitted = finding.ForScreen(slices.DeleteFunc(shown, func(f finding.Finding) bool { return f.Severity == finding.Remark }))
	}
	fmt.Fprint(c.stderr, finding.Text(shown, c.command.Colour))
	if omitted != "" {
		fmt.Fprintf(c.stderr, "twincc: note: %s; 'twincc -v' shows everything in full\n", omitted)
	}
	if len(refused) > 0 {
		fmt.Fprintf(c.stderr, "twincc: note: to get past this step, set TWINCC_WARN=%s; with TWINCC_WARN=all no finding stops a compile or a link\n", strings.Join(refused, ","))
	}
}

// remark shows under -v what twincc did.
func (c console) remark(about, message string) {
	if c.verbose {
		fmt.Fprintf(c.stderr, "%s: remark: %s\n", finding.Printable(about), finding.Printable(message))
	}
}

// printError prints an error of twincc's own.
func (c console) printError(err error) {
	fmt.Fprintln(c.stderr, "twincc: error:", finding.Printable(err.Error()))
}

// warnUnchanged says that a whole command is left to the compiler.
func (c console) warnUnchanged(reason error) {
	c.printFindings([]finding.Finding{finding.New(finding.Unverified, "twincc", "", "this command runs unchanged and is not verified, because "+reason.Error())})
}

// conclude says what is left to say about how a command ended, and returns its exit status.
func (c console) conclude(ctx context.Context, err error) int {
	if status, ok := errors.AsType[family.Exited](err); ok {
		return int(status)
	}
	if reason, ok := errors.AsType[family.Unverifiable](err); ok {
		c.warnUnchanged(reason)
	}
	switch {
	case err == nil || family.LeavesToCompiler(err):
		return 0
	case ctx.Err() == nil:
		c.printError(err)
	}
	return int(family.Failed)
}
