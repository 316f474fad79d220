package agree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
)

// pointeeMismatch is a type behind a pointer that the host and a device lay out differently.
type pointeeMismatch struct {
	difference
	hostType, deviceType *entity.Layout
}

// comparePointees reports the types that differ behind the pointers in arguments and variables. Each gets one finding,
// at the first entity that leads to it, unless its name is among those that have been reported already.
func comparePointees(u *entity.Unit, pairings []*Pairing, reported map[string]bool) []finding.Finding {
	type group struct {
		pointeeMismatch
		e       *entity.Entity
		index   int
		targets []string
	}
	var groups []*group
	search := newPointeeSearch()
	for _, e := range u.Host.Entities {
		for _, p := range pairings {
			twin := p.twins[e]
			if !areComparable(e, twin) || len(e.Source.Layout.Members) != len(twin.Source.Layout.Members) {
				continue
			}
			for i, own := range e.Source.Layout.Members {
				for _, m := range search.from(own.Type, twin.Source.Layout.Members[i].Type) {
					at := slices.IndexFunc(groups, func(g *group) bool { return g.hostType.Name == m.hostType.Name && g.difference == m.difference })
					if at < 0 {
						at, groups = len(groups), append(groups, &group{pointeeMismatch: m, e: e, index: i})
					}
					groups[at].targets = addOnce(groups[at].targets, p.device.Target)
				}
			}
		}
	}
	var findings []finding.Finding
	for _, g := range groups {
		if g.hostType.Form != entity.Record || !reported[g.hostType.Name] {
			findings = append(findings, g.report(u, g.e, g.index, g.targets))
		}
	}
	return findings
}

func (m pointeeMismatch) report(u *entity.Unit, e *entity.Entity, index int, targets []string) finding.Finding {
	on, where := strings.Join(targets, ", "), ""
	if e.Kind == entity.Kernel {
		where = fmt.Sprintf(" in parameter %d", index+1)
	}
	message := fmt.Sprintf("has a pointer%s that leads to %s, which is laid out differently on the host and on %s", where, m.hostType.Name, on)
	f := about(u, e, finding.LayoutMismatch, message+m.firstMember())
	f.Targets, f.Facts = targets, finding.BehindPointer
	const advice = "if the host writes or reads these objects, or reckons their size, give the type the same members and bounds on all sides"
	f.Notes = append(m.bothSides(m.hostType, m.deviceType, on, e.Source.Position), finding.Note{Message: cmp.Or(m.deviceType.Caveat, advice)})
	return f
}

// pointeeSearch follows the pointers of the host's types and of a device's in step. It visits no pair of types twice.
type pointeeSearch struct {
	exact, lenient comparer
	seen           map[[2]*entity.Layout]bool
}

func newPointeeSearch() pointeeSearch {
	return pointeeSearch{newComparer(false), newComparer(true), map[[2]*entity.Layout]bool{}}
}

// from returns the mismatches that two types lead to, and that no earlier call has returned.
func (s pointeeSearch) from(host, device *entity.Layout) (found []pointeeMismatch) {
	key := [2]*entity.Layout{host, device}
	if s.seen[key] {
		return nil
	}
	s.seen[key] = true
	switch {
	case host.Form == entity.Record && device.Form == entity.Record:
		partners, _ := matchMembers(host, device)
		for i, partner := range partners {
			if partner >= 0 {
				found = append(found, s.from(host.Members[i].Type, device.Members[partner].Type)...)
			}
		}
	case host.Form == entity.Array && device.Form == entity.Array:
		return s.from(host.Element, device.Element)
	case host.Pointee != nil && device.Target() != nil && host.Target() != nil:
		host, device = host.Target(), device.Target()
		// Arrays of one shape can differ only in their elements, and the finding names those.
		if host.Form == entity.Array && device.Form == entity.Array && slices.Equal(host.Bounds, device.Bounds) {
			host, device = host.Element, device.Element
		}
		if d := s.misread(host, device); d != nil {
			return []pointeeMismatch{{*d, host, device}}
		}
		return s.from(host, device)
	}
	return found
}

// misread returns the first difference between two types if the device would read a byte wrongly in an array of them.
func (s pointeeSearch) misread(host, device *entity.Layout) *difference {
	// A pointer to bytes may stand for a pointer to anything.
	isByte := func(t *entity.Layout) bool { return t.Form == entity.Integer && t.Bits == byteBits }
	if isByte(host) != isByte(device) || host.Bits == device.Bits && s.lenient.types(host, device) == nil {
		return nil
	}
	return s.exact.types(host, device)
}
