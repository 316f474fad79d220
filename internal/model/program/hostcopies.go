package program

import (
	"fmt"

	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
)

// HostCopy is one file's definition of a function that is __device__ under nvcc, and may be ordinary under another compiler.
type HostCopy struct {
	Symbol string
	// Exits is set on nvcc's copy for the host, which only calls exit(1).
	Exits  bool
	IsWeak bool
}

// CheckHostCopies finds the real functions that give way to nvcc's copy. The files are in the order of the link, or of the loader.
func CheckHostCopies(files []*File) []finding.Finding {
	type key struct {
		symbol   string
		isObject bool
	}
	type definition struct {
		HostCopy
		file *File
	}
	// The first definition wins, except that a linker prefers a strong one.
	winners := map[key]definition{}
	for _, f := range files {
		for _, c := range f.HostCopies {
			k := key{c.Symbol, f.Kind == Object}
			if first, met := winners[k]; !met || k.isObject && first.IsWeak && !c.IsWeak && !f.Member {
				winners[k] = definition{c, f}
			}
		}
	}
	var replaced byCause[*File]
	for _, f := range files {
		for _, c := range f.HostCopies {
			winner := winners[key{c.Symbol, f.Kind == Object}]
			if c.Exits || !winner.Exits || f.Kind != Object && !canBeLoadedTogether(winner.file, f) {
				continue
			}
			name := mangle.Readable(c.Symbol)
			replaced.add(winner.file, func() finding.Finding {
				return between(finding.DeviceOnlyFunction, f, winner.file, c.Symbol,
					fmt.Sprintf("nvcc's host copy of __device__ function %s takes the place of the real one in %s", name, f.Name),
					"that copy only calls exit(1), so a call from the host ends the program with no message",
					"declare the function __host__ __device__, or put the other file first in the link")
			}, func() string { return fmt.Sprintf("likewise %s in %s", name, f.Name) })
		}
	}
	return replaced.done()
}
