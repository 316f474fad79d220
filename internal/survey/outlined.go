package survey

import "github.com/twincc/twincc/internal/entity"

// LocateCaptures adds to an identity the closures and local types among the parameters of an outlined function.
func (p *Pass) LocateCaptures(id *entity.Identity, function string) {
	if g := p.Module.Global(function); g != nil && g.Debug() != nil {
		p.locateTypes(id, g.Debug())
	}
}
