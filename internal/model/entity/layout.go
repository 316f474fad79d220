package entity

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Form says how the bytes of a type are read.
type Form int

// The forms. Pointers and enumerations are integers.
const (
	Integer Form = iota
	Float
	Record
	Array
	// Unknown is a type whose members have no known places. Its size is known unless Bits is 0.
	Unknown
)

// Layout is a type as far as it decides where bytes lie. Layouts are shared, so they form a DAG.
type Layout struct {
	Name     string
	Position Position
	Form     Form
	// Bits and Align are the size and the alignment, both in bits. Align is 0 if it is not known.
	Bits, Align uint64
	// Closure is set when the members are a lambda's captures.
	Closure bool
	// Members are a record's data, with that of its bases and anonymous members.
	// Members that hold no data are left out.
	Members []Member
	// Element is an array's element, and Bounds its extents.
	Element *Layout
	Bounds  []uint64
	// Enumeration is set for an integer that is one.
	Enumeration *Enumeration
	// Pointee is set for a pointer or a reference. It gives the type at the end of all its levels of pointers, which may be an array,
	// or nil if the side does not describe that. It is a function since a type may point to itself.
	Pointee func() *Layout
	// Caveat says why a side lays the type out otherwise than its source suggests, if it does.
	Caveat string
}

// Target returns what a pointer leads to, and nil for any other type.
func (t *Layout) Target() *Layout {
	if t.Pointee == nil {
		return nil
	}
	return t.Pointee()
}

// Innermost strips pointers, and arrays of pointers, from a type. It returns nil if nothing is known of what they lead to.
func (t *Layout) Innermost() *Layout {
	if element := cmp.Or(t.Element, t); element.Pointee != nil {
		return element.Pointee()
	}
	return t
}

// Parts yields the type and all that it holds by value, each once.
func (t *Layout) Parts() iter.Seq[*Layout] { return t.walk(false) }

// Holds reports whether the type or one of its parts passes a test.
func (t *Layout) Holds(wanted func(*Layout) bool) bool {
	return slices.ContainsFunc(slices.Collect(t.Parts()), wanted)
}

// Reaches is like Holds, but also follows pointers.
func (t *Layout) Reaches(wanted func(*Layout) bool) bool {
	return slices.ContainsFunc(slices.Collect(t.walk(true)), wanted)
}

func (t *Layout) walk(followsPointers bool) iter.Seq[*Layout] {
	return func(yield func(*Layout) bool) {
		seen := map[*Layout]bool{nil: true}
		for queue := []*Layout{t}; len(queue) > 0; queue = queue[1:] {
			part := queue[0]
			if seen[part] {
				continue
			}
			if !yield(part) {
				return
			}
			seen[part], queue = true, append(queue, part.Element)
			for _, m := range part.Members {
				queue = append(queue, m.Type)
			}
			if followsPointers {
				queue = append(queue, part.Target())
			}
		}
	}
}

// smallFloatName matches the names that compilers and libraries give to floats of 16 bits or fewer, and to vectors of them.
var smallFloatName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^_*(?:nv_|hip_)?(?:(bfloat16|bf16|bhalf)|(half|float16|fp16)|(?:fp|float)\d?(?:x\d)?_(u?e\dm\d)(?:fn)?_?(fnuz)?)2?(?:_t|_raw)?$`)
})

// SmallFloat returns the encoding of a float of 16 bits or fewer, such as "bfloat16", or "" for any other type.
// Most are classes around an integer, so only the name tells one encoding from another.
func (t *Layout) SmallFloat() string {
	const widestVectorBits = 64
	if t.Bits > widestVectorBits {
		return ""
	}
	switch found := smallFloatName().FindStringSubmatch(strings.ToLower(t.Name[strings.LastIndexByte(t.Name, ':')+1:])); {
	case found == nil:
		return ""
	case found[1] != "":
		return "bfloat16"
	case found[2] != "":
		return "half"
	default:
		return found[3] + found[4]
	}
}

// Member is one piece of a record. Offset and Bits count bits.
type Member struct {
	Name         string
	Position     Position
	Offset, Bits uint64
	Type         *Layout
	// Base is the full name of the base class that declares it, where that is known.
	Base string
}
