package witness

import (
	"fmt"
	"slices"

	"github.com/twincc/twincc/internal/agree"
	"github.com/twincc/twincc/internal/cpptext"
	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/mangle"
)

// view is one side's sites on the lines in doubt. A label is equal for two sides' sites if they are one in the source.
type view struct {
	sites  []cpptext.Site
	labels []string
	// lines holds where each site's line is in the user's files.
	lines []entity.Position
	// exploded holds the entities of a compile in which each site has a line of its own, by name.
	exploded map[string]*entity.Entity
}

// labelSites says which site on its line each type of each entity is. Debug
// information has only lines, so both sides are compiled again with the lines broken up.
func (h *hearing) labelSites(groups []agree.Group) error {
	var host, device view
	done := map[entity.Position]bool{}
	dumps := tokenDumps{Witness: h.Witness}
	for _, g := range groups {
		for _, e := range g.Host {
			for _, place := range allPlaces(e) {
				if line := h.host.Anchor(place.Position); !done[line] {
					done[line] = true
					h.labelLine(line, &host, &device, &dumps)
				}
			}
		}
	}
	if dumps.err != nil {
		return dumps.err
	}
	err := both(func() error { return host.compile(h.Host, h.host) }, func() error { return device.compile(h.Device, h.device) })
	if err != nil {
		return err
	}
	for _, g := range groups {
		for _, e := range g.Host {
			t := h.testimony[e]
			t.Site, t.Culprit = host.siteOf(e)
			h.testimony[e] = t
		}
		for _, e := range g.Device {
			site, _ := device.siteOf(e)
			h.testimony[e] = agree.Testimony{Site: site}
		}
	}
	return nil
}

func (h *hearing) labelLine(line entity.Position, host, device *view, dumps *tokenDumps) {
	hostSites, deviceSites := h.host.Sites(line), h.device.Sites(line)
	m := newMatcher(len(hostSites), len(deviceSites))
	m.match(contentsOf(hostSites), contentsOf(deviceSites))
	if m.isOpen() {
		// The tokens differ, or are repeated; where they were written settles most of that.
		hostDump, deviceDump := dumps.get()
		hostSpelled, deviceSpelled := spelledAt(hostDump, line, hostSites), spelledAt(deviceDump, line, deviceSites)
		m.match(zip(hostSpelled, contentsOf(hostSites)), zip(deviceSpelled, contentsOf(deviceSites)))
		m.match(hostSpelled, deviceSpelled)
	}
	if len(hostSites) == 1 && len(deviceSites) == 1 && h.IsPlain([]entity.Place{{Position: line}}) {
		m.match([]string{"only"}, []string{"only"})
	}
	unmatched := entity.SiteUnseen
	if m.isOpen() {
		unmatched = entity.SiteAmbiguous
	}
	deviceLabels := make([]string, len(deviceSites))
	for i := range deviceLabels {
		deviceLabels[i] = fmt.Sprintf("%s#%d", line, i)
	}
	for i, site := range hostSites {
		label := unmatched
		if m.partners[i] >= 0 {
			label = deviceLabels[m.partners[i]]
		}
		host.add(site, label, line)
	}
	for i, site := range deviceSites {
		device.add(site, deviceLabels[i], line)
	}
}

func (v *view) add(site cpptext.Site, label string, line entity.Position) {
	v.sites, v.labels, v.lines = append(v.sites, site), append(v.labels, label), append(v.lines, line)
}

func (v *view) compile(pass Pass, text *cpptext.Preprocessed) error {
	side, err := pass.Survey(text.Explode(v.sites))
	if err != nil {
		return err
	}
	v.exploded = map[string]*entity.Entity{}
	for _, e := range side.Entities {
		v.exploded[plainName(e)] = e
	}
	return nil
}

func plainName(e *entity.Entity) string {
	name, _ := mangle.CutUnitSuffix(e.Source.Emitted)
	return name
}

// siteOf joins the labels of an entity's visible types, or returns the first type that has no counterpart.
func (v *view) siteOf(e *entity.Entity) (string, entity.Place) {
	exploded := v.exploded[plainName(e)]
	if exploded == nil {
		return entity.SiteAmbiguous, entity.Place{}
	}
	joined := ""
	for n, place := range allPlaces(exploded) {
		index, ok := cpptext.SiteAt(place.Position)
		if !ok || index >= len(v.labels) {
			continue
		}
		label := v.labels[index]
		if label == entity.SiteUnseen || label == entity.SiteAmbiguous {
			place.Position = v.lines[index]
			return label, place
		}
		if n < len(exploded.Source.Identity.Places) {
			joined += label + " "
		}
	}
	return joined, entity.Place{}
}

// matcher pairs the sites of one line, by stronger keys first.
type matcher struct {
	// partners holds the index of each host site's device site, or -1.
	partners []int
	taken    []bool
}

func newMatcher(host, device int) *matcher {
	return &matcher{slices.Repeat([]int{-1}, host), make([]bool, device)}
}

// isOpen reports whether both sides have a site left.
func (m *matcher) isOpen() bool {
	return slices.Contains(m.partners, -1) && slices.Contains(m.taken, false)
}

// match pairs, in order, the free sites of a key that both sides have equally often.
func (m *matcher) match(hostKeys, deviceKeys []string) {
	host, device := map[string][]int{}, map[string][]int{}
	for i, key := range hostKeys {
		if m.partners[i] < 0 {
			host[key] = append(host[key], i)
		}
	}
	for i, key := range deviceKeys {
		if !m.taken[i] {
			device[key] = append(device[key], i)
		}
	}
	for key, indexes := range host {
		if len(indexes) != len(device[key]) {
			continue
		}
		for n, i := range indexes {
			m.partners[i], m.taken[device[key][n]] = device[key][n], true
		}
	}
}

func contentsOf(sites []cpptext.Site) []string {
	contents := make([]string, len(sites))
	for i, site := range sites {
		contents[i] = site.Contents
	}
	return contents
}

// spelledAt returns where each site was written, or nothing if the dump does not cover the line.
func spelledAt(dump string, line entity.Position, sites []cpptext.Site) []string {
	spellings := cpptext.Spellings(dump, line)
	var list []string
	for _, site := range sites {
		if site.Rank >= len(spellings) {
			return nil
		}
		list = append(list, spellings[site.Rank])
	}
	return list
}

func zip(first, second []string) []string {
	joined := make([]string, len(first))
	for i := range first {
		joined[i] = first[i] + " " + second[i]
	}
	return joined
}

// tokenDumps runs both sides' dumps at most once.
type tokenDumps struct {
	*Witness
	host, device string
	ran          bool
	err          error
}

func (d *tokenDumps) get() (host, device string) {
	if !d.ran {
		d.ran = true
		d.err = both(
			func() (err error) { d.host, err = d.Host.DumpTokens(); return err },
			func() (err error) { d.device, err = d.Device.DumpTokens(); return err },
		)
	}
	return d.host, d.device
}
