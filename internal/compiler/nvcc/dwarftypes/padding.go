package dwarftypes

import (
	"cmp"
	"strings"

	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/model/entity"
)

// cicc's debug information has the offsets of its front end. Its code generator lays each record out again, as members
// and padding, and counts the padding at the end from the member that was declared last. Given
//
//	struct Span { int *data; [[no_unique_address]] Empty extent; };
//
// that member is at offset 0, so 7 bytes follow the pointer and Span has 16 bytes, not 8. Whatever comes after
// a Span moves. This file repeats that reckoning, and Device checks the result against the sizes in the PTX.
//
// It also makes a long double a double, and leaves no gap where the front end has 16 bytes for it.

const (
	paddingCaveat = "nvcc pads a class on the GPU if its last member is empty and [[no_unique_address]], which moves what follows " +
		"the class; declare that member first, or put the class last"
	longDoubleCaveat = "a long double is a double on the GPU; declare it as one"
)

// generatedType is what the code generator makes of a type, in bits.
type generatedType struct {
	// declared is the type in the front end, and actual in the code generator.
	declared, actual extent
}

// extent is a size, and the alignment of the most aligned number in it. The code generator ignores alignas, and pads instead.
type extent struct{ size, align uint64 }

func (e extent) times(count uint64) extent { return extent{e.size * count, e.align} }

func (r *Reader) generatedOf(t *entity.Layout) generatedType {
	if g, known := r.generated[t]; known {
		return g
	}
	number := extent{t.Bits, max(t.Bits, byteBits)}
	return generatedType{number, number}
}

// narrowFloat gives a long double of cicc's the size that the code generator gives it.
func (r *Reader) narrowFloat(number *entity.Layout) {
	const doubleBits = 64
	if r.generated != nil && number.Bits > doubleBits && strings.Contains(number.Name, "double") {
		r.generated[number] = generatedType{extent{number.Bits, number.Bits}, extent{doubleBits, doubleBits}}
		number.Bits, number.Caveat = doubleBits, longDoubleCaveat
	}
}

func roundUp(n, multiple uint64) uint64 { return (n + multiple - 1) / multiple * multiple }

// spaceElements gives an array of cicc's the distance that the code generator keeps between its elements.
func (r *Reader) spaceElements(array *entity.Layout) {
	if r.generated == nil {
		return
	}
	element, count := r.generatedOf(array.Element), uint64(1)
	for _, bound := range array.Bounds {
		count *= bound
	}
	r.generated[array] = generatedType{element.declared.times(count), element.actual.times(count)}
	array.Caveat = array.Element.Caveat
	if count > 1 && element.actual.size != array.Element.Bits {
		padded := *array.Element
		padded.Bits = element.actual.size
		r.generated[&padded] = element
		array.Element, array.Bits, array.Caveat = &padded, count*element.actual.size, paddingCaveat
	}
}

// placeFields moves the fields of a record of cicc's to where the code generator puts them.
// The record keeps the front end's size unless some byte of data has moved.
func (r *Reader) placeFields(record *entity.Layout, fields []field, isUnion bool) {
	if r.generated == nil {
		return
	}
	whole := generatedType{extent{record.Bits, byteBits}, extent{record.Bits, byteBits}}
	// These are where the data so far ends, for the front end and for the code generator, and where the last field ends.
	var declaredEnd, end, lastEnd uint64
	for i := range fields {
		f, g := &fields[i], r.generatedOf(fields[i].Type)
		if f.Bits != f.Type.Bits {
			g = generatedType{extent{f.Bits, 1}, extent{f.Bits, 1}}
		}
		whole.declared.align, whole.actual.align = max(whole.declared.align, g.declared.align), max(whole.actual.align, g.actual.align)
		if isUnion {
			whole.actual.size = max(whole.actual.size, g.actual.size)
			// An alternative such as max_align_t is there only to align the others.
			if f.Type.Caveat == longDoubleCaveat {
				f.Type = &entity.Layout{Form: entity.Record}
			}
			continue
		}
		record.Caveat, lastEnd = cmp.Or(record.Caveat, f.Type.Caveat), f.Offset+g.declared.size
		if !cicc.HoldsData(f.Type) && f.Offset < declaredEnd {
			continue
		}
		if end != declaredEnd || g.actual.align != g.declared.align {
			moved := roundUp(end, g.actual.align)
			if roundUp(declaredEnd, g.declared.align) != f.Offset {
				moved = roundUp(end+f.Offset-declaredEnd, g.actual.align)
			}
			if moved != f.Offset && cicc.HoldsData(f.Type) {
				record.Caveat = cmp.Or(record.Caveat, paddingCaveat)
			}
			f.Offset = moved
		}
		declaredEnd, end = lastEnd, f.Offset+g.actual.size
	}
	if end != lastEnd && lastEnd <= record.Bits {
		whole.actual.size = roundUp(end+record.Bits-lastEnd, whole.actual.align)
	}
	r.generated[record] = whole
	if record.Caveat != "" {
		record.Bits = whole.actual.size
	}
}
