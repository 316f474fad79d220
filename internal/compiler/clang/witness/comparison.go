package witness

import (
	"fmt"
	"slices"

	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/source/sitematch"
)

// comparison holds both sides' preprocessed text with their sites matched, and what has been concluded from them.
type comparison struct {
	*sitematch.Matching
	host, device *view
	evidence     map[*entity.Entity]agree.Evidence
	counts       map[entity.Place]placeCounts
	// marks is filled if both sides are compiled with marks.
	marks map[*entity.Entity]marked
	// sameNumber holds the host's sites that clang numbers as it does their partners. It is filled when first needed.
	sameNumber map[*cpptext.Site]bool
}

// placeCounts counts the sites that a place in debug information may stand for.
type placeCounts struct {
	// These count the host's sites: all, those with a partner, and those that have their partner's number too.
	all, matched, sameNumber int
	// deviceOnly counts the device's sites there that are partners of none of those.
	deviceOnly int
}

func (c *comparison) count(place entity.Place) placeCounts {
	place.PrintedColumn = 0
	s, known := c.counts[place]
	if known {
		return s
	}
	if c.sameNumber == nil {
		c.sameNumber = c.numberedAlike()
	}
	for _, site := range c.host.at(place) {
		s.all++
		if c.Partners[site] != nil {
			s.matched++
		}
		if c.sameNumber[site] {
			s.sameNumber++
		}
	}
	for _, site := range c.device.at(place) {
		if partner := c.Partners[site]; partner == nil || !contains(c.host.at(place), partner) {
			s.deviceOnly++
		}
	}
	c.counts[place] = s
	return s
}

// isLocated reports whether each type of a host entity is one site, which the device has too.
func (c *comparison) isLocated(e *entity.Entity) bool {
	return !slices.ContainsFunc(allPlaces(e), func(place entity.Place) bool {
		s := c.count(place)
		return s.all > 1 || s.matched < s.all
	})
}

// reportIfUnmatched calls reportUnmatched if one of a host entity's types is on a line where no site has a partner.
func (c *comparison) reportIfUnmatched(e *entity.Entity) bool {
	for _, place := range allPlaces(e) {
		if s := c.count(place); s.all > 0 && s.matched == 0 {
			c.reportUnmatched(e, c.host.at(place)[0], place)
			return true
		}
	}
	return false
}

// reportUnmatched records that the device never sees one of a host entity's types, or that it could be any of several there.
func (c *comparison) reportUnmatched(e *entity.Entity, site *cpptext.Site, place entity.Place) {
	c.evidence[e] = agree.Evidence{Ambiguous: c.Ambiguous[site], Unseen: !c.Ambiguous[site], Culprit: place}
}

// noteAssumed marks the evidence for the pairs that have a lambda which was matched by its place alone.
func (c *comparison) noteAssumed() {
	if len(c.Assumed) == 0 {
		return
	}
	for e, evidence := range c.evidence {
		for i, place := range allPlaces(e) {
			if evidence.Twin != nil && c.Assumed[c.locate(e, i)] {
				c.evidence[e] = agree.Evidence{Twin: evidence.Twin, Assumed: true, Culprit: place}
			}
		}
	}
}

// labelsOf returns a key made of the labels of an entity's visible types. It fails if a position may stand for several sites.
func (c *comparison) labelsOf(v *view, e *entity.Entity) (string, bool) {
	var labels []int
	for _, place := range e.Source.Identity.Places {
		sites := v.at(place)
		if len(sites) != 1 {
			return "", false
		}
		labels = append(labels, c.Label(sites[0]))
	}
	return fmt.Sprint(labels), true
}

// keyed turns a key function that needs an entity's side into one for agree.GroupBy.
func (c *comparison) keyed(g agree.Group, keyOf func(*view, *entity.Entity) string) func(*entity.Entity) string {
	keys := map[*entity.Entity]string{}
	for _, e := range g.Host {
		keys[e] = keyOf(c.host, e)
	}
	for _, e := range g.Device {
		keys[e] = keyOf(c.device, e)
	}
	return func(e *entity.Entity) string { return keys[e] }
}

// pairByPosition pairs the entities whose types each have a line to themselves, and returns the rest.
func (c *comparison) pairByPosition(g agree.Group) agree.Group {
	keyOf := c.keyed(g, func(v *view, e *entity.Entity) string {
		id := e.Source.Identity
		labels, exact := c.labelsOf(v, e)
		if !exact || len(id.Places) == 0 || len(id.Hidden) > 0 || slices.ContainsFunc(id.Places, c.mayRepeat) {
			return ""
		}
		return labels
	})
	for _, same := range agree.GroupBy(g, keyOf) {
		if len(same.Host) == 1 && len(same.Device) == 1 && keyOf(same.Host[0]) != "" {
			c.evidence[same.Host[0]] = agree.Evidence{Twin: same.Device[0]}
		}
	}
	return c.unsettled(g)
}

// mayRepeat reports whether a pack may make several types of one site.
func (c *comparison) mayRepeat(place entity.Place) bool {
	return place.InPack && slices.ContainsFunc(c.host.at(place), func(site *cpptext.Site) bool { return site.MayExpand })
}

// pairByName pairs the entities whose types both sides are known to have numbered alike, and returns the rest.
func (c *comparison) pairByName(g agree.Group) agree.Group {
	mayBeRenumbered := func(e *entity.Entity) bool {
		id := e.Source.Identity
		for i, place := range allPlaces(e) {
			s := c.count(place)
			isExact := i < len(id.Places) && s.all == 1 && s.matched == 1 && s.deviceOnly == 0 && !c.mayRepeat(place)
			if !isExact && (s.all == 0 || s.sameNumber < s.all) {
				return true
			}
		}
		return len(id.Places) == 0 || mangle.IsCountedLate(e.Name)
	}
	for _, same := range agree.GroupBy(g, agree.Where) {
		hasHidden := slices.ContainsFunc(same.Device, func(e *entity.Entity) bool { return len(e.Source.Identity.Hidden) > 0 })
		if !hasHidden && !slices.ContainsFunc(same.Host, mayBeRenumbered) {
			c.pairAllByName(same)
		}
	}
	return c.unsettled(g)
}

// pairAllByName pairs all of a group or none. If the device lacks one of the names, it has probably numbered the lambdas
// differently, as it does when a typedef in their parameters depends on the pass.
func (c *comparison) pairAllByName(g agree.Group) bool {
	if lacksName(g) {
		return false
	}
	for _, same := range agree.GroupBy(g, agree.PlainName) {
		c.evidence[same.Host[0]] = agree.Evidence{Twin: same.Device[0]}
	}
	return true
}

// unsettled returns a group without the entities that have evidence, and without their twins.
func (c *comparison) unsettled(g agree.Group) agree.Group {
	var rest agree.Group
	paired := map[*entity.Entity]bool{}
	for _, e := range g.Host {
		if t, settled := c.evidence[e]; settled {
			paired[t.Twin] = true
		} else {
			rest.Host = append(rest.Host, e)
		}
	}
	rest.Device = slices.DeleteFunc(slices.Clone(g.Device), func(e *entity.Entity) bool { return paired[e] })
	return rest
}
