package pch

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/source/depfile"
)

// endsOf estimates, for each cut, how many of the headers that a compile listed come before it.
// A cut ends at the first header that only a later cut includes. A wrong guess can cost time, and nothing else.
func (c *compile) endsOf(headers []string) []int {
	// A temporary file is preprocessed already up to its last cut.
	if len(c.Cuts) > 0 && len(c.Cuts[0].Within) == 0 {
		return make([]int, len(c.Cuts))
	}
	// A header that an earlier one includes was probably read there, and not where the source names it.
	firstIncluder := map[string]int{}
	for at, path := range slices.Backward(headers) {
		if !slices.ContainsFunc(c.Cuts, func(cut action.Cut) bool { return liesIn(cut, path) }) {
			for _, name := range c.source.Disk.Included(path) {
				firstIncluder[name] = at
			}
		}
	}
	var ends []int
	reached := 0
	for index, cut := range c.Cuts {
		names := cut.Includes
		if index > 0 {
			// A cut inside a header ends at what the rest of that header includes.
			for _, path := range slices.Backward(c.Cuts[index-1].Within) {
				if !slices.Contains(cut.Within, path) {
					names = slices.Concat(names[:min(len(names), len(c.Cuts[index-1].Includes))], c.source.Disk.Included(path), cut.Includes)
					break
				}
			}
		}
		for _, name := range names {
			at := slices.IndexFunc(headers, func(path string) bool { return strings.HasSuffix("/"+path, "/"+name) })
			if includer, isIncluded := firstIncluder[name]; at <= reached || isIncluded && includer < at {
				continue
			}
			reached = at
			for len(ends) < index {
				ends = append(ends, at)
			}
		}
	}
	return append(ends, slices.Repeat([]int{len(headers)}, len(c.Cuts)-len(ends))...)
}

// weightOf returns the bytes to parse up to a cut, given the headers before it.
func (c *compile) weightOf(cut int, headers []string) int64 {
	weight := int64(len(c.Cuts[cut].Text))
	for _, path := range headers {
		if !liesIn(c.Cuts[cut], path) {
			weight += c.source.Disk.Size(path)
		}
	}
	return weight
}

// liesIn reports whether a cut is inside a file, which is named as in a dependency file.
func liesIn(cut action.Cut, file string) bool {
	return slices.ContainsFunc(cut.Within, func(path string) bool { return depfile.Name(path) == file })
}
