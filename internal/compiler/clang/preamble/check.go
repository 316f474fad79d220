package preamble

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/action/reason"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/mangle"
)

var (
	// errCannotCheck is for a failure that says nothing about the header, such as a full disk.
	errCannotCheck = errors.New("the precompiled header could not be checked")
	// errInconclusive is for a sample whose own code could hide what the headers do, or be the cause of a difference.
	errInconclusive = errors.New("the sample does not show whether the precompiled header is right")
)

// Check implements action.Steps.
func (p *frontEnd) Check(ctx context.Context, cut int, h *action.Header, s action.Sample) error {
	pre := &preamble{Level: p.levels[cut], Header: h}
	found, err := p.inspect(ctx, pre.Level, h.Files)
	h.Rejected, pre.Lost = found.rejected, found.lost
	if err != nil || h.Rejected.Exists() {
		return err
	}
	sampled, err := llvmir.ParseBytes(s.Result.Outputs[0])
	if err != nil {
		return err
	}
	if err := pre.amend(found, sampled); err != nil {
		return err
	}
	if hasRead(s, h.Files) {
		pre.Settled = pre.doubts(sampled, p.job.Target() != "")
	}
	// -fdebug-prefix-map cannot take such a path.
	hasEquals := func(path string) bool { return strings.Contains(path, "=") }
	if p.keepsDebug() && slices.ContainsFunc(slices.Collect(maps.Keys(pre.Moved)), hasEquals) {
		h.Rejected = differs("debug information would show other paths for its headers")
		return nil
	}
	// The sample's result is known, so it is the cheaper reference. Otherwise the headers are compiled by themselves.
	err = errInconclusive
	if sample := p.referenceOf(s, pre); sample != nil {
		err = sample.compare(ctx, pre)
	}
	if errors.Is(err, errInconclusive) {
		h.Rejected = p.Misfit(cut, h)
		if h.Rejected.Exists() {
			return nil
		}
		var headers *reference
		headers, err = p.compileHeaders(ctx, pre.Level)
		if err == nil {
			err = headers.compare(ctx, pre)
		}
	}
	var encoded bytes.Buffer
	err = cmp.Or(err, gob.NewEncoder(&encoded).Encode(pre.details))
	h.Details = encoded.Bytes()
	return err
}

// keepsDebug reports whether the back end gets some of the debug information.
func (p *frontEnd) keepsDebug() bool {
	if p.action.StripsDebug {
		return cc1.LinesOf(p.job) != ""
	}
	return p.job.Has(cc1.LocationFlags...) || p.job.Has("-debug-info-kind=*")
}

// compare compiles the reference on a new header. It rejects the header if the result differs, and otherwise completes its details.
func (r *reference) compare(ctx context.Context, made *preamble) error {
	direct, err := llvmir.ParseBytes(r.direct.Outputs[0])
	if err != nil {
		return err
	}
	pre := &preamble{r.level, made.Header, made.details}
	after, why, err := r.moduleAfter(ctx, pre)
	if err == nil && !why.Exists() && r.job.Target() != "" {
		if !r.headersOnly {
			if err := r.checkNoUseIsHidden(ctx, pre, after); err != nil {
				return err
			}
		}
		pre.HostUses = forgottenHostUses(direct, after)
		if len(pre.HostUses) > 0 {
			after, why, err = r.moduleAfter(ctx, pre)
		}
	}
	switch {
	case err != nil:
		return err
	case why.Exists() && !r.headersOnly:
		return errInconclusive
	case why.Exists():
		made.Rejected = why
		return nil
	}
	if r.action.StripsDebug {
		r.noteDebugNames(&pre.details, direct, after)
	}
	before, beforeErr := r.codeOf(direct, pre.NamedByDebug)
	then, err := r.codeOf(after, pre.NamedByDebug)
	if before != then {
		made.Rejected = differs("clang generates other code with the precompiled header" + firstDifference(before, then))
	}
	made.details = pre.details
	return cmp.Or(beforeErr, err)
}

func (r *reference) moduleAfter(ctx context.Context, pre *preamble) (*llvmir.Module, reason.Reason, error) {
	result, why, err := r.runAfter(ctx, r.checking(), pre)
	if err != nil || why.Exists() {
		return nil, why, err
	}
	if !bytes.Equal(result.Stderr, r.direct.Stderr) {
		return nil, otherMessages, nil
	}
	module, err := llvmir.ParseBytes(result.Outputs[0])
	if err != nil {
		return nil, reason.Reason{}, err
	}
	return module, r.renumbered(pre, module, pre.beyond(result.Headers)), nil
}

// noteDebugNames finds the globals that only the debug information of the headers asked for.
func (r *reference) noteDebugNames(d *details, direct, after *llvmir.Module) {
	named, later, unused := direct.NamedByDebug(), after.NamedByDebug(), direct.OnlyForDebug()
	// The sample may itself have used a shorter preamble.
	if used := r.direct.Preamble; used != nil {
		d.NamedByDebug, d.EmittedEarly = slices.Clone(used.NamedByDebug), slices.Clone(used.EmittedEarly)
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if r.headersOnly || !later[name] {
			d.NamedByDebug = append(d.NamedByDebug, name)
		}
		if direct.Global(name).IsDefined() && unused[name] {
			d.EmittedEarly = append(d.EmittedEarly, name)
		}
	}
}

// codeOf returns IR as a back end would get it. It leaves out the definitions of types, since unused ones may differ.
func (r *reference) codeOf(module *llvmir.Module, namedByDebug []string) (string, error) {
	var edits llvmir.Edits
	if r.action.StripsDebug {
		edits = module.Stripping(cc1.LinesOf(r.job), namedByDebug)
	}
	edits.Hoist = module.Displaced()
	var text strings.Builder
	err := module.Write(&text, edits)
	lines := slices.DeleteFunc(strings.Split(text.String(), "\n"), func(line string) bool { return strings.HasPrefix(line, "%") })
	return strings.Join(lines, "\n"), err
}

// firstDifference names the first global in which two texts of IR differ, for the end of a sentence.
func firstDifference(a, b string) string {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	start := max(strings.LastIndex(a[:at], "\n@"), strings.LastIndex(a[:at], "\ndefine "), strings.LastIndex(a[:at], "\ndeclare "), 0)
	_, name, found := strings.Cut(a[start:], "@")
	if end := strings.IndexAny(name, " ("); found && end > 0 {
		return ", from " + mangle.Readable(strings.Trim(name[:end], `"`)) + " on"
	}
	return ""
}
