package blob

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/twincc/twincc/internal/format"
)

// The limits on decompression, which docs/reference/check.md states.
const (
	// A stream, and all streams of a file together, may expand to slack plus maxRatio times their stored size.
	slack    = 128 << 20
	maxRatio = 200
	// Anything larger than maxInMemory goes through a temporary file.
	maxInMemory = 32 << 20
	// LZ4 has a higher limit: streaming it is three times as slow, and the PTX of one source file can be this large.
	maxLZ4InMemory = 64 << 20
	// lz4Ratio is the most that the format can achieve.
	lz4Ratio = 255
	// MaxWindow bounds how far back zstd and xz may refer.
	MaxWindow = 128 << 20
)

// Budget bounds how much one file may expand. It is safe for concurrent use.
type Budget struct {
	limit uint64
	used  atomic.Uint64
}

// NewBudget returns the budget for a file of the given size.
func NewBudget(size int) *Budget { return &Budget{limit: allowance(uint64(size))} }

func allowance(stored uint64) uint64 { return slack + maxRatio*min(stored, 1<<48) }

// CheckRatio refuses a stream whose stated decompressed size is over the limit for its stored size.
func CheckRatio(stored, size uint64) error {
	if size > allowance(stored) {
		return fmt.Errorf("%d compressed bytes claim to expand to %d, over the limit of %d", stored, size, allowance(stored))
	}
	return nil
}

// Allows returns an error if so many decompressed bytes would exceed the whole budget. It spends nothing, and serves to refuse a
// file before any work is done.
func (b *Budget) Allows(size uint64) error {
	if size > b.limit {
		return fmt.Errorf("the file's compressed data expands to %d bytes or more, over the limit of %d", size, b.limit)
	}
	return nil
}

func (b *Budget) spend(size uint64) error { return b.Allows(b.used.Add(min(size, b.limit+1))) }

// Expand calls use with a part's decompressed content, which is valid until use returns.
func (b *Budget) Expand(part format.Part, use func(data []byte) error) error {
	defer Passed(len(part.Data))
	if part.Codec == "" {
		return use(part.Data)
	}
	if part.Codec == format.Zstd {
		return b.expandZstd(part, use)
	}
	if err := CheckRatio(uint64(len(part.Data)), part.Size); err != nil {
		return err
	}
	if part.Codec == format.LZ4 {
		return b.expandLZ4(part, use)
	}
	r, err := zlib.NewReader(bytes.NewReader(part.Data))
	if err != nil {
		return corrupt(err)
	}
	return b.Unpack(r, int64(part.Size), use)
}

func (b *Budget) expandLZ4(part format.Part, use func([]byte) error) error {
	if limit := lz4Ratio * uint64(len(part.Data)); part.Size > limit {
		return fmt.Errorf("%d bytes of LZ4 claim to expand to %d, over the limit of %d", len(part.Data), part.Size, limit)
	}
	if part.Size > maxLZ4InMemory {
		return b.Unpack(&lz4Reader{block: part.Data}, int64(part.Size), use)
	}
	if err := b.spend(part.Size); err != nil {
		return err
	}
	return withBuffer(part.Size, func(data []byte) error {
		n, err := lz4.UncompressBlock(part.Data, data)
		if err != nil {
			return corrupt(fmt.Errorf("the LZ4 block is invalid, or longer than the %d bytes claimed", part.Size))
		}
		if n != len(data) {
			return shortError(int64(n), int64(len(data)), io.EOF)
		}
		return use(data)
	})
}

var zstdOptions = sync.OnceValue(func() []zstd.DOption {
	return []zstd.DOption{zstd.WithDecoderMaxWindow(MaxWindow), zstd.WithDecodeAllCapLimit(true)}
})

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, append(zstdOptions(), zstd.WithDecoderConcurrency(0))...)
})

func (b *Budget) expandZstd(part format.Part, use func([]byte) error) error {
	frame, stated, err := zstdFrame(part.Data)
	if err != nil {
		return corrupt(err)
	}
	size := part.Size
	if size == 0 {
		size = stated
	}
	if err := CheckRatio(uint64(len(frame)), max(size, stated)); err != nil {
		return err
	}
	if stated != 0 && stated != size {
		return shortError(int64(stated), int64(size), io.EOF)
	}
	if size > maxInMemory {
		return b.streamZstd(frame, size, use)
	}
	decoder, err := zstdDecoder()
	err = errors.Join(err, b.spend(size))
	if err != nil {
		return err
	}
	return withBuffer(size, func(buffer []byte) error {
		data, err := decoder.DecodeAll(frame, buffer[:0])
		if err != nil {
			return corrupt(err)
		}
		if len(data) != len(buffer) {
			return shortError(int64(len(data)), int64(size), io.EOF)
		}
		return use(data)
	})
}

// large is held while a large zstd frame is streamed, so that only one of their windows is in memory at a time.
var large sync.Mutex

func (b *Budget) streamZstd(frame []byte, size uint64, use func([]byte) error) error {
	r, err := zstd.NewReader(bytes.NewReader(frame), append(zstdOptions(), zstd.WithDecoderConcurrency(1))...)
	if err != nil {
		return err
	}
	large.Lock()
	// The content may hold further streams, so the lock is given up before it is used.
	release := sync.OnceFunc(func() {
		r.Close()
		large.Unlock()
	})
	defer release()
	return b.Unpack(r, int64(size), func(data []byte) error {
		release()
		return use(data)
	})
}

// zstdFrame cuts off any padding after the first frame, and returns the size that it states, or 0.
func zstdFrame(data []byte) (frame []byte, size uint64, err error) {
	var header zstd.Header
	if err := header.Decode(data); err != nil {
		return nil, 0, err
	}
	const blockRepeat, checksumSize = 1, 4
	end := header.HeaderSize
	for last := false; !last; {
		if end+3 > len(data) {
			return nil, 0, io.ErrUnexpectedEOF
		}
		block := int(data[end]) | int(data[end+1])<<8 | int(data[end+2])<<16
		length := block >> 3
		if block>>1&3 == blockRepeat {
			length = 1
		}
		end, last = end+3+length, block&1 != 0
	}
	if header.HasCheckSum {
		end += checksumSize
	}
	return data[:min(end, len(data))], header.FrameContentSize, nil
}

func corrupt(err error) error { return fmt.Errorf("corrupt compressed data: %w", err) }

func shortError(got, size int64, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("compressed data expands to %d bytes, not the %d claimed", got, size)
	}
	return fmt.Errorf("cannot expand compressed data: %w", err)
}
