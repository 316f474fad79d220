package nvcc

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/dwarftypes"
	"github.com/twincc/twincc/internal/model/entity"
)

// A stub file registers an instance under the device's numbers for the enumerators among its template arguments.
// Where the host numbers those otherwise, it registers the wrong instance.

// constant is such a template argument, with the device's enumeration.
type constant struct {
	cicc.Cast
	enumeration *entity.Enumeration
}

// constants returns those of an export whose enumerations are the user's own.
func (d *device) constants(e *export) []constant {
	var found []constant
	for _, c := range e.Casts() {
		named := d.enumerations[unqualified(c.Type)]
		// The stub file and the demangler may spell one scope differently, as with "const char *" and "char const*".
		// So the export's name is asked first, and the stub's spelling only where that has several.
		for _, isMeant := range []func(*entity.Enumeration) bool{
			func(each *entity.Enumeration) bool { return strings.Contains(e.name.Declared, "("+each.Name+")") },
			func(each *entity.Enumeration) bool { return cicc.Compact("::"+each.Name) == cicc.Compact(c.Type) },
		} {
			if len(named) > 1 {
				named = slices.DeleteFunc(slices.Clone(named), func(each *entity.Enumeration) bool { return !isMeant(each) })
			}
		}
		if len(named) == 1 && d.isOwn(named[0].Position) {
			found = append(found, constant{c, named[0]})
		}
	}
	return found
}

// byIdentifier groups enumerations by their names without any scope.
func byIdentifier(enumerations []*entity.Enumeration) map[string][]*entity.Enumeration {
	groups := map[string][]*entity.Enumeration{}
	for _, e := range enumerations {
		groups[unqualified(e.Name)] = append(groups[unqualified(e.Name)], e)
	}
	return groups
}

// numbered returns the enumerator that the host's launches mean by each of an export's numbers.
func (s *survey) numbered(e *export) []hostConstant {
	var found []hostConstant
	for _, c := range e.constants {
		host := s.Layouts[c.Type]
		if host == nil || host.Enumeration == nil {
			continue
		}
		meant := *host.Enumeration
		if c.IsLaunchedByName {
			meant.Values = signedValues(c.enumeration, host.Bits)
		}
		if names := namesOf(meant.Values, dwarftypes.Signed(c.Value, host.Bits)); len(names) > 0 {
			found = append(found, hostConstant{entity.Constant{Type: &meant, Name: names[0]}, c.Type, host.Bits})
		}
	}
	return found
}

// hostConstant is an enumerator of the host's, with the stub file's spelling of its type and the size of that.
type hostConstant struct {
	entity.Constant
	spelled string
	bits    uint64
}

// counterparts returns an export's own enumerations for the constants of a use, in their order and in the host's terms.
func (e *export) counterparts(use *hostUse) []entity.Constant {
	var found []entity.Constant
	for _, host := range use.constants {
		own := &entity.Enumeration{}
		if at := slices.IndexFunc(e.constants, func(c constant) bool { return c.Type == host.spelled }); at >= 0 {
			described := e.constants[at].enumeration
			own = &entity.Enumeration{Name: host.Type.Name, Position: described.Position, Values: signedValues(described, host.bits)}
		}
		found = append(found, entity.Constant{Type: own})
	}
	return found
}

// hasWrongAddress reports whether the host may use an instance by its address, which stands for another one than its launches do.
func (s *survey) hasWrongAddress(e *export) bool {
	return slices.ContainsFunc(e.constants, func(c constant) bool {
		host := s.Layouts[c.Type]
		if !c.IsLaunchedByName || host == nil || host.Enumeration == nil {
			return false
		}
		number := dwarftypes.Signed(c.Value, host.Bits)
		names := namesOf(signedValues(c.enumeration, host.Bits), number)
		return slices.ContainsFunc(names, func(name string) bool {
			return cmp.Or(host.Enumeration.Values[name], number) != number && e.LaunchesName(name)
		})
	}) && s.host.outline.MayTakeAddress(e.name.Identifier)
}

// namesOf returns the enumerators that have a value, in order.
func namesOf(values map[string]string, value string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool { return values[name] != value })
}

// signedValues returns an enumeration's values as they would be read from debug information.
func signedValues(e *entity.Enumeration, bits uint64) map[string]string {
	values := map[string]string{}
	for name, text := range e.Values {
		value, _ := strconv.ParseInt(text, 10, 64)
		values[name] = dwarftypes.Signed(value, bits)
	}
	return values
}
