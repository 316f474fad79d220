package verify

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format/elffile"
)

// repairedHost compares the host's functions. A repair changes those that register kernels, and under nvcc the stubs, which are
// inlined into their callers. So a function that calls the runtime to launch or register is left out, and all others must be the same.
func (c *comparison) repairedHost(got, plain part, profiled bool) {
	ours, err := functionsOf(got.data)
	theirs, plainErr := functionsOf(plain.data)
	if err = cmp.Or(err, plainErr); err != nil {
		c.leftOut = append(c.leftOut, got.name+", which cannot be read: "+err.Error())
		return
	}
	// Clang's stubs are as they were, and so are their callers.
	byNVCC := slices.ContainsFunc(theirs, func(f function) bool { return strings.Contains(f.label, "__sti____cudaRegisterAll") })
	mayDiffer := map[string]bool{}
	var have, want []fact
	for _, f := range slices.Concat(ours, theirs) {
		// What the host compiler adds for a sanitizer or for coverage lists the file's variables and functions, those of the stubs too.
		listsAll := strings.HasPrefix(f.label, "_sub_") || strings.HasPrefix(f.label, "__llvm_gcov_") || strings.HasPrefix(f.label, "asan.module_")
		if f.registers || byNVCC && (f.launches || listsAll) {
			mayDiffer[wholeFunction(f.label)] = true
		}
	}
	named, namesakes := map[string]bool{}, map[string]function{}
	for _, f := range ours {
		have, named[wholeFunction(f.label)] = append(have, f.fact), true
		namesakes[withoutIDs(f.label)] = f
	}
	for _, f := range theirs {
		if namesake := namesakes[withoutIDs(f.label)]; f.differsOnlyInDistances(namesake) {
			f.content = namesake.content
		}
		// Plain nvcc's stubs instantiate templates for the wrong lambdas, which nothing else uses.
		isUnused := byNVCC && !named[wholeFunction(f.label)] && (strings.Contains(f.label, "__nv_dl_") || strings.Contains(f.label, "__nv_hdl_"))
		if !isUnused && !mayDiffer[wholeFunction(f.label)] {
			want = append(want, f.fact)
		}
	}
	c.code(got.name, have, want, profiled)
	if len(want) < len(theirs) {
		c.leftOut = append(c.leftOut, fmt.Sprintf("%d of the host's %d functions, which launch or register kernels", len(theirs)-len(want), len(theirs)))
	}
}

// wholeFunction names a function together with the parts that g++ splits off it, such as f.cold and f.part.0.
func wholeFunction(symbol string) string {
	name, _, _ := strings.Cut(symbol, ".")
	return withoutIDs(name)
}

// function is a function's code without its distances to others, and the names that it needs from other files.
type function struct {
	fact
	// code still has the distances.
	code []byte
	// launches and registers say which of the GPU runtime's functions it calls.
	launches, registers bool
}

// differsOnlyInDistances allows for bytes that are equal in both functions, but by chance look like a distance in only one of them.
func (f function) differsOnlyInDistances(other function) bool {
	if len(f.content) != len(other.content) {
		return false
	}
	for at := range len(f.content) {
		wasEqual := at < len(f.code) && at < len(other.code) && f.code[at] == other.code[at]
		if !wasEqual && f.content[at] != other.content[at] {
			return false
		}
	}
	return true
}

func functionsOf(object []byte) ([]function, error) {
	file, err := elffile.Parse(object)
	if err != nil {
		return nil, err
	}
	symbols, err := file.AllSymbols()
	if err != nil {
		return nil, err
	}
	references, starts := externalReferences(file, symbols), map[place]bool{}
	for _, s := range symbols {
		starts[place{s.Section, s.Value}] = starts[place{s.Section, s.Value}] || s.Type == elf.STT_FUNC
	}
	var functions []function
	for i, s := range symbols {
		if s.Type != elf.STT_FUNC || s.Section <= 0 {
			continue
		}
		isNeighbour := func(offset int64) bool {
			return (offset < 0 || offset >= int64(s.Size)) && starts[place{s.Section, s.Value + uint64(offset)}]
		}
		code := file.Content(&symbols[i])
		f := function{fact: fact{s.Name, string(withoutDistances(file.Machine, code, isNeighbour))}, code: code}
		all := references[s.Section]
		first, _ := slices.BinarySearchFunc(all, s.Value, func(r reference, offset uint64) int { return cmp.Compare(r.offset, offset) })
		for _, r := range all[first:] {
			if r.offset >= s.Value+s.Size {
				break
			}
			f.content += " " + withoutIDs(r.name)
			f.registers = f.registers || strings.HasPrefix(r.name, "__cudaRegister") || strings.HasPrefix(r.name, "__hipRegister")
			f.launches = f.launches || strings.HasSuffix(r.name, "CallConfiguration") || strings.Contains(r.name, "cudaLaunchKernel")
		}
		functions = append(functions, f)
	}
	return functions, nil
}

// place is an offset in a section.
type place struct {
	section int
	offset  uint64
}

// reference is a place in a section that refers to a symbol of another file.
type reference struct {
	offset uint64
	name   string
}

// externalReferences returns those of each section, in order.
func externalReferences(file *elffile.File, symbols []elffile.Symbol) map[int][]reference {
	references := map[int][]reference{}
	for _, s := range file.Sections {
		if s.Type != elf.SHT_RELA {
			continue
		}
		var list []reference
		for r := range s.Relocations() {
			if int(r.Symbol) < len(symbols) && symbols[r.Symbol].Section == 0 {
				list = append(list, reference{r.Offset, symbols[r.Symbol].Name})
			}
		}
		slices.SortFunc(list, func(a, b reference) int { return cmp.Compare(a.offset, b.offset) })
		references[int(s.Info)] = list
	}
	return references
}

// withoutDistances zeroes each distance from a function's code to the start of a neighbour. The assembler fills those in for the
// static functions of one section, and they change when a function between grows. No instruction is decoded, so any will do.
func withoutDistances(machine elf.Machine, code []byte, isNeighbour func(offset int64) bool) []byte {
	masked := slices.Clone(code)
	for at := range code {
		switch rest := code[at:]; {
		case machine == elf.EM_AARCH64 && at%4 == 0 && len(rest) >= 4:
			const opcodeBits, branch, offsetBits = 0x7c000000, 0x14000000, 1<<26 - 1
			if word := binary.LittleEndian.Uint32(rest); word&opcodeBits == branch && isNeighbour(int64(at)+int64(int32(word<<6)>>4)) {
				binary.LittleEndian.PutUint32(masked[at:], word&^offsetBits)
			}
		case machine != elf.EM_X86_64:
		case len(rest) >= 5 && takesDistance(rest[0]) && isNeighbour(int64(at+5)+int64(int32(binary.LittleEndian.Uint32(rest[1:])))):
			clear(masked[at+1 : at+5])
		case len(rest) == 2 && rest[0] == shortJump && isNeighbour(int64(at+2)+int64(int8(rest[1]))):
			// The assembler picks the long form once the neighbour is further away.
			return append(masked[:at], longJump, 0, 0, 0, 0)
		}
	}
	return masked
}

const shortJump, longJump = 0xeb, 0xe9

// takesDistance reports whether a byte of x86 code can stand before a distance of 32 bits:
// in a call, a jump, a conditional jump, or an operand that is relative to the instruction.
func takesDistance(b byte) bool {
	return b == 0xe8 || b == longJump || b&0xf0 == 0x80 || b&0xc7 == 0x05
}
