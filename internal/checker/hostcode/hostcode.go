// Package hostcode recovers what a host file registers with its GPU runtime.
//
// It interprets the file's constructors, and watches their calls. A call that
// takes a fat binary's wrapper yields a handle. A call that takes that handle is
// a registration if its arguments have the shape of one, and is followed if not.
// So no symbol is needed, and a stripped library with a static runtime reads as any other.
package hostcode

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/hostcode/memory"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/model/entity"
)

// Registration ties a host address to a device name.
type Registration struct {
	Kind entity.Kind
	Name string
	// Host is the kernel's stub or handle, or the variable's shadow.
	Host uint64
	// Size is the registered size of a variable.
	Size    uint64
	Managed bool
	// Extern marks a variable that another file defines.
	Extern bool
	// Input is the relocatable code that the name came from, when nvlink joined several.
	Input *Module
	// Constructor is the function from which the call was traced, which is nearly always a global constructor. It is 0 for an
	// entry that was read from a table.
	Constructor uint64
}

// Wrapper is the record that host code passes to the runtime for one fat binary.
type Wrapper struct {
	Language format.Language
	// Container is the address of the fat binary. In an object it may be that of an undefined symbol.
	Container uint64
	// DeviceLinked is set on what nvlink produced.
	DeviceLinked bool
	// External is set when the code is kept in a kpack archive, under Index. Container is then the reference to that.
	External bool
	Index    uint32
}

const (
	wrapperSize   = 24
	cudaMagic     = 0x466243B1
	hipMagic      = 0x48495046
	hipPackMagic  = 0x4B504948
	linkedVersion = 2
)

var le = binary.LittleEndian

func wrapperAt(image *memory.Image, addr uint64) (Wrapper, bool) {
	data := image.Bytes(addr)
	if len(data) < wrapperSize {
		return Wrapper{}, false
	}
	w := Wrapper{Language: format.HIP}
	switch le.Uint32(data) {
	case cudaMagic:
		w.Language, w.DeviceLinked = format.CUDA, le.Uint32(data[4:]) == linkedVersion
	case hipMagic:
	case hipPackMagic:
		w.External, w.Index = true, le.Uint32(data[16:])
	default:
		return Wrapper{}, false
	}
	w.Container = image.Pointer(addr + 8)
	return w, true
}

// Module is one fat binary with what is registered for it.
type Module struct {
	Wrapper
	Registrations []Registration
	// Reached is set if the code that registers the fat binary was found.
	Reached bool
	// Awaits is set in relocatable code to the undefined function that its constructor calls, and that a device link would define.
	Awaits string
	// IsLinkInput is set on relocatable code that went through a device link. The linked code is registered in its place.
	IsLinkInput bool
}

// Result is what a file's constructors do.
type Result struct {
	// Modules has one entry for each fat binary that has a wrapper.
	Modules []*Module
	// Descriptors are the arguments of the OpenMP and SYCL registration calls.
	Descriptors []Descriptor
	// Lost counts the registration calls whose arguments could not be recovered.
	Lost int
	// Incomplete is set if registering code could not be followed to its end.
	Incomplete bool
}

// Descriptor is a table of images and entries.
type Descriptor struct {
	Language format.Language
	Addr     uint64
	// Size is set when Addr is that of an offload binary, as in LLVM's own SYCL.
	Size uint64
}

// Recover finds a file's registrations. The processor must be one that cpu.Supports.
func Recover(image *memory.Image) *Result {
	t := newTracer(image)
	long := slices.DeleteFunc(image.Constructors(), t.traceBriefly)
	t.findWrappers()
	// If the short constructors have registered every fat binary, the long ones need not be interpreted.
	if len(t.wrappers) == 0 || slices.ContainsFunc(t.result.Modules, func(m *Module) bool { return !m.Reached && !m.DeviceLinked }) {
		for _, constructor := range long {
			t.trace(constructor)
		}
	}
	t.traceRemaining()
	for site := range t.failed {
		if !t.succeeded[site] {
			t.result.Lost++
		}
	}
	t.result.Incomplete = t.result.Incomplete || t.steps <= 0
	return &t.result
}

// HoldsWrappers reports whether a section of that name is one of wrappers. With -enable-tile, nvcc
// gives each source file a second fat binary, whose wrapper is in .nvFatBinSegmentAlt.
func HoldsWrappers(section string) bool {
	return strings.HasSuffix(strings.TrimSuffix(section, "Alt"), "FatBinSegment")
}

// findWrappers looks in their sections, or in a file with no section headers everywhere.
func (t *tracer) findWrappers() {
	room := len(t.image.File.Data)
	search := func(addr uint64, data []byte, anywhere bool) {
		room -= len(data)
		if room < 0 {
			return
		}
		for at := 0; at+wrapperSize <= len(data); at += 8 {
			if magic := le.Uint32(data[at:]); magic != cudaMagic && magic != hipMagic && magic != hipPackMagic {
				continue
			}
			if w, ok := wrapperAt(t.image, addr+uint64(at)); ok && (!anywhere || device.IsContainer(t.image.Bytes(w.Container))) {
				t.module(w)
				t.wrappers = append(t.wrappers, addr+uint64(at))
			}
		}
	}
	for _, s := range t.image.File.Sections {
		if HoldsWrappers(s.Name) {
			search(s.Addr, s.Data, false)
		}
	}
	bare := t.image.File.Section(".text") == nil
	for _, s := range t.image.File.Segments {
		if s.Type == elf.PT_LOAD && bare {
			search(s.Addr, s.Data, true)
		}
	}
}

// isName reports whether text could be a symbol's name, and not arbitrary bytes behind some other pointer.
func isName(text string) bool {
	return text != "" && len(text) <= format.MaxName && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' })
}
