package hostside

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// Lambda is an extended lambda in the C++ that cudafe++ wrote, where its tag stands before its body.
type Lambda struct {
	cicc.Tag
	// After is the line of the last statement or declaration that starts before it.
	After entity.Position
	// Label is the number that LabelStatement put into its body, or -1.
	Label int
	// Captures are the names of what it captures.
	Captures []string
}

const labelStem = "__twincc_label_"

// LabelStatement returns a statement that does nothing, and that cudafe++ copies to its output.
func LabelStatement(label int) string { return fmt.Sprintf(" typedef int %s%d; ", labelStem, label) }

// Lambdas lists the extended lambdas of a text, in its order.
func Lambdas(text string) []Lambda {
	// A second copy of a tag makes an object of it.
	tags := slices.DeleteFunc(cicc.Tags(text), func(t cicc.Tag) bool { return strings.HasPrefix(strings.TrimSpace(text[t.End():]), "{}") })
	if len(tags) == 0 {
		return nil
	}
	lambdas, regions := make([]Lambda, len(tags)), cpptext.Regions(text)
	for i, tag := range tags {
		for len(regions) > 1 && regions[0].End <= tag.Offset {
			regions = regions[1:]
		}
		end := len(text)
		if i+1 < len(tags) {
			end = max(tags[i+1].Offset, tag.End())
		}
		rest := text[tag.End():end]
		lambdas[i] = Lambda{tag, entity.Position{File: regions[0].File(), Line: regions[0].Line()}, numberAfter(rest, labelStem), capturedBy(rest)}
	}
	return lambdas
}

// numberAfter returns the number after the first occurrence of a prefix, or -1.
func numberAfter(text, prefix string) int {
	_, rest, _ := strings.Cut(text, prefix)
	number, err := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
	if err != nil {
		return -1
	}
	return number
}

// A tag names a function, which may be overloaded, and only the host compiler knows which one that is. So twincc passes
// each tag through this template, together with the index of its lambda. The object then has a symbol with both.
const (
	markName     = "__twincc_lambda_mark"
	markTemplate = "template <int, class Tag> struct " + markName + " { typedef Tag type; __attribute__((used)) static void emit() {} };\n"
)

// MarkLambdas makes the host compiler emit a symbol for each instance of each lambda that Lambdas lists. ReadMarks reads those.
func MarkLambdas(text string) string {
	var edits []cpptext.Edit
	for i, l := range Lambdas(text) {
		edits = append(edits, cpptext.Edit{Offset: l.Offset, Length: len(l.Source), Text: marked(i, l.Tag)})
	}
	if edits == nil {
		return text
	}
	return cpptext.Apply(text, append(edits, cpptext.Edit{Text: markTemplate}))
}

func marked(index int, tag cicc.Tag) string {
	return fmt.Sprintf("typename ::%s<%d, %s >::type", markName, index, tag.Source)
}

// MarkTag returns a declaration to put after a marked text. It adds the symbol that a tag would have if it were that of a lambda.
func MarkTag(index int, tag cicc.Tag) string {
	return fmt.Sprintf("static_assert(sizeof(%s *) > 0, \"\");\n", marked(index, tag))
}

// ReadMarks returns the indexes of the lambdas that each tag was marked with, by the key that package spell gives the tag.
func ReadMarks(symbols []string) map[string][]int {
	marks := map[string][]int{}
	for _, symbol := range symbols {
		if !strings.Contains(symbol, markName) {
			continue
		}
		name := spell.Symbol(symbol)
		if index := numberAfter(name.Declared, markName+"<"); index >= 0 && len(name.Lambdas) > 0 {
			key := name.Lambdas[len(name.Lambdas)-1].Key
			marks[key] = append(marks[key], index)
		}
	}
	return marks
}

// capturedBy reads the decltype of each capture from the arguments of a wrapper template that follow its tag.
func capturedBy(arguments string) []string {
	// They may go over several lines, with markers between. The lambda follows them.
	arguments, _, _ = strings.Cut(arguments, "\n#if 0\n")
	arguments, _, _ = strings.Cut(arguments, "::__nv_hdl_create_wrapper(")
	names := []string{}
	angles, parentheses := 1, 0
	wanted := false
	for t := range cpptext.Tokens(string(RelevantPart(arguments, false))) {
		switch {
		case t.Text == "(":
			parentheses++
		case t.Text == ")":
			parentheses--
		case t.Text == "<" && parentheses == 0:
			angles++
		case t.Text == ">" && parentheses == 0:
			angles--
		case t.Text == "decltype" && parentheses == 0:
			wanted = true
		case wanted && t.Text != "*":
			names, wanted = append(names, t.Text), false
		}
		if angles == 0 {
			break
		}
	}
	return names
}
