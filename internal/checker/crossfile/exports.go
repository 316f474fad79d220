package crossfile

import (
	"debug/elf"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/model/program"
)

// readExports finds the exported symbols that lead to this file's kernels: stubs, weak functions, and those functions' static
// variables. A linker or loader may bind these to another file's copies, or the reverse.
func (r *Reader) readExports(shares func(string) bool) {
	image, symbols, boundaries := r.in.Host, r.exports(), r.boundaries()
	r.out.Runtime = runtimeOf(r.in)
	exportedStubs := map[uint64]*program.Kernel{}
	var functions []*elffile.Symbol
	statics := map[uint64]*elffile.Symbol{}
	for i := range symbols {
		s := &symbols[i]
		if s.Section <= 0 || s.Linkage() == format.Local {
			continue
		}
		registered, isStub := r.stubs[s.Value]
		switch {
		case shares != nil && !shares(s.Name), isStub && r.in.Type == gpufile.Object:
		case isStub:
			k := registered.exported()
			k.Export, k.Binding, exportedStubs[s.Value] = r.export(s), binding(s.Linkage()), k
		case !mayBeHelper(s):
		case s.Type == elf.STT_FUNC:
			functions, r.weak[s.Value] = append(functions, s), s
		case image.File.Sections[s.Section].Flags&elf.SHF_WRITE != 0:
			statics[s.Value] = s
		}
	}
	hasOwnKernels := r.in.Type != gpufile.Object && len(r.stubs) > 0
	for addr := range r.stubs {
		hasOwnKernels = hasOwnKernels || !boundaries[addr]
	}
	if !hasOwnKernels {
		functions, statics = nil, nil
	}
	if len(functions)+len(exportedStubs)+len(statics) == 0 {
		return
	}
	h := newHostGraph(r, boundaries)
	handed := map[uint64]*elffile.Symbol{}
	for _, s := range functions {
		served := h.reach(s.Value)
		r.addKernels(s, served)
		// The objects of one link have one runtime.
		if served.isHandedKernel() && r.in.Type != gpufile.Object {
			handed[s.Value] = s
		}
	}
	r.readHandedKernels(h, handed)
	if len(exportedStubs)+len(statics) > 0 {
		r.readUses(h, exportedStubs, statics)
	}
}

// exports returns the symbol table that other files are linked against.
func (r *Reader) exports() []elffile.Symbol {
	if r.in.Type == gpufile.Object {
		return r.in.Host.Symbols
	}
	return r.in.Host.Exports
}

// boundaries returns the addresses of exported stubs and strong functions. The search for kernels stops there, since every caller
// gets the same definition.
func (r *Reader) boundaries() map[uint64]bool {
	found := map[uint64]bool{}
	for _, s := range r.exports() {
		if _, isStub := r.stubs[s.Value]; s.Section > 0 && (s.Linkage() == format.Strong || isStub && s.Linkage() == format.Weak) {
			found[s.Value] = true
		}
	}
	return found
}

// mayBeHelper reports whether an export is a weak function, or the static variable of one, and not the C++ library's own.
func mayBeHelper(s *elffile.Symbol) bool {
	isLibrary := slices.ContainsFunc([]string{"_ZSt", "_ZNSt", "_ZNKSt", "_ZZNSt", "_ZN9__gnu_cxx", "_ZNK9__gnu_cxx"},
		func(prefix string) bool { return strings.HasPrefix(s.Name, prefix) })
	return s.Linkage() == format.Weak && !isLibrary && (s.Type == elf.STT_FUNC || s.Type == elf.STT_OBJECT && strings.HasPrefix(s.Name, "_ZZ"))
}

func (s stub) exported() *program.Kernel {
	s.in.isExported = true
	return s.in.kernel(s.name)
}

func (r *Reader) export(s *elffile.Symbol) program.Export {
	isReplaceable := r.in.Type == gpufile.Object || r.in.Type == gpufile.Library && r.in.Host.Preemptible(s.Value)
	return program.Export{Symbol: s.Name, Replaceable: isReplaceable}
}

func (r *Reader) helper(s *elffile.Symbol) *program.Helper {
	if r.helpers[s.Value] == nil {
		r.helpers[s.Value] = &program.Helper{Export: r.export(s), IsCache: s.Type == elf.STT_OBJECT}
		r.out.Helpers = append(r.out.Helpers, r.helpers[s.Value])
	}
	return r.helpers[s.Value]
}

func (r *Reader) addKernels(s *elffile.Symbol, served reached) {
	// A constructor has two names for one function.
	if len(served.stubs) == 0 || r.helpers[s.Value] != nil {
		return
	}
	h := r.helper(s)
	h.Configures, h.Launches = served.calls&configures != 0, served.calls&launches != 0
	for _, addr := range served.stubs {
		h.Kernels = append(h.Kernels, r.stubs[addr].exported())
	}
}

// readHandedKernels finds the callers of the weak functions that must be handed a kernel. A caller is taken to hand over a kernel
// whose address it takes.
func (r *Reader) readHandedKernels(h *hostGraph, helpers map[uint64]*elffile.Symbol) {
	if len(helpers) == 0 {
		return
	}
	for _, addr := range slices.Sorted(maps.Keys(helpers)) {
		r.helper(helpers[addr])
	}
	seen := map[[2]uint64]bool{}
	for _, span := range r.in.Host.Code() {
		for call := range hostcode.Mentions(r.in.Host, span) {
			if !call.IsCall || helpers[call.Target] == nil || h.isThunk(call.At) {
				continue
			}
			caller := h.functions.Around(call.At)
			if seen[[2]uint64{caller.Addr, call.Target}] {
				continue
			}
			seen[[2]uint64{caller.Addr, call.Target}] = true
			var handed program.Handover
			for m := range hostcode.Mentions(r.in.Host, caller) {
				if registered, isStub := r.stubs[m.Target]; isStub && !m.IsCall && m.At < call.At {
					handed.Kernel, handed.Stub = registered.name, ""
					if k := registered.in.kernels[registered.name]; k != nil {
						handed.Stub = k.Symbol
					}
				}
			}
			if weak := r.weak[caller.Addr]; weak != nil {
				handed.Caller = r.helper(weak).Export
			}
			if helper := r.helper(helpers[call.Target]); handed.Kernel != "" {
				helper.Handed = append(helper.Handed, handed)
			}
		}
	}
}

// runtimeOf returns the start of the name of the runtime library, or "" if the file's calls cannot leave it.
func runtimeOf(f *gpufile.File) string {
	for _, s := range f.Host.Exports {
		runtime := ""
		switch s.Name {
		case "__cudaRegisterFatBinary":
			runtime = "libcudart.so"
		case "__hipRegisterFatBinary":
			runtime = "libamdhip64.so"
		}
		if runtime == "" || s.Section > 0 && f.Type == gpufile.Library && !f.Host.Preemptible(s.Value) {
			continue
		}
		needed := f.Host.File.Needed()
		if at := slices.IndexFunc(needed, func(name string) bool { return strings.HasPrefix(name, runtime) }); at >= 0 {
			return needed[at]
		}
		return runtime
	}
	return ""
}

// readUses scans all host code for calls to the exported stubs, for uses of their addresses, and for uses of the static variables.
func (r *Reader) readUses(h *hostGraph, stubs map[uint64]*program.Kernel, statics map[uint64]*elffile.Symbol) {
	// takers holds, for each stub, the functions that are called next after its address is taken.
	takers, users := map[uint64][]uint64{}, map[uint64][]uint64{}
	var taken []uint64
	for _, span := range r.in.Host.Code() {
		for m := range hostcode.Mentions(r.in.Host, span) {
			switch k := stubs[m.Target]; {
			case k != nil && m.IsCall:
				r.noteCall(h, k, m.At)
			case k != nil:
				taken = append(taken, m.Target)
			case len(taken) > 0 && m.IsCall && h.isFunction(m.Target):
				for _, stub := range taken {
					if len(takers[stub]) <= usualTakers && !slices.Contains(takers[stub], m.Target) {
						takers[stub] = append(takers[stub], m.Target)
					}
				}
				taken = taken[:0]
			}
			// An x86 instruction may have a constant of one or four bytes after its operand.
			for _, addr := range [...]uint64{m.Target, m.Target + 1, m.Target + 4} {
				if statics[addr] != nil {
					users[addr] = append(users[addr], h.functions.Around(m.At).Addr)
				}
			}
		}
	}
	for addr, k := range stubs {
		k.Escapes = len(takers[addr]) > usualTakers
	}
	for _, addr := range slices.Sorted(maps.Keys(users)) {
		var all reached
		for _, function := range slices.Compact(users[addr]) {
			if one := h.reach(function); one.calls&(configures|queries) != 0 {
				all.add(one)
			}
		}
		r.addKernels(statics[addr], all)
	}
}

func (r *Reader) noteCall(h *hostGraph, k *program.Kernel, at uint64) {
	switch caller := r.weak[h.functions.Around(at).Addr]; {
	case h.isThunk(at):
	case caller == nil:
		k.Called = true
	case !slices.Contains(k.Callers, r.export(caller)):
		k.Callers = append(k.Callers, r.export(caller))
	}
}

// usualTakers is how many functions are normally passed a stub's address: one registers it, and one launches it.
const usualTakers = 2
