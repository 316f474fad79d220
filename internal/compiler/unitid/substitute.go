package unitid

import (
	"bytes"
	"slices"

	"github.com/twincc/twincc/internal/model/mangle"
)

// suffixMarks are what clang puts before the id in a name.
var suffixMarks = []string{"__static__", ".static.", "__intern__", ".intern.", "__hip_cuid_", "__hip_fatbin_", "__hip_gpubin_handle_"}

// Substitute puts the id in place of the placeholder in the names of IR text, and in the strings by which
// the host registers them. Text of the user's stays as it is. No length changes, so it works in place.
func Substitute(ir []byte, id string) []byte {
	for at := 0; ; at += len(Placeholder) {
		found := bytes.Index(ir[at:], []byte(Placeholder))
		if found < 0 {
			return ir
		}
		at += found
		isMarked := slices.ContainsFunc(suffixMarks, func(mark string) bool { return bytes.HasSuffix(ir[:at], []byte(mark)) })
		if (isMarked || isInProfileName(ir, at)) && !isInUserString(ir, at) {
			copy(ir[at:], id)
		}
	}
}

// isInProfileName reports whether an offset is in the name of LLVM's profile data, or in the string from which a GPU's optimizer makes such names.
func isInProfileName(ir []byte, at int) bool {
	line := ir[bytes.LastIndexByte(ir[:at], '\n')+1 : at]
	name := line[bytes.LastIndexAny(line, `@" `)+1:]
	return mangle.IsProfileData(string(name)) || bytes.HasPrefix(line, []byte("@__llvm_prf_nm_postfix "))
}

// isInUserString reports whether an offset is in a string constant that holds more than a symbol's name.
func isInUserString(ir []byte, at int) bool {
	line := ir[bytes.LastIndexByte(ir[:at], '\n')+1 : at]
	open := bytes.LastIndexByte(line, '"')
	if bytes.Count(line, []byte(`"`))%2 == 0 || !bytes.HasSuffix(line[:open], []byte(" c")) {
		return false
	}
	rest, _, _ := bytes.Cut(ir[at:], []byte(`"`))
	return bytes.ContainsAny(line[open:], " :") || bytes.ContainsAny(rest, " :")
}
