package shrink

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/twincc/twincc/internal/atomicfile"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/pieces"
)

// outputPath returns the path to write, and fails at once if that would harm something or cannot work.
// As with cp, a file that is sent to a folder keeps its name.
func outputPath(input string, info fs.FileInfo, output string) (string, error) {
	if output == "" || output == "-" {
		return "", errors.New("the output must be a file or a folder")
	}
	existing, err := os.Stat(output)
	if !info.IsDir() && (err == nil && existing.IsDir() || os.IsPathSeparator(output[len(output)-1])) {
		output = trimSeparators(output) + string(filepath.Separator) + filepath.Base(input)
		existing, err = os.Stat(output)
	}
	output = trimSeparators(output)
	if folder, name := filepath.Split(output); name == "." && folder != "" {
		output = trimSeparators(folder)
	}
	switch {
	case err != nil:
	case os.SameFile(info, existing):
		return "", inFile(output, errors.New("the output would replace the input"))
	case !info.IsDir() && !existing.Mode().IsRegular():
		return "", inFile(output, errors.New("the output would replace something that is not a file"))
	case info.IsDir() && !isEmptyFolder(output):
		return "", inFile(output, errors.New("the output of a folder must be a new or an empty folder"))
	case isCurrentFolder(existing):
		// The finished copy replaces the empty folder, which would leave the user's shell in a deleted one.
		return "", inFile(output, errors.New("the output cannot be the current folder, since the finished copy takes its place; name a new one inside it, as in -o small"))
	}
	if info.IsDir() && isWithin(output, info) {
		return "", inFile(output, errors.New("the output would be inside the input"))
	}
	// Compressing may take an hour, after which it is too late to learn that the folder is missing, or is a mount point.
	probe := partialFor(output)
	if info.IsDir() && isEmptyFolder(output) {
		if err := os.Rename(output, probe); err != nil {
			return "", inFile(output, fmt.Errorf("this folder cannot be replaced (%w), as when it is a mount point; name a new one inside it", writing(err)))
		}
		return output, os.Rename(probe, output)
	}
	if err := os.Mkdir(probe, 0o700); errors.Is(err, fs.ErrNotExist) {
		return "", inFile(output, fmt.Errorf("cannot write it: the folder %s does not exist; create it first", filepath.Dir(output)))
	} else if err != nil {
		return "", cannotWrite(output, err)
	}
	return output, os.Remove(probe)
}

// checkNothingLost fails if the output exists, and holds anything but the bytes that are to replace it.
func checkNothingLost(output, partial string) error {
	if info, err := os.Stat(output); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil
	}
	return inFile(output, blob.Use(output, func(old []byte) error {
		return blob.Use(partial, func(now []byte) error {
			if bytes.Equal(old, now) {
				return nil
			}
			return errors.New("it exists and may be meant as an input, so twincc will not overwrite it; to replace it, put -o OUTPUT after the input")
		})
	}))
}

func trimSeparators(path string) string {
	for len(path) > 1 && os.IsPathSeparator(path[len(path)-1]) {
		path = path[:len(path)-1]
	}
	return path
}

func isCurrentFolder(info fs.FileInfo) bool {
	current, err := os.Stat(".")
	return err == nil && os.SameFile(info, current)
}

func isEmptyFolder(path string) bool {
	info, errInfo := os.Lstat(path)
	entries, err := os.ReadDir(path)
	return errInfo == nil && info.IsDir() && err == nil && len(entries) == 0
}

// isWithin reports whether a path is inside a folder. It follows ".." in the file system, because symbolic links make comparing the text unreliable.
func isWithin(path string, folder fs.FileInfo) bool {
	parent, _ := filepath.Split(path)
	var below fs.FileInfo
	for parent += "."; ; parent += string(filepath.Separator) + ".." {
		info, err := os.Stat(parent)
		if err != nil || below != nil && os.SameFile(info, below) {
			return false
		}
		below = info
		if os.SameFile(info, folder) {
			return true
		}
	}
}

func partialFor(output string) string {
	folder, _ := filepath.Split(output)
	return folder + "." + rand.Text()[:12] + atomicfile.Suffix
}

// writeError is a failure to write, which is no fault of the input.
type writeError struct{ error }

func (e writeError) Unwrap() error { return e.error }

func writing(err error) error {
	if err == nil {
		return nil
	}
	if link, ok := errors.AsType[*os.LinkError](err); ok {
		err = link.Err
	}
	return writeError{blob.WithoutPath(err)}
}

func cannotWrite(output string, err error) error {
	return &fileError{output, fmt.Errorf("cannot write it: %w", writing(err))}
}

// publish calls fill to make a file or a folder under a hidden name, and renames that to output only if fill succeeds.
func publish(ctx context.Context, output string, fill func(partial string) error) error {
	partial := partialFor(output)
	defer os.RemoveAll(partial)
	err := fill(partial)
	if err == nil {
		err = ctx.Err()
	}
	if err == nil && isEmptyFolder(output) {
		err = writing(os.Remove(output))
	}
	if err == nil {
		err = writing(os.Rename(partial, output))
	}
	if failure, ok := errors.AsType[writeError](err); ok {
		return cannotWrite(output, failure.error)
	}
	return err
}

// writer writes a file's content, and returns a function that verifies the bytes written.
type writer func(out io.Writer) (prove func(written []byte) error, err error)

// prepare does as much of the work on a file as needs no output yet.
func (s *shrinker) prepare(ctx context.Context, name string, data []byte) (writer, error) {
	if isZip(data) {
		return func(out io.Writer) (func([]byte) error, error) { return s.wheel(ctx, name, data, out) }, nil
	}
	r, err := s.binary(ctx, name, data)
	if r == nil {
		r = &rewritten{content: pieces.List{data}}
	}
	return r.writer(ctx), err
}

func (r *rewritten) writer(ctx context.Context) writer {
	return func(out io.Writer) (func([]byte) error, error) {
		return r.prove, copyUntilDone(ctx, out, r.content.Reader())
	}
}

func copyUntilDone(ctx context.Context, out io.Writer, in io.Reader) (err error) {
	for err == nil && ctx.Err() == nil {
		_, err = io.CopyN(out, in, 8<<20)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return errors.Join(err, ctx.Err())
}

// create writes a new file, proves it, and gives it the attributes of its input.
func (s *shrinker) create(path string, like fs.FileInfo, write writer) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return writing(err)
	}
	defer file.Close()
	counted := &countingWriter{file: file}
	buffer := bufio.NewWriterSize(counted, int(min(like.Size(), 1<<20)))
	prove, err := write(buffer)
	if err != nil {
		return err
	}
	if err := errors.Join(buffer.Flush(), writing(file.Close())); err != nil {
		return err
	}
	if prove != nil {
		if err := blob.Use(path, prove); err != nil {
			return err
		}
	}
	s.record(func(r *Report) { r.Before, r.After = r.Before+uint64(like.Size()), r.After+counted.size })
	return copyAttributes(path, like)
}

type countingWriter struct {
	file *os.File
	size uint64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	w.size += uint64(n)
	return n, writing(err)
}

// copyAttributes copies the mode and, where it may, the owner.
func copyAttributes(path string, like fs.FileInfo) error {
	mode := like.Mode()
	if !copyOwner(path, like) && !like.IsDir() {
		// A program would run with the rights of whoever shrank it.
		mode &^= fs.ModeSetuid | fs.ModeSetgid
	}
	return writing(os.Chmod(path, mode))
}
