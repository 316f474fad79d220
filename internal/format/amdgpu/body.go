package amdgpu

import (
	"encoding/binary"
	"strings"

	"github.com/twincc/twincc/internal/format"
)

// bodyOf recognizes a kernel that ends at its first instruction, and one that can end only in a trap, as after abort or a failed
// assertion. A call as the last instruction counts as a trap, since the function cannot return.
// It compares words without decoding. A constant that looks like s_endpgm errs on the safe side: the kernel counts as doing real work.
func bodyOf(target string, code []byte) format.Body {
	const noOperation = 0xbf800000
	// s_endpgm and s_trap 2, which gfx11 renumbered.
	end, trap := uint32(0xbf810000), uint32(0xbf920002)
	if isFromGFX11(target) {
		end, trap = 0xbfb00000, 0xbf900002
	}
	first := 0
	for first+4 <= len(code) && binary.LittleEndian.Uint32(code[first:]) == noOperation {
		first += 4
	}
	body := format.Works
	// Going backwards finds the end of an ordinary kernel at once.
	last := len(code)&^3 - 4
	for at := last; at >= first; at -= 4 {
		switch word := binary.LittleEndian.Uint32(code[at:]); {
		case word == trap, at == last && isCall(target, word):
			body = format.Traps
		case word == end && at == first:
			return format.Empty
		case word == end:
			return format.Works
		}
	}
	return body
}

// isCall recognizes s_swappc_b64 with the return address in s[30:31]. The low byte names the registers that hold the function's address.
func isCall(target string, word uint32) bool {
	call := uint32(0xbe9e2100)
	switch {
	case isFromGFX11(target):
		call = 0xbe9e4900
	case strings.HasPrefix(target, "gfx8"), strings.HasPrefix(target, "gfx9"):
		call = 0xbe9e1e00
	}
	return word&^0xff == call
}

// isFromGFX11 goes by the name: gfx1100 and gfx11-generic are, and gfx1030 and gfx942 are not.
func isFromGFX11(target string) bool {
	return strings.HasPrefix(target, "gfx1") && !strings.HasPrefix(target, "gfx10")
}
