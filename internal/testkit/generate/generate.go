// Package generate writes random CUDA and HIP programs, some correct and some whose passes disagree, with
// the outcome that a correct build of each must have. The same seed gives the same program.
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
	// Header must be beside the source, under the name HeaderName.
	Header string
	// Split says that a launch has two meanings or none, so that the build must be refused.
	Split bool
	// Uniform says that every pass reads the same code.
	Uniform bool
	// CompilersDiffer says that clang and nvcc give the program different meanings, and so get different findings.
	CompilersDiffer bool
}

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

	// forNVCC leaves out what nvcc rejects, and cxx20 allows what is new in that standard.
	forNVCC, cxx20 bool
	// benign leaves out the differences between passes that a compiler alone gets wrong.
	benign bool
	// renumbers allows #line, and hidesMark has the header push a macro that the source pops.
	renumbers, hidesMark bool

	// splitsLeft is the number of launches with two meanings that may still be written.
	splitsLeft int
	split      bool
	// warns is set once an older GPU lacks a lambda that is never launched, and compilersDiffer as in Program.
	warns, compilersDiffer bool
}

// New returns the program for a seed.
func New(seed uint64) Program { return (&generator{}).program(seed) }

// ForNVCC returns a program that nvcc can compile with --extended-lambda and -std=c++17.
func ForNVCC(seed uint64) Program { return (&generator{forNVCC: true}).program(seed) }

func (g *generator) program(seed uint64) Program {
	g.Rand = rand.New(rand.NewPCG(seed, 0))
	g.hazard = pick(g, 0, 20, 30, 45, 45, 45)
	g.benign, g.renumbers, g.hidesMark = g.chance(20), g.chance(20), g.chance(20)
	if !g.benign && g.chance(30) {
		g.splitsLeft = 1
	}
	flags := g.flags()
	if g.hidesMark {
		g.definitions = append(g.definitions, `#pragma pop_macro("MARK")`)
	}

	uses, variables := g.variables()
	var main code
	for range g.IntN(3) {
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
	if g.warns {
		flags += "// warns: host-only-lambda\n"
	}
	var source strings.Builder
	fmt.Fprintf(&source, "// Generated from seed %d.\n%s// launches: %s\n// variables: %d\n// absent: unreached\n#include %q\n",
		seed, flags, strings.Join(launches, " "), variables, HeaderName)
	for _, definition := range g.definitions {
		source.WriteString("\n" + definition + "\n")
	}
	source.WriteString("\n" + function("CASE(out)", append(main.lines, uses...)) + "\n")
	return Program{Source: source.String(), Header: g.header(), Split: g.split, Uniform: g.hazard == 0, CompilersDiffer: g.compilersDiffer}
}

// flags returns the directive that gives clang its flags.
func (g *generator) flags() string {
	if g.forNVCC {
		return ""
	}
	flags := []string{pick(g, "-O1", "-O1", "-O2", "-O3"), "-Wno-unused-value"}
	if g.chance(15) {
		flags = append(flags, "-g")
	}
	if g.chance(10) {
		flags = append(flags, "-fuse-line-directives", "-Wno-unused-command-line-argument")
	}
	g.cxx20 = g.chance(25)
	if g.cxx20 {
		flags = append(flags, "-std=c++20")
	}
	if g.chance(15) {
		flags = append(flags, "-fgpu-rdc")
		// Otherwise these would be host-device lambdas, whose launches are device-side ones.
		g.space = " __host__"
	}
	return "// flags: " + strings.Join(flags, " ") + "\n"
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// pickFor picks among the choices that nvcc has too, and for clang also among the others.
func pickFor[T any](g *generator, common []T, clangOnly ...T) T {
	if g.forNVCC {
		return pick(g, common...)
	}
	return pick(g, slices.Concat(common, clangOnly)...)
}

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
