package nvcc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/hostside"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/entity"
)

// Layouts are first forecast from the C that cicc writes, which costs no compile. A forecast is enough to accept
// a type, once the host compiler has confirmed it. It is never enough to refuse one: describe.go asks cicc before that.

// forecast returns the layouts of an entry's parameters, or of its variable. Sizes are those in the PTX, and may be missing.
// A layout that does not have its size is Unknown, and has that size.
func (d *device) forecast(entry *cicc.Entry, name spell.Name, sizes []uint64) []*entity.Layout {
	var layouts []*entity.Layout
	read := d.code.Layouts(entry)
	for i := range hostside.Types(entry) {
		layout := *cmp.Or(at(read, i), &entity.Layout{Form: entity.Unknown})
		bytes := cmp.Or(at(sizes, i), entry.Size)
		switch {
		case !cicc.HoldsData(&layout):
			layout.Bits, layout.Align = max(bytes, 1)*8, 0
		case layout.Form == entity.Unknown || !cicc.FitsSize(&layout, layout.Bits, bytes) && !isOnePointer(&layout):
			layout.Name, layout.Form, layout.Bits = cmp.Or(layout.Name, at(name.Params, i), "its type"), entity.Unknown, bytes*8
		}
		layouts = append(layouts, &layout)
	}
	return layouts
}

// isOnePointer reports whether a type holds a pointer and nothing else, as a std::span
// of fixed extent does. Whatever padding cicc adds to such a type moves no data.
func isOnePointer(t *entity.Layout) bool {
	return len(t.Members) == 1 && t.Members[0].Type.Name == cicc.PointerName && t.Bits == t.Members[0].Bits
}

// guard requires that the host's types for an export are the device's.
func (e *export) guard(guards *hostside.Guards) {
	for _, c := range e.constants {
		if e.device.differs {
			guards.Enumerators(c.Type, c.enumeration)
		}
	}
	for i, spelled := range hostside.Types(e.Entry) {
		guards.Layout(spelled, e.layouts[i])
		// A stub file keeps the names of typedefs, which may mean something else to the host.
		if device := at(e.name.Params, i); e.device.differs && len(e.name.Params) == len(e.Params) && device != "" && spell.IsPlainType(device) {
			guards.SameParam(spelled, device)
		}
	}
}

// isOwn reports whether something is defined in the user's files, whose text is compared between the sides.
func (d *device) isOwn(at entity.Position) bool { return slices.Contains(d.outline.Files(), at.File) }

// hasUnknownLayout reports whether the forecast has failed for a type that an export leads to, and that the host may lay out otherwise.
func (e *export) hasUnknownLayout() bool {
	isOwn := func(t *entity.Layout) bool { return e.device.isOwn(t.Position) }
	return e.device.differs && !e.isDeviceOnly && slices.ContainsFunc(e.layouts, func(t *entity.Layout) bool {
		return t.Reaches(func(part *entity.Layout) bool { return part.Form == entity.Unknown && part.Holds(isOwn) })
	})
}

// ownEnumerations returns those of the user's enumerations that the device needs, and that the host may have under the same name.
func (d *device) ownEnumerations() []*entity.Enumeration {
	own := slices.DeleteFunc(slices.Clone(d.code.Enumerations), func(e *entity.Enumeration) bool {
		return !d.isOwn(e.Position) || !spell.IsPlainType(e.Name) || !d.host.outline.Mentions(unqualified(e.Name))
	})
	// cicc leaves out those without enumerators.
	for _, name := range d.outline.EmptyEnumerations {
		if slices.Contains(d.host.outline.EmptyEnumerations, name) {
			own = append(own, &entity.Enumeration{Name: name})
		}
	}
	return own
}

// otherEnumeration names an enumeration to which another device gives other values, or returns "".
func (d *device) otherEnumeration(other *device) string {
	values := map[string]map[string]string{}
	for _, e := range other.code.Enumerations {
		values[e.Name] = e.Values
	}
	for _, e := range d.code.Enumerations {
		if theirs, has := values[e.Name]; has && !maps.Equal(theirs, e.Values) && d.isOwn(e.Position) && spell.IsPlainType(e.Name) {
			return e.Name
		}
	}
	return ""
}

// hasEnumeration reports whether the device has an enumeration with the identifier and the values of another side's.
func (d *device) hasEnumeration(other *entity.Enumeration) bool {
	return slices.ContainsFunc(d.enumerations[unqualified(other.Name)], func(e *entity.Enumeration) bool { return maps.Equal(e.Values, other.Values) })
}

func unqualified(name string) string { return name[strings.LastIndexByte(name, ':')+1:] }

// capturesDiffer reports whether a closure that a device exports holds other variables on the host.
func (d *device) capturesDiffer() bool {
	differs := func(t *entity.Layout) bool {
		return t.Reaches(func(part *entity.Layout) bool { return part.Closure && d.hostCaptures(part) != nil })
	}
	return slices.ContainsFunc(d.exports, func(e *export) bool { return !e.isDeviceOnly && slices.ContainsFunc(e.layouts, differs) })
}

// hostCaptures returns the names that the host captures in one of a device's closures, or nil if they are the device's.
func (d *device) hostCaptures(closure *entity.Layout) []string {
	var own, other []string
	for _, m := range closure.Members {
		own = append(own, m.Name)
	}
	mayBeUnchanged := false
	for _, l := range d.outline.LambdasAt(closure.Position) {
		twin := d.lambdas.Twins[l]
		if twin == nil {
			continue
		}
		names := slices.Clone(twin.Captures)
		copy(names, twin.Explicit)
		switch isOwn := slices.Equal(names, own); {
		case twin.Tokens == l.Tokens:
			mayBeUnchanged = mayBeUnchanged || isOwn
		case isOwn:
			return nil
		default:
			other = names
		}
	}
	// A macro puts many lambdas on one line. This closure may be that of one which is the same on both sides.
	if mayBeUnchanged && !slices.Equal(slices.Sorted(slices.Values(other)), slices.Sorted(slices.Values(own))) {
		return nil
	}
	return other
}

// comparable returns one of the host's layouts in the terms of a device's: closures get the names of their captures.
// Of a type with a part that the host compiler only declares, only the size is kept.
func (d *device) comparable(host, device *entity.Layout) *entity.Layout {
	if host.Holds(func(part *entity.Layout) bool { return part.Form == entity.Unknown && part.Bits == 0 }) {
		return &entity.Layout{Name: host.Name, Position: host.Position, Form: entity.Unknown, Bits: host.Bits}
	}
	return d.withCaptures(host, device, map[[2]*entity.Layout]*entity.Layout{})
}

func (d *device) withCaptures(host, device *entity.Layout, done map[[2]*entity.Layout]*entity.Layout) *entity.Layout {
	key := [2]*entity.Layout{host, device}
	if host.Form != device.Form || host.Form != entity.Record && host.Form != entity.Array && host.Pointee == nil || done[key] != nil {
		return cmp.Or(done[key], host)
	}
	named := *host
	done[key], named.Members = &named, slices.Clone(host.Members)
	if host.Form == entity.Array {
		named.Element = d.withCaptures(host.Element, device.Element, done)
	}
	if host.Pointee != nil {
		named.Pointee = func() *entity.Layout {
			if device.Target() == nil || host.Target() == nil {
				return host.Target()
			}
			return d.withCaptures(host.Target(), device.Target(), done)
		}
	}
	var captures []string
	if host.Closure && device.Closure {
		named.Name, named.Position, captures = device.Name, device.Position, d.hostCaptures(device)
	}
	for i := range named.Members {
		m := &named.Members[i]
		if host.Closure {
			m.Name, m.Position = cmp.Or(at(captures, i), at(device.Members, i).Name, fmt.Sprint("capture ", i+1)), device.Position
		}
		if other := slices.IndexFunc(device.Members, func(o entity.Member) bool { return o.Name == m.Name }); other >= 0 {
			m.Type = d.withCaptures(m.Type, device.Members[other].Type, done)
		}
	}
	return &named
}
