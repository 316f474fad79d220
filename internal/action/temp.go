package action

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/twincc/twincc/internal/source/depfile"
)

// Temp is one command's folder for everything that is not an output. It is safe for concurrent use.
type Temp struct {
	// Dir is an absolute path. It exists once Make has run.
	Dir string
	// Make creates the folder, which a command that the cache answers does without.
	Make func() error

	files atomic.Int64
	// lock is held for as long as the folder is in use. It is nil until there is one.
	lock    *flock.Flock
	sweeper sync.WaitGroup
}

// tempPrefix begins the name of every folder that follows the rule of the lock.
const tempPrefix = "twincc.tmp."

// kernelTag follows the prefix, and differs between machines and between boots. On a shared
// file system a lock may be local to one kernel, and then says nothing of another's folders.
var kernelTag = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	sum := sha256.Sum256(id)
	return base32.StdEncoding.EncodeToString(sum[:])[:4]
})

// foreignLifetime is how long the folder of another kernel is left alone. No compile takes that long.
const foreignLifetime = 48 * time.Hour

// NewTemp touches nothing yet. It calls beforeMaking once there is about to be something to clean up.
func NewTemp(beforeMaking func()) *Temp {
	t := &Temp{}
	t.Dir, _ = filepath.Abs(filepath.Join(os.TempDir(), tempPrefix+kernelTag()+rand.Text()[:8]))
	t.Make = sync.OnceValue(func() error {
		beforeMaking()
		return t.make()
	})
	return t
}

func (t *Temp) make() error {
	// Another command may sweep the folder away before we hold its lock.
	for made := false; !made; {
		if err := os.Mkdir(t.Dir, 0o700); err != nil {
			return err
		}
		t.lock = lockOf(t.Dir)
		// Where locks do not work, nobody sweeps either.
		_ = t.lock.Lock()
		_, err := os.Stat(t.Dir)
		made = !errors.Is(err, fs.ErrNotExist)
	}
	t.sweeper.Go(func() { sweep(filepath.Dir(t.Dir)) })
	return nil
}

func lockOf(folder string) *flock.Flock {
	return flock.New(folder, flock.SetFlag(os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW))
}

// sweep removes the folders of commands that were killed, which are those that nobody has locked.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), tempPrefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil || !strings.HasPrefix(entry.Name(), tempPrefix+kernelTag()) && time.Since(info.ModTime()) < foreignLifetime {
			continue
		}
		lock := lockOf(filepath.Join(parent, entry.Name()))
		if abandoned, _ := lock.TryLock(); abandoned {
			os.RemoveAll(lock.Path())
			_ = lock.Unlock()
		}
	}
}

// Remove must come after all other work.
func (t *Temp) Remove() {
	t.sweeper.Wait()
	if t.lock != nil {
		os.RemoveAll(t.Dir)
		_ = t.lock.Unlock()
	}
}

// Path returns a path that nothing else uses. All are equally long, so that one can stand for another in a cached output.
func (t *Temp) Path(suffix string) string {
	return filepath.Join(t.Dir, fmt.Sprintf("t%05d%s", t.files.Add(1), suffix))
}

// File gives data a path that nothing else uses, as an input for one action.
func (t *Temp) File(suffix string, data []byte) File {
	if data == nil {
		data = []byte{}
	}
	return File{Path: t.Path(suffix), Data: data}
}

// Write writes a file that several actions will read, and returns its path.
func (t *Temp) Write(suffix string, data []byte) (string, error) {
	path := t.Path(suffix)
	return path, os.WriteFile(path, data, 0o600)
}

// Holds reports whether a path is in the folder.
func (t *Temp) Holds(path string) bool { return strings.HasPrefix(path, t.Dir) }

// HeadersIn returns the lasting files that a Source's Rule lists.
func (t *Temp) HeadersIn(rule []byte) []string {
	return slices.DeleteFunc(depfile.Parse(string(rule)), func(path string) bool {
		// A name such as "<stdin>" is made up.
		return t.Holds(path) || strings.HasPrefix(filepath.Base(path), "<")
	})
}
