package sycl

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/model/entity"
)

const (
	pointerBits = 64
	// maxNesting ends the search through arrays of a local class that holds another of its name.
	maxNesting = 32
	// maxPointerDepth ends the search through pointers, which a list or a tree would make endless.
	maxPointerDepth = 3
)

// spell writes a type as both sides would.
func spell(typeName string) string {
	return strings.NewReplacer("class ", "", "struct ", "", "union ", "", "enum ", "", "__global ", "", "> >", ">>").Replace(typeName)
}

func (r *record) isRecord() bool {
	keyword, _, _ := strings.Cut(r.typeName, " ")
	return (keyword == "struct" || keyword == "class" || keyword == "union") && !strings.ContainsAny(r.typeName[len(r.typeName)-1:], "*&]") &&
		(len(r.members) > 0 || r.isEmpty)
}

func (r *record) isClosure() bool { return strings.HasPrefix(r.typeName, "class (lambda at ") }

func (r *record) isIn(namespace string) bool {
	_, name, _ := strings.Cut(r.typeName, " ")
	return strings.HasPrefix(name, namespace+"::")
}

// holdsUserType reports whether a record is or has a closure or a class that the libraries do not define.
func (r *record) holdsUserType() bool {
	isLibrary := r.isIn("sycl") || r.isIn("std") || r.isIn("__gnu_cxx")
	return r.isRecord() && !isLibrary || slices.ContainsFunc(r.members, (*record).holdsUserType)
}

// layout describes a member's type.
func (d dump) layout(r *record, nesting int) *entity.Layout {
	l := &entity.Layout{Name: spell(r.typeName), Form: entity.Unknown}
	switch {
	case !r.isRecord():
		return d.leaf(r.typeName, nesting)
	case r.isIn("sycl") && !r.holdsUserType():
		// An accessor and its kin have other members on each side, and the runtime translates them.
		if whole := parseRecord(d[r.typeName]); whole != nil {
			l.Bits = whole.bits
		}
		if l.Bits > 0 && l.SmallFloat() != "" {
			l.Form = entity.Float
		}
		return l
	}
	l.Form, l.Closure = entity.Record, r.isClosure()
	if places := closuresIn(r.typeName); l.Closure && len(places) > 0 {
		l.Position = places[0].Position
	}
	d.addMembers(l, r, r.offset, "", nesting)
	for _, m := range l.Members {
		// A dump gives no size to a record inside another. Its padding shows in the offsets of what follows.
		l.Bits = max(l.Bits, m.Offset+m.Bits)
	}
	return l
}

// addMembers adds the data of a record, of its bases and of its anonymous members.
func (d dump) addMembers(l *entity.Layout, r *record, start uint64, prefix string, nesting int) {
	for _, member := range r.members {
		switch {
		case member.isEmpty || member.width == 0:
		case member.isBase && (!member.isIn("sycl") || member.holdsUserType()):
			base, _, _ := strings.Cut(spell(member.typeName), "<")
			d.addMembers(l, member, start, base[strings.LastIndexByte(base, ':')+1:]+"::", nesting)
		case member.name == "" && !member.isBase && !l.Closure && member.isRecord():
			d.addMembers(l, member, start, prefix, nesting)
		default:
			m := entity.Member{Name: prefix + cmp.Or(member.name, "this"), Offset: member.offset - start, Type: d.layout(member, nesting)}
			m.Bits = m.Type.Bits
			if member.width > 0 {
				m.Bits = uint64(member.width)
			}
			l.Members = append(l.Members, m)
		}
	}
}

// leaf describes a type of which a dump gives only the name. One that is not built in, such as an enumeration, gets no size: see sizes.go.
func (d dump) leaf(typeName string, nesting int) *entity.Layout {
	l := &entity.Layout{Name: spell(typeName), Form: entity.Unknown}
	bare := strings.TrimSpace(strings.NewReplacer("const ", "", "volatile ", "", "*const", "*", "*volatile", "*", "*__restrict", "*").Replace(typeName))
	if element, bounds := cutBounds(bare); len(bounds) > 0 && !strings.HasSuffix(element, ")") {
		l.Element = d.leaf(element, nesting)
		if whole := parseRecord(d[element]); whole != nil && nesting < maxNesting {
			l.Element = d.layout(whole, nesting+1)
			l.Element.Bits = whole.bits
		}
		l.Form, l.Bounds, l.Bits = entity.Array, bounds, l.Element.Bits
		for _, bound := range bounds {
			l.Bits *= bound
		}
		return l
	}
	if strings.HasSuffix(bare, "*") && !strings.HasSuffix(bare, "::*") || strings.HasSuffix(bare, "&") {
		l.Form, l.Bits = entity.Integer, pointerBits
		// The text is taken now, since a later local class may have the same name.
		if block := d[strings.TrimSpace(strings.TrimPrefix(bare[:len(bare)-1], "__global "))]; block != "" && nesting < maxPointerDepth {
			l.Pointee = sync.OnceValue(func() *entity.Layout { return d.pointee(block, nesting+1) })
		}
		return l
	}
	switch strings.TrimPrefix(strings.TrimPrefix(bare, "unsigned "), "signed ") {
	case "_Bool", "bool", "char", "char8_t":
		l.Form, l.Bits = entity.Integer, 8
	case "short", "char16_t":
		l.Form, l.Bits = entity.Integer, 16
	case "int", "wchar_t", "char32_t":
		l.Form, l.Bits = entity.Integer, 32
	case "long", "long long":
		l.Form, l.Bits = entity.Integer, 64
	case "_Float16", "__bf16":
		l.Form, l.Bits = entity.Float, 16
	case "float":
		l.Form, l.Bits = entity.Float, 32
	case "double":
		l.Form, l.Bits = entity.Float, 64
	}
	return l
}

// pointee describes the class behind a pointer. It returns nil for one of the libraries'.
func (d dump) pointee(block string, nesting int) *entity.Layout {
	whole := parseRecord(block)
	if whole == nil || whole.isIn("sycl") || !whole.holdsUserType() {
		return nil
	}
	l := d.layout(whole, nesting)
	l.Bits = whole.bits
	return l
}

// cutBounds splits "int[2][3]".
func cutBounds(typeName string) (element string, bounds []uint64) {
	for strings.HasSuffix(typeName, "]") {
		open := strings.LastIndexByte(typeName, '[')
		if open < 0 {
			break
		}
		typeName, bounds = typeName[:open], slices.Insert(bounds, 0, number(typeName[open+1:len(typeName)-1]))
	}
	return strings.TrimSpace(typeName), bounds
}
