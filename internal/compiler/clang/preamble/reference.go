package preamble

import (
	"context"
	"slices"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/prefix"
)

// reference is a compile that a new header is compared with: a front end, and its result without the header.
type reference struct {
	*frontEnd
	level  prefix.Level
	direct action.Result
	// headersOnly is set if the source has nothing after the level.
	headersOnly bool
}

// referenceOf returns nil if a sample cannot be compiled on a header, or costs much more to compile than the headers alone.
func (p *frontEnd) referenceOf(s action.Sample, pre *preamble) *reference {
	if s.Result.CPU >= 3*pre.CPU || !hasRead(s, pre.Files) {
		return nil
	}
	// The sample's placeholder for the GPUs' code is gone, so it gets this command's.
	job := plan.Job(s.Args).Without(cc1.EmbedFlags(p.job)...)
	for _, flag := range cc1.EmbedFlags(p.job) {
		for _, path := range p.job.Values(flag) {
			job = job.With(plan.Spell(flag, path)...)
		}
	}
	a := p.action
	a.Args = job
	sample := newFrontEnd(a, p.exec, p.temp, s.Edited)
	cut := slices.IndexFunc(sample.levels, func(l prefix.Level) bool { return l.Text() == pre.Text() && slices.Equal(l.Context(), pre.Context()) })
	if cut < 0 || sample.Misfit(cut, pre.Header).Exists() {
		return nil
	}
	return &reference{frontEnd: sample, level: sample.levels[cut], direct: s.Result}
}

// hasRead reports whether a sample has read all the files. It may have other include folders, and have found others in them.
func hasRead(s action.Sample, files []string) bool {
	return !slices.ContainsFunc(files, func(path string) bool { return !slices.Contains(s.Result.Headers, path) })
}

// upTo returns the front end of this source with nothing after a level.
func (p *frontEnd) upTo(level prefix.Level) *frontEnd {
	texts := map[string]string{}
	for _, part := range level.Parts {
		texts[part.Path] = part.Alone(p.files.Read(part.Path))
	}
	return newFrontEnd(p.action, p.exec, p.temp, texts)
}

// compileHeaders makes a reference of the source up to a level.
func (p *frontEnd) compileHeaders(ctx context.Context, level prefix.Level) (*reference, error) {
	headers := p.upTo(level)
	direct, err := p.emit(ctx, p.checking(), headers.files.Shown)
	if err == nil && direct.Failed() {
		err = errCannotCheck
	}
	return &reference{frontEnd: headers, level: level, direct: direct, headersOnly: true}, err
}

// checking is the action under the name that traces and statistics give to a check.
func (p *frontEnd) checking() action.Action {
	a := p.action
	a.Name, a.Kind = "check preamble "+a.Side, action.Precompiling
	return a
}
