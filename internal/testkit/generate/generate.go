// Package generate writes random CUDA and HIP programs whose passes disagree, with the
// outcome that a correct build of each must have. The same seed gives the same program.
package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Program is a test case, in the form of those in test/testdata/cases.
type Program struct {
	Source string
	// Split says that a launch has two meanings or none, so that the build must be refused.
	Split bool
	// Ambiguous says that the program has one meaning, but that position, instantiation and
	// order do not show it. A refusal is then as good as a right build.
	Ambiguous bool
	// Unnameable says that only the host launches a closure from inside a macro. That has
	// one meaning, but twincc has no way to name the closure to a device pass, and refuses.
	Unnameable bool
}

const prelude = `#include "case.h"

// Clang numbers local classes of one name in the order in which each pass meets them.
#ifdef CONTROL
#define PASTE(a, b) a##b
#define NUMBERED(n) PASTE(Local, n)
#define Op NUMBERED(__COUNTER__)
#endif

%s
template <int N> struct Base { static constexpr int value = N; };
template <int N> __global__ void fill(int *out) { *out = MARK(N); }
template <int N> __global__ void tuned(int *out) { *out = MARK(N); }
template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class F> static __global__ void apply_static(F f, int *out) { f(out); }
template <class... F> __global__ void apply_all(int *out, F... f) { (f(out += 2), ...); }
template <class F> void for_all(F f, int *out) { apply<<<1, 1>>>([=] __device__(int *p) { f(p + 1); }, out); }
template <class F> struct Task {
  F f;
  __device__ void operator()(int *p) const { f(p); }
  void submit(int *out) const { for_all(*this, out); }
};
template <class F> Task<F> task(F f) { return {f}; }
template <class F> void by_type(F, int *out) { apply<<<1, 1>>>([] __device__(int *p) { (*(const F *)p)(p + 8); }, out); }
constexpr bool on_host = HOST_ONLY;
template <class F> __device__ char scratch[sizeof(F)];
template <class F> void keyed(F f, int *out) { use_variable(scratch<F>); apply<<<1, 1>>>(f, out); }
`

// generator holds the state of one program.
type generator struct {
	*rand.Rand
	// definitions are the macros and functions written so far.
	definitions []string
	// readable are the device variables that a kernel may read.
	readable []string
	names    int
	marks    int
	// hazard is the percentage of statements that only some passes see.
	hazard int
	// space is the attribute of lambdas that launch.
	space string

	// splitsLeft is the number of launches with two meanings that may still be written.
	splitsLeft int
	split      bool
	// These say which kinds of lopsided launch the program holds.
	decoy, decoyInMacro, hostOnlyClosure, hostOnlyInMacro bool
}

// New returns the program for a seed.
func New(seed uint64) Program {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.hazard = pick(g, 0, 10, 30, 45, 45, 45)
	if g.chance(25) {
		g.splitsLeft = 1
	}
	flags := []string{pick(g, "-O1", "-O2", "-O2", "-O3"), "-Wno-unused-value"}
	if g.chance(25) {
		flags = append(flags, "-g")
	}
	if g.chance(30) {
		flags = append(flags, "-fgpu-rdc")
		// Otherwise these would be host-device lambdas, whose launches are device-side ones.
		g.space = " __host__"
	}

	uses, variables := g.variables()
	var main code
	for range 1 + g.IntN(3) {
		main.add(g.routine())
	}
	main.add(g.statements(scope{base: "0"}))

	var launches []string
	for _, l := range main.launches {
		launches = append(launches, l.String())
		if l.keyed {
			variables++
		}
	}
	var source strings.Builder
	fmt.Fprintf(&source, "// Generated from seed %d.\n// flags: %s\n// launches: %s\n// variables: %d\n// absent: unreached\n",
		seed, strings.Join(flags, " "), strings.Join(launches, " "), variables)
	fmt.Fprintf(&source, prelude, guardMacros())
	for _, definition := range g.definitions {
		source.WriteString("\n" + definition + "\n")
	}
	source.WriteString("\n" + function("CASE(out)", append(main.lines, uses...)) + "\n")
	return Program{
		Source: source.String(),
		Split:  g.split,
		// An instantiation that only the host has, beside one that only a GPU has, looks like a split.
		Ambiguous:  g.decoyInMacro || (g.decoy && g.hostOnlyClosure),
		Unnameable: g.hostOnlyInMacro,
	}
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) name(stem string) string {
	g.names++
	return stem + strconv.Itoa(g.names)
}

// launch is one launch that the host makes.
type launch struct {
	marks []int
	// keyed says that it also registers a variable named after its closure.
	keyed bool
}

func (l launch) String() string {
	var marks []string
	for _, mark := range l.marks {
		marks = append(marks, strconv.Itoa(mark))
	}
	return strings.Join(marks, "+")
}

// code is source text and the launches that running it makes, with marks relative to its scope's base.
type code struct {
	lines    []string
	launches []launch
}

func (c *code) add(more code) {
	c.lines = append(c.lines, more.lines...)
	c.launches = append(c.launches, more.launches...)
}

// shifted returns the launches of the instantiation whose base is offset higher.
func (c code) shifted(offset int) []launch {
	launches := slices.Clone(c.launches)
	for i, l := range launches {
		launches[i].marks = nil
		for _, mark := range l.marks {
			launches[i].marks = append(launches[i].marks, mark+offset)
		}
	}
	return launches
}

func block(open string, lines []string, end string) []string {
	out := []string{open}
	for _, line := range lines {
		if !strings.HasPrefix(line, "#") {
			line = "  " + line
		}
		out = append(out, line)
	}
	return append(out, end)
}

func function(head string, lines []string) string {
	return strings.Join(block(head+" {", lines, "}"), "\n")
}
