package cpptext

import (
	"iter"
	"slices"
	"sync"

	"github.com/twincc/twincc/internal/model/entity"
)

// Kind says what a site defines.
type Kind int

// The kinds of site. A Class may be a union or an enumeration, and a Static is a static variable in a function.
const (
	Lambda Kind = iota
	Class
	Static
)

// Site is a definition, at an exact place in one side's preprocessed text.
type Site struct {
	Kind Kind
	// Name is that of a class, or of the typedef that names it.
	Name string
	// Index is the site's place in Sites.All.
	Index int
	// Line is the line whose output holds the site. Its file is an absolute path.
	Line entity.Position
	// Parent is the lambda or local class around the site, or nil.
	Parent *Site
	// Declaration is the outermost function or variable that holds it, or the one that defines a class outside functions.
	Declaration *Declaration
	// Counted is set if clang may tell what the site defines from its neighbours by a number.
	Counted bool
	// Conditional is set if an "if constexpr" inside the parent can discard the site.
	Conditional bool
	// MayExpand is set if the site is in a statement that may expand a pack.
	MayExpand bool

	// Contents is a hash of the site's tokens. Meaning adds the local declarations that they mention.
	Contents, Meaning uint64
	// Signature is a hash of a lambda's parameters.
	Signature uint64
	// Role is a hash of the statement up to the site, without the arguments of calls: it says what a lambda is given to.
	// If that is a variable, Variable is its name and Use is the role of its first mention. Otherwise Use is Role.
	Role, Use uint64
	Variable  string

	// First and Last are the indexes of its first and its last token.
	First, Last int
	// These are the indexes of the body's brace, of a class's name, and of the brace of the block around the site.
	body, name, block int
}

// Sites are the sites of one side, in the order of its text.
type Sites struct {
	All []*Site

	*Code
	// locals are the declarations inside functions.
	locals []*Declaration
	// byLine gives the sites in the output of a line, and joined the earlier lines whose output may hold a line's.
	byLine map[entity.Position][]*Site
	joined map[entity.Position][]entity.Position
	// words lists the indexes of each identifier, once they are needed.
	words map[string][]int
	// readings is filled for a file when OwnBranch first needs it, which several goroutines may call.
	readings map[string]*reading
	mutex    sync.Mutex
}

// Sites scans the given files and those that lead to them. A file with no name stands for all that are not system headers.
func (p *Preprocessed) Sites(files ...string) *Sites {
	wanted, userFiles := p.inclusionsOf(files), slices.Contains(files, "")
	c := &Code{Stream{text: p.text}, p}
	for _, r := range p.regions {
		// What is included between braces may be part of a function.
		if wanted[r.inclusion] || len(c.unclosed) > 0 || userFiles && !r.file.system {
			c.addText(r.Start, r.End)
		}
	}
	return c.Sites(c.Declarations())
}

// Sites scans some of the code's declarations.
func (c *Code) Sites(declarations iter.Seq[*Declaration]) *Sites {
	s := &Sites{Code: c, byLine: map[entity.Position][]*Site{}, readings: map[string]*reading{}}
	scan(s, declarations)
	s.indexLines()
	return s
}

func (p *Preprocessed) inclusionsOf(files []string) map[*inclusion]bool {
	inclusions := map[*inclusion]bool{}
	for _, file := range files {
		for _, index := range p.byFile[absolute(file)] {
			for in := p.pieces[index].inclusion; in != nil && !inclusions[in]; in = in.parent {
				inclusions[in] = true
			}
		}
	}
	return inclusions
}

// maxJoinedLines bounds the lines that one piece is taken to cover, since #line can jump any distance.
const maxJoinedLines = 2000

// lastLine returns the last source line that a piece may cover: the one before the next piece's.
func (p *Preprocessed) lastLine(index int) int {
	piece := p.pieces[index]
	for _, later := range p.pieces[index+1:] {
		switch {
		case later.position() == piece.position():
		case later.file.path == piece.file.path && later.line > piece.line:
			return min(later.line-1, piece.line+maxJoinedLines)
		default:
			return piece.line
		}
	}
	return piece.line
}

// indexLines lists each site under the lines of its head, since debug information gives a class the line of its name.
func (s *Sites) indexLines() {
	lastLines := map[entity.Position]int{}
	for _, site := range s.All {
		var head []int
		for token := site.First; token <= max(site.First, site.name); token++ {
			head = append(head, s.pieceOf(token))
		}
		for _, index := range slices.Compact(head) {
			at := s.source.pieces[index].position()
			if _, known := lastLines[at]; !known {
				lastLines[at] = s.source.lastLine(index)
			}
			s.byLine[at] = append(s.byLine[at], site)
		}
	}
	// The lines after a piece's own refer to its list, so that a long macro with many sites costs their sum.
	s.joined = map[entity.Position][]entity.Position{}
	for at, last := range lastLines {
		for line := at.Line + 1; line <= last; line++ {
			later := entity.Position{File: at.File, Line: line}
			s.joined[later] = append(s.joined[later], at)
		}
	}
}

// At lists the sites that debug information may mean by a place.
func (s *Sites) At(place entity.Place) []*Site {
	line := entity.Position{File: absolute(place.File), Line: place.Line}
	anchor := s.source.Anchor(line)
	var found []*Site
	for _, at := range append([]entity.Position{anchor}, s.joined[line]...) {
		for _, site := range s.byLine[at] {
			if s.defines(site, place) {
				found = append(found, site)
			}
		}
	}
	slices.SortFunc(found, func(a, b *Site) int { return a.Index - b.Index })
	return slices.Compact(found)
}

// defines compares the kind and the name of a site with those of a place.
// Debug information does not tell a closure from a class without a name.
func (s *Sites) defines(site *Site, place entity.Place) bool {
	switch {
	case site.Kind == Static:
		return false
	case site.Kind == Lambda:
		return place.Closure
	case place.Name != "":
		return site.Name == place.Name
	}
	return !s.IsIdentifier(site.name) && place.Closure == s.Is(site.First, "class")
}

// IsAlone reports whether no other site shares a site's line.
func (s *Sites) IsAlone(site *Site) bool { return len(s.byLine[site.Line]) == 1 }

// FirstOnLine returns the first site that shares a site's line.
func (s *Sites) FirstOnLine(site *Site) *Site { return s.byLine[site.Line][0] }

// Words returns the names and literals in a site.
func (s *Sites) Words(site *Site) []string {
	return slices.DeleteFunc(s.Texts(site.First, site.Last+1), func(text string) bool { return !isWord(text) })
}

// IsWord reports whether a token is a name or a literal.
func (s *Stream) IsWord(i int) bool { return isWord(s.Text(i)) }

func isWord(text string) bool {
	return text != "" && (isWordByte(text[0]) || text[0] == '"' || text[0] == '\'')
}

// AtBodyStart returns an edit that puts a statement first in a lambda's body.
func (s *Sites) AtBodyStart(site *Site, statement string) Edit {
	return Edit{Offset: s.Token(site.body).End(), Text: statement}
}

// HasAttribute reports whether a site is a lambda with an attribute, such as "device", after its captures.
func (s *Sites) HasAttribute(site *Site, name string) bool {
	attributes, _ := s.lambdaAttributes(site.First)
	return site.Kind == Lambda && slices.Contains(attributes, name)
}
