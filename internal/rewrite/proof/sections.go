package proof

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/rewrite/hostelf"
)

var le = binary.LittleEndian

func (p pair) sameHeader() error {
	old, now := p.before.Headers.Header64, p.after.Headers.Header64
	old.Phoff, old.Phnum, old.Shoff = now.Phoff, now.Phnum, now.Shoff
	if p.addsOrigin() {
		old.Shnum++
	}
	if old != now {
		return errors.New("its ELF header has changed")
	}
	return nil
}

// sameSections checks all but the GPU sections. Only a pointer may change, and only so that it leads to the same thing.
func (p pair) sameSections() error {
	oldSymbols, errOld := symbolTables(p.before)
	newSymbols, errNow := symbolTables(p.after)
	if err := errors.Join(errOld, errNow); err != nil {
		return err
	}
	for i := range p.before.Sections {
		old, now := &p.before.Sections[i], &p.after.Sections[i]
		oldHeader, header := p.before.Headers.Sections[i], p.after.Headers.Sections[i]
		oldHeader.Off = header.Off
		isGPUSection := p.before.GPUSectionByIndex(i) != nil
		gainsName := i == int(p.before.Headers.Shstrndx) && p.addsOrigin()
		if isGPUSection || gainsName {
			oldHeader.Size = header.Size
		}
		if oldHeader.Addr != header.Addr && p.before.Type != elf.ET_REL && (isGPUSection || hostelf.IsNote(old) || p.before.IsLoaderTable(old)) {
			oldHeader.Addr = header.Addr
		}
		same := oldHeader == header
		switch {
		case !same || isGPUSection:
		case gainsName:
			same = equal(slices.Concat(old.Data, []byte(p.before.OriginSection()+"\x00")), now.Data)
		case hostelf.HoldsWrappers(old):
			same = sameWords(old.Data, now.Data, func(_ int, word uint64) uint64 { return p.startOf(word) })
		case old.Type == elf.SHT_DYNAMIC:
			same = sameWords(old.Data, now.Data, func(at int, word uint64) uint64 { return p.tagValue(old.Data, at, word) })
		case old.Type == elf.SHT_SYMTAB || old.Type == elf.SHT_DYNSYM:
			same = p.sameSymbols(old.Data, now.Data, oldSymbols[uint32(i)])
		case old.Type == elf.SHT_RELA && p.takesEffect(old):
			same = p.sameRelocations(old, now, oldSymbols[old.Link], newSymbols[old.Link])
		default:
			same = equal(old.Data, now.Data)
		}
		if !same {
			return fmt.Errorf("section %s is not as it should be", old.Name)
		}
	}
	return nil
}

func symbolTables(f *hostelf.File) (tables map[uint32][]elffile.Symbol, err error) {
	tables = map[uint32][]elffile.Symbol{}
	for _, kind := range []elf.SectionType{elf.SHT_SYMTAB, elf.SHT_DYNSYM} {
		if i := slices.IndexFunc(f.Sections, func(s elffile.Section) bool { return s.Type == kind }); i >= 0 && err == nil {
			tables[uint32(i)], err = f.Symbols(kind)
		}
	}
	return tables, err
}

// sameWords reports whether each 64-bit word of now equals want applied to the same word of old. Both have the same length.
func sameWords(old, now []byte, want func(at int, word uint64) uint64) bool {
	whole := len(old) &^ 7
	for at := 0; at < whole; at += 8 {
		if le.Uint64(now[at:]) != want(at, le.Uint64(old[at:])) {
			return false
		}
	}
	return equal(old[whole:], now[whole:])
}

// follow returns where an address in a GPU section has gone. It fails for the inside of a container that was free to change.
func (p pair) follow(s *hostelf.GPUSection, addr uint64) (uint64, bool) {
	c := s.At(addr)
	if c == nil || c.Pinned != "" {
		return addr, true
	}
	return p.inOutput[c].Addr, addr == c.Addr
}

// startOf returns a container's new address for its old one, and any other number as it is.
func (p pair) startOf(word uint64) uint64 {
	if s := p.before.GPUSectionAt(word); s != nil && p.before.Type != elf.ET_REL {
		if addr, ok := p.follow(s, word); ok {
			return addr
		}
	}
	return word
}

func (p pair) tagValue(dynamic []byte, at int, word uint64) uint64 {
	if at%16 == 0 || !slices.Contains(hostelf.TableTags, elf.DynTag(le.Uint64(dynamic[at-8:]))) {
		return word
	}
	for i, s := range p.before.Sections {
		if s.Addr == word && len(s.Data) > 0 && s.Flags&elf.SHF_ALLOC != 0 {
			return p.after.Sections[i].Addr
		}
	}
	return word
}

func (p pair) sameSymbols(old, now []byte, symbols []elffile.Symbol) bool {
	const size, valueAt, lengthAt = 24, 8, 16
	isLost := false
	return sameWords(old, now, func(at int, word uint64) uint64 {
		if at/size >= len(symbols) || at%size == 0 || symbols[at/size].Section <= 0 {
			return word
		}
		symbol := symbols[at/size]
		code := p.before.GPUSectionByIndex(symbol.Section)
		switch isWhole := code == nil || symbol.Type == elf.STT_SECTION; {
		case isWhole && at%size == valueAt:
			return word + p.after.Sections[symbol.Section].Addr - p.before.Sections[symbol.Section].Addr
		case isWhole:
		case at%size == valueAt && code.IsImageEnd(word):
			if shrunk := p.after.GPUSectionByIndex(code.Index); shrunk.Addr+shrunk.Size != code.Addr+code.Size {
				return shrunk.AlignedEnd()
			}
		case at%size == valueAt:
			addr, ok := p.follow(code, word)
			isLost = isLost || !ok
			return addr
		case at%size == lengthAt && word > 0:
			if c := code.At(symbol.Value); c != nil && c.Pinned == "" {
				return uint64(len(p.inOutput[c].Data))
			}
		}
		return word
	}) && !isLost
}

// takesEffect is false for the relocations of debug information.
func (p pair) takesEffect(table *elffile.Section) bool {
	return table.Flags&elf.SHF_ALLOC != 0 || int(table.Info) < len(p.before.Sections) && p.before.Sections[table.Info].Flags&elf.SHF_ALLOC != 0
}

func (p pair) sameRelocations(old, now *elffile.Section, oldSymbols, newSymbols []elffile.Symbol) bool {
	relocations := slices.Collect(now.Relocations())
	for r := range old.Relocations() {
		is := relocations[0]
		relocations = relocations[1:]
		_, code, target := p.before.Target(r, oldSymbols)
		if code != nil {
			want, ok := p.follow(code, target)
			if _, _, got := p.after.Target(is, newSymbols); !ok || got != want {
				return false
			}
			r.Addend = is.Addend
		}
		if r != is {
			return false
		}
	}
	return true
}
