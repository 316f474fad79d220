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
	// declared is the front end's size, and size the code generator's.
	declared, size uint64
	// align is that of the most aligned number in it. The code generator ignores alignas, and pads instead.
	align uint64
}

func (r *Reader) generatedOf(t *entity.Layout) generatedType {
	if g, known := r.generated[t]; known {
		return g
	}
	return generatedType{t.Bits, t.Bits, max(t.Bits, byteBits)}
}

// narrowFloat gives a long double of cicc's the size that the code generator gives it.
func (r *Reader) narrowFloat(number *entity.Layout) {
	const doubleBits = 64
	if r.generated != nil && number.Bits > doubleBits && strings.Contains(number.Name, "double") {
		r.generated[number] = generatedType{number.Bits, doubleBits, doubleBits}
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
	r.generated[array] = generatedType{count * element.declared, count * element.size, element.align}
	array.Caveat = array.Element.Caveat
	if count > 1 && element.size != array.Element.Bits {
		padded := *array.Element
		padded.Bits = element.size
		r.generated[&padded] = element
		array.Element, array.Bits, array.Caveat = &padded, count*element.size, paddingCaveat
	}
}

// placeFields moves the fields of a record of cicc's to where the code generator puts them.
// The record keeps the front end's size unless some byte of data has moved.
func (r *Reader) placeFields(record *entity.Layout, fields []field, isUnion bool) {
	if r.generated == nil {
		return
	}
	whole := generatedType{record.Bits, record.Bits, byteBits}
	// These are where the data so far ends, for the front end and for the code generator, and where the last field ends.
	var declaredEnd, end, lastEnd uint64
	for i := range fields {
		f, g := &fields[i], r.generatedOf(fields[i].Type)
		if f.Bits != f.Type.Bits {
			g = generatedType{f.Bits, f.Bits, 1}
		}
		whole.align = max(whole.align, g.align)
		if isUnion {
			whole.size = max(whole.size, g.size)
			// An alternative such as max_align_t is there only to align the others.
			if f.Type.Caveat == longDoubleCaveat {
				f.Type = &entity.Layout{Form: entity.Record}
			}
			continue
		}
		record.Caveat, lastEnd = cmp.Or(record.Caveat, f.Type.Caveat), f.Offset+g.declared
		if !cicc.HoldsData(f.Type) && f.Offset < declaredEnd {
			continue
		}
		if end != declaredEnd {
			moved := roundUp(end, g.align)
			if roundUp(declaredEnd, g.align) != f.Offset {
				moved = roundUp(end+f.Offset-declaredEnd, g.align)
			}
			if moved != f.Offset && cicc.HoldsData(f.Type) {
				record.Caveat = cmp.Or(record.Caveat, paddingCaveat)
			}
			f.Offset = moved
		}
		declaredEnd, end = lastEnd, f.Offset+g.size
	}
	if end != lastEnd && lastEnd <= record.Bits {
		whole.size = roundUp(end+record.Bits-lastEnd, whole.align)
	}
	r.generated[record] = whole
	if record.Caveat != "" {
		record.Bits = whole.size
	}
}
