package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestTrimSparesHeldLocks(t *testing.T) {
	st, held, free := Open(Config{Dir: t.TempDir()}), KeyOf("held"), KeyOf("free")
	st.TryLock(free)()
	defer st.TryLock(held)()
	if err := os.WriteFile(st.Draft(held), []byte("half a header"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := st.Trim(0)
	if files, _ := st.files(); err != nil || len(files) != 2 || st.TryLock(held) != nil {
		t.Fatalf("left %v, or the lock can be taken twice: %v", files, err)
	}
}

func TestEntriesAreAsOpenAsTheFolder(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	for mode, want := range map[fs.FileMode]fs.FileMode{0o770 | fs.ModeSetgid: 0o660, 0o777: 0o666, 0o755: 0o600, 0o777 | fs.ModeSticky: 0o600} {
		dir := t.TempDir()
		err := os.Chmod(dir, mode)
		st := Open(Config{Dir: dir, MaxBytes: 1 << 20})
		st.Put(KeyOf("entry"), "value")
		st.SetExplanation("/k.cu", "cache hit")
		LedgerIn(dir).Set("/k.cu", "/k.o", []Fault{{ID: "missing-kernel"}})
		files := 0
		err = errors.Join(err, st.Close(), filepath.Walk(st.dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode()&0o666 != want {
				t.Errorf("in a folder with %v, %s has %v", mode, path, info.Mode())
			}
			files++
			return err
		}))
		if err != nil || files < 8 {
			t.Fatalf("found %d files: %v", files, err)
		}
	}
}

func TestFailedWriteHasAReason(t *testing.T) {
	st := Open(Config{Dir: os.DevNull})
	st.Put(KeyOf("entry"), "value")
	if failure := st.Unstored(); failure == nil || !strings.HasSuffix(failure.Error(), "/dev/null: not a directory") {
		t.Fatalf("got %v", failure)
	}
}
