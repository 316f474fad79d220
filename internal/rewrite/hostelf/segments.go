package hostelf

import (
	"cmp"
	"debug/elf"
	"slices"

	"github.com/twincc/twincc/internal/format/elffile"
)

// This file cuts holes out of a linked file. What follows a hole keeps its address and gets an earlier
// offset, so it needs a segment of its own, and the program header table grows. table.go makes room for that.

// segmentOf returns the index of the segment that loads a GPU section, or -1 if the GPU section is not simply a part of one.
func (f *File) segmentOf(s *GPUSection) int {
	section, found := f.Headers.Sections[s.Index], -1
	for i, p := range f.Headers.Segments {
		if p.Memsz == 0 || !s.Holds(p.Vaddr) && s.Addr-p.Vaddr >= p.Memsz {
			continue
		}
		at := s.Addr - p.Vaddr
		if found >= 0 || elf.ProgType(p.Type) != elf.PT_LOAD || p.Filesz != p.Memsz || section.Off != p.Off+at || at > p.Filesz || s.Size > p.Filesz-at {
			return -1
		}
		found = i
	}
	return found
}

func (w *writer) cutLoadedHoles() (notCut string) {
	// An offset and its address must stay equal modulo the page size, of any system that the file was linked for.
	page := uint64(4096)
	for _, p := range w.Headers.Segments {
		if elf.ProgType(p.Type) == elf.PT_LOAD {
			page = max(page, p.Align)
		}
	}
	slices.SortFunc(w.holes, func(a, b hole) int { return cmp.Compare(a.start, b.start) })
	whole := slices.Clone(w.holes)
	cut := func() bool {
		for i, h := range w.holes {
			w.holes[i].cut = (h.end - h.start) / page * page
		}
		return slices.ContainsFunc(w.holes, func(h hole) bool { return h.cut > 0 })
	}
	const tooLittle = "less is saved than one of the pages that it was linked for"
	if !cut() {
		return tooLittle
	}
	// Making room puts tables into a hole, which may add a segment, or leave nothing of that hole to cut.
	for count := len(w.splitSegments()); ; count++ {
		notCut = "its program header table has no room to grow"
		if !w.planRoom(count) {
			break
		}
		notCut = tooLittle
		if !cut() {
			break
		}
		if segments := w.splitSegments(); len(segments) <= count {
			w.new.Segments = segments
			w.makeRoom()
			return ""
		}
		copy(w.holes, whole)
		cut()
	}
	w.holes, w.moves = whole, nil
	return notCut
}

// splitSegments returns the new program headers. A segment with holes is replaced by the parts between its holes.
func (w *writer) splitSegments() (segments []elf.Prog64) {
	for i, p := range w.Headers.Segments {
		from, end, wasSplit := p.Off, p.Off+p.Filesz, false
		part := func(to uint64) {
			if wasSplit {
				from = w.firstContent(from, to)
			}
			if at := from - p.Off; from < to {
				segments = append(segments, elf.Prog64{
					Type: p.Type, Flags: p.Flags, Off: from, Vaddr: p.Vaddr + at, Paddr: p.Paddr + at, Filesz: to - from, Memsz: to - from, Align: p.Align,
				})
			}
		}
		for _, h := range w.holes {
			if h.segment == i && h.cut > 0 {
				part(h.start)
				from, wasSplit = h.end, true
			}
		}
		if wasSplit {
			part(end)
		} else {
			segments = append(segments, p)
		}
	}
	return segments
}

// firstContent returns the offset of the first section between two offsets, or to if there is none.
// GNU strip expects a segment to start with a section.
func (w *writer) firstContent(from, to uint64) uint64 {
	for i, s := range w.new.Sections {
		if len(w.Sections[i].Data) > 0 && s.Off >= from {
			to = min(to, s.Off)
		}
	}
	for _, m := range w.moves {
		if m.to >= from {
			to = min(to, m.to)
		}
	}
	return to
}

// MisleadsElfutils reports whether the file names a separate debug file, and has GPU code in its first loaded segment.
// libdwfl lines the two files up by the end of that segment, which a cut moves.
func (f *File) MisleadsElfutils() bool {
	first := slices.IndexFunc(f.Headers.Segments, func(p elf.Prog64) bool { return elf.ProgType(p.Type) == elf.PT_LOAD })
	return first >= 0 && slices.ContainsFunc(f.Sections, func(s elffile.Section) bool { return s.Name == ".gnu_debuglink" }) &&
		slices.ContainsFunc(f.GPUSections, func(s *GPUSection) bool { return f.segmentOf(s) == first })
}
