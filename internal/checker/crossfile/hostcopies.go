package crossfile

import (
	"debug/elf"
	"slices"

	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/checker/hostcode/memory"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/model/program"
)

// HostCopies describes the files for program.CheckHostCopies. Those with no GPU code are read only if another has a function that
// only exits.
func HostCopies(paths []string) (files []*program.File) {
	exiting, names := map[[2]string]bool{}, map[string]bool{}
	eachHostFile(paths, func(f hostFile) {
		if f.Section(".nvFatBinSegment") == nil {
			return
		}
		for _, name := range f.exitingAmong(f.linkSymbols()) {
			exiting[[2]string{f.described.Name, name}], names[name] = true, true
		}
	})
	if len(names) == 0 {
		return nil
	}
	eachHostFile(paths, func(f hostFile) {
		for _, s := range f.linkSymbols() {
			if s.Section > 0 && names[s.Name] {
				c := program.HostCopy{Symbol: s.Name, Exits: exiting[[2]string{f.described.Name, s.Name}], IsWeak: s.Bind == elf.STB_WEAK}
				f.described.HostCopies = append(f.described.HostCopies, c)
			}
		}
		files = append(files, f.described)
	})
	return files
}

// MayHaveHostCopies reports whether a linked file may have kept a function of nvcc's that only exits. A stripped one may.
func MayHaveHostCopies(path string) (may bool) {
	eachHostFile([]string{path}, func(f hostFile) {
		if f.Section(".nvFatBinSegment") != nil {
			symbols, _ := f.Symbols(elf.SHT_SYMTAB)
			may = len(symbols) == 0 || slices.ContainsFunc(symbols, f.mayOnlyExit)
		}
	})
	return may
}

func (f hostFile) mayOnlyExit(s elffile.Symbol) bool {
	return s.Type == elf.STT_FUNC && s.Section > 0 && hostcode.MayOnlyExit(f.Machine, f.Content(&s))
}

// exitingAmong returns the names of the functions that only exit. It loads the file only if the quick test leaves some.
func (f hostFile) exitingAmong(symbols []elffile.Symbol) (names []string) {
	if !slices.ContainsFunc(symbols, func(s elffile.Symbol) bool { return s.Name == "exit" }) {
		return nil
	}
	symbols = slices.DeleteFunc(symbols, func(s elffile.Symbol) bool { return !f.mayOnlyExit(s) })
	if len(symbols) == 0 {
		return nil
	}
	image, err := memory.Load(f.File)
	if err != nil {
		return nil
	}
	for _, s := range symbols {
		if f.Type == elf.ET_REL {
			s.Value += f.Sections[s.Section].Addr
		}
		if hostcode.OnlyExits(image, s.Value, s.Size) {
			names = append(names, s.Name)
		}
	}
	return names
}
