package cicc

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// Code is the declarations in the C to which cicc lowers a device's code. Its types have all their members spelled out.
type Code struct {
	// text is the whole file, in which the functions' bodies start at bodiesAt. tokens are those before the bodies.
	text     string
	bodiesAt int
	tokens   *cpptext.Code
	// records, typedefs and objects hold the declarations by name. Objects are kernels and variables.
	records           map[string]record
	typedefs, objects map[string]span
	layouts           map[string]*entity.Layout
	// enumerations holds their layouts by symbol.
	enumerations map[string]*entity.Layout
	// Enumerations are all that the device's code needs, in the order of their definitions. A layout does not
	// lead to those with a fixed underlying type, since cicc declares their members with that type.
	Enumerations []*entity.Enumeration
	// Functions are the device functions, without types.
	Functions []Function
	// external names the device functions that other files can call or define.
	external []string
}

// Function is a device function that cicc kept.
type Function struct {
	Symbol   string
	Position entity.Position
}

// span is the tokens from one index up to another.
type span struct{ from, to int }

type record struct {
	// span goes from "struct" or "union" to the attributes after the body.
	span
	// pack is the alignment in bytes that a pragma limits members to, or 0.
	pack uint64
}

// codeStart comes after the declarations and before the bodies.
const codeStart = "\n#include \"common_functions.h\""

// ParseCode reads the file that cicc's --gen_device_file_name names. What it cannot read is left out.
func ParseCode(whole string) *Code {
	text, _, _ := strings.Cut(whole, codeStart)
	c := &Code{
		text: whole, bodiesAt: len(text),
		tokens:  cpptext.ReadCode(text, cpptext.Regions(text), func(*cpptext.Region) bool { return true }),
		records: map[string]record{}, typedefs: map[string]span{}, objects: map[string]span{}, layouts: map[string]*entity.Layout{},
		enumerations: map[string]*entity.Layout{},
	}
	var pack uint64
	searched := 0
	for _, each := range c.split(span{0, c.tokens.Len()}, ";") {
		start := c.tokens.Token(each.from).Offset
		for _, rest := range strings.Split(text[searched:start], "#pragma pack(")[1:] {
			value, _, _ := strings.Cut(rest, ")")
			pack, _ = strconv.ParseUint(value, 10, 16)
		}
		searched = start
		c.declare(each, pack)
	}
	return c
}

func (c *Code) has(s span, texts ...string) bool {
	for at := s.from; at < s.to; at++ {
		if c.tokens.Is(at, texts...) {
			return true
		}
	}
	return false
}

func (c *Code) declare(s span, pack uint64) {
	switch {
	case s.to-s.from < 3:
	case c.tokens.Is(s.from, "typedef"):
		s.from++
		c.typedefs[c.readDeclaration(s).name] = s
	case c.tokens.Is(s.from, "struct", "union") && c.tokens.Is(s.from+2, "{"):
		c.records[c.tokens.Text(s.from+1)] = record{s, pack}
	case c.tokens.Is(s.from, "enum") && c.tokens.Is(s.from+2, "{"):
		layout := c.readEnumeration(s)
		c.enumerations[c.tokens.Text(s.from+1)], c.Enumerations = layout, append(c.Enumerations, layout.Enumeration)
	case c.has(s, "__global__", "__device__", "__constant__"):
		c.objects[c.readDeclaration(s).name] = s
	case c.has(s, "___device__") && !c.has(s, "extern"):
		d := c.readDeclaration(s)
		c.Functions = append(c.Functions, Function{d.name, c.tokens.LastMarker(d.nameAt)})
	case c.has(s, "___device__"):
		c.external = append(c.external, c.readDeclaration(s).name)
	}
}

// Symbols returns the names of the kernels, variables and functions.
func (c *Code) Symbols() []string {
	symbols := append(slices.Sorted(maps.Keys(c.objects)), c.external...)
	for _, f := range c.Functions {
		symbols = append(symbols, f.Symbol)
	}
	return symbols
}

// Position returns where a kernel, a variable or a type is declared.
func (c *Code) Position(symbol string) entity.Position {
	if r, isRecord := c.records[symbol]; isRecord {
		return c.tokens.LastMarker(r.from)
	}
	return c.tokens.LastMarker(c.readDeclaration(c.objects[symbol]).nameAt)
}

// declaration is one name with its type.
type declaration struct {
	name string
	// nameAt is the index of the name, or -1.
	nameAt int
	// specifiers name the type that it starts from. If that is a struct or union without a name, definition holds it.
	specifiers []string
	definition span
	pointer    bool
	// toFunction is set if the pointer leads to a function, whose result the specifiers then name.
	toFunction bool
	// bounds are those of the declared array, and rows those of the array that a pointer leads to.
	bounds, rows []uint64
	// params are a function's.
	params []span
	// width is a bit-field's, or -1.
	width int64
	// align is in bytes, or 0.
	align  uint64
	packed bool
}

var (
	// annotations are followed by parentheses that say nothing of a type.
	annotations = []string{
		"__launch_bounds__", "___device__", "__cluster_dims__", "__maxnreg__", "__block_size__", "__local_maxnreg__", "__asm__",
	}
	qualifiers = []string{
		"const", "volatile", "__restrict__", "static", "extern", "__inline__", "__extension__", "__global__", "__var_used__",
		"__device__", "__constant__", "__managed__", "__grid_constant__", "__no_sc__",
	}
	fundamentals = []string{"void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "_Complex", "__int128"}
)

// inside returns what the bracket at an index encloses.
func (c *Code) inside(open int) span { return span{open + 1, c.tokens.Partner(open)} }

// split cuts tokens at a separator that is in no bracket, and drops empty parts.
func (c *Code) split(s span, separator string) []span {
	var parts []span
	for start := s.from; start < s.to; {
		end := start
		for end < s.to && !c.tokens.Is(end, separator) {
			end = c.tokens.Next(end)
		}
		if end > start {
			parts = append(parts, span{start, end})
		}
		start = end + 1
	}
	return parts
}

// number returns the first integer among some tokens, or 0.
func (c *Code) number(s span) uint64 {
	for at := s.from; at < s.to; at++ {
		if n, err := strconv.ParseUint(strings.TrimRight(c.tokens.Text(at), "UL"), 0, 48); err == nil {
			return n
		}
	}
	return 0
}

func (c *Code) readDeclaration(s span) declaration {
	d := declaration{nameAt: -1, width: -1}
	c.readInto(&d, s)
	return d
}

func (c *Code) readInto(d *declaration, s span) {
	// enclosed is set after "(*name)", when brackets describe what is pointed to.
	// hasOuterPointer is set if a star came before that, so that an array there holds pointers.
	enclosed, hasOuterPointer := false, false
	for at := s.from; at < s.to && !c.tokens.Is(at, "="); at = c.tokens.Next(at) {
		switch text := c.tokens.Text(at); {
		case slices.Contains(qualifiers, text):
		case text == "__attribute__" || slices.Contains(annotations, text):
			at++
			d.packed = d.packed || c.has(c.inside(at), "__packed__")
			if c.has(c.inside(at), "__aligned__") {
				d.align = max(d.align, c.number(c.inside(at)))
			}
		case text == "*":
			d.pointer = true
		case text == ":":
			d.width = int64(c.number(span{at, s.to}))
			at++
		case text == "{":
			d.definition = span{max(at-len(d.specifiers), s.from), c.tokens.Next(at)}
		case enclosed && text == "(":
			d.toFunction = true
		case enclosed && text == "[":
			if !hasOuterPointer {
				d.rows = append(d.rows, c.number(c.inside(at)))
			}
		case text == "[":
			d.bounds = append(d.bounds, c.number(c.inside(at)))
		case text == "(" && d.name == "" && c.tokens.Is(at+1, "*"):
			enclosed, hasOuterPointer = true, d.pointer
			c.readInto(d, c.inside(at))
		case text == "(":
			d.params = c.split(c.inside(at), ",")
		case d.wantsSpecifier(text):
			d.specifiers = append(d.specifiers, text)
		default:
			d.name, d.nameAt = text, at
		}
	}
}

func (d *declaration) wantsSpecifier(text string) bool {
	if len(d.specifiers) == 0 || slices.Contains(fundamentals, text) {
		return true
	}
	return len(d.specifiers) == 1 && d.definition.to == 0 && slices.Contains([]string{"struct", "union", "enum"}, d.specifiers[0])
}
