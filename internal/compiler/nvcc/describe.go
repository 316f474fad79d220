package nvcc

import (
	"cmp"
	"context"
	"slices"

	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/nvcc/dwarftypes"
	"github.com/twincc/twincc/internal/compiler/nvcc/hostside"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/tasks"
)

// describeDevices replaces the forecast layouts with cicc's own description, on each device for which they leave a doubt.
func (s *survey) describeDevices(ctx context.Context) error {
	doubtful := slices.DeleteFunc(slices.Clone(s.devices), func(d *device) bool { return !s.doubtsForecast(d) })
	// The host's captures are named after one device's, which must then be known as well as any other's.
	if registrar := s.devices.registrar(); len(doubtful) > 0 && !slices.Contains(doubtful, registrar) && registrar.hasUnknownClosure() {
		doubtful = append(doubtful, registrar)
	}
	return tasks.InOrder(ctx, len(doubtful), func(ctx context.Context, i int) error { return doubtful[i].describeLayouts(ctx) })
}

// doubtsForecast reports whether a device's forecast fails to show that it lays out all that the host uses as the host does.
func (s *survey) doubtsForecast(d *device) bool {
	isOtherEnumeration := func(t *entity.Layout) bool {
		return t.Enumeration != nil && d.isOwn(t.Position) && !d.hasEnumeration(t.Enumeration)
	}
	for _, asked := range s.asked {
		e := d.exported[asked.key]
		if e == nil || !s.Used[asked.Entry] && (e.IsInstance() || e.Kind == entity.Variable && !e.Managed) {
			continue
		}
		for i, spelled := range hostside.Types(asked.Entry) {
			host, device := s.Layouts[spelled], at(e.layouts, i)
			if device == nil || !agree.SameLayout(d.comparable(host, device), device) || d.differs && host.Reaches(isOtherEnumeration) {
				return true
			}
		}
	}
	return slices.ContainsFunc(d.exports, (*export).hasUnknownLayout)
}

func (d *device) hasUnknownClosure() bool {
	return slices.ContainsFunc(d.exports, func(e *export) bool {
		return slices.ContainsFunc(e.layouts, func(t *entity.Layout) bool {
			return t.Form == entity.Unknown && t.Holds(func(part *entity.Layout) bool { return part.Closure })
		})
	})
}

// describeLayouts runs cicc once more, with debug information, and takes the exports' layouts from that.
// Where cicc fails to describe a type, only its size is kept.
func (d *device) describeLayouts(ctx context.Context) error {
	if d.isDescribed {
		return nil
	}
	d.Tell("the layouts on " + d.name + " are read from its debug information")
	step := d.steps.Compile.Without("-lto", "-gen-opt-lto", "-generate-line-info", "-O", "--Ofast", "-show-src", "--promote_warnings")
	if at := slices.Index(step, dryrun.LTOFlag); at >= 0 {
		step = slices.Delete(step, at, at+2)
	}
	step = slices.Insert(slices.DeleteFunc(step, func(word string) bool { return word == "-g" }), 1, "-g", "-O0")
	a := d.frontEnd(step, cmp.Or(d.requestedText, d.text), d.name)
	a.Added = true
	r, err := d.run(ctx, a)
	if err != nil {
		return err
	}
	described, err := dwarftypes.ReadDevice(string(d.ptx(r.files)), d.outline.Files(), d.code.OnlyPointedTo())
	for _, e := range d.exports {
		var layouts []*entity.Layout
		if err == nil {
			layouts = described.Layouts(e.Symbol, d.code.Records(e.Entry))
		}
		e.takeLayouts(layouts)
	}
	d.isDescribed = true
	return nil
}

func (e *export) takeLayouts(described []*entity.Layout) {
	for i, forecast := range e.layouts {
		layout := *forecast
		if len(described) == len(e.layouts) && described[i] != nil {
			layout = *described[i]
			// Debug information has no alignments.
			if forecast.Form != entity.Unknown {
				layout.Align = forecast.Align
			}
		} else {
			layout.Form, e.isUndescribed = entity.Unknown, true
		}
		e.layouts[i] = &layout
	}
}

// warnOfUndescribed reports what the host uses, and what cicc was asked about in vain.
func (a *agreement) warnOfUndescribed(ds devices) []finding.Finding {
	var findings []finding.Finding
	for _, e := range a.model.Host.Entities {
		at := slices.IndexFunc(ds, func(d *device) bool {
			twin := d.exported[a.uses[e].key]
			return twin != nil && twin.isUndescribed
		})
		if at >= 0 && !e.Source.Untouched {
			findings = append(findings, finding.Finding{
				ID: finding.Unverified, Position: e.Source.Position, Name: e.Name,
				Message: string(e.Kind) + " " + e.Source.Declared + " is compared by size alone, because cicc does not describe its types for " + ds[at].name,
			})
		}
	}
	return findings
}
