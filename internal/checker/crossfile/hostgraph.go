package crossfile

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/checker/hostcode/memory"
)

// runtimeCalls is a set of the kinds of runtime function that host code calls for a kernel.
type runtimeCalls uint8

const (
	launches runtimeCalls = 1 << iota
	queries
	configures
	// startsLaunch is the call that a <<<…>>> makes before it calls the stub.
	startsLaunch
)

// Bounds on the search from one function. Real helpers are within a few calls of their kernels.
const (
	maxDepth = 12
	maxStubs = 256
)

// reached is the kernels and runtime calls that a host function can reach within its own file.
type reached struct {
	// stubs are those of kernels that no other file can have, sorted.
	stubs []uint64
	calls runtimeCalls
	// namesExported is set if it mentions a stub that other files can have too.
	namesExported bool
}

// isHandedKernel reports whether the function gives the runtime a kernel and names none, so that its caller must supply it.
func (r *reached) isHandedKernel() bool { return r.calls != 0 && len(r.stubs) == 0 && !r.namesExported }

func (r *reached) add(other reached) {
	r.calls, r.namesExported = r.calls|other.calls, r.namesExported || other.namesExported
	if len(other.stubs) > 0 {
		r.stubs = append(r.stubs, other.stubs...)
		slices.Sort(r.stubs)
		r.stubs = slices.Compact(r.stubs)
		r.stubs = r.stubs[:min(len(r.stubs), maxStubs)]
	}
}

// hostGraph follows calls and addresses through a linked file's code.
type hostGraph struct {
	image      *memory.Image
	functions  hostcode.Functions
	stubs      map[uint64]stub
	boundaries map[uint64]bool
	runtime    map[uint64]runtimeCalls
	known      map[uint64]reached
	depth      int
}

func newHostGraph(r *Reader, boundaries map[uint64]bool) *hostGraph {
	h := &hostGraph{
		image: r.in.Host, functions: hostcode.NewFunctions(r.in.Host), stubs: r.stubs,
		boundaries: boundaries, runtime: map[uint64]runtimeCalls{}, known: map[uint64]reached{},
	}
	for kind, names := range map[runtimeCalls][]string{
		launches: {"Launch"}, queries: {"FuncGet", "Occupancy"}, configures: {"FuncSet"}, startsLaunch: {"PushCallConfiguration"},
	} {
		for _, addr := range hostcode.RuntimeFunctions(h.image, names...) {
			h.runtime[addr] = kind
		}
	}
	return h
}

func (h *hostGraph) isFunction(addr uint64) bool {
	return h.image.Import(addr) != "" || addr != 0 && h.functions.Around(addr).Addr == addr
}

// isThunk reports whether an address lies in the procedure linkage table, which has an entry whether or not anything calls it.
func (h *hostGraph) isThunk(addr uint64) bool {
	for _, s := range h.image.File.Sections {
		if addr-s.Addr < s.Size && strings.HasPrefix(s.Name, ".plt") {
			return true
		}
	}
	return false
}

func (h *hostGraph) reach(function uint64) reached {
	result, known := h.known[function]
	if known || h.depth == maxDepth {
		return result
	}
	// A call back to this function adds nothing.
	h.known[function] = result
	h.depth++
	for m := range hostcode.Mentions(h.image, h.functions.Around(function)) {
		_, isStub := h.stubs[m.Target]
		switch {
		case h.runtime[m.Target] != 0:
			result.calls |= h.runtime[m.Target]
		case h.boundaries[m.Target]:
			result.namesExported = result.namesExported || isStub
		case isStub && m.IsCall:
			result.add(reached{stubs: []uint64{m.Target}, calls: launches})
		case isStub:
			result.add(reached{stubs: []uint64{m.Target}})
		case m.Target != function && h.isFunction(m.Target):
			result.add(h.reach(m.Target))
		}
	}
	h.depth--
	h.known[function] = result
	return result
}
