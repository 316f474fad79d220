package driver

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twincc/twincc/internal/cache"
	"github.com/twincc/twincc/internal/inputs"
	"github.com/twincc/twincc/internal/llvmir"
	"github.com/twincc/twincc/internal/plan"
	"github.com/twincc/twincc/internal/preamble"
)

// perFileFlags differ from one source to the next, and mean nothing to a precompiled header.
var perFileFlags = slices.Concat(embedFlags, sideFileFlags, []string{
	"-main-file-name", "-object-file-name=*", "-split-dwarf-file", "-dumpdir", "-cuid=*", "-coverage-*",
	"-fdebug-compilation-dir=*", "-fcoverage-compilation-dir=*", "-dwarf-debug-flags", "-record-command-line",
})

// cut is a level of a source, for one front end.
type cut struct {
	preamble.Level
	key cache.Key
	// header is where the compiler finds the directives: beside the source if they include a file from there.
	header string
}

// precompiled is the cache's entry for a cut.
type precompiled struct {
	// Rejected says why the cut has no file, or is empty.
	Rejected string
	File     cache.File
	Headers  preamble.Headers
	Warnings string
	Made     time.Time
	// A survey of the headers themselves would name these globals, and emit the Early
	// ones ahead of their first use. One after a precompiled header does neither.
	NamedByDebug, Early []string

	path      string
	snapshots []*inputs.Snapshot
}

type (
	cutKey struct {
		Flags        cache.Key
		Text, Header string
	}
	sightingsKey struct{ Flags cache.Key }
	shunKey      struct{ Build cache.Build }
)

// runWithPreamble runs a front end on a preamble, which it makes if that is worth it.
// If there is none, or the result might not be the same without, the evidence is nil.
func (p *pass) runWithPreamble(ctx context.Context, job plan.Job, edits sourceEdits) (emitted, evidence, error) {
	if p.shunsPreambles || len(edits) > 0 || !p.canUsePreamble(job) {
		return emitted{}, nil, nil
	}
	c, pch, err := p.choosePreamble(ctx, job)
	if err != nil || pch == nil {
		return emitted{}, nil, err
	}
	out, same, err := p.runAfter(ctx, job, c, pch, nil)
	if err != nil || !same {
		if err == nil && !out.Failed() {
			p.cache.Put(p.shunKey(), true)
		}
		return emitted{}, nil, err
	}
	p.usedPreamble.Store(true)
	p.cache.Count(cache.Preamble, cache.Hit)
	p.tell("used a preamble for " + p.name)
	// Clang lists -fdepfile-entry files, then the source, then the headers as it opens them.
	own, extras := pch.Headers.Beyond(out.Headers), min(len(job.Values("-fdepfile-entry=*")), len(pch.Headers))
	source := strings.TrimPrefix(p.source, "./")
	own = append([]string{source}, slices.DeleteFunc(own, func(path string) bool { return path == source })...)
	out.Headers, out.FromPreamble = slices.Concat(pch.Headers[:extras], own[:1], pch.Headers[extras:], own[1:]), true
	out.Precompiled = userHeaders(job, pch.Headers)
	return out, func() ([]*inputs.Snapshot, error) {
		snapshots, err := p.sourceEvidence(job, own, nil)()
		return append(snapshots, pch.snapshots...), err
	}, nil
}

func (u *unit) shunKey() cache.Key { return cache.KeyOf(shunKey{u.history}) }

// canUsePreamble rules out the debug information of types, which clang orders
// and prunes differently after a precompiled header, and what needs the source whole.
func (p *pass) canUsePreamble(job plan.Job) bool {
	kind := job.Value("-debug-info-kind=*")
	return (kind == "" || strings.HasPrefix(kind, "line-") || isSurveying(job)) && job.Value("-x") == job.Language() &&
		!job.Has("-include-pch", "-femit-all-decls", "-Wunused-macros", "-Weverything", "-debug-info-macro", "-ftrigraphs",
			"-fcoverage-mapping", "-verify*", "-fopenmp*", "-foffload-implicit-host-device-templates")
}

func isSurveying(job plan.Job) bool {
	return job.Has("-gomit-unreferenced-methods") && job.Value("-fdebug-compilation-dir=*") == "."
}

// cuts lists the levels of the source with their keys, and the key of the flags that they share.
func (p *pass) cuts(job plan.Job) ([]cut, cache.Key) {
	shared := stepKey{Stage: cache.Preamble, Job: job.Without(perFileFlags...).WithOutput("").WithInput(job.Language(), ""), Environment: toolEnvironment()}
	cwd, _ := os.Getwd()
	search := job.SearchPath()
	if slices.ContainsFunc(slices.Concat(search.User, search.System), func(folder string) bool { return !filepath.IsAbs(folder) }) ||
		slices.ContainsFunc(job.Values("-include", "-imacros"), exists) {
		shared.Folder = cwd
	}
	flags := cache.KeyOf(shared)
	folder, _ := filepath.Split(p.source)
	text, _ := p.files.From(positionOf(p.source))
	var cuts []cut
	header, place := "/"+preamble.HeaderName, ""
	for _, level := range preamble.Levels(text) {
		if place == "" && slices.ContainsFunc(level.Directives, func(d preamble.Directive) bool { return d.Quoted && exists(folder+d.Header) }) {
			if header, place = folder+preamble.HeaderName, folder; !filepath.IsAbs(folder) {
				place = cwd + "\x00" + folder
			}
		}
		cuts = append(cuts, cut{level, cache.KeyOf(cutKey{flags, level.Text(), place}), header})
	}
	return cuts, flags
}

func (p *pass) choosePreamble(ctx context.Context, job plan.Job) (cut, *precompiled, error) {
	end := p.span("look up preamble "+p.name, nil)
	cuts, flags := p.cuts(job)
	e := preamble.Evidence{Built: -1, Rejected: len(cuts), Source: shortHash(sha256.Sum256([]byte(p.history.Source)))}
	for _, c := range cuts {
		e.Levels, e.Hashes = append(e.Levels, c.Level), append(e.Hashes, shortHash(c.key))
	}
	var built *precompiled
	for level := len(cuts) - 1; level >= 0 && built == nil; level-- {
		if pch := p.findPreamble(cuts[level]); pch != nil && pch.Rejected != "" {
			e.Rejected = level
		} else if pch != nil {
			built, e.Built, e.BuiltAt = pch, level, pch.Made
		}
	}
	p.addHistory(&e)
	e.Sightings = p.sight(ctx, cache.KeyOf(sightingsKey{flags}), e)
	level := preamble.Choose(e)
	end()
	if level > e.Built && (level > 0 || job.Has("-include")) {
		if pch, err := p.makePreamble(ctx, job, cuts[level]); err != nil || pch != nil && pch.Rejected == "" {
			return cuts[level], pch, err
		}
	}
	if built == nil {
		p.cache.Count(cache.Preamble, cache.Miss)
	}
	return cuts[max(e.Built, 0)], built, nil
}

func shortHash(sum [sha256.Size]byte) uint64 { return binary.LittleEndian.Uint64(sum[:]) }

func (u *unit) addHistory(e *preamble.Evidence) {
	e.Rebuilding = len(u.changes) > 0
	for _, change := range u.changes {
		if change.IsFolder || change.Path == strings.TrimPrefix(u.source, "./") {
			continue
		}
		e.ChangedHeaders = append(e.ChangedHeaders, change.Path)
		if at := u.cache.Disk.ChangeTime(change.Path); at.After(e.ChangedAt) {
			e.ChangedAt = at
		}
	}
}

// sight tells later compiles of this source's levels, and returns what earlier ones have told.
func (p *pass) sight(ctx context.Context, key cache.Key, e preamble.Evidence) preamble.Sightings {
	sightings := preamble.Sightings{}
	if unlock, ok := p.cache.Lock(ctx, key, time.Second); ok {
		defer unlock()
		p.cache.Get(key, &sightings)
		sightings.Note(e.Hashes, preamble.Sighting{Source: e.Source, At: time.Now()})
		p.cache.Put(key, sightings)
	}
	return sightings
}

func (p *pass) findPreamble(c cut) *precompiled {
	var pch precompiled
	match, ok := p.cache.Lookup(cache.Query{Key: c.key}, &pch)
	if ok && pch.Rejected == "" {
		pch.path, ok = p.cache.Path(pch.File)
	}
	if pch.snapshots = match.Snapshots; !ok {
		return nil
	}
	return &pch
}

// runAfter runs a front end on what follows a cut, and reports whether the result can stand for one of the whole source.
func (p *pass) runAfter(ctx context.Context, job plan.Job, c cut, pch *precompiled, edits sourceEdits) (emitted, bool, error) {
	overlay, err := p.showHeader(c)
	if err != nil {
		return emitted{}, false, err
	}
	job = job.With("-ivfsoverlay", overlay, "-include-pch", pch.path)
	if c.End > 0 {
		job = job.With("-preamble-bytes=" + strconv.Itoa(c.End) + ",1")
	}
	out, err := p.runIR(ctx, job, edits)
	if err != nil || out.Failed() {
		return out, false, err
	}
	messages, same := pch.Headers.Messages(pch.Warnings, string(out.Stderr), p.source, c.Level)
	out.Stderr, out.NamedByDebug = []byte(messages), pch.NamedByDebug
	usesEarly := slices.ContainsFunc(pch.Early, func(name string) bool { return bytes.Contains(out.ir, []byte(llvmir.Escape(name))) })
	return out, same && !usesEarly && !pch.Headers.ShowsIn(out.ir), nil
}

func (p *pass) showHeader(c cut) (overlay string, err error) {
	text, err := p.writeTemp(".h", []byte(c.Text()))
	if err != nil {
		return "", err
	}
	return p.writeOverlay(c.header, text)
}
