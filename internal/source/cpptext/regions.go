package cpptext

import (
	"strconv"
	"strings"
)

// Region is the preprocessed text between two line markers.
type Region struct {
	// Start and End are offsets in the text, which leave the markers out.
	Start, End int
	// Entered is set if an #include leads here, and returned if the region follows the end of an included file.
	Entered, returned bool

	// line is the number of its first line.
	line int
	file *markedFile
	// inclusion is set when the text is indexed.
	inclusion *inclusion
}

// File returns the name of the region's file, as its marker spells it.
func (r *Region) File() string { return r.file.name }

// Line returns the number of the region's first line.
func (r *Region) Line() int { return r.line }

// IsSystem reports whether the marker has the flag of a system header.
func (r *Region) IsSystem() bool { return r.file.system }

// markedFile is a file as line markers and debug information name it, which #line can change.
type markedFile struct {
	// marker is the file's part of a line marker: the quoted name and the system flags.
	marker     string
	name, path string
	system     bool
}

// Regions splits preprocessed text at its line markers, which read `# 12 "file" flags`, or `# 12` to stay in a file.
// The first region is what comes before any marker. It does not look at every line, so it is cheap.
func Regions(text string) []*Region {
	current := &Region{line: 1, file: &markedFile{}}
	regions, files := []*Region{current}, map[string]*markedFile{}
	// No token goes on across the offset boundary.
	boundary := 0
	for at := 0; at < len(text); at = nextMarker(text, at) {
		end := after(text, at, "\n")
		line, rest, isMarker := cutLineMarker(text[at:end])
		if !isMarker || at < boundary {
			continue
		}
		boundary = rawStringEnd(text, boundary, at)
		if boundary > at {
			continue
		}
		current.End, boundary = at, end
		current = &Region{Start: end, line: line, file: current.file}
		if rest != "" {
			if files[rest] == nil {
				files[rest] = newMarkedFile(rest)
			}
			flags := rest[strings.LastIndexByte(rest, '"')+1:]
			current.file, current.Entered, current.returned = files[rest], strings.HasPrefix(flags, " 1"), strings.HasPrefix(flags, " 2")
		}
		regions = append(regions, current)
	}
	current.End = len(text)
	return regions
}

// nextMarker returns the offset of the next line that starts with a "#", or the end of the text.
func nextMarker(text string, at int) int {
	for {
		n := strings.IndexByte(text[at+1:], '#')
		if n < 0 {
			return len(text)
		}
		at += n + 1
		if text[at-1] == '\n' {
			return at
		}
	}
}

// rawStringEnd returns the end of the raw string that holds the start of a line, or else that start.
// It reads from an earlier offset, which must be between two tokens.
func rawStringEnd(text string, from, lineStart int) int {
	if strings.Contains(text[from:lineStart], `R"`) {
		for t := range Tokens(text[from:]) {
			if from+t.Offset >= lineStart {
				break
			}
			if from+t.End() > lineStart {
				return from + t.End()
			}
		}
	}
	return lineStart
}

func cutLineMarker(content string) (line int, rest string, ok bool) {
	content, ok = strings.CutPrefix(content, "# ")
	if !ok {
		return 0, "", false
	}
	number, rest, _ := strings.Cut(strings.TrimSpace(content), " ")
	line, err := strconv.Atoi(number)
	return line, rest, err == nil && (rest == "" || rest[0] == '"')
}

func newMarkedFile(marker string) *markedFile {
	end := strings.LastIndexByte(marker, '"') + 1
	f := &markedFile{marker: marker[:end], system: strings.Contains(marker[end:], "3")}
	if f.system {
		f.marker += " 3"
	}
	f.name, _ = strconv.Unquote(marker[:end])
	f.path = absolute(f.name)
	return f
}
