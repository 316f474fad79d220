// Package elffile reads 64-bit little-endian ELF in place. Unlike debug/elf it
// copies nothing, and accepts the version field of cubins.
package elffile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/twincc/twincc/internal/format"
)

const (
	headerSize  = 64
	sectionSize = 64
	segmentSize = 56
)

var le = binary.LittleEndian

// ErrUnsupported is returned for ELF that is 32-bit or big-endian.
var ErrUnsupported = errors.New("only 64-bit little-endian ELF is supported")

// File is a parsed header with its section and segment tables.
type File struct {
	Data       []byte
	Type       elf.Type
	Machine    elf.Machine
	ABIVersion uint8
	Flags      uint32
	Sections   []Section
	Segments   []Segment
	quota      *format.Quota
	// borrowsNames is set by ParseBorrowed.
	borrowsNames bool
}

// Section is a section header with its content.
type Section struct {
	Name       string
	Type       elf.SectionType
	Flags      elf.SectionFlag
	Addr, Size uint64
	Link, Info uint32
	// Data is nil for a section that takes no room in the file.
	Data []byte
}

// Segment is a program header with the part of its content that is in the file.
type Segment struct {
	Type       elf.ProgType
	Flags      elf.ProgFlag
	Addr, Size uint64
	Data       []byte
}

// Is reports whether data starts as an ELF file does.
func Is(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

// Machine returns the processor that an ELF file is for, or EM_NONE.
func Machine(data []byte) elf.Machine {
	if !Is(data) || len(data) < 20 {
		return elf.EM_NONE
	}
	return elf.Machine(le.Uint16(data[18:]))
}

// Parse reads the headers, and checks that everything they describe lies in data.
func Parse(data []byte) (*File, error) { return parse(data, false) }

// ParseBorrowed is Parse, but the names of sections and symbols point into data, and are invalid once that is reused or unmapped.
// Use strings.Clone for any that is kept. A cubin repeats each kernel's long name about ten times, so copying them all is slow.
func ParseBorrowed(data []byte) (*File, error) { return parse(data, true) }

func parse(data []byte, borrowsNames bool) (*File, error) {
	if !Is(data) {
		return nil, errors.New("not an ELF file")
	}
	if len(data) > elf.EI_DATA && (data[elf.EI_CLASS] != byte(elf.ELFCLASS64) || data[elf.EI_DATA] != byte(elf.ELFDATA2LSB)) {
		return nil, ErrUnsupported
	}
	if _, err := format.Slice(data, 0, headerSize); err != nil {
		return nil, fmt.Errorf("ELF header: %w", err)
	}
	f := &File{
		Data: data, Type: elf.Type(le.Uint16(data[16:])), Machine: Machine(data),
		ABIVersion: data[elf.EI_ABIVERSION], Flags: le.Uint32(data[48:]), quota: format.NewQuota(data), borrowsNames: borrowsNames,
	}
	if err := f.readSections(); err != nil {
		return nil, err
	}
	// A cubin's segments describe GPU memory, and nothing here needs them.
	if f.Machine == elf.EM_CUDA {
		return f, nil
	}
	if err := f.readSegments(); err != nil {
		return nil, err
	}
	if len(f.Sections) == 0 {
		f.inferSections()
	}
	return f, nil
}

func (f *File) readSections() error {
	offset, count, namesIndex := le.Uint64(f.Data[40:]), uint64(le.Uint16(f.Data[60:])), uint64(le.Uint16(f.Data[62:]))
	if offset == 0 {
		return nil
	}
	first, err := format.Slice(f.Data, offset, sectionSize)
	if err != nil {
		return fmt.Errorf("ELF section table: %w; the file may be truncated", err)
	}
	// Numbers too large for the header are kept in section 0.
	if count == 0 {
		count = min(le.Uint64(first[32:]), 1<<32)
	}
	if namesIndex == uint64(elf.SHN_XINDEX) {
		namesIndex = uint64(le.Uint32(first[40:]))
	}
	table, err := format.Slice(f.Data, offset, count*sectionSize)
	if err != nil {
		return fmt.Errorf("ELF section table: %w; the file may be truncated", err)
	}
	if namesIndex >= count {
		return fmt.Errorf("ELF section names are in section %d of %d", namesIndex, count)
	}
	f.Sections = make([]Section, count)
	for i := 1; i < len(f.Sections); i++ {
		f.Sections[i], err = f.section(table[i*sectionSize:])
		if err != nil {
			return fmt.Errorf("ELF section %d: %w", i, err)
		}
	}
	for i := 1; i < len(f.Sections); i++ {
		f.Sections[i].Name, err = f.name(f.Sections[namesIndex].Data, le.Uint32(table[i*sectionSize:]))
		if err != nil {
			return fmt.Errorf("ELF section %d: %w", i, err)
		}
	}
	return nil
}

func (f *File) section(header []byte) (s Section, err error) {
	s = Section{
		Type: elf.SectionType(le.Uint32(header[4:])), Flags: elf.SectionFlag(le.Uint64(header[8:])),
		Addr: le.Uint64(header[16:]), Size: le.Uint64(header[32:]),
		Link: le.Uint32(header[40:]), Info: le.Uint32(header[44:]),
	}
	if !f.hasContent(s.Type) {
		return s, nil
	}
	s.Data, err = format.Slice(f.Data, le.Uint64(header[24:]), s.Size)
	// A later release of CUDA may have further types for memory that is not in the file.
	if f.Machine == elf.EM_CUDA && s.Type > elf.SHT_LOPROC {
		return s, nil
	}
	return s, err
}

// A relocatable cubin has these types in place of SHT_NOBITS. Their offset is that of whatever follows in the file.
const (
	cubinGlobal         = elf.SHT_LOPROC + 0x07
	cubinLocal          = elf.SHT_LOPROC + 0x09
	cubinShared         = elf.SHT_LOPROC + 0x0a
	cubinReservedShared = elf.SHT_LOPROC + 0x15
)

func (f *File) hasContent(t elf.SectionType) bool {
	switch t {
	case elf.SHT_NULL, elf.SHT_NOBITS:
		return false
	case cubinGlobal, cubinLocal, cubinShared, cubinReservedShared:
		return f.Machine != elf.EM_CUDA
	default:
		return true
	}
}

func (f *File) readSegments() error {
	table, err := format.Slice(f.Data, le.Uint64(f.Data[32:]), uint64(le.Uint16(f.Data[56:]))*segmentSize)
	if err != nil {
		return fmt.Errorf("ELF segment table: %w", err)
	}
	for ; len(table) > 0; table = table[segmentSize:] {
		s := Segment{
			Type: elf.ProgType(le.Uint32(table)), Flags: elf.ProgFlag(le.Uint32(table[4:])),
			Addr: le.Uint64(table[16:]), Size: le.Uint64(table[40:]),
		}
		if size := le.Uint64(table[32:]); size > 0 && (s.Type == elf.PT_LOAD || s.Type == elf.PT_DYNAMIC) {
			s.Data, err = format.Slice(f.Data, le.Uint64(table[8:]), size)
			if err != nil && !f.IsDebugFile() {
				return fmt.Errorf("ELF segment %d: %w; the file may be truncated", len(f.Segments), err)
			}
		}
		f.Segments = append(f.Segments, s)
	}
	return nil
}

// IsDebugFile recognizes split debug info, which may keep the segment table of the file it came from.
func (f *File) IsDebugFile() bool {
	text := f.Section(".text")
	return text != nil && text.Type == elf.SHT_NOBITS
}

// Section returns the first section with that name, or nil.
func (f *File) Section(name string) *Section {
	for i := range f.Sections {
		if f.Sections[i].Name == name {
			return &f.Sections[i]
		}
	}
	return nil
}

func (f *File) name(table []byte, offset uint32) (string, error) {
	if offset == 0 {
		return "", nil
	}
	text, ok := format.CString(table, uint64(offset))
	if !ok {
		return "", fmt.Errorf("no name at %#x in a string table of %d bytes", offset, len(table))
	}
	if err := f.quota.Spend(len(text)); err != nil {
		return "", err
	}
	if f.borrowsNames {
		return unsafe.String(unsafe.SliceData(text), len(text)), nil
	}
	return string(text), nil
}
