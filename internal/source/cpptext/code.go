package cpptext

import (
	"hash/maphash"
	"sort"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/spill"
)

// Code is the tokens of some regions of a preprocessed text, with their positions.
type Code struct {
	Stream
	source *Preprocessed
}

// ReadCode reads the regions of a text that it is told to keep, and costs nearly nothing for the others.
// It numbers lines as a compiler does that is given the text.
func ReadCode(text string, regions []*Region, keep func(*Region) bool) *Code {
	p := index(text, regions, keep, true)
	size := 0
	for _, r := range p.regions {
		size += r.End - r.Start
	}
	c := &Code{Stream{text: text, tokens: make([]storedToken, 0, size/bytesPerToken)}, p}
	for _, r := range p.regions {
		c.addText(r.Start, r.End)
	}
	c.tokens = spill.Slice(c.tokens)
	return c
}

// pieceOf returns the index of the piece that holds a token.
func (c *Code) pieceOf(token int) int {
	offset, pieces := c.Token(token).Offset, c.source.pieces
	return max(sort.Search(len(pieces), func(i int) bool { return pieces[i].start > offset })-1, 0)
}

// Position returns the line of a token, in a file that is named as the line markers name it.
func (c *Code) Position(token int) entity.Position {
	piece := c.source.pieces[c.pieceOf(token)]
	return entity.Position{File: piece.file.name, Line: piece.line}
}

// LastMarker returns the position in the last line marker before a token, or none for an index outside the tokens.
// It is for generated code that has a marker wherever the source line changes, and may make several lines of one.
func (c *Code) LastMarker(token int) entity.Position {
	if token < 0 || token >= c.Len() {
		return entity.Position{}
	}
	region := c.source.pieces[c.pieceOf(token)].Region
	return entity.Position{File: region.file.name, Line: region.line}
}

// Digest is equal for two passes that have the same tokens on the same lines, in whatever order they include their files.
// It holds only within one process.
func (c *Code) Digest() uint64 {
	defer spill.Release()
	var sum uint64
	var line maphash.Hash
	line.SetSeed(seed)
	var current entity.Position
	token := 0
	for _, piece := range c.source.pieces {
		for ; token < c.Len() && int(c.tokens[token].start) < piece.end; token++ {
			// gcc breaks a line into pieces where a system header's macro is expanded.
			if at := piece.position(); at != current {
				sum, current = sum+line.Sum64(), at
				line.Reset()
				maphash.WriteComparable(&line, at)
			}
			line.WriteString(c.Text(token))
			line.WriteByte(' ')
		}
	}
	return sum + line.Sum64()
}
