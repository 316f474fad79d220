package hostcode

import (
	"strings"

	"github.com/twincc/twincc/internal/checker/hostcode/cpu"
	"github.com/twincc/twincc/internal/checker/hostcode/memory"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
)

// handleBase is where the made-up handles start. No file has such an address.
const handleBase = 0x7ffc_0000_0000

// stepsPerRegistration is added to the limit on interpreted instructions for each registration found, so that a real library never
// reaches that limit.
const stepsPerRegistration = 100

// role is what a called function is.
type role uint8

const (
	unknownRole role = iota
	registerBinary
	registerLinkedBinary
	registerKernel
	registerVariable
	registerManagedCUDA
	registerManagedHIP
	registerOpenMP
	registerSYCL
	// A callback registers the entities of one file after a device link.
	callback
	// A profiling hook preserves every register.
	profilingHook
	neverReturns
	irrelevant
)

func roleOfName(name string) role {
	switch name {
	case "__cudaRegisterFatBinary", "__hipRegisterFatBinary":
		return registerBinary
	case "__cudaRegisterFunction", "__hipRegisterFunction":
		return registerKernel
	case "__cudaRegisterVar", "__hipRegisterVar":
		return registerVariable
	case "__cudaRegisterManagedVar":
		return registerManagedCUDA
	case "__hipRegisterManagedVar":
		return registerManagedHIP
	case "__tgt_register_lib":
		return registerOpenMP
	case "__sycl_register_lib":
		return registerSYCL
	case "mcount", "_mcount", "__fentry__":
		return profilingHook
	case "__stack_chk_fail", "abort", "exit", "__cxa_throw", "_Unwind_Resume", "__assert_fail":
		return neverReturns
	case "__cudaRegisterFatBinaryEnd", "__cudaInitModule", "__cudaRegisterTexture", "__cudaRegisterSurface", "__hipRegisterTexture", "__hipRegisterSurface":
		return irrelevant
	}
	if strings.HasPrefix(name, mangle.LinkedBinaryPrefix) {
		return registerLinkedBinary
	}
	return unknownRole
}

// tracer recognizes the runtime's registration functions among the calls that its walker meets, and records their arguments.
type tracer struct {
	walker
	result Result
	// byContainer indexes result.Modules. After a HIP device link many wrappers share a container.
	byContainer map[containerKey]int
	// wrappers are the addresses of those in the file's wrapper section.
	wrappers []uint64
	roles    map[uint64]role
	seen     map[seenKey]bool
	// names bounds the bytes copied for names.
	names *format.Quota
	// failed and succeeded hold the addresses of registration calls.
	failed, succeeded map[uint64]bool
	// inputs maps each callback to the relocatable code that it registers. input is that of the callback which is being
	// interpreted.
	inputs map[uint64]*Module
	input  *Module
	// function is the one that is being traced.
	function uint64
	// reservedSteps is the part of the instruction limit that traceBriefly has set aside. It is restored when the function calls
	// the runtime.
	reservedSteps int
}

type containerKey struct {
	addr  uint64
	index uint32
}

// seenKey keeps a call that two paths reach from counting twice.
type seenKey struct{ site, first, host, name uint64 }

func newTracer(image *memory.Image) *tracer {
	t := &tracer{
		walker: newWalker(image), byContainer: map[containerKey]int{}, roles: map[uint64]role{}, seen: map[seenKey]bool{},
		names: format.NewQuota(image.File.Data), failed: map[uint64]bool{}, succeeded: map[uint64]bool{}, inputs: map[uint64]*Module{},
	}
	t.onCall, t.isTailCall = t.call, t.passesRuntimeObject
	// With relocatable HIP code the link defines the handle's slot, as zero.
	for _, addr := range image.Addresses(func(name string) bool { return strings.HasPrefix(name, "__hip_gpubin_handle") }) {
		t.mem.Store(cpu.Known(addr), 8, cpu.Known(0))
	}
	return t
}

func (t *tracer) trace(function uint64) {
	t.loopLimit, t.lostTrack, t.function = idleRounds, false, function
	t.run(cpu.Start(t.mem, function), frame{})
	// A path that could not be followed matters only if the function registered a fat binary, which is what raises loopLimit.
	if t.lostTrack && t.loopLimit == idleRoundsInTable {
		t.result.Incomplete = true
	}
}

// traceBriefly gives up on a function that runs long without calling the runtime, and reports whether it finished.
// Some libraries have constructors that fill tables for millions of instructions.
func (t *tracer) traceBriefly(function uint64) bool {
	const briefSteps = 500
	t.reservedSteps = max(t.steps-briefSteps, 0)
	t.steps -= t.reservedSteps
	t.trace(function)
	finished := t.steps > 0
	t.releaseSteps()
	return finished
}

func (t *tracer) releaseSteps() { t.steps, t.reservedSteps = t.steps+t.reservedSteps, 0 }

// module returns a fat binary's record, and its handle.
func (t *tracer) module(w Wrapper) (*Module, cpu.Value) {
	key := containerKey{w.Container, w.Index}
	i, ok := t.byContainer[key]
	if !ok {
		i, t.byContainer[key] = len(t.result.Modules), len(t.result.Modules)
		t.result.Modules = append(t.result.Modules, &Module{Wrapper: w})
	}
	return t.result.Modules[i], cpu.Known(handleBase + 8*uint64(i))
}

func (t *tracer) moduleOf(handle cpu.Value) *Module {
	if i := (handle.Bits - handleBase) / 8; handle.Known && i < uint64(len(t.result.Modules)) {
		return t.result.Modules[i]
	}
	return nil
}

func (t *tracer) wrapper(v cpu.Value) (Wrapper, bool) {
	if !v.Known {
		return Wrapper{}, false
	}
	return wrapperAt(t.image, v.Bits)
}

func (t *tracer) passesRuntimeObject(m *cpu.Machine) bool {
	args := m.Args()
	_, first := t.wrapper(args[0])
	_, second := t.wrapper(args[1])
	return first || second || t.moduleOf(args[0]) != nil
}

func (t *tracer) roleOf(target cpu.Value, args [6]cpu.Value, f *frame) role {
	if !target.Known {
		t.lostTrack = t.lostTrack || t.moduleOf(args[0]) != nil
		return irrelevant
	}
	r, ok := t.roles[target.Bits]
	if !ok {
		r = roleOfName(t.image.Import(target.Bits))
		for _, s := range t.image.SymbolsAt(target.Bits) {
			if r == unknownRole {
				r = roleOfName(s.Name)
			}
		}
		t.roles[target.Bits] = r
	}
	if r != unknownRole || !t.image.IsCode(target.Bits) {
		return r
	}
	r = t.roleOfShape(args, f)
	if r == registerKernel {
		// Remembering it lets a later call with unknown arguments count as lost.
		t.roles[target.Bits] = r
	}
	return r
}

// roleOfShape recognizes a runtime function that has no symbol, by the arguments that it is called with.
func (t *tracer) roleOfShape(args [6]cpu.Value, f *frame) role {
	// Inside the link stub, the wrapper of one input is only passed to a helper.
	if w, ok := t.wrapper(args[0]); ok && (w.DeviceLinked || !f.linking) {
		return registerBinary
	}
	if _, ok := t.wrapper(args[1]); ok && args[0].Known && t.image.IsCode(args[0].Bits) && !f.linking {
		return registerLinkedBinary
	}
	module := t.moduleOf(args[0])
	if module == nil || !args[1].Known || !args[2].Known || !args[4].Known || t.name(args[3]) == "" {
		return unknownRole
	}
	switch fifth := int32(args[4].Bits); {
	case module.Language == format.HIP && args[2] != args[3] && args[5].Known:
		return registerManagedHIP
	case fifth == -1 || (fifth > 0 && args[5].Is(0) && t.image.IsCode(args[1].Bits)):
		return registerKernel
	case !args[5].Known:
		return unknownRole
	case fifth != 0 && args[5].Bits <= 1:
		// A texture or a surface, with its dimension and a flag.
		return irrelevant
	case t.inSection(args[1].Bits, "__nv_managed_data__"):
		return registerManagedCUDA
	}
	return registerVariable
}

func (t *tracer) inSection(addr uint64, name string) bool {
	s := t.image.File.Section(name)
	return s != nil && addr-s.Addr < s.Size
}

func (t *tracer) name(v cpu.Value) string {
	if !v.Known || t.names.Spend(0) != nil {
		return ""
	}
	if text := t.image.String(v.Bits); t.names.Spend(len(text)) == nil && isName(text) {
		return text
	}
	return ""
}

func (t *tracer) call(m *cpu.Machine, target cpu.Value, f *frame) bool {
	args := m.Args()
	var result cpu.Value
	r := t.roleOf(target, args, f)
	if r >= registerBinary && r <= callback {
		t.releaseSteps()
	}
	switch r {
	case neverReturns:
		return false
	case profilingHook:
		return true
	case unknownRole, callback:
		t.follow(m, target.Bits, f)
		return true
	case registerLinkedBinary:
		t.linkedBinary(m, target.Bits, f)
		return true
	case registerBinary:
		if w, ok := t.wrapper(args[0]); ok {
			var module *Module
			module, result = t.module(w)
			module.Reached, t.loopLimit = true, idleRoundsInTable
		}
	case registerOpenMP, registerSYCL:
		t.descriptor(r, args)
	case irrelevant:
	default:
		t.register(r, m.PC, args)
	}
	m.Skip(result)
	return true
}

// follow interprets a call to an ordinary function if it is passed a handle, or if the frame asks for all calls to be followed.
// Other calls are skipped.
func (t *tracer) follow(m *cpu.Machine, target uint64, f *frame) {
	handle := m.Args()[0]
	switch before := t.progress; {
	case t.roles[target] == callback:
		if t.once(seenKey{site: target, first: handle.Bits}) {
			t.progress++
		}
		t.input = t.inputs[target]
		t.enter(m, target, frame{depth: f.depth + 1})
		t.input = nil
	case f.followAll > 0 && t.moduleOf(handle) == nil:
		t.enter(m, target, frame{depth: f.depth + 1, followAll: f.followAll - 1, linking: f.linking})
	case t.moduleOf(handle) != nil:
		steps, lostTrack := t.steps, t.lostTrack
		t.enter(m, target, frame{depth: f.depth + 1})
		// A long function that registered nothing is the runtime's own code. Every fat binary calls it, so skip it from now on.
		if t.progress == before && steps-t.steps > stepsPerRegistration {
			t.roles[target], t.lostTrack = irrelevant, lostTrack
		}
	default:
		m.Skip(cpu.Value{})
	}
}

func (t *tracer) once(key seenKey) bool {
	first := !t.seen[key]
	t.seen[key] = true
	return first
}

// linkedBinary handles relocatable CUDA code. Each file hands a callback to the
// link stub, which registers the linked image and calls them all after the last.
func (t *tracer) linkedBinary(m *cpu.Machine, target uint64, f *frame) {
	args := m.Args()
	w, ok := t.wrapper(args[1])
	if !ok || !args[0].Known || !t.once(seenKey{first: args[1].Bits}) {
		m.Skip(cpu.Value{})
		return
	}
	module, handle := t.module(w)
	module.Reached = true
	if t.image.IsCode(target) {
		module.IsLinkInput, t.roles[args[0].Bits], t.inputs[args[0].Bits] = true, callback, module
		t.enter(m, target, frame{depth: f.depth + 1, followAll: 1, linking: true})
		return
	}
	module.Awaits = t.image.Import(target)
	m.Skip(cpu.Value{})
	m.SetFirstArg(handle)
	t.enter(m, args[0].Bits, frame{depth: f.depth + 1})
}

func (t *tracer) descriptor(r role, args [6]cpu.Value) {
	if !args[0].Known {
		t.result.Lost++
		return
	}
	d := Descriptor{Language: format.OpenMP, Addr: args[0].Bits}
	if r == registerSYCL {
		d.Language, d.Size = format.SYCL, args[1].Bits
	}
	if t.once(seenKey{first: d.Addr}) {
		t.result.Descriptors = append(t.result.Descriptors, d)
	}
}

func (t *tracer) register(r role, site uint64, args [6]cpu.Value) {
	module, host, name, size := t.moduleOf(args[0]), args[1], args[3], cpu.Known(0)
	reg := Registration{Kind: entity.Variable, Input: t.input, Constructor: t.function, Managed: r == registerManagedCUDA || r == registerManagedHIP}
	switch r {
	case registerKernel:
		reg.Kind = entity.Kernel
	case registerManagedHIP:
		size = args[4]
	default:
		size, reg.Extern = args[5], uint32(args[4].Bits) != 0
	}
	reg.Name, reg.Host, reg.Size = t.name(name), host.Bits, size.Bits
	if reg.Name == "" || !host.Known || !size.Known || module == nil {
		t.failed[site] = true
		return
	}
	t.succeeded[site] = true
	// A file of this size cannot have more registrations. More would come from an endless loop in damaged code.
	if len(t.seen) > len(t.image.File.Data)/16 || !t.once(seenKey{site, args[0].Bits, host.Bits, name.Bits}) {
		return
	}
	t.progress++
	t.steps += stepsPerRegistration
	module.Registrations = append(module.Registrations, reg)
}
