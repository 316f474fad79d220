package survey

import (
	"strings"

	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/entity"
)

func isPointer(node *llvmir.Node) bool {
	return tag(node) == "pointer_type" || tag(node) == "reference_type" || tag(node) == "rvalue_reference_type"
}

// innermost strips pointers, arrays and aliases from a type. It returns nil for void and for a function.
func innermost(node *llvmir.Node) *llvmir.Node {
	for isPointer(node) || isAlias(node) || tag(node) == "array_type" && !node.HasFlag("DIFlagVector") {
		node = node.Ref("baseType")
	}
	if node.Kind() == "DISubroutineType" {
		return nil
	}
	return node
}

// pointee returns the layout of what a pointer leads to. It is nil for a class that a device's code never looks into,
// such as one of the host's to which an argument happens to hold a pointer.
func (p *Pass) pointee(pointer *llvmir.Node) *entity.Layout {
	node := innermost(pointer)
	if node == nil || p.Side.Target != "" && isRecord(node) && !p.looksInto(node) {
		return nil
	}
	return p.layout(pointer.Ref("baseType")).Innermost()
}

// looksInto reports whether the IR has a type for a class, which it needs to reach a member or an element.
// IR names a class without its template arguments, so one instance counts for all. One without a name always counts.
func (p *Pass) looksInto(class *llvmir.Node) bool {
	if p.usedClasses == nil {
		p.usedClasses = map[string]bool{"": true}
		for name := range p.Module.TypeNames() {
			// The name reads "struct.space::Outer<int>::Inner", and may end in ".base" or a number.
			_, name, _ = strings.Cut(name, ".")
			name, _, _ = strings.Cut(name[strings.LastIndexByte(name, ':')+1:], ".")
			p.usedClasses[name] = true
		}
	}
	return p.usedClasses[identifier(class)]
}
