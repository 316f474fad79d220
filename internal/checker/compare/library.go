package compare

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/model/mangle"
)

// host is a pseudo-target, whose symbols are the host's registrations.
const host = "host"

// library is the GPU code of one file, whichever fat binary holds it. A static library counts as one, and so does a set of code objects.
type library struct {
	// name is its path from the top of the build. It is empty if the build is this library.
	name string
	// members names the files of a set.
	members  []string
	isObject bool
	// isForX86 is set if the host code is for x86-64, so that no Tegra runs it.
	isForX86 bool
	sides    map[string]*side
	// hostNames are the host's symbols that hold an id, by their stable names.
	hostNames map[string][]string
	reach     reach
}

type side struct {
	symbols map[key]*symbol
	images  []uint64
	unread  bool
}

// key identifies a kernel or variable across builds. Its name comes from mangle.AcrossBuilds.
type key struct {
	kind entity.Kind
	name string
}

// symbol gathers the definitions of a key. Its lists are sorted sets.
type symbol struct {
	names, layouts []string
	digests        []uint64
	codeSize       uint64
	resources      *format.Resources
}

func newLibrary(name string) *library {
	return &library{name: name, sides: map[string]*side{}, hostNames: map[string][]string{}}
}

// merge takes in all that another library has.
func (l *library) merge(other *library) {
	l.members = append(l.members, other.members...)
	for target, from := range other.sides {
		to := l.side(target)
		to.images, to.unread = insert(to.images, from.images...), to.unread || from.unread
		for k, s := range from.symbols {
			to.at(k).merge(s)
		}
	}
	for stable, names := range other.hostNames {
		l.hostNames[stable] = insert(l.hostNames[stable], names...)
	}
	l.reach.merge(&other.reach)
}

func (s *symbol) merge(other *symbol) {
	s.names, s.layouts, s.digests = insert(s.names, other.names...), insert(s.layouts, other.layouts...), insert(s.digests, other.digests...)
	s.codeSize, s.resources = max(s.codeSize, other.codeSize), worst(s.resources, other.resources)
}

func (l *library) targets() []string {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(l.sides), gpu.Compare), func(target string) bool { return target == host })
}

func newSide() *side { return &side{symbols: map[key]*symbol{}} }

func (l *library) side(target string) *side {
	if l.sides[target] == nil {
		l.sides[target] = newSide()
	}
	return l.sides[target]
}

func (s *side) at(k key) *symbol {
	to := s.symbols[k]
	if to == nil {
		to = &symbol{}
		s.symbols[k] = to
	}
	return to
}

func (s *side) add(names *names, from *format.Symbol) {
	// This marks a HIP unit, and no code refers to it. Its name is a hash of the path and the command.
	if strings.HasPrefix(from.Name, mangle.HIPUnitPrefix) {
		return
	}
	n := names.of(from.Name)
	to := s.at(key{from.Kind, n.stable})
	to.resources = worst(to.resources, from.Resources)
	to.names, to.digests, to.codeSize = insert(to.names, n.spelled), insert(to.digests, from.Digest), max(to.codeSize, from.CodeSize)
	if from.Params != nil {
		to.layouts = insert(to.layouts, unique.Make("parameters "+entity.FormatParams(from.Params)).Value())
	} else if from.Size > 0 {
		to.layouts = insert(to.layouts, strconv.FormatUint(from.Size, 10)+" bytes")
	}
}

// allDevices merges every target.
func (l *library) allDevices() *side {
	all := newSide()
	for _, target := range l.targets() {
		for k, from := range l.sides[target].symbols {
			all.at(k).merge(from)
		}
	}
	return all
}

func (s *side) without(other *side) *side {
	rest := newSide()
	for k, symbol := range s.symbols {
		if other.symbols[k] == nil {
			rest.symbols[k] = symbol
		}
	}
	return rest
}
