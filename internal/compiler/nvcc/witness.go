package nvcc

import (
	"context"

	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
)

// Witness implements family.Unit.
func (u *unit) Witness(_ context.Context, device int) agree.Witness {
	return witness{u.agreement, u.devices[device]}
}

// witness implements agree.Witness. Reading the devices has already given the twins one shape, which is the key of their export.
type witness struct {
	*agreement
	device *device
}

func (witness) IsPlain([]entity.Place) bool { return false }

func (w witness) Examine(_, _ *entity.Side, groups []agree.Group) (map[*entity.Entity]agree.Evidence, error) {
	evidence := map[*entity.Entity]agree.Evidence{}
	for _, g := range groups {
		for _, e := range g.Host {
			evidence[e] = w.examine(e, at(g.Device, 0))
		}
	}
	return evidence, nil
}

func (w witness) examine(e, twin *entity.Entity) agree.Evidence {
	evidence, lambdas := agree.Evidence{Twin: twin}, w.device.lambdas
	for _, l := range w.uses[e].lambdas {
		if twin == nil && lambdas.Twins[l] == nil {
			return agree.Evidence{Unseen: !lambdas.Ambiguous[l], Ambiguous: lambdas.Ambiguous[l], Culprit: placeOf(l)}
		}
		if lambdas.Assumed[l] {
			evidence.Assumed, evidence.Culprit = true, placeOf(l)
		}
	}
	return evidence
}

func (witness) Enumerators(*entity.Enumeration) (host, device map[string]string, err error) {
	return nil, nil, nil
}
