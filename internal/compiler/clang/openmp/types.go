package openmp

import (
	"cmp"
	"context"
	"slices"

	"github.com/twincc/twincc/internal/compiler/clang/survey"
	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/tasks"
)

// debugSuffix ends the name of the function that has a region's body under -g.
const debugSuffix = "_debug__"

// describeTypes gives the variables that the regions use their types, if a device sees other text in the user's files than the
// host does. The IR shows only names and sizes, so each front end runs once more, with debug information.
func (u *unit) describeTypes(ctx context.Context) error {
	if u.isDescribed || u.sameText || len(u.table.Regions) == 0 {
		return nil
	}
	differs, err := u.textDiffers(ctx)
	if err != nil || !differs {
		return err
	}
	return tasks.InOrder(ctx, len(u.Passes), func(ctx context.Context, i int) error {
		p := u.Passes[i]
		described, surveyed, err := u.describe(ctx, p, p.Job)
		if err == nil {
			addTypes(u.sides[p].Side, described.module, surveyed)
		}
		return err
	})
}

func (u *unit) textDiffers(ctx context.Context) (bool, error) {
	for _, p := range u.Devices {
		host, hostErr := u.Host.Preprocess(ctx)
		device, deviceErr := p.Preprocess(ctx)
		if err := cmp.Or(hostErr, deviceErr); err != nil || !host.SameText(device) {
			return true, err
		}
	}
	return false, nil
}

// addTypes fills in the arguments of a side's regions from a module with debug information.
func addTypes(side *entity.Side, module *llvmir.Module, surveyed *survey.Pass) {
	for _, e := range side.Entities {
		region, body := module.Global(e.Source.Emitted), module.Global(e.Source.Emitted+debugSuffix)
		if e.Kind != entity.Kernel || e.Source.Layout == nil || region == nil || body == nil {
			continue
		}
		names, types := region.Parameters(), surveyed.CaptureLayouts(region, body)
		if len(types) != len(names) {
			continue
		}
		used := e.Source.Layout.Members[0].Type.Members
		for i, m := range used {
			if at := slices.IndexFunc(names, func(p llvmir.Parameter) bool { return p.Name == m.Name }); at >= 0 && types[at].Form != entity.Unknown {
				// As in slot, the type is an element, so that its size does not count as the slot's.
				used[i].Type = &entity.Layout{Name: types[at].Name, Form: entity.Array, Bits: slotBits, Element: types[at]}
			}
		}
	}
}
