package preamble

import (
	"bytes"
	"context"
	"crypto/md5"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/action/reason"
	"github.com/twincc/twincc/internal/compiler/clang"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/prefix"
	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/mangle"
	"github.com/twincc/twincc/internal/source/depfile"
)

var (
	otherMessages = differs("the precompiled header changes clang's messages")
	noHighlights  = reason.New(reason.Colour, "clang would not highlight the lines that its warnings quote")
)

// differs is the reason for a result that may not be that of a plain compile.
func differs(text string) reason.Reason { return reason.Reason{Kind: reason.OtherResult, Text: text} }

// emit runs a variant of a front end, with outputs of its own.
func (p *frontEnd) emit(ctx context.Context, a action.Action, edits cc1.Edits) (action.Result, error) {
	a, err := cc1.Edited(cc1.Listing(cc1.Writing(a, p.temp.Path(".ll")), p.temp), edits, p.temp)
	if err != nil {
		return action.Result{}, err
	}
	defer os.Remove(a.Outputs[0])
	return p.exec.Run(ctx, a)
}

// showing makes a compile find a text at the path of a level's header.
func (p *frontEnd) showing(a action.Action, level prefix.Level, text string) action.Action {
	return cc1.Showing(a, headerPath(level), p.temp.File(".h", []byte(text)), p.temp)
}

// showingHeader makes a compile find the text that a level's header is made from.
func (p *frontEnd) showingHeader(a action.Action, level prefix.Level) action.Action {
	a = cc1.Showing(a, popsPath, p.temp.File(".h", []byte(popsText())), p.temp)
	return p.showing(a, level, level.Text()+`#include "`+popsPath+"\"\n")
}

// runAfter runs the front end on what follows a preamble. It gives a reason if the result may differ from that of the whole text.
func (p *frontEnd) runAfter(ctx context.Context, a action.Action, pre *preamble) (action.Result, reason.Reason, error) {
	a = cc1.With(p.showingHeader(a, pre.Level), nil, "-include-pch", pre.Path)
	a.Reads.Files = append(slices.Clone(a.Reads.Files), pre.Path)
	if text := pre.Lost.OpenPushes + replaying(pre.HostUses); text != "" {
		repeated := p.temp.File(".h", []byte("#pragma clang system_header\n"+text))
		a = cc1.With(a, []action.File{repeated}, "-include", repeated.Path)
	}
	if p.keepsDebug() {
		a = cc1.With(a, nil, pre.mapsBack(p.job)...)
	}
	edits := cc1.Edits{}
	maps.Copy(edits, p.files.Shown)
	for depth, part := range pre.Parts {
		switch {
		case part.End == part.Start:
		case depth == 0 && part.Open == 0:
			a = cc1.With(a, nil, "-preamble-bytes="+strconv.Itoa(part.End)+",1")
		default:
			edits[part.Path] = part.Rest(p.files.Read(part.Path))
		}
	}
	result, err := p.emit(ctx, a, edits)
	if err != nil || result.Failed() {
		return result, differs("the source does not compile with the precompiled header"), err
	}
	for path, text := range edits {
		restoreChecksum(result.Outputs[0], text, p.files.Read(path))
	}
	if len(result.Stderr) > 0 && p.job.Has("-fcolor-diagnostics") {
		return result, noHighlights, nil
	}
	messages, same := p.messages(pre, string(result.Stderr))
	result.Stderr = []byte(messages)
	if !same {
		return result, otherMessages, nil
	}
	if text := pre.riskIn(result); text != "" {
		return result, differs(text), nil
	}
	return result, reason.Reason{}, nil
}

// restoreChecksum makes debug information describe a file as it is, and not as the compiler was shown it.
func restoreChecksum(ir []byte, shown, actual string) {
	sum := func(text string) []byte { return fmt.Appendf(nil, `checksum: "%x"`, md5.Sum([]byte(text))) }
	for from, to := sum(shown), sum(actual); ; {
		at := bytes.Index(ir, from)
		if at < 0 {
			return
		}
		ir = ir[at+copy(ir[at:], to):]
	}
}

// riskIn looks in one source's result for a difference that the check of the header could not show. It returns "" for none.
func (pre *preamble) riskIn(result action.Result) string {
	ir := result.Outputs[0]
	for line := range bytes.Lines(ir) {
		isVariable := line[0] == '@'
		// Clang numbers unnamed types ($_0) as it mangles them, and does not count those in a precompiled header.
		if (isVariable || bytes.HasPrefix(line, []byte("define "))) && bytes.Contains(line, []byte("$_")) && isCountedLate(line) {
			return "its unnamed types might be numbered otherwise"
		}
		if isVariable && pre.showsMovedPath(line) {
			return "the code would hold other paths for its headers"
		}
	}
	beyond := pre.beyond(result.Headers)
	for _, part := range pre.Parts {
		if !slices.Contains(beyond, depfile.Name(part.Path)) {
			return "clang did not read " + part.Path + " where twincc expected it to"
		}
		if part.Guard != "" && clang.Mentions(beyond, "undef "+part.Guard) {
			return part.Path + " may be read twice"
		}
	}
	if usesAny(ir, pre.EmittedEarly) {
		return "functions would come in another order"
	}
	return ""
}

func isCountedLate(line []byte) bool {
	_, name, _ := strings.Cut(string(line), `@"`)
	name, _, _ = strings.Cut(name, `"`)
	return mangle.IsCountedLate(name)
}

// showsMovedPath reports whether a constant has a path that only the precompiled header knows, as from __builtin_FILE.
func (pre *preamble) showsMovedPath(line []byte) bool {
	for stored := range pre.Moved {
		if bytes.Contains(line, []byte(llvmir.Escape(stored))) {
			return true
		}
	}
	return false
}

// usesAny reports whether code uses one of the globals. Debug information alone does not count.
func usesAny(ir []byte, names []string) bool {
	if !slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(ir, []byte(llvmir.Escape(name))) }) {
		return false
	}
	module, err := llvmir.ParseBytes(ir)
	if err != nil {
		return true
	}
	unused := module.OnlyForDebug()
	return slices.ContainsFunc(names, func(name string) bool { return module.Global(name) != nil && !unused[name] })
}
