package preamble

import (
	"slices"

	"github.com/twincc/twincc/internal/source/cpptext"
)

// headerCode is the preprocessed text of a preamble, read as far as its declarations.
type headerCode struct {
	*cpptext.Code
	declarations []*cpptext.Declaration
	regions      []*cpptext.Region
}

func readHeaderCode(text string) *headerCode {
	regions := cpptext.Regions(text)
	code := cpptext.ReadCode(text, regions, func(*cpptext.Region) bool { return true })
	return &headerCode{code, slices.Collect(code.Declarations()), regions}
}

// isOwn reports whether a declaration is outside the system headers.
func (h *headerCode) isOwn(d *cpptext.Declaration) bool {
	offset := h.Token(d.First).Offset
	at, _ := slices.BinarySearchFunc(h.regions, offset+1, func(r *cpptext.Region, end int) int { return r.End - end })
	return !h.regions[min(at, len(h.regions)-1)].IsSystem()
}

// isTemplate reports whether a declaration is sure to be a template, or a member of one. An explicit specialization is none.
func (h *headerCode) isTemplate(d *cpptext.Declaration) bool {
	if d.Has("template") {
		return h.Is(d.First, "template") && h.Is(d.First+1, "<") && !h.Is(d.First+2, ">")
	}
	if d.Scope == nil || !d.Scope.Class {
		return false
	}
	at, _ := slices.BinarySearchFunc(h.declarations, d.First, func(other *cpptext.Declaration, first int) int { return other.First - first })
	for at > 0 && h.declarations[at].Scope != d.Scope.Outer {
		at--
	}
	return h.declarations[at].First < d.First && h.isTemplate(h.declarations[at])
}

// classOf returns the name of the class that a function is declared in or qualified with, or "".
func classOf(d *cpptext.Declaration) string {
	switch {
	case len(d.Qualifiers) > 0:
		return d.Qualifiers[len(d.Qualifiers)-1]
	case d.Scope != nil && d.Scope.Class:
		return d.Scope.Name
	}
	return ""
}
