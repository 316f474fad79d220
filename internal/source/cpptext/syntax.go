package cpptext

import (
	"slices"
	"strings"
)

// This file recognizes single constructs, such as a template's arguments or a lambda, from their tokens.

// endsPhrase reports whether no declaration or expression goes on past a token.
func (s *Stream) endsPhrase(i int) bool { return s.Is(i, "", ";", ")", "]", "}") }

// holdsStatements reports whether a token is a brace that cannot be around a list of initializers.
func (s *Stream) holdsStatements(i int) bool { return s.Is(i, "{") && s.Is(s.Partner(i)-1, ";") }

// continuesAfter reports whether a declaration goes on after a pair of braces, as it does after "a{1}" in
// "S() : a{1}, b{2} {}". After a function's body the next declaration starts.
func (s *Stream) continuesAfter(brace int) bool {
	next := s.Next(brace)
	isOperator := s.Is(next, "and", "or", "xor", "not_eq", "bitand", "bitor")
	return isOperator || !s.endsPhrase(next) && !s.IsIdentifier(next) && !s.Is(next, "[", "~", ":")
}

// takesOperand reports whether the parentheses after a word belong to it, and are no parameter list.
func takesOperand(word string) bool {
	switch word {
	case "__attribute__", "__attribute", "__declspec", "alignas", "decltype", "__decltype", "typeof", "__typeof", "__typeof__",
		"asm", "__asm", "__asm__", "requires", "explicit":
		return true
	}
	return false
}

func (s *Stream) skipAttributes(i int) int {
	for {
		switch {
		case s.Is(i, "__attribute__", "__attribute", "alignas", "__declspec"):
			i = s.Next(i + 1)
		case s.Is(i, "[") && s.Is(i+1, "["):
			i = s.Next(i)
		default:
			return i
		}
	}
}

// attributesAt appends the names in the "__attribute__((a, b(1)))" that starts at an index, if one does.
func (s *Stream) attributesAt(names []string, i int) []string {
	if !s.Is(i, "__attribute__", "__attribute") {
		return names
	}
	for at := i + 3; at < s.Partner(i+2); at = s.Next(at) {
		if s.IsIdentifier(at) {
			names = append(names, s.Text(at))
		}
	}
	return names
}

// SkipAngles steps over the template parameters or arguments that start at a "<". If nothing closes it, it is a
// comparison, and only that token is stepped over.
//
// Without name lookup the "<" in "template <int N, bool = N < 4>" looks like a bracket, and the brackets never balance.
// The list then ends at the ">" that comes closest, unless a comma follows that one and a later ">" comes as close.
func (s *Stream) SkipAngles(open int) int {
	depth, closest, end := 1, s.Len(), open+1
	listGoesOn := false
	for at := open + 1; !s.endsPhrase(at) && (!s.Is(at, "{") || s.continuesAfter(at)); at = s.Next(at) {
		switch text := s.Text(at); {
		case text == ",":
			listGoesOn = listGoesOn || depth == closest
		case text != "<" && text != ">" || s.Is(at-1, "operator"):
		case text == "<" && s.IsIdentifier(at-1) && !s.Is(at+1, "<", "="):
			depth++
		case text == ">" && !s.isPair(at, ">=") && !s.isPair(at-1, "->") && !s.isPair(at-2, "<=>"):
			depth--
			if depth == 0 {
				return at + 1
			}
			if depth < closest || depth == closest && listGoesOn {
				closest, end, listGoesOn = depth, at+1, false
			}
		}
	}
	return end
}

// startsExpression lists the words that an expression can follow.
var startsExpression = []string{"return", "co_return", "co_yield", "co_await", "else", "do", "throw", "not", "and", "or", "case", "__extension__"}

// followsOperand reports whether a token comes right after a name, a literal or a subscript.
func (s *Stream) followsOperand(i int) bool {
	before := s.Text(i - 1)
	if before == "]" {
		// An attribute may stand before a statement.
		return !s.Is(i-2, "]") || s.Partner(i-1)+1 != s.Partner(i-2)
	}
	return before != "" && (isWordByte(before[0]) || before[0] == '"') && !slices.Contains(startsExpression, before)
}

// LambdaBody returns the index of the brace that opens the body of the lambda which begins at an index.
// The result is false if no lambda begins there.
func (s *Stream) LambdaBody(i int) (int, bool) {
	if !s.Is(i, "[") || !s.opens(i) || s.Is(i+1, "[") || s.followsOperand(i) {
		return 0, false
	}
	attributes, at := s.lambdaAttributes(i)
	if slices.Contains(attributes, "device") && !s.Is(at, ",") {
		// Nothing but a lambda starts like this, whatever specifiers follow.
		return s.bodyAfterType(at)
	}
	// "new T *[n]{}", "auto &[a, b]{pair}" and "int (&rows())[n] {" look like lambdas without parameters.
	endsDeclarator := s.Is(i-1, ")") && !s.Is(s.Partner(i-1)-1, "if", "constexpr", "while", "for")
	mayEndType := endsDeclarator || s.Is(i-1, "*", "&", ">") && !s.Is(i-3, "-")
	if mayEndType && !s.Is(at, "(") && !s.Is(i+1, "]", "&", "=", "this") {
		return 0, false
	}
	for !s.Is(at, "{") {
		switch {
		case s.Is(at, "(", "mutable", "constexpr", "consteval", "static", "noexcept", "throw") || strings.HasPrefix(s.Text(at), "__"):
			at = s.skipAttributes(s.Next(at))
		case s.Is(at, "requires") || s.Is(at, "-") && s.Is(at+1, ">"):
			return s.bodyAfterType(at + 1)
		default:
			return 0, false
		}
	}
	return at, s.opens(at)
}

// lambdaAttributes returns the attributes that follow a lambda's captures and template parameters, and the index after them.
func (s *Stream) lambdaAttributes(first int) (names []string, next int) {
	for at := s.Next(first); ; at = next {
		names = s.attributesAt(names, at)
		switch {
		case s.Is(at, "<"):
			next = s.SkipAngles(at)
		case s.Is(at, "__attribute__", "__attribute"):
			next = s.Next(at + 1)
		case s.Is(at, "[") && s.Is(at+1, "["):
			next = s.Next(at)
		default:
			return names, at
		}
	}
}

// bodyAfterType finds the brace after a return type, a constraint or a list of bases.
func (s *Stream) bodyAfterType(at int) (int, bool) {
	for !s.Is(at, "{") {
		switch {
		case s.endsPhrase(at) || s.Is(at, "=", "?"):
			return 0, false
		case s.Is(at, "<"):
			at = s.SkipAngles(at)
		default:
			at = s.Next(at)
		}
	}
	return at, s.opens(at)
}

// classHead reads the head of the class or enumeration whose definition begins at an index.
// If it has no name, then name indexes the token before which one would stand.
func (s *Stream) classHead(i int) (name, body int, ok bool) {
	if !s.Is(i, "struct", "class", "union", "enum") || s.Is(i-1, "enum", "new") || s.startsReturnType(i) {
		return 0, 0, false
	}
	if s.Is(i, "enum") && s.Is(i+1, "class", "struct") {
		i++
	}
	name = s.skipAttributes(i + 1)
	at := name
	for s.IsIdentifier(at) {
		name, at = at, at+1
		if s.Is(at, "<") {
			at = s.SkipAngles(at)
		}
		if !s.Is(at, ":") || !s.Is(at+1, ":") {
			break
		}
		at += 2
	}
	if s.Is(at, "final") {
		at++
	}
	if s.Is(at, ":") {
		body, ok = s.bodyAfterType(at)
		return name, body, ok
	}
	return name, at, s.Is(at, "{") && s.opens(at)
}

// startsReturnType reports whether a token follows "->", as in "auto f() -> const struct stat {". The brace is then the function's.
func (s *Stream) startsReturnType(i int) bool {
	for s.Is(i-1, "const", "volatile") {
		i--
	}
	return s.isPair(i-2, "->")
}

// statementEnd returns the index of the semicolon or closing bracket that ends a declaration or expression.
func (s *Stream) statementEnd(i int) int {
	for !s.endsPhrase(i) {
		i = s.Next(i)
	}
	return min(i, s.Len())
}
