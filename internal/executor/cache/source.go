package cache

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/action/reason"
	"github.com/twincc/twincc/internal/executor/cache/inputs"
	"github.com/twincc/twincc/internal/executor/cache/store"
	"github.com/twincc/twincc/internal/model/finding"
)

// SourceSpec is what is known of a source file before it is compiled.
type SourceSpec struct {
	Path string
	// Flags are all that decides the outcome, besides the files that its actions read. They hold no temporary name.
	Flags []string
	// Typed are the arguments that the user gave the compiler, for the explanation of a miss.
	Typed []string
	// Uncacheable, if set, says why the outcome cannot be reused.
	Uncacheable string
	// MappedFolders are those whose paths the compiler replaces in __FILE__.
	MappedFolders []string
}

// Source is the cache's view of one source file.
type Source struct {
	*Cache
	SourceSpec
	// Build identifies the command among earlier ones.
	Build store.Build
	// Changes are the inputs that differ from the last time that the same command ran. Load sets them.
	Changes []inputs.Change
	// Tell shows a remark under -v.
	Tell func(message string)

	// checkout is the root of the source tree, or empty. A copy of that tree elsewhere may share the cache's entries.
	checkout string

	mutex sync.Mutex
	// snapshots has those of each action that the outcome depends on.
	snapshots []lazySnapshots
	// holdsCheckout is set once an action may have put that path into the output.
	holdsCheckout bool
	// locale is set once an action has printed messages that depend on it.
	locale string
	// fullCost is the CPU time that its actions would take with no cache, and spent is what they took.
	fullCost store.Tallies
	spent    time.Duration
	// explanation has a line for each shortcut that was not taken, and explained their kinds.
	explanation []string
	explained   []reason.Kind
}

// storedOutcome is the entry of a whole file.
type storedOutcome struct {
	Outcome  Outcome
	FullCost store.Tallies
	Locale   string
}

// Outcome is all that a compile gives the user.
type Outcome struct {
	Stdout, Stderr string
	// Headers are the files that were read, and SystemHeaders the indexes of those that the dependency file leaves out.
	Headers       []string
	SystemHeaders []int
	// Findings are as the rules gave them, before the policy.
	Findings []finding.Finding
	Output   []byte
}

// Source begins work on one of the command's sources.
func (c *Cache) Source(source SourceSpec, tell func(message string)) *Source {
	path, _ := filepath.Abs(source.Path)
	build := store.Build{Source: path, Flags: slices.Concat(ToolEnvironment(), source.Flags), Typed: source.Typed}
	return &Source{Cache: c, SourceSpec: source, Build: build, checkout: CheckoutOf(path), Tell: tell}
}

// Wrap is like Cache.Wrap, and also records what each action read as an input of the whole source.
func (s *Source) Wrap(next action.Executor) action.Executor { return executor{s.Cache, next, s} }

func (s *Source) dependOn(a action.Action, result action.Result, e lazySnapshots) {
	if s == nil {
		return
	}
	embeds := a.Embeds != nil && s.checkout != "" && a.Embeds(s.checkout)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.snapshots, s.holdsCheckout = append(s.snapshots, e), s.holdsCheckout || embeds
	s.locale = cmp.Or(s.locale, localeOf(a, result))
	s.fullCost.Add(store.Tally{Work: WorkOf(a), Saved: result.CPU})
}

func (s *Source) tellOfHit(name string) {
	if s != nil {
		s.Tell("cache hit for " + name)
	}
}

// Load returns the outcome of the whole file, if the cache has it. It records the answer for `cache why`.
func (s *Source) Load() (Outcome, bool) {
	if s.Uncacheable != "" {
		s.Count(store.Tally{Work: store.Work{Stage: store.Source}, Failures: 1})
		s.Explain("not cached", reason.Reason{Kind: reason.Command, Text: s.Uncacheable})
		return Outcome{}, false
	}
	stored, ok := s.lookUp()
	if ok && fitsLocale(stored.Locale) {
		s.Note(store.Stats{Tallies: append(stored.FullCost, store.Tally{Work: store.Work{Stage: store.Source}, Hits: 1})})
		s.Tell("cache hit")
		s.SetExplanation(s.Build.Source, "cache hit")
		return stored.Outcome, true
	}
	s.Count(store.Tally{Work: store.Work{Stage: store.Source}, Misses: 1})
	var why reason.Reason
	why, s.Changes = s.Diagnose(s.Build)
	if ok {
		why = reason.New(reason.CommandChanged, "its warnings were stored in another locale, or with other colours")
	} else if other := s.boundElsewhere(); other != "" && len(s.Changes) == 0 {
		why = reason.New(reason.OtherCheckout, "the object of %s holds that checkout's path, or may depend on it", other)
	}
	s.Explain("cache miss", why)
	return Outcome{}, false
}

// Save stores the outcome of a compile that succeeded, once all of its actions have ended.
func (s *Source) Save(o Outcome) {
	if s.Uncacheable == "" && len(o.Headers) > 0 {
		s.Later(func() { s.store(o) })
	}
}

// sourceKey is all that decides a source's outcome, besides the files in its snapshots.
type sourceKey struct {
	Flags  []string
	Source inputs.Digest
	// Checkout is set if the output holds its path, and so serves no other.
	Checkout string
}

// query names the outcome. If it is bound, only this checkout can use it. Otherwise the checkout's path is left out of the key.
func (s *Source) query(bound bool) store.Query {
	key := sourceKey{Flags: s.Build.Flags, Source: s.Disk.Digest(s.Path)}
	if bound || s.checkout == "" {
		key.Checkout, _ = os.Getwd()
		return store.Query{Key: store.KeyOf(key), Scope: store.Shared}
	}
	key.Flags = slices.Clone(key.Flags)
	for i, flag := range key.Flags {
		// A path in a macro is part of the program.
		if !strings.HasPrefix(flag, "-D") && (i == 0 || key.Flags[i-1] != "-D") {
			key.Flags[i] = withoutCheckout(flag, s.checkout)
		}
	}
	return store.Query{Key: store.KeyOf(key), Scope: store.Shared, Root: s.checkout}
}

func (s *Source) lookUp() (stored storedOutcome, ok bool) {
	defer s.Trace.Span("look up file", nil)()
	for _, bound := range []bool{false, true} {
		match, ok := s.Lookup(s.query(bound), &stored)
		if !ok {
			continue
		}
		o := &stored.Outcome
		o.Stdout, o.Stderr = match.Move.Text(o.Stdout), match.Move.Text(o.Stderr)
		finding.Rewrite(o.Findings, match.Move.Text)
		for i, header := range o.Headers {
			o.Headers[i] = match.Move.Path(header)
		}
		return stored, true
	}
	return stored, false
}

func (s *Source) store(o Outcome) {
	defer s.Trace.Span("store file", nil)()
	var all []*inputs.Snapshot
	var failure error
	for _, read := range s.snapshots {
		snapshots, err := read()
		all, failure = append(all, snapshots...), cmp.Or(failure, err)
	}
	if why, hasReason := errors.AsType[reason.Reason](failure); hasReason {
		s.Count(store.Tally{Work: store.Work{Stage: store.Source}, Failures: 1})
		s.Explain("not stored", why)
		s.Remember(s.Build, s.AddSnapshots(inputs.Merge(all), store.Local), why)
	}
	if failure != nil {
		return
	}
	bound := s.holdsCheckout || s.mapsPartOfCheckout() || holdsText(o.Output, s.checkout) ||
		s.includesByCheckoutPath(all) || s.mayMeasurePaths(all)
	s.Remember(s.Build, s.Add(s.query(bound), inputs.Merge(all), storedOutcome{o, s.fullCost, s.locale}), reason.Reason{})
	if bound && s.checkout != "" {
		folder, _ := os.Getwd()
		s.Put(s.boundKey(), folder)
	}
}
