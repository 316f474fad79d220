package hostelf

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/elffile"
)

// The sizes of a symbol, a relocation and a wrapper, and where their fields are.
const (
	symbolSize, symbolSection, symbolValue, symbolLength = 24, 6, 8, 16
	relocationSize, relocationAddend                     = 24, 16
	wrapperSize, wrapperPointer                          = 24, 8
)

// fixup is a 64-bit word of a section, to which change() is added once the new layout is known.
type fixup struct {
	section int
	at      uint64
	change  func() uint64
}

// place is an offset in a section.
type place struct {
	section int
	at      uint64
}

func (c *Container) moved() uint64 { return c.newAddr - c.Addr }

func (c *Container) length() uint64 {
	if c.Content == nil {
		return uint64(len(c.Data))
	}
	return c.Content.Len()
}

// pointerSearch finds what points into the GPU sections.
type pointerSearch struct {
	*File
	// wrappers holds the place of each wrapper's pointer. In a linked file, wrappersByAddr finds them too.
	wrappers       map[place]bool
	wrappersByAddr map[uint64]place
	// symbols holds the symbol tables, by section.
	symbols map[uint32][]elffile.Symbol
}

func (f *File) findPointers() error {
	p := pointerSearch{f, map[place]bool{}, map[uint64]place{}, map[uint32][]elffile.Symbol{}}
	quota := format.NewQuota(f.Data)
	for i := range f.Sections {
		s := &f.Sections[i]
		// Each section is read once or twice, so sections that overlap could take very long.
		if err := quota.Spend(8 * len(s.Data)); err != nil {
			return err
		}
		switch {
		case HoldsWrappers(s):
			p.readWrappers(i)
		case s.Type == elf.SHT_SYMTAB || s.Type == elf.SHT_DYNSYM:
			if err := p.readSymbols(i); err != nil {
				return err
			}
		}
	}
	for i := range f.Sections {
		// Android's two packed formats, and LLVM's compact one.
		const androidRel, androidRela, androidRELR, compact = 0x60000001, 0x60000002, 0x6fffff00, 0x40000014
		switch s := &f.Sections[i]; s.Type {
		case elf.SHT_RELA:
			p.readRelocations(i)
		case elffile.SectionRELR:
			p.readPacked(s)
		case elf.SHT_REL, androidRel, androidRela, androidRELR, compact:
			// Clang keeps its call graph profile in relocations that name functions and change nothing.
			if s.Name != ".rel.llvm.call-graph-profile" {
				for _, gpuSection := range f.GPUSections {
					gpuSection.pinAll(unknownRelocations)
				}
			}
		}
	}
	if f.Type == elf.ET_REL {
		return nil
	}
	return p.scanUnrelocated()
}

// readWrappers takes the pointers that a linker has filled in. With a relocation, the word in the file may be 0.
func (p *pointerSearch) readWrappers(index int) {
	const cudaMagic, hipMagic = 0x466243B1, 0x48495046
	s := &p.Sections[index]
	for at := uint64(0); at+wrapperSize <= uint64(len(s.Data)); at += 8 {
		if magic := le.Uint32(s.Data[at:]); magic != cudaMagic && magic != hipMagic {
			continue
		}
		field := place{index, at + wrapperPointer}
		p.wrappers[field], at = true, at+wrapperSize-8
		if p.Type == elf.ET_REL {
			continue
		}
		p.wrappersByAddr[s.Addr+field.at] = field
		target := le.Uint64(s.Data[field.at:])
		if c := p.wrap(p.GPUSectionAt(target), target); c != nil {
			p.fixups = append(p.fixups, fixup{index, field.at, c.moved})
		}
	}
}

// wrap records that a wrapper points to an address. It returns the container that starts there, or nil.
func (p *pointerSearch) wrap(s *GPUSection, target uint64) *Container {
	if s == nil {
		return nil
	}
	c := s.At(target)
	if c == nil || c.Addr != target {
		s.pin(target, target, dataPointer)
		return nil
	}
	c.hasWrapper = true
	return c
}

// linkerEndSymbols are those that linkers define at the end of the data, whether or not the program uses them.
var linkerEndSymbols = []string{"_end", "end", "_edata", "edata", "__end__", "_bss_end__", "__bss_end__"}

// readSymbols adds fixups for the symbols that cover a whole container, such as the compilers' fatbinData and __hip_fatbin.
// Any other symbol inside a container pins it.
func (p *pointerSearch) readSymbols(index int) error {
	table := &p.Sections[index]
	if slices.IndexFunc(p.Sections, func(s elffile.Section) bool { return s.Type == table.Type }) != index {
		return fmt.Errorf("it has two sections of the type %s", table.Type)
	}
	symbols, err := p.Symbols(table.Type)
	p.symbols[uint32(index)] = symbols
	for i, symbol := range symbols {
		s := p.GPUSectionByIndex(symbol.Section)
		if s == nil {
			continue
		}
		entry := uint64(i) * symbolSize
		p.fixups = append(p.fixups, fixup{index, entry + symbolValue, func() uint64 { return p.symbolMoved(symbol) }})
		switch c := s.At(symbol.Value); {
		case symbol.Type == elf.STT_SECTION:
		case s.IsImageEnd(symbol.Value) && slices.Contains(linkerEndSymbols, symbol.Name):
			// It follows the section's end. If the file itself uses it, a relocation or an instruction pins the containers.
		case c == nil:
			// A symbol at the section's end suggests that the program walks through all containers.
			s.pinAll(innerSymbol)
		case symbol.Value != c.Addr || symbol.Size > 0 && (symbol.Size < uint64(len(c.Data)) || s.At(symbol.Value+symbol.Size-1) != c):
			s.pin(symbol.Value, symbol.Value+min(max(symbol.Size, 1), s.Size)-1, innerSymbol)
		case symbol.Size == 0 && p.Type == elf.ET_REL && strings.HasPrefix(symbol.Name, "__hip_fatbin"):
			// The result of HIP's device link (-fgpu-rdc) is an object of its own. The wrappers are in other objects, and use this symbol.
			c.hasWrapper = true
		case symbol.Size > 0:
			p.fixups = append(p.fixups, fixup{index, entry + symbolLength, func() uint64 {
				if c.Pinned != "" {
					return 0
				}
				return c.length() - symbol.Size
			}})
		}
	}
	return err
}

func (f *File) symbolMoved(symbol elffile.Symbol) uint64 {
	s := f.GPUSectionByIndex(symbol.Section)
	switch {
	case s == nil:
		return 0
	case symbol.Type == elf.STT_SECTION:
		return s.start - s.Addr
	case s.IsImageEnd(symbol.Value) && s.end != s.Addr+s.Size:
		return format.AlignUp(s.end, endAlign) - symbol.Value
	case s.At(symbol.Value) == nil:
		return 0
	}
	return s.At(symbol.Value).moved()
}

// countsFromFieldEnd are the relocations whose addend is 4 less than the offset that they mean.
var countsFromFieldEnd = []elf.R_X86_64{elf.R_X86_64_PC32, elf.R_X86_64_PLT32, elf.R_X86_64_GOTPCREL, elf.R_X86_64_GOTPCRELX, elf.R_X86_64_REX_GOTPCRELX}

// Target returns the GPU section that a relocation leads into, or nil, and the address. In an object it goes by the symbol's section.
func (f *File) Target(r elffile.Relocation, symbols []elffile.Symbol) (symbol elffile.Symbol, s *GPUSection, addr uint64) {
	if int(r.Symbol) < len(symbols) {
		symbol = symbols[r.Symbol]
	}
	addr, s = symbol.Value+r.Addend, f.GPUSectionByIndex(symbol.Section)
	if f.Machine == elf.EM_X86_64 && slices.Contains(countsFromFieldEnd, elf.R_X86_64(r.Type)) {
		addr += 4
	}
	isRelative := r.Type == uint32(elf.R_X86_64_RELATIVE) && f.Machine == elf.EM_X86_64 || r.Type == uint32(elf.R_AARCH64_RELATIVE)
	if s == nil && f.Type != elf.ET_REL && (isRelative || symbol.Section > 0 && symbol.Type != elf.STT_TLS && f.Sections[symbol.Section].Addr != 0) {
		s = f.GPUSectionAt(addr)
	}
	return symbol, s, addr
}

func (p *pointerSearch) readRelocations(index int) {
	table := &p.Sections[index]
	// Relocations of debug information have no effect at run time.
	if table.Flags&elf.SHF_ALLOC == 0 && (int(table.Info) >= len(p.Sections) || p.Sections[table.Info].Flags&elf.SHF_ALLOC == 0) {
		return
	}
	entry := uint64(0)
	for r := range table.Relocations() {
		field, inside := p.wrappersByAddr[r.Offset], p.GPUSectionAt(r.Offset)
		if p.Type == elf.ET_REL {
			field, inside = place{int(table.Info), r.Offset}, p.GPUSectionByIndex(int(table.Info))
		}
		if inside != nil {
			inside.pin(r.Offset, r.Offset, "the linker or the loader writes into them")
		}
		if symbol, s, target := p.Target(r, p.symbols[table.Link]); s != nil {
			if !p.wrappers[field] {
				p.pinTarget(s, symbol, target, table)
			}
			p.follow(place{index, entry + relocationAddend}, symbol, s, target, p.wrappers[field])
		}
		entry += relocationSize
	}
}

func (p *pointerSearch) pinTarget(s *GPUSection, symbol elffile.Symbol, target uint64, table *elffile.Section) {
	why, last := dataPointer, target
	if table.Flags&elf.SHF_ALLOC == 0 && p.Sections[table.Info].Flags&elf.SHF_EXECINSTR != 0 {
		// An offset counts from the end of its instruction, which a constant of up to four bytes may follow.
		why, last = codePointer, target+4
	}
	s.pin(min(target, last), last, why)
	if symbol.Section == s.Index && symbol.Type != elf.STT_SECTION {
		s.pin(symbol.Value, symbol.Value, why)
	}
}

// follow adds a fixup for a relocation's addend, so that it still leads to the same container if that or the symbol moves.
func (p *pointerSearch) follow(addend place, symbol elffile.Symbol, s *GPUSection, target uint64, isWrapper bool) {
	moved := func() uint64 { return 0 }
	if isWrapper {
		if c := p.wrap(s, target); c != nil {
			moved = c.moved
		}
	}
	p.fixups = append(p.fixups, fixup{addend.section, addend.at, func() uint64 { return moved() - p.symbolMoved(symbol) }})
}

func (p *pointerSearch) readPacked(table *elffile.Section) {
	for addr := range table.PackedRelocations() {
		if s := p.GPUSectionAt(addr); s != nil {
			s.pinAll(unknownRelocations)
		}
		content := p.Loaded(addr, 8)
		if _, isWrapper := p.wrappersByAddr[addr]; isWrapper || len(content) < 8 {
			continue
		}
		target := le.Uint64(content)
		if s := p.GPUSectionAt(target); s != nil {
			s.pin(target, target, dataPointer)
		}
	}
}
