package agree

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
)

// Verify checks what the runtime relies on: each registered host entity exists
// under its name on every device, with one size or parameter layout on all sides.
func Verify(u *entity.Unit) []finding.Finding { return verify(u, nil) }

func verify(u *entity.Unit, repairs entity.Repairs) []finding.Finding {
	v := verifier{unit: u, repairs: repairs, registered: map[symbolKey]bool{}}
	for _, side := range u.Devices {
		v.devices = append(v.devices, v.index(side))
	}
	var wanted []*entity.Entity
	for _, e := range u.Host.Entities {
		if e.Registered && !v.registered[v.symbolOf(e)] {
			v.registered[v.symbolOf(e)] = true
			wanted = append(wanted, e)
		}
	}
	var findings []finding.Finding
	for _, e := range wanted {
		findings = append(findings, v.checkPresent(e)...)
		findings = append(findings, v.checkSize(e)...)
	}
	return findings
}

// symbolKey is what a runtime looks up. Kernels and variables are looked up apart.
type symbolKey struct {
	kind entity.Kind
	name string
}

func (v *verifier) symbolOf(e *entity.Entity) symbolKey {
	return symbolKey{e.Kind, v.repairs.NameOf(e)}
}

type indexedSide struct {
	*entity.Side
	bySymbol map[symbolKey]*entity.Entity
	// neighbours finds similar names. It is filled when a name is first missing, since it demangles them all.
	neighbours map[entity.Kind]*mangle.Neighbours
	// replacements is filled likewise. See verifier.replacement.
	replacements *mangle.Neighbours
}

func (v *verifier) index(side *entity.Side) *indexedSide {
	s := &indexedSide{
		Side:       side,
		bySymbol:   make(map[symbolKey]*entity.Entity, len(side.Entities)),
		neighbours: map[entity.Kind]*mangle.Neighbours{},
	}
	for _, e := range side.Entities {
		s.bySymbol[v.symbolOf(e)] = e
	}
	return s
}

type verifier struct {
	unit       *entity.Unit
	repairs    entity.Repairs
	devices    []*indexedSide
	registered map[symbolKey]bool
}

func (v *verifier) checkPresent(e *entity.Entity) []finding.Finding {
	var lacking []*indexedSide
	var targets, having []string
	for _, side := range v.devices {
		if side.bySymbol[v.symbolOf(e)] == nil {
			lacking = append(lacking, side)
			targets = addOnce(targets, side.Target)
		} else {
			having = addOnce(having, side.Target)
		}
	}
	if lacking == nil {
		return nil
	}
	f := missing(v.unit, e, targets, having)
	if mangle.Readable(e.Name) != e.Name {
		f.Notes = append(f.Notes, finding.Note{Message: "the host registers it as " + e.Name})
	}
	if note, cause, ok := v.replacement(e, lacking, having); ok {
		f.Notes, f.Cause = append(f.Notes, note), cause.String()
		f.Facts |= finding.DefinedUnderOtherName
	} else if note, cause := v.nearest(e, lacking[0], having != nil); cause != "" {
		f.Notes, f.Cause = append(f.Notes, note), cause
	} else if having == nil {
		advice := "no device name is close; check for a definition or use that only the host pass sees"
		if !slices.ContainsFunc(lacking[0].Entities, func(d *entity.Entity) bool { return d.Kind == entity.Kernel }) {
			advice += ", or for a device link that was made for another GPU than the objects"
		}
		f.Notes = append(f.Notes, finding.Note{Message: advice})
	}
	return []finding.Finding{f}
}

var causeAdvice = [...]string{
	mangle.OtherUnitID:           "the unit id differs, so the passes were not given the same id",
	mangle.OtherSpelling:         "the name was respelled on one side only",
	mangle.OtherLambdaNumber:     "the lambda number differs; check for a lambda that only one pass sees",
	mangle.OtherParameters:       "a parameter type differs; check for a type that depends on the pass",
	mangle.OtherTemplateArgument: "a template argument differs; check for an argument or a launch that depends on the pass",
}

// nearest returns a note on the device's name that is most like a missing one, and how the two differ. If another
// target defines the entity, a name that the host also registers is taken for a different entity, and is not suggested.
func (v *verifier) nearest(e *entity.Entity, side *indexedSide, definedElsewhere bool) (note finding.Note, why string) {
	if side.neighbours[e.Kind] == nil {
		// A name that nothing registers is the likelier twin, so those come first.
		var unregistered, others []string
		for _, d := range side.Entities {
			switch {
			case d.Kind != e.Kind:
			case v.registered[v.symbolOf(d)]:
				others = append(others, v.repairs.NameOf(d))
			default:
				unregistered = append(unregistered, v.repairs.NameOf(d))
			}
		}
		side.neighbours[e.Kind] = mangle.NewNeighbours(append(unregistered, others...))
	}
	name, cause, ok := side.neighbours[e.Kind].Nearest(v.repairs.NameOf(e))
	if !ok || (definedElsewhere && v.registered[symbolKey{e.Kind, name}]) {
		return note, ""
	}
	return noteOnTwin(e, side, name, cause), cause.String()
}

// replacement is for a kernel that some targets have and others lack. It looks on the latter for the same kernel
// under another name: a similar one that nothing registers and that not all targets have. A name with another
// template argument does not count, because libraries choose an instance for each GPU on purpose.
func (v *verifier) replacement(e *entity.Entity, lacking []*indexedSide, having []string) (finding.Note, mangle.Cause, bool) {
	if e.Kind != entity.Kernel || having == nil {
		return finding.Note{}, 0, false
	}
	for _, side := range lacking {
		if side.replacements == nil {
			var names []string
			for _, d := range side.Entities {
				key := v.symbolOf(d)
				if d.Kind == entity.Kernel && !v.registered[key] && slices.ContainsFunc(v.devices, func(s *indexedSide) bool { return s.bySymbol[key] == nil }) {
					names = append(names, key.name)
				}
			}
			side.replacements = mangle.NewNeighbours(names)
		}
		if name, cause, ok := side.replacements.Nearest(v.repairs.NameOf(e)); ok && cause != mangle.OtherTemplateArgument {
			return noteOnTwin(e, side, name, cause), cause, true
		}
	}
	return finding.Note{}, 0, false
}

func noteOnTwin(e *entity.Entity, side *indexedSide, name string, cause mangle.Cause) finding.Note {
	shown := name
	if text := mangle.Readable(name); text != name {
		shown = text + " (" + name + ")"
	}
	return finding.Note{
		Position: sourcePosition(side.bySymbol[symbolKey{e.Kind, name}]),
		Message:  fmt.Sprintf("%s defines %s: %s", side, shown, causeAdvice[cause]),
	}
}

// variant is a size or a parameter layout, with the sides that have it.
type variant struct {
	first *entity.Entity
	sides []string
}

func (v *verifier) checkSize(e *entity.Entity) []finding.Finding {
	if e.Source != nil && e.Source.Untouched {
		return nil
	}
	var variants []variant
	var targets []string
	add := func(side *entity.Side, e *entity.Entity) {
		if e == nil || (e.Size == 0 && e.Params == nil) {
			return
		}
		at := slices.IndexFunc(variants, func(s variant) bool {
			return s.first.Size == e.Size && entity.SameParams(s.first.Params, e.Params)
		})
		if at < 0 {
			at, variants = len(variants), append(variants, variant{first: e})
		}
		variants[at].sides = addOnce(variants[at].sides, side.String())
		// The targets concerned are those that differ from the host, or else from the first.
		if at > 0 {
			targets = addOnce(targets, side.Target)
		}
	}
	add(v.unit.Host, e)
	for _, side := range v.devices {
		add(side.Side, side.bySymbol[v.symbolOf(e)])
	}
	if len(variants) < 2 {
		return nil
	}
	var parts []string
	var notes []finding.Note
	for _, s := range variants {
		sides := strings.Join(s.sides, ", ")
		parts = append(parts, fmt.Sprintf("%d bytes on %s", extent(s.first), sides))
		if e.Kind == entity.Kernel {
			notes = append(notes, finding.Note{Position: sourcePosition(s.first), Message: "on " + sides + ": " + entity.FormatParams(s.first.Params)})
		}
	}
	verb := "has "
	if e.Kind == entity.Kernel {
		verb = "has different parameters: "
	}
	f := aboutSymbol(v.unit, e, finding.SizeMismatch, verb+strings.Join(parts, " but "))
	f.Targets = targets
	f.Notes = slices.Concat(notes, []finding.Note{{Message: "check for a type or bound that depends on the pass or on the GPU"}})
	return []finding.Finding{f}
}

// extent is a variable's size, or the end of a kernel's last parameter.
func extent(e *entity.Entity) uint64 {
	if len(e.Params) == 0 {
		return e.Size
	}
	last := e.Params[len(e.Params)-1]
	return last.Offset + last.Size
}
