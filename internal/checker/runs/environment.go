package runs

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/owner"
)

// loadable is what the programs of the named environments can load.
type loadable struct {
	// paths are those that were named, and then the other folders from which those import.
	paths []string
	// imports is set for each of the paths that is, or is imported by, an environment.
	imports map[string]owner.Imports
	// skippedFiles and skippedFolders are patterns for what no program loads: sources, static libraries, archives,
	// what a build left behind, and conda's package cache and other environments. Skipping them saves most of the time.
	skippedFiles, skippedFolders []string
}

func loadableFrom(named []string) loadable {
	l := loadable{paths: slices.Clone(named), imports: map[string]owner.Imports{}}
	for _, root := range named {
		if !owner.IsEnvironment(root) {
			continue
		}
		l.skipNonPrograms(root)
		if _, err := os.Stat(filepath.Join(root, "conda-meta")); err == nil {
			l.skippedFolders = append(l.skippedFolders, below(root, "{pkgs,envs}"))
		}
		imports := owner.ReadImports(root)
		l.imports[root] = imports
		for _, folder := range imports.Folders() {
			if !slices.Contains(l.paths, folder) {
				l.paths, l.imports[folder] = append(l.paths, folder), imports
				l.skipNonPrograms(folder)
			}
		}
		for _, p := range imports.Editable {
			l.skippedFolders = append(l.skippedFolders, below(p.Root, "{.git,build/{lib,temp,bdist}.*}"))
		}
	}
	return l
}

// isStoredArchive reports whether a failure is only about an archive that twincc cannot open, in an environment or a container
// image. No program loads what it holds.
func (l *loadable) isStoredArchive(failure *filewalk.Error) bool {
	opaque, ok := errors.AsType[*filewalk.OpaqueError](failure)
	if !ok || opaque.Archive == nil {
		return false
	}
	_, isImported := l.imports[opaque.Archive.Named()]
	return isImported || opaque.Archive.Owners != nil
}

func (l *loadable) skipNonPrograms(folder string) {
	l.skippedFolders = append(l.skippedFolders, below(folder, "**/__pycache__"))
	l.skippedFiles = append(l.skippedFiles, below(folder, "**/*.{py,pyi,h,hpp,cuh,a,lib,whl,conda,zip,tar,gz,tgz,bz2,xz,npz}"))
}

// below anchors a pattern in a folder.
func below(folder, pattern string) string {
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	// Replace the characters that are special in a pattern by "?", which matches them too.
	return regexp.MustCompile(`[][{}*?\\]`).ReplaceAllString(filepath.ToSlash(folder), "?") + "/" + pattern
}
