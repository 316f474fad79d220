package survey

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/mangle"
)

const anonymousNamespace = "(anonymous namespace)::"

// identifier is a declaration's name without its template arguments.
func identifier(node *llvmir.Node) string {
	name, _, _ := strings.Cut(node.Text("name"), "<")
	return name
}

// declaredName spells a function, variable or class with its scope and template arguments.
func (p *Pass) declaredName(node *llvmir.Node) string {
	name, scope := p.name(node), node.Ref("scope")
	if node.Kind() == "DIGlobalVariable" {
		if member := node.Ref("declaration"); member != nil {
			scope = member.Ref("scope")
		}
	}
	return p.qualifier(scope) + name
}

func (p *Pass) qualifier(scope *llvmir.Node) string {
	switch {
	case scope.Kind() == "DINamespace" && scope.Text("name") == "":
		return p.qualifier(scope.Ref("scope")) + anonymousNamespace
	case scope.Kind() == "DINamespace":
		return p.declaredName(scope) + "::"
	case isRecord(scope):
		return p.spell(scope) + "::"
	}
	return ""
}

func (p *Pass) spellList(types []*llvmir.Node) string {
	spelled := make([]string, len(types))
	for i, t := range types {
		spelled[i] = p.spell(t)
		if t == nil {
			spelled[i] = "..."
		}
	}
	return "(" + strings.Join(spelled, ", ") + ")"
}

// spell writes a type as C++, with typedefs resolved so that two sides can be compared.
func (p *Pass) spell(node *llvmir.Node) string {
	base := node.Ref("baseType")
	switch tag(node) {
	case "typedef", "template_alias":
		if base.Kind() == "DICompositeType" && base.Text("name") == "" && !isClosure(base) {
			return p.declaredName(node)
		}
		return p.spell(base)
	case "const_type", "volatile_type":
		return p.spellInner(base) + " " + strings.TrimSuffix(tag(node), "_type")
	case "restrict_type", "atomic_type":
		return p.spell(base)
	case "pointer_type":
		return p.spellInner(base) + " *"
	case "reference_type":
		return p.spellInner(base) + " &"
	case "rvalue_reference_type":
		return p.spellInner(base) + " &&"
	case "ptr_to_member_type":
		return p.spellInner(base) + " " + p.spell(node.Ref("extraData")) + "::*"
	case "array_type":
		bounds := ""
		for _, subrange := range node.List("elements") {
			bounds += "[" + subrange.Text("count") + "]"
		}
		return p.spellInner(base) + bounds
	}
	return p.spellNamed(node)
}

func (p *Pass) spellNamed(node *llvmir.Node) string {
	switch types := node.List("types"); {
	case node == nil:
		return "void"
	case node.Text("encoding") == "DW_ATE_complex_float":
		return "_Complex " + cmp.Or(map[uint64]string{64: "float", 128: "double"}[node.Uint("size")], "long double")
	case len(types) > 0:
		return p.spellInner(types[0]) + p.spellList(types[1:])
	case isClosure(node):
		return fmt.Sprintf("(lambda at %s)", p.position(node))
	case node.Text("name") == "" && node.Text("identifier") != "" && !isLocalType(node):
		// A typedef has given it a name for linkage.
		return mangle.DemangleType(node.Text("identifier"))
	case node.Text("name") == "":
		return fmt.Sprintf("(unnamed type at %s)", p.position(node))
	}
	return p.declaredName(node)
}

// spellInner spells a type so that a declarator can follow it.
func (p *Pass) spellInner(node *llvmir.Node) string {
	spelled, resolved := p.spell(node), node
	for tag(resolved) == "typedef" {
		resolved = resolved.Ref("baseType")
	}
	if tag(resolved) == "array_type" || resolved.Kind() == "DISubroutineType" {
		return "__typeof__(" + spelled + ")"
	}
	return spelled
}
