// Package witness reads source text to say which lambda or local type of a device is which of the host's.
//
// It takes the cheapest evidence that settles a question: the files as they were written; then each side's
// preprocessed text; then a compile of that text in which each definition has a label in place of a count.
package witness

import (
	"cmp"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/source/sitematch"
	"github.com/twincc/twincc/internal/tasks"
)

// Pass is one side's compiler. Each function runs it, and is called only if cheaper evidence leaves a doubt.
type Pass struct {
	Preprocess func() (*cpptext.Preprocessed, error)
	// Survey compiles preprocessed text and returns its entities.
	Survey func(preprocessed string) (*entity.Side, error)
}

// Witness compares the host's view of the source with one device's.
type Witness struct {
	Files        *cpptext.Files
	Host, Device Pass

	// last is the comparison of the last call of Examine.
	last *comparison
	// written caches the results of sitesOn.
	written tasks.Memo[entity.Position, int]
}

// IsPlain implements agree.Witness: it reports whether the source alone shows that each place is one type. In a template,
// a macro or a pack may repeat a lambda, and an "if constexpr" may then keep a different copy on each side.
func (w *Witness) IsPlain(places []entity.Place) bool {
	onLine := map[entity.Position]int{}
	for _, place := range places {
		onLine[place.Position]++
	}
	return !slices.ContainsFunc(places, func(place entity.Place) bool {
		written := w.sitesOn(place.Position)
		if written == 0 || written > onLine[place.Position] {
			return true
		}
		printed := entity.Position{File: place.File, Line: place.Line, Column: place.PrintedColumn}
		return place.InTemplate && !w.Files.IsOutsideMacros(printed) || place.InPack && w.Files.IsExpanded(printed)
	})
}

func (w *Witness) sitesOn(at entity.Position) int {
	at.Column = 0
	return w.written.Get(at, func() int { return w.Files.SitesOn(at) })
}

// Examine implements agree.Witness.
func (w *Witness) Examine(host, device *entity.Side, groups []agree.Group) (map[*entity.Entity]agree.Evidence, error) {
	c, err := w.compare(filesOf(groups))
	if err != nil {
		return nil, err
	}
	w.last = c
	var open []agree.Group
	for _, g := range groups {
		g = c.pairByName(c.pairByPosition(g))
		if len(g.Device) == 0 {
			g.Host = slices.DeleteFunc(g.Host, func(e *entity.Entity) bool { return c.reportIfUnmatched(e) || c.isLocated(e) })
		}
		if len(g.Host) > 0 {
			open = append(open, g)
		}
	}
	if len(open) > 0 {
		err = c.pairByMarks(host, device, open)
	}
	c.noteAssumed()
	return c.evidence, err
}

// OnDevice returns the device's site for one of the places of a host entity that Examine has found absent, or nil.
func (w *Witness) OnDevice(e *entity.Entity, index int) (*cpptext.Sites, *cpptext.Site, entity.Place) {
	c, places := w.last, allPlaces(e)
	if c == nil || index < 0 || index >= len(places) {
		return nil, nil, entity.Place{}
	}
	return c.device.Sites, c.Partners[c.locate(e, index)], places[index]
}

// Enumerators implements agree.Witness.
func (w *Witness) Enumerators(described *entity.Enumeration) (host, device map[string]string, err error) {
	if w.Files.SpellsOut(described.Position, described.Values) {
		return nil, nil, nil
	}
	c, err := w.compare([]string{described.Position.File})
	if err != nil {
		return nil, nil, err
	}
	// Either side may have described it.
	for _, site := range c.host.All {
		partner := c.Partners[site]
		if partner != nil && (c.host.Enumerates(site, described) || c.device.Enumerates(partner, described)) {
			return c.host.Enumerators(site), c.device.Enumerators(partner), nil
		}
	}
	return nil, nil, nil
}

func filesOf(groups []agree.Group) []string {
	var files []string
	for _, g := range groups {
		for _, e := range slices.Concat(g.Host, g.Device) {
			for _, place := range allPlaces(e) {
				files = append(files, place.File)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func allPlaces(e *entity.Entity) []entity.Place {
	return slices.Concat(e.Source.Identity.Places, e.Source.Identity.Hidden)
}

// everywhere asks for the sites of all the files that are not system headers.
var everywhere = []string{""}

// compare preprocesses both sides, and matches their sites in the given files.
func (w *Witness) compare(files []string) (*comparison, error) {
	host, device := &view{pass: w.Host}, &view{pass: w.Device}
	err := both(host, device, func(v *view) (err error) {
		v.text, err = v.pass.Preprocess()
		if err == nil {
			v.Sites = v.text.Sites(files...)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	matching := sitematch.Match(sitematch.Side{Text: host.Sites, Sites: host.All}, sitematch.Side{Text: device.Sites, Sites: device.All}, w.Files)
	return &comparison{
		Matching: matching, host: host, device: device,
		evidence: map[*entity.Entity]agree.Evidence{}, counts: map[entity.Place]placeCounts{},
	}, nil
}

// both works on the two sides at once. The host's error comes first, so that the message does not depend on timing.
func both(host, device *view, work func(*view) error) error {
	var group errgroup.Group
	group.Go(func() error { return work(host) })
	deviceErr := work(device)
	return cmp.Or(group.Wait(), deviceErr)
}

// view is one side's preprocessed text.
type view struct {
	*cpptext.Sites
	pass       Pass
	text       *cpptext.Preprocessed
	candidates tasks.Memo[entity.Place, []*cpptext.Site]
}

// at lists the sites that a place may be. All the lambdas of a macro have one place, so the answer is kept.
func (v *view) at(place entity.Place) []*cpptext.Site {
	place.PrintedColumn = 0
	return v.candidates.Get(place, func() []*cpptext.Site { return v.At(place) })
}
