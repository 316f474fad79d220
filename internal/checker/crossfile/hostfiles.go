package crossfile

import (
	"debug/elf"
	"os"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/format/ar"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/model/program"
)

// hostFile is an object or a linked file that need have no GPU code. It is valid during a visit.
type hostFile struct {
	*elffile.File
	described *program.File
}

// eachHostFile visits the ELF files among the paths, and the members of static libraries. It passes over folders and packages, whose
// files need not meet in one program, and over unreadable files, which the check of each file reports.
func eachHostFile(paths []string, visit func(hostFile)) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		info, err := os.Stat(path)
		isWanted := false
		if err == nil && info.Mode().IsRegular() {
			_ = blob.Use(path, func(data []byte) error {
				isWanted = elffile.Is(data) || ar.Is(data) && !strings.HasSuffix(path, ".deb")
				return nil
			})
		}
		return !isWanted
	})
	filewalk.Walk(paths, filewalk.Options{}, elffile.Is, func(in filewalk.File) error {
		f, err := elffile.Parse(in.Data)
		if err != nil {
			return err
		}
		described := &program.File{Name: in.Name, Kind: program.Executable, Member: in.Member}
		if f.Type == elf.ET_REL {
			described.Kind = program.Object
		} else if f.IsLibrary() {
			described.Kind, described.Soname = program.Library, f.Soname()
		}
		visit(hostFile{f, described})
		return nil
	})
}

// linkSymbols returns the symbols by which the file is linked with others.
func (f hostFile) linkSymbols() []elffile.Symbol {
	table := elf.SHT_DYNSYM
	if f.Type == elf.ET_REL {
		table = elf.SHT_SYMTAB
	}
	symbols, _ := f.Symbols(table)
	return slices.DeleteFunc(symbols, func(s elffile.Symbol) bool { return s.Bind == elf.STB_LOCAL })
}
