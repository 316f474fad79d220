package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/toolchain"
	"github.com/twincc/twincc/internal/executor/cache"
	"github.com/twincc/twincc/internal/executor/cache/inputs"
	"github.com/twincc/twincc/internal/executor/cache/store"
	"github.com/twincc/twincc/internal/loader"
)

// Probe tries every mechanism with the toolchain of a compile, whether or not twincc has been tested with it.
func Probe(ctx context.Context, words []string) (id toolchain.Identity, found toolchain.Toolchain, err error) {
	e := newEngine(words, Options{})
	e.Explaining = true
	planner := e.planner()
	if planner == nil {
		return id, found, family.ErrNothingToAgree
	}
	defer e.start(Options{}, func() {})()
	p, err := planner(ctx, e.Command, e.runner)
	if err != nil {
		return id, found, err
	}
	if id = p.Sources[0].Toolchain; id.Command == nil {
		return id, found, family.ErrNothingToAgree
	}
	found, err = e.probe(ctx, id, true)
	return id, found, err
}

// toolchainOf returns what works with a source's toolchain. A tested one is probed only if
// the plan has flags that would keep the source from the cache, and that may be the compiler's own.
func (e *engine) toolchainOf(ctx context.Context, source family.Source) (toolchain.Toolchain, error) {
	id := source.Toolchain
	known := toolchain.Known(id)
	if id.Command == nil || id.Tested && (e.cache == nil || !slices.ContainsFunc(source.Unknown, e.mayBeCompilersOwn)) {
		return known, nil
	}
	found, err := e.probeOnce(ctx, id)
	if id.Tested {
		known.OwnFlags = found.OwnFlags
		return known, err
	}
	return found, err
}

// mayBeCompilersOwn reports whether a flag could be one that the compiler adds by itself, and that names no file.
// It is not if the command or the environment has it, or if it is for nvcc's host compiler, which has thousands that read or write files.
func (e *engine) mayBeCompilersOwn(f toolchain.Flag) bool {
	name, _, _ := strings.Cut(strings.TrimLeft(f.Text, "-"), " ")
	isGiven := name != "" && slices.ContainsFunc(slices.Concat(e.args.Words, os.Environ()), func(word string) bool { return strings.Contains(word, "-"+name) })
	return !isGiven && f.Tool != toolchain.HostCompiler && !strings.ContainsAny(f.Text, "/.@")
}

// probeResult is a stored probe.
type probeResult struct {
	Found toolchain.Toolchain
	// Expires is in seconds since 1970, or 0 if everything worked. A failure may have had a passing cause, such as a full disk.
	Expires int64
}

// failureLifetime is about as long as a build, so that one is not held up by probing again and again.
const failureLifetime = 10 * time.Minute

type probeKey struct {
	Toolchain   toolchain.Identity
	Environment []string
}

// probeWaitLimit is how long the commands of a parallel build wait for the one that is probing.
const probeWaitLimit = 5 * time.Minute

// probeOnce keeps the result of a probe until one of the toolchain's programs changes.
func (e *engine) probeOnce(ctx context.Context, id toolchain.Identity) (found toolchain.Toolchain, err error) {
	results := e.probeStore()
	var stored probeResult
	query := store.Query{
		Key:    store.KeyOf(probeKey{id, cache.ToolEnvironment()}),
		Accept: func() bool { return stored.Expires == 0 || time.Now().Unix() < stored.Expires },
	}
	if _, ok := results.Lookup(query, &stored); ok {
		return stored.Found, nil
	}
	if unlock, locked := results.Lock(ctx, query.Key, probeWaitLimit); locked {
		defer unlock()
	}
	if _, ok := results.Lookup(query, &stored); ok {
		return stored.Found, nil
	}
	e.remark("twincc", "trying "+id.Name+" on small samples, to see what works with it; this is done once")
	results.Disk.Settle()
	if found, err = e.probe(ctx, id, !id.Tested); err != nil {
		return found, err
	}
	for _, f := range found.Off {
		e.remark("twincc", fmt.Sprintf("with %s, doing without %s: %s", id.Name, f.Mechanism, f.Why))
	}
	stored = probeResult{Found: found}
	if found.Gap() != "" {
		stored.Expires = time.Now().Add(failureLifetime).Unix()
	}
	var files []string
	for _, program := range id.Programs {
		files = append(files, loader.CompilerFiles(program)...)
	}
	// A program that was written a moment ago may change again within the same time stamp. The next command probes again.
	if stamps, unsettled := results.Disk.RecordStamps(files); unsettled == nil {
		results.Add(query, []*inputs.Snapshot{stamps}, stored)
	}
	return found, nil
}

// probeStore is the cache. Where there is none, it is a small folder of the user's in TMPDIR, since every command would otherwise probe.
func (e *engine) probeStore() *store.Store {
	if e.cache != nil && e.cache.IsWritable() {
		return e.cache.Store
	}
	folder := filepath.Join(os.TempDir(), fmt.Sprint("twincc.probes.", os.Getuid()))
	_ = os.Mkdir(folder, 0o700)
	var info syscall.Stat_t
	// Another user may have made it. The results then last as long as this command.
	if syscall.Lstat(folder, &info) != nil || int(info.Uid) != os.Getuid() || info.Mode != syscall.S_IFDIR|0o700 {
		_ = e.Temp.Make()
		folder = e.Temp.Path("")
	}
	return store.Open(store.Config{Dir: folder})
}
