package pch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/action/reason"
	"github.com/twincc/twincc/internal/executor/cache"
	"github.com/twincc/twincc/internal/executor/cache/inputs"
	"github.com/twincc/twincc/internal/executor/cache/store"
)

// header is the cache's entry for a cut. A rejected header has an entry too, so that it is not tried again until its files change.
type header struct {
	action.Header
	File store.File
	// Weight is the number of bytes that it saves parsing.
	Weight int64
	// Sought are the names that the preprocessor may have looked for, and Search is the result of searchFor them.
	Sought, Search []string

	cut       int
	snapshots []inputs.Digest
}

// find returns the entry for a cut, or nil.
func (c *compile) find(cut int) *header {
	var h header
	searchesAlike := func() bool { return slices.Equal(h.Search, c.searchFor(h.Sought)) }
	match, ok := c.source.Lookup(store.Query{Key: c.keys[cut], Accept: searchesAlike}, &h)
	if ok && !h.Rejected.Exists() {
		h.Path, ok = c.source.Store.Path(h.File)
		h.Rejected = c.Misfit(cut, &h.Header)
	}
	if !ok {
		return nil
	}
	h.cut, h.snapshots = cut, match.IDs
	return &h
}

// searchFor lists the include folders that hold one of the names. Two compiles with the same list find the same files.
func (c *compile) searchFor(names []string) []string {
	holding := func(folders []string) []string {
		return slices.DeleteFunc(slices.Clone(folders), func(folder string) bool { return !c.source.Disk.Holds(folder, names) })
	}
	quoted, angled, cwd := holding(c.QuotedFolders), holding(c.AngledFolders), ""
	if slices.ContainsFunc(slices.Concat(quoted, angled), func(folder string) bool { return !filepath.IsAbs(folder) }) {
		cwd, _ = os.Getwd()
	}
	return slices.Concat(quoted, []string{"\x00" + cwd}, angled)
}

// patience bounds the wait for another process that is making the same header.
const patience = 2 * time.Minute

// make precompiles and checks a cut, or waits for the process that is doing so. It returns nil if neither works out.
// The sample for the check is one of the earlier visits if possible, and otherwise this action, run beside the making.
func (c *compile) make(ctx context.Context, cut int, earlier []visit) *header {
	key := c.keys[cut]
	sample, hasSample := c.findSample(cut, earlier)
	a := c.Make(cut, c.source.Draft(key))
	a.Name, a.Kind, a.Side = "preamble "+c.Name, action.Precompiling, c.action.Side
	// The lock is taken only once the action can start. Until then another command, which has a core to spare, may take it.
	var unlock func()
	var started bool
	a.StillWanted = func() bool {
		unlock = c.source.TryLock(key)
		started = unlock != nil && c.find(cut) == nil
		if started && !hasSample {
			c.plain = sync.OnceValues(func() (action.Result, error) { return c.next.Run(ctx, c.action) })
			go func() { _, _ = c.plain() }()
		}
		return started
	}
	result, err := c.next.Run(ctx, a)
	if unlock == nil {
		var locked bool
		unlock, locked = c.source.Lock(ctx, key, patience)
		if !locked {
			return nil
		}
	}
	defer unlock()
	if !started {
		return c.find(cut)
	}
	defer os.Remove(c.source.Draft(key))
	if err != nil || a.OutcomeOf(result) == action.RunFailed {
		return nil
	}
	if !hasSample {
		sample.Args = c.action.Args
		sample.Result, err = c.plain()
		if err != nil || sample.Result.Failed() {
			return nil
		}
	}
	h := action.Header{Path: c.source.Draft(key), Files: result.Headers, Warnings: string(result.Stderr), CPU: result.CPU}
	if result.Failed() {
		// A failed run lists no files. The sample has read them all, and its own source too.
		isSource := func(path string) bool { return filepath.Ext(path) == filepath.Ext(c.source.Path) }
		h.Files = slices.DeleteFunc(slices.Clone(sample.Result.Headers), isSource)
		h.Rejected = reason.New(reason.Incomplete, "its headers do not compile by themselves (%s)", action.FirstError(result.Stderr))
	} else if c.Check(ctx, cut, &h, sample) != nil {
		return nil
	}
	return c.keep(cut, &header{Header: h, Weight: c.weightOf(cut, h.Files)}, a.Reads.Source)
}

// keep stores an entry, and its file unless it is rejected, for as long as the files that it was made from stay the same.
// The source describes how it was preprocessed, and is nil if it was not.
func (c *compile) keep(cut int, h *header, source *action.Source) *header {
	read := inputs.Compile{Sources: h.Files}
	if source != nil {
		read = cache.SearchOf(source, h.Files)
		read.Text += "\n" + c.Cuts[cut].Text
		read.Folders = append(read.Folders, filepath.Dir(source.Path))
	}
	h.Sought = c.source.Disk.Sought(read)
	h.Search = c.searchFor(h.Sought)
	// Other sources may not have the folders that played no part. Each use looks at its own again, in find.
	for _, folder := range slices.Concat(c.QuotedFolders, c.AngledFolders) {
		if at := slices.Index(read.Folders, folder); at >= 0 && !slices.Contains(h.Search, folder) {
			read.Folders = slices.Delete(read.Folders, at, at+1)
		}
	}
	snapshots, err := c.source.RecordCompile(c.action, read)
	if why, unfit := errors.AsType[reason.Reason](err); unfit {
		// The cause, such as a use of __DATE__, stays until one of the files changes.
		files, err := c.source.Disk.RecordFiles(h.Files)
		if err != nil || why.Kind == reason.Racing {
			return nil
		}
		h.Rejected, snapshots = why, []*inputs.Snapshot{files}
	}
	if h.Rejected.Exists() {
		c.count(c.action.Side, store.Tally{Failures: 1})
	} else {
		h.File, err = c.source.Keep(c.keys[cut])
		if err != nil {
			return nil
		}
		c.source.Tell("made a preamble for " + c.Name)
	}
	c.source.Add(store.Query{Key: c.keys[cut]}, snapshots, h)
	return c.find(cut)
}
