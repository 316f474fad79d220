package compare

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// pair is a library as each build has it. Either may be nil.
type pair struct{ a, b *library }

// version matches what changes in a path from release to release: numbers, and the hash that auditwheel adds.
var version = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-[0-9a-f]{8}\b|\.?\d+(\.\d+)*`) })

func withoutVersion(name string) string { return version().ReplaceAllString(name, "") }

func exact(name string) string { return name }

// deepestMatch bounds the parts of a path that are compared, once the whole has not matched.
const deepestMatch = 16

// pairLibraries matches the libraries of two builds by their paths, and then by those without a package's release.
// Those that remain are matched by ever shorter suffixes of the path,
// with and without version numbers. It also returns the unmatched ones.
func pairLibraries(a, b *build) (pairs []pair, onlyA, onlyB []*library) {
	onlyA, onlyB = slices.Clone(a.libraries), slices.Clone(b.libraries)
	match := func(keyOf func(name string) string) {
		groups := map[string][2][]*library{}
		for side, libraries := range [][]*library{onlyA, onlyB} {
			for _, l := range libraries {
				group := groups[keyOf(l.name)]
				group[side] = append(group[side], l)
				groups[keyOf(l.name)] = group
			}
		}
		isMatched := func(l *library) bool { group := groups[keyOf(l.name)]; return len(group[0]) == 1 && len(group[1]) == 1 }
		for _, l := range onlyA {
			if isMatched(l) {
				pairs = append(pairs, pair{l, groups[keyOf(l.name)][1][0]})
			}
		}
		onlyA, onlyB = slices.DeleteFunc(onlyA, isMatched), slices.DeleteFunc(onlyB, isMatched)
	}
	// A file that is still there, but has no GPU code, has not moved.
	matchPlain := func(keyOf func(name string) string) {
		staysInB, staysInA := isPlainIn(b, a, onlyB, keyOf), isPlainIn(a, b, onlyA, keyOf)
		for _, l := range onlyA {
			if staysInB(l) {
				pairs = append(pairs, pair{a: l})
			}
		}
		for _, l := range onlyB {
			if staysInA(l) {
				pairs = append(pairs, pair{b: l})
			}
		}
		onlyA, onlyB = slices.DeleteFunc(onlyA, staysInB), slices.DeleteFunc(onlyB, staysInA)
	}
	match(exact)
	// A package stores a file with several hard links once, under any one of their names. A folder has it under each.
	for _, l := range slices.Concat(onlyA, onlyB) {
		var p pair
		if slices.Contains(onlyA, l) {
			p = pair{l, b.linked[l.name]}
		} else if slices.Contains(onlyB, l) {
			p = pair{a.linked[l.name], l}
		}
		if p.a != nil && p.b != nil {
			pairs, onlyA, onlyB = append(pairs, p), without(onlyA, p.a), without(onlyB, p.b)
		}
	}
	// A name may be a link in both builds, and lead to another file in each, as from an environment into conda's cache.
	for _, name := range slices.Sorted(maps.Keys(a.linked)) {
		p := pair{a.linked[name], b.linked[name]}
		if p.b != nil && !slices.Contains(pairs, p) {
			pairs, onlyA, onlyB = append(pairs, p), without(onlyA, p.a), without(onlyB, p.b)
		}
	}
	matchPlain(exact)
	for _, keyOf := range keysAcrossReleases() {
		match(keyOf)
		matchPlain(keyOf)
	}
	depth := 0
	for _, l := range slices.Concat(onlyA, onlyB) {
		depth = max(depth, 1+strings.Count(l.name, "/"))
	}
	for depth = min(depth, deepestMatch); depth > 0; depth-- {
		end := func(name string) string {
			parts := strings.Split(name, "/")
			return strings.Join(parts[max(0, len(parts)-depth):], "/")
		}
		match(end)
		match(func(name string) string { return withoutVersion(end(name)) })
	}
	matchPlain(func(name string) string { return withoutVersion(path.Base(name)) })
	return pairs, onlyA, onlyB
}

func without(libraries []*library, l *library) []*library {
	return slices.DeleteFunc(libraries, func(other *library) bool { return other == l })
}

// isPlainIn returns a test for the libraries of one build that the other has as a file with no GPU code. The other build must have
// more such files under the library's key, and no unmatched library.
func isPlainIn(other, own *build, unmatched []*library, keyOf func(name string) string) func(*library) bool {
	gained := map[string]int{}
	for name := range other.plain {
		gained[keyOf(name)]++
	}
	for name := range own.plain {
		gained[keyOf(name)]--
	}
	for _, l := range unmatched {
		delete(gained, keyOf(l.name))
	}
	return func(l *library) bool { return other.plain[l.name] || gained[keyOf(l.name)] > 0 }
}

// pool merges libraries into one, so that code which has moved between files is still compared. It returns nil for an empty list.
func pool(libraries []*library) *library {
	switch len(libraries) {
	case 0:
		return nil
	case 1:
		return libraries[0]
	}
	all := newLibrary("the other files")
	all.isForX86 = true
	for _, l := range libraries {
		all.merge(l)
		all.isForX86 = all.isForX86 && l.isForX86
	}
	all.members = nil
	return all
}
