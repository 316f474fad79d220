package gpufile

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/checker/hostcode/cpu"
	"github.com/twincc/twincc/internal/checker/hostcode/memory"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/bundle"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/format/kpack"
	"github.com/twincc/twincc/internal/format/origin"
	"github.com/twincc/twincc/internal/format/pefile"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
)

const (
	offloadSection = ".llvm.offloading"
	// syclNames is where Intel's compiler lists an object's device symbols. It survives linking.
	syclNames = ".tgtsym"
)

// sectionLanguage tells which sections hold fat binaries back to back.
func sectionLanguage(name string) format.Language {
	switch name {
	case ".nv_fatbin", "__nv_relfatbin":
		return format.CUDA
	case ".hip_fatbin":
		return format.HIP
	}
	return ""
}

func mentionsRuntime(names []byte) bool {
	return slices.ContainsFunc([]string{"RegisterFatBinary", mangle.LinkedBinaryPrefix, "__device_stub_", "__tgt_register_lib", "__sycl_register_lib", ".offloading.entry"},
		func(name string) bool { return containsName(names, name) })
}

// containsName is bytes.Contains for a table of names. That search stops at each occurrence of the first byte,
// and underscores are everywhere, so this one starts from a rarer byte.
func containsName(names []byte, name string) bool {
	rare := max(0, strings.IndexAny(name, "Bbgy."))
	for at := rare; at < len(names); at++ {
		skip := bytes.Index(names[at:], []byte(name[rare:]))
		if skip < 0 {
			break
		}
		at += skip
		if bytes.HasPrefix(names[at-rare:], []byte(name)) {
			return true
		}
	}
	return false
}

// mayHaveGPUCode is a quick test of section and symbol names. It saves interpreting the constructors of the many files with no GPU
// code.
func mayHaveGPUCode(e *elffile.File) bool {
	room := len(e.Data)
	for _, s := range e.Sections {
		if sectionLanguage(s.Name) != "" || hostcode.HoldsWrappers(s.Name) || strings.Contains(s.Name, "offload") ||
			bundle.IsSection(s.Name) || s.Name == syclNames {
			return true
		}
		if s.Type == elf.SHT_STRTAB {
			room -= len(s.Data)
			if room >= 0 && mentionsRuntime(s.Data) {
				return true
			}
		}
	}
	// With no section headers and a static runtime, only the code can tell.
	return len(e.Segments) > 0 && e.Type != elf.ET_REL && e.Section(".text") == nil
}

// isGCCBytecode recognizes an object that holds GPU code only as input to gcc's link-time optimizer.
func isGCCBytecode(e *elffile.File) bool {
	i := slices.IndexFunc(e.Sections, func(s elffile.Section) bool { return strings.HasPrefix(s.Name, ".gnu.lto_.symtab") })
	return i >= 0 && e.Section(".nvFatBinSegment") == nil && mentionsRuntime(e.Sections[i].Data)
}

// cannotRead handles a host file in a format that twincc does not read. Within a directory or an archive, the file is skipped
// unless it mentions a GPU runtime.
func (f *File) cannotRead(what string) error {
	f.Type = Object
	if (f.Member || f.Found) && !mentionsRuntime(f.Data) && !bytes.Contains(f.Data, []byte("_fatbin")) {
		return nil
	}
	return &filewalk.OpaqueError{What: what}
}

func (f *File) readELF() error {
	e, err := elffile.Parse(f.Data)
	if errors.Is(err, elffile.ErrUnsupported) {
		return f.cannotRead("ELF that is 32-bit or big-endian")
	}
	if err != nil {
		return err
	}
	return f.readHost(e, memory.Load)
}

func (f *File) readWindows() error {
	switch pefile.KindOf(f.Data) {
	case pefile.ImportRecord:
		f.Type = Object
		return nil
	case pefile.Bytecode:
		return f.cannotRead("bytecode for MSVC's link-time optimizer")
	}
	p, err := pefile.Parse(f.Data)
	if err != nil {
		return err
	}
	if last := len(p.Sections) - 1; last >= 0 && p.Sections[last].Name == "" && p.Sections[last].Flags == 0 {
		return zerosIn(sectionTable)
	}
	err = f.readHost(memory.WindowsHeaders(p), func(headers *elffile.File) (*memory.Image, error) { return memory.LoadWindows(p, headers) })
	const mostPadding = 1 << 20
	isCompiled := slices.ContainsFunc(f.FatBinaries, func(b *FatBinary) bool { return b.Role != Embedded })
	if err == nil && !isCompiled && p.IsImage && p.Appended() > mostPadding {
		return &filewalk.OpaqueError{What: "a program with other data at its end, as an installer is"}
	}
	return err
}

func (f *File) readHost(e *elffile.File, load func(*elffile.File) (*memory.Image, error)) error {
	switch {
	case e.Type == elf.ET_REL:
		f.Type = Object
	case e.IsLibrary():
		f.Type = Library
	default:
		f.Type = Executable
	}
	if isGCCBytecode(e) {
		f.HostUnread = Bitcode
		return nil
	}
	if err := checkFilled(e); err != nil || e.IsDebugFile() {
		return err
	}
	// Following the constructors takes one processor, so the others search the data meanwhile.
	// The sections are chosen first, because loading an object changes their headers.
	sections := dataSections(e)
	err := blob.Each(2, func(task int) error {
		switch {
		case task == 1:
			return findAllSignatures(sections)
		case mayHaveGPUCode(e):
			return f.readRegistered(e, load)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return f.readEmbedded(sections)
}

// readRegistered reads the code that compilers put into a file, and the host's registrations for it.
func (f *File) readRegistered(e *elffile.File, load func(*elffile.File) (*memory.Image, error)) error {
	image, err := load(e)
	if err != nil {
		return err
	}
	r := hostReader{
		File: f, image: image, quota: format.NewQuota(f.Data),
		byAddr: map[uint64]*FatBinary{}, pools: map[format.Language]*FatBinary{}, references: map[uint64]*kpack.Reference{},
	}
	if !cpu.Supports(e.Machine) {
		err = r.readSections(nil)
		if len(f.FatBinaries) > 0 {
			f.HostUnread = UnsupportedHost
		}
		return err
	}
	f.Host = image
	return r.read()
}

// hostReader joins what the sections hold with what the constructors register.
type hostReader struct {
	*File
	image  *memory.Image
	byAddr map[uint64]*FatBinary
	// pools has one fat binary for each language, which collects the relocatable code that no wrapper points to.
	pools map[format.Language]*FatBinary
	quota *format.Quota
	// references are those to kpack archives, by address.
	references map[uint64]*kpack.Reference
}

func (r *hostReader) read() error {
	traced := hostcode.Recover(r.image)
	r.Lost = traced.Lost
	if r.Lost > 0 || traced.Incomplete {
		r.HostUnread = NotRecovered
	}
	tables := hostcode.NewTables(r.image)
	described := map[format.Language]bool{}
	for _, d := range traced.Descriptors {
		programs, err := tables.Programs(d)
		if err != nil {
			return err
		}
		described[d.Language] = true
		for _, p := range programs {
			r.add(&FatBinary{Language: d.Language, Role: Registered, Parts: p.Parts, Registrations: p.Registrations, addr: p.Addr})
		}
	}
	if err := r.readSections(described); err != nil {
		return err
	}
	inputs := map[*hostcode.Module]*FatBinary{}
	for _, m := range traced.Modules {
		b, err := r.attach(m)
		if err != nil {
			return err
		}
		inputs[m], b.Inputs = b, inputs
	}
	entries, err := tables.Entries()
	r.attachEntries(entries)
	if names := r.image.File.Section(syclNames); names != nil && !described[format.SYCL] {
		r.attachEntries(map[format.Language][]hostcode.Registration{format.SYCL: syclKernels(names.Data)})
	}
	slices.SortStableFunc(r.FatBinaries, func(a, b *FatBinary) int { return cmp.Compare(a.addr, b.addr) })
	return err
}

func (r *hostReader) add(b *FatBinary) *FatBinary {
	r.FatBinaries = append(r.FatBinaries, b)
	return b
}

func (r *hostReader) pool(language format.Language) *FatBinary {
	if r.pools[language] == nil {
		r.pools[language] = r.add(&FatBinary{Language: language, Role: Unlinked})
	}
	return r.pools[language]
}

// readSections finds the device code in sections. If described is not empty, OpenMP or SYCL descriptors have already led to the
// images in loaded sections, which are then skipped.
func (r *hostReader) readSections(described map[format.Language]bool) error {
	for i := range r.image.File.Sections {
		s := &r.image.File.Sections[i]
		if err := r.readSection(s, described); err != nil {
			return fmt.Errorf("section %s: %w", s.Name, err)
		}
	}
	inSections := slices.DeleteFunc(slices.Clone(r.FatBinaries), func(b *FatBinary) bool { return r.byAddr[b.addr] != b })
	images := make([][]format.Part, len(inSections))
	for i, b := range inSections {
		images[i] = b.Parts
	}
	for i, targets := range origin.Read(r.image.File, images) {
		inSections[i].FormerTargets = targets
	}
	return nil
}

func (r *hostReader) readSection(s *elffile.Section, described map[format.Language]bool) error {
	language := sectionLanguage(s.Name)
	isBundled := bundle.IsSection(s.Name)
	if language == "" && !isBundled && s.Name != offloadSection {
		return nil
	}
	// The tool that moves code to a kpack archive may leave fragments of it in the section.
	if language == format.HIP && r.image.File.Section(".rocm_kpack_ref") != nil {
		return nil
	}
	if err := r.quota.Spend(8 * len(s.Data)); err != nil {
		return err
	}
	addPart := func(part format.Part) {
		if s.Flags&elf.SHF_ALLOC == 0 || len(described) == 0 {
			pool := r.pool(part.Language)
			pool.Parts = append(pool.Parts, part)
		}
	}
	if isBundled {
		if part, ok := bundle.ParseSection(s.Name, s.Data); ok {
			addPart(part)
		}
		return nil
	}
	found, err := split(s.Data, s.Addr, false)
	for _, b := range found {
		b.Language = language
		if language != "" {
			r.byAddr[b.addr] = r.add(b)
			continue
		}
		for _, part := range b.Parts {
			addPart(part)
		}
	}
	return err
}

// attach gives a wrapper's registrations to the code that it points to.
func (r *hostReader) attach(m *hostcode.Module) (*FatBinary, error) {
	b, err := r.codeOf(m)
	if err != nil {
		return nil, fmt.Errorf("the fat binary at address %#x: %w", m.Container, err)
	}
	b.Language, b.Registrations = m.Language, append(b.Registrations, m.Registrations...)
	switch {
	case b.Role != Loose:
	case m.Awaits != "":
		b.Role, b.Awaits = Unlinked, m.Awaits
	case m.IsLinkInput:
		b.Role = LinkInput
	case m.Reached:
		b.Role = Registered
	}
	// Every program that nvcc links has a wrapper for the device link, used or not.
	if !m.Reached && !m.DeviceLinked {
		r.HostUnread = NotRecovered
	}
	return b, nil
}

func (r *hostReader) codeOf(m *hostcode.Module) (*FatBinary, error) {
	if m.External {
		return r.add(&FatBinary{Role: External, addr: m.Container, packed: r.packed(m)}), nil
	}
	if b := r.byAddr[m.Container]; b != nil {
		return b, nil
	}
	data := r.image.Bytes(m.Container)
	if m.Container == 0 || len(data) == 0 {
		b := r.pool(m.Language)
		b.Awaits = r.image.Import(m.Container)
		return b, nil
	}
	if !device.IsContainer(data) && device.Sniff(data) == format.Unknown {
		return nil, fmt.Errorf("it starts with % x, which is no known format", data[:min(len(data), 4)])
	}
	parts, length, err := device.Split(data)
	if err == nil {
		err = r.quota.Spend(int(length))
	}
	return r.add(&FatBinary{Parts: parts, addr: m.Container}), err
}

// packed returns where a wrapper's code is in a kpack archive. It returns nil if the reference cannot be read, and the code then
// counts as unverified.
func (r *hostReader) packed(m *hostcode.Module) *packedCode {
	reference, known := r.references[m.Container]
	if !known {
		reference, _ = kpack.ParseReference(r.image.Bytes(m.Container))
		r.references[m.Container] = reference
	}
	if reference == nil {
		return nil
	}
	return &packedCode{reference, m.Index}
}

// attachEntries adds the entries of LLVM's offloading tables that no constructor registered. That is usual in relocatable code,
// where the device link adds the constructor.
func (r *hostReader) attachEntries(entries map[format.Language][]hostcode.Registration) {
	for _, language := range slices.Sorted(maps.Keys(entries)) {
		owners := map[string]*FatBinary{}
		for _, b := range r.FatBinaries {
			for _, reg := range b.Registrations {
				if b.Language == language {
					owners[reg.Name] = b
				}
			}
		}
		for _, entry := range entries[language] {
			switch {
			case owners[entry.Name] != nil:
			case entry.Managed && len(owners) > 0 && r.Type != Object:
				// The loop that clang 19 links in passes over managed variables.
			case r.Type != Object && r.HostUnread != "":
				r.Lost++
			default:
				pool := r.pool(language)
				pool.Registrations = append(pool.Registrations, entry)
			}
		}
	}
}

// syclKernels returns the kernels that the device link will make entries for. Each is listed once for each target.
func syclKernels(list []byte) []hostcode.Registration {
	var kernels []hostcode.Registration
	seen := map[string]bool{}
	for entry := range strings.SplitSeq(string(list), "\x00") {
		triple, name, _ := strings.Cut(entry, ".")
		if strings.HasPrefix(triple, "sycl-") && mangle.IsTypeName(name) && !seen[name] {
			seen[name] = true
			kernels = append(kernels, hostcode.Registration{Kind: entity.Kernel, Name: name})
		}
	}
	return kernels
}

// IsForX86 reports whether the file has host code for x86-64.
func (f *File) IsForX86() bool {
	return f.Host != nil && f.Host.File.Machine == elf.EM_X86_64
}
