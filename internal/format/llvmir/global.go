package llvmir

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Global is a variable, alias or function.
type Global struct {
	// Name is unquoted. An unnamed global has its number.
	Name string

	module       *Module
	header, body string
}

// IsFunction reports whether the global is a function or a declaration of one.
func (g *Global) IsFunction() bool { return g.header[0] != '@' }

// IsDefined reports whether this module gives the global its storage or code.
func (g *Global) IsDefined() bool {
	return !strings.HasPrefix(g.header, "declare ") && !g.Has("external", "extern_weak", "available_externally")
}

var inlineAssembly = regexp.MustCompile(` asm [a-z ]*"[^"]*"`)

// InlineAssembly returns each piece of it in a function's body, as the IR spells it.
func (g *Global) InlineAssembly() []string { return inlineAssembly.FindAllString(g.body, -1) }

// IsLocal reports whether the global is invisible outside its module.
func (g *Global) IsLocal() bool { return g.Has("internal", "private") }

// IsDiscardable reports whether the optimizer may drop the global once nothing uses it.
func (g *Global) IsDiscardable() bool {
	return g.Has("internal", "private", "linkonce", "linkonce_odr")
}

// Has reports whether one of the keywords stands before a variable's type or a function's name.
func (g *Global) Has(keywords ...string) bool {
	for t := range tokens(g.header) {
		if t.kind == tokenWord && slices.Contains(keywords, t.text) {
			return true
		}
		if endsKeywords(t) {
			break
		}
	}
	return false
}

func endsKeywords(t token) bool {
	return t.kind == tokenGlobal && t.start > 0 ||
		t.text == "global" || t.text == "constant" || t.text == "alias" || t.text == "ifunc"
}

// Section returns the section that the global asks for, if any.
func (g *Global) Section() string {
	if t, ok := tokenAfter(g.header, "section"); ok {
		return t.value()
	}
	return ""
}

// Bytes returns the contents of a variable that is initialized with a string.
func (g *Global) Bytes() (string, bool) {
	t, ok := tokenAfter(g.header, "c")
	if !ok || t.kind != tokenString {
		return "", false
	}
	return t.value(), true
}

// Debug returns the DISubprogram or DIGlobalVariable that describes the global, or nil.
func (g *Global) Debug() *Node {
	node := g.module.debugAttachment(g.header)
	if variable := node.Ref("var"); variable != nil {
		return variable
	}
	return node
}

func (m *Module) debugAttachment(line string) *Node {
	t, _ := tokenAfter(line, "!dbg")
	return m.node(t.text)
}

func tokenAfter(text, before string) (token, bool) {
	found := false
	for t := range tokens(text) {
		if found {
			return t, true
		}
		found = t.text == before
	}
	return token{}, false
}

// References yields the name of each global that the initializer or body mentions.
func (g *Global) References() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, text := range []string{g.header, g.body} {
			for t := range tokens(text) {
				if t.kind == tokenGlobal && t.value() != g.Name && !yield(t.value()) {
					return
				}
			}
		}
	}
}

// Operand is an argument of a call or a field of a constant, with its type.
type Operand struct {
	module *Module
	text   string
}

// Global returns the global that the operand is or points into, or nil.
func (o Operand) Global() *Global {
	if t, ok := first(o.text, tokenGlobal); ok {
		return o.module.byName[t.value()]
	}
	return nil
}

// Uint returns an integer operand's value, or 0 for any other operand.
func (o Operand) Uint() uint64 {
	n, _ := strconv.ParseUint(o.text[strings.LastIndexByte(o.text, ' ')+1:], 10, 64)
	return n
}

func (m *Module) operands(text string) []Operand {
	var list []Operand
	for _, operand := range operands(text) {
		list = append(list, Operand{m, operand})
	}
	return list
}

// Fields returns the initializer of a variable whose type is a named struct.
func (g *Global) Fields() []Operand {
	open, ok := first(g.header, '{')
	if !ok {
		return nil
	}
	return g.module.operands(g.header[open.start:])
}

// Use is a mention of a global in an instruction.
type Use struct {
	Name string

	module *Module
	// rest is the instruction's text after the name.
	rest string
}

// Uses yields each mention of a global in a function's body.
func (g *Global) Uses() iter.Seq[Use] {
	return func(yield func(Use) bool) {
		for at := 0; at < len(g.body); at = lineEnd(g.body, at) {
			line := g.body[at:lineEnd(g.body, at)]
			if !strings.Contains(line, "@") {
				continue
			}
			// An invoke's labels and attachments continue on the next line.
			end := at + len(line)
			if strings.HasPrefix(strings.TrimLeft(g.body[end:], " "), "to label ") {
				line = g.body[at:lineEnd(g.body, end)]
			}
			for t := range tokens(line) {
				if t.kind == tokenGlobal && !yield(Use{t.value(), g.module, line[t.end():]}) {
					return
				}
			}
		}
	}
}

// Arguments returns the arguments if the global is called here, and otherwise nil.
func (u Use) Arguments() []Operand {
	if !strings.HasPrefix(u.rest, "(") {
		return nil
	}
	return u.module.operands(u.rest)
}

// Location returns the instruction's DILocation, or nil.
func (u Use) Location() *Node { return u.module.debugAttachment(u.rest) }

// IsUndefined reports whether a variable is defined with no value, as the host's shadow of a
// device variable is. An object of an empty class has none either, and does not count.
func (g *Global) IsUndefined() bool {
	if g.IsFunction() || !strings.Contains(g.header, " undef") {
		return false
	}
	// The padding in an initializer has no value either.
	if value := operands("(" + g.header + ")"); len(value) == 0 || !strings.HasSuffix(value[0], " undef") {
		return false
	}
	name, isNamed := first(g.header, tokenLocal)
	return !isNamed || !slices.ContainsFunc(g.module.items, func(it item) bool { return it.text == name.text+" = type { i8 }\n" })
}
