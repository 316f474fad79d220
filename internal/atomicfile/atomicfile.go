// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Suffix ends the name of a file that is still being written.
const Suffix = ".partial"

// IsStream reports whether a path is standard output ("-"), a device, a pipe, or a name for an open descriptor.
// /dev/stdout is the last, even if the shell has redirected it to a regular file.
func IsStream(path string) bool {
	for _, name := range []string{"-", "/dev/stdout", "/dev/stderr", "/dev/fd/*", "/proc/*/fd/*"} {
		if matches, _ := filepath.Match(name, filepath.Clean(path)); matches && path != "./-" {
			return true
		}
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// Write is Replace for a compiler's output, which may also be a stream. That can only be written in place.
func Write(path string, data []byte) error {
	switch {
	case !IsStream(path):
		return Replace(path, data)
	case path == "-" || path == "/dev/stdout":
		_, err := os.Stdout.Write(data)
		return err
	case len(data) == 0:
		// Opening a named pipe would wait for a reader.
		return nil
	}
	return os.WriteFile(path, data, 0o666)
}

// Replace renames a finished file over whatever is at a path. It never writes through a link.
func Replace(path string, data []byte) error {
	// The folder is not cleaned, since ".." after a symbolic link is not the parent that it seems.
	folder, _ := filepath.Split(path)
	partial := folder + "." + rand.Text()[:12] + Suffix
	err := os.WriteFile(partial, data, 0o666)
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		os.Remove(partial)
		// The error itself names the partial file, which the user never asked for.
		return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

// Remove removes an output that a failed command would have replaced, as compilers do. A stream stays.
func Remove(path string) {
	if !IsStream(path) {
		os.Remove(path)
	}
}
