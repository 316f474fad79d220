package sitematch

import (
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// matchFunctions finds which of the declarations that hold sites are the same on both sides.
// Compilers number lambdas within a function, so a site's partner is in the partner of its function.
func (m *Matching) matchFunctions() {
	type identity struct {
		at   entity.Position
		text string
	}
	m.functions = map[*cpptext.Declaration]*cpptext.Declaration{}
	for _, identify := range []func(*cpptext.Sites, *cpptext.Declaration) identity{
		func(s *cpptext.Sites, d *cpptext.Declaration) identity {
			return identity{s.Position(d.NameIndex()), s.Head(d)}
		},
		func(s *cpptext.Sites, d *cpptext.Declaration) identity { return identity{text: s.Head(d)} },
		func(s *cpptext.Sites, d *cpptext.Declaration) identity {
			return identity{s.Position(d.NameIndex()), s.Text(d.NameIndex())}
		},
	} {
		group := func(v *side) map[identity][]*cpptext.Declaration {
			groups, seen := map[identity][]*cpptext.Declaration{}, map[*cpptext.Declaration]bool{}
			for _, site := range v.sites {
				if d := site.Declaration; m.functions[d] == nil && !seen[d] {
					id := identify(v.text, d)
					groups[id], seen[d] = append(groups[id], d), true
				}
			}
			return groups
		}
		devices := group(m.device)
		for id, hosts := range group(m.host) {
			for i := 0; i < len(hosts) && len(hosts) == len(devices[id]); i++ {
				m.functions[hosts[i]], m.functions[devices[id][i]] = devices[id][i], hosts[i]
			}
		}
	}
}

// functionOf returns the host's declaration for that of a site of either side, or nil if only one side has sites in it.
func (m *Matching) functionOf(v *side, s *cpptext.Site) *cpptext.Declaration {
	partner := m.functions[s.Declaration]
	if v == m.host && partner != nil {
		return s.Declaration
	}
	return partner
}
