// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Suffix ends the name of a file that is still being written.
const Suffix = ".partial"

// Write replaces a file by renaming a finished one over it. "-" is standard
// output; that, a device or a pipe can only be written in place.
func Write(path string, data []byte) error {
	if path == "-" {
		_, err := os.Stdout.Write(data)
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	// The folder is not cleaned, since ".." after a symbolic link is not the parent that it seems.
	folder, _ := filepath.Split(path)
	partial := folder + "." + rand.Text()[:12] + Suffix
	err := os.WriteFile(partial, data, 0o666)
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		os.Remove(partial)
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			failed.Path = path
		}
	}
	return err
}
