package filewalk

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"strings"

	"github.com/twincc/twincc/internal/checker/layers"
	"github.com/twincc/twincc/internal/checker/owner"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/rpm"
)

// File is a file on disk, or a member of one.
type File struct {
	// Name is the path, followed for a member by its own name in parentheses.
	Name string
	// Data is valid until the visit ends.
	Data []byte
	// Member is set inside an archive or a package.
	Member bool
	// Found is set for a file that was found in a directory or a package, and not named by the user. Such files need not belong to
	// one program.
	Found bool
	// Package is the name of the outermost file, if the data had to be taken out of one.
	Package string
	// StaticLibrary is the name of the ar archive that the file is a member of, if any.
	StaticLibrary string
	// Packages counts the wheels, tar files and the like that lie around the file.
	Packages int
	// Path is the place within the innermost archive, or with no Package the real path on disk.
	Path string
	// Budget bounds decompression, for the whole file on disk.
	Budget *blob.Budget
	// Image and Owners are set in a container image. Owners knows the image's packages once the walk has ended.
	Image  *layers.Image
	Owners *owner.Index

	// streams is a second Budget, for the compression of packages. It is also charged for the members that are skipped.
	streams *blob.Budget
	depth   int
	// imageDepth is the depth of the container image that has the file, if one does.
	imageDepth int
	// place is the absolute path, with slashes, in which each archive counts as a directory: /dist/foo.whl/lib/a.so.
	place string
	// rpm is set for the payload of such a package.
	rpm *rpm.Package
	// root and named are the place and the name of the path that was given. They are empty if that is this file.
	root, named string
}

// IsArchivedInImage reports whether a container image has the file only within an archive, such as a wheel or a static library.
func (f File) IsArchivedInImage() bool { return f.Owners != nil && f.depth > f.imageDepth+1 }

// Keep returns a copy of the file that outlives the visit, until it is closed.
func (f File) Keep() (kept File, closeIt func() error, err error) {
	m := blob.Share(f.Data)
	switch {
	case m != nil:
	case f.Package == "":
		m, err = blob.Open(f.Path)
	default:
		m, err = blob.Spool(f.reader())
	}
	if err != nil {
		return f, nil, err
	}
	f.Data = m.Data
	return f, m.Close, nil
}

func (f File) member(name string, data []byte) File {
	inner := f
	inner.Name, inner.Data, inner.Member = f.Name+"("+strings.TrimPrefix(name, "./")+")", data, true
	inner.Package, inner.Path, inner.depth = cmp.Or(f.Package, f.Name), path.Clean("/"+name), f.depth+1
	inner.place, inner.rpm = f.place+inner.Path, nil
	inner.root, inner.named = f.Root(), f.Named()
	return inner
}

// packaged is member for a package, whose files are shipped together but need not be part of one program.
func (f File) packaged(name string) File {
	inner := f.member(name, nil)
	inner.Found, inner.Packages = true, f.Packages+1
	return inner
}

// source is an io.ReaderAt for mapped data. It returns an error, in any goroutine, if the file is truncated meanwhile.
type source []byte

func (f *File) reader() io.Reader { return io.NewSectionReader(source(f.Data), 0, int64(len(f.Data))) }

func (s source) ReadAt(into []byte, at int64) (n int, err error) {
	defer blob.Passed(len(into))
	err = blob.Guard(func() error {
		n, err = bytes.NewReader(s).ReadAt(into, at)
		return err
	})
	return n, err
}
