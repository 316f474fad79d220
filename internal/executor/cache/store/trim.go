package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/twincc/twincc/internal/atomicfile"
)

type storedFile struct {
	path string
	fs.FileInfo
}

// files lists what the cache holds, least recently used first. It looks only
// in its own two-digit folders, whatever else the user keeps beside them.
func (st *Store) files() (files []storedFile, size int64) {
	for n := range 256 {
		folder := filepath.Join(st.dir, fmt.Sprintf("%02x", n))
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				files, size = append(files, storedFile{filepath.Join(folder, entry.Name()), info}), size+info.Size()
			}
		}
	}
	slices.SortFunc(files, func(a, b storedFile) int { return a.ModTime().Compare(b.ModTime()) })
	return files, size
}

// Trim removes the least recently used files until the rest fit in maxBytes, and returns the bytes freed.
func (st *Store) Trim(maxBytes int64) (int64, error) {
	if _, err := os.Stat(st.dir); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	unlock, ok := st.lock(context.Background(), filepath.Join(st.dir, "trim"+lockSuffix), time.Second)
	if !ok {
		return 0, st.errBusy()
	}
	defer unlock()
	files, before := st.files()
	size := before
	var failure error
	for _, f := range files {
		if size <= maxBytes && maxBytes > 0 {
			break
		}
		if removed, err := removeUnlessLocked(f.path); err != nil {
			failure = err
		} else if removed {
			size -= f.Size()
		}
	}
	_, _ = st.updateStats(func(stats *Stats, _ bool) { stats.Bytes = size })
	return before - size, failure
}

// removeUnlessLocked spares a lock that a process holds, and the draft that it is writing under that lock.
func removeUnlessLocked(path string) (removed bool, err error) {
	if suffix := filepath.Ext(path); suffix == lockSuffix || suffix == atomicfile.Suffix {
		lock := flock.New(strings.TrimSuffix(path, suffix)+lockSuffix, flock.SetFlag(os.O_RDONLY))
		if isFree, err := lock.TryLock(); err == nil && !isFree {
			return false, nil
		}
		defer lock.Close()
	}
	return true, os.RemoveAll(path)
}

func (st *Store) errBusy() error {
	return fmt.Errorf("%s cannot be written, or another process is holding it", st.dir)
}

// Clear removes every entry, and resets the statistics.
func (st *Store) Clear() (int64, error) {
	freed, err := st.Trim(0)
	if removeErr := os.Remove(st.statsPath()); !errors.Is(removeErr, fs.ErrNotExist) {
		err = errors.Join(err, removeErr)
	}
	return freed, err
}
