package gpufile

import (
	"debug/elf"
	"iter"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
)

// This file answers questions from the host's symbol tables. All but ShadowSizes need Host to be set.

// UnitIDs returns, sorted, the ids that keep an object's static names apart from those of others.
func (f *File) UnitIDs() []string {
	var ids []string
	for _, s := range f.Host.Symbols {
		if id, ok := mangle.UnitIDOfMarker(s.Name); ok && s.Section != 0 && s.Bind == elf.STB_GLOBAL {
			ids = append(ids, id)
		}
	}
	for _, b := range f.FatBinaries {
		for _, r := range b.Registrations {
			if id := mangle.UnitIDOf(r.Name); id != "" && b.Role == Unlinked {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// IsOneWeakSymbol reports whether the full symbol table has exactly one symbol at an address, and that symbol is weak.
func (f *File) IsOneWeakSymbol(addr uint64) bool {
	symbols := f.Host.SymbolsAt(addr)
	return f.Host.File.Section(".symtab") != nil && len(symbols) == 1 && symbols[0].Bind == elf.STB_WEAK
}

// ClangStubs yields the address of each stub that clang made, with the name of its kernel.
func (f *File) ClangStubs() iter.Seq2[uint64, string] {
	return func(yield func(uint64, string) bool) {
		for i := range f.Host.Symbols {
			s := &f.Host.Symbols[i]
			if s.Type != elf.STT_FUNC || s.Section <= 0 {
				continue
			}
			name := s.Name
			if f.Host.Windows {
				// Of MSVC's "?__device_stub__k@@YAXPEAH@Z", only the identifier is kept.
				name, _, _ = strings.Cut(strings.TrimLeft(name, "?$"), "@")
			}
			if kernel, ok := mangle.KernelOfStub(name); ok && !yield(s.Value, kernel) {
				return
			}
		}
	}
}

// ShadowSizes returns, by host address, the size of each variable's host symbol where that differs from the registered size. nvcc
// registers the size that its last device pass saw, so only the symbol shows the host's.
func (f *File) ShadowSizes() map[uint64]uint64 {
	sizes := map[uint64]uint64{}
	for _, b := range f.FatBinaries {
		for _, r := range b.Registrations {
			if r.Kind != entity.Variable || r.Managed || r.Size == 0 || b.Language != format.CUDA {
				continue
			}
			for _, s := range f.Host.SymbolsAt(r.Host) {
				if s.Size == r.Size {
					delete(sizes, r.Host)
					break
				}
				sizes[r.Host] = max(sizes[r.Host], s.Size)
			}
		}
	}
	// A sanitizer adds a red zone to each symbol.
	if len(sizes) > 0 && f.Host.Addresses(func(name string) bool { return strings.HasSuffix(name, "asan_init") }) != nil {
		return nil
	}
	return sizes
}
