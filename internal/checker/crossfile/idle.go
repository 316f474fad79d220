package crossfile

import (
	"maps"
	"slices"

	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/model/program"
)

// markIdle sets Kernel.Idle on the kernels that only weak functions launch. It considers only kernels that use a variable which
// the source may define once, such as an inline one. A static kernel stays registered even if the linker drops the inline function
// that launches it.
func (r *Reader) markIdle() {
	isShared := func(v *program.Variable) bool { return v.Scope == program.OneInSource || v.MayBeCopy }
	if !slices.ContainsFunc(r.out.Variables, isShared) {
		return
	}
	image, boundaries := r.in.Host, r.boundaries()
	// Registering a kernel takes its address once.
	uses := map[uint64]int{}
	r.eachKernel(func(m *module, registered hostcode.Registration) {
		k := m.kernels[registered.Name]
		if k != nil && !boundaries[registered.Host] && slices.ContainsFunc(slices.Concat(k.Variables, k.OneOf), isShared) {
			uses[registered.Host]--
		}
	})
	// After these walks, h.known holds exactly the functions that stubs and weak functions can reach.
	h := newHostGraph(r, boundaries)
	for _, addr := range slices.Sorted(maps.Keys(uses)) {
		// HIP registers a pointer to the stub.
		if !image.IsCode(addr) {
			addr = image.Pointer(addr)
		}
		h.reach(addr)
	}
	for _, addr := range slices.Sorted(maps.Keys(r.weak)) {
		h.reach(addr)
	}
	count := func(stubs ...uint64) {
		for _, addr := range stubs {
			if n, wanted := uses[addr]; wanted {
				uses[addr] = n + 1
			}
		}
	}
	for _, span := range image.Code() {
		for m := range hostcode.Mentions(image, span) {
			stubs := h.known[m.Target].stubs
			if _, isStub := uses[m.Target]; isStub {
				stubs = []uint64{m.Target}
			}
			if len(stubs) == 0 || r.weak[m.Target] != nil {
				continue
			}
			if _, isInside := h.known[h.functions.Around(m.At).Addr]; !isInside {
				count(stubs...)
			}
		}
	}
	for pointer := range dataPointers(image) {
		count(pointer)
	}
	for addr, n := range uses {
		if k := r.stubs[addr].in.kernels[r.stubs[addr].name]; k != nil {
			k.Idle = n <= 0
		}
	}
}
