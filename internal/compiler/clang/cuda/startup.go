package cuda

import (
	"fmt"
	"slices"

	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/survey"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
)

// fitFlexibleArrays has the host register such variables with the size that they have on a device, if that is more.
func (p *pass) fitFlexibleArrays(pairing *agree.Pairing) {
	for _, e := range p.survey.Side.Entities {
		if twin := pairing.Twin(e); twin != nil && survey.IsFlexible(e) && survey.IsFlexible(twin) && twin.Size > e.Size {
			survey.RegisterSize(p.product, e, twin.Size)
			p.resized = append(p.resized, e)
		}
	}
}

// declareKernels has each GPU's PTX declare the kernels of other files as kernels. Under LTO no PTX is made before the link.
func (u *unit) declareKernels() (remarks []finding.Finding) {
	for _, p := range u.devices {
		if !cc1.MakesPTX(p.Job) || p.Job.Has("-flto*") {
			continue
		}
		p.declared = append(p.declared, survey.DeclareKernels(p.product)...)
		for _, name := range slices.Compact(slices.Sorted(slices.Values(p.declared))) {
			message := fmt.Sprintf("kernel %s on %s: declared as a kernel, because the device link rejects it as a function", mangle.Demangle(name), p.Name)
			remarks = append(remarks, finding.Finding{ID: finding.Repaired, Position: entity.Position{File: p.Source}, Name: name, Message: message})
		}
	}
	return remarks
}

// registrationRemarks words what was changed in how the host registers its entities.
func (p *pass) registrationRemarks() []finding.Finding {
	var remarks []finding.Finding
	if p.registersFirst {
		const message = "on the host: kernels and variables are registered before the global constructors that may use them"
		remarks = append(remarks, finding.Finding{ID: finding.Repaired, Position: entity.Position{File: p.Source}, Message: message})
	}
	for _, e := range p.survey.Side.Entities {
		if slices.Contains(p.resized, e) {
			message := fmt.Sprintf("variable %s on the host: registered with %d bytes, for its flexible array", e.Source.Declared, e.Size)
			remarks = append(remarks, finding.Finding{ID: finding.Repaired, Position: e.Source.Position, Name: e.Name, Message: message})
		}
	}
	return remarks
}
