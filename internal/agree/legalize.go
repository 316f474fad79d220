package agree

import (
	"strings"
	"unicode"

	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/mangle"
)

// legalize respells the names that PTX rejects. The new spelling depends on the
// name alone, so it is the same on every side and in every file.
func legalize(u *entity.Unit) {
	registered := map[string]bool{}
	for _, e := range u.Host.Entities {
		registered[e.Name] = true
		e.Name = mangle.RespellForPTX(e.Name)
	}
	for _, side := range u.Devices {
		for _, e := range side.Entities {
			legal := mangle.RespellForPTX(e.Name)
			if legal == e.Name || e.Source.Merged || !registered[e.Name] && backEndRespells(e) {
				continue
			}
			e.Name = legal
			addRepair(e, "respelled as "+legal+", because PTX does not allow its name")
		}
	}
}

// backEndRespells reports whether LLVM itself makes the name legal, as it does for punctuation in a local one.
func backEndRespells(e *entity.Entity) bool {
	return e.Source.Local && !mangle.IsReservedInPTX(e.Name) &&
		!strings.ContainsFunc(e.Name, func(r rune) bool { return r > unicode.MaxASCII })
}
