package cubin

import (
	"bytes"
	"cmp"
	"debug/elf"
	"slices"
	"sort"
	"strings"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/codegraph"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/model/mangle"
)

// The constant banks through which code reaches variables.
const (
	// bankUser holds the __constant__ variables themselves.
	bankUser = 3
	// bankAddresses holds the addresses of the other variables, and of functions.
	bankAddresses = 4
)

// graph numbers its nodes as the symbol table does.
type graph struct {
	file    *elffile.File
	symbols []elffile.Symbol
	byName  map[string]int
	// relocations are sorted by offset, for each section that they change.
	relocations map[int][]elffile.Relocation
	addresses   []elffile.Relocation
	// constants are the symbols in the user's bank, sorted by offset.
	constants []int
	// literals are the constants that the assembler made for each function.
	literals map[string][]byte
	quota    *format.Quota
}

// Graph returns the functions and variables of a cubin. It is valid as long as data is.
func Graph(data []byte) (codegraph.Graph, error) {
	f, err := elffile.ParseBorrowed(data)
	if err != nil {
		return nil, err
	}
	g := &graph{
		file: f, relocations: map[int][]elffile.Relocation{}, literals: map[string][]byte{},
		quota: format.NewQuota(data),
	}
	g.symbols, err = f.Symbols(elf.SHT_SYMTAB)
	if err != nil {
		return nil, err
	}
	g.byName = make(map[string]int, len(g.symbols)/2)
	for i := range f.Sections {
		s := &f.Sections[i]
		if function, ok := strings.CutPrefix(s.Name, ".nv.constant2."); ok {
			g.literals[function] = s.Data
		}
		if s.Type != elf.SHT_REL && s.Type != elf.SHT_RELA || strings.Contains(s.Name, "debug") {
			continue
		}
		if err := g.quota.Spend(2 * len(s.Data)); err != nil {
			return nil, err
		}
		g.relocations[int(s.Info)] = slices.AppendSeq(g.relocations[int(s.Info)], s.Relocations())
	}
	for section, list := range g.relocations {
		slices.SortStableFunc(list, func(a, b elffile.Relocation) int { return cmp.Compare(a.Offset, b.Offset) })
		if section < len(f.Sections) && f.Sections[section].Name == ".nv.constant4" {
			g.addresses = list
		}
	}
	for i := range g.symbols {
		s := &g.symbols[i]
		if s.Section > 0 && (s.Type == elf.STT_FUNC || g.isVariable(s)) {
			g.byName[s.Name] = i
		}
		if g.isVariable(s) && space(s, &f.Sections[s.Section]) == format.Constant {
			g.constants = append(g.constants, i)
		}
	}
	slices.SortStableFunc(g.constants, func(a, b int) int { return cmp.Compare(g.symbols[a].Value, g.symbols[b].Value) })
	return g, nil
}

func (g *graph) isVariable(s *elffile.Symbol) bool {
	return s.Section > 0 && isVariable(s, &g.file.Sections[s.Section])
}

func (g *graph) Find(name string) (int, bool) {
	number, ok := g.byName[name]
	return number, ok
}

func (g *graph) Node(number int) codegraph.Node {
	s := &g.symbols[number]
	n := codegraph.Node{Name: strings.Clone(s.Name), Size: s.Size, Linkage: s.Linkage(), IsVariable: g.isVariable(s)}
	n.IsKernel = s.Type == elf.STT_FUNC && s.Other&otherKernel != 0
	n.External = s.Section <= 0 || g.file.Type == elf.ET_REL && n.Linkage == format.Strong && mangle.UnitIDOf(s.Name) == ""
	if s.Section <= 0 {
		return n
	}
	section := &g.file.Sections[s.Section]
	var content []byte
	if g.quota.Spend(len(g.file.Content(s))) == nil {
		content = bytes.Clone(g.file.Content(s))
	}
	if n.IsVariable {
		n.Constant, n.Initialized = space(s, section) == format.Constant, !codegraph.IsZero(content)
	} else {
		g.readOperands(&n, content)
		content = append(content, g.literals[s.Name]...)
	}
	relocations := g.relocations[s.Section]
	first := sort.Search(len(relocations), func(i int) bool { return relocations[i].Offset >= s.Value })
	for _, r := range relocations[first:] {
		if r.Offset-s.Value >= s.Size || g.quota.Spend(1) != nil {
			break
		}
		content = le.AppendUint64(content, r.Addend)
		n.Uses, n.Initialized = g.appendUse(n.Uses, r), n.IsVariable
	}
	n.Content = format.Digest(content)
	return n
}

// appendUse adds the symbol that a relocation refers to, unless that is shared memory or a section.
func (g *graph) appendUse(uses []int, r elffile.Relocation) []int {
	if int(r.Symbol) >= len(g.symbols) {
		return uses
	}
	if s := &g.symbols[r.Symbol]; s.Section == 0 && s.Other&otherShared == 0 || s.Type == elf.STT_FUNC || g.isVariable(s) {
		return append(uses, int(r.Symbol))
	}
	return uses
}

// readOperands finds the variables and functions that code reaches through the constant banks. It rewrites each operand's offset
// to count from the start of that symbol, so that the digest does not depend on the bank's layout.
func (g *graph) readOperands(n *codegraph.Node, code []byte) {
	// In relocatable code the offsets are still to be filled in, from relocations.
	if g.file.Type == elf.ET_REL || len(g.addresses)+len(g.constants) == 0 {
		return
	}
	indexed := map[uint64]bool{}
	for o := range constantOperands(code, g.hasWideInstructions()) {
		switch {
		case o.bank == bankAddresses:
			const slotSize = 8
			i := sort.Search(len(g.addresses), func(i int) bool { return g.addresses[i].Offset+slotSize > o.offset })
			if i < len(g.addresses) && g.addresses[i].Offset <= o.offset {
				n.Uses = g.appendUse(n.Uses, g.addresses[i])
				o.setOffset(o.offset - g.addresses[i].Offset)
			}
		case o.bank == bankUser && o.indexed:
			indexed[o.offset] = true
		case o.bank == bankUser:
			if number, ok := g.constantAt(o.offset); ok {
				n.Uses = append(n.Uses, number)
				o.setOffset(o.offset - g.symbols[number].Value)
			}
		}
	}
	if len(indexed) > 0 {
		g.guessArrays(n, code, indexed)
	}
}

// guessArrays handles loads from the user's bank at a computed offset, which do not show which array they read. The array's own
// offset must be part of the sum. So the candidates are the variables whose offset appears in the operand, in an immediate or in a
// literal.
func (g *graph) guessArrays(n *codegraph.Node, code []byte, offsets map[uint64]bool) {
	for number := range immediates(code, g.hasWideInstructions()) {
		offsets[number] = true
	}
	for rest := g.literals[n.Name]; len(rest) >= 4; rest = rest[4:] {
		offsets[uint64(le.Uint32(rest))] = true
	}
	if g.quota.Spend(16*len(g.constants)) != nil {
		return
	}
	n.UsesOneOf = slices.DeleteFunc(slices.Clone(g.constants), func(number int) bool { return !offsets[g.symbols[number].Value] })
	isScalar := func(number int) bool { return g.symbols[number].Size <= 8 }
	if arrays := slices.DeleteFunc(slices.Clone(n.UsesOneOf), isScalar); len(arrays) > 0 {
		n.UsesOneOf = arrays
	}
	var layout []byte
	for _, number := range n.UsesOneOf {
		name, _ := mangle.Stable(g.symbols[number].Name)
		layout = le.AppendUint64(append(layout, name...), g.symbols[number].Value)
	}
	n.Layout = format.Digest(layout)
}

func (g *graph) constantAt(offset uint64) (int, bool) {
	i := sort.Search(len(g.constants), func(i int) bool { return g.symbols[g.constants[i]].Value > offset }) - 1
	if i < 0 || offset-g.symbols[g.constants[i]].Value >= g.symbols[g.constants[i]].Size {
		return 0, false
	}
	return g.constants[i], true
}

// hasWideInstructions reports whether the code is for sm_70 or later.
func (g *graph) hasWideInstructions() bool {
	const volta = 70
	return g.file.ABIVersion >= 8 || g.file.Flags&0xff >= volta
}
