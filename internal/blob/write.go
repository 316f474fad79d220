package blob

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// WriteFile replaces path all at once. It leaves no half-written file, and does not write through a link.
func WriteFile(path string, data []byte) error {
	temporary := filepath.Join(filepath.Dir(path), ".twincc-"+rand.Text())
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		_, err = f.Write(data)
		if err = errors.Join(err, f.Close()); err == nil {
			err = os.Rename(temporary, path)
		}
	}
	if err != nil {
		os.Remove(temporary)
		return fmt.Errorf("cannot write %s: %w", path, WithoutPath(err))
	}
	return nil
}
