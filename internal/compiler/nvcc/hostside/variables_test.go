package hostside

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

func TestMayBeDeviceVariable(t *testing.T) {
	for text, want := range map[string]bool{
		"template <class T, int N = 1 << 4> __attribute__((device)) T v[N];": true,
		"int v __attribute__((constant));":                                   true,
		"__attribute__((managed)) int a = {1}, v(0);":                        true,
		"__attribute__((device)) struct { int a; } v;":                       true,
		"__attribute__((device)) int a; int v;":                              false,
		"int v; __attribute__((device)) int f() { return v; }":               false,
		"__attribute__((device)) int v2, _v;":                                false,
	} {
		if got := MayBeDeviceVariable(text, "v"); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}

// The lines are cudafe++'s.
func TestReferencedVariables(t *testing.T) {
	const translated = `section (".nvHRKE"))) const unsigned char kernels[] = {
/* _Z5apply* */
section (".nvHRDI"))) const unsigned char internal[] = {
/* __nv_static_19__582c5e44_4_c_cu_pp_*1a30_GLOBAL__N__582c5e44_4_c_cu_pp3an2* */
/* __nv_static_19__582c5e44_4_c_cu_pp_*table */
section (".nvHRCE"))) const unsigned char external[] = {
/* _ZN3gpu4zero* */
/* gain */
`
	names, err := ReferencedVariables(translated)
	if got := fmt.Sprint(slices.Sorted(maps.Keys(names))); err != nil || got != "[a::an2 gain gpu::zero table]" {
		t.Error(got, err)
	}
	if _, err := ReferencedVariables("int v;"); err == nil {
		t.Error("a text with no lists was taken for one with empty lists")
	}
}

func TestOnlyASurelyWrongSymbolIsReported(t *testing.T) {
	const assembly = `/* twincc|0|$_ZL4gain|_ZL4gain(%rip) */
/* twincc|1|$_ZL4gain|_ZL4gain(%rip) */
/* twincc|2|%rdi|(%rdi) */
/* twincc|3|$elsewhere|elsewhere(%rip) */
/* twincc|4|$_ZL5table|_ZL5table(%rip) */
_ZL5table:
`
	uses := WrongSymbolUses(assembly, make([]SymbolCall, 4))
	if len(uses) != 1 || uses[0].Variable != "table" {
		t.Errorf("got %+v", uses)
	}
}

func FuzzVariables(f *testing.F) {
	f.Add("# 1 \"k.cu\"\nsection (\".nvHRDE\n/* _ZN1a1vE* */ { ::cudaMemcpyToSymbol(&v, p); } /* twincc|1|$v+4|8(%rsp) */")
	f.Fuzz(func(_ *testing.T, text string) {
		MayBeDeviceVariable(text, "v")
		_, _ = ReferencedVariables(text)
		WrongSymbolUses(text, SymbolCalls(text, []string{"k.cu"}))
	})
}
