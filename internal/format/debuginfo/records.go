package debuginfo

import (
	"cmp"
	"debug/dwarf"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/model/entity"
)

const byteBits = 8

// Records are the classes that a file's debug information describes. A layout has the offsets and sizes of the members, and goes
// into those that are classes. Bases and anonymous members have no name.
type Records struct {
	// ByName holds those that were asked for, by their qualified names. A name that has several layouts in the file has nil.
	ByName map[string]*entity.Layout
	// Parameters lists the classes that each function takes by value.
	Parameters map[string][]string
}

// ReadRecords returns the classes whose qualified names are wanted, and those that the functions with the given symbols take.
func ReadRecords(f *elffile.File, wanted func(name string) bool, functions map[string]bool) (Records, error) {
	found := Records{map[string]*entity.Layout{}, map[string][]string{}}
	if f.Section(".debug_info") == nil {
		return found, nil
	}
	return found, withSections(f, func(s sections) (err error) {
		w := recordWalk{quota: format.NewQuota(s[".debug_info"]), names: map[dwarf.Offset]string{}, layouts: map[dwarf.Offset]*entity.Layout{}}
		w.data, err = s.open()
		if err != nil {
			return err
		}
		declared, err := w.index(functions)
		for symbol, function := range declared {
			for _, parameter := range w.children(function) {
				if name := w.names[w.underlying(parameter).Offset]; parameter.Tag == dwarf.TagFormalParameter && name != "" {
					found.Parameters[symbol] = append(found.Parameters[symbol], name)
				}
			}
		}
		taken := slices.Concat(slices.Collect(maps.Values(found.Parameters))...)
		for _, offset := range slices.Sorted(maps.Keys(w.names)) {
			name := w.names[offset]
			if !wanted(name) && !slices.Contains(taken, name) {
				continue
			}
			layout := w.layout(w.entry(offset), 0)
			if first, met := found.ByName[name]; layout.Form == entity.Record && !met {
				found.ByName[name] = layout
			} else if first != nil && layout.Form == entity.Record && first.Bits != layout.Bits {
				found.ByName[name] = nil
			}
		}
		return err
	})
}

type recordWalk struct {
	data  *dwarf.Data
	quota *format.Quota
	// names holds the qualified name of each class at namespace scope or in another class.
	names   map[dwarf.Offset]string
	layouts map[dwarf.Offset]*entity.Layout
}

func isRecord(e *dwarf.Entry) bool {
	return e.Tag == dwarf.TagStructType || e.Tag == dwarf.TagClassType || e.Tag == dwarf.TagUnionType
}

// index fills names, and returns the entries of the functions. It leaves out what is in unnamed namespaces, which files do not share.
func (w *recordWalk) index(functions map[string]bool) (map[string]*dwarf.Entry, error) {
	declared := map[string]*dwarf.Entry{}
	var scopes []string
	for r := w.data.Reader(); ; {
		e, err := r.Next()
		if e == nil || err != nil {
			return declared, err
		}
		if err := w.quota.Spend(1 + len(scopes)); err != nil {
			return declared, err
		}
		name, _ := e.Val(dwarf.AttrName).(string)
		qualified := func() string { return strings.Join(append(scopes, name), "::") }
		switch {
		case e.Tag == dwarf.TagCompileUnit:
			scopes = nil
			continue
		case e.Tag == 0:
			scopes = scopes[:max(0, len(scopes)-1)]
		case e.Tag == dwarf.TagSubprogram:
			if symbol, _ := cmp.Or(e.Val(dwarf.AttrLinkageName), e.Val(attrOldLinkageName), any(name)).(string); functions[symbol] {
				declared[symbol] = e
			}
		case name == "":
		case e.Tag == dwarf.TagTypedef:
			// In "typedef struct {…} Name", that is the name of the class.
			if class := w.typeOf(e); isRecord(class) && class.Val(dwarf.AttrName) == nil && w.names[class.Offset] == "" {
				w.names[class.Offset] = qualified()
			}
		case isRecord(e) || e.Tag == dwarf.TagNamespace:
			if isRecord(e) {
				w.names[e.Offset] = qualified()
			}
			if e.Children {
				scopes = append(scopes, name)
				continue
			}
		}
		r.SkipChildren()
	}
}

// entry returns an empty entry for one that cannot be read.
func (w *recordWalk) entry(offset dwarf.Offset) *dwarf.Entry {
	r := w.data.Reader()
	r.Seek(offset)
	if e, err := r.Next(); e != nil && err == nil && offset != 0 && w.quota.Spend(1) == nil {
		return e
	}
	return &dwarf.Entry{}
}

func (w *recordWalk) typeOf(e *dwarf.Entry) *dwarf.Entry {
	offset, _ := e.Val(dwarf.AttrType).(dwarf.Offset)
	return w.entry(offset)
}

// underlying returns an entry's type without typedefs and qualifiers.
func (w *recordWalk) underlying(e *dwarf.Entry) *dwarf.Entry {
	for {
		e = w.typeOf(e)
		if e.Tag != dwarf.TagTypedef && e.Tag != dwarf.TagConstType && e.Tag != dwarf.TagVolatileType && e.Tag != dwarf.TagRestrictType {
			return e
		}
	}
}

func (w *recordWalk) children(e *dwarf.Entry) (children []*dwarf.Entry) {
	r := w.data.Reader()
	r.Seek(e.Offset)
	if _, err := r.Next(); err != nil || !e.Children {
		return nil
	}
	for {
		child, err := r.Next()
		if err != nil || child == nil || child.Tag == 0 || w.quota.Spend(1) != nil {
			return children
		}
		children = append(children, child)
		r.SkipChildren()
	}
}

func number(e *dwarf.Entry, attribute dwarf.Attr) uint64 {
	n, _ := e.Val(attribute).(int64)
	return uint64(n)
}

// layout describes a type. Its size is 0 if the file only declares it.
func (w *recordWalk) layout(e *dwarf.Entry, depth int) *entity.Layout {
	const maxDepth, floatEncoding, pointerBits = 64, 4, 64
	if known := w.layouts[e.Offset]; known != nil {
		return known
	}
	l := &entity.Layout{Form: entity.Unknown, Bits: number(e, dwarf.AttrByteSize) * byteBits}
	switch {
	case depth == maxDepth || e.Val(dwarf.AttrDeclaration) != nil:
	case e.Tag == dwarf.TagPointerType:
		l.Form, l.Bits = entity.Integer, pointerBits
	case e.Tag == dwarf.TagBaseType && number(e, dwarf.AttrEncoding) == floatEncoding:
		l.Form = entity.Float
	case e.Tag == dwarf.TagBaseType || e.Tag == dwarf.TagEnumerationType:
		l.Form = entity.Integer
	case e.Tag == dwarf.TagArrayType:
		l.Form, l.Element = entity.Array, w.layout(w.underlying(e), depth+1)
		l.Bits = l.Element.Bits
		for _, bound := range w.children(e) {
			if bound.Val(dwarf.AttrUpperBound) != nil {
				l.Bits *= number(bound, dwarf.AttrUpperBound) + 1
			} else {
				l.Bits *= number(bound, dwarf.AttrCount)
			}
		}
	case isRecord(e):
		l.Form = entity.Record
		for _, child := range w.children(e) {
			// Compilers describe the place of a bit-field in different ways.
			isData := child.Tag == dwarf.TagMember && child.Val(dwarf.AttrDeclaration) == nil && child.Val(dwarf.AttrBitSize) == nil
			if isData || child.Tag == dwarf.TagInheritance {
				m := entity.Member{Offset: number(child, dwarf.AttrDataMemberLoc) * byteBits, Type: w.layout(w.underlying(child), depth+1)}
				m.Name, _ = child.Val(dwarf.AttrName).(string)
				m.Bits = m.Type.Bits
				l.Members = append(l.Members, m)
			}
		}
	}
	w.layouts[e.Offset] = l
	return l
}
