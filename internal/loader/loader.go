// Package loader finds the libraries of a program where the GNU C library's loader would, without running anything.
package loader

import (
	"cmp"
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/elffile"
)

// maxLibraries is far more than any program loads.
const maxLibraries = 4096

// Search is what decides, besides the files themselves, where libraries are found.
type Search struct {
	// Folders come where those of LD_LIBRARY_PATH do.
	Folders []string
	// Cache is the path of ldconfig's list.
	Cache string
	// only, if set, picks by name the libraries to look for.
	only func(name string) bool
	// found and cached, if set, hold the files that have been opened, and ldconfig's list.
	found  map[string]*object
	cached cache
}

// Remembering returns a search that reads each library once, for asking about many programs. It is not for concurrent use.
func (s Search) Remembering() Search {
	s.found, s.cached = map[string]*object{}, readCache(s.Cache)
	return s
}

// openLibrary returns an object that the caller may change, or nil.
func (s Search) openLibrary(path string) *object {
	library, isKnown := s.found[path]
	if !isKnown {
		library = open(tidy(path))
	}
	if s.found != nil {
		s.found[path] = library
	}
	if library == nil {
		return nil
	}
	return new(*library)
}

// System is the search of this machine, in this environment.
func System() Search {
	s := Search{Cache: "/etc/ld.so.cache"}
	if list := os.Getenv("LD_LIBRARY_PATH"); list != "" {
		s.Folders = strings.Split(strings.ReplaceAll(list, ";", ":"), ":")
	}
	return s
}

// Missing is a library that was not found.
type Missing struct {
	Name, NeededBy string
}

// object is a file that has been loaded.
type object struct {
	path, soname string
	info         os.FileInfo
	// origin is what $ORIGIN stands for.
	origin         string
	machine        elf.Machine
	needed         []string
	rpath, runpath []string
	noDefaults     bool
	loadedBy       *object
}

// Libraries returns what a program or library loads, in the order in which symbols are looked up.
// Any other file, and one that cannot be read, loads nothing.
func (s Search) Libraries(program string) (paths []string, missing []Missing) {
	root := open(program)
	if root == nil {
		return nil, nil
	}
	// The kernel gives the loader the program's real path. A library's is the one by which it was found.
	if resolved, err := filepath.EvalSymlinks(program); err == nil {
		root.origin = filepath.Dir(resolved)
	}
	cache := s.cached
	if cache == nil {
		cache = readCache(s.Cache)
	}
	loaded, names := []*object{root}, map[string]bool{root.soname: true}
	for i := 0; i < len(loaded) && len(loaded) < maxLibraries; i++ {
		for _, name := range loaded[i].needed {
			if names[name] || s.only != nil && !s.only(name) {
				continue
			}
			names[name] = true
			library := s.find(name, loaded[i], root, cache)
			if library == nil {
				missing = append(missing, Missing{name, loaded[i].path})
				continue
			}
			if !slices.ContainsFunc(loaded, library.isSameFile) {
				library.loadedBy, names[library.soname] = loaded[i], true
				loaded, paths = append(loaded, library), append(paths, library.path)
			}
		}
	}
	return paths, missing
}

func (o *object) isSameFile(other *object) bool { return os.SameFile(o.info, other.info) }

func (s Search) find(name string, by, root *object, cache cache) *object {
	var candidates []string
	in := func(folders []string, owner *object) {
		for _, folder := range folders {
			for _, expanded := range owner.expand(folder) {
				candidates = append(candidates, inFolder(expanded, name))
			}
		}
	}
	if strings.Contains(name, "/") {
		candidates = by.expand(name)
	} else {
		// DT_RPATH is inherited from those that loaded the file, unless the file has a DT_RUNPATH.
		for owner := by; owner != nil && by.runpath == nil; owner = owner.loadedBy {
			in(owner.rpath, owner)
		}
		in(s.Folders, root)
		in(by.runpath, by)
		if !by.noDefaults {
			candidates = append(candidates, cache.paths(name)...)
			in([]string{"/$LIB", "/usr/$LIB", "/lib", "/usr/lib"}, by)
		}
	}
	for _, path := range candidates {
		// The loader passes over a library for another processor.
		if library := s.openLibrary(path); library != nil && library.machine == root.machine {
			return library
		}
	}
	return nil
}

// inFolder joins as the loader does, which leaves ".." to the kernel. filepath.Join would cancel it against a symbolic link.
func inFolder(folder, name string) string {
	if folder == "" {
		return name
	}
	return strings.TrimRight(folder, "/") + "/" + name
}

// folderOf is filepath.Dir, but for the same cancelling.
func folderOf(path string) string {
	folder, _ := filepath.Split(path)
	if trimmed := strings.TrimRight(folder, "/"); trimmed != "" {
		return trimmed
	}
	return cmp.Or(folder, ".")
}

// tidy drops ".." from a path, for reports, where that leaves it the same file in the same folder.
func tidy(path string) string {
	short := filepath.Clean(path)
	long, errLong := os.Stat(folderOf(path))
	same, errShort := os.Stat(folderOf(short))
	if errLong != nil || errShort != nil || !os.SameFile(long, same) {
		return path
	}
	return short
}

// expand replaces the loader's variables. Distributions differ in $LIB, so that gives two paths.
func (o *object) expand(path string) []string {
	platform := "x86_64"
	if o.machine == elf.EM_AARCH64 {
		platform = "aarch64"
	}
	var paths []string
	for _, lib := range []string{"lib/" + platform + "-linux-gnu", "lib64"} {
		values := strings.NewReplacer("$ORIGIN", o.origin, "${ORIGIN}", o.origin,
			"$PLATFORM", platform, "${PLATFORM}", platform, "$LIB", lib, "${LIB}", lib)
		paths = append(paths, values.Replace(path))
	}
	return slices.Compact(paths)
}

// open returns nil for anything but a linked ELF file.
func open(path string) (o *object) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	err = blob.Use(path, func(data []byte) error {
		f, err := elffile.Parse(data)
		if err != nil || f.Type == elf.ET_REL {
			return err
		}
		o = &object{
			path: path, info: info, origin: folderOf(path), soname: f.Soname(), machine: f.Machine, needed: f.Needed(),
			runpath: folders(f, elf.DT_RUNPATH), noDefaults: elf.DynFlag1(f.Dynamic()[elf.DT_FLAGS_1])&elf.DF_1_NODEFLIB != 0,
		}
		if o.runpath == nil {
			o.rpath = folders(f, elf.DT_RPATH)
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return o
}

func folders(f *elffile.File, tag elf.DynTag) []string {
	const most = 1024
	list := f.DynamicString(tag)
	if list == "" {
		return nil
	}
	return strings.SplitN(list, ":", most)
}
