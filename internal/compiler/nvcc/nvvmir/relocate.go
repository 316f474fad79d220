package nvvmir

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Relocate turns the PTX of one module into that of another with the same Key.
// It fails if the PTX names a file or a position that its own bitcode did not.
func Relocate(ptx []byte, from, to Origin) ([]byte, error) {
	if len(from.Files) != len(to.Files) || len(from.Positions) != len(to.Positions) || len(from.ModuleID) != len(to.ModuleID) {
		return nil, errors.New("the modules are not alike")
	}
	if from.ModuleID != to.ModuleID {
		rename := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte(from.ModuleID), []byte(to.ModuleID)) }
		ptx = editDebugStrings(rename(ptx), rename)
	}
	if !bytes.Contains(ptx, []byte("\n"+fileDirective)) {
		return ptx, nil
	}
	m, err := newMove(from, to)
	if err != nil {
		return nil, err
	}
	// The list of files may follow the code.
	ptx, err = editLines(ptx, fileDirective, m.file)
	if err != nil {
		return nil, err
	}
	return editLines(ptx, locationDirective, m.location)
}

// Only PTX with line tables has these.
const (
	fileDirective     = "\t.file\t"
	locationDirective = "\t.loc\t"
	inlinedAt         = ", inlined_at "
	debugStrings      = "\t.section\t.debug_str"
)

// editLines replaces the rest of each line that starts with a directive.
func editLines(ptx []byte, directive string, edit func(operands string) (string, error)) ([]byte, error) {
	edited := make([]byte, 0, len(ptx)+len(ptx)/32)
	for line := range bytes.Lines(ptx) {
		if !bytes.HasPrefix(line, []byte(directive)) {
			edited = append(edited, line...)
			continue
		}
		operands, err := edit(strings.TrimSuffix(string(line[len(directive):]), "\n"))
		if err != nil {
			return nil, fmt.Errorf("%w: %q", err, line)
		}
		edited = append(append(append(edited, directive...), operands...), '\n')
	}
	return edited, nil
}

// place is a position whose file is named by its whole path, as PTX names it.
type place struct {
	path         string
	line, column uint64
}

// move maps the paths and positions of one origin to those of another.
type move struct {
	paths  map[string]string
	places map[place]place
	// numbered has the old path for each of the PTX's file numbers.
	numbered map[string]string
	// previous is the last place with a line that a directive has given to an instruction.
	previous place
}

var errUnknown = errors.New("the bitcode does not account for a line of the PTX")

func newMove(from, to Origin) (*move, error) {
	m := &move{paths: map[string]string{}, places: map[place]place{}, numbered: map[string]string{}}
	before, after := from.paths(), to.paths()
	for i, path := range before {
		// PTX lists a file once, even if the bitcode has both an absolute and a relative name for it.
		if slices.Index(before, path) != slices.Index(after, after[i]) {
			return nil, fmt.Errorf("%s has two names", after[i])
		}
		m.paths[path] = after[i]
	}
	for i, p := range from.Positions {
		q := to.Positions[i]
		if max(p.File, q.File) >= uint64(len(before)) {
			return nil, errUnknown
		}
		old, moved := place{before[p.File], p.Line, p.Column}, place{after[q.File], q.Line, q.Column}
		if other, isKnown := m.places[old]; isKnown && other != moved {
			return nil, fmt.Errorf("%s has two names", moved.path)
		}
		m.places[old] = moved
	}
	return m, nil
}

// paths joins names to the folder as cicc does, which leaves "." and ".." in them.
func (o Origin) paths() []string {
	paths := slices.Clone(o.Files)
	for i, name := range paths {
		if !filepath.IsAbs(name) {
			paths[i] = strings.TrimSuffix(o.Folder, "/") + "/" + name
		}
	}
	return paths
}

// file rewrites `1 "/src/a.cu"`.
func (m *move) file(operands string) (string, error) {
	number, quoted, _ := strings.Cut(operands, " ")
	path, err := strconv.Unquote(quoted)
	if err != nil || m.paths[path] == "" {
		return "", errUnknown
	}
	m.numbered[number] = path
	return number + " " + quote(m.paths[path]), nil
}

// quote escapes a path as LLVM's assembly printer does.
func quote(path string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(path) {
		switch named := strings.IndexByte("\"\\\b\f\n\r\t", c); {
		case named >= 0:
			quoted = append(quoted, '\\', `"\bfnrt`[named])
		case c < ' ' || c > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

// location rewrites "2 10 3", or "2 10 3, function_name LABEL, inlined_at 1 6 1".
func (m *move) location(operands string) (string, error) {
	inner, outer, isInlined := strings.Cut(operands, inlinedAt)
	position, _, _ := strings.Cut(inner, ",")
	old, moved, err := m.position(position)
	if old.line != 0 {
		m.previous = old
	}
	moved += inner[len(position):]
	if err != nil || !isInlined {
		return moved, err
	}
	_, outer, err = m.position(outer)
	return moved + inlinedAt + outer, err
}

func (m *move) position(text string) (old place, moved string, err error) {
	file, rest, _ := strings.Cut(text, " ")
	lineText, columnText, _ := strings.Cut(rest, " ")
	line, lineErr := strconv.ParseUint(lineText, 10, 32)
	column, columnErr := strconv.ParseUint(columnText, 10, 32)
	old = place{m.numbered[file], line, column}
	to, isKnown := m.places[old]
	switch {
	case line == 0 && column == 0:
		isKnown = true
	case line == 0:
		// LLVM gives an instruction without a position line 0, and keeps the column of the one before it.
		to.column, isKnown = m.places[m.previous].column, m.previous.path == old.path && m.previous.column == column
	}
	if lineErr != nil || columnErr != nil || !isKnown {
		return old, "", errUnknown
	}
	return old, file + " " + strconv.FormatUint(to.line, 10) + " " + strconv.FormatUint(to.column, 10), nil
}

// editDebugStrings changes the names of inlined functions, which PTX spells in lines such as ".b8 95,90,78". The edit must keep their length.
func editDebugStrings(ptx []byte, edit func([]byte) []byte) []byte {
	const data = ".b8 "
	start := bytes.Index(ptx, []byte(debugStrings))
	if start < 0 {
		return ptx
	}
	lines := strings.Split(string(ptx[start:]), "\n")
	var text []byte
	numbers := make([][]string, len(lines))
	for i, line := range lines {
		if list, isData := strings.CutPrefix(line, data); isData {
			numbers[i] = strings.Split(list, ",")
		}
		for _, number := range numbers[i] {
			c, _ := strconv.ParseUint(number, 10, 8)
			text = append(text, byte(c))
		}
	}
	edited, at := edit(text), 0
	for i, list := range numbers {
		for n := range list {
			if edited[at] != text[at] {
				list[n] = strconv.Itoa(int(edited[at]))
			}
			at++
		}
		if list != nil {
			lines[i] = data + strings.Join(list, ",")
		}
	}
	return append(ptx[:start:start], strings.Join(lines, "\n")...)
}
