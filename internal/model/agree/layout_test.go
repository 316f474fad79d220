package agree

import (
	"strconv"
	"testing"

	"github.com/twincc/twincc/internal/model/entity"
)

func scalar(form entity.Form, bits uint64) *entity.Layout {
	return &entity.Layout{Form: form, Bits: bits, Align: bits}
}

func array(element *entity.Layout, bounds ...uint64) *entity.Layout {
	l := &entity.Layout{Form: entity.Array, Element: element, Bounds: bounds, Bits: element.Bits, Align: element.Align}
	for _, bound := range bounds {
		l.Bits *= bound
	}
	return l
}

func enumeration(names ...string) *entity.Layout {
	l := scalar(entity.Integer, 32)
	l.Enumeration = &entity.Enumeration{Values: map[string]string{}}
	for value, name := range names {
		l.Enumeration.Values[name] = strconv.Itoa(value)
	}
	return l
}

func member(name string, t *entity.Layout) entity.Member {
	return entity.Member{Name: name, Type: t, Bits: t.Bits}
}

// record lays members out one after another, with no padding.
func record(members ...entity.Member) *entity.Layout {
	l := &entity.Layout{Form: entity.Record, Align: 32}
	for _, m := range members {
		m.Offset = l.Bits
		l.Members, l.Bits = append(l.Members, m), l.Bits+m.Bits
	}
	return l
}

func TestCompareTypes(t *testing.T) {
	word, float := scalar(entity.Integer, 32), scalar(entity.Float, 32)
	a, b, c := member("a", word), member("b", word), member("c", word)
	with := func(l *entity.Layout, change func(*entity.Layout)) *entity.Layout { change(l); return l }
	closure := func(l *entity.Layout) { l.Closure = true }
	small := func(name string) *entity.Layout {
		return &entity.Layout{Name: name, Form: entity.Record, Bits: 16, Align: 16, Members: []entity.Member{member("x", scalar(entity.Integer, 16))}}
	}
	const same = "same"
	for _, test := range []struct {
		why          string
		host, device *entity.Layout
		path         string
	}{
		{"equal", record(a, b), record(a, b), same},
		{"a member renamed", record(a, b), record(a, c), same},
		{"a wrapper around the same bytes", record(a), word, same},
		{"raw storage for members", record(a, b, c), record(a, member("bytes", array(scalar(entity.Integer, 8), 8))), same},
		{"a half kept in an integer", scalar(entity.Float, 16), scalar(entity.Integer, 16), same},
		{"swapped members", record(a, b), record(b, a), ".a"},
		{"the extra member, not those it moves", record(a, b), record(c, a, b), ".c"},
		{"another capture", with(record(a, b), closure), with(record(a, c), closure), ".b"},
		{"a float for an integer", record(a, b), record(a, member("b", float)), ".b"},
		{"inside an array of records", record(c, member("in", array(record(a, b), 2))), record(c, member("in", array(record(b, a), 2))), ".in[].a"},
		{"transposed bounds", array(word, 2, 3), array(word, 3, 2), ""},
		{"rows run together", array(word, 6, 4), array(word, 2, 3, 4), same},
		{"other rows run together", array(word, 6, 4), array(word, 4, 2, 3), ""},
		{"transposed bytes", array(scalar(entity.Integer, 8), 2, 8), array(scalar(entity.Integer, 8), 4, 4), ""},
		{"an array for members of its kind", array(word, 2), record(a, b), same},
		{"an array for members of another", array(float, 2), record(a, b), ""},
		{"the same members from another base", record(member("A::a", word), b), record(member("B::a", word), b), same},
		{"members swapped by another base", record(member("A::a", word), member("A::b", word)), record(member("B::b", word), member("B::a", word)), ".A::a"},
		{"a last enumerator on one side", enumeration("A", "Count"), enumeration("A", "Extra", "Count"), same},
		{"a last enumerator that is no count", enumeration("Add", "Print", "Div"), enumeration("Add", "Div"), ""},
		{"a last operation called max", enumeration("OP_SUM", "OP_MEAN", "OP_MAX"), enumeration("OP_SUM", "OP_MAX"), ""},
		{"a name that only holds the letters of one", enumeration("Add", "Print", "Blend"), enumeration("Add", "Blend"), ""},
		{
			"a count, and another name for the last",
			with(enumeration("A", "Extra", "kNumOps"), func(l *entity.Layout) { l.Enumeration.Values["LAST_OP"] = "1" }),
			with(enumeration("A", "kNumOps"), func(l *entity.Layout) { l.Enumeration.Values["LAST_OP"] = "0" }), same,
		},
		{"enumerators renamed", enumeration("A", "B"), enumeration("X", "Y"), same},
		{"enumerators swapped", enumeration("A", "B"), enumeration("B", "A"), ""},
		{"an enumerator with a value that the device has no name for", enumeration("A", "B", "C"), with(enumeration("A", "B", "C"), func(l *entity.Layout) { l.Enumeration.Values["B"] = "7" }), ""},
		{"a half for a bfloat16", record(member("a", small("__half"))), record(member("a", small("__nv_bfloat16"))), ".a"},
		{"a built-in half for a bfloat16", with(scalar(entity.Float, 16), func(l *entity.Layout) { l.Name = "_Float16" }), small("c10::BFloat16"), ""},
		{"two libraries' halves", small("cutlass::half_t"), small("__half"), same},
		{"two 8-bit floats", small("__hip_fp8_e4m3"), small("__hip_fp8_e4m3_fnuz"), ""},
		{"two libraries' 8-bit floats", small("c10::Float8_e4m3fn"), small("__nv_fp8_e4m3"), same},
		{"classes that are only named after floats", small("HalfOptions"), small("Bf16Options"), same},
		{"alignment", record(a, b), with(record(a, b), func(l *entity.Layout) { l.Align = 64 }), ""},
	} {
		got := same
		if d := newComparer(false).whole(test.host, test.device); d != nil {
			got = d.path
		}
		if got != test.path {
			t.Errorf("%s: got %q, want %q", test.why, got, test.path)
		}
	}
}

func TestOnlyAMisreadByteIsHarmful(t *testing.T) {
	word := scalar(entity.Integer, 32)
	a, b := member("a", word), member("b", word)
	padded := record(a)
	padded.Bits, padded.Align = 128, 128
	union := record(a)
	union.Members = append(union.Members, b)
	pointedTo := record(a, b)
	pointedTo.Name = "Particle"
	for _, test := range []struct {
		why          string
		kind         entity.Kind
		host, device *entity.Layout
		isHarmless   bool
	}{
		{"padding at the end", entity.Kernel, record(a), padded, true},
		{"padding at the end of the last member", entity.Kernel, record(b, member("in", record(a))), record(b, member("in", padded)), true},
		{"a last member that only the host has", entity.Kernel, record(a, b), record(a), true},
		{"a last member that only the device has", entity.Kernel, record(a), record(a, b), false},
		{"padding that moves a member", entity.Kernel, record(member("in", record(a)), b), record(member("in", padded), b), false},
		{"padding between elements", entity.Kernel, array(record(a), 2), array(padded, 2), false},
		{"another size, and members that are not known", entity.Kernel, scalar(entity.Unknown, 64), record(a), false},
		{"a member of the host's where the device has a union", entity.Kernel, record(member("d", scalar(entity.Float, 64))), union, false},
		{"another size, and a pointer to the type", entity.Kernel, pointedTo, record(a), false},
		{"a variable of another size", entity.Variable, padded, record(a), false},
	} {
		holding := func(l *entity.Layout) *entity.Entity {
			return &entity.Entity{Kind: test.kind, Source: &entity.Source{Signature: "(Particle, const Particle *)", Layout: record(member("", l))}}
		}
		m, differs := compareEntities(holding(test.host), holding(test.device), newComparer(false), newComparer(true))
		if !differs || m.isHarmless != test.isHarmless {
			t.Errorf("%s: differs %t, harmless %t", test.why, differs, m.isHarmless)
		}
	}
}
