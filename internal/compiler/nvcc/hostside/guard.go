package hostside

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/model/entity"
)

// The guards are explicit instantiations, since the arguments of those may name private members.
// They emit nothing, and the pragma makes them a system header, which gets no warnings. A line marker would itself get one under -Wpedantic.
const guardPrologue = `
#pragma GCC system_header
#line 1 "twincc"
template <int, bool ok> struct __twincc_guard { typedef char differs[ok ? 1 : -1]; };
template <class A, class B> struct __twincc_same { enum { value = 0 }; };
template <class A> struct __twincc_same<A, A> { enum { value = 1 }; };
template <class T> struct __twincc_is { typedef T type; enum { real = 0 }; };
template <> struct __twincc_is<const volatile float> { enum { real = 1 }; };
template <> struct __twincc_is<const volatile double> { enum { real = 1 }; };
`

// pointeePrologue names the type at the end of all pointers and arrays. A reference needs no case, since no expression has such a type.
const pointeePrologue = `template <class T> struct __twincc_end { typedef T type; };
template <class T> struct __twincc_end<T *const volatile> : __twincc_end<const volatile T> {};
template <class T, __SIZE_TYPE__ n> struct __twincc_end<const volatile T[n]> : __twincc_end<const volatile T> {};
template <class T> struct __twincc_end<T *const volatile __restrict__> : __twincc_end<const volatile T> {};
`

// maxGuardedMembers bounds the members that are guarded in one type, as types may repeat each other without end.
const maxGuardedMembers = 2000

// Guards are compile-time assertions: C++ that compiles only if the host lays types out as a device does.
type Guards struct {
	// IsOwn reports whether a type is defined in the user's files. If it is nil the sides have
	// the same text there, and only the size and alignment of a whole type are guarded.
	IsOwn func(*entity.Layout) bool
	// Unguarded are the records with members that C++ cannot ask the offset of.
	Unguarded []*entity.Layout

	// named holds a test of a type T for each enumeration that is guarded by its name.
	named string
	text  strings.Builder
	seen  map[string]bool
	// subjects holds the name of the type that each assertion is about, and subject that of the type at hand.
	subjects []string
	subject  string
	// budget counts down the members of the type at hand.
	budget int
	// followsPointers is set once a guard is about what a pointer leads to.
	followsPointers bool
}

// String returns the text, which goes after the stub file.
func (g *Guards) String() string {
	if len(g.subjects) == 0 {
		return ""
	}
	prologue := guardPrologue
	if g.followsPointers {
		prologue += pointeePrologue
	}
	return prologue + "template <class T> struct __twincc_known { enum { value = !__is_enum(T)" + g.named + " }; };\n" + g.text.String()
}

func (g *Guards) isNew(text string) bool {
	if g.seen == nil {
		g.seen = map[string]bool{}
	}
	known := g.seen[text]
	g.seen[text] = true
	return !known
}

func (g *Guards) require(format string, arguments ...any) {
	g.subjects = append(g.subjects, g.subject)
	fmt.Fprintf(&g.text, "template struct __twincc_guard<%d, (%s)>;\n", len(g.subjects), fmt.Sprintf(format, arguments...))
}

// Blamed returns the type whose assertion the host compiler's messages name first, or "". It serves only to explain.
func (g *Guards) Blamed(messages []byte) string {
	_, rest, _ := strings.Cut(string(messages), "__twincc_guard<")
	digits, _, _ := strings.Cut(rest, ",")
	if number, _ := strconv.Atoi(digits); number > 0 && number <= len(g.subjects) {
		return g.subjects[number-1]
	}
	return ""
}

// SameParam requires that two spellings of a parameter mean one type.
func (g *Guards) SameParam(host, device string) {
	if cicc.Compact(host) != cicc.Compact(device) && g.isNew(host+"="+device) {
		g.subject = device
		g.require("__twincc_same<void(%s), void(%s)>::value", host, device)
	}
}

// Enumeration requires that the host's enumeration of the same name has the same values. It comes before any call of Layout.
func (g *Guards) Enumeration(e *entity.Enumeration) {
	g.named += fmt.Sprintf(" || __twincc_same<T, const volatile ::%s>::value", e.Name)
	g.Enumerators("::"+e.Name, e)
}

// Enumerators requires that a type of the host's has the values of an enumeration.
func (g *Guards) Enumerators(spelled string, e *entity.Enumeration) {
	if g.isNew("values of " + spelled) {
		g.subject = e.Name
		g.enumerators(spelled, e)
	}
}

func (g *Guards) enumerators(scope string, e *entity.Enumeration) {
	for _, name := range slices.Sorted(maps.Keys(e.Values)) {
		g.require("(long long)%s::%s == %sLL", scope, name, e.Values[name])
	}
}

// Layout requires that a type or an expression of the host has a layout.
func (g *Guards) Layout(spelled string, layout *entity.Layout) {
	if layout.Bits == 0 || !g.isNew(spelled) {
		return
	}
	name := fmt.Sprint("__twincc_type", len(g.subjects))
	g.subject = layout.Name
	fmt.Fprintf(&g.text, "typedef struct { __typeof__(%s) value; } %s;\n", spelled, name)
	g.require("sizeof(%s) == %d", name, layout.Bits/8)
	if layout.Form == entity.Record && layout.Align > 0 {
		g.require("__alignof__(%s) == %d", name, layout.Align/8)
	}
	if g.IsOwn != nil {
		g.budget = maxGuardedMembers
		g.contents(place{root: name, path: "value", isDeclaredByUser: true}, layout)
	}
}

// place is a member, at some depth, of a struct that holds one of the host's types, or of a type that a pointer leads to.
type place struct {
	// path is empty for the root itself.
	root, path string
	// offset is in bits, from the start of the root.
	offset uint64
	// isDeclaredByUser is set if the user's text gives the member's type.
	isDeclaredByUser bool
}

func (p place) expression() string {
	if p.path == "" {
		return fmt.Sprintf("(*(%s *)0)", p.root)
	}
	return fmt.Sprintf("((%s *)0)->%s", p.root, p.path)
}

func (p place) hostType() string { return "const volatile __typeof__(" + p.expression() + ")" }

// pointee adds the assertions for what a pointer leads to, if the user's text has a say in that.
// They name the type through the pointer, since its own name may be private or local.
func (g *Guards) pointee(pointer place, target *entity.Layout) {
	if target == nil || target.Form == entity.Unknown || !cicc.HoldsData(target) || !pointer.isDeclaredByUser && !target.Reaches(g.IsOwn) {
		return
	}
	defer func(outer string) { g.subject = outer }(g.subject)
	g.followsPointers, g.subject = true, target.Name
	// These fail for a reference to an array, and for more than one level of pointers, which costs a second compile.
	row, bits := pointer.expression(), target.Bits
	for _, bound := range target.Bounds {
		row += "[0]"
		g.require("sizeof(%s) == %d", row, bits/8)
		bits /= bound
	}
	target = cmp.Or(target.Element, target)
	p := place{root: "__twincc_end<" + pointer.hostType() + " >::type", isDeclaredByUser: pointer.isDeclaredByUser}
	g.require("sizeof(%s) == %d", p.root, target.Bits/8)
	if g.isNew(fmt.Sprintf("behind %p", target)) {
		g.contents(p, target)
	}
}

// contents adds the assertions for the inside of a member, whose own offset and size have theirs already.
func (g *Guards) contents(p place, layout *entity.Layout) {
	switch {
	case layout.Name == cicc.PointerName:
		g.pointee(p, layout.Target())
	// A pointer to a method and a complex number are records only in C.
	case cicc.IsGenerated(layout.Name) || strings.HasPrefix(layout.Name, "_Complex_"):
	case layout.Form == entity.Record && layout.SmallFloat() != "":
		g.require("__twincc_same<%s, const volatile ::%s>::value", p.hostType(), layout.Name)
	case layout.Enumeration != nil:
		if g.IsOwn(layout) && g.isNew(fmt.Sprintf("%p", layout)) {
			g.enumerators("__twincc_is<"+p.hostType()+" >::type", layout.Enumeration)
		}
	case layout.Form == entity.Integer || layout.Form == entity.Float:
		g.require("__twincc_is<%s>::real == %t", p.hostType(), layout.Form == entity.Float)
		// cicc shows an enumeration with a fixed underlying type as that type.
		if layout.Form == entity.Integer && p.isDeclaredByUser {
			g.require("__twincc_known<%s>::value", p.hostType())
		}
	case layout.Form == entity.Array && layout.Bits > 0:
		bits := layout.Bits
		for _, bound := range layout.Bounds {
			p.path, bits = p.path+"[0]", bits/bound
			g.require("sizeof(%s) == %d", p.expression(), bits/8)
		}
		g.contents(p, layout.Element)
	case layout.Form == entity.Record:
		g.members(p, layout)
	}
}

func (g *Guards) members(p place, record *entity.Layout) {
	names := map[string]int{}
	for _, m := range record.Members {
		names[unqualified(m)]++
	}
	for i, m := range record.Members {
		name := unqualified(m)
		switch {
		case record.Closure:
			name = captureField(i, m.Type)
		case names[name] > 1 && m.Base != "":
			// Several bases have a member of this name, as those of a tuple do.
			name = m.Base + "::" + name
			// g++ finds the template's own name in each of those bases, unless it is qualified.
			if scope, _, isTemplate := strings.Cut(m.Base, "<"); isTemplate && !strings.Contains(scope, "::") {
				name = "::" + name
			}
		}
		g.budget--
		if g.budget < 0 || m.Bits != m.Type.Bits || cicc.IsGenerated(name) {
			if g.budget < 0 || g.IsOwn(record) {
				g.Unguarded = append(g.Unguarded, record)
			}
			continue
		}
		member := place{p.root, strings.TrimPrefix(p.path+"."+name, "."), p.offset + m.Offset, g.IsOwn(record)}
		g.require("__builtin_offsetof(%s, %s) == %d", p.root, member.path, member.offset/8)
		// The size of a reference is that of what it refers to, and a flexible array has none.
		if m.Type.Name != cicc.PointerName && m.Bits > 0 {
			g.require("sizeof(%s) == %d", member.expression(), m.Bits/8)
		}
		g.contents(member, m.Type)
	}
}

func unqualified(m entity.Member) string { return m.Name[strings.LastIndexByte(m.Name, ':')+1:] }

// captureField returns the member of the host's wrapper that holds a lambda's capture.
func captureField(index int, t *entity.Layout) string {
	if t.Form == entity.Array {
		return fmt.Sprintf("f%d.arr", index+1)
	}
	return fmt.Sprintf("f%d", index+1)
}
