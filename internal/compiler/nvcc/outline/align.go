package outline

import (
	"slices"

	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/source/sitematch"
)

// Alignment joins the lambdas of the host with those of one device.
type Alignment struct {
	// Twins maps each side's lambdas to the other's.
	Twins map[*Lambda]*Lambda
	// Ambiguous holds those of both sides that the text cannot tell from their neighbours.
	Ambiguous map[*Lambda]bool
	// Assumed holds those of the host whose twins have only their place in common with them.
	Assumed map[*Lambda]bool
	// InStep is set if the device has a twin for each lambda that cudafe++ has numbered, in the same order,
	// and seems to have no other extended lambda. It then has no reason to number any differently.
	InStep bool
	// SameOrder is set if all lambdas have twins, in the same order. Two sides that include a
	// file twice can have the same tokens on the same lines, and still its lambdas in another order.
	SameOrder bool

	host, device *Outline
}

// Align finds which lambdas are the same in the source, whatever their numbers.
func Align(host, device *Outline) *Alignment {
	lambdas := map[*cpptext.Site]*Lambda{}
	side := func(o *Outline) sitematch.Side {
		side := sitematch.Side{Text: o.sites}
		for _, l := range o.lambdas {
			side.Sites, lambdas[l.site] = append(side.Sites, l.site), l
		}
		return side
	}
	m := sitematch.Match(side(host), side(device), &host.sources)
	a := &Alignment{Twins: map[*Lambda]*Lambda{}, Ambiguous: map[*Lambda]bool{}, Assumed: map[*Lambda]bool{}, host: host, device: device}
	for site, l := range lambdas {
		a.Twins[l], a.Ambiguous[l], a.Assumed[l] = lambdas[m.Partners[site]], m.Ambiguous[site], m.Assumed[site]
	}
	numbered := slices.DeleteFunc(host.AllLambdas(), func(l *Lambda) bool { return l.Number == 0 })
	areTwins := func(h, d *Lambda) bool { return a.Twins[h] == d }
	a.InStep, a.SameOrder = slices.EqualFunc(numbered, device.LikelyExtended(), areTwins), slices.EqualFunc(host.lambdas, device.lambdas, areTwins)
	return a
}

// InEqualFunctions reports whether one of the host's lambdas and its twin stand in functions with the same tokens.
func (a *Alignment) InEqualFunctions(l *Lambda) bool {
	twin := a.Twins[l]
	if twin == nil {
		return false
	}
	ours, theirs := l.site.Declaration, twin.site.Declaration
	return slices.Equal(a.host.code.Texts(ours.First, ours.End), a.device.code.Texts(theirs.First, theirs.End))
}
