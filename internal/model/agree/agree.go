// Package agree holds the rules by which the host's side of a source file must match each GPU's. They read the
// entity model, change nothing in it, and do no I/O.
//
// The driver runs Pair for each GPU, which finds the "twin" of each kernel and variable that the host registers:
// the device's entity that is the same in the source. Resolve then gives findings and repairs.
// The checker runs only Verify, the part of Resolve that needs no more than names and sizes.
package agree

import (
	"slices"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
)

// Linkage says which naming rules hold in a unit.
type Linkage struct {
	// Relocatable is set when device code of several files will be linked together.
	Relocatable bool
	// PTX is set when names must be legal in PTX.
	PTX bool
	// ASCII is set when the names that the host registers are private to the unit, and should be ASCII.
	ASCII bool
	// Reproducible, if set, respells a name in which the compiler put the device and inode numbers of a file.
	Reproducible func(name string) string
}

// Resolve takes a pairing for each of a unit's devices. It returns what it
// refuses or warns of, and the repairs that give each pair one name.
func Resolve(u *entity.Unit, pairings []*Pairing, linkage Linkage) ([]finding.Finding, entity.Repairs) {
	findings := slices.Concat(refuseUnpaired(u, pairings), compareLayouts(u, pairings))
	repairs := entity.Repairs{}
	for _, p := range pairings {
		for _, twin := range p.built {
			repairs.Add(twin, entity.Repair{Reasons: []string{"built, because only the host asked for it"}})
		}
		expose(p, repairs)
	}
	if linkage.Reproducible != nil {
		makeReproducible(u, linkage.Reproducible, repairs)
	}
	if linkage.Relocatable {
		tagShared(u, pairings, repairs)
	}
	for _, p := range pairings {
		rename(p, repairs)
	}
	findings = slices.Concat(findings, verifyRest(u, findings, repairs), warnOfAssumed(u, pairings))
	if linkage.PTX {
		legalize(u, repairs)
	} else if linkage.ASCII {
		respellRegistered(u, repairs)
	}
	// Every definition has its final name now.
	for _, side := range u.Devices {
		mergeReferences(side, repairs)
	}
	return findings, repairs
}

// verifyRest applies the checker's rule to the repaired names, for the entities that have no finding yet.
func verifyRest(u *entity.Unit, reported []finding.Finding, repairs entity.Repairs) []finding.Finding {
	done := map[string]bool{}
	for _, f := range reported {
		done[f.Name] = true
	}
	rest := slices.DeleteFunc(slices.Clone(u.Host.Entities), func(e *entity.Entity) bool { return done[e.Name] })
	return verify(&entity.Unit{Source: u.Source, Host: &entity.Side{Entities: rest}, Devices: u.Devices}, repairs)
}

// Remarks returns a remark for each repair, which -v shows.
func Remarks(u *entity.Unit, repairs entity.Repairs) []finding.Finding {
	var remarks []finding.Finding
	for _, side := range u.Sides() {
		for _, e := range side.Entities {
			for _, reason := range repairs[e].Reasons {
				remarks = append(remarks, about(u, e, finding.Repaired, "on "+side.String()+": "+reason))
			}
		}
	}
	return remarks
}

// PlainName is the name that the compiler gave an entity, without any unit suffix.
func PlainName(e *entity.Entity) string { return mangle.Plain(e.Name) }
