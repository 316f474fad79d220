// Package bitstream reads the container of LLVM's bitcode and of clang's precompiled headers: records in nested blocks.
package bitstream

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/twincc/twincc/internal/format"
)

// The abbreviation ids that every block has.
const (
	endBlock = iota
	enterBlock
	defineAbbreviation
	unabbreviated
	firstDefined
)

// The encodings of an operand. A literal has none in the file.
const (
	literal = iota
	fixed
	variable
	array
	char6
	blob
)

const (
	blockInfo       = 0
	recordSetBlock  = 1
	maxBlockNesting = 8
	maxOperands     = 1 << 22
)

var errCutShort = errors.New("it is cut short")

type operand struct{ encoding, value uint64 }

// Record is one entry of a block.
type Record struct {
	Code uint64
	// Operands are valid until the next record is read.
	Operands []uint64
	Blob     []byte
}

// Operand returns 0 for one that the record lacks.
func (r *Record) Operand(i int) uint64 {
	if i < len(r.Operands) {
		return r.Operands[i]
	}
	return 0
}

// Strings returns the texts in a record of metadata strings. Its operands are their count and
// the offset of their characters in the blob, and their lengths stand before that offset.
func (r *Record) Strings() ([]string, error) {
	count, offset := r.Operand(0), r.Operand(1)
	if offset > uint64(len(r.Blob)) {
		return nil, errCutShort
	}
	lengths, characters := Reader{data: r.Blob[:offset]}, string(r.Blob[offset:])
	var texts []string
	for range count {
		length := lengths.number(6)
		if lengths.err != nil || length > uint64(len(characters)) {
			return nil, errCutShort
		}
		texts, characters = append(texts, characters[:length]), characters[length:]
	}
	return texts, nil
}

// Reader goes through a file once. After an error, every read gives 0.
type Reader struct {
	data []byte
	// at counts bits.
	at  uint64
	err error
	// Quota also serves the caller, to limit the work that it does with the records.
	Quota *format.Quota
	// shared are the abbreviations that each kind of block starts with.
	shared map[uint64][][]operand
	// enter says whether a block is wanted, and visit is given its records.
	enter func(block uint64) bool
	visit func(block uint64, r *Record)
}

// NewReader starts after a file's four magic bytes.
func NewReader(data []byte, enter func(block uint64) bool, visit func(block uint64, r *Record)) *Reader {
	return &Reader{
		data: data, at: 8 * uint64(min(len(data), 4)), Quota: format.NewQuota(data), shared: map[uint64][][]operand{}, enter: enter, visit: visit,
	}
}

// Next reads a block at the top level, and reports whether there was one.
func (s *Reader) Next() bool {
	if s.err != nil || s.bits(2) != enterBlock {
		return false
	}
	s.block(0)
	return s.err == nil
}

// Err returns the first error.
func (s *Reader) Err() error { return s.err }

// Bit is the position after the record that is being visited.
func (s *Reader) Bit() uint64 { return s.at }

// Fail ends the reading.
func (s *Reader) Fail(err error) {
	if s.err == nil {
		s.err = fmt.Errorf("bitcode at %#x: %w", s.at/8, err)
	}
}

func (s *Reader) left() uint64 { return 8*uint64(len(s.data)) - s.at }

func (s *Reader) bits(width uint64) (value uint64) {
	if start := s.at / 8; width <= 56 && start+8 <= uint64(len(s.data)) && s.err == nil {
		value = binary.LittleEndian.Uint64(s.data[start:]) >> (s.at % 8) & (1<<width - 1)
		s.at += width
		return value
	}
	if width > 64 || width > s.left() {
		s.Fail(errCutShort)
	}
	for got := uint64(0); got < width && s.err == nil; {
		n := min(8-s.at%8, width-got)
		value |= uint64(s.data[s.at/8]) >> (s.at % 8) & (1<<n - 1) << got
		got, s.at = got+n, s.at+n
	}
	return value
}

func (s *Reader) number(width uint64) (value uint64) {
	for shift := uint64(0); width > 1; shift += width - 1 {
		chunk := s.bits(width)
		value |= chunk &^ (1 << (width - 1)) << shift
		if chunk>>(width-1) == 0 {
			break
		}
	}
	return value
}

func (s *Reader) align() { s.bits(format.AlignUp(s.at, 32) - s.at) }

func (s *Reader) bytes(n uint64) []byte {
	data, err := format.Slice(s.data, s.at/8, n)
	if err != nil {
		s.Fail(err)
	}
	s.at += 8 * uint64(len(data))
	return data
}

// block reads the block whose enterBlock id has just been read.
func (s *Reader) block(depth int) {
	id, width := s.number(8), s.number(4)
	s.align()
	if words := s.bits(32); id != blockInfo && !s.enter(id) {
		s.bytes(4 * words)
		return
	}
	if depth == maxBlockNesting {
		s.Fail(errors.New("blocks are nested too deep"))
	}
	inherited := s.shared[id]
	var own [][]operand
	var r Record
	var described uint64
	for s.err == nil {
		switch kind := s.bits(width); {
		case kind == endBlock:
			s.align()
			return
		case kind == enterBlock:
			s.block(depth + 1)
			continue
		case kind == defineAbbreviation && id == blockInfo:
			s.shared[described] = append(s.shared[described], s.abbreviation())
			continue
		case kind == defineAbbreviation:
			own = append(own, s.abbreviation())
			continue
		case kind == unabbreviated:
			s.record(&r, []operand{{variable, 6}, {array, 0}, {variable, 6}})
		case kind-firstDefined < uint64(len(inherited)):
			s.record(&r, inherited[kind-firstDefined])
		case kind-firstDefined < uint64(len(inherited)+len(own)):
			s.record(&r, own[kind-firstDefined-uint64(len(inherited))])
		default:
			s.Fail(fmt.Errorf("abbreviation %d is not defined", kind))
		}
		if id == blockInfo && r.Code == recordSetBlock && len(r.Operands) > 0 {
			described = r.Operands[0]
		} else if s.err == nil {
			s.visit(id, &r)
		}
	}
}

func (s *Reader) abbreviation() (operands []operand) {
	for count := s.number(5); count > 0 && s.err == nil; count-- {
		var o operand
		if s.bits(1) == 1 {
			o.value = s.number(8)
		} else if o.encoding = s.bits(3); o.encoding == fixed || o.encoding == variable {
			o.value = s.number(5)
		}
		operands = append(operands, o)
		if len(operands) > 256 {
			s.Fail(errors.New("an abbreviation is too long"))
		}
	}
	return operands
}

func (s *Reader) record(r *Record, layout []operand) {
	values := r.Operands[:0]
	r.Blob = nil
	for i := 0; i < len(layout) && s.err == nil; i++ {
		switch o := layout[i]; {
		case o.encoding == array && i+1 < len(layout):
			i++
			count := s.number(6)
			if count > min(s.left(), maxOperands) {
				s.Fail(fmt.Errorf("a record claims %d operands", count))
			}
			for ; count > 0 && s.err == nil && len(values) <= maxOperands; count-- {
				values = append(values, s.scalar(layout[i]))
			}
		case o.encoding == blob:
			size := s.number(6)
			s.align()
			r.Blob = s.bytes(size)
			s.align()
		default:
			values = append(values, s.scalar(o))
		}
	}
	// Literals take no room, so the file's size does not bound them.
	if s.Quota.Spend(len(values)) != nil || len(values) == 0 {
		s.Fail(errors.New("a record has an impossible length"))
		return
	}
	r.Code = values[0]
	r.Operands = slices.Delete(values, 0, 1)
}

func (s *Reader) scalar(o operand) uint64 {
	switch o.encoding {
	case fixed:
		return s.bits(o.value)
	case variable:
		return s.number(o.value)
	case char6:
		return uint64("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"[s.bits(6)])
	}
	return o.value
}
