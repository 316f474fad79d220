// Package ar reads static libraries: GNU, BSD, Windows and thin archives.
package ar

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/blob"
)

const (
	magic      = "!<arch>\n"
	thinMagic  = "!<thin>\n"
	headerSize = 60
	maxName    = 4096
)

// Member is one file of an archive.
type Member struct {
	Name string
	Data []byte
	// Thin members have no data: Name is a path, relative to the archive's directory.
	Thin bool
}

// Is reports whether data starts as an archive does.
func Is(data []byte) bool {
	return bytes.HasPrefix(data, []byte(magic)) || IsThin(data)
}

// IsThin reports whether data starts like an archive that holds only the paths of its members.
func IsThin(data []byte) bool { return bytes.HasPrefix(data, []byte(thinMagic)) }

// Parse lists the members, without the symbol index.
func Parse(data []byte) ([]Member, error) {
	thin := IsThin(data)
	var members []Member
	var longNames []byte
	for at := uint64(len(magic)); at < uint64(len(data)); {
		m, err := parseMember(data, at, thin)
		if err != nil {
			return nil, fmt.Errorf("archive member at %#x: %w", at, err)
		}
		next := format.AlignUp(at+headerSize+uint64(len(m.Data)), 2)
		if m.Name == "//" {
			longNames = m.Data
		} else if !isTable(m.Name) {
			if err := m.resolveName(longNames); err != nil {
				return nil, fmt.Errorf("archive member at %#x: %w", at, err)
			}
			members = append(members, m)
		}
		at = next
	}
	return members, nil
}

func isTable(name string) bool {
	return name == "/" || name == "//" || name == "/SYM64/" || strings.HasPrefix(name, "/<") // Windows has /<ECSYMBOLS>/ and more.
}

func parseMember(data []byte, at uint64, thin bool) (m Member, err error) {
	header, err := format.Slice(data, at, headerSize)
	if err != nil {
		return m, fmt.Errorf("header %w", err)
	}
	size, err := strconv.ParseUint(string(bytes.TrimSpace(header[48:58])), 10, 64)
	if err != nil || string(header[58:]) != "`\n" {
		return m, errors.New("the header is corrupt")
	}
	m.Name = string(bytes.TrimRight(header[:16], " "))
	m.Thin = thin && !isTable(m.Name)
	if !m.Thin {
		m.Data, err = format.Slice(data, at+headerSize, size)
		// Reading only the headers maps the pages between them too.
		blob.Passed(len(m.Data))
	}
	return m, err
}

func (m *Member) resolveName(longNames []byte) error {
	if digits, ok := strings.CutPrefix(m.Name, "#1/"); ok {
		length, err := strconv.ParseUint(digits, 10, 64)
		if err != nil || length > min(maxName, uint64(len(m.Data))) {
			return fmt.Errorf("bad name length %q", digits)
		}
		m.Name, m.Data = string(bytes.TrimRight(m.Data[:length], "\x00")), m.Data[length:]
		return nil
	}
	if digits, ok := strings.CutPrefix(m.Name, "/"); ok {
		// A thin archive adds ":offset" for a member of another archive, which is then read whole.
		digits, _, _ = strings.Cut(strings.TrimRight(digits, " /"), ":")
		offset, err := strconv.ParseUint(digits, 10, 64)
		if err != nil || offset >= uint64(len(longNames)) {
			return fmt.Errorf("bad name offset %q", digits)
		}
		name, _, _ := bytes.Cut(longNames[offset:min(offset+maxName, uint64(len(longNames)))], []byte("\n"))
		// On Windows a NUL ends each name.
		m.Name, _, _ = strings.Cut(string(name), "\x00")
	}
	m.Name = strings.TrimSuffix(m.Name, "/")
	return nil
}
