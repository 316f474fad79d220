package inputs

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/twincc/twincc/internal/loader"
	"github.com/twincc/twincc/internal/tasks"
)

// Stamp changes whenever a file does. No program can set Changed, the inode's
// change time, so it gives away an edit that keeps the size and the modification time.
type Stamp struct {
	_                       struct{} `cbor:",toarray"`
	Size, Modified, Changed int64
	Inode                   uint64
}

func (s Stamp) digest() Digest { return sha256.Sum256(fmt.Append(nil, s)) }

func stampOf(path string) (stamp Stamp, isRegular bool) {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return Stamp{}, false
	}
	return Stamp{Size: info.Size, Modified: info.Mtim.Nano(), Changed: info.Ctim.Nano(), Inode: info.Ino}, info.Mode&unix.S_IFMT == unix.S_IFREG
}

// kindAt tells nothing, a folder and a file apart.
func kindAt(path string) Digest {
	info, err := os.Stat(path)
	if err != nil {
		return Digest{}
	}
	return sha256.Sum256([]byte(info.Mode().Type().String()))
}

// areSame reports whether two paths lead to one file or folder.
func (d *Disk) areSame(a, b string) bool {
	if first, second := d.stamp(a), d.stamp(b); first == second || first.Inode != second.Inode {
		return first == second
	}
	// A build may have written to the folder between the two stamps.
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// Disk reads each path once for one command. It is safe for concurrent use.
type Disk struct {
	// since is when the command began. What changed later may or may not be what a compiler read.
	since int64

	stamps   tasks.Memo[string, Stamp]
	contents tasks.Memo[string, contents]
	listings tasks.Memo[string, listing]
	programs tasks.Memo[string, []string]
	scans    scanMemory
}

// NewDisk starts the clock. The function returns what NewScans gave for a folder in an earlier command, or nil.
func NewDisk(earlier func(folder string) Scans) *Disk {
	return &Disk{since: time.Now().UnixNano(), scans: scanMemory{load: earlier, changed: map[string]Scans{}}}
}

// Settle must be called before a compiler starts. It waits for the next tick of the coarse clock that file times
// come from. Until then, an edit could get a time from before the command began, and so go unnoticed.
func (d *Disk) Settle() {
	for range 50 {
		var now unix.Timespec
		if unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) != nil || now.Nano() > d.since {
			return
		}
		time.Sleep(time.Millisecond / 2)
	}
}

func (d *Disk) isSettled(s Stamp) bool {
	// Some file systems keep whole seconds, or even ones.
	if s.Changed%int64(time.Second) == 0 {
		return s.Changed+int64(2*time.Second) <= d.since
	}
	return s.Changed <= d.since
}

func (d *Disk) stamp(path string) Stamp {
	return d.stamps.Get(path, func() Stamp {
		stamp, _ := stampOf(path)
		return stamp
	})
}

// stampsPerThread is enough to repay waking a thread.
const stampsPerThread = 100

// stampAll takes stamps on several threads, since that is most of the time of a hit.
func (d *Disk) stampAll(files []File, move Move) {
	var helpers sync.WaitGroup
	var next atomic.Int64
	work := func() {
		for at := next.Add(1) - 1; at < int64(len(files)); at = next.Add(1) - 1 {
			d.stamp(move.Path(files[at].Path))
		}
	}
	for range min(runtime.GOMAXPROCS(0), len(files)/stampsPerThread) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}

// ChangeTime returns when a file last changed, or the zero time if it is not there.
func (d *Disk) ChangeTime(path string) time.Time { return time.Unix(0, d.stamp(path).Changed) }

// Size returns the length of a file.
func (d *Disk) Size(path string) int64 { return d.stamp(path).Size }

// Included returns the names of the headers that a file includes or asks about, under whatever condition.
func (d *Disk) Included(path string) []string { return d.read(path).Headers }

// CompilerFiles returns a program and its LLVM libraries. The caller must not change the list.
func (d *Disk) CompilerFiles(program string) []string {
	return d.programs.Get(program, func() []string { return loader.CompilerFiles(program) })
}

// Digest returns the sum of a regular file. It is mostly asked for a single file, which is quicker to read than its folder's Scans.
func (d *Disk) Digest(path string) Digest {
	return d.contents.Get(path, func() contents { return readFile(path) }).digest
}

type contents struct {
	stamp  Stamp
	digest Digest
	facts
}

// A program or library above sampledSize is known by its size, its time and its
// two ends, which hold its build id and section table. Hashing all of a compiler takes as long as a small compile.
const (
	sampledSize = 4 << 20
	sampleSize  = 64 << 10
)

// buffers spare the heap the megabytes of headers that one compile reads.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func readFile(path string) contents {
	stamp, isRegular := stampOf(path)
	if !isRegular {
		return contents{}
	}
	if stamp.Size > sampledSize {
		if digest, ok := sample(path, stamp); ok {
			return contents{stamp: stamp, digest: digest}
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return contents{}
	}
	defer file.Close()
	data, _ := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(data)
	data.Reset()
	data.Grow(int(stamp.Size) + bytes.MinRead)
	// The files of /proc and /sys are not as long as they claim, and change under the same stamp.
	if size, err := data.ReadFrom(file); err != nil || size != stamp.Size {
		return contents{stamp: stamp}
	}
	return contents{stamp, sha256.Sum256(data.Bytes()), scan(data.Bytes())}
}

func sample(path string, stamp Stamp) (Digest, bool) {
	file, err := os.Open(path)
	if err != nil {
		return Digest{}, false
	}
	defer file.Close()
	ends, err := io.ReadAll(io.MultiReader(
		io.NewSectionReader(file, 0, sampleSize), io.NewSectionReader(file, stamp.Size-sampleSize, sampleSize)))
	seconds := stamp.Modified / int64(time.Second)
	return sha256.Sum256(fmt.Append(ends, stamp.Size, seconds)), err == nil && bytes.HasPrefix(ends, []byte("\x7fELF"))
}

// listing is a folder's entries in order. Its stamp is zero if there is no such folder.
type listing struct {
	stamp   Stamp
	entries []os.DirEntry
}

func (d *Disk) list(path string) listing {
	return d.listings.Get(path, func() listing { return readFolder(path) })
}

func readFolder(path string) listing {
	stamp, _ := stampOf(path)
	entries, err := os.ReadDir(path)
	if err != nil {
		return listing{}
	}
	return listing{stamp, entries}
}

// names spells out the entries that are wanted.
func (l listing) names(wanted func(name string) bool) string {
	var names []byte
	for _, entry := range l.entries {
		if wanted(entry.Name()) {
			names = fmt.Appendf(names, "%s/%t/", entry.Name(), entry.IsDir())
		}
	}
	return string(names)
}

func (l listing) digest(wanted func(name string) bool) Digest {
	if l.stamp == (Stamp{}) {
		return Digest{}
	}
	return sha256.Sum256([]byte(l.names(wanted)))
}
