package hostelf

import (
	"debug/elf"
	"slices"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/origin"
	"github.com/twincc/twincc/internal/format/pieces"
)

// OriginSection returns the name of the section that holds Origin.
func (f *File) OriginSection() string {
	if f.Type == elf.ET_REL {
		return origin.ObjectSection
	}
	return origin.Section
}

// canAddOrigin is false for a linked file that an earlier shrink has given the section.
func (f *File) canAddOrigin() bool {
	h := f.Headers
	hasUsualTable := h.Shnum > 0 && h.Shnum < uint16(elf.SHN_LORESERVE)-1 && h.Shstrndx > 0 && h.Shstrndx < h.Shnum
	return (f.Type == elf.ET_REL || f.Section(origin.Section) == nil) && hasUsualTable &&
		f.Sections[h.Shstrndx].Type == elf.SHT_STRTAB && f.Sections[h.Shstrndx].Flags&elf.SHF_ALLOC == 0
}

// addOrigin adds a last section that holds File.Origin. The output has so far the length end.
// It returns what follows there, up to the new place of the section header table: the longer table of names, and the section.
func (w *writer) addOrigin(end uint64) (tail pieces.List) {
	h := w.new
	oldNames := w.Sections[h.Shstrndx].Data
	names := slices.Concat(oldNames, []byte(w.OriginSection()+"\x00"))
	h.Sections[h.Shstrndx].Off, h.Sections[h.Shstrndx].Size = end, uint64(len(names))
	h.Sections = append(h.Sections, elf.Section64{
		Name: uint32(len(oldNames)), Type: uint32(elf.SHT_PROGBITS),
		Off: end + uint64(len(names)), Size: uint64(len(w.Origin)), Addralign: 1,
	})
	tail = pieces.List{names, w.Origin}
	h.Shoff, h.Shnum = format.AlignUp(end+tail.Len(), 8), h.Shnum+1
	return append(tail, pieces.Zeros(h.Shoff-end-tail.Len())...)
}
