package generate

import (
	"fmt"
	"strings"
)

const (
	// maxDepth bounds the nesting of templates, lambdas and macros.
	maxDepth = 3
	// markStride is more than the marks that one program spells out. Instantiations add multiples of it.
	markStride = 128
)

// scope is where a statement stands.
type scope struct {
	// base is a constant expression that is added to every mark, so that
	// each instantiation of the same text has marks of its own.
	base  string
	depth int
	// inTemplate is set if "if constexpr" leaves its other branch uncompiled.
	inMacro, inTemplate bool
}

// offsets picks the bases of one or two instantiations. No sum of offsets from different depths repeats.
func (g *generator) offsets(s scope) []int {
	step := markStride
	for range s.depth {
		step *= 3
	}
	return []int{step, 2 * step}[:1+g.IntN(2)]
}

// instantiate adds a use of body for each offset. The format takes the offset.
func (c *code) instantiate(body code, format string, offsets []int) {
	for _, offset := range offsets {
		c.add(code{[]string{fmt.Sprintf(format, offset)}, body.shifted(offset)})
	}
}

// routine defines a function or a member with launches in it, and returns its calls.
func (g *generator) routine() code {
	name, inner := g.name("routine"), scope{base: "N", depth: 1, inTemplate: true}
	if g.chance(45) {
		inner.base, inner.inTemplate = "0", false
		body := g.statements(inner)
		form := pick(g, plainRoutines...)
		g.definitions = append(g.definitions, form.define(name, body))
		return code{[]string{withName(form.call, name)}, body.launches}
	}
	form, body := pick(g, templateRoutines...), g.statements(inner)
	g.definitions = append(g.definitions, form.define(name, body))
	var calls code
	calls.instantiate(body, withName(form.call, name), g.offsets(scope{}))
	return calls
}

// routineForm is a way to define and call a function. "@" stands for a new name, and "#" for a new number.
type routineForm struct{ head, end, call string }

var plainRoutines = []routineForm{
	{"void @(int *out)", "", "@(out);"},
	{"static void @(int *out)", "", "@(out);"},
	{"inline void (@)(int *out) noexcept(1 < 2)", "", "@(out);"},
	{"void overloaded(Base<#>, int *out)", "", "overloaded(Base<#>(), out);"},
	{"void overloaded(Base<#> *, int *out)", "", "overloaded((Base<#> *)0, out);"},
	{"struct @ { void operator()(int *) const; };\nvoid @::operator()(int *out) const", "", "@()(out);"},
	{"struct @ { void operator<<(int *out)", " };", "@() << out;"},
}

// In the call of a template, %d is the value of N.
var templateRoutines = []routineForm{
	{"template <int N> void @(int *out)", "", "@<%d>(out);"},
	{"namespace { template <int N> void @(int *out)", " }", "@<%d>(out);"},
	{"template <int N> struct Class_@ {\nvoid @(int *out)", "\n};", "Class_@<%d>().@(out);"},
	{"template <class T> struct Class_@ {\ntemplate <int N> static void run(int *out)", "\n};", "Class_@<long>::run<%d>(out);"},
	{"template <int N, int Block = 1 << 8> void @(int *out)", "", "@<%d>(out);"},
	{"template <int N, class T = int, bool Small = sizeof(T) <= 4> void @(T *out)", "", "@<%d>(out);"},
	{"template <int N> auto @(int *out) -> typename If<N < 4, void>::type", "", "@<%d>(out);"},
}

func withName(text, name string) string {
	return strings.NewReplacer("@", name, "#", strings.TrimPrefix(name, "routine")).Replace(text)
}

func (form routineForm) define(name string, body code) string {
	return function(withName(form.head, name), body.lines) + form.end
}

// statements writes a run of statements, at least one of which launches.
func (g *generator) statements(s scope) code {
	var c code
	for count := 1 + g.IntN(4-s.depth); count > 0 || len(c.launches) == 0; count-- {
		if g.chance(12) {
			c.lines = append(c.lines, g.distraction(s))
		}
		switch roll := g.IntN(100); {
		case roll < g.hazard/2 || g.benign && roll < g.hazard:
			c.add(g.lopsided(s))
		case roll < g.hazard:
			c.lines = append(c.lines, g.noise(s)...)
			c.add(g.launch(s))
		case roll >= 75 && s.depth < maxDepth && g.marks < markStride/4:
			c.add(g.nested(s))
		default:
			c.add(g.launch(s))
		}
	}
	return c
}

// distraction is text that does nothing, and may mislead a reader of lines.
func (g *generator) distraction(s scope) string {
	switch {
	case s.inMacro:
		return pick(g, `use_host(R"([] { )");`, `_Pragma("GCC diagnostic push") _Pragma("GCC diagnostic pop")`, "out[0 * sizeof(out[0])];")
	case g.renumbers:
		return fmt.Sprintf("#line %d%s", 1+g.IntN(60), pick(g, "", "", ` "template.in"`))
	}
	return pick(g, "use_host(R\"x(one\n# 3 \"two\"\n[] { )\" /*)x\");", "use_host(u8R\"(\n\n\n)\"); /* [] {\n */",
		"// A comment with a \\\n[] {")
}

// nested puts statements into a lambda, a macro, a branch, a local class, a generic lambda or a fold.
func (g *generator) nested(s scope) code {
	inner := s
	inner.depth++
	return pickFor(g, []func(outer, inner scope) code{g.inLambda, g.inMacro, g.inMacro, g.inArgument, g.inBranch},
		g.inClass, g.inGeneric, g.inFold)(s, inner)
}

func (g *generator) inLambda(_, inner scope) code {
	body := g.statements(inner)
	return code{block("[]"+g.space+"(int *out) {", body.lines, "}(out);"), body.launches}
}

func (g *generator) inClass(_, inner scope) code {
	body := g.statements(inner)
	return code{block("{ struct Op { static void run(int *out) {", body.lines, "} } op; op.run(out); }"), body.launches}
}

func (g *generator) inGeneric(outer, inner scope) code {
	name, parameter := g.name("generic"), g.name("base")
	inner.base, inner.inTemplate = fmt.Sprintf("%s + decltype(%s)::value", outer.base, parameter), true
	body := g.statements(inner)
	c := code{lines: block(fmt.Sprintf("auto %s = []%s(auto %s, int *out) {", name, g.space, parameter), body.lines, "};")}
	c.instantiate(body, name+"(Base<%d>(), out);", g.offsets(outer))
	return c
}

func (g *generator) inMacro(outer, inner scope) code {
	name := g.name("MACRO")
	inner.base, inner.inMacro = "BASE", true
	body := g.statements(inner)
	g.definitions = append(g.definitions, strings.Join(block("#define "+name+"(BASE) {", body.lines, "}"), " \\\n"))
	var c code
	c.instantiate(body, name+"("+outer.base+" + %d)", g.offsets(outer))
	return c
}

// inArgument writes statements once, for a macro that repeats them with two values of a constant.
func (g *generator) inArgument(outer, inner scope) code {
	constant, offsets := g.name("Case"), g.offsets(outer)
	inner.base, inner.inMacro = outer.base+" + "+constant+"::value", true
	body := g.statements(inner)
	open := fmt.Sprintf("DISPATCH(%s, %d, %d,", constant, offsets[0], 2*offsets[0])
	return code{block(open, body.lines, ")"), append(body.shifted(offsets[0]), body.shifted(2*offsets[0])...)}
}

// inBranch puts statements into one branch of an "if constexpr", and a launch that never runs into the other.
func (g *generator) inBranch(outer, inner scope) code {
	body := g.statements(inner)
	_, number := g.mark(outer)
	unused := "LAUNCH(" + number + ");"
	if g.space != "" && !outer.inTemplate {
		// Under -fgpu-rdc clang refers to such a kernel without defining it, and the link fails.
		unused = "{}"
	}
	if g.chance(50) {
		return code{block("if constexpr ("+outer.base+" >= 0) {", body.lines, "} else "+unused), body.launches}
	}
	return code{block("if constexpr ("+outer.base+" < 0) "+unused+" else {", body.lines, "}"), body.launches}
}

// inFold makes a closure of one lambda for each element of a pack.
func (g *generator) inFold(outer, _ scope) code {
	pack, offset := g.name("pack"), g.offsets(outer)[0]
	mark, number := g.mark(scope{base: outer.base + " + " + "decltype(" + pack + ")::value"})
	var lines []string
	if !g.benign && g.chance(g.hazard) {
		lines = g.noise(outer)
	}
	call := pick(g, "apply<<<1, 1>>>", "for_all", "by_type")
	lines = append(lines, "("+call+"([] __device__(int *p) { *p = MARK("+number+"); }, out), ...);")
	end := fmt.Sprintf("}(out, Base<%d>(), Base<%d>());", offset, 2*offset)
	return code{
		block("[]"+g.space+"(int *out, auto... "+pack+") {", lines, end),
		[]launch{{marks: []int{mark + offset}}, {marks: []int{mark + 2*offset}}},
	}
}

// noise is a closure, class or static local that some passes count and others do not. No kernel takes it.
func (g *generator) noise(s scope) []string {
	if g.chance(12) {
		// In a template this renumbers what follows, though every pass reads the same tokens.
		return []string{"if constexpr (on_host && " + s.base + " >= 0) { [](int *p) { use_host(p); }(out); }"}
	}
	return s.guarded(pick(g, append(guards, onHost, onHost)...), strings.ReplaceAll(pick(g,
		"auto @ = [](int *) {};",
		"auto @ = [] __device__(int *p) { *p = 0; };",
		"[](int *p) { use_host(p); }(out);",
		"auto @ = [](auto *) {};",
		"auto @ = [](auto, int *) {};",
		"{ struct Op { void operator()(int *) const {} }; }",
		"{ static constexpr int label = 0; use_host(&label); }",
		"struct { int unused; } @;",
	), "@", g.name("noise")))
}
