package elffile_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"testing"

	"github.com/twincc/twincc/internal/format/elffile"
)

// The bytes at the offset of such a section belong to others. Taken for its content, they made equal cubins differ.
func TestUninitializedMemoryOfARelocatableCubinHasNoData(t *testing.T) {
	const headerSize, size = 64, 24
	for _, c := range []struct {
		name    string
		machine elf.Machine
		kind    elf.SectionType
		want    int
	}{
		{".nv.global", elf.EM_CUDA, 0x70000007, 0},
		{".nv.global.init", elf.EM_CUDA, 0x70000008, size},
		{".nv.local", elf.EM_CUDA, 0x70000009, 0},
		{".nv.shared", elf.EM_CUDA, 0x7000000a, 0},
		{".nv.shared.reserved", elf.EM_CUDA, 0x70000015, 0},
		{"another machine's section", elf.EM_AARCH64, 0x70000007, size},
	} {
		header := elf.Header64{Machine: uint16(c.machine), Shoff: headerSize, Shentsize: headerSize, Shnum: 2}
		copy(header.Ident[:], "\x7fELF\x02\x01\x01")
		var data bytes.Buffer
		for _, part := range []any{header, []elf.Section64{{}, {Type: uint32(c.kind), Off: headerSize, Size: size}}} {
			if err := binary.Write(&data, binary.LittleEndian, part); err != nil {
				t.Fatal(err)
			}
		}
		file, err := elffile.Parse(data.Bytes())
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		if s := file.Sections[1]; len(s.Data) != c.want || s.Size != size {
			t.Errorf("%s has %d bytes of data and the size %d, want %d and %d", c.name, len(s.Data), s.Size, c.want, size)
		}
	}
}
