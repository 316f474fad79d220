package generate

import (
	"fmt"
	"strings"
)

// mark returns a new mark, and the expression for it in a scope.
func (g *generator) mark(s scope) (int, string) {
	g.marks++
	return g.marks, fmt.Sprintf("%s + %d", s.base, g.marks)
}

// functor declares an object that a kernel can call, and returns the mark that it stores.
func (g *generator) functor(s scope, name string) (int, string) {
	mark, number := g.mark(s)
	index := "0"
	if len(g.readable) > 0 && g.chance(25) {
		index = pick(g, g.readable...)
	}
	store := fmt.Sprintf("p[%s] = MARK(%s);", index, number)
	return mark, strings.NewReplacer("@", name, "STORE", store).Replace(pick(g,
		"auto @ = [] __device__(int *p) { STORE };",
		"auto @ = [] __device__(int *p) { STORE };",
		"auto @ = [] __device__(auto *p) { STORE };",
		"short step_@ = 1; auto @ = [=] __device__(int *p) { p += step_@; STORE };",
		"auto @ = [step = 1L, flag = true] __device__(int *p) { p += step * flag; STORE };",
		"struct { __device__ void operator()(int *p) const { STORE } } @;",
		"auto @ = [] { struct Op { __device__ void operator()(int *p) const { STORE } } op; return op; }();",
	))
}

// launch declares functors and launches them, directly or through wrappers.
func (g *generator) launch(s scope) code {
	if g.chance(15) {
		mark, number := g.mark(s)
		line := "{ struct Op { __device__ void operator()(int *p) const { *p = MARK(" + number + "); } } op; " +
			pick(g, "apply<<<1, 1>>>", "apply<<<1, 1>>>", "for_all", "by_type") + "(op, out); }"
		return code{[]string{line}, []launch{{marks: []int{mark}}}}
	}
	name := g.name("f")
	mark, declaration := g.functor(s, name)
	lines, l := []string{declaration}, launch{marks: []int{mark}}
	call := pick(g,
		"apply<<<1, 1>>>(@, out);", "apply<<<1, 1>>>(@, out);", "apply_static<<<1, 1>>>(@, out);",
		"for_all(@, out);", "by_type(@, out);", "task(@).submit(out);", "keyed(@, out);", "apply_all<<<1, 1>>>(out, @, OTHER);",
	)
	l.keyed = strings.HasPrefix(call, "keyed")
	other := g.name("f")
	if strings.Contains(call, "OTHER") {
		mark, declaration = g.functor(s, other)
		if g.chance(g.hazard) {
			lines = append(lines, g.noise(s)...)
		}
		lines = append(lines, declaration)
		l.marks = append(l.marks, mark)
	}
	return code{append(lines, strings.NewReplacer("@", name, "OTHER", other).Replace(call)), []launch{l}}
}

// lopsided writes a launch that not every pass sees alike.
func (g *generator) lopsided(s scope) code {
	if g.splitsLeft > 0 && !s.inMacro {
		g.splitsLeft--
		g.split = true
		return g.splitLaunch(s)
	}
	mark, number := g.mark(s)
	launches := []launch{{marks: []int{mark}}}
	closure := "[] __device__(int *p) { *p = MARK(" + number + "); }"
	switch roll := g.IntN(100); {
	case roll < 45:
		// Only the host is sure to ask for this instantiation.
		return code{s.guarded(pick(g, onHost, onHost, notOlder), "fill<"+number+"><<<1, 1>>>(out);"), launches}
	case roll < 55:
		// Every pass sees the closure, but only the host launches it.
		g.hostOnlyClosure = true
		g.hostOnlyInMacro = g.hostOnlyInMacro || s.inMacro
		name := g.name("f")
		call := s.guarded(onHost, pick(g, "apply<<<1, 1>>>", "for_all", "by_type")+"("+name+", out);")
		return code{append([]string{"auto " + name + " = " + closure + ";"}, call...), launches}
	default:
		// A decoy: a kernel that the host never launches, and which may take another's name.
		g.decoy = true
		g.decoyInMacro = g.decoyInMacro || s.inMacro
		return code{lines: s.guarded(pick(g, onDevice, onNewer, onOlder), "if (!out) "+pick(g, "apply<<<1, 1>>>", "apply<<<1, 1>>>", "by_type")+"("+closure+", out);")}
	}
}

// splitLaunch writes a launch that no compiler can get right.
func (g *generator) splitLaunch(s scope) code {
	mark, number := g.mark(s)
	_, otherNumber := g.mark(s)
	apply := func(captures, number string) string {
		return "apply<<<1, 1>>>([" + captures + "] __device__(int *p) { *p = MARK(" + number + "); }, out);"
	}
	return code{pick(g,
		s.guarded(onHost, apply("", number)),
		[]string{"#if HOST_ONLY", apply("", number), "#else", apply("", otherNumber), "#endif"},
		[]string{"tuned<HOST_ONLY ? " + number + " : " + otherNumber + "><<<1, 1>>>(out);"},
		[]string{apply("pad = (decltype(ON_HOST(0L +) 0))1", "pad * 0 + "+number)},
	), []launch{{marks: []int{mark}}}}
}
