package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/twincc/twincc/internal/atomicfile"
)

// Ledger holds the errors that TWINCC_WARN has let through, for the last build of each object or program. Trimming leaves it alone.
type Ledger struct {
	dir string
	access
}

// Fault is a finding that would have stopped a build.
type Fault struct {
	// File is the absolute path of the source, or of a link's output.
	File    string `json:"file"`
	ID      string `json:"id"`
	Place   string `json:"place"`
	Message string `json:"message"`
}

// LedgerIn returns the ledger of a cache's folder. It touches nothing yet.
func LedgerIn(cacheDir string) *Ledger {
	return &Ledger{filepath.Join(cacheDir, layout, "tolerated"), accessOf(cacheDir)}
}

// Set replaces the faults of a file, as it is built into one output. Like the rest of the cache, it never fails a build.
func (l *Ledger) Set(file, output string, faults []Fault) {
	path := filepath.Join(l.dir, Key(sha256.Sum256([]byte(file+"\x00"+output))).String()+".json")
	if len(faults) == 0 {
		os.Remove(path)
	} else if text, err := json.Marshal(faults); err == nil && l.makeFolder(l.dir) == nil {
		_ = atomicfile.Replace(path, text)
		l.share(path)
	}
}

// Faults lists all of them, by file.
func (l *Ledger) Faults() []Fault {
	all := []Fault{}
	entries, _ := os.ReadDir(l.dir)
	for _, entry := range entries {
		var faults []Fault
		if text, err := os.ReadFile(filepath.Join(l.dir, entry.Name())); err == nil && json.Unmarshal(text, &faults) == nil {
			all = append(all, faults...)
		}
	}
	slices.SortFunc(all, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Place, b.Place), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(all)
}

// Clear forgets them.
func (l *Ledger) Clear() error { return os.RemoveAll(l.dir) }
