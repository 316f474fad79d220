package cicc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/entity"
)

const (
	byteBits    = 8
	pointerBits = 64
	// maxDepth is far above real nesting, and ends a cycle.
	maxDepth = 500
)

// PointerName is the Name of every pointer's layout.
const PointerName = "a pointer"

// Layouts returns those of a kernel's parameters, or of a variable. They follow from C's rules, and are only a forecast: the C
// does not show every alignment, or the true type of a member such as an __int128. A type with a part that it does not define is Unknown.
func (c *Code) Layouts(e *Entry) []*entity.Layout {
	var layouts []*entity.Layout
	for _, d := range c.declarations(e) {
		layouts = append(layouts, c.layoutOf(d, 0))
	}
	return layouts
}

// Records returns cicc's name for the class or union that each of those has as its type, and "" for any other type.
func (c *Code) Records(e *Entry) []string {
	var names []string
	for _, d := range c.declarations(e) {
		names = append(names, c.recordName(d, 0))
	}
	return names
}

func (c *Code) recordName(d declaration, depth int) string {
	if d.pointer || len(d.bounds) > 0 || len(d.specifiers) == 0 || depth > maxDepth {
		return ""
	}
	first, name := d.specifiers[0], d.specifiers[len(d.specifiers)-1]
	if first == "struct" || first == "union" {
		return name
	}
	if typedef, isTypedef := c.typedefs[name]; isTypedef {
		return c.recordName(c.readDeclaration(typedef), depth+1)
	}
	return ""
}

// declarations returns those of a kernel's parameters, or that of a variable.
func (c *Code) declarations(e *Entry) []declaration {
	declared := c.readDeclaration(c.objects[e.Symbol])
	if e.Kind == entity.Variable {
		return []declaration{declared}
	}
	var params []declaration
	for _, param := range declared.params {
		if param.to-param.from != 1 || !c.tokens.Is(param.from, "void") {
			params = append(params, c.readDeclaration(param))
		}
	}
	return params
}

// FitsSize reports whether a type of so many bits can be what PTX gives a size in bytes. That size is 0 if it is not known.
func FitsSize(t *entity.Layout, bits, bytes uint64) bool {
	isFlexible := len(t.Members) > 0 && t.Members[len(t.Members)-1].Type.Form == entity.Array && t.Members[len(t.Members)-1].Bits == 0
	return bytes == 0 || bits == bytes*byteBits || isFlexible || !HoldsData(t)
}

func unknown(name string) *entity.Layout {
	return &entity.Layout{Name: name, Form: entity.Unknown, Align: byteBits}
}

func scalar(name string, form entity.Form, bits uint64) *entity.Layout {
	return &entity.Layout{Name: name, Form: form, Bits: bits, Align: bits}
}

func (c *Code) layoutOf(d declaration, depth int) *entity.Layout {
	element := scalar(PointerName, entity.Integer, pointerBits)
	if d.pointer {
		element.Pointee = sync.OnceValue(func() *entity.Layout { return c.pointee(d) })
	} else {
		element = c.baseType(d, depth+1)
	}
	if len(d.bounds) == 0 {
		return element
	}
	array := ArrayOf(element, d.bounds)
	if element.Form == entity.Unknown {
		array.Form = entity.Unknown
	}
	return array
}

// pointee lays out what a declared pointer leads to. cicc defines a struct only if the device's code needs its members or its size.
func (c *Code) pointee(d declaration) *entity.Layout {
	if d.toFunction {
		return nil
	}
	target := c.baseType(d, 0)
	if len(d.rows) > 0 && target.Form != entity.Unknown {
		target = ArrayOf(target, d.rows)
	}
	target = target.Innermost()
	if target == nil || target.Form == entity.Unknown && cmp.Or(target.Element, target).Position.File == "" {
		return nil
	}
	return target
}

// ArrayOf lays out an array. One of arrays is the same as one with more dimensions.
func ArrayOf(element *entity.Layout, bounds []uint64) *entity.Layout {
	array := &entity.Layout{Name: element.Name, Form: entity.Array, Bits: element.Bits, Align: element.Align, Element: element, Bounds: bounds}
	for _, bound := range bounds {
		array.Bits *= bound
		array.Name += fmt.Sprintf("[%d]", bound)
	}
	if element.Form == entity.Array {
		array.Element, array.Bounds = element.Element, slices.Concat(bounds, element.Bounds)
	}
	return array
}

// baseType lays out what a declaration's specifiers name.
func (c *Code) baseType(d declaration, depth int) *entity.Layout {
	if len(d.specifiers) == 0 || depth > maxDepth {
		return unknown("")
	}
	first, name := d.specifiers[0], d.specifiers[len(d.specifiers)-1]
	typedef, isTypedef := c.typedefs[name]
	switch {
	case d.definition.to > 0:
		return c.layOut(record{span: d.definition}, depth)
	case first == "enum":
		return cmp.Or(c.enumerations[name], unknown(name))
	case first == "struct" || first == "union":
		layout, known := c.layouts[name]
		if r, defined := c.records[name]; defined && !known {
			layout = c.layOut(r, depth)
		} else if !known {
			layout = cmp.Or(vector(name), unknown(name))
		}
		c.layouts[name] = layout
		return layout
	case isTypedef && name != "__nv_bool":
		aliased := c.readDeclaration(typedef)
		if aliased.align != 0 || aliased.params != nil || c.has(typedef, "__vector_size__") {
			return unknown(name)
		}
		return c.layoutOf(aliased, depth)
	}
	return cmp.Or(fundamental(strings.Join(d.specifiers, " ")), unknown(name))
}

func fundamental(name string) *entity.Layout {
	switch strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "unsigned "), "signed "), " int") {
	case "__nv_bool":
		return scalar("bool", entity.Integer, 8)
	case "char":
		return scalar(name, entity.Integer, 8)
	case "short":
		return scalar(name, entity.Integer, 16)
	case "int", "unsigned", "wchar_t":
		return scalar(name, entity.Integer, 32)
	case "long", "long long":
		return scalar(name, entity.Integer, 64)
	case "float":
		return scalar(name, entity.Float, 32)
	case "double":
		return scalar(name, entity.Float, 64)
	}
	return nil
}

// vector lays out a type such as float4 or dim3, which cicc takes from a header.
func vector(name string) *entity.Layout {
	stem := strings.TrimRight(name, "1234")
	if len(stem) != len(name)-1 {
		return nil
	}
	count := uint64(name[len(stem)] - '0')
	stem = strings.NewReplacer("dim", "unsigned int", "longlong", "long long").Replace(strings.TrimPrefix(stem, "u"))
	element := fundamental(stem)
	if element == nil {
		return nil
	}
	const maxAlignBits = 128
	layout := &entity.Layout{Name: name, Form: entity.Record, Bits: count * element.Bits, Align: element.Align}
	if count%2 == 0 {
		layout.Align = min(layout.Bits, maxAlignBits)
	}
	for i := range count {
		layout.Members = append(layout.Members, entity.Member{Name: "xyzw"[i : i+1], Offset: i * element.Bits, Bits: element.Bits, Type: element})
	}
	return layout
}

func roundUp(n, multiple uint64) uint64 { return (n + multiple - 1) / multiple * multiple }

// layOut places members by C's rules. An empty struct has no bytes there, and cicc adds members to make up for that.
func (c *Code) layOut(r record, depth int) *entity.Layout {
	brace := r.from
	for !c.tokens.Is(brace, "{") {
		brace++
	}
	whole := c.readDeclaration(span{c.tokens.Next(brace), r.to})
	symbol := c.tokens.Text(r.from + 1)
	layout := &entity.Layout{
		Name: spell.Symbol(symbol).Declared, Position: c.tokens.LastMarker(r.from), Form: entity.Record,
		Align: max(whole.align, 1) * byteBits,
	}
	layout.Closure = IsClosure(symbol)
	var next uint64
	for _, each := range c.split(c.inside(brace), ";") {
		d := c.readDeclaration(each)
		member := c.layoutOf(d, depth)
		if member.Form == entity.Unknown {
			layout.Form = entity.Unknown
		}
		align := member.Align
		if whole.packed || d.packed {
			align = byteBits
		}
		align = min(max(align, d.align*byteBits), cmp.Or(r.pack*byteBits, 1<<32))
		if c.tokens.Is(r.from, "union") {
			next = 0
		}
		offset, bits := roundUp(next, align), member.Bits
		if d.width > 0 && (align < member.Align || next%align+uint64(d.width) <= member.Bits) {
			offset = next
		}
		if d.width >= 0 {
			bits = uint64(d.width)
		}
		if d.width < 0 || d.name != "" {
			layout.Align = max(layout.Align, align)
			c.addMember(layout, d, entity.Member{Name: d.name, Position: c.tokens.LastMarker(each.from), Offset: offset, Bits: bits, Type: member})
		}
		next = offset + bits
		layout.Bits = max(layout.Bits, next)
	}
	layout.Bits = roundUp(layout.Bits, layout.Align)
	return layout
}

// addMember takes in the members of bases and of anonymous members, and leaves out what holds no data.
func (c *Code) addMember(layout *entity.Layout, d declaration, m entity.Member) {
	name, base, isBase := c.withoutBases(m.Name)
	// cicc's padding members are inherited too, so the base's name is cut off first.
	own := name[strings.LastIndexByte(name, ':')+1:]
	isPadding := strings.HasPrefix(own, "__dummy") || strings.HasPrefix(own, "__nv_no_debug_dummy")
	switch {
	case isPadding || IsVirtual(own):
	case layout.Closure && IsGenerated(name) && d.pointer && slices.Contains(d.specifiers, "void"):
		// This is room for the host's own copy of the lambda.
	case layout.Closure && IsGenerated(name):
		m.Name = "this"
		fallthrough
	case layout.Closure:
		layout.Members = append(layout.Members, Capture(m))
	case !HoldsData(m.Type):
	case isBase || m.Name == "":
		layout.Members = append(layout.Members, Flatten(m, isBase)...)
	default:
		m.Name, m.Base = name, base
		layout.Members = append(layout.Members, m)
	}
}

// Flatten returns the members of a base or of an anonymous member. Those of a base are named after it.
func Flatten(m entity.Member, isBase bool) []entity.Member {
	members := slices.Clone(m.Type.Members)
	for i := range members {
		members[i].Offset += m.Offset
		if isBase {
			members[i].Name, members[i].Base = inBase(m.Type.Name, members[i].Name), cmp.Or(members[i].Base, m.Type.Name)
		}
	}
	return members
}

// inBase leaves the base's scope out, as debug information does. Its template arguments stay:
// the bases of a tuple differ in nothing else.
func inBase(base, member string) string {
	if strings.Contains(member, "::") {
		return member
	}
	name, _, _ := strings.Cut(base, "<")
	return base[strings.LastIndexByte(name, ':')+1:] + "::" + member
}

// Capture returns a closure's member. One without data stays, since the host's are known by their order, but has no size.
func Capture(m entity.Member) entity.Member {
	if !HoldsData(m.Type) {
		m.Bits, m.Type = 0, &entity.Layout{Name: m.Type.Name, Form: entity.Record}
	}
	return m
}

// IsClosure reports whether cicc's name for a record is that of a lambda.
func IsClosure(symbol string) bool {
	return strings.Contains(symbol, "Ul") && strings.HasPrefix(spell.Symbol(symbol).Identifier, "{lambda")
}

// IsVirtual reports whether cicc's name for a member is that of a virtual base, or of a pointer to a virtual table.
func IsVirtual(member string) bool {
	mangled, isBase := strings.CutPrefix(member, "__v_")
	return member == "__vptr" || isBase && strings.IndexAny(mangled, "123456789NS") == 0
}

// IsGenerated reports whether cicc made a name up.
func IsGenerated(name string) bool {
	digits, found := strings.CutPrefix(name, "__T")
	return found && strings.Trim(digits, "0123456789") == ""
}

// HoldsData reports whether a type is more than empty classes.
func HoldsData(t *entity.Layout) bool {
	if t.Form == entity.Array {
		return t.Bits > 0 && HoldsData(t.Element)
	}
	return t.Form != entity.Record || slices.ContainsFunc(t.Members, func(m entity.Member) bool { return m.Bits > 0 })
}

// withoutBases reads the name "__b_BASE" of a base, and "__b_BASE_member" of a member whose base shares its padding.
func (c *Code) withoutBases(name string) (member, base string, isBase bool) {
	rest, isInherited := strings.CutPrefix(name, "__b_")
	if !isInherited {
		return name, "", false
	}
	for at := range len(rest) {
		if _, known := c.records["__SO__"+rest[:at]]; known && rest[at] == '_' {
			member, base, isBase = c.withoutBases(rest[at+1:])
			outer := spell.Symbol("_Z" + rest[:at]).Declared
			return inBase(outer, member), cmp.Or(base, outer), isBase
		}
	}
	return name, "", true
}
