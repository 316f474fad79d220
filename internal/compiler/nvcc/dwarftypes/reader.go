// Package dwarftypes reads the layouts of types from the debug information of nvcc's two compilers:
// the host compiler's, in an object, and cicc's, in PTX. One reader for both keeps their layouts comparable.
package dwarftypes

import (
	"cmp"
	"debug/dwarf"
	"path/filepath"

	"github.com/twincc/twincc/internal/model/entity"
)

// Reader reads the entries of one compilation unit.
type Reader struct {
	data *dwarf.Data
	// files holds the paths by the numbers that entries give them.
	files   map[uint64]string
	layouts map[dwarf.Offset]*entity.Layout
	// generated is set for cicc's types, and holds what its code generator makes of each.
	generated map[*entity.Layout]generatedType
	// onlyPointedTo names the classes whose insides do not matter behind a pointer. opaque holds the layouts of those.
	onlyPointedTo map[string]bool
	opaque        map[*entity.Layout]bool
	// Undescribed names a record whose layout was asked for, and that is only declared.
	Undescribed string
}

// NewHostReader reads the host compiler's debug information. Positions name the user's files by the given paths.
func NewHostReader(data *dwarf.Data, userFiles []string) *Reader {
	files := map[uint64]string{}
	if unit, _ := data.Reader().Next(); unit != nil {
		if lines, _ := data.LineReader(unit); lines != nil {
			for i, file := range lines.Files() {
				if file != nil {
					files[uint64(i)] = file.Name
				}
			}
		}
	}
	return newReader(data, files, userFiles)
}

func newReader(data *dwarf.Data, files map[uint64]string, userFiles []string) *Reader {
	spelled := map[string]string{}
	for _, file := range userFiles {
		absolute, _ := filepath.Abs(file)
		spelled[absolute] = file
	}
	for number, file := range files {
		absolute, _ := filepath.Abs(file)
		files[number] = cmp.Or(spelled[absolute], file)
	}
	return &Reader{data: data, files: files, layouts: map[dwarf.Offset]*entity.Layout{}, opaque: map[*entity.Layout]bool{}}
}

// EachDeclaration visits the entries at namespace scope.
func (r *Reader) EachDeclaration(visit func(*dwarf.Entry)) error {
	entries := r.data.Reader()
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil {
			return err
		}
		visit(entry)
		if entry.Tag != dwarf.TagCompileUnit && entry.Tag != dwarf.TagNamespace {
			entries.SkipChildren()
		}
	}
}

// Read returns an entry and its children. One that cannot be read is empty.
func (r *Reader) Read(offset dwarf.Offset) (*dwarf.Entry, []*dwarf.Entry) {
	reader := r.data.Reader()
	reader.Seek(offset)
	entry, err := reader.Next()
	if err != nil || entry == nil || offset == 0 {
		return &dwarf.Entry{}, nil
	}
	var children []*dwarf.Entry
	for entry.Children {
		child, err := reader.Next()
		if err != nil || child == nil || child.Tag == 0 {
			break
		}
		children = append(children, child)
		reader.SkipChildren()
	}
	return entry, children
}

// Position returns where an entry is declared.
func (r *Reader) Position(entry *dwarf.Entry) entity.Position {
	if file := r.files[integer(entry, dwarf.AttrDeclFile)]; file != "" {
		return entity.Position{File: file, Line: int(integer(entry, dwarf.AttrDeclLine))}
	}
	return entity.Position{}
}

// NameOf returns an entry's name, or "".
func NameOf(entry *dwarf.Entry) string {
	name, _ := entry.Val(dwarf.AttrName).(string)
	return name
}

// TypeOf returns the offset of an entry's type, or 0 for void.
func TypeOf(entry *dwarf.Entry) dwarf.Offset {
	offset, _ := entry.Val(dwarf.AttrType).(dwarf.Offset)
	return offset
}

func integer(entry *dwarf.Entry, attribute dwarf.Attr) uint64 {
	value, _ := entry.Val(attribute).(int64)
	return uint64(value)
}
