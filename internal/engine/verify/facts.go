package verify

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/mangle"
)

// fact is something that an ELF file holds. Only its content is compared, since a local name may hold anything.
type fact struct{ label, content string }

// facts are what an ELF file loads, with unit ids left out. Debug information is not among them.
type facts struct {
	// code and sizes have one for each function, links for each section with relocations, and names for each visible symbol.
	code, sizes, data, links, names []fact
	// values has the initial bytes of each variable.
	values []fact
	// variables counts the visible ones, and end is the highest address of a function.
	variables int
	end       uint64
	// order lists the variables of each section by their addresses.
	order []string
	// places has the offset of each variable, local ones too, and each slot of the table of addresses that a cubin keeps in a constant bank.
	places []string
}

// ignoredSections are the prefixes of sections that hold GPU code, which is compared by itself, or only an id or an index of names.
var ignoredSections = []string{".nv_fatbin", "__nv_relfatbin", "__nv_module_id", ".hip_fatbin", ".llvm.offloading", ".dyn", ".hash", ".gnu.hash", ".note"}

func isCompared(s elffile.Section) bool {
	return s.Flags&elf.SHF_ALLOC != 0 && !slices.ContainsFunc(ignoredSections, func(prefix string) bool { return strings.HasPrefix(s.Name, prefix) })
}

func factsOf(data []byte) (facts, error) {
	file, err := elffile.Parse(data)
	if err != nil {
		return facts{}, err
	}
	symbols, err := file.AllSymbols()
	if err != nil {
		return facts{}, err
	}
	var f facts
	for i := range symbols {
		f.addSymbol(file, &symbols[i])
	}
	f.order = orderOf(symbols)
	for _, s := range file.Sections {
		if strings.HasPrefix(s.Name, ".rel") && strings.HasSuffix(s.Name, ".nv.constant4") {
			f.places = append(f.places, slotsOf(&s, symbols)...)
		}
		switch {
		case s.Type == elf.SHT_RELA && int(s.Info) < len(file.Sections) && isCompared(file.Sections[s.Info]):
			f.links = append(f.links, fact{file.Sections[s.Info].Name, linksOf(&s, symbols)})
		case isCompared(s) && s.Type != elf.SHT_RELA && s.Flags&elf.SHF_EXECINSTR == 0:
			f.data = append(f.data, fact{s.Name, dataOf(s)})
		}
	}
	slices.Sort(f.places)
	return f, nil
}

func (f *facts) addSymbol(file *elffile.File, s *elffile.Symbol) {
	if s.Type == elf.STT_FUNC && s.Section > 0 {
		f.code = append(f.code, fact{s.Name, string(file.Content(s))})
		f.sizes, f.end = append(f.sizes, fact{s.Name, fmt.Sprint(s.Size)}), max(f.end, s.Value)
	}
	var section *elffile.Section
	if s.Section > 0 && s.Section < len(file.Sections) {
		section = &file.Sections[s.Section]
	}
	if s.Type == elf.STT_OBJECT && section != nil && isCompared(*section) {
		f.values = append(f.values, fact{s.Name, withoutIDs(string(file.Content(s)))})
		// What belongs to one kernel moves nothing in another.
		if !strings.HasSuffix(s.Name, ".kd") && !strings.HasPrefix(section.Name, ".nv.shared.") && !strings.HasPrefix(section.Name, ".nv.constant0.") {
			f.places = append(f.places, fmt.Sprint(withoutIDs(s.Name), " ", s.Value))
		}
	}
	// Under -g -flto, g++ marks the start of the debug information with a symbol that is named after the file.
	marksDebugInfo := section != nil && strings.HasPrefix(section.Name, ".gnu.debuglto_")
	if s.Bind == elf.STB_LOCAL || marksDebugInfo {
		return
	}
	f.names = append(f.names, fact{s.Name, withoutIDs(s.Name)})
	if s.Type != elf.STT_FUNC && s.Section != 0 && !strings.HasSuffix(s.Name, ".kd") {
		f.variables++
	}
}

func orderOf(symbols []elffile.Symbol) []string {
	variables := slices.DeleteFunc(slices.Clone(symbols), func(s elffile.Symbol) bool {
		return s.Type == elf.STT_FUNC || s.Section <= 0 || s.Size == 0 || !mangle.IsMangled(s.Name)
	})
	slices.SortStableFunc(variables, func(a, b elffile.Symbol) int { return cmp.Or(a.Section-b.Section, cmp.Compare(a.Value, b.Value)) })
	var names []string
	for _, s := range variables {
		names = append(names, withoutIDs(s.Name))
	}
	return names
}

func slotsOf(s *elffile.Section, symbols []elffile.Symbol) (slots []string) {
	for r := range s.Relocations() {
		if int(r.Symbol) < len(symbols) {
			slots = append(slots, fmt.Sprint(r.Offset, " ", withoutIDs(symbols[r.Symbol].Name)))
		}
	}
	return slots
}

func linksOf(s *elffile.Section, symbols []elffile.Symbol) string {
	// Clang 18 and 19 fill this array in another order in each run, so its elements all count as being at its start.
	var unordered elffile.Symbol
	if at := slices.IndexFunc(symbols, func(symbol elffile.Symbol) bool { return symbol.Name == llvmir.ExternalUses }); at >= 0 && symbols[at].Section == int(s.Info) {
		unordered = symbols[at]
	}
	var links []string
	for r := range s.Relocations() {
		if r.Offset >= unordered.Value && r.Offset < unordered.Value+unordered.Size {
			r.Offset = unordered.Value
		}
		target := ""
		if int(r.Symbol) < len(symbols) && symbols[r.Symbol].Bind != elf.STB_LOCAL {
			target = fmt.Sprint(withoutIDs(symbols[r.Symbol].Name), "+", r.Addend)
		}
		links = append(links, fmt.Sprint(r.Offset, " ", r.Type, " ", target))
	}
	slices.Sort(links)
	return strings.Join(links, "\n")
}

func dataOf(s elffile.Section) string {
	if s.Data == nil {
		return fmt.Sprint(s.Size)
	}
	// Ids differ in length, and so does the padding after them.
	if stable := withoutIDs(string(s.Data)); stable != string(s.Data) {
		return strings.ReplaceAll(stable, "\x00", "")
	}
	return string(s.Data)
}
