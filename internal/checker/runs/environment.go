package runs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/twincc/twincc/internal/checker/owner"
)

// loadable is what the programs of the named environments can load.
type loadable struct {
	// paths are those that were named, and then the keys of outside.
	paths []string
	// outside gives, for each folder from which an environment imports though it lies elsewhere, what that environment imports.
	outside map[string]owner.Outside
	// skippedFiles and skippedFolders are patterns for what no program loads: sources, static libraries, archives,
	// what a build left behind, and conda's package cache and other environments. Skipping them saves most of the time.
	skippedFiles, skippedFolders []string
}

func loadableFrom(named []string) loadable {
	l := loadable{paths: slices.Clone(named), outside: map[string]owner.Outside{}}
	for _, root := range named {
		if !owner.IsEnvironment(root) {
			continue
		}
		l.skipNonPrograms(root)
		if _, err := os.Stat(filepath.Join(root, "conda-meta")); err == nil {
			l.skippedFolders = append(l.skippedFolders, below(root, "{pkgs,envs}"))
		}
		outside := owner.ReadOutside(root)
		for _, folder := range outside.Folders() {
			if !slices.Contains(l.paths, folder) {
				l.paths, l.outside[folder] = append(l.paths, folder), outside
				l.skipNonPrograms(folder)
			}
		}
		for _, p := range outside.Editable {
			l.skippedFolders = append(l.skippedFolders, below(p.Root, "{.git,build/{lib,temp,bdist}.*}"))
		}
	}
	return l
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
