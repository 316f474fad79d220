package survey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/entity"
)

// RegisterFirst repairs a host module whose global constructors launch a kernel or look a variable up. Clang registers
// a file's kernels after those have run; nvcc does so before. It reports whether there was such a constructor.
func RegisterFirst(host *llvmir.Module) bool {
	list := host.Global("llvm.global_ctors")
	if list == nil {
		return false
	}
	const priorityField, functionField = 0, 1
	var registering string
	var entries, others []string
	var constructors []*llvmir.Global
	var own, first uint64 = 0, 1 << 16
	for _, entry := range list.Elements() {
		fields := entry.Fields()
		if len(fields) <= functionField || fields[functionField].Global() == nil {
			return false
		}
		entries = append(entries, entry.Written())
		function, priority := fields[functionField].Global(), fields[priorityField].Uint()
		first = min(first, priority)
		if function.Name == "__cuda_module_ctor" || function.Name == "__hip_module_ctor" {
			registering, own = entry.Written(), priority
		} else {
			others, constructors = append(others, entry.Written()), append(constructors, function)
		}
	}
	if registering == "" || !needsRegistrations(host, constructors) {
		return false
	}
	registering = strings.Replace(registering, fmt.Sprintf("i32 %d,", own), fmt.Sprintf("i32 %d,", first), 1)
	list.Amend(strings.Join(entries, ", "), registering+", "+strings.Join(others, ", "))
	return true
}

// needsRegistrations reports whether the constructors may launch a kernel or look a variable up. One that only notes a kernel's
// address needs no registration, and nor does one that hands another file a function or an object, as test frameworks do.
func needsRegistrations(host *llvmir.Module, constructors []*llvmir.Global) bool {
	if len(constructors) == 0 {
		return false
	}
	w := startupWalk{host: host, registered: map[string]registration{}, seen: map[*llvmir.Global]bool{}, called: map[int]bool{}}
	for _, r := range registrations(host) {
		w.registered[r.global.Name], w.registered[r.key], w.registered[trimManaged(r.key)] = r, r, r
	}
	for _, constructor := range constructors {
		w.run(constructor)
	}
	// Each function that runs can add calls through pointers, and targets for them.
	for before := 0; before < len(w.seen); {
		before = len(w.seen)
		for _, p := range w.pointers {
			if w.called[p.slot] || w.called[llvmir.AnySlot] {
				w.run(p.function)
			}
		}
	}
	return w.mentions && w.looksUp
}

// startupWalk finds the functions that may run during a module's global constructors.
type startupWalk struct {
	host       *llvmir.Module
	registered map[string]registration
	// seen holds the functions that run, and the data that they mention.
	seen map[*llvmir.Global]bool
	// pointers are the functions whose addresses are at hand, and called holds the slots through which something is called.
	pointers []functionPointer
	called   map[int]bool
	// mentions is set if a registered entity is named, and looksUp if the runtime is asked for one.
	mentions, looksUp bool
}

// functionPointer has the function's slot in a table of virtual functions, or llvmir.NoSlot.
type functionPointer struct {
	function *llvmir.Global
	slot     int
}

func (w *startupWalk) run(function *llvmir.Global) {
	if function == nil || w.seen[function] {
		return
	}
	w.seen[function] = true
	if !function.IsFunction() {
		// An alias, as of one constructor for another.
		for name := range function.References() {
			w.run(w.host.Global(name))
		}
	}
	for slot := range function.IndirectCalls() {
		w.called[slot], w.called[llvmir.NoSlot] = true, true
	}
	for use := range function.Uses() {
		g := w.host.Global(use.Name)
		w.mention(use.Name)
		w.looksUp = w.looksUp || looksUpRegistration(use.Name)
		switch {
		case g == nil:
		case !use.IsCall():
			w.take(g, llvmir.NoSlot)
		case callsBack(use.Name):
			w.called[llvmir.AnySlot] = true
			w.run(g)
		default:
			w.run(g)
		}
	}
}

func (w *startupWalk) mention(name string) {
	r, isRegistered := w.registered[name]
	w.mentions, w.looksUp = w.mentions || isRegistered, w.looksUp || r.class == entity.Managed
}

// take notes an address that running code has, and for data the addresses in it.
func (w *startupWalk) take(g *llvmir.Global, slot int) {
	if g.IsFunction() || g.Has("alias") {
		w.pointers = append(w.pointers, functionPointer{g, slot})
		return
	}
	if w.seen[g] {
		return
	}
	w.seen[g] = true
	next := 0
	for name := range g.References() {
		w.mention(name)
		switch pointee := w.host.Global(name); {
		case pointee == nil:
		case !strings.HasPrefix(g.Name, "_ZTV"):
			w.take(pointee, llvmir.NoSlot)
		// The slots of each base follow a pointer to the type's information.
		case strings.HasPrefix(name, "_ZTI"):
			next = 0
		default:
			w.take(pointee, next)
			next++
		}
	}
}

// callsBack reports whether a library's function calls what it is given at once. Other files' functions are taken to store it for
// later, as the registries of tests and benchmarks do.
func callsBack(function string) bool {
	known := []string{"pthread_once", "__call_once", "pthread_create", "_M_start_thread", "__kmpc_fork_call", "qsort", "bsearch"}
	return slices.ContainsFunc(known, func(part string) bool { return strings.Contains(function, part) })
}

func looksUpRegistration(function string) bool {
	name := strings.TrimLeft(function, "_")
	holds := func(part string) bool { return strings.Contains(name, part) }
	return (strings.HasPrefix(name, "cuda") || strings.HasPrefix(name, "hip")) &&
		slices.ContainsFunc([]string{"Launch", "Symbol", "Func", "Occupancy", "Kernel"}, holds)
}

// DeclareKernels repairs a module for NVIDIA's GPUs whose host launches kernels of other files. Clang declares them as ordinary
// functions, and nvlink rejects that. It returns their names.
func DeclareKernels(device *llvmir.Module) (names []string) {
	list := device.Global(llvmir.ExternalUses)
	if list == nil {
		return nil
	}
	// A call and its callee must have one calling convention.
	called := map[string]bool{}
	for _, g := range device.Globals {
		for use := range g.Uses() {
			called[use.Name] = called[use.Name] || use.IsCall()
		}
	}
	for name := range list.References() {
		if g := device.Global(name); g != nil && g.IsFunction() && !g.IsDefined() && !g.Has("ptx_kernel") && !called[name] {
			g.Amend(" void @", " ptx_kernel void @")
			names = append(names, name)
		}
	}
	return names
}

// RegisterSize repairs the registration of a variable whose type ends in a flexible array member. Clang gives
// the runtime and the shadow the size of the type, without the elements that the variable has on a GPU.
func RegisterSize(host *llvmir.Module, e *entity.Entity, size uint64) {
	for _, r := range registrations(host) {
		if r.name != e.Name {
			continue
		}
		before := r.written[:strings.LastIndex(r.written, " ")+1]
		r.holder.Amend(r.written+",", fmt.Sprintf("%s%d,", before, size))
		r.global.Resize(size)
	}
	e.Size = size
}

// endsInFlexibleArray reports whether a variable of a type may be larger than the type.
func endsInFlexibleArray(t *entity.Layout) bool {
	if t.Form != entity.Record || len(t.Members) == 0 {
		return t.Form == entity.Array && t.Bits == 0
	}
	return endsInFlexibleArray(t.Members[len(t.Members)-1].Type)
}

// IsFlexible reports whether a variable's type ends in a flexible array member.
func IsFlexible(e *entity.Entity) bool {
	return e.Kind == entity.Variable && e.Source.Layout != nil && endsInFlexibleArray(e.Source.Layout.Members[0].Type)
}
