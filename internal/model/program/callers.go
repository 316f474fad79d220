package program

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
)

// Argument is a class that a kernel takes, as the kernel's file and a file that refers to the kernel each lay it out.
type Argument struct {
	Kernel, Class string
	// ByValue is set unless the kernel takes a pointer to the class, or it is only a template argument of a parameter.
	ByValue           bool
	Owner, Caller     *File
	InOwner, InCaller *entity.Layout
}

// CheckArguments finds the classes that a macro or an option has made different in the two files.
func CheckArguments(arguments []Argument) []finding.Finding {
	var mismatches byCause[[2]string]
	for _, a := range arguments {
		detail := movedMember(a)
		if detail == "" && (!a.ByValue || a.InOwner.Bits == a.InCaller.Bits) {
			continue
		}
		mismatches.add([2]string{a.Class, a.Caller.Name}, func() finding.Finding {
			const message = "kernel %s of %s has an argument that is laid out differently here: %s"
			notes := []string{fmt.Sprintf("%s has %d bytes here, and %d there", a.Class, a.InCaller.Bits/8, a.InOwner.Bits/8)}
			if detail != "" {
				notes = append(notes, detail)
			}
			f := between(finding.LayoutMismatch, a.Owner, a.Caller, a.Kernel, fmt.Sprintf(message, mangle.Readable(a.Kernel), a.Owner.Name, a.Class),
				append(notes, "compile both files with the same macros and options")...)
			f.Facts |= finding.CallerInOtherFile
			return f
		}, func() string { return "likewise kernel " + mangle.Readable(a.Kernel) })
	}
	return mismatches.done()
}

// movedMember describes a member that both files have, in different bytes or as a different kind of number. It returns "" if there is none.
func movedMember(a Argument) string {
	theirs, mine := flatten(a.InOwner), flatten(a.InCaller)
	paths := slices.SortedFunc(maps.Keys(mine), func(x, y string) int { return cmp.Or(cmp.Compare(mine[x].Offset, mine[y].Offset), cmp.Compare(x, y)) })
	for _, path := range paths {
		here := mine[path]
		there, shared := theirs[path]
		switch {
		case !shared || here.Bits == 0 || there.Bits == 0:
		// A longer array at the end moves nothing. For an argument by value, the size shows it.
		case here.Offset != there.Offset || here.Bits != there.Bits && here.Type.Form != entity.Array:
			const text = "member %s has %d bytes at byte %d here, and %d at byte %d there"
			return fmt.Sprintf(text, path, here.Bits/8, here.Offset/8, there.Bits/8, there.Offset/8)
		case here.Type.Form != there.Type.Form && max(here.Type.Form, there.Type.Form) == entity.Float:
			return "member " + path + " is floating-point in only one of them"
		}
	}
	return ""
}

// flatten lists the members that are not classes by their paths, with offsets from the start of the class. A path that two bases
// share gets no size, and so is not compared.
func flatten(class *entity.Layout) map[string]entity.Member {
	// Classes that nest can have more members than their description has bytes.
	const maxMembers = 1 << 14
	flat, queue := map[string]entity.Member{}, []entity.Member{{Type: class}}
	for i := 0; i < len(queue) && len(queue) < maxMembers; i++ {
		outer := queue[i]
		for _, m := range outer.Type.Members {
			m.Name, m.Offset = strings.Trim(outer.Name+"."+m.Name, "."), outer.Offset+m.Offset
			switch _, isRepeated := flat[m.Name]; {
			case m.Type.Form == entity.Record:
				queue = append(queue, m)
			case isRepeated:
				flat[m.Name] = entity.Member{}
			default:
				flat[m.Name] = m
			}
		}
	}
	return flat
}
