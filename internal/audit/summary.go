package audit

import (
	"debug/elf"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/gpu"
	"github.com/twincc/twincc/internal/gpufile"
	"github.com/twincc/twincc/internal/hostcode"
	"github.com/twincc/twincc/internal/mangle"
)

// summary is what the rules across files need to know of one. It outlives the file's data.
type summary struct {
	name          string
	kind          gpufile.Type
	member, found bool
	// content stands for an object's bytes.
	content uint64
	soname  string
	needed  []string
	unitIDs []string
	// kernels are those that a linker or loader can confuse with another file's.
	kernels []*kernel
	sycl    []syclKernel
	// shared finds them by fat binary and device name, while the file is being read.
	shared map[*gpufile.FatBinary]map[string]*kernel
	// unlinked is the relocatable code in a linked file, and links the device links that the file offers to others.
	unlinked []unlinkedCode
	links    []string
}

type unlinkedCode struct {
	language format.Language
	awaits   string
	sample   *sample
}

type kernel struct {
	// symbol is what joins it with other files: the host stub, or for a static kernel its device name.
	symbol, name string
	linkage      format.Linkage
	// preemptible is set if another library's stub can take the place of this one.
	preemptible bool
	bodies      []body
}

// body is a kernel on one target.
type body struct {
	target string
	params []entity.Param
	// code is 0 unless it depends on nothing but the kernel.
	code uint64
}

func summarize(f *gpufile.File, alone bool) (*summary, error) {
	s := &summary{name: f.Name, kind: f.Type, member: f.Member, found: f.Found, shared: map[*gpufile.FatBinary]map[string]*kernel{}}
	for _, b := range f.FatBinaries {
		if b.Role == gpufile.Unlinked && f.Type != gpufile.Object && f.Host != nil {
			s.unlinked = append(s.unlinked, unlinkedCode{b.Language, b.Awaits, sampleOf(b, nil)})
		}
	}
	if alone || f.Host == nil {
		return s, nil
	}
	if f.Type != gpufile.Object {
		s.addLinked(f)
		return s, nil
	}
	s.addObject(f)
	for _, b := range f.FatBinaries {
		if err := s.addSYCL(b); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *summary) addKernel(b *gpufile.FatBinary, k *kernel) {
	if s.shared[b] == nil {
		s.shared[b] = map[string]*kernel{}
	}
	s.shared[b][k.name], s.kernels = k, append(s.kernels, k)
}

func eachKernel(f *gpufile.File, visit func(*gpufile.FatBinary, hostcode.Registration)) {
	for _, b := range f.FatBinaries {
		for _, r := range b.Registrations {
			if r.Kind == entity.Kernel && (b.Language == format.CUDA || b.Language == format.HIP) {
				visit(b, r)
			}
		}
	}
}

func (s *summary) addObject(f *gpufile.File) {
	s.content = format.Digest(f.Data)
	for _, symbol := range f.Host.Symbols {
		for _, prefix := range []string{"__hip_cuid_", "__fatbinwrap"} {
			if id, ok := strings.CutPrefix(symbol.Name, prefix); ok && symbol.Section != 0 && symbol.Bind == elf.STB_GLOBAL {
				s.unitIDs = append(s.unitIDs, id)
			}
		}
	}
	for _, b := range f.FatBinaries {
		for _, r := range b.Registrations {
			if id := mangle.UnitIDOf(r.Name); id != "" && b.Role == gpufile.Unlinked {
				s.unitIDs = append(s.unitIDs, id)
			}
		}
	}
	slices.Sort(s.unitIDs)
	s.unitIDs = slices.Compact(s.unitIDs)
	eachKernel(f, func(b *gpufile.FatBinary, r hostcode.Registration) {
		stubs := f.Host.SymbolsAt(r.Host)
		switch {
		case len(stubs) == 0:
		case stubs[0].Bind != elf.STB_LOCAL:
			s.addKernel(b, &kernel{symbol: stubs[0].Name, name: r.Name, linkage: stubs[0].Linkage()})
		case b.Role == gpufile.Unlinked && mangle.UnitIDOf(r.Name) != "":
			s.addKernel(b, &kernel{symbol: r.Name, name: r.Name, linkage: format.Local})
		}
	})
}

func (s *summary) addLinked(f *gpufile.File) {
	s.soname, s.needed = f.Host.File.Soname(), f.Host.File.Needed()
	weak := map[uint64]string{}
	for _, e := range f.Host.Exports {
		if e.Section > 0 && e.Linkage() == format.Weak {
			weak[e.Value] = e.Name
		}
		if e.Section > 0 && strings.HasPrefix(e.Name, "__cudaRegisterLinkedBinary") {
			s.links = append(s.links, e.Name)
		}
	}
	seen := map[uint64]bool{}
	eachKernel(f, func(b *gpufile.FatBinary, r hostcode.Registration) {
		if symbol, ok := weak[r.Host]; ok && !seen[r.Host] {
			seen[r.Host] = true
			preemptible := f.Type == gpufile.Library && f.Host.Preemptible(r.Host)
			s.addKernel(b, &kernel{symbol: symbol, name: r.Name, linkage: format.Weak, preemptible: preemptible})
		}
	})
}

func describeKernels(kernels map[string]*kernel, images []*device.Image) {
	for _, image := range images {
		for i := 0; i < len(image.Symbols) && len(kernels) > 0; i++ {
			s := &image.Symbols[i]
			if k := kernels[s.Name]; k != nil && s.Kind == entity.Kernel {
				b := body{target: image.Target, params: s.Params}
				if image.Standalone {
					b.code = s.Digest
				}
				k.bodies = append(k.bodies, b)
			}
		}
	}
}

// likeness is how far two kernels of one name are known to agree.
type likeness int

const (
	otherParams likeness = iota
	otherCode
	otherTargets
	// uncertain kernels refer to other things in their images, or could not be read.
	uncertain
	identical
)

// compare also returns the difference in words, if it knows of one.
func (k *kernel) compare(other *kernel) (likeness, string) {
	if len(k.bodies) == 0 || len(other.bodies) == 0 {
		return uncertain, ""
	}
	if a, b := k.bodies[0].params, other.bodies[0].params; a != nil && b != nil && !entity.SameParams(a, b) {
		return otherParams, "their parameters differ: " + entity.FormatParams(a) + " and " + entity.FormatParams(b)
	}
	result := identical
	code := map[string]uint64{}
	for _, b := range other.bodies {
		code[b.target] = b.code
	}
	for _, b := range k.bodies {
		switch theirs := code[b.target]; {
		case b.code != 0 && theirs != 0 && b.code != theirs:
			return otherCode, "their code for " + b.target + " differs"
		// PTX numbers its labels through the module, and comes with machine code that does not.
		case (b.code == 0 || theirs == 0) && (!strings.HasPrefix(b.target, "compute_") || len(k.bodies) == 1):
			result = uncertain
		}
	}
	if a, b := k.targets(), other.targets(); a != b {
		return otherTargets, "their targets differ: " + a + " and " + b
	}
	return result, ""
}

func (k *kernel) targets() string {
	var targets []string
	for _, b := range k.bodies {
		targets = append(targets, b.target)
	}
	slices.SortFunc(targets, gpu.Compare)
	return "(" + strings.Join(slices.Compact(targets), ", ") + ")"
}
