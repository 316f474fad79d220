// Package mangle reads and respells Itanium C++ names.
package mangle

import (
	"regexp"

	"github.com/ianlancetaylor/demangle"
)

// maxTextBits bounds a demangled name at 2^14 bytes: substitutions let a short
// name expand exponentially.
const maxTextBits = 14

var unitSuffix = regexp.MustCompile(`(\.static\.|\.intern\.|__static__|__intern__)[0-9a-f_]+$`)

// CutUnitSuffix splits off the suffix that clang gives an externalized name.
func CutUnitSuffix(name string) (plain, suffix string) {
	if at := unitSuffix.FindStringIndex(name); at != nil {
		return name[:at[0]], name[at[0]:]
	}
	return name, ""
}

// Demangle returns a name as the source spells it, or unchanged if it is not mangled.
func Demangle(name string) string {
	plain, _ := CutUnitSuffix(name)
	return demangle.Filter(plain, demangle.MaxLength(maxTextBits))
}
