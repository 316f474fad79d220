package hostside

import (
	"debug/dwarf"
	"debug/elf"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/nvcc/dwarftypes"
	"github.com/twincc/twincc/internal/model/entity"
)

// debugInfo finds the parts of a probe in its DWARF.
type debugInfo struct {
	*dwarftypes.Reader
	// slots holds the probe's own types by name. Wrappers are static, and so known by address and not by symbol.
	slots    map[string]dwarf.Offset
	wrappers map[uint64]dwarf.Offset
	// variables holds positions by identifier.
	variables map[string]entity.Position
}

func readDebugInfo(file *elf.File, userFiles []string) (*debugInfo, error) {
	data, err := file.DWARF()
	if err != nil {
		return nil, err
	}
	info := &debugInfo{dwarftypes.NewHostReader(data, userFiles), map[string]dwarf.Offset{}, map[uint64]dwarf.Offset{}, map[string]entity.Position{}}
	return info, info.EachDeclaration(func(entry *dwarf.Entry) {
		address, hasCode := entry.Val(dwarf.AttrLowpc).(uint64)
		switch name := dwarftypes.NameOf(entry); {
		case strings.HasPrefix(name, slotStem):
			info.slots[name] = entry.Offset
		case entry.Tag == dwarf.TagVariable:
			identifier, _, _ := strings.Cut(name, "<")
			info.variables[identifier] = info.Position(entry)
		case hasCode && strings.HasPrefix(dwarftypes.NameOf(info.declaration(entry)), WrapperPrefix):
			info.wrappers[address] = entry.Offset
		}
	})
}

// declaration returns the entry that names a function.
func (info *debugInfo) declaration(function *dwarf.Entry) *dwarf.Entry {
	if offset, isDefinition := function.Val(dwarf.AttrSpecification).(dwarf.Offset); isDefinition {
		function, _ = info.Read(offset)
	}
	return function
}

// slot returns the layout of a slot's value, which its offset after one byte shows the alignment of.
func (info *debugInfo) slot(name string) *entity.Layout {
	_, children := info.Read(info.slots[name])
	at := slices.IndexFunc(children, func(child *dwarf.Entry) bool { return dwarftypes.NameOf(child) == "value" })
	if at < 0 {
		return &entity.Layout{Form: entity.Unknown}
	}
	value := info.Member(children[at])
	layout := *value.Type
	layout.Align = value.Offset
	return &layout
}

// wrapper returns the position of a wrapper, and the layouts of what its parameters refer to.
func (info *debugInfo) wrapper(address uint64) (entity.Position, []*entity.Layout) {
	entry, children := info.Read(info.wrappers[address])
	var params []*entity.Layout
	for _, child := range children {
		if child.Tag == dwarf.TagFormalParameter {
			reference, _ := info.Read(dwarftypes.TypeOf(child))
			params = append(params, info.Layout(dwarftypes.TypeOf(reference)))
		}
	}
	return info.Position(info.declaration(entry)), params
}
