package dwarftypes

import (
	"debug/dwarf"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/model/entity"
)

// attrMIPSLinkageName is where cicc puts the symbol of a function or a variable.
const attrMIPSLinkageName dwarf.Attr = 0x2007

// Device holds the types of the kernels and variables in PTX that cicc made with -g.
type Device struct {
	reader  *Reader
	symbols map[string]dwarf.Offset
	sizes   map[string][]uint64
	// records holds the classes and unions by cicc's names for them.
	records map[string]dwarf.Offset
}

// ReadDevice reads PTX. Positions name the user's files by the given paths.
// Pointers lead nowhere if their class is among those that cicc.Code.OnlyPointedTo gives.
func ReadDevice(ptx string, userFiles []string, onlyPointedTo map[string]bool) (*Device, error) {
	info := assemble(ptx, ".debug_info")
	if len(info) == 0 {
		return nil, errors.New("cicc wrote no debug information")
	}
	data, err := dwarf.New(assemble(ptx, ".debug_abbrev"), nil, nil, info, nil, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	d := &Device{newReader(data, filesOf(ptx), userFiles), map[string]dwarf.Offset{}, cicc.Sizes(ptx), map[string]dwarf.Offset{}}
	d.reader.generated = map[*entity.Layout]generatedType{}
	d.reader.onlyPointedTo = onlyPointedTo
	return d, d.reader.EachDeclaration(func(entry *dwarf.Entry) {
		if entry.Tag == dwarf.TagStructType || entry.Tag == dwarf.TagClassType || entry.Tag == dwarf.TagUnionType {
			d.records[NameOf(entry)] = entry.Offset
		}
		for _, attribute := range []dwarf.Attr{attrMIPSLinkageName, dwarf.AttrLinkageName} {
			if symbol, has := entry.Val(attribute).(string); has {
				d.symbols[symbol] = entry.Offset
			}
		}
	})
}

// Layouts returns those of a kernel's parameters, or of a variable. One that does not have the size
// which the PTX gives it is nil. All are if the symbol is not described. Records are the names that cicc.Code.Records gives.
func (d *Device) Layouts(symbol string, records []string) []*entity.Layout {
	entry, children := d.reader.Read(d.symbols[symbol])
	if entry.Tag == dwarf.TagVariable {
		children = []*dwarf.Entry{entry}
	}
	var layouts []*entity.Layout
	for _, child := range children {
		if child.Tag == dwarf.TagFormalParameter || child == entry {
			layouts = append(layouts, d.reader.Layout(TypeOf(child)))
		}
	}
	if len(layouts) < len(records) {
		layouts = d.withUnlisted(layouts, records)
	}
	sizes := d.sizes[symbol]
	for i, layout := range layouts {
		if i < len(sizes) && !cicc.FitsSize(layout, d.reader.generatedOf(layout).size, sizes[i]) {
			layouts[i] = nil
		}
	}
	return layouts
}

// withUnlisted adds the parameters that cicc does not list: a large or __grid_constant__ one that the kernel never reads.
// It still describes their classes. The result is nil if one is of another type, since its place is then unknown.
func (d *Device) withUnlisted(listed []*entity.Layout, records []string) []*entity.Layout {
	var layouts []*entity.Layout
	for _, name := range records {
		offset, isDescribed := d.records[name]
		switch isRecord := name != ""; {
		case isRecord && isDescribed:
			record := d.reader.Layout(offset)
			if len(listed) > 0 && listed[0] == record {
				listed = listed[1:]
			}
			layouts = append(layouts, record)
		case len(listed) > 0 && isRecord == (listed[0].Form == entity.Record):
			layouts, listed = append(layouts, listed[0]), listed[1:]
		default:
			return nil
		}
	}
	if len(listed) > 0 {
		return nil
	}
	return layouts
}

// assemble returns the bytes of a section, which PTX gives as lists of numbers. A label stands for an address, and is left 0.
func assemble(ptx, section string) []byte {
	_, rest, _ := strings.Cut(ptx, ".section\t"+section)
	body, _, _ := strings.Cut(rest, "}")
	var data []byte
	for line := range strings.Lines(body) {
		directive, values, _ := strings.Cut(strings.TrimSpace(line), " ")
		bits, err := strconv.Atoi(strings.TrimPrefix(directive, ".b"))
		if err != nil || bits < 0 || bits > pointerBits {
			continue
		}
		for value := range strings.SplitSeq(values, ",") {
			number, err := strconv.ParseInt(strings.TrimSpace(value), 0, 64)
			if err != nil {
				unsigned, _ := strconv.ParseUint(strings.TrimSpace(value), 0, 64)
				number = int64(unsigned)
			}
			data = binary.LittleEndian.AppendUint64(data, uint64(number))[:len(data)+bits/byteBits]
		}
	}
	return data
}

// filesOf reads the directives `.file 1 "path"`.
func filesOf(ptx string) map[uint64]string {
	files := map[uint64]string{}
	for _, rest := range strings.Split(ptx, "\t.file\t")[1:] {
		digits, rest, _ := strings.Cut(rest, " ")
		number, _ := strconv.ParseUint(digits, 10, 32)
		quoted, _ := strconv.QuotedPrefix(rest)
		files[number], _ = strconv.Unquote(quoted)
	}
	return files
}
