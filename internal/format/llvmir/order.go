package llvmir

import (
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/mangle"
)

// unsettled returns, sorted, the variables whose order differs from run to run. Clang emits the
// static, inline and template variables that host code uses in the order of their addresses in its memory.
func (m *Module) unsettled() []string {
	kept := m.Kept()
	maps.DeleteFunc(kept, func(name string, _ bool) bool {
		g := m.byName[name]
		// A managed variable is two globals, which clang emits in the source's order.
		isManaged := strings.HasSuffix(name, ".managed") || m.byName[name+".managed"] != nil
		return g == nil || isManaged || g.IsFunction() || !g.Has("externally_initialized") || !g.IsDiscardable() && !mangle.IsInternal(name)
	})
	if len(kept) < 2 {
		return nil
	}
	// A variable that earlier code uses is emitted at that use, so its place is fixed.
	for _, g := range m.emittedEarly(kept) {
		for name := range g.References() {
			delete(kept, name)
		}
	}
	return slices.Sorted(maps.Keys(kept))
}

// ExternalUses names the list of other files' kernels and variables that host code uses, in relocatable code.
const ExternalUses = "__clang_gpu_used_external"

// hasUnsettledExternals reports whether the module has that list from clang 18 or 19, which fill it in the order of addresses in their memory.
func (m *Module) hasUnsettledExternals() bool {
	return m.byName[ExternalUses] != nil && slices.ContainsFunc(m.Tuples("llvm.ident"), func(ident []Operand) bool {
		return len(ident) > 0 && (strings.Contains(ident[0].text, "clang version 18.") || strings.Contains(ident[0].text, "clang version 19."))
	})
}

// unsettledExternals returns, sorted, the kernels and the variables that are declared only for that list, and so in its order.
func (m *Module) unsettledExternals() (kernels, variables []string) {
	usedElsewhere := map[string]bool{}
	for _, g := range m.Globals {
		for name := range g.References() {
			usedElsewhere[name] = usedElsewhere[name] || g.Name != ExternalUses
		}
	}
	for _, name := range slices.Sorted(m.byName[ExternalUses].References()) {
		switch g := m.byName[name]; {
		case g == nil || g.IsDefined() || usedElsewhere[name]:
		case g.IsFunction():
			kernels = append(kernels, name)
		default:
			variables = append(variables, name)
		}
	}
	return kernels, variables
}

// withSortedElements returns the line of a variable that is an array, with its elements in order.
func withSortedElements(g *Global) string {
	var elements []string
	for _, element := range g.Elements() {
		elements = append(elements, element.text)
	}
	return strings.Replace(g.header, strings.Join(elements, ", "), strings.Join(slices.Sorted(slices.Values(elements)), ", "), 1)
}

// settledItems returns the items with the globals of a sorted list in that order, in the places that those have between them.
func (m *Module) settledItems(items []item, unsettled []string) []item {
	items, next := slices.Clone(items), unsettled
	for i, it := range items {
		if it.global == nil || len(next) == 0 {
			continue
		}
		if _, found := slices.BinarySearch(unsettled, it.global.Name); found {
			items[i].global, next = m.byName[next[0]], next[1:]
		}
	}
	return items
}

// settledList puts the same variables in order in a list of debug information, such as a compile unit's globals.
func (m *Module) settledList(tuple string, unsettled []string) string {
	var nodes []string
	for _, name := range unsettled {
		if node, ok := tokenAfter(m.byName[name].header, "!dbg"); ok {
			nodes = append(nodes, node.text)
		}
	}
	elements := operands(tuple)
	nodes = slices.DeleteFunc(nodes, func(node string) bool { return !slices.Contains(elements, node) })
	next := nodes
	for i, element := range elements {
		if slices.Contains(nodes, element) && len(next) > 0 {
			elements[i], next = next[0], next[1:]
		}
	}
	return "!{" + strings.Join(elements, ", ") + "}"
}

// listsVariables reports whether a node is a tuple of the debug information of variables.
func (m *Module) listsVariables(text string) bool {
	rest, isTuple := strings.CutPrefix(text, "!{")
	element, _, _ := strings.Cut(rest, ",")
	id, ok := m.nodeID(element)
	return isTuple && ok && m.nodeKind(id) == "DIGlobalVariableExpression"
}

// emittedEarly returns the definitions that clang emits before the variables that the host uses.
// Clang first emits what it cannot defer, and then the deferred definitions in order. If one of those defers more,
// clang emits that list next, and so on recursively. The host's variables come after the innermost list.
func (m *Module) emittedEarly(hostUsed map[string]bool) []*Global {
	isDeferred := func(g *Global) bool {
		if g == nil || !g.IsDefined() || strings.HasPrefix(g.Name, "__nv_") || strings.HasPrefix(g.Name, "__oc") || g.Has("private") {
			return false
		}
		_, isInstance := mangle.Template(g.Name)
		return g.IsDiscardable() || isInstance || hostUsed[g.Name]
	}
	var early, list []*Global
	usedByDeferred, known := map[string]bool{}, map[string]bool{}
	for _, g := range m.Globals {
		deferred := isDeferred(g)
		if !deferred && g.IsFunction() {
			early = append(early, g)
		}
		for name := range g.References() {
			usedByDeferred[name] = usedByDeferred[name] || deferred && name != g.Name
			known[name] = known[name] || !deferred && g.IsFunction()
		}
	}
	for _, g := range m.Globals {
		if g.IsFunction() && isDeferred(g) && (known[g.Name] || !usedByDeferred[g.Name]) {
			list, known[g.Name] = append(list, g), true
		}
	}
	for len(list) > 0 {
		var more []*Global
		for name := range list[0].References() {
			if g := m.byName[name]; !known[name] && isDeferred(g) {
				more, known[name] = append(more, g), true
			}
		}
		early, list = append(early, list[0]), list[1:]
		if more != nil {
			list = more
		}
	}
	return early
}

// Displaced lists the functions with which clang's HIP header begins every device
// module, if the module has them. After a precompiled header they come later.
func (m *Module) Displaced() []string {
	names := []string{"__cxa_pure_virtual", "llvm.trap", "__cxa_deleted_virtual"}
	if slices.ContainsFunc(names, func(name string) bool { return m.Global(name) == nil }) || !m.Global(names[0]).Has("weak") {
		return nil
	}
	return names
}
