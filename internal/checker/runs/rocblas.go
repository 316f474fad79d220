package runs

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/filewalk"
)

// rocBLAS loads most of its kernels from a folder of code objects, and ends the program if that has nothing for the GPU.
// The library itself may have code for more GPUs, as in Ollama, which deletes some of the code objects.

// folderVariable makes rocBLAS load from another folder than the one beside it.
const folderVariable = "ROCBLAS_TENSILE_LIBPATH"

func chosenCodeObjects() string { return os.Getenv(folderVariable) }

// rocBLASVersion returns "4.4" for librocblas.so.4.4.
func rocBLASVersion(library string) (version string, isRocBLAS bool) {
	version, isRocBLAS = strings.CutPrefix(filepath.Base(library), "librocblas.so")
	return strings.TrimPrefix(version, "."), isRocBLAS
}

// folderBeside returns rocBLAS's own folder of code objects, given the real path of the library. For any other library it is "".
func folderBeside(library string) string {
	version, isRocBLAS := rocBLASVersion(library)
	if !isRocBLAS {
		return ""
	}
	// Debian keeps the versions apart: librocblas.so.4.4 has rocblas/4.4.1/library.
	for _, pattern := range []string{"rocblas/library", "rocblas/" + version + "*/library"} {
		if matches, _ := fs.Glob(os.DirFS(filepath.Dir(library)), pattern); matches != nil {
			return filepath.Join(filepath.Dir(library), matches[0])
		}
	}
	return ""
}

// codeObjectFolders returns the folder, if any, from which a library loads its kernels on this machine.
func codeObjectFolders(library string) []string {
	if _, isRocBLAS := rocBLASVersion(library); isRocBLAS && chosenCodeObjects() != "" {
		return []string{chosenCodeObjects()}
	}
	if folder := folderBeside(library); folder != "" {
		return []string{folder}
	}
	return nil
}

// CodeObjectFolders returns the folders of code objects that lie beside the libraries among the paths, and are not among them.
func CodeObjectFolders(paths []string) (folders []string) {
	for _, path := range paths {
		library, _ := filewalk.RealPath(path)
		if folder := folderBeside(library); folder != "" && !slices.Contains(paths, folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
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

// withoutReplacedCodeObjects drops the code objects that were found beside rocBLAS, if folderVariable makes it load others.
func (t *Table) withoutReplacedCodeObjects(files []*file) []*file {
	if chosenCodeObjects() == "" {
		return files
	}
	var replaced []*file
	for _, f := range files {
		replaced = append(replaced, codeObjectsOf(f, files)...)
	}
	if replaced != nil {
		t.Machine.Settings = append(t.Machine.Settings, folderVariable+"="+chosenCodeObjects())
	}
	return slices.DeleteFunc(files, func(f *file) bool { return slices.Contains(replaced, f) })
}
