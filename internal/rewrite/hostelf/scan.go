package hostelf

import (
	"debug/elf"
	"sync"

	"golang.org/x/arch/x86/x86asm"

	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/format/fatbin"
)

// This file finds the pointers that a linked file has no relocation for: those that
// instructions compute, and in a program with a fixed address the words of its data.

// chunk is the part of a section from one offset up to another. A scan may read the bytes around it.
type chunk struct {
	*elffile.Section
	from, to int
}

type scanner struct {
	*pointerSearch
	// boundaries are the addresses at which a container, an entry or an image starts, and the end of a GPU section that is last in memory.
	boundaries map[uint64]bool
	// got is the address of the global offset table. Offsets in x86's large code model are relative to it.
	got   uint64
	mutex sync.Mutex
}

func (p *pointerSearch) scanUnrelocated() error {
	const size = 1 << 20
	s := scanner{pointerSearch: p, got: p.Dynamic()[elf.DT_PLTGOT]}
	if p.Type == elf.ET_EXEC {
		s.findBoundaries()
	}
	var chunks []chunk
	for i := range p.Sections {
		section := &p.Sections[i]
		isData := p.Type == elf.ET_EXEC && section.Type == elf.SHT_PROGBITS && p.GPUSectionByIndex(i) == nil
		if section.Flags&elf.SHF_ALLOC == 0 || section.Flags&elf.SHF_EXECINSTR == 0 && !isData {
			continue
		}
		for at := 0; at < len(section.Data); at += size {
			chunks = append(chunks, chunk{section, at, min(at+size, len(section.Data))})
		}
	}
	// Scan all code before any data, so that the reason given for a pinned container does not depend on goroutine timing.
	for _, code := range []bool{true, false} {
		err := blob.Each(len(chunks), func(i int) error {
			switch part := chunks[i]; {
			case !code && p.Type == elf.ET_EXEC:
				s.scanWords(part)
			case !code || part.Flags&elf.SHF_EXECINSTR == 0:
			case p.Machine == elf.EM_AARCH64:
				s.scanARM64(part)
			default:
				s.scanX86(part)
			}
			blob.Passed(size)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) findBoundaries() {
	s.boundaries = map[uint64]bool{}
	for _, gpuSection := range s.GPUSections {
		if gpuSection.endsImage {
			s.boundaries[gpuSection.AlignedEnd()] = true
		}
	}
	for _, c := range s.Containers() {
		s.boundaries[c.Addr], s.boundaries[c.Addr+8] = true, true
		if !fatbin.Is(c.Data) {
			continue
		}
		entries, _ := fatbin.Entries(c.Data) // It has been parsed before.
		end := c.Addr + uint64(len(c.Data))
		for i := len(entries) - 1; i >= 0; i-- {
			s.boundaries[end-uint64(len(entries[i].Payload))] = true
			end -= uint64(entries[i].Length())
			s.boundaries[end] = true
		}
	}
}

func (s *scanner) pin(from, to uint64, why string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if gpuSection := s.GPUSectionAt(from); gpuSection != nil {
		gpuSection.pin(from, to, why)
	}
}

// scanWords cannot tell an address from a number. Tables of constants are full of small
// numbers, so there only boundaries count. In writable data, anything in a GPU section does.
func (s *scanner) scanWords(part chunk) {
	for at := part.from + int(-part.Addr&7); at < part.to && at+8 <= len(part.Data); at += 8 {
		value := le.Uint64(part.Data[at:])
		if s.GPUSectionAt(value) == nil {
			continue
		}
		if _, isWrapper := s.wrappersByAddr[part.Addr+uint64(at)]; !isWrapper && (part.Flags&elf.SHF_WRITE != 0 || s.boundaries[value]) {
			s.pin(value, value, dataPointer)
		}
	}
}

// Opcodes that take an address or read memory, alone and after the escape byte 0x0F.
var (
	x86Reads        = byteSet(0x8d, 0x8b, 0x8a, 0x63, 0x03, 0x2b, 0x33, 0x38, 0x39, 0x3a, 0x3b, 0x80, 0x81, 0x83, 0xf6, 0xf7)
	x86EscapedReads = byteSet(0x10, 0x28, 0x6e, 0x6f, 0x7e, 0xb6, 0xb7, 0xbe, 0xbf)
)

func byteSet(members ...byte) (set [256]bool) {
	for _, b := range members {
		set[b] = true
	}
	return set
}

// scanX86 looks at every byte as if it came before a 32-bit field, and decodes only where that field leads into a GPU section.
func (s *scanner) scanX86(part chunk) {
	const relativeMask, relative, escape, movConstant, rexWide = 0xc7, 0x05, 0x0f, 0xb8, 0x48
	code := part.Data
	for at := max(part.from, 1); at < part.to && at+5 <= len(code); at++ {
		b, before := code[at], code[at-1]
		switch {
		case b&relativeMask == relative && (x86Reads[before] || at > 1 && code[at-2] == escape && x86EscapedReads[before]):
			// The instruction ends after the field, or after a constant of up to four bytes.
			target := part.Addr + uint64(at+5) + uint64(int32(le.Uint32(code[at+1:])))
			if s.GPUSectionAt(target) != nil || s.GPUSectionAt(target+4) != nil {
				if rest, ok := x86RelativeField(code, at+1); ok {
					s.pin(target+rest, target+rest, codePointer)
				}
			}
		case b&^7 == movConstant && before&^1 == rexWide && at+9 <= len(code) && s.got != 0:
			target := s.got + le.Uint64(code[at+1:])
			if gpuSection := s.GPUSectionAt(target); gpuSection != nil {
				if c := gpuSection.At(target); c != nil && c.Addr == target || gpuSection.IsImageEnd(target) {
					s.pin(target, target, codePointer)
				}
			}
		}
		if s.boundaries != nil {
			if value := uint64(le.Uint32(code[at+1:])); s.GPUSectionAt(value) != nil && s.boundaries[value] {
				s.pin(value, value, codePointer)
			}
		}
	}
}

// x86RelativeField reports whether an offset from the program counter starts at a place in the code, and how many bytes of
// its instruction follow it. The decoder starts well before, since it mostly finds the true instruction boundaries within a few instructions.
func x86RelativeField(code []byte, field int) (rest uint64, ok bool) {
	const near, far = 128, 2048
	rest, ok, _ = decodeUpTo(code, field, near)
	if !ok {
		return 0, false
	}
	// In a run of like instructions, such as the stores before a kernel launch, it can stay out of step for longer.
	// So a start from further back overrules it, if that has met nothing doubtful for a long way.
	_, isConfirmed, doubtAt := decodeUpTo(code, field, far)
	return rest, isConfirmed || field-doubtAt < far/4
}

// decodeUpTo answers for x86RelativeField from lead bytes before the field. doubtAt is the last place where it may have been out of step.
func decodeUpTo(code []byte, field, lead int) (rest uint64, ok bool, doubtAt int) {
	const longest, bytesToFallInStep = 15, 32
	// The decoder is wrong about some vector instructions, so what looks like a plain 64-bit lea counts as one.
	// The exception is a look-alike inside the offset of another instruction, after code that decoded without a doubt.
	isLea := field >= 3 && code[field-3]&^4 == 0x48 && code[field-2] == 0x8d
	doubtAt = max(field-lead, 0)
	for at := doubtAt; at < field; {
		inst, err := x86asm.Decode(code[at:min(at+longest, len(code))], 64)
		offset := at + inst.PCRelOff
		switch {
		case inst.PCRel == 4 && offset == field:
			_, isJump := inst.Args[0].(x86asm.Rel)
			return uint64(inst.Len - inst.PCRelOff - 4), !isJump, doubtAt
		case err != nil || inst.Op == 0 || vectorPrefixes[code[at]]:
			doubtAt = at
		case inst.PCRel == 4 && offset <= field-3 && field-2 < offset+4 && at-doubtAt >= bytesToFallInStep:
			isLea = false
		}
		at += max(inst.Len, 1)
	}
	return 0, isLea, doubtAt
}

// vectorPrefixes start the instructions of AVX and AVX-512.
var vectorPrefixes = byteSet(0xc4, 0xc5, 0x62)

// scanARM64 finds adr, which gives an address, and adrp, which gives a page.
func (s *scanner) scanARM64(part chunk) {
	const mask, adr, adrp, page = 0x9f000000, 0x10000000, 0x90000000, 4096
	for at := part.from; at < part.to && at+4 <= len(part.Data); at += 4 {
		word, pc := le.Uint32(part.Data[at:]), part.Addr+uint64(at)
		distance := uint64(int32(word<<8)>>13<<2) | uint64(word>>29&3)
		switch start := pc&^(page-1) + distance*page; {
		case word&mask == adr && s.GPUSectionAt(pc+distance) != nil:
			s.pin(pc+distance, pc+distance, codePointer)
		case word&mask != adrp:
		case s.GPUSectionAt(start) != nil && s.GPUSectionAt(start) == s.GPUSectionAt(start+page-1):
			if !s.pinUsesOfPage(part.Data[at+4:], word&31, start) {
				s.pin(start, start+page-1, codePointer)
			}
		case s.overlapsGPUSection(start, page):
			// The page also holds other data, which is what the code is far more likely to want.
			s.pinUsesOfPage(part.Data[at+4:], word&31, start)
		}
	}
}

func (s *scanner) overlapsGPUSection(addr, size uint64) bool {
	for _, gpuSection := range s.GPUSections {
		if gpuSection.Holds(addr) || gpuSection.IsImageEnd(addr) || gpuSection.Addr-addr < size {
			return true
		}
	}
	return false
}

// pinUsesOfPage pins what the code goes on to reach from a page in a register, and reports whether it found any use.
func (s *scanner) pinUsesOfPage(code []byte, register uint32, page uint64) (used bool) {
	const farthest = 4096
	for at := 0; at+4 <= min(len(code), farthest); at += 4 {
		word := le.Uint32(code[at:])
		isAdd, isAccess := word&0xffc00000 == 0x91000000, word&0x3b000000 == 0x39000000
		isVector, low := word>>26&1 != 0, uint64(word>>10&0xfff)
		if isAccess {
			// The offset counts in units of what is loaded.
			low <<= word>>30 | word>>26&1&(word>>23)<<2
		}
		if (isAdd || isAccess) && word>>5&31 == register {
			s.pin(page+low, page+low, codePointer)
			used = true
		}
		isLoad, isAddress := isAccess && !isVector && word>>22&3 != 0, word&0x1f000000 == 0x10000000
		if (isAdd || isLoad || isAddress) && word&31 == register {
			break
		}
	}
	return used
}
