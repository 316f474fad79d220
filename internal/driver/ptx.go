package driver

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/twincc/twincc/internal/plan"
)

func makesPTX(job plan.Job) bool {
	return strings.HasPrefix(job.Value("-triple"), "nvptx") && job.Has("-S") && !job.Has("-emit-llvm")
}

// blankNonASCII changes, in place, the bytes of PTX comments that ptxas would stop at.
// Under -g clang puts the source's path in a comment, and so cannot itself build a file called größe.cu.
func blankNonASCII(ptx []byte) {
	for line := range bytes.Lines(ptx) {
		_, comment, _ := bytes.Cut(line, []byte("//"))
		for i, c := range comment {
			if c >= utf8.RuneSelf {
				comment[i] = '?'
			}
		}
	}
}
