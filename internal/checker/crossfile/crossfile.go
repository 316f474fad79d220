// Package crossfile extracts from a binary what model/program needs to compare it with other files: its kernels, its variables,
// and the host symbols that lead to them.
package crossfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/bitcode"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/model/mangle"
	"github.com/twincc/twincc/internal/model/program"
)

// Reader builds the description of one file. NewReader reads the host code and decides which kernels may clash with those of other
// files. Look then examines only those kernels in the images.
type Reader struct {
	in      *gpufile.File
	out     *program.File
	modules map[*gpufile.FatBinary]*module
	// stubs finds a kernel by each host address that stands for it.
	stubs   map[uint64]stub
	origins *origins
	// weak holds the exported weak functions, by address. helpers holds those of them that turn out to use a kernel or a device
	// variable.
	weak    map[uint64]*elffile.Symbol
	helpers map[uint64]*program.Helper
}

// stub is a registration of a kernel.
type stub struct {
	in   *module
	name string
}

// Scope says what a file is to be compared with.
type Scope struct {
	// Alone is set if there is no other file.
	Alone bool
	// HasInputs is set if the file's objects are available. They are then checked too, if the linked file could conceal a clash.
	HasInputs bool
	// Shares, if set, says which exported symbols another file has too. Otherwise any may be.
	Shares func(symbol string) bool
}

// NewReader reads the host's side.
func NewReader(f *gpufile.File, scope Scope) *Reader {
	r := &Reader{
		in: f, out: &program.File{Name: f.Name, Kind: program.Kind(f.Type), Member: f.Member, Found: f.Found},
		modules: map[*gpufile.FatBinary]*module{}, stubs: map[uint64]stub{}, origins: &origins{file: f},
		weak: map[uint64]*elffile.Symbol{}, helpers: map[uint64]*program.Helper{},
	}
	if f.Host == nil || scope.Alone && f.Type == gpufile.Object {
		return r
	}
	for _, b := range f.FatBinaries {
		if (b.Language == format.CUDA || b.Language == format.HIP) && b.Role != gpufile.Loose && b.Role != gpufile.LinkInput {
			r.modules[b] = &module{code: b, private: map[string]bool{}, copied: map[string]bool{}, hasOthers: !scope.Alone || len(f.FatBinaries) > 1}
		}
		if b.Role == gpufile.Registered && len(b.Parts) > 0 && (scope.HasInputs || f.Member) {
			r.out.Code = append(r.out.Code, format.Digest(b.Parts[0].Data))
		}
	}
	if f.Type == gpufile.Object {
		r.readObject()
	} else {
		r.readLinked()
	}
	if scope.HasInputs {
		r.readRepeatedNames()
		r.out.UnitIDs = f.UnitIDs()
	}
	if (!scope.Alone || scope.HasInputs) && f.Host.File.Section(".debug_info") != nil {
		r.readStubSymbols()
	}
	r.findCopiedVariables(scope)
	if !scope.Alone && len(r.modules) > 0 {
		r.readExports(scope.Shares)
	}
	r.readLambdas(scope)
	return r
}

func (r *Reader) eachKernel(visit func(*module, hostcode.Registration)) {
	for _, b := range r.in.FatBinaries {
		for _, registered := range b.Registrations {
			if m := r.modules[b]; m != nil && registered.Kind == entity.Kernel {
				visit(m, registered)
			}
		}
	}
}

func (r *Reader) readObject() {
	r.out.Content, r.out.UnitIDs = format.Digest(r.in.Data), r.in.UnitIDs()
	r.eachKernel(func(m *module, registered hostcode.Registration) {
		r.stubs[registered.Host] = stub{m, registered.Name}
		switch symbols := r.in.Host.SymbolsAt(registered.Host); {
		case len(symbols) == 0:
		case symbols[0].Linkage() != format.Local:
			k := m.kernel(registered.Name)
			k.Stub, k.Binding = symbols[0].Name, binding(symbols[0].Linkage())
		case m.code.Role == gpufile.Unlinked && mangle.UnitIDOf(registered.Name) != "":
			k := m.kernel(registered.Name)
			k.Stub, k.Binding = registered.Name, program.Static
		}
	})
}

func binding(linkage format.Linkage) program.Binding {
	if linkage == format.Strong {
		return program.Strong
	}
	return program.Weak
}

// readLinked finds the stubs in a program or library that are registered more than once. That happens when several objects defined
// one stub: the linker keeps one copy, and each object registers it.
func (r *Reader) readLinked() {
	r.out.Soname, r.out.Needed, r.out.Links = r.in.Host.File.Soname(), r.in.Host.File.Needed(), r.deviceLinks()
	r.eachKernel(func(m *module, registered hostcode.Registration) {
		first, taken := r.stubs[registered.Host]
		switch {
		case !taken:
			r.stubs[registered.Host] = stub{m, registered.Name}
		case registered.Host == 0 || mangle.IsInternal(registered.Name):
		case first.in == m && first.name == registered.Name:
			m.deviceLinked = append(m.deviceLinked, first.name)
		case first.name == registered.Name || r.in.IsOneWeakSymbol(registered.Host):
			k := first.in.kernel(first.name)
			k.Stub = cmp.Or(k.Stub, fmt.Sprintf("%#x", registered.Host))
			m.kernel(registered.Name).Stub = k.Stub
		}
	})
	// Clang registers relocatable code in a loop over a table, and only the table shows a kernel twice. It has been read without error before.
	entries, _ := hostcode.NewTables(r.in.Host).Entries()
	listed := map[uint64]bool{}
	for _, entry := range slices.Concat(entries[format.CUDA], entries[format.HIP]) {
		if registered, ok := r.stubs[entry.Host]; ok && listed[entry.Host] {
			registered.in.deviceLinked, r.out.HidesInputs = append(registered.in.deviceLinked, registered.name), true
		}
		listed[entry.Host] = true
	}
}

// deviceLinks returns the functions that the file's device link exports, one for each object that went into it.
func (r *Reader) deviceLinks() (links []program.Export) {
	// The link stub refers to each object's wrapper. If that is undefined, the object and its call are in another file.
	elsewhere := map[string]bool{}
	for i := range r.in.Host.Exports {
		if s := &r.in.Host.Exports[i]; s.Section == 0 {
			if id, ok := mangle.UnitIDOfMarker(s.Name); ok {
				elsewhere[id] = true
			}
		}
	}
	for i := range r.in.Host.Exports {
		s := &r.in.Host.Exports[i]
		if id, ok := strings.CutPrefix(s.Name, mangle.LinkedBinaryPrefix); ok && s.Section > 0 {
			link := r.export(s)
			link.Replaceable = link.Replaceable || elsewhere[id]
			links = append(links, link)
		}
	}
	return links
}

// readRepeatedNames looks for names that are registered more than once. The link may have merged their definitions, which only its
// objects can show.
func (r *Reader) readRepeatedNames() {
	type twin struct {
		in *gpufile.FatBinary
		hostcode.Registration
	}
	isStripped := r.in.Host.File.Section(".symtab") == nil
	firsts := map[string]twin{}
	for _, b := range r.in.FatBinaries {
		hides := b.Language == format.SYCL || b.Role == gpufile.LinkInput || b.Role == gpufile.Unlinked
		for _, registered := range b.Registrations {
			key := registered.Name
			if isFileLocal(key) {
				key, _ = mangle.Stable(key)
			}
			switch first, met := firsts[key]; {
			case !met:
				firsts[key] = twin{b, registered}
			// A device link has kept one of the two, or they are lambdas that only the stripped local symbols could tell apart.
			case first.in == b, isStripped && mangle.HasLambdaWrapper(key):
				hides = true
			case registered.Kind == entity.Variable:
				hides = hides || registered.Size > 1
			case first.Host != registered.Host && r.modules[b] != nil && r.modules[first.in] != nil:
				r.modules[first.in].kernel(first.Name)
				r.modules[b].kernel(registered.Name)
			}
		}
		r.out.HidesInputs = r.out.HidesInputs || hides
	}
}

// Look returns the function for Inspect on one fat binary.
func (r *Reader) Look(b *gpufile.FatBinary) func(*device.Image, []byte) {
	if m := r.modules[b]; m != nil {
		return m.look
	}
	return func(*device.Image, []byte) {}
}

// File returns the description, once all images have been passed to Look. It holds no reference to the file's data.
func (r *Reader) File() (*program.File, error) {
	if r.in.Host == nil {
		return r.out, nil
	}
	var shadows []shadow
	for _, b := range r.in.FatBinaries {
		if m := r.modules[b]; m != nil {
			shadows = append(shadows, m.finish(r.out, r.origins, len(r.weak) > 0)...)
		}
		r.addRelocatable(b)
		if err := r.addSYCL(b); err != nil {
			return nil, err
		}
	}
	r.describeShadows(shadows)
	r.markIdle()
	return r.out, nil
}

func (r *Reader) addRelocatable(b *gpufile.FatBinary) {
	start := func(b *gpufile.FatBinary) program.Relocatable {
		code := program.Relocatable{Origin: r.origins.of(b), Language: b.Language.Title()}
		for _, part := range b.Parts {
			code.Targets = append(code.Targets, part.Target)
		}
		code.Targets = gpu.Distinct(slices.DeleteFunc(code.Targets, func(target string) bool { return gpu.VendorOf(target) == "" }))
		return code
	}
	if b.Role == gpufile.Unlinked {
		code := start(b)
		code.Unlinked, code.Awaits = r.in.Type != gpufile.Object, b.Awaits
		for _, registered := range b.Registrations {
			code.Names = append(code.Names, registered.Name)
		}
		if code.Unlinked && len(b.Registrations) > 0 {
			code.Sample = strings.TrimSpace(string(b.Registrations[0].Kind) + " " + mangle.Readable(code.Names[0]))
		}
		r.out.Relocatable = append(r.out.Relocatable, code)
		return
	}
	// nvcc leaves the inputs of a device link in the file.
	index := map[*gpufile.FatBinary]int{}
	for _, registered := range b.Registrations {
		input := b.Inputs[registered.Input]
		if input == nil {
			continue
		}
		if _, met := index[input]; !met {
			index[input] = len(r.out.Relocatable)
			r.out.Relocatable = append(r.out.Relocatable, start(input))
		}
		code := &r.out.Relocatable[index[input]]
		code.Names = append(code.Names, registered.Name)
	}
}

func (r *Reader) addSYCL(b *gpufile.FatBinary) error {
	// An object that is checked alone has no Content.
	if b.Language != format.SYCL || r.out.Content == 0 {
		return nil
	}
	for _, part := range b.Parts {
		if !bitcode.Is(part.Data) {
			continue
		}
		code, err := bitcode.Parse(part.Data)
		if err != nil {
			return fmt.Errorf("image for %s: %w", part.Target, err)
		}
		for _, registered := range b.Registrations {
			if f, ok := code.Functions[registered.Name]; ok {
				r.out.SYCLKernels = append(r.out.SYCLKernels, program.SYCLKernel{
					Name: registered.Name, Target: part.Target, Code: f.Digest, Options: code.Options, Calls: f.Calls, Unoptimized: code.Unoptimized,
				})
			}
		}
	}
	return nil
}
