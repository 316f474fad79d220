package agree

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
)

// renumbering is a value that the host and a device know by different enumerators.
type renumbering struct {
	value        string
	host, device string
	hostAt       entity.Position
	deviceAt     entity.Position
}

// renumberings returns, by the host's name, the enumerators whose value means something else on a device.
// It is no fault if only one side has a name for a value, or if each has its own. It is one if a name that both have has two values.
func renumberings(host, device map[string]string) map[string]renumbering {
	if maps.Equal(host, device) {
		return nil
	}
	agreed, theirs, moved := map[string]bool{}, map[string]string{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(device)) {
		value := device[name]
		own, shared := host[name]
		theirs[value] = cmp.Or(theirs[value], name)
		if shared && own == value {
			agreed[value] = true
		} else if shared {
			moved[own], moved[value] = true, true
		}
	}
	found := map[string]renumbering{}
	for name, value := range host {
		if moved[value] && !agreed[value] {
			found[name] = renumbering{value: value, host: name, device: theirs[value]}
		}
	}
	return found
}

// compareConstants finds the pairs whose equal template arguments are different enumerators.
func (p *Pairing) compareConstants(witness Witness) error {
	p.renumbered = map[*entity.Entity]renumbering{}
	known := map[[2]*entity.Enumeration]map[string]renumbering{}
	for _, e := range p.host.Entities {
		twin := p.twins[e]
		if twin == nil {
			continue
		}
		for i, constant := range e.Source.Identity.Constants {
			// The device lists the visible arguments in the host's order, and no others.
			types := [2]*entity.Enumeration{constant.Type}
			theirs := twin.Source.Identity.Constants
			if i < len(theirs) && theirs[i].Type.Name == constant.Type.Name && !constant.Borrowed {
				types[1] = theirs[i].Type
			}
			if _, compared := known[types]; !compared {
				host, device, err := valuesOf(types, witness)
				if err != nil {
					return err
				}
				known[types] = renumberings(host, device)
			}
			if r, differs := known[types][constant.Name]; differs {
				r.hostAt, r.deviceAt = constant.Type.Position, cmp.Or(types[1], constant.Type).Position
				p.renumbered[e] = r
			}
		}
	}
	return nil
}

func valuesOf(types [2]*entity.Enumeration, witness Witness) (host, device map[string]string, err error) {
	if types[1] == nil {
		return witness.Enumerators(types[0])
	}
	return types[0].Values, types[1].Values, nil
}

func (r renumbering) onDevice() string { return cmp.Or(r.device, "no enumerator") }

// refuseRenumbered gives one finding for an entity, whatever the number of targets.
func refuseRenumbered(u *entity.Unit, e *entity.Entity, pairings []*Pairing) []finding.Finding {
	var targets []string
	var notes []finding.Note
	for _, p := range pairings {
		r, differs := p.renumbered[e]
		if !differs {
			continue
		}
		if notes == nil {
			notes = []finding.Note{{Position: r.hostAt, Message: "on the host the argument " + r.value + " is " + r.host}}
		}
		targets = addOnce(targets, p.device.Target)
		notes = append(notes, finding.Note{Position: r.deviceAt, Message: fmt.Sprintf("on %s it is %s", p.device, r.onDevice())})
	}
	if targets == nil {
		return nil
	}
	f := about(u, e, finding.SplitInstantiation, "has another enumerator as a template argument on "+strings.Join(targets, ", "))
	f.Targets = targets
	f.Notes = slices.Concat(notes, []finding.Note{{Message: "give each enumerator one value on all sides"}})
	return []finding.Finding{f}
}

// compareEnumerations is for a value that is copied to a device. It differs if an enumerator that both sides
// have is another on the device, or none. One that only counts the others may differ, since it is not meant to be passed.
func compareEnumerations(host, device *entity.Enumeration) *difference {
	found := renumberings(host.Values, device.Values)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		r := found[name]
		if device.Values[name] != "" && (!isCount(name, host) || !isCount(name, device)) {
			text := func(name string) string { return fmt.Sprintf("is %s, in which %s is %s", host.Name, r.value, name) }
			return &difference{host: text(r.host), device: text(r.onDevice()), hostAt: host.Position, deviceAt: device.Position}
		}
	}
	return nil
}

// countName matches the names that programs give to the end of an enumeration, once their words are set apart and in lower case.
// A "max" at the end may well be an operation, as in {ReduceSum, ReduceMax}.
var countName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(count|cnt|num|number|nr|nb|total|size|last|end|sentinel)\b|^n \w|\bmax \w`)
})

// nameWord matches one word of an identifier in any of the usual styles, such as kNumOps or NUM_OPS.
var nameWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })

func isNamedAsCount(name string) bool {
	return countName().MatchString(strings.ToLower(strings.Join(nameWord().FindAllString(name, -1), " ")))
}

// isCount reports whether an enumerator only marks the end of the others, as Count does in {A, B, Count}.
// Its place cannot tell that from the C of {A, B, C}, so its name must say so too.
func isCount(name string, e *entity.Enumeration) bool {
	own, _ := strconv.ParseInt(e.Values[name], 10, 64)
	follows := false
	for other, text := range e.Values {
		value, _ := strconv.ParseInt(text, 10, 64)
		if value > own && !isNamedAsCount(other) {
			return false
		}
		follows = follows || other != name && (value == own-1 || value == own)
	}
	return follows && isNamedAsCount(name)
}
