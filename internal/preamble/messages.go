package preamble

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const includedFrom = "In file included from "

// Messages joins the warnings of making a preamble and those of a compile after
// it into what one compile of the source would print. It fails if it cannot.
func (h Headers) Messages(making, after, source string, level Level) (string, bool) {
	if making+after == "" {
		return "", true
	}
	if slices.ContainsFunc(append(h.Renamed(), "<built-in>", "<command line>"), func(text string) bool { return strings.Contains(after, text) }) {
		return "", false
	}
	// A compile after the preamble takes it for a header that line 1 includes.
	stack := regexp.MustCompile(`(?m)^(?:` + includedFrom + `.*:1:\n)?` + includedFrom + `.*` + HeaderName + `:(\d+):\n`)
	text := stack.ReplaceAllStringFunc(joinCounted(making, after), func(found string) string {
		line, _ := strconv.Atoi(stack.FindStringSubmatch(found)[1])
		if line < 1 || line > len(level.Directives) {
			return found
		}
		return includedFrom + source + ":" + strconv.Itoa(level.Directives[line-1].Line) + ":\n"
	})
	return text, !strings.Contains(text, HeaderName)
}

// joinCounted joins two compiles' warnings under one closing count.
func joinCounted(first, second string) string {
	closing := regexp.MustCompile(`(?m)^(\d+) warnings?( generated.*\n)\z`)
	a, b := closing.FindStringSubmatch(first), closing.FindStringSubmatch(second)
	if a == nil || b == nil {
		return first + second
	}
	m, _ := strconv.Atoi(a[1])
	n, _ := strconv.Atoi(b[1])
	return fmt.Sprintf("%s%s%d warnings%s", strings.TrimSuffix(first, a[0]), strings.TrimSuffix(second, b[0]), m+n, b[2])
}
