package witness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// Ordered is the witness for SYCL and OpenMP, whose device passes find kernels by the host's names, so that marks cannot
// change them. Kernels that differ only in types which no side describes are paired in the order of their numbers.
type Ordered struct{ Witness }

// IsPlain implements agree.Witness. A column tells a lambda from the others on its line.
func (w *Ordered) IsPlain(places []entity.Place) bool {
	return w.Witness.IsPlain(slices.DeleteFunc(slices.Clone(places), w.isWrittenOut))
}

func (w *Ordered) isWrittenOut(place entity.Place) bool {
	text, offset := w.Files.From(place.Position)
	return place.Column > 0 && strings.HasPrefix(text[offset:], "[")
}

// CountsAlike reports whether the user's code gives a device no reason to number the types in the host's names differently.
func (w *Ordered) CountsAlike(side *entity.Side) (bool, error) {
	c, err := w.compare(everywhere)
	return err == nil && c.countsAlike(side), err
}

func (c *comparison) countsAlike(side *entity.Side) bool {
	// These numbers are given as names are mangled, so a use on one side is enough to change them.
	isLate := slices.ContainsFunc(side.Entities, func(e *entity.Entity) bool { return mangle.IsCountedLate(e.Name) })
	if isLate && !c.host.text.SameText(c.device.text) {
		return false
	}
	series := c.host.series()
	return slices.EqualFunc(c.host.counted(), c.device.counted(), func(mine, theirs *cpptext.Site) bool {
		mayBeDiscarded := mine.Conditional && len(series[counterOf(mine)]) > 1
		return c.Partners[mine] == theirs && mine.Signature == theirs.Signature && !mayBeDiscarded
	})
}

func (v *view) counted() []*cpptext.Site {
	return slices.DeleteFunc(slices.Clone(v.All), func(site *cpptext.Site) bool { return !site.Counted || site.Kind == cpptext.Static })
}

// Examine implements agree.Witness.
func (w *Ordered) Examine(host, _ *entity.Side, groups []agree.Group) (map[*entity.Entity]agree.Evidence, error) {
	early := &comparison{evidence: map[*entity.Entity]agree.Evidence{}}
	groups = early.settleEach(groups, func(g agree.Group) {
		// These types are known by their columns.
		places := g.Host[0].Source.Identity.Places
		if len(g.Host) == len(g.Device) && !slices.ContainsFunc(places, func(place entity.Place) bool { return !w.isWrittenOut(place) }) {
			early.pairInOrder(g)
		}
	})
	if len(groups) == 0 {
		return early.evidence, nil
	}
	c, err := w.compare(slices.Concat(everywhere, filesOf(groups)))
	if err != nil {
		return nil, err
	}
	c.evidence = early.evidence
	alike := c.countsAlike(host)
	groups = c.settleEach(groups, func(g agree.Group) {
		if !alike || !c.pairAllByName(g) {
			for _, e := range c.pairByName(g).Host {
				c.reportIfUnmatched(e)
			}
		}
	})
	err = c.pairBySites(groups)
	c.noteAssumed()
	return c.evidence, err
}

// settleEach calls settle for each part of the groups that has one position, and returns what is left of them.
func (c *comparison) settleEach(groups []agree.Group, settle func(agree.Group)) []agree.Group {
	var open []agree.Group
	for _, g := range groups {
		for _, same := range agree.GroupBy(g, agree.Where) {
			settle(same)
		}
		if rest := c.unsettled(g); len(rest.Host) > 0 {
			open = append(open, rest)
		}
	}
	return open
}

func (c *comparison) pairInOrder(g agree.Group) {
	slices.SortStableFunc(g.Host, byNumbers)
	slices.SortStableFunc(g.Device, byNumbers)
	for i, e := range g.Host {
		c.evidence[e] = agree.Evidence{Twin: g.Device[i]}
	}
}

// pairBySites pairs in order the entities whose visible types are the same sites.
func (c *comparison) pairBySites(groups []agree.Group) error {
	exploded := map[*view]map[string]*entity.Entity{c.host: {}, c.device: {}}
	if slices.ContainsFunc(groups, c.sharesLines) {
		chosen := c.sitesInvolved(groups)
		err := both(c.host, c.device, func(v *view) error {
			again, err := v.pass.Survey(v.Explode(c.labels(v, chosen)))
			if err != nil {
				return err
			}
			for _, e := range again.Entities {
				exploded[v][agree.PlainName(e)] = e
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, g := range groups {
		keyOf := c.keyed(g, func(v *view, e *entity.Entity) string { return c.sitesOf(v, e, exploded[v][agree.PlainName(e)]) })
		for _, same := range agree.GroupBy(c.unsettled(g), keyOf) {
			if len(same.Host) == len(same.Device) && keyOf(same.Host[0]) != "" {
				c.pairInOrder(same)
				continue
			}
			for _, e := range same.Host {
				c.evidence[e] = agree.Evidence{Ambiguous: len(same.Device) > 0}
			}
		}
	}
	return nil
}

func (c *comparison) sharesLines(g agree.Group) bool {
	sharesLine := func(v *view) func(*entity.Entity) bool {
		return func(e *entity.Entity) bool {
			_, exact := c.labelsOf(v, e)
			return !exact
		}
	}
	return len(g.Device) > 0 && (slices.ContainsFunc(g.Host, sharesLine(c.host)) || slices.ContainsFunc(g.Device, sharesLine(c.device)))
}

// sitesOf returns a key made of the labels of an entity's types. exploded is the same entity in the compile
// with each site on a line of its own, or nil. A host entity that has a site without a partner is reported.
func (c *comparison) sitesOf(v *view, e, exploded *entity.Entity) string {
	if exploded == nil {
		labels, _ := c.labelsOf(v, e)
		return labels
	}
	var labels []int
	for _, place := range exploded.Source.Identity.Places {
		site := c.siteAt(v, place)
		if site == nil {
			continue
		}
		if v == c.host && c.Partners[site] == nil {
			c.reportUnmatched(e, site, placeOf(site, e, marked{Entity: exploded}))
		}
		labels = append(labels, c.Label(site))
	}
	return fmt.Sprint(labels)
}
