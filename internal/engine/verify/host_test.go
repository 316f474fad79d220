package verify

import (
	"debug/elf"
	"slices"
	"testing"
)

func TestAConstantThatLooksLikeADistance(t *testing.T) {
	// g++ has this comparison in every static initializer at -O0. Its bytes also read as a jump to the offset -1918.
	const compare = "\x81\x7d\xf8\xff\xff\x00\x00"
	functionOf := func(code string, neighbours ...int64) function {
		masked := withoutDistances(elf.EM_X86_64, []byte(code), func(offset int64) bool { return slices.Contains(neighbours, offset) })
		return function{fact: fact{"f", string(masked)}, code: []byte(code)}
	}
	plain := functionOf(compare+"\xe8\x10\x00\x00\x00\xc3", -1918, 0x1c)
	moved := functionOf(compare+"\xe8\x20\x00\x00\x00\xc3", 0x2c)
	if plain.content == moved.content || !plain.differsOnlyInDistances(moved) {
		t.Errorf("%x and %x must be masked differently, and still match", plain.content, moved.content)
	}
	if other := functionOf("\x81\x7d\xfc\xff\xff\x00\x00\xe8\x20\x00\x00\x00\xc3", 0x2c); plain.differsOnlyInDistances(other) {
		t.Error("a comparison of another variable matches")
	}
}
