package gpufile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/model/mangle"
)

// LinkInputsOf returns no inputs for a fat binary that is not the result of a device link.
func (f *File) LinkInputsOf(b *FatBinary) (inputs gpu.LinkInputs) {
	if b.Role != Registered || !slices.ContainsFunc(b.Registrations, func(r hostcode.Registration) bool { return r.Input != nil }) {
		return inputs
	}
	// An input with only device functions has no registration to show which link it went into, so all of the file's count.
	for _, input := range f.FatBinaries {
		if input.Role == LinkInput {
			inputs.Add(input.statedImages())
		}
	}
	return inputs
}

// statedImages returns what the container says of each image. Nothing is decompressed.
func (b *FatBinary) statedImages() (images []gpu.Image) {
	for _, part := range b.Parts {
		code := gpu.Code{Target: part.Target, PTX: part.PTX, Zstd: part.Codec == format.Zstd}
		images = append(images, gpu.Image{Code: code, Size: cmp.Or(part.Size, uint64(len(part.Data)))})
	}
	return images
}

// ObjectLinks finds the inputs of a device link whose result is still an object, such as cmake_device_link.o in a static library.
// The inputs are then objects too. Each calls a function that the result defines for it.
type ObjectLinks struct {
	// inputs has the relocatable fat binaries that call each function. Several builds in one folder may share a function.
	inputs map[string][]objectInput
}

// objectInput is a relocatable fat binary, and the archive or package in which it was met.
type objectInput struct {
	images    []gpu.Image
	inPackage string
}

// FindInputs returns the inputs of a device link, and whether all of them were met. If not, it returns none.
type FindInputs func() (inputs gpu.LinkInputs, areComplete bool)

// Add records a file's relocatable code. If the file is the result of a device link, it returns a function to call
// once all files have been added. Otherwise it returns nil.
func (o *ObjectLinks) Add(f *File) FindInputs {
	if f.Type != Object || f.Host == nil {
		return nil
	}
	if o.inputs == nil {
		o.inputs = map[string][]objectInput{}
	}
	for _, b := range f.FatBinaries {
		if b.Role == Unlinked {
			call := strings.Clone(b.Awaits)
			o.inputs[call] = append(o.inputs[call], objectInput{b.statedImages(), f.Package})
		}
	}
	var calls []string
	for _, s := range f.Host.Symbols {
		if s.Section > 0 && strings.HasPrefix(s.Name, mangle.LinkedBinaryPrefix) {
			calls = append(calls, strings.Clone(s.Name))
		}
	}
	if calls == nil || len(f.FatBinaries) != 1 {
		return nil
	}
	inPackage := f.Package
	return func() (gpu.LinkInputs, bool) { return o.inputsOf(calls, inPackage) }
}

// inputsOf prefers the inputs in the result's own archive. CMake's device link also takes those of the libraries that a target uses.
func (o *ObjectLinks) inputsOf(calls []string, inPackage string) (inputs gpu.LinkInputs, areComplete bool) {
	for _, call := range calls {
		found := slices.DeleteFunc(slices.Clone(o.inputs[call]), func(input objectInput) bool { return input.inPackage != inPackage })
		// The toolkit's libcudadevrt.a joins at the host's link, with code for all of the toolkit's GPUs.
		if len(found) == 0 && strings.Contains(call, "_cuda_device_runtime_") {
			continue
		}
		if len(found) == 0 {
			found = o.inputs[call]
		}
		if len(found) == 0 {
			return gpu.LinkInputs{}, false
		}
		for _, input := range found {
			inputs.Add(input.images)
		}
	}
	return inputs, true
}
