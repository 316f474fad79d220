package bitstream

import (
	"errors"
	"slices"
)

// numberWidth is that of the chunks in which a record without an abbreviation holds each operand.
const numberWidth = 6

// Reorder writes the operands of a record that has no abbreviation in another order, in which they take the same room.
// The record ends at a bit that Reader.Bit gave.
func Reorder(data []byte, end uint64, operands []uint64) error {
	const more = 1 << (numberWidth - 1)
	var chunks []uint64
	for _, value := range operands {
		for ; value >= more; value /= more {
			chunks = append(chunks, value%more|more)
		}
		chunks = append(chunks, value)
	}
	size := numberWidth * uint64(len(chunks))
	if size > end || end > 8*uint64(len(data)) {
		return errCutShort
	}
	old := Reader{data: data, at: end - size}
	found := make([]uint64, len(operands))
	for i := range found {
		found[i] = old.number(numberWidth)
	}
	if slices.Sort(found); old.at != end || !slices.Equal(found, slices.Sorted(slices.Values(operands))) {
		return errors.New("the record is written in another form")
	}
	for bit := range size {
		at := end - size + bit
		data[at/8] = data[at/8]&^(1<<(at%8)) | byte(chunks[bit/numberWidth]>>(bit%numberWidth)&1)<<(at%8)
	}
	return nil
}
