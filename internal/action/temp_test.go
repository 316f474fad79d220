package action

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestSweepSparesAnotherMachinesFolder(t *testing.T) {
	parent := t.TempDir()
	ours, theirs, old := tempPrefix+kernelTag()+"KILLED", tempPrefix+"1111LIVE", tempPrefix+"1111OLD"
	for _, name := range []string{ours, theirs, old} {
		if err := os.Mkdir(filepath.Join(parent, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	longAgo := time.Now().Add(-2 * foreignLifetime)
	err := os.Chtimes(filepath.Join(parent, old), longAgo, longAgo)
	sweep(parent)
	left, readErr := os.ReadDir(parent)
	if err := errors.Join(err, readErr); err != nil || len(left) != 1 || left[0].Name() != theirs {
		t.Fatalf("left %v: %v", left, err)
	}
}
