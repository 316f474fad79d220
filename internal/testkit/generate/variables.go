package generate

import (
	"fmt"
	"strings"
)

// variables defines device variables. It returns the host's uses of them, and how many get registered.
func (g *generator) variables() (uses []string, registered int) {
	// Clang drops a const variable, and under -fgpu-rdc loses one that a kernel uses before the host does.
	// CONTROL removes both hazards.
	lines := []string{"#ifdef CONTROL", "#define CONST", "#else", "#define CONST const", "#endif", "static __device__ int unreached;"}
	registered = g.IntN(3)
	for range registered {
		name := g.name("variable")
		definition := pickFor(g, []string{
			"__device__ %s;", "static __device__ %s;", "static __constant__ %s;", "namespace { __device__ %s; }",
			"template <class T> __device__ %s;", "CONST __device__ %s;",
		}, "inline __device__ %s;")
		lines = append(lines, fmt.Sprintf(definition, fmt.Sprintf("%s %s[%d] = {1}", pick(g, "char", "int", "long"), name, 1+g.IntN(9))))
		if strings.HasPrefix(definition, "template") {
			name += pick(g, "<int>", "<Base<3> *>")
		}
		use := "use_variable(" + name + ");"
		lines = append(lines, "#ifdef CONTROL", "static void "+g.name("touch")+"() { "+use+" }", "#endif")
		if g.chance(50) {
			g.readable = append(g.readable, name+"[0]")
		}
		if g.benign || !g.chance(g.hazard) {
			uses = append(uses, use)
		} else {
			uses = append(uses, scope{}.guarded(pick(g, onHost, notOlder, notNewer), use)...)
		}
	}
	g.definitions = append(g.definitions, strings.Join(lines, "\n"))
	return uses, registered
}
