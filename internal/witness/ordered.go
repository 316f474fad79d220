package witness

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/agree"
	"github.com/twincc/twincc/internal/entity"
)

// Ordered is the witness for SYCL and OpenMP. There every number in a name rises
// through the source, and no side describes the types that a kernel does not hold.
type Ordered struct{ Witness }

// IsPlain implements agree.Witness. A column tells a lambda from the others on its line.
func (w *Ordered) IsPlain(places []entity.Place) bool {
	return w.Witness.IsPlain(slices.DeleteFunc(slices.Clone(places), func(place entity.Place) bool {
		text, offset := w.Files.From(place.Position)
		return place.Column > 0 && strings.HasPrefix(text[offset:], "[")
	}))
}

// CountsAlike reports whether both sides meet the same lambdas and classes in the user's code.
func (w *Ordered) CountsAlike() (bool, error) {
	err := both(
		func() error { _, err := w.Host.Preprocess(); return err },
		func() error { _, err := w.Device.Preprocess(); return err },
	)
	if err != nil {
		return false, err
	}
	host, _ := w.Host.Preprocess()
	device, _ := w.Device.Preprocess()
	return host.SameSites(device), nil
}

// Testify implements agree.Witness.
func (w *Ordered) Testify(host, device *entity.Side, groups []agree.Group) (map[*entity.Entity]agree.Testimony, error) {
	alike, err := w.CountsAlike()
	if err != nil {
		return nil, err
	}
	isSettled := func(g agree.Group) bool {
		return alike && !slices.ContainsFunc(g.Host, func(e *entity.Entity) bool {
			return !slices.ContainsFunc(g.Device, func(twin *entity.Entity) bool { return plainName(twin) == plainName(e) })
		})
	}
	testimony, err := w.Witness.Testify(host, device, slices.DeleteFunc(slices.Clone(groups), isSettled))
	if err != nil {
		return nil, err
	}
	for _, g := range groups {
		settled := isSettled(g)
		for _, e := range g.Host {
			t := testimony[e]
			t.Ordered, t.Numbered = true, t.Numbered || settled
			testimony[e] = t
		}
	}
	return testimony, nil
}
