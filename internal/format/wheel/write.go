package wheel

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"

	"github.com/klauspost/compress/flate"

	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/pieces"
)

// Writer writes a new wheel from the members of an old one. Names, times and modes stay.
type Writer struct {
	from *Reader
	zip  *zip.Writer
}

// NewWriter starts a wheel.
func NewWriter(from *Reader, out io.Writer) *Writer { return &Writer{from, zip.NewWriter(out)} }

// Copy adds a member without unpacking it.
func (w *Writer) Copy(member *zip.File) error {
	raw, err := member.OpenRaw()
	if err != nil {
		return err
	}
	return w.add(member.FileHeader, raw)
}

// Replace adds a member with new content, which is deflated unless the member was stored as it is.
func (w *Writer) Replace(member *zip.File, content []byte) error {
	header, stored := member.FileHeader, pieces.List{content}
	if header.Method != zip.Store {
		header.Method = zip.Deflate
		var err error
		stored, err = deflate(content)
		if err != nil {
			return err
		}
	}
	checksum := crc32.NewIEEE()
	_, _ = io.Copy(checksum, pieces.List{content}.Reader()) // Neither side can fail.
	header.CRC32, header.CompressedSize64, header.UncompressedSize64 = checksum.Sum32(), stored.Len(), uint64(len(content))
	return w.add(header, stored.Reader())
}

// Finish adds RECORD, with the sums of the members that were replaced, and ends the file.
func (w *Writer) Finish(changed map[string]Sum) error {
	record, err := w.from.renewed(changed)
	if err != nil {
		return err
	}
	if err := w.Replace(w.from.Record, record); err != nil {
		return err
	}
	return errors.Join(w.zip.SetComment(w.from.Comment), w.zip.Close())
}

func (w *Writer) add(header zip.FileHeader, stored io.Reader) error {
	// The sizes are known, so they go before the data, unless they are too large for their fields there.
	const sizesFollow = 0x8
	header.Flags &^= sizesFollow
	if max(header.CompressedSize64, header.UncompressedSize64) >= math.MaxUint32 {
		header.Flags |= sizesFollow
	}
	header.Extra = withoutZip64(header.Extra)
	// Some tools store a deflated empty stream for a folder, which Go's writer refuses.
	if IsFolder(&header) {
		header.Method, header.CompressedSize64, stored = zip.Store, 0, bytes.NewReader(nil)
	}
	out, err := w.zip.CreateRaw(&header)
	if err == nil {
		_, err = io.Copy(out, stored)
	}
	return err
}

// IsFolder reports whether a member is a folder with no content. A Writer stores those uncompressed.
func IsFolder(header *zip.FileHeader) bool {
	return header.Mode().IsDir() && header.UncompressedSize64 == 0
}

// withoutZip64 drops the extra field that holds the old sizes and offset. The writer adds its own where one is needed.
func withoutZip64(extra []byte) (kept []byte) {
	const zip64 = 1
	for len(extra) >= 4 {
		size := min(4+int(binary.LittleEndian.Uint16(extra[2:])), len(extra))
		if binary.LittleEndian.Uint16(extra) != zip64 {
			kept = append(kept, extra[:size]...)
		}
		extra = extra[size:]
	}
	return kept
}

// deflate compresses chunks of the content in parallel. Each uses the end of the one before as its dictionary, and together they are one stream.
func deflate(content []byte) (pieces.List, error) {
	const stretch, window, level = 4 << 20, 32 << 10, 8
	stream := make(pieces.List, len(content)/stretch+1)
	return stream, blob.Each(len(stream), func(i int) error {
		defer blob.Passed(stretch)
		var out bytes.Buffer
		start := i * stretch
		w, err := flate.NewWriterDict(&out, level, content[max(start-window, 0):start])
		if err != nil {
			return err
		}
		end := w.Flush
		if i == len(stream)-1 {
			end = w.Close
		}
		_, err = w.Write(content[start:min(start+stretch, len(content))])
		err = errors.Join(err, end())
		stream[i] = bytes.Clone(out.Bytes())
		return err
	})
}
