package includes

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/source/cpptext"
)

// Operators returns the preprocessor's own operators that ask whether a file exists.
func Operators() []string { return []string{"__has_include", "__has_include_next", "__has_embed"} }

// Queries are the uses of one such operator. An #include of a missing file fails,
// but a query for one is merely false, so only the text shows that the answer depends on it.
type Queries struct {
	Names []Name
	// Wrappers are the macros that pass a parameter on to the operator, and so are operators too.
	Wrappers []string
	// Expanded are the words in Names that the preprocessor would replace if they were macros.
	Expanded []string
	// Indirect is set if Names may not be all, as for __has_include(MACRO). The others then stand in some other directive.
	Indirect bool
	// Operands are the texts that stand in the place of a name, such as MACRO.
	Operands []string
	// Computed is set if a name may be put together from parts, as by __has_include(#name), and so stand nowhere.
	Computed bool
}

// Add reads the uses of an operator, or of a wrapper, in one directive.
func (q *Queries) Add(d Directive, operator string) {
	if !strings.Contains(d.Operand, operator) {
		return
	}
	var within macro
	if d.Keyword == "define" {
		within = parseMacro(d.Operand)
	}
	last, beforeLast := d.Keyword, ""
	for t := range cpptext.Tokens(d.Operand) {
		onlyNamesIt := last == "define" || last == "defined" || last == "(" && beforeLast == "defined"
		if t.Text == operator && !onlyNamesIt {
			q.addUse(d.Operand[t.End():], within, !slices.Contains(Operators(), operator))
		}
		last, beforeLast = t.Text, last
	}
}

// addUse reads the "(operand)" that a text begins with.
func (q *Queries) addUse(text string, within macro, isWrapper bool) {
	operand, opens := strings.CutPrefix(skipBlanks(text), "(")
	closes := func(rest string) bool { return opens && strings.HasPrefix(skipBlanks(rest), ")") }
	if word, rest := cutWord(operand); closes(rest) && within.hasParameter(word) {
		q.Wrappers = append(q.Wrappers, within.name)
		return
	}
	if !opens && within.name != "" && within.parameters == "" && !strings.Contains(within.body, "(") {
		// The macro is another name for the operator.
		q.Wrappers, q.Indirect = append(q.Wrappers, within.name), true
		return
	}
	name, rest, isName := CutName(operand)
	if !isName || !closes(rest) {
		operand, _, _ = strings.Cut(operand, ")")
		q.Operands = append(q.Operands, operand)
	}
	if !isName {
		q.Indirect, q.Computed = true, q.Computed || opens && strings.ContainsAny(operand, "(#")
		return
	}
	inMacro := within.name != ""
	q.Names = append(q.Names, name)
	// A quoted name in a macro is sought beside whichever file uses the macro.
	q.Indirect = q.Indirect || !closes(rest) || name.Quoted && inMacro
	if name.Quoted || !inMacro && !isWrapper {
		return
	}
	for _, word := range identifiers(name.Path) {
		q.Expanded = append(q.Expanded, word)
		q.Computed = q.Computed || within.hasParameter(word) || strings.Contains(name.Path, "#")
	}
}

func identifiers(text string) []string {
	var words []string
	for t := range cpptext.Tokens(text) {
		if t.IsIdentifier() {
			words = append(words, t.Text)
		}
	}
	return words
}
