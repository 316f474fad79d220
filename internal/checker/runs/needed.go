package runs

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/filewalk"
	search "github.com/twincc/twincc/internal/loader"
)

// neededLibraries finds the libraries that this machine's loader would load with the files that have been read.
type neededLibraries struct {
	search search.Search
	// read holds the real paths of the libraries on disk that have been read.
	read []string
	// known remembers what resolve returned, since most files of an environment load the same libraries.
	known map[string]neededLibrary
}

type neededLibrary struct {
	// paths are the library's real path and its folder of code objects. They are nil if it need not be read.
	paths       []string
	isDebianHIP bool
}

// of returns the paths to read for a file. It also records in the file whether Debian's HIP 5.7 is among its libraries.
func (n *neededLibraries) of(f *file) []string {
	if f.Package != "" || f.isObject || f.members != nil {
		return nil
	}
	paths := codeObjectFolders(f.Path, f.Found)
	libraries, _ := n.search.Libraries(f.Name)
	for _, library := range libraries {
		resolved, isKnown := n.known[library]
		if !isKnown {
			resolved = n.resolve(library)
			n.known[library] = resolved
		}
		paths, f.usesDebianHIP = append(paths, resolved.paths...), f.usesDebianHIP || resolved.isDebianHIP
	}
	return paths
}

func (n *neededLibraries) resolve(library string) neededLibrary {
	name := filepath.Base(library)
	path, err := filewalk.RealPath(library)
	resolved := neededLibrary{isDebianHIP: debianHIP().MatchString(path)}
	// Python packages load their own copy first, as torch does cuBLAS. The loader then takes that one, whatever its search would find.
	isRead := slices.ContainsFunc(n.read, func(other string) bool {
		rest, hasName := strings.CutPrefix(filepath.Base(other), name)
		return other == path || hasName && (rest == "" || rest[0] == '.')
	})
	if err == nil && !isRuntime(name) && !isRead {
		resolved.paths = append([]string{path}, codeObjectFolders(path, false)...)
	}
	return resolved
}

// isRuntime reports whether a library is part of a vendor's driver or runtime. Their own kernels are no part of a package.
func isRuntime(library string) bool {
	return slices.ContainsFunc([]string{"libcuda.", "libnvidia-", "libamdhip64.", "libhsa-runtime64."}, func(start string) bool {
		return strings.HasPrefix(library, start)
	})
}

// readNeeded returns, for each of the files, the other libraries with GPU code that are loaded with it.
func (r *reader) readNeeded(files []*file, input filewalk.Options) map[*file][]*file {
	var all []string
	paths := map[*file][]string{}
	finder := neededLibraries{search: search.System().Remembering(), read: r.libraries, known: map[string]neededLibrary{}}
	for _, f := range files {
		paths[f] = finder.of(f)
		for _, path := range paths[f] {
			if !slices.Contains(all, path) {
				all = append(all, path)
			}
		}
	}
	libraries, needed := r.read(all, input), map[*file][]*file{}
	for _, f := range files {
		for _, library := range libraries {
			if library.hasCode() && slices.Contains(paths[f], library.Named()) {
				needed[f] = append(needed[f], library)
				library.usesDebianHIP = library.usesDebianHIP || f.usesDebianHIP
			}
		}
		for _, objects := range codeObjectsOf(f, files) {
			objects.usesDebianHIP = f.usesDebianHIP
		}
	}
	return needed
}
