package mangle

import (
	"slices"
	"strings"
	"testing"
)

func TestShape(t *testing.T) {
	for _, c := range []struct {
		why, a, b string
		same      bool
	}{
		{"lambda numbers", "_Z5applyIZ3runvEUlvE_EvT_", "_Z5applyIZ3runvEUlvE11_EvT_", true},
		{"nested lambda numbers", "_Z5applyIZZ3runvENKUlvE_clEvEUlvE0_EvT_", "_Z5applyIZZ3runvENKUlvE1_clEvEUlvE_EvT_", true},
		{"class discriminators", "_Z5applyIZ3runvE2OpEvT_", "_Z5applyIZ3runvE2Op_3EvT_", true},
		{"unnamed types", "_Z5applyIN1SUt_EEvT_", "_Z5applyIN1SUt0_EEvT_", true},
		{"clang's own numbers", "_Z5applyI3$_0EvT_", "_Z5applyI4$_12EvT_", true},
		{"unit ids", "_ZL1kv.intern.1f", "_ZL1kv.intern.2e", true},
		{"lambda signatures", "_Z5applyIZ3runvEUlvE_EvT_", "_Z5applyIZ3runvEUliE_EvT_", false},
		{"enclosing instantiations", "_Z5applyIZ3runILi1EEvvEUlvE_EvT_", "_Z5applyIZ3runILi2EEvvEUlvE_EvT_", false},
		{"class names", "_Z5applyIZ3runvE3Op1EvT_", "_Z5applyIZ3runvE3Op2EvT_", false},
		{"identifiers that look counted", "_Z6UlvE0_v", "_Z6UlvE1_v", false},
	} {
		a, _, _ := Shape(c.a)
		if b, _, _ := Shape(c.b); (a == b) != c.same {
			t.Errorf("%s: %s and %s have one shape: %v, want %v", c.why, c.a, c.b, a == b, c.same)
		}
	}
}

func TestShapeOrdersByValue(t *testing.T) {
	_, ninth, _ := Shape("_Z5applyIZ3runvEUlvE7_EvT_")
	_, tenth, counted := Shape("_Z5applyIZ3runvEUlvE8_EvT_")
	if !counted || slices.Compare(ninth, tenth) >= 0 {
		t.Errorf("lambda 9 has order %v, and lambda 10 %v", ninth, tenth)
	}
}

func TestTag(t *testing.T) {
	tagged := Tag("_ZN2ns5applyIiEEvT_.intern.1f", "apply", "aside")
	if got, want := Demangle(tagged), "void ns::apply[abi:aside]<int>(int)"; got != want || !strings.HasSuffix(tagged, ".intern.1f") {
		t.Errorf("%s demangles to %q, want %q and the unit suffix last", tagged, got, want)
	}
}

func FuzzShape(f *testing.F) {
	f.Add("_Z5applyIZZ3runvENKUlvE_clEvEUlvE0_EvT_", "apply")
	f.Add("_Z5applyI3$_0EvT_.intern.1f", "")
	f.Fuzz(func(t *testing.T, name, identifier string) {
		plain, _ := CutUnitSuffix(name)
		if key, order, counted := Shape(name); !counted && (key != plain || order != nil) {
			t.Errorf("%q is not counted, but has the key %q and the order %v", name, key, order)
		}
		if Tag(name, identifier, "aside") == name {
			t.Errorf("tagging leaves %q as it is", name)
		}
	})
}

// The names are clang's for AArch64 and for a GPU.
func TestShapeIgnoresHowATargetSpellsBfloat(t *testing.T) {
	key := func(name string) string { key, _, _ := Shape(name); return key }
	for arm, gpu := range map[string]string{
		"_Z5shiftPu6__bf16S0_":             "_Z5shiftPDF16bS_",
		"_Z5applyIZ3runu6__bf16EUlvE_EvT_": "_Z5applyIZ3runDF16bEUlvE_EvT_",
	} {
		if key(arm) != key(gpu) {
			t.Errorf("%s and %s have the keys %s and %s", arm, gpu, key(arm), key(gpu))
		}
	}
	if key("_Z5shiftPu6__bf16") == key("_Z5shiftPDF16_") {
		t.Error("__bf16 is taken for _Float16")
	}
}
