package hostelf

import (
	"bytes"
	"encoding/hex"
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

func TestACallAfterARunOfStoresIsNoPointer(t *testing.T) {
	decode := func(text string) []byte {
		code, err := hex.DecodeString(text)
		if err != nil {
			t.Fatal(err)
		}
		return code
	}
	nops := bytes.Repeat([]byte{0x90}, 2048)
	// Moves to the stack, from a register and of the constant 1.
	stores := slices.Concat(nops, bytes.Repeat(decode("4c89842418010000"), 20), decode("c784249800000001000000c78424a400000001000000"))
	// Out of step, the end of this call's offset and the test and jump after it read as an instruction with an offset.
	call, after := decode("e859f73d"), decode("0085c00f85affdffff")
	code, field := slices.Concat(stores, call, after, nops), len(stores)+len(call)
	if _, isMisled, _ := decodeUpTo(code, field, 128); !isMisled {
		t.Error("the code does not mislead a decoder that starts near it")
	}
	if _, ok := x86RelativeField(code, field); ok {
		t.Error("the call counts as a pointer")
	}
	load := decode("488b05")
	if _, ok := x86RelativeField(slices.Concat(stores, load, nops), len(stores)+len(load)); !ok {
		t.Error("a load after the stores does not count as a pointer")
	}
}
