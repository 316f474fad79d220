package cuda

import (
	"strings"

	"github.com/twincc/twincc/internal/compiler/unitid"
)

// deriveID derives the unit id, where it can from nothing that an edit of host code changes.
func (u *unit) deriveID() string {
	basis := u.IDBasis(unitid.Anchor(u.host.product))
	for _, e := range u.host.survey.Side.Entities {
		basis.Registered = append(basis.Registered, e.Source.Emitted)
	}
	if basis.Anchor == "" {
		basis.Files, basis.Macros = u.host.IDContents()
	}
	return unitid.Derive(basis)
}

func (u *unit) showID(text string) string { return strings.ReplaceAll(text, unitid.Placeholder, u.id) }

// withoutID turns a final name back into the front end's.
func (u *unit) withoutID(name string) string {
	return strings.ReplaceAll(name, u.id, unitid.Placeholder)
}
