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
	// skipped are patterns for the files that no program loads: sources, static libraries, archives,
	// what a build left behind, and conda's package cache and other environments. Skipping them saves most of the time.
	skipped []string
}

func loadableFrom(named []string) loadable {
	l := loadable{paths: slices.Clone(named), outside: map[string]owner.Outside{}}
	for _, root := range named {
		if !owner.IsEnvironment(root) {
			continue
		}
		l.skip(root, notPrograms...)
		if _, err := os.Stat(filepath.Join(root, "conda-meta")); err == nil {
			l.skip(root, "{pkgs,envs}")
		}
		outside := owner.ReadOutside(root)
		for _, folder := range outside.Folders() {
			if !slices.Contains(l.paths, folder) {
				l.paths, l.outside[folder] = append(l.paths, folder), outside
				l.skip(folder, notPrograms...)
			}
		}
		for _, p := range outside.Editable {
			l.skip(p.Root, ".git", "build/{lib,temp,bdist}.*")
		}
	}
	return l
}

var notPrograms = []string{"**/__pycache__", "**/*.{py,pyi,h,hpp,cuh,a,lib,whl,conda,zip,tar,gz,tgz,bz2,xz,npz}"}

func (l *loadable) skip(folder string, patterns ...string) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return
	}
	// Replace the characters that are special in a pattern by "?", which matches them too.
	top := regexp.MustCompile(`[][{}*?\\]`).ReplaceAllString(filepath.ToSlash(absolute), "?")
	for _, pattern := range patterns {
		l.skipped = append(l.skipped, top+"/"+pattern)
	}
}
