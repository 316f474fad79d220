package cpptext

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/entity"
)

// Site is a token that may begin a lambda, class or enumeration.
type Site struct {
	// Contents are its tokens through the end of its body, as far as they are on the line.
	Contents string
	// Rank counts the earlier tokens on the line for which MayBeSite holds.
	Rank int

	offset, piece int
}

// MayBeSite reports whether a token could begin a type's definition, whatever is around it.
func MayBeSite(token string) bool {
	return token == "[" || token == "struct" || token == "class" || token == "union" || token == "enum"
}

// Sites lists the sites in the output of one source line.
func (p *Preprocessed) Sites(at entity.Position) []Site {
	var tokens []Token
	var pieces []int
	for _, index := range p.between(at.File, at.Line, at.Line) {
		for t := range p.tokensOf(index) {
			tokens, pieces = append(tokens, t), append(pieces, index)
		}
	}
	var sites []Site
	rank := 0
	for i, t := range tokens {
		if !MayBeSite(t.Text) {
			continue
		}
		if i == 0 || !continuesExpression(tokens[i-1], t) {
			sites = append(sites, Site{contents(tokens[i:]), rank, t.Offset, pieces[i]})
		}
		rank++
	}
	return sites
}

// continuesExpression rules out subscripts, and the second word of "enum class".
func continuesExpression(before, t Token) bool {
	if t.Text != "[" {
		return before.Text == "enum"
	}
	keywords := []string{"return", "co_return", "co_yield", "co_await", "else", "do", "throw", "not", "and", "or"}
	return before.Text == "]" || before.IsIdentifier() && !slices.Contains(keywords, before.Text)
}

func contents(tokens []Token) string {
	var b strings.Builder
	depth := 0
	for _, t := range tokens {
		b.WriteString(t.Text + " ")
		switch t.Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth < 0 || depth == 0 && (t.Text == "}" || t.Text == ";") {
			break
		}
	}
	return b.String()
}

// siteFile is the file name under which Explode puts the sites.
const siteFile = "<twincc-site>"

// Explode returns the text with each of the sites on a line of its own, so that
// line numbers in debug information tell them apart. SiteAt reads such a position.
func (p *Preprocessed) Explode(sites []Site) string {
	order := make([]int, len(sites))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(sites[a].offset, sites[b].offset) })
	var b strings.Builder
	copied := 0
	for n, i := range order {
		site := sites[i]
		b.WriteString(p.text[copied:site.offset] + "\n# " + strconv.Itoa(i+1) + " " + strconv.Quote(siteFile) + "\n")
		copied = site.offset
		if n+1 == len(order) || sites[order[n+1]].piece != site.piece {
			piece := p.pieces[site.piece]
			fmt.Fprintf(&b, "%s# %d %s\n", p.text[copied:piece.end], piece.line+1, piece.file.marker)
			copied = piece.end
		}
	}
	return b.String() + p.text[copied:]
}

// SiteAt returns the index of the site at a position in exploded text.
func SiteAt(at entity.Position) (int, bool) {
	return at.Line - 1, strings.HasSuffix(at.File, siteFile) && at.Line > 0
}

// Spellings reads clang's -dump-tokens. For each token of a source line for
// which MayBeSite holds, it returns where the token was written: in which macro or argument.
func Spellings(dump string, at entity.Position) []string {
	var spellings []string
	wanted := absolute(at.File)
	for line := range strings.Lines(dump) {
		_, rest, _ := strings.Cut(line, " '")
		token, rest, _ := strings.Cut(rest, "'\t")
		if !MayBeSite(token) {
			continue
		}
		_, location, _ := strings.Cut(rest, "Loc=<")
		expansion, spelling, _ := strings.Cut(strings.TrimRight(location, ">\n"), " <Spelling=")
		fileAndLine := expansion[:max(strings.LastIndexByte(expansion, ':'), 0)]
		if file, ok := strings.CutSuffix(fileAndLine, ":"+strconv.Itoa(at.Line)); ok && absolute(file) == wanted {
			spellings = append(spellings, cmp.Or(spelling, expansion))
		}
	}
	return spellings
}
