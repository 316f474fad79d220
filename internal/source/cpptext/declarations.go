package cpptext

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Declaration is a declaration or definition at namespace scope, or in a class that is outside any function.
type Declaration struct {
	// Scope is what the declaration stands in, or nil for the global namespace.
	Scope *Scope
	// First is the index of its first token, and End the index after its last.
	First, End int
	// Body is the index of the brace that opens the function or class that it defines, or 0.
	Body int
	// Names are the indexes of the names that it declares, apart from a class's. That of an operator is the keyword.
	Names []int
	// Function is the name of the function that it declares, such as "run" or "operator+". It is empty for anything else.
	Function string
	// Qualifiers are the "a" and "b" of "a::b::name".
	Qualifiers []string
	// Initialized is set if it has an "=" outside brackets, and is no function.
	Initialized bool

	// words are its keywords and names outside brackets, up to a function's parameters.
	words, attributes []string
	// parameters is the index of the parenthesis that opens a function's parameters.
	parameters int
}

// Scope is a namespace, a class or an extern "C" block.
type Scope struct {
	Outer *Scope
	Name  string
	// Qualifiers are the "a" and "b" of "namespace a::b::name".
	Qualifiers []string
	// Anonymous is set for a namespace without a name, and Template for a class template.
	Class, Anonymous, Template bool

	// end is the index after the declaration that defines a class, which may go on after the closing brace.
	end int
}

// Has reports whether one of the words, such as "static" or "template", is among the declaration's specifiers.
func (d *Declaration) Has(words ...string) bool { return containsAny(d.words, words) }

// HasAttribute reports whether the declaration has one of the names in an __attribute__.
func (d *Declaration) HasAttribute(names ...string) bool { return containsAny(d.attributes, names) }

// NameIndex returns the index of the last name that it declares, or of its first token if it declares none.
func (d *Declaration) NameIndex() int {
	if len(d.Names) == 0 {
		return d.First
	}
	return d.Names[len(d.Names)-1]
}

// Head returns the scopes around a declaration and its tokens before its body, which tell overloads apart.
// It leaves out what often depends on the GPU, as launch bounds do, and never makes another function.
func (s *Stream) Head(d *Declaration) string {
	var words []string
	for scope := d.Scope; scope != nil; scope = scope.Outer {
		words = append(words, scope.Name)
	}
	for at := d.First; at < cmp.Or(d.Body, d.End) && (d.Body > 0 || !s.Is(at, "{")); at++ {
		switch text := s.Text(at); text {
		case "__attribute__":
			at = s.Partner(at + 1)
		case "__restrict__", "__restrict":
		default:
			words = append(words, text)
		}
	}
	return strings.Join(words, " ")
}

func containsAny(list, sought []string) bool {
	return slices.ContainsFunc(sought, func(word string) bool { return slices.Contains(list, word) })
}

// Declarations yields the declarations outside functions in the order of the text, a class before its members.
// It steps over the bodies of functions, so it is cheap. Code.Sites reads those.
func (s *Stream) Declarations() iter.Seq[*Declaration] {
	return func(yield func(*Declaration) bool) {
		var scope *Scope
		for at := 0; at < s.Len(); {
			switch {
			case s.Is(at, "}") && scope != nil:
				at, scope = max(at+1, scope.end), scope.Outer
			case s.endsPhrase(at):
				at++
			case s.Is(at, "public", "protected", "private") && s.Is(at+1, ":"):
				at += 2
			default:
				r := headReader{Stream: s, Declaration: &Declaration{Scope: scope, First: at}, name: -1}
				r.read()
				if (r.inner == nil || r.inner.Class) && !yield(r.Declaration) {
					return
				}
				at = r.End
				if r.inner != nil {
					at, scope = r.Body+1, r.inner
				}
			}
		}
	}
}

// headReader reads one declaration, as far as its tokens outside brackets tell.
type headReader struct {
	*Stream
	*Declaration
	// inner is the namespace or class that the declaration opens.
	inner *Scope
	// name is the index of the last identifier that may be the declarator's name, or -1. Once named is set, it is.
	name  int
	named bool
	// nested counts the open parentheses around a name, as in "int (*name)(int)".
	nested int
}

func (r *headReader) read() {
	at := r.First
	for r.End == 0 {
		switch text := r.Text(at); {
		case text == ";":
			r.End = at + 1
		case text == ")" && r.nested > 0:
			r.nested--
			// "(max)()" is still a function, and "(*name)()" is a pointer.
			r.named = r.named || !r.Is(r.Partner(at)+2, ")")
			at++
		case r.endsPhrase(at):
			r.End = at
		case text == "{":
			at = r.readBrace(at)
		case takesOperand(text):
			at = r.readOperand(at)
		case r.Function != "":
			at = r.Next(at)
		default:
			at = r.readDeclarator(at)
		}
	}
	if r.name >= 0 {
		r.Names = append(r.Names, r.name)
	}
	if r.inner != nil && r.inner.Class {
		r.inner.end = r.End
	}
}

// readOperand steps over a word such as __attribute__ or decltype, and its operand.
func (r *headReader) readOperand(word int) int {
	r.attributes = r.attributesAt(r.attributes, word)
	next := word + 1
	if r.Is(next, "(") {
		next = r.Next(next)
	}
	// Before a function's name, these braces can only be those of a requires-expression.
	if r.Is(word, "requires") && r.Is(next, "{") && r.Function == "" {
		next = r.Next(next)
	}
	return next
}

// readBrace tells the body of a namespace or a function from an initializer.
func (r *headReader) readBrace(brace int) int {
	next := r.Next(brace)
	switch {
	case r.Has("namespace"):
		r.Body, r.End, r.inner = brace, brace+1, &Scope{Outer: r.Scope, Name: r.Text(r.name), Qualifiers: r.Qualifiers, Anonymous: r.name < 0}
	case r.Is(brace-2, "extern") && strings.HasPrefix(r.Text(brace-1), `"`):
		r.Body, r.End, r.inner = brace, brace+1, &Scope{Outer: r.Scope}
	case r.Initialized || r.continuesAfter(brace) || r.Function == "" && r.Is(next, ";"):
		r.named = true
	default:
		if r.Function != "" && r.Body == 0 {
			r.Body = brace
		}
		// The handlers of a function-try-block belong to the function.
		if !r.Is(next, "catch") {
			r.End = min(next, r.Len())
		}
	}
	return next
}

// readDeclarator reads one token, or one pair of brackets, of what is not yet known to be a function.
func (r *headReader) readDeclarator(at int) int {
	switch text := r.Text(at); {
	case text == "<" && !r.Is(at+1, "<", "=") && r.IsIdentifier(at-1):
		return r.SkipAngles(at)
	case text == "=":
		r.Initialized, r.named = true, true
	case text == "," && r.name >= 0:
		r.Names, r.name, r.named = append(r.Names, r.name), -1, false
	case r.named:
	case text == "operator":
		return r.readOperator(at)
	case text == "(":
		return r.readParentheses(at)
	case text == "[":
		r.named = r.name >= 0 && !r.Is(at+1, "[")
	case r.isPair(at, "::"):
		return at + 2
	case text == ":":
		r.named = true
	case r.IsIdentifier(at):
		if name, body, ok := r.classHead(at); ok {
			return r.readClass(at, name, body)
		}
		r.words = append(r.words, text)
		if text != "namespace" && text != "inline" {
			r.setName(at)
		}
	}
	return r.Next(at)
}

func (r *headReader) setName(at int) {
	if r.name >= 0 && (r.isPair(at-2, "::") || r.Is(at-1, "~") && r.isPair(at-3, "::")) {
		r.Qualifiers = append(r.Qualifiers, r.Text(r.name))
	} else {
		r.Qualifiers = nil
	}
	r.name = at
}

func (r *headReader) readOperator(keyword int) int {
	r.setName(keyword)
	r.parameters = r.Next(keyword + 1)
	for !r.Is(r.parameters, "(") && !r.endsPhrase(r.parameters) {
		r.parameters = r.Next(r.parameters)
	}
	r.Function = strings.Join(r.Texts(keyword, r.parameters), "")
	return min(r.parameters, r.Len())
}

// readParentheses tells a function's parameters from a variable's initializer, and from parentheses around a name.
func (r *headReader) readParentheses(open int) int {
	next, first := r.Next(open), r.Text(open+1)
	switch {
	case r.Is(next, "(") || r.Is(next, "[") && !r.Is(next+1, "["):
		r.nested++
		return open + 1
	case r.name < 0 || r.Is(open-1, "&", "|"):
		// This is part of a constraint, as in "requires A<T> && (N > 1)".
	case r.Is(open+1, ")", ".", ":") || r.isPair(open+1, "[[") || r.IsIdentifier(open+1) && !slices.Contains(literalWords, first):
		r.Function, r.parameters = r.Text(r.name), open
	case r.IsIdentifier(next) && !takesOperand(r.Text(next)):
		// A name follows, so this is a specifier that we do not know, such as "_BitInt(7)".
	default:
		r.named = true
	}
	return next
}

// literalWords are the keywords that start an expression, and never a parameter.
var literalWords = []string{"true", "false", "nullptr", "__null", "sizeof"}

// readClass steps over the definition of a class or an enumeration. Only a class has declarations inside.
func (r *headReader) readClass(keyword, name, body int) int {
	if !r.Is(keyword, "enum") && r.inner == nil {
		r.Body, r.inner = body, &Scope{Outer: r.Scope, Class: true, Template: r.Has("template")}
		if r.IsIdentifier(name) {
			r.inner.Name = r.Text(name)
		}
	}
	r.name = -1
	return r.Next(body)
}
