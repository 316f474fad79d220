package action

import (
	"regexp"
	"slices"
)

// FilesInMessages returns the paths that stand before a line number at the start of a message, as in "a.cu:1:2: warning".
func FilesInMessages(stderr []byte) []string {
	if len(stderr) == 0 {
		return nil
	}
	var paths []string
	for _, match := range regexp.MustCompile(`(?m)^(\S.*?):\d+:`).FindAllSubmatch(withoutColours(stderr), -1) {
		paths = append(paths, string(match[1]))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
