package store

import (
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/twincc/twincc/internal/atomicfile"
)

// Scope says whether an entry stays on this machine, or goes to the cache server too.
type Scope bool

// The scopes.
const (
	Local  Scope = false
	Shared Scope = true
)

// serverBackoff is how long every command leaves a server alone after it has failed one.
const serverBackoff = time.Minute

// Get reads an entry from this machine.
func (st *Store) Get(key Key, value any) bool {
	path := st.path(key, "")
	entry, err := os.ReadFile(path)
	if err != nil || !decode(key, entry, value) {
		return false
	}
	markUsed(path)
	return true
}

// markUsed keeps a file from being trimmed soon. Whoever may write a file may set its time to the present, but only its owner to any other.
func markUsed(path string) { _ = unix.Utimes(path, nil) }

// fetch reads an entry from the server, and keeps it here if asked to.
func (st *Store) fetch(key Key, value any, keep bool) bool {
	if !st.hasServer() {
		return false
	}
	entry, ok := st.server.Get(key.String())
	if !ok || !decode(key, entry, value) {
		return false
	}
	if keep {
		st.write(st.path(key, ""), entry)
	}
	return true
}

// Put writes an entry on this machine.
func (st *Store) Put(key Key, value any) { st.put(key, value, Local) }

func (st *Store) put(key Key, value any, scope Scope) {
	entry, err := encode(key, value)
	if err != nil {
		return
	}
	st.write(st.path(key, ""), entry)
	if scope == Shared && st.hasServer() {
		st.server.Put(key.String(), entry)
	}
}

func (st *Store) write(path string, data []byte) {
	replaced := sizeOf(path)
	err := st.makeFolder(filepath.Dir(path))
	if err == nil {
		err = atomicfile.Replace(path, data)
	}
	if err != nil {
		st.noteFailure(path, err)
		return
	}
	st.share(path)
	st.grow(int64(len(data)) - replaced)
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

func (st *Store) backoffPath() string { return st.path(KeyOf(st.server.Name()), ".rest") }

// startBackoff spares the rest of a build the wait for a server that is down.
func (st *Store) startBackoff() { st.write(st.backoffPath(), nil) }

func (st *Store) hasServer() bool {
	if st.server == nil {
		return false
	}
	info, err := os.Stat(st.backoffPath())
	return err != nil || time.Since(info.ModTime()).Abs() > serverBackoff
}
