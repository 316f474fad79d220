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
	return mark, strings.NewReplacer("@", name, "STORE", store).Replace(pickFor(g, []string{
		"auto @ = [] __device__(int *p) { STORE };",
		"auto @ = [] __device__(int *p) { STORE };",
		"auto @ = [] __device__(int *p) { " + g.check() + "STORE };",
		"auto @ = [] __device__(auto *p) { STORE };",
		"auto @ = [step = 1L, flag = true] __device__(int *p) { p += step * flag; STORE };",
		"auto @ = [] __device__(int *p) -> void { STORE };",
		`auto @ = [] __device__(int *p) { (void)R"x(} [] __device__ {)x"; STORE };`,
		"auto @ = [] __device__(int *p) { [=] __device__ { STORE }(); };",
		"auto @ = [] __host__ __device__(int *p) { *p = MARK(" + number + "); };",
		"short step_@ = 1; auto @ = [=] __device__(int *p) { p += step_@; STORE };",
		"Pair pair_@{}; int list_@[2] = {}; auto @ = [=] __device__(int *p) { p += pair_@.tag + list_@[1]; STORE };",
	},
		"struct { __device__ void operator()(int *p) const { STORE } } @;",
		"auto @ = [] { struct Op { __device__ void operator()(int *p) const { STORE } } op; return op; }();",
	))
}

// check is a statement that does nothing, in other words on each side, as an assert does.
func (g *generator) check() string {
	if g.hazard == 0 {
		return ""
	}
	return "ON_HOST((void)p;) "
}

// launch declares functors and launches them, directly or through wrappers.
func (g *generator) launch(s scope) code {
	if g.chance(35) {
		return g.launchInOneLine(s)
	}
	name := g.name("f")
	mark, declaration := g.functor(s, name)
	lines, l := []string{declaration}, launch{marks: []int{mark}}
	call := pick(g,
		"apply<<<1, 1>>>(@, out);", "apply<<<1, 1>>>(@, out);", "apply_static<<<1, 1>>>(@, out);", "deep::apply<<<1, 1>>>(@, out);",
		"for_all(@, out);", "by_type(@, out);", "task(@).submit(out);", "keyed(@, out);", "apply_all<<<1, 1>>>(out, @, OTHER);",
	)
	// nvcc cannot register a variable whose name holds a lambda.
	if g.forNVCC {
		call = strings.Replace(call, "keyed", "for_all", 1)
	}
	l.keyed = strings.HasPrefix(call, "keyed")
	other := g.name("f")
	if strings.Contains(call, "OTHER") {
		mark, declaration = g.functor(s, other)
		if !g.benign && g.chance(g.hazard) {
			lines = append(lines, g.noise(s)...)
		}
		lines = append(lines, declaration)
		l.marks = append(l.marks, mark)
	}
	return code{append(lines, strings.NewReplacer("@", name, "OTHER", other).Replace(call)), []launch{l}}
}

// launchInOneLine writes a launch that has a macro's lambda, an enumerator, a local class or a static local as its argument.
func (g *generator) launchInOneLine(s scope) code {
	mark, number := g.mark(s)
	const members = "{ __device__ void operator()(int *p) const { *p = MARK(@); } } op; "
	line := pickFor(g, []string{
		"LAUNCH(@);", "LAUNCH(@);", "choose<Mode::Exact, @><<<1, 1>>>(out);", "by_mode<Mode::Fast, @>(out);", "wide<<<1, 1>>>(Fixed<0L + @>(), out);",
	},
		"{ struct Op "+members+"apply<<<1, 1>>>(op, out); }",
		"{ struct Op "+members+pick(g, "for_all", "by_type")+"(op, out); }",
		"{ union Op "+members+"by_type(op, out); }",
		"{ static constexpr int label = @; labelled<&label><<<1, 1>>>(out); }",
	)
	return code{[]string{strings.ReplaceAll(line, "@", number)}, []launch{{marks: []int{mark}}}}
}
