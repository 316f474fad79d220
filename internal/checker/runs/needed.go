package runs

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/filewalk"
	search "github.com/twincc/twincc/internal/loader"
)

// neededBy returns the real paths of the libraries that this machine's loader would load with a file, apart from those that have been read.
// For rocBLAS it adds the folder of code objects. It also records in the file whether Debian's HIP 5.7 is among the libraries.
func (r *reader) neededBy(f *file) (paths []string) {
	if f.Package != "" || f.isObject || f.members != nil {
		return nil
	}
	// The walk that found rocBLAS has found the folder beside it too.
	if !f.Found || chosenCodeObjects() != "" {
		paths = codeObjectFolders(f.Path)
	}
	libraries, _ := search.System().Libraries(f.Name)
	for _, library := range libraries {
		name := filepath.Base(library)
		// Python packages load their own copy first, as torch does cuBLAS. The loader then takes that one, whatever its search would find.
		isCopy := func(other string) bool { return other == name || strings.HasPrefix(other, name+".") }
		path, err := filewalk.RealPath(library)
		f.usesDebianHIP = f.usesDebianHIP || debianHIP().MatchString(path)
		if err == nil && !isRuntime(name) && !slices.ContainsFunc(r.libraries, isCopy) {
			paths = append(append(paths, path), codeObjectFolders(path)...)
		}
	}
	return paths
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
	for _, f := range files {
		paths[f] = r.neededBy(f)
		all = append(all, paths[f]...)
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
