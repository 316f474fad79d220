package inputs

import (
	"bytes"
	"debug/elf"
	"io"
	"slices"
)

// toolMarks are strings of which each compiler, assembler and linker that twincc knows holds at least one.
// A program that only starts such a tool holds none, whatever its name is and whatever it prints for --version.
var toolMarks = []string{
	"libLLVM", "libclang-cpp", "LLVM ERROR", // LLVM's, linked dynamically or statically
	"Cuda compilation tools",  // NVIDIA's
	"internal compiler error", // GCC's
	"GNU assembler",
}

// IsKnownTool reports whether a program is one of LLVM's, NVIDIA's or GNU's tools, of which twincc knows what they read.
// It may read megabytes, so callers remember the answer.
func IsKnownTool(path string) bool {
	program, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer program.Close()
	// These have the names of its libraries and its own strings. The code before them can be ten times as long.
	return slices.ContainsFunc(program.Sections, func(s *elf.Section) bool {
		return (s.Name == ".dynstr" || s.Name == ".rodata") && s.ReaderAt != nil && hasToolMark(s)
	})
}

func hasToolMark(section io.ReaderAt) bool {
	// The pieces overlap by more than the length of a mark.
	const pieceBytes, overlap = 256 << 10, 64
	piece := make([]byte, pieceBytes+overlap)
	for at := int64(0); ; at += pieceBytes {
		length, err := section.ReadAt(piece, at)
		if slices.ContainsFunc(toolMarks, func(mark string) bool { return bytes.Contains(piece[:length], []byte(mark)) }) {
			return true
		}
		if err != nil {
			return false
		}
	}
}
