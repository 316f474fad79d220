package dwarftypes

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/entity"
)

const (
	byteBits    = 8
	pointerBits = 64

	// The encodings of base types that are not integers.
	encodingComplex = 3
	encodingFloat   = 4

	// opAddConstant is the one operation with which DWARF 2 gives a member's offset.
	opAddConstant = 0x23
)

// Layout returns the layout of the type at an offset. Debug information has no alignments, so Align is 0.
func (r *Reader) Layout(offset dwarf.Offset) *entity.Layout {
	if known := r.layouts[offset]; known != nil {
		return known
	}
	entry, children := r.Read(offset)
	layout := &entity.Layout{
		Name: typeName(NameOf(entry)), Position: r.Position(entry), Form: entity.Unknown,
		Bits: integer(entry, dwarf.AttrByteSize) * byteBits,
	}
	r.layouts[offset] = layout
	switch entry.Tag {
	case dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType:
		aliased := r.Layout(TypeOf(entry))
		aliased.Name, r.layouts[offset] = cmp.Or(aliased.Name, layout.Name), aliased
		return aliased
	case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType, dwarf.TagUnspecifiedType:
		layout.Name, layout.Form, layout.Bits = cicc.PointerName, entity.Integer, pointerBits
		layout.Pointee = func() *entity.Layout { return r.pointee(entry) }
	case dwarf.TagPtrToMemberType:
		layout.Name, layout.Form, layout.Bits = "a pointer to a member", entity.Integer, pointerBits
		if member, _ := r.Read(TypeOf(entry)); member.Tag == dwarf.TagSubroutineType {
			word := &entity.Layout{Name: cicc.PointerName, Form: entity.Integer, Bits: pointerBits}
			// cicc spells it as this record.
			layout.Form, layout.Bits = entity.Record, 2*pointerBits
			layout.Members = []entity.Member{{Name: "f", Bits: pointerBits, Type: word}, {Name: "d", Offset: pointerBits, Bits: pointerBits, Type: word}}
		}
	case dwarf.TagBaseType:
		if encoding := integer(entry, dwarf.AttrEncoding); encoding == encodingFloat {
			layout.Form = entity.Float
			r.narrowFloat(layout)
		} else if encoding != encodingComplex {
			layout.Form = entity.Integer
		}
	case dwarf.TagEnumerationType:
		layout.Form, layout.Enumeration = entity.Integer, enumerationOf(layout, children)
	case dwarf.TagArrayType:
		*layout = *cicc.ArrayOf(r.Layout(TypeOf(entry)), boundsOf(children))
		r.spaceElements(layout)
	case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
		if entry.Val(dwarf.AttrDeclaration) == nil {
			// cicc describes a class that it has not defined as one of no bytes.
			r.opaque[layout] = r.onlyPointedTo[NameOf(entry)] || r.generated != nil && layout.Bits == 0
			r.fillRecord(layout, entry, children)
		} else {
			r.Undescribed = layout.Name
		}
	default:
	}
	return layout
}

// pointee returns the layout of what a pointer leads to. It is nil for void, a function,
// a class that is only declared, and one that a device never looks into.
func (r *Reader) pointee(pointer *dwarf.Entry) *entity.Layout {
	target := r.Layout(TypeOf(pointer)).Innermost()
	if target == nil {
		return nil
	}
	if element := cmp.Or(target.Element, target); element.Form == entity.Unknown || r.opaque[element] {
		return nil
	}
	return target
}

// typeName demangles a name of cicc's. That calls a base "__SO__" and its mangled name if it leaves out its end padding.
func typeName(name string) string {
	if mangled, isBase := strings.CutPrefix(name, "__SO__"); isBase {
		name = "_Z" + mangled
	}
	return spell.Symbol(name).Declared
}

func enumerationOf(layout *entity.Layout, enumerators []*dwarf.Entry) *entity.Enumeration {
	e := &entity.Enumeration{Name: layout.Name, Position: layout.Position, Values: map[string]string{}}
	for _, enumerator := range enumerators {
		e.Values[spell.Symbol(NameOf(enumerator)).Identifier] = Signed(int64(integer(enumerator, dwarf.AttrConstValue)), layout.Bits)
	}
	return e
}

// Signed spells an enumerator's value. The compilers do not agree on which values have a sign, so each is taken for signed at its type's size.
func Signed(value int64, bits uint64) string {
	unused := pointerBits - min(bits, pointerBits)
	return strconv.FormatInt(value<<unused>>unused, 10)
}

func boundsOf(ranges []*dwarf.Entry) (bounds []uint64) {
	for _, r := range ranges {
		bound := integer(r, dwarf.AttrCount)
		if r.Val(dwarf.AttrUpperBound) != nil {
			bound = integer(r, dwarf.AttrUpperBound) + 1
		}
		bounds = append(bounds, bound)
	}
	return bounds
}

// field is a member or a base as debug information lists it.
type field struct {
	entity.Member
	entry *dwarf.Entry
}

func (r *Reader) fillRecord(layout *entity.Layout, entry *dwarf.Entry, children []*dwarf.Entry) {
	layout.Form = entity.Record
	layout.Closure = strings.HasPrefix(layout.Name, "__nv_dl_wrapper_t<") || strings.HasPrefix(layout.Name, "__nv_hdl_wrapper_t<") ||
		cicc.IsClosure(NameOf(entry))
	var fields []field
	for _, child := range children {
		if child.Tag == dwarf.TagMember && child.Val(dwarf.AttrDeclaration) == nil || child.Tag == dwarf.TagInheritance {
			fields = append(fields, field{r.Member(child), child})
		}
	}
	r.placeFields(layout, fields, entry.Tag == dwarf.TagUnionType)
	for _, f := range fields {
		// A pointer to a virtual table, and what that locates, mean nothing on the other side.
		isVirtual := f.entry.Val(dwarf.AttrVirtuality) != nil || !layout.Closure && f.entry.Val(dwarf.AttrArtificial) != nil ||
			r.generated != nil && cicc.IsVirtual(f.Name)
		isBase := f.entry.Tag == dwarf.TagInheritance || r.generated != nil && strings.HasPrefix(f.Name, "__b_")
		switch {
		case isVirtual:
		case layout.Closure:
			r.addCapture(layout, f)
		case !cicc.HoldsData(f.Type):
		case isBase || f.Name == "":
			layout.Members = append(layout.Members, cicc.Flatten(f.Member, isBase)...)
		default:
			layout.Members = append(layout.Members, f.Member)
		}
	}
}

// addCapture leaves out the pointer to the host's own copy of a lambda that runs on both sides.
// The host calls that "data". cicc gives it no name, and gives none to "this" either.
func (r *Reader) addCapture(closure *entity.Layout, f field) {
	declared, _ := r.Read(TypeOf(f.entry))
	pointee, _ := r.Read(TypeOf(declared))
	if r.generated == nil && f.Name == "data" || f.Name == "" && pointee.Tag == dwarf.TagUnspecifiedType {
		return
	}
	if strings.HasPrefix(f.Type.Name, "__nv_lambda_array_wrapper<") && len(f.Type.Members) == 1 {
		f.Type = f.Type.Members[0].Type
	}
	f.Name = cmp.Or(f.Name, "this")
	closure.Members = append(closure.Members, cicc.Capture(f.Member))
}

// Member reads the entry of a member or a base.
func (r *Reader) Member(entry *dwarf.Entry) entity.Member {
	m := entity.Member{Name: NameOf(entry), Position: r.Position(entry), Type: r.Layout(TypeOf(entry))}
	m.Bits = cmp.Or(integer(entry, dwarf.AttrBitSize), m.Type.Bits)
	bytes := integer(entry, dwarf.AttrDataMemberLoc)
	if expression, _ := entry.Val(dwarf.AttrDataMemberLoc).([]byte); len(expression) > 1 && expression[0] == opAddConstant {
		bytes, _ = binary.Uvarint(expression[1:])
	}
	m.Offset = bytes*byteBits + integer(entry, dwarf.AttrDataBitOffset)
	if entry.Val(dwarf.AttrBitOffset) != nil {
		// This older attribute counts from the most significant bit of the field's storage.
		m.Offset += cmp.Or(integer(entry, dwarf.AttrByteSize)*byteBits, m.Type.Bits) - integer(entry, dwarf.AttrBitOffset) - m.Bits
	}
	return m
}
