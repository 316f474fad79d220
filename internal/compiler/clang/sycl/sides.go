package sycl

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
	"github.com/twincc/twincc/internal/source/cpptext"
)

var (
	printedPlace = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\((lambda|unnamed[a-z ]*) at (.*?):(\d+):(\d+)\)`)
	})
	printedText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(textProbe + `<([\d, ]*)>`) })
)

// Reader turns the layouts that a pass printed into entities.
type Reader struct {
	Header *Header
	Footer Footer
	// Source is the main file, and Library the folder of the SYCL headers.
	Source, Library string
}

// Read returns a side's kernels and globals. The target is empty for the host. It fails if it cannot read one of them.
func (r *Reader) Read(layouts, target string) (side *entity.Side, err error) {
	side, d := &entity.Side{Target: target}, dump{}
	seen := map[string]bool{}
	eachRecord(layouts, func(typeName, block string) {
		var e *entity.Entity
		d[typeName] = block
		switch {
		case strings.HasPrefix(typeName, "struct "+kernelProbe+"<"):
			e = r.kernel(d, parseRecord(block), target == "")
		case strings.HasPrefix(typeName, "struct "+globalProbe+"<"):
			e = r.global(d, parseRecord(block))
		default:
			return
		}
		if e == nil || e.Name == "" {
			err = family.Unverifiable("twincc cannot read how this compiler prints the layout of a kernel or a device global")
		} else if !seen[e.Name] {
			seen[e.Name], e.Registered, side.Entities = true, target == "", append(side.Entities, e)
		}
	})
	// A kernel comes before those that the library wraps around it, so a finding about all of them names the user's.
	slices.SortStableFunc(side.Entities, func(a, b *entity.Entity) int { return cmp.Compare(wrapping(a), wrapping(b)) })
	return side, err
}

func wrapping(e *entity.Entity) int {
	if strings.HasPrefix(e.Source.Declared, "sycl::") {
		return 1
	}
	return 0
}

// value returns the one member of a probe, and the layout of an entity that has it as its argument.
func (d dump) value(probe *record) (*record, *entity.Layout) {
	if probe == nil || len(probe.members) == 0 {
		return nil, nil
	}
	value := probe.members[len(probe.members)-1]
	t := d.layout(value, 0)
	t.Bits, t.Align = probe.bits, probe.align
	return value, &entity.Layout{Form: entity.Record, Members: []entity.Member{{Type: t, Bits: t.Bits}}}
}

func (r *Reader) kernel(d dump, probe *record, onHost bool) *entity.Entity {
	value, layout := d.value(probe)
	if value == nil {
		return nil
	}
	texts := printedText().FindAllStringSubmatch(probe.typeName, 2)
	if len(texts) < 2 {
		return nil
	}
	name := decode(texts[0][1])
	// The header declares the user's kernel names at namespace scope, which changes their stable names on the host.
	if found := decode(texts[1][1]); onHost && r.Header.Kernel(found).Named {
		name = found
	}
	nameType := strings.TrimPrefix(probe.members[0].typeName, "struct "+nameProbe+"<")
	nameType = strings.TrimSpace(strings.TrimSuffix(nameType, ">"))
	s := &entity.Source{Emitted: name, Declared: spell(nameType), Layout: layout, Position: entity.Position{File: r.Source}}
	s.Identifier, _, _ = strings.Cut(s.Declared, "<")
	s.Identity.Shape = name
	var id entity.Identity
	r.locate(&id, nameType)
	r.locateMembers(&id, value)
	if !r.Header.Kernel(name).Named {
		s.Identity = id
		s.Identity.Shape, s.Identity.Order, s.Identity.Counted = mangle.Shape(name)
	}
	if len(id.Places) > 0 {
		s.Position = id.Places[0].Position
	}
	return &entity.Entity{Kind: entity.Kernel, Name: name, Source: s}
}

func decode(numbers string) string {
	var text []byte
	for digits := range strings.SplitSeq(numbers, ", ") {
		if n, err := strconv.ParseUint(digits, 10, 8); err == nil {
			text = append(text, byte(n))
		}
	}
	return string(text)
}

func closuresIn(typeName string) []entity.Place {
	var places []entity.Place
	for _, found := range printedPlace().FindAllStringSubmatch(typeName, -1) {
		at := entity.Position{File: filepath.Clean(found[2]), Line: int(number(found[3])), Column: int(number(found[4]))}
		places = append(places, entity.Place{Position: at, Closure: found[1] == "lambda"})
	}
	return places
}

// locate adds the closures that a type's name shows. The library's own are the same on both sides, and need no witness.
func (r *Reader) locate(id *entity.Identity, typeName string) {
	for _, place := range closuresIn(typeName) {
		if strings.HasPrefix(place.File, r.Library+"/") {
			id.Columns += fmt.Sprintf("%d:%d ", place.Line, place.Column)
		} else if !slices.Contains(id.Places, place) {
			id.Places = append(id.Places, place)
		}
	}
}

// locateMembers adds the closures that a function object holds. They tell apart the instances of a template around it.
func (r *Reader) locateMembers(id *entity.Identity, object *record) {
	r.locate(id, object.typeName)
	if object.isIn("sycl") && !object.holdsUserType() {
		return
	}
	// The order of captures is a matter of layout, not of identity.
	for _, member := range slices.SortedStableFunc(slices.Values(object.members), func(a, b *record) int { return cmp.Compare(a.name, b.name) }) {
		if member.isRecord() && strings.Contains(member.typeName, "(lambda at ") {
			r.locateMembers(id, member)
		}
	}
}

func (r *Reader) global(d dump, probe *record) *entity.Entity {
	value, layout := d.value(probe)
	if value == nil {
		return nil
	}
	digits, _, _ := strings.Cut(strings.TrimPrefix(probe.typeName, "struct "+globalProbe+"<"), ",")
	if number(digits) >= uint64(len(r.Footer.Globals)) {
		return nil
	}
	id := r.Footer.Globals[number(digits)].ID
	// The id of a global that is local to its file begins with the unit's prefix.
	symbol := id
	if _, rest, local := strings.Cut(id, "____Z"); local {
		symbol = "_Z" + rest
	}
	e := variable(id, mangle.Demangle(symbol), entity.Position{File: r.Source})
	e.Size, e.Source.Layout = probe.bits/byteBits, layout
	return e
}

func variable(name, declared string, at entity.Position) *entity.Entity {
	identifier, _, _ := strings.Cut(declared, "<")
	return &entity.Entity{Kind: entity.Variable, Name: name, Class: entity.DeviceOnly, Source: &entity.Source{
		Emitted: name, Declared: declared, Identifier: identifier[strings.LastIndexByte(identifier, ':')+1:],
		Position: at, Exposed: true, Identity: entity.Identity{Shape: name},
	}}
}

// Unprobed returns a kernel of the header that a device's probes do not show, or "".
func (r *Reader) Unprobed(device *entity.Side) string {
	probed := map[string]bool{}
	for _, e := range device.Entities {
		probed[e.Name] = true
	}
	for _, kernel := range r.Header.Kernels {
		if !probed[kernel.Name] {
			return kernel.Name
		}
	}
	return ""
}

const globalTemplate = "device_global"

// HasGlobals reports whether a pass that printed these layouts may define a device global.
func HasGlobals(layouts string) bool {
	return strings.Contains(layouts, "experimental::"+globalTemplate+"<")
}

// LocateGlobals finds the definitions of the host's device globals in its text. It adds
// those that no device saw, which the footer therefore does not register.
func LocateGlobals(side *entity.Side, host, device *cpptext.Preprocessed) {
	for at, tokens := range host.UserLines(globalTemplate) {
		name := definedGlobal(tokens)
		if name == "" {
			continue
		}
		at.File = filepath.Clean(at.File)
		registered := false
		for _, e := range side.Entities {
			if e.Kind == entity.Variable && e.Source.Identifier == name {
				registered = true
				if e.Source.Position.Line == 0 {
					e.Source.Position = at
				}
			}
		}
		if !registered && len(device.Tokens(at.File, at.Line, at.Line)) == 0 {
			e := variable(name, name, at)
			e.Registered, side.Entities = true, append(side.Entities, e)
		}
	}
}

// LocateObject finds the class of a kernel's function object in a side's text, for a kernel that no header locates.
func LocateObject(e *entity.Entity, text *cpptext.Preprocessed) {
	name := e.Source.Identifier[strings.LastIndexByte(e.Source.Identifier, ':')+1:]
	for at, tokens := range text.UserLines(name) {
		if i := slices.Index(tokens, name); i > 0 && (tokens[i-1] == "struct" || tokens[i-1] == "class") {
			e.Source.Position = entity.Position{File: filepath.Clean(at.File), Line: at.Line}
		}
	}
}

// definedGlobal returns the name in "device_global<T> name;", or "" if the tokens define no such variable.
func definedGlobal(tokens []string) string {
	start := slices.Index(tokens, globalTemplate)
	if start < 0 || slices.ContainsFunc(tokens[:start], func(t string) bool { return t == "extern" || t == "typedef" || t == "(" }) {
		return ""
	}
	depth := 0
	for i := start + 1; i+2 < len(tokens); i++ {
		if depth += strings.Count(tokens[i], "<") - strings.Count(tokens[i], ">"); depth > 0 {
			continue
		}
		if i > start+1 && (cpptext.Token{Text: tokens[i+1]}).IsIdentifier() && slices.Contains([]string{";", "{", "="}, tokens[i+2]) {
			return tokens[i+1]
		}
		break
	}
	return ""
}
