package spill

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// residentKB returns what the system counts of the mapping that holds some data, or -1 if no mapping begins there.
func residentKB(t *testing.T, data []byte) int {
	t.Helper()
	all, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	_, own, _ := strings.Cut(string(all), "\n"+strings.TrimPrefix(fmt.Sprintf("%p-", &data[0]), "0x"))
	head, _, _ := strings.Cut(own, "\n")
	_, rest, _ := strings.Cut(own, "\nRss:")
	kilobytes := -1
	if strings.HasSuffix(head, "(deleted)") {
		_, _ = fmt.Sscan(rest, &kilobytes)
	}
	return kilobytes
}

// reserve makes a test independent of the room on this machine's disk.
func reserve(t *testing.T, bytes uint64) {
	usual := reservedBytes
	reservedBytes = bytes
	t.Cleanup(func() { reservedBytes = usual })
}

var large = bytes.Repeat([]byte("0123456"), minBytes/5)

func spillEachWay(t *testing.T, path string) map[string][]byte {
	t.Helper()
	read, err := ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	built := Build(len(large), func(w *bufio.Writer) { _, _ = w.Write(large) })
	return map[string][]byte{"ReadFile": read, "Slice": Slice(large), "Build": built}
}

func TestLargeDataIsResidentOnlyUntilRelease(t *testing.T) {
	reserve(t, 0)
	folder, path := t.TempDir(), filepath.Join(t.TempDir(), "text")
	t.Setenv("TMPDIR", folder)
	if err := os.WriteFile(path, large, 0o600); err != nil {
		t.Fatal(err)
	}
	spilled := spillEachWay(t, path)
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	for way, data := range spilled {
		for range 2 {
			if !bytes.Equal(data, large) || residentKB(t, data) < minBytes>>10 {
				t.Errorf("%s: the data differs, or is not in a mapped file", way)
			}
			Release()
			if left := residentKB(t, data); left != 0 {
				t.Errorf("%s: %d kB stay resident", way, left)
			}
		}
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("the temporary folder holds %v", left)
	}
}

func TestDataStaysOnTheHeapIfTheTemporaryFolderIsMissingOrNearlyFull(t *testing.T) {
	path := filepath.Join(t.TempDir(), "text")
	if err := os.WriteFile(path, large, 0o600); err != nil {
		t.Fatal(err)
	}
	for folder, reserved := range map[string]uint64{filepath.Join(t.TempDir(), "missing"): 0, t.TempDir(): 1 << 62} {
		t.Setenv("TMPDIR", folder)
		reserve(t, reserved)
		for way, data := range spillEachWay(t, path) {
			if !bytes.Equal(data, large) || residentKB(t, data) >= 0 {
				t.Errorf("%s in %s: the data differs, or is in a file", way, folder)
			}
		}
	}
}

func TestSliceKeepsWideElements(t *testing.T) {
	reserve(t, 0)
	wide := make([][3]int32, minBytes/10)
	for i := range wide {
		wide[i] = [3]int32{int32(i), 0, int32(-i)}
	}
	if got := Slice(wide); &got[0] == &wide[0] || !slices.Equal(got, wide) {
		t.Error("the elements differ, or were not moved")
	}
}

func TestReleaseProgram(t *testing.T) {
	residentFiles := func() (kilobytes int) {
		status, _ := os.ReadFile("/proc/self/status")
		_, rest, _ := strings.Cut(string(status), "RssFile:")
		_, _ = fmt.Sscan(rest, &kilobytes)
		return kilobytes
	}
	Release()
	before := residentFiles()
	ReleaseProgram()
	if after := residentFiles(); after >= before {
		t.Errorf("%d kB of files were resident, and now %d kB are", before, after)
	}
}
