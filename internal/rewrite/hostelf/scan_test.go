package hostelf

import (
	"bytes"
	"slices"
	"testing"
)

func TestALookAlikeOfLeaIsNone(t *testing.T) {
	nops, vzeroupper := bytes.Repeat([]byte{0x90}, 64), []byte{0xc5, 0xf8, 0x77}
	// The offset of this mov ends in the three bytes that start the lea.
	mov, lea := []byte{0x48, 0x8b, 0x3d, 0x1d, 0x48, 0x8d, 0x05}, []byte{0x48, 0x8d, 0x05}
	for name, c := range map[string]struct {
		code []byte
		want bool
	}{
		"a lea":                          {slices.Concat(nops, lea), true},
		"a lea after vector code":        {slices.Concat(nops, vzeroupper, lea), true},
		"a look-alike":                   {slices.Concat(nops, mov), false},
		"a look-alike after vector code": {slices.Concat(nops, vzeroupper, mov), true},
	} {
		if _, got := x86RelativeField(slices.Concat(c.code, nops), len(c.code)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
