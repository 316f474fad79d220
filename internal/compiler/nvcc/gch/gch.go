// Package gch runs g++ on a precompiled header in nvcc's host compile, so that an edit to host code does not parse every header again.
package gch

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/action/reason"
	"github.com/twincc/twincc/internal/spill"
)

// Upto returns the precompiler for a compile whose first input is preprocessed, and begins with so many bytes of headers.
// It returns nil if there are none.
func Upto(end int) action.Precompiler {
	if end == 0 {
		return nil
	}
	return func(a action.Action, exec action.Executor, temp *action.Temp) (*action.Precompilation, reason.Reason) {
		c := compile{a, exec, temp, end}
		return &action.Precompilation{Flags: c.flags(), Cuts: []action.Cut{{Text: spill.AsString(c.headers())}}, Steps: c}, reason.Reason{}
	}
}

// compile implements action.Steps. It has one cut.
type compile struct {
	action action.Action
	exec   action.Executor
	temp   *action.Temp
	end    int
}

func (c compile) headers() []byte { return c.action.Inputs[0].Data[:c.end] }

// flags returns the program and its flags, without the input and the outputs.
func (c compile) flags() []string {
	var flags []string
	for at := 0; at < len(c.action.Args); at++ {
		switch word := c.action.Args[at]; {
		case word == "-o" || word == "-MF" || word == "-MT" || word == "-x":
			at++
		case word != "-MD" && !c.temp.Holds(word):
			flags = append(flags, word)
		}
	}
	return flags
}

// Make implements action.Steps.
func (c compile) Make(_ int, output string) action.Action {
	text := c.temp.File(".h", c.headers())
	return action.Action{
		Args: append(c.flags(), "-x", "c++-header", text.Path, "-o", output), Env: c.action.Env, Inputs: []action.File{text}, LocatesErrors: true,
	}
}

// Check implements action.Steps. The sample is the action itself, and the header must give the same object.
func (c compile) Check(ctx context.Context, cut int, h *action.Header, s action.Sample) error {
	if why := c.Obstacle(s.Result); why.Exists() {
		return errors.New(why.Text)
	}
	c.action.Name, c.action.Kind = "check preamble "+c.action.Side, action.Precompiling
	result, why, err := c.Run(ctx, cut, h)
	if err != nil || result.WasKilled() {
		return errors.Join(err, errors.New("the check did not finish"))
	}
	if h.Warnings != "" || why.Exists() || !slices.EqualFunc(result.Outputs, s.Result.Outputs, bytes.Equal) {
		h.Rejected = reason.New(reason.OtherResult, "g++ gives other code or messages after it")
	}
	return nil
}

// Misfit implements action.Steps. The header is the very text that it replaces, so it always fits.
func (compile) Misfit(int, *action.Header) reason.Reason { return reason.Reason{} }

// Obstacle implements action.Steps. g++ forgets what a precompiled header's pragmas said about warnings, so only a silent run counts.
func (compile) Obstacle(r action.Result) reason.Reason {
	if len(r.Stdout)+len(r.Stderr) > 0 {
		return reason.New(reason.Warnings, "g++ might give other warnings after one")
	}
	return reason.Reason{}
}

// Run implements action.Steps. It runs in a folder of its own, since the action may be running as it is at the same time.
// g++ itself refuses a header that another build of it has made.
func (c compile) Run(ctx context.Context, _ int, h *action.Header) (action.Result, reason.Reason, error) {
	folder := c.temp.Path("")
	name := filepath.Join(folder, "prefix.h")
	absolute, _ := filepath.Abs(h.Path)
	defer os.RemoveAll(folder)
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.Symlink(absolute, name+".gch")); err != nil {
		return action.Result{}, reason.Reason{}, err
	}
	a := c.action.Moved(filepath.Dir(c.action.Inputs[0].Path), folder)
	a.Args = append(a.Args, "-Winvalid-pch", "-include", name)
	a.Inputs[0].Data = slices.Concat(diagnosticPragmas(c.headers()), a.Inputs[0].Data[c.end:])
	result, err := c.exec.Run(ctx, a)
	return result, c.Obstacle(result), err
}

// diagnosticPragmas returns the lines that leave warnings as they are at the end of a text.
func diagnosticPragmas(text []byte) []byte {
	var pragmas []byte
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte("#pragma GCC diagnostic ")) {
			pragmas = append(pragmas, line...)
		}
	}
	return pragmas
}
