package openmp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
)

const (
	byteBits = 8
	// slotBits is the room that the runtime gives each of a region's arguments.
	slotBits = 64
)

// Files gives the path of each file that the host pass read.
type Files map[FileID]string

func (r Region) isCounted() bool {
	_, _, counted := mangle.Shape(r.Parent)
	return counted
}

// IsCounted reports whether a region's name holds the number of a lambda or local type.
func (t *Table) IsCounted() bool { return slices.ContainsFunc(t.Regions, Region.isCounted) }

// Host returns what the host's entry table has the runtime look up. It fails if it cannot read every entry, since the devices'
// names would then be changed and the host's would not.
func Host(module *llvmir.Module, t *Table, files Files) (*entity.Side, error) {
	regions := map[string]Region{}
	for _, r := range t.Regions {
		regions[r.Name()] = r
	}
	side := &entity.Side{}
	for _, g := range module.Globals {
		if !isEntry(g) {
			continue
		}
		name, size, err := readEntry(g)
		if err != nil {
			return nil, err
		}
		if name == "" {
			continue
		}
		e := variable(name, size, files)
		if r, isRegion := regions[name]; isRegion {
			e = r.kernel(module, files)
			delete(regions, name)
		}
		e.Registered, side.Entities = true, append(side.Entities, e)
	}
	for _, r := range t.Regions {
		// The host launches a region by the address of this byte.
		if _, lacksEntry := regions[r.Name()]; lacksEntry && module.Global("."+r.Name()+".region_id") != nil {
			return nil, fmt.Errorf("twincc cannot find the entry of the target region at line %d", r.Line)
		}
	}
	return side, nil
}

func isEntry(g *llvmir.Global) bool {
	return !g.IsFunction() && (strings.Contains(g.Name, "offloading.entry.") || strings.HasSuffix(g.Section(), "_entries") && len(g.Fields()) > 0)
}

// readEntry reads either layout of an entry. In both, the name comes after the address and before the size.
// The entry for "requires" has no address, and the name "".
func readEntry(g *llvmir.Global) (name string, size uint64, err error) {
	fields := g.Fields()
	if at := slices.IndexFunc(fields, func(field llvmir.Operand) bool { return field.Global() != nil }); at >= 0 && at+2 < len(fields) {
		if text, _ := fields[at].Global().Bytes(); text == ".requires\x00" {
			return "", 0, nil
		}
		if holder := fields[at+1].Global(); holder != nil {
			if text, ok := holder.Bytes(); ok {
				return strings.TrimSuffix(text, "\x00"), fields[at+2].Uint(), nil
			}
		}
	}
	return "", 0, fmt.Errorf("twincc cannot read the offloading entry %s in this compiler's IR", g.Name)
}

// Device returns the regions of a table that a device defines, and its copies of the host's variables.
func Device(module *llvmir.Module, target string, t *Table, host *entity.Side, files Files) *entity.Side {
	side := &entity.Side{Target: target}
	for _, r := range t.Regions {
		if g := module.Global(r.Name()); g != nil && g.IsDefined() {
			side.Entities = append(side.Entities, r.kernel(module, files))
		}
	}
	for _, e := range host.Entities {
		if g := module.Global(e.Source.Emitted); e.Kind == entity.Variable && g != nil && g.IsDefined() && !g.IsLocal() {
			side.Entities = append(side.Entities, variable(g.Name, g.Size(), files))
		}
	}
	return side
}

// Declaration returns the global of the source behind a variable's entry.
func (f Files) Declaration(name string) string {
	if function, ok := parseIndirect(name); ok {
		return function.Parent
	}
	if plain, ok := f.cutStaticLink(name); ok {
		return plain
	}
	return strings.TrimSuffix(name, linkSuffix)
}

func variable(name string, size uint64, files Files) *entity.Entity {
	var at entity.Position
	if function, ok := parseIndirect(name); ok {
		// The device has a pointer, and the host's entry may give the size of a whole table.
		at, size = entity.Position{File: files[function.File], Line: function.Line}, 0
	}
	return &entity.Entity{Kind: entity.Variable, Name: name, Class: entity.DeviceOnly, Size: size, Source: &entity.Source{
		Position: at, Emitted: name, Declared: mangle.Demangle(files.Declaration(name)), Exposed: true, Identity: entity.Identity{Shape: name},
	}}
}

func (r Region) kernel(module *llvmir.Module, files Files) *entity.Entity {
	s := &entity.Source{
		Emitted: r.Name(), Position: entity.Position{File: files[r.File], Line: r.Line},
		Declared: "(target region in " + mangle.Demangle(r.Parent) + ")",
	}
	if r.Count > 0 {
		s.Declared = fmt.Sprintf("(target region %d of its line in %s)", r.Count+1, mangle.Demangle(r.Parent))
	}
	s.Identity.Shape, s.Identity.Order, s.Identity.Counted = mangle.Shape(r.Parent)
	s.Identity.Shape += fmt.Sprint(r.File, r.Line, r.Count)
	// The host has no function for a region that must be offloaded.
	if g := module.Global(r.Name()); g != nil {
		s.Layout = parameters(g, s.Position)
	}
	return &entity.Entity{Kind: entity.Kernel, Name: s.Emitted, Source: s}
}

func parameters(region *llvmir.Global, at entity.Position) *entity.Layout {
	return &entity.Layout{Form: entity.Record, Members: []entity.Member{{Type: captures(region, at)}}}
}

// captures describes the arguments of a region as those of a closure. The runtime passes them by position.
func captures(g *llvmir.Global, at entity.Position) *entity.Layout {
	all := &entity.Layout{Name: "the list of variables that it uses", Position: at, Form: entity.Record, Closure: true, Align: slotBits}
	for _, p := range g.Parameters() {
		if p.Name == "dyn_ptr" {
			continue
		}
		// Clang numbers the values that it makes up, such as the bounds of a variable-length array.
		if bare := strings.TrimRight(p.Name, "0123456789"); bare == "vla" || strings.HasPrefix(bare, ".") {
			p.Name = bare
		}
		all.Members = append(all.Members, entity.Member{Name: p.Name, Position: at, Offset: all.Bits, Bits: slotBits, Type: slot(p.Referent)})
		all.Bits += slotBits
	}
	return all
}

// slot describes an argument. The size of what it refers to is compared too, though that moves no other argument.
func slot(referent uint64) *entity.Layout {
	if referent == 0 {
		return &entity.Layout{Name: "a value", Form: entity.Unknown, Bits: slotBits}
	}
	mapped := &entity.Layout{Name: "mapped data", Bits: referent * byteBits}
	return &entity.Layout{Name: "a reference", Form: entity.Array, Bits: slotBits, Element: mapped}
}
