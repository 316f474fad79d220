package includes

import (
	"slices"
	"strings"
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
	var isWord, isLetter [256]bool
	for c := range isWord {
		isWord[c], isLetter[c] = isInWord(byte(c)), strings.IndexByte(pastedNames, byte(c)) >= 0
	}
	var fragments []string
	text := string(t)
	for at := 0; at < len(text); at++ {
		start, mayBePart := at, true
		for ; at < len(text) && isWord[text[at]]; at++ {
			mayBePart = mayBePart && isLetter[text[at]]
		}
		word := text[start:at]
		if word == "" || !mayBePart || !strings.Contains(pastedNames, word) || slices.Contains(fragments, word) {
			continue
		}
		before, after := strings.TrimRight(text[:start], " \t\n\\"), strings.TrimLeft(text[at:], " \t")
		endsLine := isMacroLines && (strings.HasPrefix(after, "\n") || strings.HasPrefix(after, "/"))
		after = strings.TrimLeft(after, " \t\n\\")
		isArgument := before != "" && after != "" && strings.ContainsAny(before[len(before)-1:], "(,") && strings.ContainsAny(after[:1], ",)")
		if isArgument || endsLine || strings.HasSuffix(before, "##") || strings.HasPrefix(after, "##") {
			fragments = append(fragments, strings.Clone(word))
		}
	}
	return fragments
}

// MayPaste reports whether several fragments make up one of the names. Unlike CanPaste it allows only one single letter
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
