// Package wheel copies a Python wheel with some members replaced, and keeps its RECORD true.
package wheel

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/compressed"
)

// ErrNoRecord is returned for a zip file that is no wheel.
var ErrNoRecord = errors.New("it is a zip file but no wheel, since it lacks NAME.dist-info/RECORD")

// Reader is an open wheel.
type Reader struct {
	*zip.Reader
	// Record is the member that lists the others, each with its hash and size.
	Record *zip.File
	// Repeated names each member that is left out of File, because a later one has its name.
	Repeated []string
}

// Open reads a wheel's directory. Names are only ever text here, so they may be anything.
func Open(data []byte) (*Reader, error) {
	archive, err := zip.NewReader(releasingReader{bytes.NewReader(data)}, int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("it is a damaged zip file: %w", err)
	}
	compressed.RegisterZipMethods(archive)
	var stored uint64
	for _, member := range archive.File {
		stored += min(member.CompressedSize64, 1<<48)
		if stored > uint64(len(data)) {
			return nil, errors.New("it is a damaged zip file: its members overlap")
		}
	}
	r := &Reader{Reader: archive}
	if err := r.dropRepeats(); err != nil {
		return nil, err
	}
	for _, member := range r.File {
		if !isRecord(member) {
			continue
		}
		if r.Record != nil {
			return nil, fmt.Errorf("it has both %s and %s, and a wheel has one", r.Record.Name, member.Name)
		}
		r.Record = member
	}
	if r.Record == nil {
		return nil, ErrNoRecord
	}
	return r, nil
}

func isRecord(member *zip.File) bool {
	matches, _ := path.Match("*.dist-info/RECORD", member.Name)
	return matches
}

// dropRepeats keeps the last of the members that share a name, which is the one that pip installs. Other installers take
// the first, so the copies must be equal. Those of RECORD may differ, since tools that edit a wheel append a new one.
func (r *Reader) dropRepeats() error {
	last := map[string]*zip.File{}
	for _, member := range r.File {
		if earlier := last[member.Name]; earlier != nil {
			if !isRecord(member) && (earlier.CRC32 != member.CRC32 || earlier.UncompressedSize64 != member.UncompressedSize64) {
				return fmt.Errorf("it holds %s twice, with different contents", member.Name)
			}
			r.Repeated = append(r.Repeated, member.Name)
		}
		last[member.Name] = member
	}
	r.File = slices.DeleteFunc(r.File, func(member *zip.File) bool { return last[member.Name] != member })
	return nil
}

// SignsRecord reports whether a member is a signature of RECORD.
func (r *Reader) SignsRecord(member *zip.File) bool {
	return member.Name == r.Record.Name+".jws" || member.Name == r.Record.Name+".p7s"
}

// releasingReader is a reader that releases the pages of a mapped file once they have been read.
type releasingReader struct{ io.ReaderAt }

func (p releasingReader) ReadAt(into []byte, at int64) (int, error) {
	defer blob.Passed(len(into))
	return p.ReaderAt.ReadAt(into, at)
}
