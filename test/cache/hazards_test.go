package cache

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// A precompiled header forgets each of these, or gives it another meaning. twincc must name it, and give clang's object.
func TestHeadersThatNoPreambleCanHold(t *testing.T) {
	t.Parallel()
	hazards := map[string]struct{ header, code, named string }{
		"pushed macro": {
			"#define V 1\n#pragma push_macro(\"V\")\n#undef V\n#define V 2\n", "#pragma pop_macro(\"V\")\nint v = V;\n", `push_macro("V") open`,
		},
		"macro pushed by a macro": {
			"#define V 1\n#define PUSH _Pragma(\"push_macro(\\\"V\\\")\")\nPUSH\n#undef V\n#define V 2\n",
			"#pragma pop_macro(\"V\")\nint v = V;\n", `push_macro("V") open`,
		},
		"visibility from a macro": {
			"#define DO(x) _Pragma(#x)\nDO(GCC visibility push(hidden))\n", "int v;\n#pragma GCC visibility pop\n", "GCC visibility open",
		},
		"section":        {"#pragma clang section data=\"mine\"\n", "int v = 1;\n", "#pragma clang section"},
		"renamed symbol": {"#pragma redefine_extname f g\n", "extern \"C\" int f();\nint v() { return f(); }\n", "#pragma redefine_extname"},
		"depth":          {"enum { depth = __INCLUDE_LEVEL__ };\n", "int v = depth;\n", "use __INCLUDE_LEVEL__"},
		"pasted name of the source": {
			"#define JOIN(a, b) a##b\ninline const char *base() { return JOIN(__BASE, _FILE__); }\n",
			"const char *v() { return base(); }\n", "use __BASE_FILE__",
		},
		"lambda in an initializer": {
			"struct Job { void (*run)(); };\nstatic Job first{[] {}};\n", "Job second{[] {}};\n", "does not compile with the precompiled header",
		},
		"lambda that is only counted": {"static auto unused = [] {};\n", "void (*run)() = [] {};\n", "lambda at namespace scope"},
		"unnamed types": {
			"static struct { int a; } one;\nstatic inline void take(decltype(one)) {}\n",
			"static struct { int b; } two;\ntemplate <class T> __global__ void use(T) {}\nvoid v() { use<<<1, 1>>>(two); }\n", "unnamed types",
		},
	}
	for name, h := range hazards {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.write("second/value.h", valueHeader("1")+h.header)
			p.write("k.cu", source+h.code)
			warm := p.firstEdit(h.named)
			why, err := p.env.Output(p.dir, "twincc", "cache", "why", "k.cu")
			p.must(err)
			p.expect(why, h.named)
			if warm != p.uncached() {
				t.Fatal("the object depends on the cache")
			}
		})
	}
}

// Each of these would differ after a precompiled header as clang writes it, and twincc mends that.
func TestWhatAPreambleIsMadeToKeep(t *testing.T) {
	t.Parallel()
	mended := map[string]struct {
		header, code string
		flags        []string
	}{
		"table that only a header's host code uses": {
			header: "namespace n { static __device__ int table[2] = {1, 2}; }\nstatic inline int *host_table() { return n::table; }\n",
		},
		"relative path of a header": {
			header: "template <class T> const char *here(const char *f = __builtin_FILE()) { return f; }\n" +
				"template <class T> const char *there() { return here<T>(); }\ninline const char *me() { return __FILE__; }\n",
			code: "const char *f(int i) { return i ? there<int>() : me(); }\n",
		},
		"table of functions that are defined later, as in NVTX": {
			header: "extern \"C\" int rand();\ninline int one(), two();\nint (*steps[])() = {one, two};\n__attribute__((noinline)) inline int a() { return rand(); }\n" +
				"__attribute__((noinline)) inline int b() { return -rand(); }\ninline int one() { return a() + 1; }\ninline int two() { return b() + 2; }\n",
		},
		"line tables under relative paths":    {flags: []string{"-gline-tables-only"}},
		"line tables under a path with a dot": {flags: []string{"-gline-tables-only", "-IDIR/./second"}},
		"closed pragmas and a stored state": {
			header: "#pragma push_macro(\"V\")\n#pragma pop_macro(\"V\")\n#pragma pack(2)\n#pragma clang fp contract(off)\n",
			code:   "struct S { char c; int i; };\n__global__ void f(float *x) { *x = *x * x[1] + sizeof(S); }\n",
			flags:  []string{"-Wno-pragma-pack"},
		},
		"a lambda in the headers alone": {
			header: "static auto twice = [] __host__ __device__ (int x) { return 2 * x; };\ntemplate <class F> __global__ void each(F f) { f(1); }\n",
			code:   "void f() { each<<<1, 1>>>(twice); each<<<1, 1>>>([] __device__ (int) {}); }\n",
		},
		"OpenMP on the host": {
			header: "inline void fill(int *p) {\n#pragma omp parallel for\nfor (int i = 0; i < 9; i++) p[i] = i;\n}\n",
			code:   "void f(int *p) {\nfill(p);\n#pragma omp parallel\np[0]++;\n}\n",
			flags:  []string{"-fopenmp"},
		},
		"a lambda in the source alone": {code: "auto one = [] __device__ {};\nvoid (*two)() = [] {};\n"},
	}
	for name, m := range mended {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			for _, flag := range m.flags {
				p.flags = append([]string{strings.Replace(flag, "DIR", p.dir, 1)}, p.flags...)
			}
			p.write("second/value.h", valueHeader("1")+m.header)
			p.write("k.cu", source+m.code)
			if p.firstEdit(hostPreamble, gpuPreamble) != p.uncached() {
				t.Fatal("the object depends on the cache")
			}
		})
	}
}

// The source that a preamble is checked against uses the table itself, so it cannot show that the header does too.
func TestSampleHidesNoHostUse(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("second/value.h", valueHeader("1")+"static __device__ int table[2];\nstatic inline int *host_table() { return table; }\n")
	p.write("k.cu", source+"int *mine() { return table; }\n")
	p.build()
	p.write("k.cu", source)
	p.buildRight(gpuPreamble)
}

// newLibrary has sources that reach a common header through one of their own, which has a guard, #pragma once or neither.
func newLibrary(t *testing.T, toolchains ...string) *project {
	p := newProject(t, toolchains...)
	p.flags = append(p.flags, "-Wall", "-Wonly-another-compiler-knows", "-MD", "-MF", "deps.d", "-MT", "k.o")
	p.write("second/common.h", "#pragma once\n#include \"case.h\"\n#include \"value.h\"\ninline void warns() { int unused; }\n"+
		"template <class T> void late(T t) { t == 1; }\n#define WHERE __FILE__\n")
	for _, name := range []string{"a", "b", "c", "k"} {
		header := "#include \"common.h\"\ninline const char *where_" + name + "() { int unused; return WHERE; }\n"
		if name == "b" {
			header = "#pragma once\n" + header
		} else if name != "c" {
			header = "// Its own.\n#ifndef OWN_" + name + "\n#define OWN_" + name + "\n" + header + "#endif\n"
		}
		p.write("second/"+name+".h", header)
		p.write(name+".cu", "// A comment.\n#include <"+name+".h>\n#include <other.h>\n__global__ void k(int *out) { *out = value() + 10; }\n"+
			"const char *f() { late(1); return where_"+name+"(); }\n")
	}
	return p
}

// buildAsClang expects clang's object, messages and dependencies for one of the sources, and these words under -v.
func (p *project) buildAsClang(name string, words ...string) {
	p.Helper()
	args := slices.Concat(p.flags, []string{name + ".cu", "-o", "k.o"})
	plain, err := p.env.Command(p.dir, "clang++", args...).CombinedOutput()
	p.must(err)
	object, dependencies := p.read("k.o"), strings.Fields(strings.ReplaceAll(p.read("deps.d"), "\\", ""))
	p.must(os.Remove(p.path("deps.d")))
	said, err := p.env.Command(p.dir, "twincc", append([]string{"-v", "clang++"}, args...)...).CombinedOutput()
	p.must(err)
	p.expect(string(said), words...)
	if !strings.HasSuffix(string(said), string(plain)) || len(plain) == 0 {
		p.Fatalf("twincc said:\n%s\nclang said:\n%s", said, plain)
	}
	if got := strings.Fields(strings.ReplaceAll(p.read("deps.d"), "\\", "")); strings.Join(got, " ") != strings.Join(dependencies, " ") {
		p.Fatalf("the dependencies are %q, and clang's %q", got, dependencies)
	}
	if p.read("k.o") != object {
		p.Fatalf("the object is not plain clang's\n%s", said)
	}
}

func TestPreambleEndsInsideTheFirstHeader(t *testing.T) {
	t.Parallel()
	for _, clang := range []string{"clang19", "clang", "clang23"} {
		t.Run(clang, func(t *testing.T) {
			t.Parallel()
			p := newLibrary(t, clang)
			p.buildAsClang("a", noPreamble+"too few compiles")
			p.buildAsClang("b", noPreamble+"too few compiles")
			p.buildAsClang("c", "made a preamble for host", "made a preamble for sm_75", hostPreamble, gpuPreamble)
			p.buildAsClang("k", hostPreamble, gpuPreamble)
			p.replace("second/b.h", "int unused;", "int idle;")
			p.buildAsClang("b", hostPreamble, gpuPreamble)
		})
	}
}

// The first file's second include adds nothing, so the preamble ends before it, and serves files that go on otherwise.
func TestPreambleEndsBeforeWhatItsHeadersInclude(t *testing.T) {
	t.Parallel()
	p := newLibrary(t)
	p.write("second/big.h", "#pragma once\n"+strings.Repeat("extern int declared;\n", 5000))
	p.write("second/common.h", "static_assert(true);\n#include <big.h>\n"+p.read("second/common.h"))
	for name, second := range map[string]string{"a": "big.h", "b": "big.h", "c": "big.h", "k": "other.h"} {
		p.write(name+".cu", "#include <common.h>\n#include <"+second+">\n__global__ void k(int *out) { *out = value(); }\n")
	}
	p.buildAsClang("a")
	p.buildAsClang("b")
	p.buildAsClang("c", "made a preamble for host")
	p.env = p.env.With("TWINCC_TRACE", p.path("trace.json"))
	p.buildAsClang("k", hostPreamble)
	if strings.Contains(p.read("trace.json"), `"preamble host"`) {
		t.Error("the last file made a preamble of its own")
	}
}

// After a header's edit no earlier result is valid, so the preamble of what comes before that header is checked against this compile.
func TestPreambleEndsBeforeAnEditedHeader(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("k.cu", strings.Replace(source, "<value.h>\n", "<value.h>\n#include <other.h>\n", 1))
	p.build()
	p.write("first/other.h", "int first;\n")
	p.buildRight("made a preamble for host", "made a preamble for sm_75")
	p.write("first/other.h", "int second;\n")
	if _, said := p.build(); strings.Contains(said, "made a preamble") || !strings.Contains(said, hostPreamble) || p.read("k.o") != p.plain() {
		t.Fatalf("the preamble did not outlast the edit, or the object is not clang's\n%s", said)
	}
}

// The common header is not the same inside a header that it includes itself, or whose guard it tests.
func TestPreambleDoesNotFitEveryHeader(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]string{
		"cycle": "#include \"k.h\"\n",
		"guard": "#ifdef OWN_k\n#define value() 7\n#endif\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newLibrary(t)
			p.write("second/common.h", "static_assert(true);\n"+p.read("second/common.h")+end)
			p.write("second/c.h", "#pragma once\n"+p.read("second/c.h"))
			p.buildAsClang("a")
			p.buildAsClang("c")
			p.buildAsClang("b", hostPreamble)
			p.buildAsClang("k", "its headers include second/k.h, or test its guard")
		})
	}
}

// The first edit parses the headers once for each side: the check uses the result that the cache already has.
// A variable that the header's templates use on the host takes one more short compile.
func TestFirstEditIsCheckedAgainstTheColdBuild(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("second/value.h", valueHeader("1")+"static __device__ int locks;\n"+
		"template <class T> T *find_locks() { return &locks; }\ninline int *host_locks() { return find_locks<int>(); }\n")
	p.build()
	p.replace("k.cu", "* SCALE", "+ SCALE")
	p.env = p.env.With("TWINCC_TRACE", p.path("trace.json"))
	p.buildRight("made a preamble for host", "made a preamble for sm_75")
	for side, want := range map[string]int{"host": 1, "sm_75": 2} {
		if checks := strings.Count(p.read("trace.json"), `"check preamble `+side); checks != want {
			t.Errorf("the check for %s took %d compiles", side, checks)
		}
	}
}
