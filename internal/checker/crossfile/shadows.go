package crossfile

import (
	"debug/elf"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/checker/hostcode/memory"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
	"github.com/twincc/twincc/internal/model/program"
)

// shadow is the host's object that stands for a device variable.
type shadow struct {
	variable *program.Variable
	hostcode.Registration
}

// findCopiedVariables chooses the variables that a header may have defined in several files. Following one through the GPU's code is
// slow. So a large file needs two variables of one name, of which the host uses only one.
func (r *Reader) findCopiedVariables(scope Scope) {
	type variable struct {
		in *module
		hostcode.Registration
	}
	byName, isConstant, codeSize := map[string][]variable{}, constantTest(r.in.Host), 0
	for b, m := range r.modules {
		for _, part := range b.Parts {
			codeSize += len(part.Data)
		}
		for _, v := range b.Registrations {
			// An object of an empty class, such as thrust::seq, has one byte.
			if v.Kind == entity.Variable && v.Size > 1 && !m.isRelocatable() && !isConstant(v.Host) {
				key, _ := mangle.Stable(v.Name)
				byName[key] = append(byName[key], variable{m, v})
			}
		}
	}
	if scope.Alone || r.in.Type != gpufile.Object && codeSize > smallCode {
		maps.DeleteFunc(byName, func(_ string, copies []variable) bool { return len(copies) < 2 })
		var shadows []uint64
		for _, copies := range byName {
			for _, v := range copies {
				shadows = append(shadows, v.Host)
			}
		}
		// Registering a variable takes its address once.
		uses := hostcode.CountMentions(r.in.Host, shadows)
		maps.DeleteFunc(byName, func(_ string, copies []variable) bool {
			isUsed := func(v variable) bool { return v.Managed || uses[v.Host] > 1 }
			return !slices.ContainsFunc(copies, isUsed) || !slices.ContainsFunc(copies, func(v variable) bool { return !isUsed(v) })
		})
	}
	for _, copies := range byName {
		for _, v := range copies {
			v.in.copied[v.Name] = true
		}
	}
}

// constantTest returns a function that tells whether an address is in read-only data.
func constantTest(image *memory.Image) func(addr uint64) bool {
	constants := slices.DeleteFunc(slices.Clone(image.File.Sections), func(s elffile.Section) bool {
		return !strings.HasPrefix(s.Name, ".rodata") && !strings.HasPrefix(s.Name, ".data.rel.ro")
	})
	return func(addr uint64) bool {
		return slices.ContainsFunc(constants, func(section elffile.Section) bool { return addr-section.Addr < section.Size })
	}
}

// describeShadows says which variables are const, and which the host uses.
func (r *Reader) describeShadows(shadows []shadow) {
	if len(shadows) == 0 {
		return
	}
	// Registering a variable takes its address once. Any further use is the program's own.
	image, uses, variables := r.in.Host, map[uint64]int{}, map[uint64]*program.Variable{}
	for _, s := range shadows {
		uses[s.Host], variables[s.Host] = uses[s.Host]-1, s.variable
	}
	count := func(addr uint64) {
		if n, isShadow := uses[addr]; isShadow {
			uses[addr] = n + 1
		}
	}
	for _, span := range image.Code() {
		for m := range hostcode.Mentions(image, span) {
			v := variables[m.Target]
			if v == nil {
				continue
			}
			if user := image.Enclosing(m.At); user != nil && r.weak[user.Value] != nil {
				h := r.helper(r.weak[user.Value])
				h.Variables, v.HelperUses = append(h.Variables, v), true
			} else {
				count(m.Target)
			}
		}
	}
	for pointer := range dataPointers(image) {
		count(pointer)
	}
	isConstant := constantTest(image)
	for _, s := range shadows {
		s.variable.ReadOnly = isConstant(s.Host)
		s.variable.HostUses = s.variable.HostUses || s.Managed || uses[s.Host] > 0
	}
}

// OnlyRegistered returns those of some variables' host addresses that no other file can name, and that this one takes just once.
func OnlyRegistered(image *memory.Image, addrs []uint64) map[uint64]bool {
	if len(addrs) == 0 {
		return nil
	}
	uses := hostcode.CountMentions(image, addrs)
	for pointer := range dataPointers(image) {
		if n, wanted := uses[pointer]; wanted {
			uses[pointer] = n + 1
		}
	}
	isExternal := func(s *elffile.Symbol) bool { return s.Bind != elf.STB_LOCAL && s.Type == elf.STT_OBJECT }
	found := map[uint64]bool{}
	for addr, n := range uses {
		found[addr] = n == 1 && !slices.ContainsFunc(image.SymbolsAt(addr), isExternal)
	}
	return found
}

// dataPointers yields the words of the file's data, and of the tables by which clang registers relocatable code.
func dataPointers(image *memory.Image) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		room := len(image.File.Data)
		for _, s := range image.File.Sections {
			room -= len(s.Data)
			if room < 0 || s.Flags&elf.SHF_ALLOC == 0 || !strings.HasPrefix(s.Name, ".data") && !strings.HasSuffix(s.Name, "entries") {
				continue
			}
			for at := uint64(0); at+8 <= uint64(len(s.Data)); at += 8 {
				if !yield(image.Pointer(s.Addr + at)) {
					return
				}
			}
		}
	}
}
