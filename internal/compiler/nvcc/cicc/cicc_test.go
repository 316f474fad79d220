package cicc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/model/entity"
)

const (
	tag     = "__nv_dl_tag<void (*)(int *),(& ::ns::C<int>::run), 2> "
	closure = "__nv_dl_wrapper_t<__nv_dl_tag<void (*)(),(& ::all< ::__nv_dl_wrapper_t<" + tag + ">> ), 1> ,int> "
	address = "((void ( *)( _ZZ3allEUlvE_, int *))apply< ::" + closure + "> )"
	stub    = `#include "k.fatbin.c"
typedef ` + closure + `_ZZ3allEUlvE_;
typedef n::Unused _ZN1n6UnusedE;
static void __device_stub__Z5apply( _ZZ3allEUlvE_&, int *);
static void __nv_cudaEntityRegisterCallback(void **);
static void __device_stub__Z5apply( _ZZ3allEUlvE_&__par0, int *__par1){__cudaLaunchPrologue(2);__cudaLaunch(((char *)` + address + `));}
template<> __specialization_static void __wrapper__device_stub_apply<_ZZ3allEUlvE_>( _ZZ3allEUlvE_ &__cuda_0,int *&__cuda_1){__device_stub__Z5apply(__cuda_0,__cuda_1);}
static void __nv_cudaEntityRegisterCallback(void **__T0){__nv_dummy_param_ref(__T0);__cudaRegisterEntry(__T0, ` + address + `, _Z5apply, (-1));` +
		`__cudaRegisterVariable(__T0, __shadow_var(_Z1vIfiE,(::v<float, int> )), 0, 12UL, 0, 0);}
static void __sti____cudaRegisterAll(void){}
`
	code = `typedef char __nv_bool;
struct _Z5Empty {};
# 3 "k.cu"
struct Base { int b;};
struct __SO__4Half { long l; char c;};
#pragma pack(2)
struct Packed { char c; int i;};
#pragma pack()
typedef float real;
struct S { struct Base __b_4Base; char __b_4Half_c; struct _Z5Empty e;char __dummy_empty5; unsigned int a: 3; unsigned int: 0; unsigned int b: 9;
real v[2][3]; void (*f)(int); union { short u; double d;}; struct float4 w; struct Packed p; int q __attribute__((__aligned__(32)));};
__launch_bounds__(64) __global__ __var_used__ extern void k(const struct S, real *__restrict__, struct Foreign);
`
)

func TestStub(t *testing.T) {
	s, err := ParseStub(stub)
	if err != nil || len(s.Entries) != 2 {
		t.Fatal(s, err)
	}
	kernel, variable := s.Entries[0], s.Entries[1]
	if got := fmt.Sprintf("%s %q %s %d", kernel.Symbol, kernel.Params, variable.Expression, variable.Size); got !=
		`_Z5apply ["_ZZ3allEUlvE_" "int *"] (::v<float, int> ) 12` {
		t.Error(got)
	}
	written := s.Write(s.Typedefs, []Registration{{kernel, "renamed"}})
	again, err := ParseStub(written)
	if err != nil || len(again.Entries) != 1 || again.Entries[0].Symbol != "renamed" || strings.Contains(written, "Unused") {
		t.Errorf("%v in:\n%s", err, written)
	}
	if _, err := ParseStub(strings.Replace(stub, "__cudaRegisterEntry", "__cudaRegisterNovelty", 1)); err == nil {
		t.Error("a kernel without a known registration passed")
	}
}

func TestRenumber(t *testing.T) {
	var seen []string
	got := Renumber(closure, func(tag Tag) int {
		seen = append(seen, fmt.Sprint(tag.Scope, tag.Function, tag.Number))
		return tag.Number * 10
	})
	if want := strings.NewReplacer(" 2>", " 20>", " 1>", " 10>").Replace(closure); got != want || fmt.Sprint(seen) != "[[ns C]run2 []all1]" {
		t.Errorf("saw %v, and got %s", seen, got)
	}
}

// The offsets are those that gcc gives the same C.
func TestLayout(t *testing.T) {
	params := ParseCode(code).Layouts(&Entry{Symbol: "k"})
	if len(params) != 3 || params[1].Name != PointerName || params[2].Form != entity.Unknown {
		t.Fatal(params)
	}
	got := fmt.Sprint(params[0].Bits/8, " ", params[0].Align/8)
	for _, m := range params[0].Members {
		got += fmt.Sprintf(" %s@%d+%d", m.Name, m.Offset, m.Bits)
	}
	const want = "128 32 Base::b@0+32 Half::c@32+8 a@48+3 b@64+9 v@96+192 f@320+64 u@384+16 d@384+64 w@512+128 p@640+48 q@768+32"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// cicc writes no marker between two declarations that come from one line, such as the two symbols of a constructor.
func TestDeclarationsOfOneLineHaveItsPosition(t *testing.T) {
	c := ParseCode("# 12 \"k.cu\"\n___device__(static) void _ZN1SC1Ev(void);\n___device__(static) void _ZN1SC2Ev(void);\n")
	if got := fmt.Sprint(c.Functions); got != "[{_ZN1SC1Ev k.cu:12} {_ZN1SC2Ev k.cu:12}]" {
		t.Error(got)
	}
}

func TestPTX(t *testing.T) {
	const ptx = ".const .align 8 .b8 v[40] = {1};\n.visible .entry k(\n\t.param .u64 k_param_0,\n\t.param .align 4 .b8 k_param_1[12]\n)\n\t.file\t1 \"k.cu\"\n"
	if got := fmt.Sprint(Sizes(ptx)); got != "map[k:[8 12] v:[40]]" {
		t.Error(got)
	}
	got := string(Undated([]byte(RenameWords(ptx, map[string]string{"k": "j"}))))
	if got != strings.NewReplacer(" k(", " j(", `.cu"`, `.cu", 1, 1`).Replace(ptx) {
		t.Error(got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(stub)
	f.Add(code)
	f.Fuzz(func(t *testing.T, text string) {
		ParseCode(text).Layouts(&Entry{Symbol: "k"})
		Sizes(text)
		Renumber(text, func(Tag) int { return 1 })
		s, err := ParseStub(text)
		if err != nil {
			return
		}
		for _, e := range s.Entries {
			if written := s.Write(s.Typedefs, []Registration{{e.Respecialized(), "name"}, {e.Marked("f", ""), ""}}); !strings.Contains(written, "name") {
				t.Error("a registration is lost")
			}
		}
	})
}

func TestDeclaredReadsOnlyDeclarations(t *testing.T) {
	const ptx = `.version 8.8
.global .align 4 .u32 _;
.visible .const .align 2 .b8 table[4] = {1, 0, 2, 0};
.global .attribute(.managed) .align 4 .u32 shared_count;
.extern .func  (.param .b32 func_retval0) inlined_at
(
.func  (.param .b32 func_retval0) twice(
.visible .entry function_name(
	mov.u32 %r1, WARP_SZ;
	prototype_0 : .callprototype (.param .b32 _) _ (.param .b32 _);
`
	if got := strings.Join(Declared([]byte(ptx)), " "); got != "_ table shared_count inlined_at twice function_name" {
		t.Errorf("got %s", got)
	}
}

func TestTagsWithComparisonsAndNumbersInTheirTypes(t *testing.T) {
	const inner = "__nv_dl_tag<void (*)(), (& ::g), 7>"
	for text, want := range map[string]string{
		"w< __nv_dl_tag<auto (*)(int *p)->typename If< N < 4, void> ::type,(& ::f< N> ),2> >(":       "f 2;",
		"w< __nv_dl_trailing_return_tag<void (*)(),(& ::f),array<int, 3>, 2> , X<int, 5> >(":         "f 2;",
		"w< __nv_dl_trailing_return_tag<void (*)(),(& ::f),typename If< N < 4, int> ::type, 2> >(x)": "f 2;",
		"__nv_dl_tag<w<" + inner + " > (*)(),(& ::f), 2>":                                            "g 7;f 2;",
		"struct __nv_dl_tag<U, func, Id> {};":                                                        "",
	} {
		got := ""
		for _, tag := range Tags(text) {
			got += fmt.Sprint(tag.Function, " ", tag.Number, ";")
		}
		if same := Renumber(text, func(tag Tag) int { return tag.Number }); got != want || Compact(same) != Compact(text) {
			t.Errorf("%s: got %q, want %q; renumbered: %s", text, got, want, same)
		}
	}
}

func TestOnlyPointedTo(t *testing.T) {
	const declarations = `struct R { int m;}; typedef struct R alias; typedef alias *handle;
struct V { struct R *p; handle q;}; __device__ struct R *global;` + codeStart + "\n"
	for body, isCarried := range map[string]bool{
		"void f(struct V v){ (v.p) = ((struct R *)0); }":                                true,
		"void f(struct V v, struct R *r){ (v.p) = r; if ((v.q) != global) g(r); }":      true,
		"struct R *get(struct V *const this){ return this->p; }":                        true,
		"void f(struct V v){ ((v.p)->m) = 1; }":                                         false,
		"void f(struct V v){ ((v.q)->m) = 1; }":                                         false,
		"void f(struct V v, struct V w){ (*(v.p)) = (*(w.p)); }":                        false,
		"void f(struct V v){ g((v.p) + 1); }":                                           false,
		"void f(){ (global[1]) = (global[0]); }":                                        false,
		"void f(alias *r){ ++r; }":                                                      false,
		"void f(void *raw){ (((struct R *)raw)->m) = 1; }":                              false,
		"static void made(struct R *this){ (this->m) = 0; } void f(){ }":                true,
		"static void g(struct R *r){ (r->m) = 0; } static __global__ void k(){ g(0); }": false,
		"static void g(struct R *r){ (r->m) = 0; } static long table[1] = {(long)g};":   false,
		"void f(){ struct R value; }":                                                   false,
		"struct R *get(void){ return global; } int f(){ return (get())->m; }":           false,
		"int f(int c, struct R *a, struct R *b){ return ((c) ? (a) : (b))->m; }":        false,
		"void f(struct R (*rows)[2], struct R **table){ (**table) = (**(rows)); } ":     false,
	} {
		if got := ParseCode(declarations + body).OnlyPointedTo()["R"]; got != isCarried {
			t.Errorf("got %t for %s", got, body)
		}
	}
}
