package hostcode

import (
	"bytes"
	"debug/elf"
	"iter"
	"slices"
	"sort"

	"github.com/twincc/twincc/internal/checker/hostcode/memory"
)

// Mention is an instruction that calls an address, or computes it.
type Mention struct {
	At, Target uint64
	IsCall     bool
	// Accesses is set if the code reads or writes the memory there, or takes the address from a GOT slot to do so.
	Accesses bool
}

// Mentions yields the addresses that code may refer to, following PLT entries and GOT slots. On x86 it tries every byte offset
// without decoding, so many results are spurious. Callers must look only for addresses that they know.
func Mentions(image *memory.Image, span memory.Span) iter.Seq[Mention] {
	return func(yield func(Mention) bool) {
		for m := range directMentions(image, span) {
			var through uint64
			if image.IsCode(m.Target) {
				m.Target = pastThunk(image, m.Target)
			} else {
				through = image.Pointer(m.Target)
			}
			if !yield(m) || through != 0 && !yield(Mention{m.At, through, m.IsCall, m.Accesses}) {
				return
			}
		}
	}
}

// CountMentions returns how often all of a file's code computes each of the addresses. It is quicker than Mentions, and does not
// look through GOT slots, so it is for local variables.
func CountMentions(image *memory.Image, addrs []uint64) map[uint64]int {
	if len(addrs) == 0 {
		return nil
	}
	counts := map[uint64]int{}
	for _, addr := range addrs {
		counts[addr] = 0
	}
	first, last := slices.Min(addrs), slices.Max(addrs)
	for _, span := range image.Code() {
		for m := range directMentions(image, span) {
			if m.Target-first > last-first {
				continue
			}
			if n, wanted := counts[m.Target]; wanted {
				counts[m.Target] = n + 1
			}
		}
	}
	return counts
}

func directMentions(image *memory.Image, span memory.Span) iter.Seq[Mention] {
	if image.File.Machine == elf.EM_AARCH64 {
		return arm64Mentions(image, span)
	}
	return x86Mentions(image, span)
}

func x86Mentions(image *memory.Image, span memory.Span) iter.Seq[Mention] {
	const (
		call, jump, twoByteOpcode, group5 = 0xe8, 0xe9, 0x0f, 0xff
		callThrough, jumpThrough          = 0x15, 0x25
		lea                               = 0x8d
	)
	isAbsolute := image.File.Type != elf.ET_DYN
	return func(yield func(Mention) bool) {
		data, before := span.Data, byte(0)
		for i := 0; i+5 <= len(data); i, before = i+1, data[i] {
			b, field := data[i], le.Uint32(data[i+1:])
			m := Mention{At: span.Addr + uint64(i), Target: span.Addr + uint64(i) + 5 + uint64(int32(field))}
			switch {
			case b == call, b == jump, before == twoByteOpcode && b&0xf0 == 0x80:
				m.IsCall = true
			case b&0xc7 == 0x05: // an operand relative to the next instruction
				m.IsCall = before == group5 && (b == callThrough || b == jumpThrough)
				m.Accesses = before != lea
			case isAbsolute && field >= 0x10000 && (b&0xf8 == 0xb8 || i >= 4 && bytes.IndexByte(data[i-4:i], 0xc7) >= 0): // mov of a constant
				m.Target = uint64(field)
			default:
				continue
			}
			if !yield(m) {
				return
			}
		}
	}
}

func arm64Mentions(_ *memory.Image, span memory.Span) iter.Seq[Mention] {
	return func(yield func(Mention) bool) {
		// An address is made in two steps: adrp gives its page, and an add, a load or a store the rest.
		var pages [32]uint64
		for i := 0; i+4 <= len(span.Data); i += 4 {
			word := le.Uint32(span.Data[i:])
			m := Mention{At: span.Addr + uint64(i)}
			page, low := pages[word>>5&31], uint64(word>>10&0xfff)
			switch split := uint64(int32(word<<8)>>13<<2) | uint64(word>>29&3); {
			case word&0x7c000000 == 0x14000000: // b, bl
				m.Target, m.IsCall = m.At+uint64(int32(word<<6)>>4), true
			case word&0x9f000000 == 0x10000000: // adr
				m.Target = m.At + split
			case word&0x9f000000 == 0x90000000: // adrp
				pages[word&31] = (m.At>>12 + split) << 12
			case page != 0 && word&0xffc00000 == 0x91000000: // add
				m.Target, pages[word&31] = page+low, 0
			case page != 0 && word&0x3f000000 == 0x39000000: // ldr, str
				m.Target, m.Accesses = page+low<<(word>>30), true
			}
			if m.Target != 0 && !yield(m) {
				return
			}
		}
	}
}

// pastThunk returns where an entry of the procedure linkage table leads. Any other address stays as it is.
func pastThunk(image *memory.Image, addr uint64) uint64 {
	code := image.Bytes(addr)
	skip := func(prefix string) {
		if bytes.HasPrefix(code, []byte(prefix)) {
			code, addr = code[len(prefix):], addr+uint64(len(prefix))
		}
	}
	start := addr
	if image.File.Machine == elf.EM_AARCH64 {
		const adrpX16, length = 0x90000010, 8
		skip("\x5f\x24\x03\xd5") // bti c
		if len(code) >= length && le.Uint32(code)&0x9f00001f == adrpX16 {
			for slot := range arm64Mentions(image, memory.Span{Addr: addr, Data: code[:length]}) {
				return image.Pointer(slot.Target)
			}
		}
		return start
	}
	skip("\xf3\x0f\x1e\xfa") // endbr64
	skip("\xf2")             // bnd
	if len(code) >= 6 && bytes.HasPrefix(code, []byte("\xff\x25")) {
		return image.Pointer(addr + 6 + uint64(int32(le.Uint32(code[2:]))))
	}
	return start
}

// Functions divides a file's code, by its symbols and its unwinding tables.
type Functions struct {
	image  *memory.Image
	starts []uint64
}

// NewFunctions reads the tables.
func NewFunctions(image *memory.Image) Functions {
	return Functions{image, slices.Compact(functionStarts(image))}
}

// Around returns the function that holds an address. Its Data is empty if there is none.
func (f Functions) Around(addr uint64) memory.Span {
	next := sort.Search(len(f.starts), func(i int) bool { return f.starts[i] > addr })
	if next == 0 || !f.image.IsCode(addr) {
		return memory.Span{}
	}
	start := f.starts[next-1]
	code := f.image.Bytes(start)
	if next < len(f.starts) {
		code = code[:min(uint64(len(code)), f.starts[next]-start)]
	}
	return memory.Span{Addr: start, Data: code}
}
