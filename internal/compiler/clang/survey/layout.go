package survey

import (
	"strings"

	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/entity"
)

const (
	pointerBits = 64
	byteBits    = 8
)

func tag(node *llvmir.Node) string { return strings.TrimPrefix(node.Text("tag"), "DW_TAG_") }

// isAlias reports whether a type is another name for its base type.
func isAlias(node *llvmir.Node) bool {
	switch tag(node) {
	case "typedef", "template_alias", "const_type", "volatile_type", "restrict_type", "atomic_type":
		return true
	}
	return false
}

func isRecord(node *llvmir.Node) bool {
	t := tag(node)
	return t == "structure_type" || t == "class_type" || t == "union_type"
}

// isClosure relies on clang describing a closure as an unnamed class, which people do not write.
func isClosure(node *llvmir.Node) bool { return tag(node) == "class_type" && node.Text("name") == "" }

func (p *Pass) layout(node *llvmir.Node) *entity.Layout {
	if known := p.layouts[node]; known != nil {
		return known
	}
	if isAlias(node) && node.Uint("align") == 0 {
		return p.layout(node.Ref("baseType"))
	}
	l := &entity.Layout{Name: p.spell(node), Position: p.position(node), Bits: node.Uint("size")}
	p.layouts[node] = l
	switch {
	case isAlias(node):
		*l = *p.layout(node.Ref("baseType"))
	case isRecord(node):
		p.recordLayout(l, node)
	case tag(node) == "array_type":
		p.arrayLayout(l, node)
	default:
		scalarLayout(l, node)
		l.Enumeration = p.enumeration(node)
		if isPointer(node) {
			l.Pointee = func() *entity.Layout { return p.pointee(node) }
		}
	}
	l.Align = max(l.Align, node.Uint("align"))
	return l
}

// CaptureLayouts returns the layout of each variable that an outlined function is given, or nil if it is not described.
// Under -g such a function calls another with the same parameters, which has the body. Only the first tells a reference
// from a pointer on a GPU, and only the second has the types of the numbers that are passed by value.
func (p *Pass) CaptureLayouts(outlined, body *llvmir.Global) (layouts []*entity.Layout) {
	passed, declared := parameterTypes(outlined.Debug()), parameterTypes(body.Debug())
	if len(passed) != len(declared) {
		return nil
	}
	for i, t := range passed {
		for isAlias(t) {
			t = t.Ref("baseType")
		}
		if tag(t) == "reference_type" {
			layouts = append(layouts, p.layout(t.Ref("baseType")))
		} else {
			layouts = append(layouts, p.layout(declared[i]))
		}
	}
	return layouts
}

func scalarLayout(l *entity.Layout, node *llvmir.Node) {
	if l.Bits == 0 {
		// nullptr_t has no size in debug information.
		l.Bits = pointerBits
	}
	l.Align = l.Bits
	if strings.HasSuffix(node.Text("encoding"), "float") {
		l.Form = entity.Float
	}
}

func (p *Pass) arrayLayout(l *entity.Layout, node *llvmir.Node) {
	l.Form, l.Element = entity.Array, p.layout(node.Ref("baseType"))
	l.Align = l.Element.Align
	if node.HasFlag("DIFlagVector") {
		l.Align = l.Bits
	}
	for _, subrange := range node.List("elements") {
		l.Bounds = append(l.Bounds, subrange.Uint("count"))
	}
	// An array of a typedef for the rows is the same as an array with more dimensions.
	if row := l.Element; row.Form == entity.Array {
		l.Element, l.Bounds = row.Element, append(l.Bounds, row.Bounds...)
	}
}

func (p *Pass) recordLayout(l *entity.Layout, node *llvmir.Node) {
	if node.HasFlag("DIFlagFwdDecl") {
		l.Form, p.Partial = entity.Unknown, true
		return
	}
	l.Form, l.Closure, l.Align = entity.Record, isClosure(node), byteBits
	for _, element := range node.List("elements") {
		isBase := tag(element) == "inheritance"
		if !isBase && tag(element) != "member" || element.HasFlag("DIFlagStaticMember") {
			continue
		}
		m := entity.Member{
			Name: element.Text("name"), Position: p.position(element),
			Offset: element.Uint("offset"), Type: p.layout(element.Ref("baseType")),
		}
		m.Bits = m.Type.Bits
		if element.HasFlag("DIFlagBitField") {
			m.Bits = element.Uint("size")
		}
		l.Align = max(l.Align, naturalAlign(m), element.Uint("align"))
		l.Members = append(l.Members, flatten(m, isBase)...)
	}
	// A packed record is less aligned than its members, and its size shows it.
	for l.Align > byteBits && l.Bits%l.Align != 0 {
		l.Align /= 2
	}
}

func naturalAlign(m entity.Member) uint64 {
	if m.Bits == m.Type.Bits && m.Type.Align > 0 && m.Offset%m.Type.Align != 0 {
		return byteBits
	}
	return m.Type.Align
}

// flatten returns the members that one member adds to its record.
func flatten(m entity.Member, isBase bool) []entity.Member {
	if isBase && m.Type.Form != entity.Record {
		m.Name = m.Type.Name
	}
	if m.Type.Form != entity.Record || m.Name != "" && len(m.Type.Members) > 0 {
		return []entity.Member{m}
	}
	prefix := ""
	if isBase {
		// The base's template arguments stay in the name: the bases of a tuple differ in nothing else.
		prefix = m.Type.Name + "::"
	}
	var members []entity.Member
	for _, inner := range m.Type.Members {
		if !strings.Contains(inner.Name, "::") {
			inner.Name = prefix + inner.Name
		}
		inner.Offset += m.Offset
		members = append(members, inner)
	}
	return members
}
