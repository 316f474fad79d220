package ptx

import (
	"bytes"
	"errors"
	"slices"
)

// scanner splits PTX into words, strings and single punctuation marks.
type scanner struct {
	data []byte
	at   int
	// ahead holds where each of blockStops comes next, unless that is before at.
	ahead [len(blockStops)]int
}

var errUnclosed = errors.New("a block is not closed; the text may be truncated")

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '$' || c == '%' || c >= 0x80
}

// next returns the next token, which is empty at the end.
func (s *scanner) next() []byte {
	for s.at < len(s.data) {
		start, c := s.at, s.data[s.at]
		s.at++
		switch {
		case c <= ' ', c == '/' && s.skipComment():
			continue
		case c == '"':
			s.skipPast(`"`)
		case c == '.' || isWordByte(c):
			// Only a directive ends at a dot, as in ".param.u64". Compilers do emit names with dots.
			for s.at < len(s.data) && (isWordByte(s.data[s.at]) || (c != '.' && s.data[s.at] == '.')) {
				s.at++
			}
		}
		return s.data[start:s.at]
	}
	return nil
}

// skipComment is called after a slash.
func (s *scanner) skipComment() bool {
	switch {
	case s.at == len(s.data):
		return false
	case s.data[s.at] == '/':
		s.skipPast("\n")
	case s.data[s.at] == '*':
		s.at++
		s.skipPast("*/")
	default:
		return false
	}
	return true
}

func (s *scanner) skipPast(end string) {
	if i := bytes.Index(s.data[s.at:], []byte(end)); i >= 0 {
		s.at += i + len(end)
	} else {
		s.at = len(s.data)
	}
}

const blockStops = `{}/"`

// nextStop searches for each byte apart, which the processor does many bytes at a time.
func (s *scanner) nextStop() int {
	for i := range s.ahead {
		if s.ahead[i] >= s.at {
			continue
		}
		s.ahead[i] = len(s.data)
		if skip := bytes.IndexByte(s.data[s.at:], blockStops[i]); skip >= 0 {
			s.ahead[i] = s.at + skip
		}
	}
	return slices.Min(s.ahead[:])
}

// block is called after an opening brace, and returns the text up to its match. Nearly all PTX passes through this loop.
func (s *scanner) block() ([]byte, error) {
	start := s.at
	for depth := 1; depth > 0; {
		at := s.nextStop()
		if at == len(s.data) {
			return nil, errUnclosed
		}
		s.at = at + 1
		switch s.data[at] {
		case '{':
			depth++
		case '}':
			depth--
		case '/':
			s.skipComment()
		case '"':
			s.skipPast(`"`)
		}
	}
	return s.data[start : s.at-1], nil
}
