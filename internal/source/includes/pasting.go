package includes

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/source/cpptext"
)

// ClockMacros returns the macros that tell the time.
func ClockMacros() []string { return []string{"__DATE__", "__TIME__", "__TIMESTAMP__"} }

// Fragments returns the parts of those names that stand where "##" could get them: as a whole argument, or beside that operator.
// In the text of MacroLines, the last word of a line counts too, and so do parts of the Operators, which work only in directives.
func (t Text) Fragments(isMacroLines bool) []string {
	pastedNames := strings.Join(ClockMacros(), " ")
	if isMacroLines {
		pastedNames += " " + strings.Join(Operators(), " ")
	}
	var isLetter [256]bool
	for _, c := range []byte(pastedNames) {
		isLetter[c] = c != ' '
	}
	var fragments []string
	text := string(t)
	for at := 0; at < len(text); at++ {
		// This loop sees every byte of every header, so it leaves most of them at the first test.
		if !isLetter[text[at]] {
			continue
		}
		start := at
		for at < len(text) && isLetter[text[at]] {
			at++
		}
		if at < len(text) && isInWord(text[at]) || start > 0 && isInWord(text[start-1]) {
			continue
		}
		word := text[start:at]
		if slices.Contains(fragments, word) || !strings.Contains(pastedNames, word) {
			continue
		}
		before, after := strings.TrimRight(text[:start], " \t\n\\"), strings.TrimLeft(text[at:], " \t")
		endsLine := isMacroLines && (strings.HasPrefix(after, "\n") || strings.HasPrefix(after, "//") || strings.HasPrefix(after, "/*"))
		after = strings.TrimLeft(after, " \t\n\\")
		isArgument := before != "" && after != "" && strings.ContainsAny(before[len(before)-1:], "(,") && strings.ContainsAny(after[:1], ",)")
		if isArgument || endsLine || strings.HasSuffix(before, "##") || strings.HasPrefix(after, "##") {
			fragments = append(fragments, strings.Clone(word))
		}
	}
	// Words such as "include" and "TIME" are common in comments and as parameters, so those few get a closer look.
	counts := t.hasToken
	if isMacroLines {
		counts = t.hasPiece
	}
	return slices.DeleteFunc(fragments, func(word string) bool { return len(strings.Trim(word, "_")) > 1 && !counts(word) })
}

func (t Text) hasToken(word string) bool {
	for token := range cpptext.Tokens(string(t)) {
		if token.Text == word {
			return true
		}
	}
	return false
}

// hasPiece reports whether a word is a token of a directive, and not the name or a parameter of its macro.
func (t Text) hasPiece(word string) bool {
	pieces := map[string]bool{}
	Definitions{t}.eachUse(word, func(_ int, d Directive) {
		// A part of a header's name is no piece.
		d.Operand = strings.ReplaceAll(d.Operand, word+"/", "")
		d.Pieces(append(Operators(), ClockMacros()...), pieces)
	})
	return pieces[word]
}

// Pieces adds to a set the words of a directive from which ## could build one of some operators. A macro's own
// name and its parameters are none, since other words replace them. Nor are the operators, whose uses Queries reads.
func (d Directive) Pieces(operators []string, set map[string]bool) {
	m := macro{body: d.Operand}
	if d.Keyword == "define" {
		m = parseMacro(d.Operand)
	}
	for t := range cpptext.Tokens(m.body) {
		isPart := slices.ContainsFunc(operators, func(operator string) bool { return strings.Contains(operator, t.Text) })
		if isPart && !set[t.Text] && !slices.Contains(operators, t.Text) && !m.hasParameter(t.Text) {
			set[t.Text] = true
		}
	}
}

// MayPaste reports whether several fragments make up one of the names. It allows only one single letter
// among them, since most programs have every letter as an argument somewhere.
func MayPaste(fragments, names []string) bool {
	var makes func(rest string, count, letters int) bool
	makes = func(rest string, count, letters int) bool {
		if rest == "" || letters > 1 {
			return count > 1 && letters <= 1
		}
		return slices.ContainsFunc(fragments, func(fragment string) bool {
			after, fits := strings.CutPrefix(rest, fragment)
			if len(fragment) == 1 && fragment != "_" {
				return fits && makes(after, count+1, letters+1)
			}
			return fits && makes(after, count+1, letters)
		})
	}
	return slices.ContainsFunc(names, func(name string) bool { return makes(name, 0, 0) })
}
