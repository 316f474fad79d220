package filewalk

import (
	"archive/zip"
	"bufio"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"

	"github.com/twincc/twincc/internal/format/ar"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/compressed"
	"github.com/twincc/twincc/internal/format/pyinstaller"
	"github.com/twincc/twincc/internal/format/rpm"
)

// maxDepth bounds archives within archives. An archive and its compression count as one.
const maxDepth = 4

var errTooDeep = fmt.Errorf("archives are nested more than %d deep", maxDepth)

// dispatch reads a file whose data is in memory, according to its format.
func (w *walker) dispatch(f File) error {
	head := f.Data[:min(len(f.Data), headSize)]
	switch kind := layoutOf(head); {
	case kind == plainFile && opaqueFormat(head) != "":
		return w.opaque(f, opaqueFormat(head))
	case kind == plainFile && !w.wants(f, head):
		return f.skipUnknown(head)
	case kind == plainFile:
		w.programs++
		return w.program(f)
	case kind.isSequential():
		return w.unpack(f, func() error { return w.sequential(f, head, f.reader()) })
	case f.depth >= maxDepth:
		return errTooDeep
	case kind == arArchive:
		return w.ar(f)
	case kind == rpmPackage:
		return w.rpm(f)
	}
	return w.unpack(f, func() error { return w.zip(f) })
}

// program visits a file in a format that is wanted. If PyInstaller made it, the files that it carries are read in its place.
func (w *walker) program(f File) error {
	files, err := pyinstaller.Files(f.Data)
	switch {
	case err != nil:
		return err
	case files == nil:
		return w.visit(f)
	case f.depth >= maxDepth:
		return errTooDeep
	}
	buffer := bufio.NewReaderSize(nil, headSize)
	for _, file := range files {
		if inner := f.packaged(file.Name); w.admits(f, inner) {
			w.report(inner.Name, w.pyinstallerMember(inner, file, buffer))
		}
	}
	return nil
}

func (w *walker) pyinstallerMember(f File, file pyinstaller.File, buffer *bufio.Reader) error {
	if !file.IsCompressed {
		f.Data = file.Data
		return w.dispatch(f)
	}
	if err := blob.CheckRatio(uint64(len(file.Data)), file.Size); err != nil {
		return err
	}
	content, err := zlib.NewReader(io.NewSectionReader(source(file.Data), 0, int64(len(file.Data))))
	if err != nil {
		return damaged("zlib", err)
	}
	defer content.Close()
	buffer.Reset(f.streams.Meter(content))
	return w.stream(f, buffer, int64(file.Size))
}

func (w *walker) wants(f File, head []byte) bool { return !f.Member && !f.Found || w.wanted(head) }

// payload returns the inner archive that holds a package's files. It keeps the package's name, so that reports do not show the
// inner archive.
func (f File) payload(name string, data []byte) File {
	inner := f.member(name, data)
	inner.Name, inner.Member, inner.Found, inner.place = f.Name, false, false, f.place
	return inner
}

// admits reports whether a member of an archive is to be read.
func (w *walker) admits(archive, member File) bool {
	if w.exclude.matchBelow(archive.place, member.place) {
		if w.onExcluded != nil {
			w.onExcluded(member.Name)
		}
		return false
	}
	if member.isNamedLikeABinary() {
		w.programs++
	}
	return true
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name)
	return matched
}

func (w *walker) ar(f File) error {
	members, err := ar.Parse(f.Data)
	if err != nil {
		return err
	}
	if len(members) > 0 && members[0].Name == "debian-binary" && !members[0].Thin {
		return w.deb(f, members)
	}
	for _, m := range members {
		inner := f.member(m.Name, m.Data)
		inner.StaticLibrary = f.Name
		switch {
		case !w.admits(f, inner):
		case !m.Thin:
			w.report(inner.Name, w.dispatch(inner))
			blob.Passed(len(m.Data))
		case f.Package != "":
			return errors.New("a thin archive cannot be read inside another file")
		case filepath.IsAbs(m.Name):
			inner.Package = ""
			w.open(m.Name, inner)
		default:
			// filepath.Join would cancel a ".." against a link.
			inner.Package = ""
			w.open(filepath.Dir(f.Path)+string(filepath.Separator)+m.Name, inner)
		}
	}
	return nil
}

func (w *walker) deb(f File, members []ar.Member) error {
	for _, m := range members {
		if matches("data.tar*", m.Name) {
			return w.dispatch(f.payload(m.Name, m.Data))
		}
	}
	return errors.New("the Debian package has no data.tar; the file may be truncated")
}

func (w *walker) rpm(f File) error {
	p, err := rpm.Parse(f.Data)
	if err != nil {
		return err
	}
	payload := f.payload("", p.Payload)
	payload.rpm = p
	return w.dispatch(payload)
}

func (w *walker) zip(f File) error {
	r, err := zip.NewReader(source(f.Data), int64(len(f.Data)))
	// Member names are only ever shown, so any is safe.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("%w; the file may be truncated", err)
	}
	compressed.RegisterZipMethods(r)
	room := uint64(len(f.Data))
	buffer := bufio.NewReaderSize(nil, headSize)
	for _, entry := range r.File {
		if entry.CompressedSize64 > room {
			return errors.New("zip members overlap, or claim more bytes than the file has")
		}
		room -= entry.CompressedSize64
		inner := f.packaged(entry.Name)
		if matches("pkg-*.tar.zst", entry.Name) {
			inner = f.payload(entry.Name, nil)
		}
		if entry.Mode().IsRegular() && w.admits(f, inner) {
			w.report(inner.Name, w.zipMember(inner, entry, buffer))
		}
	}
	return nil
}

func (w *walker) zipMember(f File, entry *zip.File, buffer *bufio.Reader) error {
	const encrypted = 1
	if err := blob.CheckRatio(entry.CompressedSize64, entry.UncompressedSize64); err != nil {
		return err
	}
	if entry.Flags&encrypted != 0 {
		return &OpaqueError{What: "encrypted"}
	}
	content, err := entry.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return &OpaqueError{What: fmt.Sprintf("compressed with zip's method %d", entry.Method)}
	}
	if err != nil {
		return err
	}
	defer content.Close()
	var metered io.Reader = content
	if entry.Method != zip.Store {
		metered = f.streams.Meter(content)
	}
	buffer.Reset(metered)
	return w.stream(f, buffer, int64(entry.UncompressedSize64))
}
