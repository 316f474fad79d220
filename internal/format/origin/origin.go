// Package origin reads and writes the sections in which twincc shrink records the targets that each fat binary of a file had before.
//
// Whether a library chooses among its fat binaries at run time is judged by their targets, and dropping images would erase that evidence.
package origin

import (
	"encoding/json"
	"slices"
)

// Section is the name of the section in a library or program, which is not loaded. llvm-strip and eu-strip drop such a section unless its name starts
// with .gnu.warning. A linker would print the content only for a reference to a symbol "twincc.targets", which no program has.
const Section = ".gnu.warning.twincc.targets"

// A record beyond these limits is ignored.
const mostBytes, mostTargets = 4 << 20, 256

type record struct {
	// Lists holds each distinct list of targets once.
	Lists [][]string `json:"lists"`
	// FatBinaries has an index into Lists for each fat binary, in the order of the sections and of the addresses within them.
	FatBinaries []int `json:"fat_binaries"`
}

// Encode returns the section's content, given the targets of each fat binary.
func Encode(fatBinaries [][]string) []byte {
	var r record
	for _, targets := range fatBinaries {
		at := slices.IndexFunc(r.Lists, func(list []string) bool { return slices.Equal(list, targets) })
		if at < 0 {
			at, r.Lists = len(r.Lists), append(r.Lists, targets)
		}
		r.FatBinaries = append(r.FatBinaries, at)
	}
	data, _ := json.Marshal(r) // Strings and numbers always have an encoding.
	return data
}

// Decode returns the targets of each of a file's count fat binaries, or nil if the data is no record of so many.
func Decode(data []byte, count int) [][]string {
	var r record
	if len(data) > mostBytes || json.Unmarshal(data, &r) != nil || len(r.FatBinaries) != count {
		return nil
	}
	fatBinaries := make([][]string, count)
	for i, at := range r.FatBinaries {
		if at < 0 || at >= len(r.Lists) || len(r.Lists[at]) > mostTargets {
			return nil
		}
		fatBinaries[i] = r.Lists[at]
	}
	return fatBinaries
}
