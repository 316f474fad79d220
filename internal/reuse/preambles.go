package reuse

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
	"github.com/twincc/twincc/internal/cc1"
	"github.com/twincc/twincc/internal/inputs"
	"github.com/twincc/twincc/internal/llvmir"
	"github.com/twincc/twincc/internal/plan"
	"github.com/twincc/twincc/internal/preamble"
	"github.com/twincc/twincc/internal/session"
)

// perFileFlags differ from one source to the next, and mean nothing to a precompiled header.
var perFileFlags = slices.Concat(cc1.EmbedFlags, cc1.SideFileFlags, []string{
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
func (p side) runWithPreamble(ctx context.Context, job plan.Job, edits session.Edits) (Emitted, evidence, error) {
	if p.shunsPreambles || len(edits) > 0 || !p.canUsePreamble(job) {
		return Emitted{}, nil, nil
	}
	c, pch, err := p.choosePreamble(ctx, job)
	if err != nil || pch == nil {
		return Emitted{}, nil, err
	}
	out, same, err := p.runAfter(ctx, job, c, pch, nil)
	if err != nil || !same {
		if err == nil && !out.Failed() {
			p.DistrustPreambles()
		}
		return Emitted{}, nil, err
	}
	p.usedPreamble.Store(true)
	p.cache.Count(cache.Preamble, cache.Hit)
	p.tell("used a preamble for " + p.name)
	// Clang lists -fdepfile-entry files, then the source, then the headers as it opens them.
	own, extras := pch.Headers.Beyond(out.Headers), min(len(job.Values("-fdepfile-entry=*")), len(pch.Headers))
	source := strings.TrimPrefix(p.source, "./")
	own = append([]string{source}, slices.DeleteFunc(own, func(path string) bool { return path == source })...)
	out.Headers, out.FromPreamble = slices.Concat(pch.Headers[:extras], own[:1], pch.Headers[extras:], own[1:]), true
	out.Precompiled = cc1.UserHeaders(job, pch.Headers)
	return out, func() ([]*inputs.Snapshot, error) {
		snapshots, err := p.sourceEvidence(job, own, nil)()
		return append(snapshots, pch.snapshots...), err
	}, nil
}

// RestsOnPreamble reports whether the results of the front ends so far could owe anything to a preamble.
func (u *Unit) RestsOnPreamble() bool { return u.usedPreamble.Load() && !u.shunsPreambles }

// ShunPreambles makes the unit's later front ends do without.
func (u *Unit) ShunPreambles() { u.shunsPreambles = true }

// DistrustPreambles makes later builds by the same command do without.
func (u *Unit) DistrustPreambles() { u.cache.Put(u.shunKey(), true) }

func (u *Unit) shunKey() cache.Key { return cache.KeyOf(shunKey{u.history}) }

// canUsePreamble rules out the debug information of types, which clang orders
// and prunes differently after a precompiled header, and what needs the source whole.
func (p side) canUsePreamble(job plan.Job) bool {
	kind := job.Value("-debug-info-kind=*")
	return (kind == "" || strings.HasPrefix(kind, "line-") || cc1.IsSurveying(job)) && job.Value("-x") == job.Language() &&
		!job.Has("-include-pch", "-femit-all-decls", "-Wunused-macros", "-Weverything", "-debug-info-macro", "-ftrigraphs",
			"-fcoverage-mapping", "-verify*", "-fopenmp*", "-foffload-implicit-host-device-templates")
}

// cuts lists the levels of the source with their keys, and the key of the flags that they share.
func (p side) cuts(job plan.Job) ([]cut, cache.Key) {
	shared := stepKey{Stage: cache.Preamble, Job: job.Without(perFileFlags...).WithOutput("").WithInput(job.Language(), ""), Environment: toolEnvironment()}
	cwd, _ := os.Getwd()
	search := job.SearchPath()
	if slices.ContainsFunc(slices.Concat(search.User, search.System), func(folder string) bool { return !filepath.IsAbs(folder) }) ||
		slices.ContainsFunc(job.Values("-include", "-imacros"), cc1.Exists) {
		shared.Folder = cwd
	}
	flags := cache.KeyOf(shared)
	folder, _ := filepath.Split(p.source)
	text := p.Text(p.source)
	var cuts []cut
	header, place := "/"+preamble.HeaderName, ""
	for _, level := range preamble.Levels(text) {
		if place == "" && slices.ContainsFunc(level.Directives, func(d preamble.Directive) bool { return d.Quoted && cc1.Exists(folder+d.Header) }) {
			if header, place = folder+preamble.HeaderName, folder; !filepath.IsAbs(folder) {
				place = cwd + "\x00" + folder
			}
		}
		cuts = append(cuts, cut{level, cache.KeyOf(cutKey{flags, level.Text(), place}), header})
	}
	return cuts, flags
}

func (p side) choosePreamble(ctx context.Context, job plan.Job) (cut, *precompiled, error) {
	end := p.Span("look up preamble "+p.name, nil)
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

func (u *Unit) addHistory(e *preamble.Evidence) {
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
func (p side) sight(ctx context.Context, key cache.Key, e preamble.Evidence) preamble.Sightings {
	sightings := preamble.Sightings{}
	if unlock, ok := p.cache.Lock(ctx, key, time.Second); ok {
		defer unlock()
		p.cache.Get(key, &sightings)
		sightings.Note(e.Hashes, preamble.Sighting{Source: e.Source, At: time.Now()})
		p.cache.Put(key, sightings)
	}
	return sightings
}

func (p side) findPreamble(c cut) *precompiled {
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
func (p side) runAfter(ctx context.Context, job plan.Job, c cut, pch *precompiled, edits session.Edits) (Emitted, bool, error) {
	overlay, err := p.showHeader(c)
	if err != nil {
		return Emitted{}, false, err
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
	usesEarly := slices.ContainsFunc(pch.Early, func(name string) bool { return bytes.Contains(out.IR, []byte(llvmir.Escape(name))) })
	return out, same && !usesEarly && !pch.Headers.ShowsIn(out.IR), nil
}

func (p side) showHeader(c cut) (overlay string, err error) {
	text, err := p.WriteTemp(".h", []byte(c.Text()))
	if err != nil {
		return "", err
	}
	return p.WriteOverlay(c.header, text)
}
