// Package hostelf rewrites an ELF object, program or library around smaller containers of GPU code.
//
// Open finds the containers, and every pointer to them. A container may be replaced and moved if only its wrapper
// (the record that the host registers) points to it. Any other is pinned: it keeps its bytes and its address. Rewrite packs the containers
// together, updates the pointers, and cuts the freed space out of the file. In a linked file all code and data keep their addresses.
package hostelf

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/bundle"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/format/fatbin"
	"github.com/twincc/twincc/internal/format/pieces"
)

var le = binary.LittleEndian

// File is a host file, valid as long as its data is.
type File struct {
	*elffile.File
	Headers *elffile.Headers
	// GPUSections are the sections that hold containers back to back.
	GPUSections []*GPUSection
	// HasOtherCode is set if other sections hold GPU code, as for OpenMP, SYCL and clang's relocatable code.
	HasOtherCode bool
	// Origin is for the caller to set. It becomes the section of package origin, if Rewrite makes the file shorter.
	Origin []byte

	// fixups are the addresses and sizes in the file that change when a container does.
	fixups []fixup
}

// GPUSection is a section that holds only containers, such as .nv_fatbin.
type GPUSection struct {
	// Index is that of the section.
	Index      int
	Containers []*Container
	// Addr is the section's address, or 0 in an object file. Addresses here are thus always comparable with symbol values.
	Addr, Size uint64

	// endsImage is set if nothing is loaded at a higher address, as after a linker script's INSERT AFTER .bss.
	endsImage bool
	// start and end are the addresses after rewriting.
	start, end uint64
}

// Container is a CUDA fat binary or a HIP bundle.
type Container struct {
	Data  []byte
	Parts []format.Part
	Addr  uint64
	// Pinned says why the container must stay as it is and where it is, as the end of a sentence with "because".
	// It is empty if the container may change.
	Pinned string
	// LeavesGap is set if pinned containers keep the space that this one frees from being cut out. It is filled with zeros.
	LeavesGap bool
	// IsRelocatable is set for an input of a device link. In a linked file, the driver may link it again.
	IsRelocatable bool
	// AwaitsLink is set for the relocatable code of an object, which nvlink has yet to read.
	AwaitsLink bool
	// HasOldRuntime is set for a HIP bundle in a file that is linked to the runtime of ROCm 5 or older, which cannot expand one.
	HasOldRuntime bool
	// Content is for the caller to set, on a container that is not pinned. It is no longer than Data.
	Content pieces.List

	hasWrapper bool
	newAddr    uint64
}

// The reasons why a container is pinned.
const (
	noWrapper          = "no wrapper points to them"
	dataPointer        = "other data of the host points to them"
	codePointer        = "the host's code points to them"
	innerSymbol        = "a symbol marks a place in them"
	unusualSegment     = "their segment is not laid out as a linker does"
	unknownRelocations = "the file has relocations of an unknown format"
)

// UnsupportedError is for a valid file of a kind that cannot be rewritten.
type UnsupportedError struct{ Why string }

func (e *UnsupportedError) Error() string { return e.Why }

// Open reads a file and accounts for the pointers into its GPU code.
func Open(data []byte) (*File, error) {
	f, err := Parse(data)
	if err != nil || len(f.GPUSections) == 0 {
		return f, err
	}
	if f.Machine != elf.EM_X86_64 && f.Machine != elf.EM_AARCH64 {
		return nil, &UnsupportedError{"its host code is not for x86-64 or AArch64"}
	}
	if err := f.findPointers(); err != nil {
		return nil, err
	}
	for _, s := range f.GPUSections {
		if f.Type != elf.ET_REL && f.segmentOf(s) < 0 {
			s.pinAll(unusualSegment)
		}
		for _, c := range s.Containers {
			if !c.hasWrapper {
				c.Pinned = cmp.Or(c.Pinned, noWrapper)
			}
		}
		s.markGaps(f.Type != elf.ET_REL)
	}
	return f, nil
}

// markGaps sets LeavesGap. The section can end earlier, and in a linked file also start later, but it stays in one piece.
func (s *GPUSection) markGaps(isLinked bool) {
	from := 0
	if isLinked {
		from = slices.IndexFunc(s.Containers, func(c *Container) bool { return c.Pinned != "" })
	}
	isBeforePinned := false
	for _, c := range slices.Backward(s.Containers[max(from, 0):]) {
		c.LeavesGap = isBeforePinned && c.Pinned == ""
		isBeforePinned = isBeforePinned || c.Pinned != ""
	}
}

// Parse finds the containers but not the pointers to them, so its result must not be passed to Rewrite.
func Parse(data []byte) (*File, error) {
	e, err := elffile.Parse(data)
	switch {
	case errors.Is(err, elffile.ErrUnsupported):
		return nil, &UnsupportedError{"it is ELF that is 32-bit or big-endian"}
	case err != nil:
		return nil, err
	case e.Machine == elf.EM_CUDA || e.Machine == elf.EM_AMDGPU:
		return nil, &UnsupportedError{"it is one GPU's code, with no host code around it"}
	case !slices.Contains([]elf.Type{elf.ET_REL, elf.ET_EXEC, elf.ET_DYN}, e.Type):
		return nil, &UnsupportedError{"it is ELF, but no object, program or library"}
	}
	f := &File{File: e}
	f.Headers, err = e.Headers()
	if err != nil {
		return nil, &UnsupportedError{err.Error()}
	}
	// auditwheel renames the runtime that it bundles, as in libamdhip64-1a2b3c4d.so.5.7.50701.
	hasOldHIP := slices.ContainsFunc(e.Needed(), regexp.MustCompile(`^libamdhip64(-[0-9a-f]+)?\.so\.[3-5](\.|$)`).MatchString)
	quota := format.NewQuota(data)
	for i, s := range e.Sections {
		f.HasOtherCode = f.HasOtherCode || len(s.Data) > 1 && (bundle.IsSection(s.Name) || s.Name == ".llvm.offloading")
		if !gpufile.HoldsFatBinaries(s.Name) || len(s.Data) == 0 {
			continue
		}
		gpuSection := &GPUSection{Index: i, Size: s.Size}
		if e.Type != elf.ET_REL {
			gpuSection.Addr = s.Addr
		}
		if err := errors.Join(quota.Spend(16*len(s.Data)), gpuSection.split(s.Data)); err != nil {
			return nil, fmt.Errorf("section %s: %w", s.Name, err)
		}
		for _, c := range gpuSection.Containers {
			c.IsRelocatable = s.Name == "__nv_relfatbin"
			c.AwaitsLink = c.IsRelocatable && e.Type == elf.ET_REL
			c.HasOldRuntime = hasOldHIP && bundle.Is(c.Data)
		}
		if len(gpuSection.Containers) > 0 {
			gpuSection.endsImage = e.Type != elf.ET_REL && !slices.ContainsFunc(e.Sections, func(other elffile.Section) bool {
				return other.Flags&elf.SHF_ALLOC != 0 && other.Addr > s.Addr
			})
			f.GPUSections = append(f.GPUSections, gpuSection)
		}
	}
	return f, nil
}

func (s *GPUSection) split(data []byte) error {
	const highestAddress = 1 << 56
	if s.Addr > highestAddress {
		return fmt.Errorf("its address %#x is impossibly high", s.Addr)
	}
	for rest := bytes.TrimLeft(data, "\x00"); len(rest) > 0; rest = bytes.TrimLeft(rest, "\x00") {
		at := uint64(len(data) - len(rest))
		// The length of data in an unknown format is unknown too, so the rest of the section becomes one pinned container.
		c := &Container{Data: rest, Addr: s.Addr + at, Pinned: "they are in an unknown format", Parts: []format.Part{{Kind: format.Unknown, Data: rest}}}
		if fatbin.Is(rest) || bundle.Is(rest) {
			parts, length, err := device.Split(rest)
			if err != nil {
				return fmt.Errorf("at %#x: %w", at, err)
			}
			c = &Container{Data: rest[:length], Addr: c.Addr, Parts: parts}
		}
		s.Containers, rest = append(s.Containers, c), rest[len(c.Data):]
		blob.Passed(len(c.Data))
	}
	return nil
}

// Containers returns the containers of all GPU sections, in order.
func (f *File) Containers() (all []*Container) {
	for _, s := range f.GPUSections {
		all = append(all, s.Containers...)
	}
	return all
}

// HasCopyForLTO reports whether the file is an object from g++'s -ffat-lto-objects. The sections for the optimizer hold the containers too.
func (f *File) HasCopyForLTO() bool {
	return slices.ContainsFunc(f.Sections, func(s elffile.Section) bool { return strings.HasPrefix(s.Name, ".gnu.lto_") })
}

// Holds reports whether an address lies in the section.
func (s *GPUSection) Holds(addr uint64) bool { return addr-s.Addr < s.Size }

// AlignedEnd returns the address that a linker gives to _end if the section is the last in memory.
func (s *GPUSection) AlignedEnd() uint64 { return format.AlignUp(s.Addr+s.Size, endAlign) }

const endAlign = 8

// IsImageEnd reports whether an address is the end of both the section and all that the file loads.
func (s *GPUSection) IsImageEnd(addr uint64) bool {
	return s.endsImage && (addr == s.Addr+s.Size || addr == s.AlignedEnd())
}

// At returns the container that holds an address, with the padding after it. It is nil if there is none.
func (s *GPUSection) At(addr uint64) *Container {
	i := sort.Search(len(s.Containers), func(i int) bool { return s.Containers[i].Addr > addr }) - 1
	if i < 0 || !s.Holds(addr) {
		return nil
	}
	return s.Containers[i]
}

// pin pins the containers from one address up to another, and at least one.
func (s *GPUSection) pin(from, to uint64, why string) {
	if s.IsImageEnd(from) {
		// The program may read all memory up to there, as a garbage collector does.
		from = s.Addr
	}
	first := max(sort.Search(len(s.Containers), func(i int) bool { return s.Containers[i].Addr > from })-1, 0)
	for i, c := range s.Containers[first:] {
		if i > 0 && c.Addr > to {
			break
		}
		c.Pinned = cmp.Or(c.Pinned, why)
	}
}

func (s *GPUSection) pinAll(why string) { s.pin(s.Addr, s.Addr+s.Size, why) }

// GPUSectionAt returns the GPU section of a linked file that holds an address, or nil. The last section in memory also owns its end.
func (f *File) GPUSectionAt(addr uint64) *GPUSection {
	for _, s := range f.GPUSections {
		if s.Holds(addr) || s.IsImageEnd(addr) {
			return s
		}
	}
	return nil
}

// GPUSectionByIndex returns the GPU section with a section index, or nil.
func (f *File) GPUSectionByIndex(section int) *GPUSection {
	for _, s := range f.GPUSections {
		if s.Index == section {
			return s
		}
	}
	return nil
}

// HoldsWrappers reports whether a section is the one in which compilers put the wrappers.
func HoldsWrappers(s *elffile.Section) bool {
	return s.Name == ".nvFatBinSegment" || s.Name == ".hipFatBinSegment"
}
