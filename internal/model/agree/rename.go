package agree

import (
	"fmt"
	"slices"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
)

// The ABI tags that make a name distinct and leave it demanglable.
const (
	asideTag = "aside"
	twinTag  = "twin"
)

const renumbered = ", because this pass numbered a lambda or local type differently"

func makeReproducible(u *entity.Unit, respell func(string) string, repairs entity.Repairs) {
	for _, e := range u.Host.Entities {
		repairs.Rename(e, respell(e.Name), "named after its source, where clang used the file's device and inode numbers")
	}
	for _, side := range u.Devices {
		for _, e := range side.Entities {
			repairs.Rename(e, respell(e.Name))
		}
	}
}

// rename gives each twin the host's name. If the device already uses that name for
// something else, which a launch would then reach by mistake, that gets an ABI tag.
func rename(p *Pairing, repairs entity.Repairs) {
	reserved, paired := map[string]bool{}, map[*entity.Entity]bool{}
	for _, e := range p.host.Entities {
		twin, name := p.twins[e], repairs.NameOf(e)
		// If --warn lets an ambiguous pairing or another signature through, the name stays with the kernel that has it now.
		reserved[name] = reserved[name] || twin != nil || p.unpaired[e].fault != ambiguous && p.unpaired[e].fault != otherSignature
		paired[twin] = true
		switch {
		case twin == nil:
		case PlainName(twin) == PlainName(e):
			repairs.Rename(twin, name)
		case mangle.Portable(PlainName(twin)) == mangle.Portable(PlainName(e)) && !e.Source.Identity.Counted:
			repairs.Rename(twin, name, "renamed from "+repairs.NameOf(twin)+" to "+name+", because the host's ABI mangles __bf16 differently")
		default:
			repairs.Rename(twin, name, "renamed from "+repairs.NameOf(twin)+" to "+name+renumbered)
		}
	}
	for _, e := range p.device.Entities {
		if name := repairs.NameOf(e); reserved[name] && !paired[e] && e.Kind != entity.Reference {
			aside := mangle.Tag(name, e.Source.Identifier, asideTag)
			repairs.Rename(e, aside, "renamed to "+aside+", because the host means something else by its name")
		}
	}
}

// tagShared handles names that other files can define too. Another file's device
// pass may use the host's name for a different kernel, and the linker would keep only one.
func tagShared(u *entity.Unit, pairings []*Pairing, repairs entity.Repairs) {
	for _, e := range u.Host.Entities {
		differs := func(p *Pairing) bool { return p.twins[e] != nil && PlainName(p.twins[e]) != PlainName(e) }
		if !mangle.HasUnitSuffix(e.Name) && slices.ContainsFunc(pairings, differs) {
			repairs.Rename(e, mangle.Tag(repairs.NameOf(e), e.Source.Identifier, twinTag))
		}
	}
}

// LookUp is for a runtime in which the host asks for one symbol of the last device, as SYCL's does. It returns
// the symbol that each host entity must ask for, and refuses those that have another on some other device.
func LookUp(u *entity.Unit, pairings []*Pairing) ([]finding.Finding, entity.Repairs) {
	var findings []finding.Finding
	last, repairs := pairings[len(pairings)-1], entity.Repairs{}
	for _, e := range u.Host.Entities {
		twin := last.twins[e]
		if twin == nil {
			continue
		}
		repairs.Rename(e, twin.Name, "looked up as "+twin.Name+" and not as "+e.Name+renumbered)
		for _, p := range pairings {
			if other := p.twins[e]; other != nil && other.Name != twin.Name {
				f := about(u, e, finding.AmbiguousPairing, fmt.Sprintf("is %s on %s but %s on %s", other.Name, p.device, twin.Name, last.device))
				f.Notes = []finding.Note{{Message: "the host can look up only one name; make the devices see the same lambdas here, or name the kernel"}}
				findings = append(findings, f)
			}
		}
	}
	return findings, repairs
}
