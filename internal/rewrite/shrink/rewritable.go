package shrink

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/format/ar"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/rewrite/hostelf"
)

// walkRewritable visits the ELF files that Run would open, and skips those that it would only copy.
func walkRewritable(input string, visit func(filewalk.File, *hostelf.File) error) []*filewalk.Error {
	packages := strings.Fields(".conda .deb .rpm .zip .jar .tar .tgz .gz .bz2 .xz .zst")
	options := filewalk.Options{Skip: func(f filewalk.File, isDirectory bool) bool {
		return !isDirectory && slices.Contains(packages, filepath.Ext(f.Name))
	}}
	return filewalk.Walk([]string{input}, options, elffile.Is, func(file filewalk.File) error {
		if !isReached(input, file) {
			return nil
		}
		f, err := hostelf.Open(file.Data)
		if err != nil {
			return unlessCopied(file.Data, err)
		}
		return visit(file, f)
	})
}

// isReached is false for a file behind a symbolic link in a folder, in a package within a package, or in a package other than a wheel or an archive of objects.
func isReached(input string, file filewalk.File) bool {
	onDisk := cmp.Or(file.Package, file.Name)
	if file.Packages > 1 {
		return false
	}
	if onDisk == input {
		// What a program carries, as one from PyInstaller does, is only copied.
		isInProgram := false
		err := blob.Use(onDisk, func(data []byte) error {
			isInProgram = file.Package != "" && elffile.Is(data)
			return nil
		})
		return err == nil && !isInProgram
	}
	if info, err := os.Lstat(onDisk); err != nil || !info.Mode().IsRegular() {
		return false
	}
	if file.Package == "" || hasWheelName(onDisk) {
		return true
	}
	isArchive := false
	err := blob.Use(onDisk, func(data []byte) error {
		isArchive = ar.Is(data) && whyUnsupported(data) == ""
		return nil
	})
	return err == nil && isArchive
}

func hasWheelName(path string) bool { return strings.EqualFold(filepath.Ext(path), ".whl") }

// rewritableNames returns the names of the files whose GPU code Run may change.
func rewritableNames(input string) map[string]bool {
	names := map[string]bool{}
	// A file that cannot be read fails later, when it is shrunk.
	walkRewritable(input, func(file filewalk.File, f *hostelf.File) error {
		names[file.Name] = len(f.GPUSections) > 0
		return nil
	})
	return names
}
