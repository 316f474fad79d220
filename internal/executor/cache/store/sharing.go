package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// access gives new files and folders the permissions that the cache's own folder grants to its group and to others,
// whatever the umask. So a folder that several users may write is a cache for them all.
type access struct {
	// granted is 0 if only the owner may write.
	granted func() fs.FileMode
}

func accessOf(cacheDir string) access {
	return access{sync.OnceValue(func() fs.FileMode {
		info, err := os.Stat(cacheDir)
		// The sticky bit, as on /tmp, says that those who may write there do not trust each other.
		if err != nil || info.Mode()&0o022 == 0 || info.Mode()&fs.ModeSticky != 0 {
			return 0
		}
		return info.Mode() & (fs.ModePerm | fs.ModeSetgid)
	})}
}

// makeFolder is os.MkdirAll for a folder in the cache.
func (a access) makeFolder(path string) error {
	if a.granted() == 0 {
		return os.MkdirAll(path, 0o777)
	}
	err := os.Mkdir(path, 0o777)
	if errors.Is(err, fs.ErrNotExist) && a.makeFolder(filepath.Dir(path)) == nil {
		err = os.Mkdir(path, 0o777)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.Chmod(path, a.granted())
}

// share follows the writing of a file. It fails, harmlessly, on one that another user has made and shared.
func (a access) share(path string) {
	if granted := a.granted(); granted != 0 {
		_ = os.Chmod(path, granted&0o666)
	}
}

// WriteFailure is why entries could not be stored.
type WriteFailure struct {
	Folder string
	Cause  error
	// IsAnotherUsers is set if permission was denied in a folder that belongs to someone else.
	IsAnotherUsers bool
}

func (f *WriteFailure) Error() string {
	text := fmt.Sprintf("cannot store in the cache %s: %v", f.Folder, f.Cause)
	if f.IsAnotherUsers {
		text += "; another user owns it. To share it, give it a common group and run 'chmod -R g+rwXs,-t' on it; or set TWINCC_CACHE_DIR"
	}
	return text
}

// Unstored returns the first failure to write an entry, or nil.
func (st *Store) Unstored() *WriteFailure { return st.unstored.Load() }

func (st *Store) noteFailure(path string, err error) {
	failure := &WriteFailure{Folder: filepath.Dir(st.dir), Cause: err}
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		failure.Cause = errno
	}
	for _, folder := range []string{filepath.Dir(path), st.dir, failure.Folder} {
		var info unix.Stat_t
		if errors.Is(err, fs.ErrPermission) && unix.Stat(folder, &info) == nil && int(info.Uid) != os.Geteuid() {
			failure.IsAnotherUsers = true
		}
	}
	st.unstored.CompareAndSwap(nil, failure)
}
