package cicc

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Cast is a template argument that a stub file spells as a number of some named type, as in "k<(::Mode)1>".
type Cast struct {
	// Type is spelled in the host's C++.
	Type  string
	Value int64
	// IsLaunchedByName is set if launches do not go by the number, but by the enumerator that it is on the device.
	// That holds for a kernel's own template arguments, and not for those of a class among them.
	IsLaunchedByName bool
}

// castEnd matches what follows a cast's type.
var castEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w>] ?\)\(?(-?\d+)`) })

func castsIn(text string) []Cast {
	var casts []Cast
	for _, found := range castEnd().FindAllStringSubmatchIndex(text, -1) {
		end := found[0] + strings.IndexByte(text[found[0]:], ')')
		start := end
		for depth := 1; depth > 0 && start > 0; {
			start--
			depth -= nesting(text[start : start+1])
		}
		// The number of a 64-bit enumeration may be written with or without a sign.
		digits, isNegative := strings.CutPrefix(text[found[2]:found[3]], "-")
		value, _ := strconv.ParseUint(digits, 10, 64)
		if isNegative {
			value = -value
		}
		if spelled := strings.TrimSpace(text[start+1 : end]); strings.Contains(spelled, "::") {
			casts = append(casts, Cast{Type: spelled, Value: int64(value)})
		}
	}
	return casts
}

// Casts returns those among an entry's template arguments, at any depth.
func (e *Entry) Casts() []Cast {
	casts := castsIn(e.Expression)
	if _, launched, found := e.launchedArguments(); found {
		numbered := map[Cast]bool{}
		for _, c := range castsIn(launched) {
			numbered[c] = true
		}
		for i, c := range casts {
			casts[i].IsLaunchedByName = !numbered[c]
		}
	}
	return casts
}

// launchedArguments returns the identifier of an instance, and the template arguments by which launches reach it.
func (e *Entry) launchedArguments() (identifier, arguments string, found bool) {
	parts, found := e.wrapper()
	name, rest, _ := strings.Cut(parts.head, "<")
	_, identifier, _ = strings.Cut(name, launcherStem)
	_, end := splitList(rest, ",")
	return identifier, rest[:end], found
}

// LaunchesName reports whether an enumerator is among the template arguments by which launches reach an instance.
func (e *Entry) LaunchesName(enumerator string) bool {
	_, arguments, _ := e.launchedArguments()
	return slices.Contains(strings.Fields(Compact(arguments)), enumerator)
}

// RegisteredAsLaunched returns a copy of an instance that the runtime knows by the template arguments of its launches.
func (e *Entry) RegisteredAsLaunched() *Entry {
	identifier, arguments, _ := e.launchedArguments()
	scope, _, _ := strings.Cut(e.Expression, identifier+"<")
	return e.Rewritten(func(text string) string {
		return strings.ReplaceAll(text, e.Expression, scope+identifier+"<"+arguments+" > ")
	})
}
