package preamble

import (
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/compiler/clang/plan"
)

func TestInspectText(t *testing.T) {
	cases := map[string]string{
		"#pragma GCC visibility push(hidden)\n#pragma GCC visibility pop\n#pragma unroll 4\n": "",
		"#pragma clang diagnostic push\n#pragma GCC diagnostic pop\n":                         "",
		"#pragma GCC visibility push(hidden)\n":                                               "a.h leaves a #pragma GCC visibility open",
		"#pragma clang section bss=\"x\"\n":                                                   "a.h has #pragma clang section",
		"#pragma clang diagnostic push\n#pragma omp parallel for\n":                           "",
		"#pragma omp requires atomic_default_mem_order(seq_cst)\n":                            "a.h has #pragma omp requires",
		"#pragma omp begin declare variant match(device={kind(host)})\n":                      "a.h leaves a #pragma omp open",
		"extern int tag __attribute__((type_tag_for_datatype(mpi, int)));\n":                  "type tags",
		"#pragma packed\n": "a.h has #pragma packed",
		"int x = \"" + macroMark + "__INCLUDE_LEVEL__\";\n": "use __INCLUDE_LEVEL__",
		poppedMark + "\"X\" " + notPushed + "\n":            "",
		poppedMark + "\"X\" 1\n":                            `push_macro("X")`,
	}
	for text, want := range cases {
		got := inspectText("# 1 \"a.h\" 1\n"+text, plan.Job{"clang", "-fopenmp"}).rejected.Text
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOuterLambdas(t *testing.T) {
	cases := map[string]bool{
		"auto f = [] {};": true,
		"inline namespace n { auto f = +[](int) {}; }":                        true,
		"void g() {} extern \"C\" { F table[] = {{1, [] __device__ {}}}; }":   true,
		"struct S { int x; } s{[] { return 1; }()};":                          true,
		"struct S s{[] { return 1; }()};":                                     true,
		"inline void g() {} static int x = call([&] { return 1; });":          true,
		"template <class T> struct S {}; using F = decltype([] {});":          true,
		"void g() { auto f = [] {}; }":                                        false,
		"struct S { int x = [] { return 1; }(); };":                           false,
		"inline auto f = [] {}; template <class T> auto g = [] {};":           false,
		"void *operator new[](size_t); int a[2], (*b)[3]; [[x]] void f();":    false,
		"template <> struct X<char *[]> {}; void f(char *[]) { g([] {}); }":   false,
		"S::S() : a{1}, b{2} { run([] {}); } auto &[first, second] = both();": false,
	}
	for code, want := range cases {
		if got := readHeaderCode(code).hasOuterLambda(); got != want {
			t.Errorf("%s: got %t", code, got)
		}
	}
}

func TestSplitDeclared(t *testing.T) {
	for declared, want := range map[string]string{
		"lane": "::lane", "a::B<c::D<int> >::get<2>": "B::get", "S::operator<< <char>": "S::operator<", "n::S::~S": "S::S", "n::f[abi:cxx11]": "n::f",
	} {
		if got := functionKey(splitDeclared(declared)); got != want {
			t.Errorf("%s: got %s", declared, got)
		}
	}
}

func FuzzInspectText(f *testing.F) {
	f.Add("# 1 \"a.h\" 1 3\n#pragma pack(push, 1)\n" + directiveMark + "0\nauto f = [] {};\n" + poppedMark + "\"X\" 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		if found := inspectText(text, plan.Job{"clang", "-Wall"}); strings.Contains(text, macroMark) && !found.rejected.Exists() {
			t.Fatal("a built-in macro went unseen")
		}
	})
}
