package cpptext

import (
	"bufio"
	"cmp"
	"slices"

	"github.com/twincc/twincc/internal/spill"
)

// Edit puts Text in place of some bytes, or of none.
type Edit struct {
	Offset, Length int
	Text           string
}

// Apply returns a text with edits. It keeps the order of those at one offset, and drops those that overlap another.
func Apply(text string, edits []Edit) string {
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.Offset-b.Offset, min(a.Length, 1)-min(b.Length, 1)) })
	return spill.AsString(spill.Build(len(text), func(w *bufio.Writer) {
		copied := 0
		for _, e := range edits {
			if e.Offset >= copied {
				_, _ = w.WriteString(text[copied:e.Offset])
				_, _ = w.WriteString(e.Text)
				copied = e.Offset + e.Length
			}
		}
		_, _ = w.WriteString(text[copied:])
	}))
}
