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

// guard is a set of passes.
type guard struct{ name, condition string }

var (
	onHost   = guard{"ON_HOST", "HOST_ONLY"}
	onDevice = guard{"ON_DEVICE", "DEVICE_ONLY"}
	onNewer  = guard{"ON_NEWER", "NEWER_GPU_ONLY"}
	onOlder  = guard{"ON_OLDER", "OLDER_GPU_ONLY"}
	notOlder = guard{"NOT_OLDER", "HOST_ONLY || NEWER_GPU_ONLY"}
	notNewer = guard{"NOT_NEWER", "HOST_ONLY || OLDER_GPU_ONLY"}

	guards = []guard{onHost, onDevice, onNewer, onOlder, notOlder, notNewer}
)

// guardMacros defines a macro for each guard, since a macro's body cannot hold an #if.
func guardMacros() string {
	var b strings.Builder
	for _, g := range guards {
		fmt.Fprintf(&b, "#if %s\n#define %s(...) __VA_ARGS__\n#else\n#define %[2]s(...)\n#endif\n", g.condition, g.name)
	}
	return b.String()
}

// scope is where a statement stands.
type scope struct {
	// base is a constant expression that is added to every mark, so that
	// each instantiation of the same text has marks of its own.
	base    string
	depth   int
	inMacro bool
}

// guarded shows lines to some of the passes only.
func (s scope) guarded(g guard, lines ...string) []string {
	if s.inMacro {
		return block(g.name+"(", lines, ")")
	}
	return append(append([]string{"#if " + g.condition}, lines...), "#endif")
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
	name, inner := g.name("routine"), scope{base: "N", depth: 1}
	if g.chance(30) {
		inner.base = "0"
		body := g.statements(inner)
		g.definitions = append(g.definitions, function(pick(g, "", "static ", "inline ")+"void "+name+"(int *out)", body.lines))
		return code{[]string{name + "(out);"}, body.launches}
	}

	form := pick(g,
		[2]string{"template <int N> %s", "@<%d>(out);"},
		[2]string{"namespace { template <int N> %s }", "@<%d>(out);"},
		[2]string{"template <int N> struct Class_@ {\n%s\n};", "Class_@<%d>().@(out);"},
		[2]string{"template <class T> struct Class_@ {\ntemplate <int N> static %s\n};", "Class_@<long>::@<%d>(out);"},
	)
	body := g.statements(inner)
	g.definitions = append(g.definitions, fmt.Sprintf(strings.ReplaceAll(form[0], "@", name), function("void "+name+"(int *out)", body.lines)))
	var calls code
	calls.instantiate(body, strings.ReplaceAll(form[1], "@", name), g.offsets(scope{}))
	return calls
}

// statements writes a run of statements, at least one of which launches.
func (g *generator) statements(s scope) code {
	var c code
	for count := 2 + g.IntN(4-s.depth); count > 0 || len(c.launches) == 0; count-- {
		switch roll := g.IntN(100); {
		case roll < g.hazard/4:
			c.add(g.lopsided(s))
		case roll < g.hazard:
			c.lines = append(c.lines, g.noise(s)...)
		case roll >= 80 && s.depth < maxDepth && g.marks < markStride/4:
			c.add(g.nested(s))
		default:
			c.add(g.launch(s))
		}
	}
	return c
}

// nested puts statements into a lambda, a generic lambda, a local class or a macro.
func (g *generator) nested(s scope) code {
	inner := s
	inner.depth++
	var c code
	switch g.IntN(4) {
	case 0:
		body := g.statements(inner)
		return code{block("[]"+g.space+"(int *out) {", body.lines, "}(out);"), body.launches}
	case 1:
		body := g.statements(inner)
		return code{block("{ struct Op { static void run(int *out) {", body.lines, "} } op; op.run(out); }"), body.launches}
	case 2:
		name, parameter := g.name("generic"), g.name("base")
		inner.base = fmt.Sprintf("%s + decltype(%s)::value", s.base, parameter)
		body := g.statements(inner)
		c.lines = block(fmt.Sprintf("auto %s = []%s(auto %s, int *out) {", name, g.space, parameter), body.lines, "};")
		c.instantiate(body, name+"(Base<%d>(), out);", g.offsets(s))
	default:
		name := g.name("MACRO")
		inner.base, inner.inMacro = "BASE", true
		body := g.statements(inner)
		g.definitions = append(g.definitions, strings.Join(block("#define "+name+"(BASE) {", body.lines, "}"), " \\\n"))
		c.instantiate(body, name+"("+s.base+" + %d)", g.offsets(s))
	}
	return c
}

// noise is a closure or class that some passes count and others do not. No kernel takes it.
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
		"struct { int unused; } @;",
	), "@", g.name("noise")))
}
