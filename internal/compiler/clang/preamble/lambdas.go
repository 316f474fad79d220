package preamble

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action/reason"
	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// Clang numbers the lambdas at namespace scope within their namespace, and counts from the start again after a precompiled header.
// Those in a class, a function, a template or an inline variable are numbered within that.

// hasOuterLambda reports whether the headers have a lambda that is numbered within its namespace.
func (h *headerCode) hasOuterLambda() bool {
	for _, d := range h.declarations {
		if d.Scope != nil && d.Scope.Class || d.Has("template", "inline") {
			continue
		}
		for at := d.First; at < d.End; at++ {
			if at == d.Body && at > 0 {
				at = h.Partner(at)
			} else if _, isLambda := h.LambdaBody(at); isLambda {
				return true
			}
		}
	}
	return false
}

// renumbered gives a reason if a lambda that follows the headers may have another number than it should.
// A closure that full debug information does not describe is in no symbol, so its number does not matter.
func (p *frontEnd) renumbered(pre *preamble, module *llvmir.Module, beyond []string) reason.Reason {
	if !pre.Lost.HasOuterLambda {
		return reason.Reason{}
	}
	for node := range module.Nodes("DICompositeType") {
		scope := node.Ref("scope")
		if node.Text("tag") != "DW_TAG_class_type" || node.Text("name") != "" || scope != nil && scope.Kind() != "DINamespace" && scope.Kind() != "DIFile" {
			continue
		}
		// A closure in a function that this side does not emit has no scope either.
		name := node.Ref("file").Text("filename")
		mayBeOuter := func(path string) bool {
			return filepath.Base(path) == filepath.Base(name) && !isInFunction(p.files.Read(path), node.Int("line"))
		}
		if name == "" || slices.ContainsFunc(beyond, mayBeOuter) {
			return differs("the source and its headers each have a lambda at namespace scope, and clang would number them otherwise")
		}
	}
	return reason.Reason{}
}

// isInFunction reports whether a line of a source lies in the body of a function, and holds no other declaration.
func isInFunction(text string, line int) bool {
	start, end := 0, 0
	for ; line > 0; line-- {
		content, _, _ := strings.Cut(text[min(end, len(text)):], "\n")
		start, end = end, end+len(content)+1
	}
	s, inside := cpptext.NewStream(text), false
	for d := range s.Declarations() {
		isClass := d.Function == "" && d.Body > 0
		if isClass || s.Token(d.End-1).Offset < start || s.Token(d.First).Offset >= end {
			continue
		}
		if d.Body == 0 || s.Token(d.Body).Offset >= end {
			return false
		}
		inside = true
	}
	return inside
}
