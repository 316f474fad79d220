package generate

import (
	"fmt"
	"strings"
)

// lopsided writes a launch that not every pass sees alike.
func (g *generator) lopsided(s scope) code {
	switch {
	case g.benign:
		return g.deliberatePair(s)
	case g.splitsLeft > 0 && !s.inMacro:
		g.splitsLeft--
		g.split = true
		return g.splitLaunch(s)
	}
	write := pick(g, g.hostOnlyInstance, g.hostOnlyInstance, g.hostOnlyClosure, g.decoy, g.decoy,
		g.deliberatePair, g.deliberatePair, g.reordered, g.hostOnlyClosures, g.underTwoIfs, g.typeSwitch, g.typeSwitch, g.steered)
	return write(s)
}

func only(mark int) []launch { return []launch{{marks: []int{mark}}} }

func closure(number string) string { return "[] __device__(int *p) { *p = MARK(" + number + "); }" }

// hostOnlyInstance launches an instantiation that only the host is sure to ask for.
func (g *generator) hostOnlyInstance(s scope) code {
	mark, number := g.mark(s)
	kernel := pick(g, "fill<", "choose<Mode::Exact, ")
	if g.cxx20 && g.chance(50) {
		kernel = "scaled<0.1f, "
	}
	return code{s.guarded(pick(g, onHost, onHost, notOlder), kernel+number+"><<<1, 1>>>(out);"), only(mark)}
}

// hostOnlyClosure defines what every pass sees, and launches it on the host alone.
func (g *generator) hostOnlyClosure(s scope) code {
	mark, number := g.mark(s)
	name := g.name("f")
	definition := pickFor(g, []string{"auto " + name + " = " + closure(number) + ";", "auto " + name + " = " + closure(number) + ";"},
		"struct Class_"+name+" { __device__ void operator()(int *p) const { *p = MARK("+number+"); } } "+name+";")
	call := s.guarded(pick(g, onHost, onHost, notOlder, notNewer), pick(g, "apply<<<1, 1>>>", "for_all", "by_type")+"("+name+", out);")
	return code{append([]string{definition}, call...), only(mark)}
}

// hostOnlyClosures is hostOnlyClosure for a kernel that takes two.
func (g *generator) hostOnlyClosures(s scope) code {
	first, a := g.mark(s)
	second, b := g.mark(s)
	f, h := g.name("f"), g.name("f")
	lines := []string{"auto " + f + " = " + closure(a) + ";", "auto " + h + " = " + closure(b) + ";"}
	return code{append(lines, s.guarded(onHost, "apply_all<<<1, 1>>>(out, "+f+", "+h+");")...), []launch{{marks: []int{first, second}}}}
}

// underTwoIfs gives the host and the GPUs the same lambda under conditions of their own. The GPUs keep it in a variable.
func (g *generator) underTwoIfs(s scope) code {
	mark, number := g.mark(s)
	name := g.name("f")
	onGPUs := "auto " + name + " = " + closure(number) + "; if (!out) apply<<<1, 1>>>(" + name + ", out);"
	return code{append(s.guarded(onHost, "apply<<<1, 1>>>("+closure(number)+", out);"), s.guarded(onDevice, onGPUs)...), only(mark)}
}

// steered launches both instances of a kernel whose enumerators have each other's values on the GPUs.
// nvcc's stubs go by the enumerator's name, so only there such a launch has one meaning.
func (g *generator) steered(s scope) code {
	if !g.forNVCC {
		return g.reordered(s)
	}
	g.compilersDiffer = true
	return g.bothTurns(s)
}

func (g *generator) bothTurns(s scope) code {
	mark, number := g.mark(s)
	other, _ := g.mark(s)
	line := fmt.Sprintf("steer<Left, %s><<<1, 1>>>(out); steer<Right, %[1]s><<<1, 1>>>(out);", number)
	return code{[]string{line}, append(only(mark), only(other)...)}
}

// decoy writes a kernel that the host never launches, and which may take another's name.
func (g *generator) decoy(s scope) code {
	_, number := g.mark(s)
	call := pick(g, "apply<<<1, 1>>>", "apply<<<1, 1>>>", "by_type")
	return code{lines: s.guarded(pick(g, onDevice, onNewer, onOlder), "if (!out) "+call+"("+closure(number)+", out);")}
}

// deliberatePair gives one launch another lambda on some passes, to the same effect.
func (g *generator) deliberatePair(s scope) code {
	mark, number := g.mark(s)
	where := pick(g, onDevice, onDevice, onNewer, onOlder, notOlder)
	tuned, plain := strings.Replace(closure(number), "*p =", "*(volatile int *)p =", 1), closure(number)
	if where == onDevice && g.chance(50) {
		plain = "[] __device__(int *) {}"
	}
	name, call := g.name("f"), pick(g, "apply<<<1, 1>>>", "for_all", "by_type")
	both := func(format string) []string {
		return s.either(where, fmt.Sprintf(format, tuned), fmt.Sprintf(format, plain))
	}
	return code{pickFor(g, [][]string{both(call + "(%s, out);"), append(both("auto "+name+" = %s;"), call+"("+name+", out);")},
		s.either(where, "logged<"+number+">([] {}, out);", "logged<"+number+">([&] { use_host(out); }, out);"),
	), only(mark)}
}

// reordered has some passes meet two launches in the other order.
func (g *generator) reordered(s scope) code {
	first, a := g.mark(s)
	second, b := g.mark(s)
	form := pick(g, "LAUNCH(%s);", "by_type("+closure("%s")+", out);")
	return code{
		s.either(pick(g, onHost, notOlder, notNewer), fmt.Sprintf(form+form, a, b), fmt.Sprintf(form+form, b, a)),
		append(only(first), only(second)...),
	}
}

// splitLaunch writes a launch that no compiler can get right.
func (g *generator) splitLaunch(s scope) code {
	if g.chance(15) {
		return g.switchOver(s, func(a, b, c string) (string, string) { return a + b, c + b }, onHost)
	}
	mark, number := g.mark(s)
	_, otherNumber := g.mark(s)
	padded := "apply<<<1, 1>>>([pad = (decltype(ON_HOST(0L +) 0))1] __device__(int *p) { p[pad] = MARK(" + number + "); }, out);"
	recaptured := "{ int a = 0, b = 0; apply<<<1, 1>>>([=] __device__(int *p) { ON_HOST((void)b;) p[a * 8 + b] = MARK(" + number + "); }, out); }"
	choices := []code{
		{s.guarded(onHost, "apply<<<1, 1>>>("+closure(number)+", out);"), only(mark)},
		{[]string{"tuned<HOST_ONLY ? " + number + " : " + otherNumber + "><<<1, 1>>>(out);"}, only(mark)},
		{[]string{padded}, only(mark)},
		{[]string{recaptured}, only(mark)},
		{[]string{"cover<" + number + "><<<1, 1>>>(Span(), out);"}, only(mark)},
	}
	if !g.forNVCC {
		choices = append(choices, g.bothTurns(s))
	}
	if s.inTemplate {
		for _, form := range []string{"LAUNCH(%s);", "by_type(" + closure("%s") + ", out);"} {
			line := fmt.Sprintf("if constexpr (on_host && %s >= 0) "+form+" else "+form, s.base, number, otherNumber)
			choices = append(choices, code{[]string{line}, only(mark)}, code{[]string{line}, only(mark)})
		}
	}
	return pick(g, choices...)
}
