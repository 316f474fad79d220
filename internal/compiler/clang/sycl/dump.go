package sycl

import (
	"strconv"
	"strings"
)

const (
	byteBits    = 8
	dumpHeading = "*** Dumping AST Record Layout\n"
)

// record is a line of a layout dump, with the lines indented under it.
type record struct {
	// offset counts bits from the start of the outermost record.
	offset uint64
	// width is that of a bit field, or -1.
	width           int
	typeName, name  string
	isBase, isEmpty bool
	members         []*record
	// bits and align are known for the outermost record alone.
	bits, align uint64
}

// dump is what -fdump-record-layouts has printed so far: the latest text for each type.
type dump map[string]string

// eachRecord calls visit with the text of each layout in turn, and the name of its type.
func eachRecord(text string, visit func(typeName, block string)) {
	for {
		_, rest, found := strings.Cut(text, dumpHeading)
		if !found {
			return
		}
		block, after, _ := strings.Cut(rest, "\n\n")
		// Clang prints the library's inline namespace only once a name would be ambiguous without it, which can begin in mid-file.
		block = strings.ReplaceAll(block, "sycl::_V1::", "sycl::")
		first, _, _ := strings.Cut(block, "\n")
		_, typeName, _ := strings.Cut(first, "| ")
		visit(strings.TrimSuffix(typeName, " (empty)"), block)
		text = after
	}
}

// parseRecord reads one layout. It returns nil if that has no lines.
func parseRecord(block string) *record {
	var path []*record
	for line := range strings.Lines(block) {
		place, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "| ")
		place = strings.TrimSpace(place)
		if place == "" && len(path) > 0 {
			path[0].readTotals(text)
			continue
		}
		depth := (len(text) - len(strings.TrimLeft(text, " "))) / 2
		if depth > len(path) || depth == 0 && len(path) > 0 {
			continue
		}
		r := newRecord(place, text[2*depth:], depth > 0)
		if depth > 0 {
			path[depth-1].members = append(path[depth-1].members, r)
		}
		path = append(path[:depth], r)
	}
	if len(path) == 0 {
		return nil
	}
	return path[0]
}

// newRecord reads a line such as "32:3-6 | int b" or "8 | struct B (base) (empty)".
func newRecord(place, text string, isMember bool) *record {
	r := &record{width: -1}
	bytes, bits, isBitField := strings.Cut(place, ":")
	r.offset = number(bytes) * byteBits
	if first, last, _ := strings.Cut(bits, "-"); isBitField && first == "" {
		r.width = 0
	} else if isBitField {
		r.offset, r.width = r.offset+number(first), int(number(last)-number(first))+1
	}
	text, r.isEmpty = strings.CutSuffix(text, " (empty)")
	for _, mark := range []string{" (base)", " (primary base)", " (virtual base)", " (primary virtual base)"} {
		if rest, ok := strings.CutSuffix(text, mark); ok {
			text, r.isBase = rest, true
		}
	}
	r.typeName = text
	if space := strings.LastIndexByte(text, ' '); isMember && !r.isBase && space >= 0 {
		r.typeName, r.name = text[:space], text[space+1:]
	}
	return r
}

func (r *record) readTotals(text string) {
	for field := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune("[], ", c) }) {
		switch key, value, _ := strings.Cut(field, "="); key {
		case "sizeof":
			r.bits = number(value) * byteBits
		case "align":
			r.align = number(value) * byteBits
		}
	}
}

func number(digits string) uint64 {
	n, _ := strconv.ParseUint(digits, 10, 48)
	return n
}
