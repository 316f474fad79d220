package generate

import (
	"fmt"
	"strings"
)

// HeaderName is the name under which a program includes its header.
const HeaderName = "generated.h"

const library = `
// Clang numbers local classes of one name in the order in which each pass meets them.
#ifdef CONTROL
#define PASTE(a, b) a##b
#define NUMBERED(n) PASTE(Local, n)
#define Op NUMBERED(__COUNTER__)
#endif

template <int N> struct Base { static constexpr int value = N; };
template <bool, class T> struct If { using type = T; };
template <auto V> struct Fixed { static constexpr auto value = V; };
template <class W> __global__ void wide(W, int *out) { *out = MARK(sizeof(W::value) == 8 ? W::value : 0); }
struct Pair { char tag; double value; int more[2]; };
template <int N> __global__ void fill(int *out) { *out = MARK(N); }
template <int N> __global__ void tuned(int *out) { *out = MARK(N); }
template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class F> static __global__ void apply_static(F f, int *out) { f(out); }
namespace deep { namespace { template <class F> __global__ void apply(F f, int *out) { f(out); } } }
template <class... F> __global__ void apply_all(int *out, F... f) { (f(out += 2), ...); }
template <class F> void for_all(F f, int *out) { apply<<<1, 1>>>([=] __device__(int *p) { f(p + 1); }, out); }
template <class F> struct Task {
  F f;
  __device__ void operator()(int *p) const { f(p); }
  void submit(int *out) const { for_all(*this, out); }
};
template <class F> Task<F> task(F f) { return {f}; }
template <class F> void by_type(F, int *out) { apply<<<1, 1>>>([] __device__(int *p) { (*(const F *)p)(p + 8); }, out); }
template <class F> __device__ char scratch[sizeof(F)];
template <class F> void keyed(F f, int *out) { use_variable(scratch<F>); apply<<<1, 1>>>(f, out); }
template <int N, class Log> void logged(Log log, int *out) { apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(N); }, out); log(); }
template <const int *P> struct Read { enum { value = *P }; };
template <const int *P, class R = Read<P>> __global__ void labelled(int *out) { *out = MARK(R::value); }
template <auto X, int N> __global__ void scaled(int *out) { *out = MARK(sizeof X == 4 && X == 0.1f ? N : 0); }

enum class Mode { Fast, Exact, EXTRA_MODES };
template <Mode M, int N> __global__ void choose(int *out) { *out = MARK(M == Mode::Exact ? N : 0); }
template <Mode M, int N> void by_mode(int *out) {
  constexpr int n = M == Mode::Fast ? N : 0;
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(n); }, out);
}

#define LAUNCH(...) apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(__VA_ARGS__); }, out)
#define DISPATCH(Case, a, b, ...) { using Case = Base<a>; __VA_ARGS__ } { using Case = Base<b>; __VA_ARGS__ }
`

// hazards is the part of the library that depends on the pass.
const hazards = `
constexpr bool on_host = HOST_ONLY;
enum Turn { ON_HOST(Left, Right) UNLESS_ON_HOST(Right, Left) };
template <Turn T, int N> __global__ void steer(int *out) { *out = MARK(T == Left ? N : N + 1); }
struct Near { int from, to; };
struct Far { int to, from; };
struct Span : ON_HOST(Near) UNLESS_ON_HOST(Far) {};
template <int N> __global__ void cover(Span span, int *out) { out[span.to] = MARK(N); }
#define EXTRA_MODES ON_DEVICE(Native)
`

// pragmas are pairs of lines for the start and the end of a header. The state that some leave behind must survive a preamble.
var pragmas = [][2]string{
	{"#pragma once", ""},
	{"#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wunused-variable\"", "#pragma GCC diagnostic pop"},
	{"#pragma pack(push, 8)", "#pragma pack(pop)"},
	{"#pragma GCC visibility push(default)", "#pragma GCC visibility pop"},
	{"", "#pragma GCC poison forbidden"},
}

// hiddenMark leaves MARK for the source to restore.
const hiddenMark = "#pragma push_macro(\"MARK\")\n#undef MARK\n#define MARK(n) 0\n"

func (g *generator) header() string {
	var b strings.Builder
	around := pick(g, pragmas...)
	fmt.Fprintf(&b, "#include \"case.h\"\n%s\n", around[0])
	if g.hazard > 0 {
		b.WriteString(guardMacros() + hazards)
	} else {
		b.WriteString("#define EXTRA_MODES\n")
	}
	b.WriteString(library + around[1] + "\n")
	if g.hidesMark {
		b.WriteString(hiddenMark)
	}
	return b.String()
}
