package preamble

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/compiler/prefix"
)

const (
	includedFrom = prefix.IncludedFrom
	// bold is the escape code with which a coloured message begins.
	bold = "\x1b[1m"
)

// messages joins the warnings of making a preamble and those of a compile after
// it into what one compile of the source would print. It fails if it cannot.
func (p *frontEnd) messages(pre *preamble, after string) (string, bool) {
	if pre.Warnings+after == "" {
		return "", true
	}
	after = pre.underOwnNames(after)
	// A plain compile would not mention these.
	foreign := append(slices.Collect(maps.Keys(pre.Moved)), "<built-in>", "<command line>", p.temp.Dir)
	if slices.ContainsFunc(foreign, func(text string) bool { return strings.Contains(after, text) }) {
		return "", false
	}
	text := withStacks(joinCounted(pre.Warnings, after), pre.Directives)
	return text, !strings.Contains(text, headerName)
}

// withStacks corrects the lines "In file included from", so that they name the source and not the preamble's header.
func withStacks(messages string, directives []prefix.Directive) string {
	// A compile after the preamble takes it for a header that line 1 includes.
	stack := regexp.MustCompile(`(?m)(?:` + includedFrom + `.*:1:\n)?` + includedFrom + `.*` + headerName + `:(\d+):\n`)
	return stack.ReplaceAllStringFunc(messages, func(found string) string {
		line, _ := strconv.Atoi(stack.FindStringSubmatch(found)[1])
		if line < 1 || line > len(directives) {
			return found
		}
		return directives[line-1].Stack
	})
}

// underOwnNames replaces the stored paths of headers, in the locations of messages, by those that a plain compile prints.
func (pre *preamble) underOwnNames(messages string) string {
	var pairs []string
	for stored, path := range pre.Moved {
		for _, before := range []string{"\n", includedFrom, bold} {
			pairs = append(pairs, before+stored+":", before+path+":")
		}
	}
	return strings.NewReplacer(pairs...).Replace("\n" + messages)[1:]
}

// withoutRepeatedStack drops the include stack of the first later message if the previous message was in the same file, as clang does.
func withoutRepeatedStack(making, after string) string {
	located := regexp.MustCompile(`(?m)^(?:\x1b\[[\d;]*m)*([^\s\x1b].*?):\d+:\d+: `)
	earlier, first := located.FindAllStringSubmatch(making, -1), located.FindStringSubmatch(after)
	if len(earlier) == 0 || first == nil || earlier[len(earlier)-1][1] != first[1] {
		return after
	}
	for strings.HasPrefix(after, includedFrom) {
		_, after, _ = strings.Cut(after, "\n")
	}
	return after
}

// joinCounted joins two compiles' warnings under one "N warnings generated". Both begin with the same warnings about flags, if any.
func joinCounted(first, second string) string {
	repeated := 0
	for line := range strings.Lines(first) {
		rest, ok := strings.CutPrefix(second, line)
		if !ok || !strings.HasPrefix(line, "warning: ") {
			break
		}
		second, repeated = rest, repeated+1
	}
	second = withoutRepeatedStack(first, second)
	closing := regexp.MustCompile(`(?m)^(?:\x1b\[0m)?((\d+) warnings?( generated.*\n))\z`)
	a, b := closing.FindStringSubmatch(first), closing.FindStringSubmatch(second)
	if a == nil || b == nil {
		return first + second
	}
	m, _ := strconv.Atoi(a[2])
	n, _ := strconv.Atoi(b[2])
	if n == repeated {
		return first
	}
	return fmt.Sprintf("%s%s%d warnings%s", strings.TrimSuffix(first, a[1]), strings.TrimSuffix(second, b[1]), m+n-repeated, b[3])
}
