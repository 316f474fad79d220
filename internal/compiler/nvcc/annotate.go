package nvcc

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/hostside"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// Annotate implements family.Unit. It says why a device could not build what it lacks.
func (u *unit) Annotate(ctx context.Context, findings []finding.Finding) (*family.HostCode, error) {
	for i := range findings {
		f := &findings[i]
		for _, d := range u.devices {
			isMissing := slices.Contains(f.Targets, d.name) && (f.ID == finding.MissingKernel || f.ID == finding.MissingVariable)
			if why := d.failures[f.Name]; why != "" && isMissing {
				f.Notes = append(f.Notes, finding.Note{Message: u.Temp.Hide(why)})
			}
		}
	}
	return u.hostCode(ctx), nil
}

// hostCode tells how the source leads to a kernel or variable. That takes one more compile, which only a refusal pays for.
func (u *unit) hostCode(ctx context.Context) *family.HostCode {
	references := sync.OnceValue(func() family.References {
		_, stub := u.devices.probeOf(u.host.asked)
		all := family.References{}
		// The finding stands without it.
		if r, err := u.host.ask(ctx, u.host.surveyStep().With("-S", "-O0", "-g1"), u.host.translated, stub); err == nil && !r.Failed() {
			hostside.EachReference(string(r.Outputs[0]), func(from, to string, at entity.Position) {
				all[to] = append(all[to], family.Reference{Function: from, At: at})
			})
		}
		return all
	})
	return &family.HostCode{
		Uses: func(f finding.Finding) (family.References, []string) {
			at := slices.IndexFunc(u.agreement.model.Host.Entities, func(e *entity.Entity) bool { return e.Name == f.Name })
			if at < 0 {
				return nil, nil
			}
			return references(), u.agreement.uses[u.agreement.model.Host.Entities[at]].symbolsIn(references())
		},
		Text: sync.OnceValue(func() *cpptext.Preprocessed { return cpptext.ParsePreprocessed(u.host.text) }),
	}
}

// symbolsIn returns the host compiler's symbols for a use.
func (use *hostUse) symbolsIn(references family.References) []string {
	var symbols []string
	for symbol := range references {
		if !strings.Contains(symbol, use.name.Identifier) {
			continue
		}
		declared := spell.Symbol(symbol).Declared
		if declared == use.name.Declared || slices.ContainsFunc(use.spellings, func(name spell.Name) bool { return name.Declared == declared }) {
			symbols = append(symbols, symbol)
		}
	}
	slices.Sort(symbols)
	return symbols
}
