package cache

import (
	"context"
	"crypto/sha256"
	"path/filepath"
	"slices"
	"sync"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/executor/cache/inputs"
	"github.com/twincc/twincc/internal/executor/cache/store"
)

// executor is the cache around another executor.
type executor struct {
	*Cache
	next action.Executor
	// source learns what each action depended on. It is nil for the actions of the command itself.
	source *Source
}

// Wrap returns an executor that gives the stored result of an action, or passes it on and stores the result.
func (c *Cache) Wrap(next action.Executor) action.Executor { return executor{Cache: c, next: next} }

// entry is a stored result.
type entry struct {
	Result action.Result
	// Temporaries are those of the command that stored it.
	Temporaries *action.Aliases
	// largest is the largest output. The Result has nil in its place, which is LargestAt.
	largest   []byte
	LargestAt int
	// Locale is set if the result has messages that depend on it.
	Locale string
}

// Bulk implements store.Bulky.
func (e *entry) Bulk() *[]byte { return &e.largest }

func newEntry(result action.Result, temporaries *action.Aliases) *entry {
	e := &entry{Result: result, Temporaries: temporaries}
	for at, output := range result.Outputs {
		if len(output) > len(e.largest) {
			e.largest, e.LargestAt = output, at
		}
	}
	if e.largest != nil {
		e.Result.Outputs = slices.Clone(result.Outputs)
		e.Result.Outputs[e.LargestAt] = nil
	}
	return e
}

// restoreLargest completes the Result of an entry that was read.
func (e *entry) restoreLargest() {
	if e.LargestAt < len(e.Result.Outputs) {
		e.Result.Outputs[e.LargestAt] = e.largest
	}
}

func (e executor) Run(ctx context.Context, a action.Action) (action.Result, error) {
	reusable := a.Scope != action.Nowhere && e.whyUnknown(a) == "" && (e.source == nil || e.source.Uncacheable == "")
	var k keys
	if reusable {
		var err error
		k, err = e.keysOf(a)
		if err != nil {
			return action.Result{}, err
		}
		if result, ok := e.lookUp(a, k); ok {
			return result, e.restore(a, result)
		}
	}
	if source := a.Reads.Source; source != nil {
		e.Disk.NoteFolders(append([]string{filepath.Dir(source.Path)}, source.Folders...))
	}
	e.Disk.Settle()
	result, err := e.next.Run(ctx, a)
	if e.source == nil {
		e.Count(store.Tally{Work: WorkOf(a), Spent: result.CPU})
	}
	if err != nil || result.Failed() {
		return result, err
	}
	read := lazySnapshots(sync.OnceValues(func() ([]*inputs.Snapshot, error) { return e.record(a, result) }))
	e.source.dependOn(a, result, read)
	if reusable {
		labelled := result
		labelled.Label = a.Label
		e.Later(func() { e.store(a, k, read, labelled) })
	} else if e.source != nil && e.source.Uncacheable == "" {
		// The whole file's entry will need the snapshots. Take them now, and not after the last action.
		e.Later(func() { _, _ = read() })
	}
	return result, nil
}

func (e executor) store(a action.Action, k keys, read lazySnapshots, result action.Result) {
	defer e.Trace.Span("store "+a.Name, nil)()
	snapshots, err := read()
	if err != nil {
		return
	}
	stored := newEntry(result, k.temporaries)
	stored.Locale = localeOf(a, result)
	query := k.exact
	if len(result.Stdout)+len(result.Stderr) == 0 {
		query = k.silent
	}
	e.Add(query, snapshots, stored)
}

// localeOf returns the locale of a result's messages, or "" if it would be the same in any.
func localeOf(a action.Action, result action.Result) string {
	if a.IgnoresLocale || len(result.Stdout)+len(result.Stderr) == 0 {
		return ""
	}
	return locale()
}

// lookUp finds a stored result, and counts the hit or miss.
func (e executor) lookUp(a action.Action, k keys) (action.Result, bool) {
	defer e.Trace.Span("look up "+a.Name, nil)()
	var stored entry
	k.exact.Accept = func() bool { return fitsLocale(stored.Locale) }
	k.silent.Accept = k.exact.Accept
	match, ok := e.Lookup(k.silent, &stored)
	if !ok && k.exact.Key != k.silent.Key {
		match, ok = e.Lookup(k.exact, &stored)
	}
	stored.restoreLargest()
	if !ok || len(stored.Result.Outputs) != len(a.Outputs) || !move(&stored.Result, stored.Temporaries, k.temporaries) {
		e.Count(store.Tally{Work: WorkOf(a), Misses: 1})
		return action.Result{}, false
	}
	e.Count(store.Tally{Work: WorkOf(a), Hits: 1, Saved: stored.Result.CPU})
	e.source.dependOn(a, stored.Result, func() ([]*inputs.Snapshot, error) { return match.Snapshots, nil })
	e.source.tellOfHit(a.Name)
	return stored.Result, true
}

// KeyOf names the result of an action for Earlier.
func (c *Cache) KeyOf(a action.Action) (store.Key, error) {
	k, err := c.keysOf(a)
	return k.exact.Key, err
}

// Earlier returns the result of an earlier run of an action, in which the given files had the given texts
// and all other files were as they are now.
func (c *Cache) Earlier(key store.Key, texts map[string]string) (action.Result, bool) {
	query := store.Query{Key: key, Assume: map[string]inputs.Digest{}}
	for path, text := range texts {
		query.Assume[path] = sha256.Sum256([]byte(text))
	}
	var stored entry
	match, ok := c.Lookup(query, &stored)
	for _, snapshot := range match.Snapshots {
		for _, f := range snapshot.Files {
			assumed, isAssumed := query.Assume[f.Path]
			ok = ok && (!isAssumed || assumed == f.Digest)
		}
	}
	stored.restoreLargest()
	return stored.Result, ok
}

// restore writes the outputs, as the action would have.
func (e executor) restore(a action.Action, result action.Result) error {
	if len(a.Outputs) == 0 {
		return nil
	}
	if err := e.Temp.Make(); err != nil {
		return err
	}
	return a.Restore(result)
}
