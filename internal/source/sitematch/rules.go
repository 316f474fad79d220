package sitematch

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// key is what two sites must have in common to be matched by one rule. Each rule fills some of it.
type key struct {
	// declaration is filled from functionOf for every rule that does not set inAnyFunction.
	declaration     *cpptext.Declaration
	inAnyFunction   bool
	kind            cpptext.Kind
	at              entity.Position
	function, names string
	parent, after   int
	tokens, role    uint64
}

// rules lists them, strongest first.
func (m *Matching) rules() []rule {
	return slices.Concat([]rule{
		{onLine(m.sameContext), m.pairInOrder},
		{m.sameCodeAndRole, m.pairInOrder},
		{m.sameCode, m.pairInOrder},
		{onLine(m.sameSelector), m.pairByWords},
		{m.sameTokens, m.pairInOrder},
		{m.sameRole, m.pairByWords},
		{m.writtenAlone, m.pairInOrder},
		{m.inFunction(m.sameContext), m.pairInOrder},
		{m.sameCodeElsewhere, m.pairInOrder},
		{m.inFunction(m.sameSelector), m.pairByWords},
	}, m.placeRules(), []rule{
		{m.inBranches(func(s *cpptext.Site) uint64 { return s.Role }), m.pairInOrder},
		{m.inBranches(func(s *cpptext.Site) uint64 { return s.Use }), m.pairInOrder},
		{m.sameVariable, m.pairInOrder},
		{m.sameCodeInAnyRole, m.pairInOrder},
		{m.sameCodeInAnyFunction, m.pairInOrder},
	})
}

// keyFunc gives a site its key, unless the rule does not apply to it.
type keyFunc func(*side, *cpptext.Site) (key, bool)

// onLine narrows a rule to the sites of one line.
func onLine(keyOf keyFunc) keyFunc {
	return func(v *side, s *cpptext.Site) (key, bool) {
		k, applies := keyOf(v, s)
		k.at = s.Line
		return k, applies
	}
}

// inFunction narrows a rule to the sites of one function, lambda or local class.
func (m *Matching) inFunction(keyOf keyFunc) keyFunc {
	return func(v *side, s *cpptext.Site) (key, bool) {
		k, applies := keyOf(v, s)
		k.function, k.parent = s.Declaration.Function, m.parentOf(s)
		return k, applies
	}
}

// These rules match sites on one line.

func (m *Matching) sameCodeAndRole(_ *side, s *cpptext.Site) (key, bool) {
	return key{at: s.Line, tokens: s.Meaning, role: s.Role}, true
}

func (m *Matching) sameCode(_ *side, s *cpptext.Site) (key, bool) {
	return key{at: s.Line, tokens: s.Meaning}, true
}

// sameTokens allows for a local declaration that the site mentions, and that depends on the pass.
func (m *Matching) sameTokens(_ *side, s *cpptext.Site) (key, bool) {
	return key{at: s.Line, after: m.lastOnLine[s], tokens: s.Contents}, true
}

func (m *Matching) sameRole(_ *side, s *cpptext.Site) (key, bool) {
	return key{kind: s.Kind, at: s.Line, parent: m.parentOf(s), after: m.lastOnLine[s], role: s.Role}, true
}

// writtenAlone is for a site that is written out in the source, whatever macros make of the text around it.
func (m *Matching) writtenAlone(v *side, s *cpptext.Site) (key, bool) {
	return key{kind: s.Kind, at: s.Line}, v.text.IsAlone(s) && m.files.SitesOn(s.Line) == 1
}

// These rules match sites on different lines of one function.

func (m *Matching) functionKey(s *cpptext.Site) key {
	return key{kind: s.Kind, function: s.Declaration.Function, parent: m.parentOf(s)}
}

func (m *Matching) sameCodeElsewhere(_ *side, s *cpptext.Site) (key, bool) {
	k := m.functionKey(s)
	k.tokens, k.role = s.Meaning, s.Role
	return k, true
}

// inBranches finds the deliberate pairs: sites in the branches of one #if that have the same role.
func (m *Matching) inBranches(role func(*cpptext.Site) uint64) keyFunc {
	return func(v *side, s *cpptext.Site) (key, bool) {
		branch := v.text.OwnBranch(s, v.other.text, m.files)
		if branch == nil {
			return key{}, false
		}
		k := m.functionKey(s)
		k.at, k.role = branch.If, role(s)
		return k, true
	}
}

// sameVariable is for a variable or class that each side defines under an #if of its own, for code that both see.
func (m *Matching) sameVariable(_ *side, s *cpptext.Site) (key, bool) {
	k := m.functionKey(s)
	k.role, k.tokens = s.Role, s.Use
	return k, s.Variable != "" || s.Name != ""
}

// sameCodeInAnyRole is for a lambda that one side passes on at once, and the other keeps in a variable or gives to another function.
// Whatever they are given to, the two do the same.
func (m *Matching) sameCodeInAnyRole(_ *side, s *cpptext.Site) (key, bool) {
	k := m.functionKey(s)
	k.tokens = s.Meaning
	return k, s.Kind == cpptext.Lambda
}

// sameCodeInAnyFunction is for text in which the scanner has not found where the functions start and end.
func (m *Matching) sameCodeInAnyFunction(_ *side, s *cpptext.Site) (key, bool) {
	return key{inAnyFunction: true, at: s.Line, tokens: s.Meaning}, true
}

// placeRules match the lambdas of a function that both sides have. They allow for template arguments and local declarations that depend on the pass.
func (m *Matching) placeRules() []rule {
	sharedLines := map[*cpptext.Declaration][]entity.Position{}
	forLambdas := func(keyOf keyFunc) keyFunc {
		return m.inFunction(func(v *side, s *cpptext.Site) (key, bool) {
			if s.Kind != cpptext.Lambda || m.functions[s.Declaration] == nil {
				return key{}, false
			}
			return keyOf(v, s)
		})
	}
	// The function has just one lambda with these tokens, wherever it stands.
	uniqueTokens := func(v *side, s *cpptext.Site) (key, bool) {
		return key{tokens: s.Contents, names: v.namesBefore(s)}, v.copies[s] == nil
	}
	// The lambdas stand on one line, as the arguments of a macro do, and in like statements.
	sameStatement := func(v *side, s *cpptext.Site) (key, bool) {
		return key{at: s.Line, after: m.lastOnLine[s], names: v.namesBefore(s)}, true
	}
	// The lambdas follow the same line and the same matched lambda, as in "#ifdef A … #endif #ifndef A … #endif".
	place := func(v *side, s *cpptext.Site) key {
		d := s.Declaration
		if sharedLines[d] == nil {
			sharedLines[d] = v.lastSharedLines(d, m.functions[d])
		}
		return key{at: sharedLines[d][s.First-d.First], after: m.lastMatched[s]}
	}
	samePlace := func(v *side, s *cpptext.Site) (key, bool) {
		k := place(v, s)
		k.names = v.namesBefore(s)
		return k, true
	}
	// One of them is kept in a variable first.
	samePlaceAndUse := func(v *side, s *cpptext.Site) (key, bool) {
		k := place(v, s)
		k.role = s.Use
		return k, s.Use != s.Role || s.Variable == ""
	}
	return []rule{
		{forLambdas(uniqueTokens), m.pairInOrder},
		{forLambdas(sameStatement), m.pairByWords},
		{forLambdas(samePlace), m.assuming(m.pairOrFlag)},
		{forLambdas(samePlaceAndUse), m.assuming(m.pairInOrder)},
	}
}

// namesBefore returns the identifiers in the statement before a site, such as "auto f" or "apply n", but no template arguments.
func (v *side) namesBefore(s *cpptext.Site) string {
	start := s.First
	for start > 0 && !v.text.Is(start-1, ";", "{", "}") {
		start--
	}
	var names []string
	for at := start; at < s.First; at++ {
		if v.text.Is(at, "<") {
			at = v.text.SkipAngles(at) - 1
		} else if v.text.IsIdentifier(at) {
			names = append(names, v.text.Text(at))
		}
	}
	return strings.Join(names, " ")
}

// lastSharedLines returns, for each token of a function, the last line up to it on which the other side's function has
// tokens too. Other functions do not count, since #line can give them the same lines.
func (v *side) lastSharedLines(function, partner *cpptext.Declaration) []entity.Position {
	shared := map[entity.Position]bool{}
	for at := partner.First; at < partner.End; at++ {
		shared[v.other.text.Position(at)] = true
	}
	lines := make([]entity.Position, function.End-function.First)
	for i := range lines {
		if line := v.text.Position(function.First + i); shared[line] {
			lines[i] = line
		} else if i > 0 {
			lines[i] = lines[i-1]
		}
	}
	return lines
}
