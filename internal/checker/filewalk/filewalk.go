// Package filewalk turns the paths that a user gives into files: it walks directories, and opens archives and packages. No member
// is written to disk under its own name, so a name such as "../x" is harmless.
package filewalk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/layers"
	"github.com/twincc/twincc/internal/format/blob"
)

// Error is a file that could not be read.
type Error struct {
	Name string
	Err  error
}

func (e *Error) Error() string { return e.Name + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// OpaqueError is for a file of a kind that may hold GPU code, and that twincc cannot look into.
type OpaqueError struct {
	// What describes the file, as in "a 7z archive". It follows "it is" in the message.
	What string
	// incidental is set for what should not fail its directory or package, such as a damaged archive with no sign of a program.
	incidental bool
	// Archive is set for an archive or a compressed file that was found in a directory or a package. It has no data.
	Archive *File
}

func (e *OpaqueError) Error() string { return "twincc cannot look into it: it is " + e.What }

// Join makes one error of the failures, or nil if there are none.
func Join(failures []*Error) error {
	errs := make([]error, len(failures))
	for i, failure := range failures {
		errs[i] = failure
	}
	return errors.Join(errs...)
}

// Options select the files of a walk, and give its callbacks. The zero value reads everything.
type Options struct {
	// Exclude holds shell patterns. A file, directory or member whose path ends in one is not read.
	Exclude []string
	// Skip, if set, is asked about each file and directory that is found in a directory on disk. The file has no data yet.
	Skip func(f File, isDirectory bool) bool
	// ChooseImages, if set, returns the container images to read of those that a file or directory holds.
	ChooseImages func(f File, images []layers.Image) []layers.Image
	// FollowDirectoryLinks also reads the directories that symbolic links within a directory lead to.
	FollowDirectoryLinks bool
	// Progress, if set, is called with the number of a file's fat binaries that are done, starting at 0. It may be called from any
	// goroutine.
	Progress func(file string, done, total int)
	// Warn, if set, gets the unread files that should not fail their directory or package, such as a damaged archive that shows no
	// sign of a program. They are then no failures.
	Warn func(error)
	// Excluded, if set, is called with the name of each file that Exclude skips. Excluded directories are then listed, but archives are not opened.
	Excluded func(name string)
	// Linked, if set, is told of each hard link in a tar, cpio or RPM file. The content is visited once, under the other name.
	Linked func(link, content File)
}

// Walk visits each file once, in a fixed order, and returns those that failed. The path "-" is standard input.
// A file that was not named is skipped unless wanted accepts its first bytes.
func Walk(paths []string, options Options, wanted func(head []byte) bool, visit func(File) error) []*Error {
	for _, pattern := range options.Exclude {
		if err := CheckPattern(pattern); err != nil {
			return []*Error{{pattern, err}}
		}
	}
	w := walker{
		wanted: wanted, visit: visit, skip: options.Skip, chooseImages: options.ChooseImages, onLinked: options.Linked, onExcluded: options.Excluded,
		followsDirectoryLinks: options.FollowDirectoryLinks, seen: map[string]bool{},
	}
	paths = withWildcards(paths)
	for _, path := range paths {
		w.exclude = exclusionsFor(options.Exclude, path, len(paths) == 1)
		switch info, err := os.Stat(path); {
		case IsStdin(path):
			w.report(StdinName, w.stdin())
		case w.exclude.match(placeOf(path)):
			w.reportExcluded(path)
		case err == nil && info.IsDir():
			if !w.imageDirectory(path) {
				w.directory(path)
			}
		case err == nil && info.Mode()&fs.ModeNamedPipe != 0:
			w.report(path, w.pipe(path))
		default:
			w.open(path, File{Name: path, place: placeOf(path)})
		}
	}
	return slices.DeleteFunc(w.failures, func(failure *Error) bool {
		opaque, _ := errors.AsType[*OpaqueError](failure)
		warns := opaque != nil && opaque.incidental && options.Warn != nil
		if warns {
			options.Warn(failure)
		}
		return warns
	})
}

// withWildcards expands * and ? on Windows, where shells leave that to the program and no name can hold them.
func withWildcards(paths []string) (expanded []string) {
	if runtime.GOOS != "windows" {
		return paths
	}
	for _, path := range paths {
		matches, _ := filepath.Glob(strings.ReplaceAll(path, "[", "[[]"))
		if matches == nil || !strings.ContainsAny(path, "*?") {
			matches = []string{path}
		}
		expanded = append(expanded, matches...)
	}
	return expanded
}

type walker struct {
	wanted       func([]byte) bool
	visit        func(File) error
	exclude      exclusions
	skip         func(File, bool) bool
	chooseImages func(File, []layers.Image) []layers.Image
	onExcluded   func(name string)
	onLinked     func(link, content File)
	seen         map[string]bool
	failures     []*Error
	// programs counts the files met so far that could hold GPU code, read or not.
	programs              int
	followsDirectoryLinks bool
}

func (w *walker) report(name string, err error) {
	if err != nil {
		w.failures = append(w.failures, &Error{name, blob.WithoutPath(err)})
	}
}

// reportExcluded passes an excluded file on disk, or every file in an excluded directory, to Options.Excluded.
func (w *walker) reportExcluded(root string) {
	if w.onExcluded == nil {
		return
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			w.onExcluded(path)
		}
		return nil
	})
}

// RealPath returns the absolute path of a file, with no links in it.
func RealPath(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(resolved) {
		return resolved, err
	}
	// The name of the working directory may hold links too, which ".." does not undo.
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir + string(filepath.Separator) + resolved)
}

func (w *walker) open(path string, f File) {
	resolved, err := RealPath(path)
	if err != nil {
		w.report(f.Name, err)
		return
	}
	w.openReal(resolved, f)
}

func (w *walker) openReal(resolved string, f File) {
	if w.seen[resolved] {
		return
	}
	w.seen[resolved] = true
	w.report(f.Name, blob.Use(resolved, func(data []byte) error {
		f.Path = resolved
		return w.outermost(f, data)
	}))
}

// outermost reads a file that is not inside an archive, and gives it fresh decompression budgets.
func (w *walker) outermost(f File, data []byte) error {
	f.Data, f.Budget, f.streams = data, blob.NewBudget(len(data)), blob.NewBudget(len(data))
	return w.dispatch(f)
}
