package hostcode

import (
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/hostcode/memory"
	"github.com/twincc/twincc/internal/model/entity"
)

// RuntimeFunctions returns the addresses of the CUDA and HIP functions whose names go on with one of the words, such as "Launch".
func RuntimeFunctions(image *memory.Image, words ...string) []uint64 {
	return image.Addresses(func(symbol string) bool {
		rest := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(symbol, "__"), "cuda"), "hip")
		return rest != symbol && slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(rest, word) })
	})
}

// EarlyUse is a global constructor that can use a kernel or a variable which a later constructor registers.
type EarlyUse struct {
	Registration
	// Calls are the functions that lead to the use, starting with the constructor.
	Calls []uint64
}

// maxStartupCode bounds the bytes of code that EarlyUses reads. Some libraries have constructors that fill huge tables.
const maxStartupCode = 4 << 20

// EarlyUses follows the direct calls of a linked file's constructors, and returns at most one use for each.
func EarlyUses(image *memory.Image, registrations []Registration) (uses []EarlyUse) {
	constructors := image.Constructors()
	order := map[uint64]int{}
	for i, addr := range slices.Backward(constructors) {
		order[addr] = i
	}
	s := startup{image: image, order: order, first: map[uint64]Registration{}, room: maxStartupCode}
	registers, last := map[uint64]bool{}, 0
	for _, r := range registrations {
		at, isKnown := order[r.Constructor]
		if !isKnown || r.Host == 0 {
			continue
		}
		registers[r.Constructor], last = true, max(last, at)
		if other, met := s.first[r.Host]; !met || at < order[other.Constructor] {
			s.first[r.Host] = r
		}
	}
	for i, constructor := range constructors[:last] {
		if registers[constructor] {
			continue
		}
		if s.callers == nil {
			s.prepare()
		}
		if use, found := s.search(constructor, i); found {
			uses = append(uses, use)
		}
	}
	return uses
}

// startup searches the code that constructors reach.
type startup struct {
	image     *memory.Image
	functions Functions
	// order gives each constructor's place, and first the earliest registration of each host address.
	order map[uint64]int
	first map[uint64]Registration
	// lookUps are the runtime's functions that need a registration. invokers call a function that they are given at once.
	lookUps, invokers []uint64
	// callers holds the function from which each was first reached. One that an earlier constructor reached has been searched.
	callers map[uint64]uint64
	room    int
}

func (s *startup) prepare() {
	s.functions, s.callers = NewFunctions(s.image), map[uint64]uint64{}
	s.lookUps = RuntimeFunctions(s.image, "Launch", "FuncGet", "FuncSet", "Occupancy", "GetKernel", "GetSymbol", "MemcpyToSymbol", "MemcpyFromSymbol")
	s.invokers = s.image.Addresses(func(name string) bool { return name == "pthread_once" })
	if len(s.lookUps) > 0 {
		return
	}
	// A stripped file with a static runtime has no names. There a stub shows the function that launches: it passes that its own address.
	// In unoptimized code that is a wrapper of its source file's, so one stub of each file is read.
	sampled := map[uint64]bool{}
	for _, addr := range slices.Sorted(maps.Keys(s.first)) {
		constructor := s.first[addr].Constructor
		if s.image.IsCode(addr) && !sampled[constructor] {
			sampled[constructor] = true
			if launcher := s.launcherIn(addr, addr, 1); launcher != 0 && !slices.Contains(s.lookUps, launcher) {
				s.lookUps = append(s.lookUps, launcher)
			}
		}
	}
}

// launcherIn returns what a function calls next after it has taken a stub's address. It looks into callees to the given depth.
func (s *startup) launcherIn(function, stub uint64, depth int) uint64 {
	code := s.functions.Around(function)
	s.room -= len(code.Data)
	if s.room < 0 {
		return 0
	}
	taken := false
	for m := range Mentions(s.image, code) {
		switch {
		case !m.IsCall:
			taken = taken || m.Target == stub
		case !s.isFunction(m.Target):
		case taken:
			return m.Target
		case depth > 0:
			if launcher := s.launcherIn(m.Target, stub, depth-1); launcher != 0 {
				return launcher
			}
		}
	}
	return 0
}

func (s *startup) isFunction(addr uint64) bool {
	return addr != 0 && s.functions.Around(addr).Addr == addr
}

// search goes through the functions that a constructor reaches, nearest first.
func (s *startup) search(constructor uint64, place int) (EarlyUse, bool) {
	s.callers[constructor] = 0
	for queue := []uint64{constructor}; len(queue) > 0 && s.room > 0; queue = queue[1:] {
		function := queue[0]
		code := s.functions.Around(function)
		s.room -= len(code.Data)
		if code.Addr != function || s.room < 0 {
			continue
		}
		// taken is an unregistered entity whose address the function has taken.
		var taken *Registration
		var callees, pointers []uint64
		invokes := false
		for m := range Mentions(s.image, code) {
			r, isRegistered := s.first[m.Target]
			isEarly := isRegistered && s.order[r.Constructor] > place
			switch {
			// The C runtime's own constructor computes the end of .data, which is where the first managed variable lies.
			case isEarly && (m.IsCall && r.Kind == entity.Kernel || r.Managed && m.Accesses):
				return s.use(r, function), true
			case isEarly:
				taken = &r
			case isRegistered:
			case !m.IsCall:
				pointers = append(pointers, m.Target)
			case taken != nil && s.looksUp(m.Target, maxWrappers):
				return s.use(*taken, function), true
			case slices.Contains(s.invokers, m.Target):
				invokes = true
			case s.isFunction(m.Target) && !slices.Contains(s.lookUps, m.Target):
				callees = append(callees, m.Target)
			}
		}
		if invokes {
			callees = append(callees, slices.DeleteFunc(pointers, func(addr uint64) bool { return !s.isFunction(addr) })...)
		}
		for _, callee := range callees {
			if _, met := s.callers[callee]; !met {
				s.callers[callee], queue = function, append(queue, callee)
			}
		}
	}
	return EarlyUse{}, false
}

// maxWrappers is how many functions may lie between the one that names an entity and the runtime, as the headers' templates do.
const maxWrappers = 2

func (s *startup) looksUp(function uint64, depth int) bool {
	if slices.Contains(s.lookUps, function) {
		return true
	}
	if depth == 0 || s.room < 0 || !s.isFunction(function) {
		return false
	}
	code := s.functions.Around(function)
	s.room -= len(code.Data)
	for m := range Mentions(s.image, code) {
		if m.IsCall && s.looksUp(m.Target, depth-1) {
			return true
		}
	}
	return false
}

func (s *startup) use(r Registration, function uint64) EarlyUse {
	use := EarlyUse{Registration: r}
	for ; function != 0; function = s.callers[function] {
		use.Calls = append(use.Calls, function)
	}
	slices.Reverse(use.Calls)
	return use
}
