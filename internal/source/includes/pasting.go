package includes

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/source/cpptext"
)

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

// CanPaste reports whether some of the pieces make up a name.
func CanPaste(name string, pieces map[string]bool) bool {
	// reached is set at each length of the name's start that pieces make up.
	reached := make([]bool, len(name)+1)
	reached[0] = true
	for end := 1; end <= len(name); end++ {
		for start := range end {
			reached[end] = reached[end] || reached[start] && pieces[name[start:end]]
		}
	}
	return reached[len(name)]
}
