package runs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/checker/filewalk"
)

// rocBLAS, hipBLASLt and hipSPARSELt load most of their kernels from a folder of code objects, which AMD's Tensile generates.
// They fail if that has nothing for the GPU. The library itself may have no code, or code for more GPUs, as in Ollama, which
// deletes some of the code objects.

var tensileLibrary = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:lib)?(rocblas|hipblaslt|hipsparselt)\.(?:dll|so\.?([\d.]*))$`)
})

// tensileName returns "rocblas" and "4.4" for librocblas.so.4.4. The name is "" for a library that has no folder of code objects.
func tensileName(library string) (name, version string) {
	if match := tensileLibrary().FindStringSubmatch(filepath.Base(library)); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

// chosenFolder returns the variable that makes the library of a name load from another folder than the one beside it, and its value.
func chosenFolder(name string) (variable, folder string) {
	variable = map[string]string{
		"rocblas": "ROCBLAS_TENSILE_LIBPATH", "hipblaslt": "HIPBLASLT_TENSILE_LIBPATH", "hipsparselt": "ROCSPARSELT_TENSILE_LIBPATH",
	}[name]
	return variable, os.Getenv(variable)
}

// folderBeside returns a library's own folder of code objects, given its real path. It is "" if there is none.
func folderBeside(library string) string {
	name, version := tensileName(library)
	if name == "" {
		return ""
	}
	// Debian keeps the versions apart: librocblas.so.4.4 has rocblas/4.4.1/library.
	for _, pattern := range []string{name + "/library", name + "/" + version + "*/library"} {
		if matches, _ := fs.Glob(os.DirFS(filepath.Dir(library)), pattern); matches != nil {
			return filepath.Join(filepath.Dir(library), matches[0])
		}
	}
	return ""
}

// codeObjectFolders returns the folder, if any, from which a library loads its kernels on this machine.
// isWalked says that the library was found in a directory, so that the folder beside it has been read too.
func codeObjectFolders(library string, isWalked bool) []string {
	name, _ := tensileName(library)
	if _, folder := chosenFolder(name); folder != "" {
		return []string{folder}
	}
	if folder := folderBeside(library); folder != "" && !isWalked {
		return []string{folder}
	}
	return nil
}

// CodeObjectFolders returns the folders of code objects that lie beside the libraries among the paths, and are not among them.
// If rocBLAS is among the libraries, only its folder counts, since it serves the GPUs that the other two lack.
func CodeObjectFolders(paths []string) (folders []string) {
	hasRocBLAS := slices.ContainsFunc(paths, isRocBLAS)
	for _, path := range paths {
		library, _ := filewalk.RealPath(path)
		folder := folderBeside(library)
		if folder != "" && (!hasRocBLAS || isRocBLAS(path)) && !slices.Contains(paths, folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func isRocBLAS(library string) bool {
	name, _ := tensileName(library)
	return name == "rocblas"
}

// codeObjectsOf returns those of the files that lie in a library's own folder of code objects, on disk.
func codeObjectsOf(library *file, files []*file) (objects []*file) {
	if library.Package != "" {
		return nil
	}
	folder := folderBeside(library.Path)
	if folder == "" {
		return nil
	}
	folder, err := filewalk.RealPath(folder)
	for _, f := range files {
		if err == nil && f.Package == "" && strings.HasPrefix(f.Path, folder+string(filepath.Separator)) {
			objects = append(objects, f)
		}
	}
	return objects
}

// withoutReplacedCodeObjects drops the code objects that were found beside a library, if a variable makes it load others.
func (t *Table) withoutReplacedCodeObjects(files []*file) []*file {
	var replaced []*file
	for _, f := range files {
		name, _ := tensileName(f.Path)
		variable, folder := chosenFolder(name)
		if folder == "" {
			continue
		}
		objects := codeObjectsOf(f, files)
		replaced = append(replaced, objects...)
		if setting := variable + "=" + folder; objects != nil && !slices.Contains(t.Machine.Settings, setting) {
			t.Machine.Settings = append(t.Machine.Settings, setting)
		}
	}
	return slices.DeleteFunc(files, func(f *file) bool { return slices.Contains(replaced, f) })
}
