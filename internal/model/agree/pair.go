package agree

import (
	"slices"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
)

// Group holds entities of the host and of one device that may be each other's twins.
type Group struct {
	Host, Device []*entity.Entity
}

// Evidence is what a Witness has found out about a host entity. The zero value means that the
// device sees the same source for it, and has not instantiated it.
type Evidence struct {
	Twin *entity.Entity
	// Unseen is set if the device's preprocessor removes a lambda or local type that the entity's name holds.
	// Ambiguous is set if that type could be any of several on the device.
	Unseen, Ambiguous bool
	// Assumed is set if the twin has a lambda that only its place joins to the host's.
	Assumed bool
	// Culprit is where that type is defined.
	Culprit entity.Place
}

// Witness tells Pair which lambda or local type of a device is which of the host's. Each pass numbers those as it
// meets them, so equal names prove nothing. Pair asks only where names and debug information leave a doubt.
type Witness interface {
	// IsPlain reports whether a position is enough to identify each of these types:
	// no macro or pack expansion produces it, and no other such type is on its line.
	IsPlain(places []entity.Place) bool
	// Examine compares the host's source with one device's. A group has the host's entities that are in doubt and
	// whose names differ only in the numbers of their types, and the device's of that kind that have no twin yet.
	Examine(host, device *entity.Side, groups []Group) (map[*entity.Entity]Evidence, error)
	// Enumerators returns each side's values for an enumeration that only one side describes, or nothing if they are alike.
	Enumerators(described *entity.Enumeration) (host, device map[string]string, err error)
}

// fault says why a host entity has no twin.
type fault int

const (
	// absent means that the device has not instantiated it. This is the one fault that can be repaired.
	absent fault = iota
	// unseen and ambiguous are as in Evidence.
	unseen
	ambiguous
	// otherSignature and otherArguments mean that the device has the same definition
	// with other parameter types, or with other template arguments.
	otherSignature
	otherArguments
)

// unpaired describes a host entity that has no twin.
type unpaired struct {
	fault   fault
	culprit entity.Place
	// instead holds what the device has in place of the twin, for otherSignature and otherArguments.
	instead []*entity.Entity
}

// Pairing joins the host's registered entities with those of one device.
type Pairing struct {
	host, device *entity.Side
	twins        map[*entity.Entity]*entity.Entity
	unpaired     map[*entity.Entity]unpaired
	// renumbered holds the pairs with a template argument whose value is one enumerator on the host, and another on the device.
	renumbered map[*entity.Entity]renumbering
	// assumed holds the pairs for which Evidence.Assumed is set, with the host's lambda.
	assumed map[*entity.Entity]entity.Place
	// built are the device's entities that it has only because twincc asked.
	built []*entity.Entity
}

// Twin returns the device's counterpart of a host entity, or nil.
func (p *Pairing) Twin(e *entity.Entity) *entity.Entity { return p.twins[e] }

// Pair finds each host entity's twin on a device, by what both are in the source.
func Pair(host, device *entity.Side, witness Witness) (*Pairing, error) {
	p := &Pairing{
		host: host, device: device,
		twins: map[*entity.Entity]*entity.Entity{}, unpaired: map[*entity.Entity]unpaired{}, assumed: map[*entity.Entity]entity.Place{},
	}
	var doubtful []Group
	for _, shaped := range GroupBy(Group{host.Entities, device.Entities}, shapeKey) {
		if rest := p.pairObvious(shaped, witness); len(rest.Host) > 0 {
			doubtful = append(doubtful, rest)
		}
	}
	if len(doubtful) > 0 {
		evidence, err := witness.Examine(host, device, doubtful)
		if err != nil {
			return nil, err
		}
		for _, g := range doubtful {
			p.applyEvidence(g, evidence)
		}
	}
	p.findOtherInstances()
	return p, p.compareConstants(witness)
}

// GroupBy splits a group by a key, in the host's order. It drops the parts that have no host entity.
func GroupBy(all Group, key func(*entity.Entity) string) []Group {
	var groups []Group
	index := map[string]int{}
	for _, e := range all.Host {
		k := key(e)
		if _, known := index[k]; !known {
			index[k], groups = len(groups), append(groups, Group{})
		}
		groups[index[k]].Host = append(groups[index[k]].Host, e)
	}
	for _, e := range all.Device {
		if e.Kind != entity.Kernel && e.Kind != entity.Variable {
			continue
		}
		if at, wanted := index[key(e)]; wanted {
			groups[at].Device = append(groups[at].Device, e)
		}
	}
	return groups
}

func shapeKey(e *entity.Entity) string { return string(e.Kind) + " " + e.Source.Identity.Shape }

// Where is the key by which GroupBy gathers the entities whose visible types have the same positions.
func Where(e *entity.Entity) string { return e.Source.Identity.Where() }

func identityKey(e *entity.Entity) string { return shapeKey(e) + " " + Where(e) }

// pairObvious pairs what needs no witness, and returns the rest.
func (p *Pairing) pairObvious(shaped Group, witness Witness) Group {
	var rest Group
	paired := map[*entity.Entity]bool{}
	for _, g := range GroupBy(shaped, Where) {
		switch first := g.Host[0]; {
		case !first.Source.Identity.Counted || first.Source.Position.File == "":
			p.pairByName(g)
		case isObviousPair(g, witness):
			p.twins[first] = g.Device[0]
		default:
			rest.Host = append(rest.Host, g.Host...)
		}
		for _, e := range g.Host {
			paired[p.twins[e]] = true
		}
	}
	rest.Device = slices.DeleteFunc(shaped.Device, func(e *entity.Entity) bool { return paired[e] })
	return rest
}

// isObviousPair covers nearly all code: each side has one entity, with the same name and with its types at the same positions.
func isObviousPair(g Group, witness Witness) bool {
	id := g.Host[0].Source.Identity
	return len(g.Host) == 1 && len(g.Device) == 1 && PlainName(g.Host[0]) == PlainName(g.Device[0]) &&
		len(id.Hidden)+len(g.Device[0].Source.Identity.Hidden) == 0 && witness.IsPlain(id.Places)
}

// pairByName is for names that are known to mean the same on both sides.
func (p *Pairing) pairByName(g Group) {
	for _, same := range GroupBy(g, func(e *entity.Entity) string { return mangle.Portable(PlainName(e)) }) {
		for _, e := range same.Host {
			if len(same.Device) == 0 {
				p.unpaired[e] = unpaired{fault: absent}
			} else {
				p.twins[e] = same.Device[0]
			}
		}
	}
}

// applyEvidence pairs a group as the witness says. A device entity is the twin of at most one of the host's.
func (p *Pairing) applyEvidence(g Group, evidence map[*entity.Entity]Evidence) {
	free := map[*entity.Entity]bool{}
	for _, e := range g.Device {
		free[e] = true
	}
	for _, e := range g.Host {
		switch t := evidence[e]; {
		case free[t.Twin]:
			p.twins[e], free[t.Twin] = t.Twin, false
			if t.Assumed {
				p.assumed[e] = t.Culprit
			}
		case t.Unseen:
			p.unpaired[e] = unpaired{fault: unseen, culprit: t.Culprit}
		case t.Ambiguous || t.Twin != nil:
			p.unpaired[e] = unpaired{fault: ambiguous, culprit: t.Culprit}
		default:
			p.unpaired[e] = unpaired{fault: absent}
		}
	}
}

// Absent lists the host entities that the device lacks only because it has not instantiated them. twincc can ask it to.
func (p *Pairing) Absent() []*entity.Entity {
	return slices.DeleteFunc(slices.Clone(p.host.Entities), func(e *entity.Entity) bool {
		u, is := p.unpaired[e]
		return !is || u.fault != absent
	})
}

// NoteBuilt records that the device was made to build the twins of these host entities.
func (p *Pairing) NoteBuilt(requested []*entity.Entity) {
	for _, e := range requested {
		if twin := p.twins[e]; twin != nil {
			p.built = append(p.built, twin)
		}
	}
}
