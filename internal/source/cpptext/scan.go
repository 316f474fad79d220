package cpptext

import (
	"hash/maphash"
	"iter"
	"slices"
)

// level is what a pair of brackets holds.
type level int

const (
	outsideFunctions level = iota
	inClass
	inBlock
	inExpression
)

// context is what the scanner knows of the text around a token.
type context struct {
	level level
	// local is set inside a function or lambda, and conditional under an "if constexpr" of the innermost.
	local, conditional bool
	parent             *Site
	// block indexes the brace of the innermost block.
	block int
	// role is a hash of the statement so far: see Site.Role.
	role  uint64
	depth int
}

// maxNesting is far beyond what clang parses. Deeper text is not scanned.
const maxNesting = 4096

// scanner reads the statements and expressions of a declaration, and records the sites in them.
type scanner struct {
	*Sites
	declaration *Declaration
	// inScope holds the local declaration of each name, and shadowed what to restore at the end of a block.
	inScope  map[string]local
	shadowed []shadow
}

// local is a name that is declared in a function.
type local struct {
	// meaning is a hash of its declaration, and of the local declarations that that mentions.
	meaning uint64
	// lambda is the initializer of a variable, until the variable is first mentioned.
	lambda *Site
}

type shadow struct {
	name string
	was  local
}

// Hashes are compared only within one process.
var seed = maphash.MakeSeed()

func mix(hash uint64, text string) uint64 { return combine(hash, maphash.String(seed, text)) }

func combine(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

func scan(sites *Sites, declarations iter.Seq[*Declaration]) {
	s := scanner{Sites: sites, inScope: map[string]local{}}
	for s.declaration = range declarations {
		s.statements(s.declaration.First, s.declaration.End, context{})
	}
	// A class's members are scanned after the variables that its declaration goes on to define.
	slices.SortStableFunc(s.All, func(a, b *Site) int { return a.First - b.First })
	for i, site := range s.All {
		site.Index = i
	}
}

// statements scans the declarations or statements between two indexes.
func (s *scanner) statements(from, to int, c context) {
	outer := len(s.shadowed)
	for from < to {
		from = s.statement(from, to, c)
	}
	for _, each := range slices.Backward(s.shadowed[outer:]) {
		s.inScope[each.name] = each.was
	}
	s.shadowed = s.shadowed[:outer]
}

// statement returns the index after the one that starts at from. An "if" goes on through its "else".
func (s *scanner) statement(from, to int, c context) int {
	c.role = 0
	firstSite, declared, at := len(s.All), -1, from
	for ended := false; !ended && at < to; {
		start := at
		switch {
		case s.Is(at, "template") && s.Is(at+1, "<") && !c.local:
			at = s.SkipAngles(at + 1)
			continue
		case s.Is(at, "if") && s.Is(at+1, "constexpr", "consteval", "!"):
			c.conditional = true
		case s.Is(at, "static") && c.level == inBlock:
			s.addStatic(at, c)
		case declared < 0 && c.level == inBlock && s.isDeclared(at):
			declared = at
		}
		var isBlock bool
		at, isBlock = s.step(at, &c, from)
		ended = (s.Is(start, ";") || isBlock) && !s.Is(at, "else", "catch")
		if s.Is(at, "else") {
			c.role = 0
		}
	}
	if c.local && s.mayExpand(from, at) {
		for _, site := range s.All[firstSite:] {
			site.MayExpand = true
		}
	}
	if declared >= 0 {
		s.declare(declared, from, at, s.All[firstSite:])
	}
	return at
}

// mayExpand looks for an ellipsis in a statement, outside the blocks in it.
func (s *scanner) mayExpand(from, to int) bool {
	for at := from; at < to; at++ {
		if s.holdsStatements(at) {
			at = s.Partner(at)
		} else if s.Is(at, ".") && s.Is(at+1, ".") {
			return true
		}
	}
	return false
}

// isDeclared reports whether an identifier stands as the name in a declaration does.
func (s *scanner) isDeclared(i int) bool {
	afterType := s.followsOperand(i) || s.Is(i-1, "*", "&", "}") && !s.Is(i-2, ";", "{", "}", ")") || s.Is(i-1, ">") && !s.Is(i-2, "-")
	return s.IsIdentifier(i) && afterType && s.Is(i+1, "=", ";", "{", "[", "(") && !takesOperand(s.Text(i)) && !s.Is(i-1, "if")
}

func (s *scanner) declare(nameIndex, from, to int, sites []*Site) {
	name := s.Text(nameIndex)
	s.locals = append(s.locals, &Declaration{First: from, End: to, Names: []int{nameIndex}})
	_, meaning := s.hash(from, to)
	declared := local{meaning: meaning}
	if len(sites) > 0 && sites[0].Variable == name {
		declared.lambda = sites[0]
	}
	s.shadowed = append(s.shadowed, shadow{name, s.inScope[name]})
	s.inScope[name] = declared
}

// hash returns a hash of some tokens, and one that also covers the local declarations which they mention.
func (s *scanner) hash(from, to int) (contents, meaning uint64) {
	for at := from; at < to; at++ {
		contents = mix(contents, s.Text(at))
		if declared := s.inScope[s.Text(at)].meaning; declared != 0 {
			meaning = combine(meaning, declared)
		}
	}
	return contents, combine(contents, meaning)
}

// step scans one token, or a definition or pair of brackets that starts there. It returns
// the index after that, and whether it was a block. The statement or argument starts at from.
func (s *scanner) step(at int, c *context, from int) (next int, isBlock bool) {
	inner := *c
	inner.depth++
	if inner.depth > maxNesting {
		return s.Next(at), false
	}
	if body, ok := s.LambdaBody(at); ok {
		s.addLambda(at, body, inner)
		return s.Next(body), false
	}
	if name, body, ok := s.classHead(at); ok {
		s.addClass(at, name, body, inner, from)
		c.role = mix(c.role, s.Text(name))
		return s.Next(body), false
	}
	switch {
	case s.Is(at, "<") && s.Is(at+1, "<") && s.Is(at+2, "<"):
		// How a kernel is launched is no part of the role of its arguments.
		defer func(role uint64) { c.role = role }(c.role)
		for ; !s.endsPhrase(at) && (!s.Is(at, ">") || !s.Is(at+1, "(")); at++ {
			if !s.Is(at, "<") {
				at, _ = s.step(at, &inner, at)
				at--
			}
		}
		return at, false
	case !s.opens(at):
		s.mention(at, c)
	case s.Is(at, "{") && s.opensBlock(from, at, *c):
		inner.level, inner.local, inner.block = inBlock, true, at
		s.statements(at+1, s.Partner(at), inner)
		// In a constructor, the braces may have been a member's initializer.
		return s.Next(at), c.level != inExpression && (c.level == inBlock || !s.Is(s.Next(at), ",", "{"))
	default:
		s.arguments(at, inner)
	}
	return s.Next(at), false
}

// mention adds a token to the role. At the first use of a variable that holds a lambda, it records the role there.
func (s *scanner) mention(at int, c *context) {
	text := s.Text(at)
	if declared := s.inScope[text]; declared.lambda != nil && !s.Is(at-1, ")") {
		declared.lambda.Use, s.inScope[text] = c.role, local{meaning: declared.meaning}
	}
	if text == "=" && s.IsIdentifier(at-1) {
		// What a variable is declared as is no part of the role of its initializer.
		c.role = mix(0, s.Text(at-1))
	}
	c.role = mix(c.role, text)
}

// opensBlock tells a block from a list of initializers.
func (s *scanner) opensBlock(from, brace int, c context) bool {
	switch c.level {
	case inExpression:
		return c.local && s.Is(brace-1, "(") && s.holdsStatements(brace)
	case inBlock:
		return brace == from || s.Is(brace-1, ")", "]", "else", "do", "try", ":", "consteval") && !s.Is(s.Next(brace), ";") ||
			s.holdsStatements(brace)
	}
	return (c.local || s.declaration.Function != "") && !s.Is(brace-1, "=") || s.holdsStatements(brace)
}

// arguments scans what is in a pair of brackets that is no block.
func (s *scanner) arguments(open int, c context) {
	c.level = inExpression
	role := mix(c.role, s.Text(open))
	c.role = role
	for at, from := open+1, open+1; at < s.Partner(open); {
		if s.Is(at, ",") {
			role = mix(role, ",")
			c.role, at, from = role, at+1, at+1
		} else {
			at, _ = s.step(at, &c, from)
		}
	}
}

func (s *scanner) add(kind Kind, first, last int, c context) *Site {
	site := &Site{
		Kind: kind, Line: s.source.pieces[s.pieceOf(first)].position(),
		Parent: c.parent, Declaration: s.declaration, Counted: true, Conditional: c.conditional,
		First: first, Last: last, block: c.block,
	}
	// Without line markers, equal lines of two sides have nothing to do with each other.
	if site.Line.File == "" {
		site.Line.Line = 0
	}
	site.Contents, site.Meaning = s.hash(first, last+1)
	s.All = append(s.All, site)
	return site
}

func (s *scanner) addLambda(first, body int, c context) {
	site := s.add(Lambda, first, s.Partner(body), c)
	site.body, site.Role, site.Use = body, c.role, c.role
	if s.Is(first-1, "=") && s.IsIdentifier(first-2) {
		site.Variable = s.Text(first - 2)
	}
	parameters := s.skipAttributes(s.Next(first))
	end := parameters
	if s.Is(end, "<") {
		end = s.SkipAngles(end)
	}
	if s.Is(end, "(") {
		end = s.Next(end)
	}
	_, site.Signature = s.hash(parameters, end)
	s.arguments(first, c)
	c.parent, c.conditional = site, false
	for at := s.Next(first); at < body; at = s.Next(at) {
		if s.opens(at) {
			s.arguments(at, c)
		}
	}
	c.level, c.local, c.block = inBlock, true, body
	s.statements(body+1, site.Last, c)
}

func (s *scanner) addClass(first, name, body int, c context, from int) {
	site := s.add(Class, first, s.Partner(body), c)
	site.name, site.body = name, body
	declarator := s.skipAttributes(s.Next(body))
	switch {
	case s.IsIdentifier(name):
		site.Name = s.Text(name)
	case s.Is(from, "typedef") && s.IsIdentifier(declarator):
		site.Name = s.Text(declarator)
	case s.Is(from, "using"):
		site.Name = s.Text(from + 1)
	}
	// The members of a class that declares nothing are those of the scope around it.
	isAnonymous := site.Name == "" && s.Is(declarator, ";") && !s.Is(first, "enum")
	site.Counted = !isAnonymous && (site.Name == "" || c.local && c.level != inClass)
	site.Role = mix(0, site.Name)
	if site.Name == "" {
		site.Role = mix(0, s.Text(declarator))
	}
	site.Use = site.Role
	if c.local {
		c.parent, c.conditional = site, false
	}
	// Outside functions, a class's members are declarations of their own.
	if body != s.declaration.Body {
		c.level = inClass
		s.statements(body+1, site.Last, c)
	}
}

func (s *scanner) addStatic(first int, c context) {
	site := s.add(Static, first, max(first, s.statementEnd(first)-1), c)
	for site.name = first; site.name < site.Last && !s.isDeclared(site.name); {
		site.name = min(s.Next(site.name), site.Last)
	}
	site.Role = mix(0, s.Text(site.name))
	site.Use = site.Role
}
