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
// The inputs are then objects too. Each calls a function that the result defines for it. Unit is the caller's summary of a fat binary.
type ObjectLinks[Unit any] struct {
	// inputs has the relocatable fat binaries that call each function. All builds of one source file share a function.
	inputs map[string][]objectInput[Unit]
}

// objectInput is a relocatable fat binary.
type objectInput[Unit any] struct {
	images []gpu.Image
	// place is that of its object, as File.Place gives it.
	place string
	// unit is nil if the caller keeps none.
	unit *Unit
}

// FindInputs returns the inputs of a device link and their units, and whether all of them were met. If not, it returns none.
type FindInputs[Unit any] func() (inputs gpu.LinkInputs, units []*Unit, areComplete bool)

// Add records a file's relocatable code. unitOf takes the index of a fat binary, and may return nil.
// If the file is the result of a device link, Add returns a function to call once all files have been added. Otherwise it returns nil.
func (o *ObjectLinks[Unit]) Add(f *File, unitOf func(int) *Unit) FindInputs[Unit] {
	if f.Type != Object || f.Host == nil {
		return nil
	}
	if o.inputs == nil {
		o.inputs = map[string][]objectInput[Unit]{}
	}
	place := f.Place()
	for i, b := range f.FatBinaries {
		if b.Role == Unlinked {
			call := strings.Clone(b.Awaits)
			o.inputs[call] = append(o.inputs[call], objectInput[Unit]{b.statedImages(), place, unitOf(i)})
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
	return func() (gpu.LinkInputs, []*Unit, bool) { return o.inputsOf(calls, place) }
}

// inputsOf takes, of the objects that call each function, those that lie nearest to the result: in its own archive, or in its own
// build directory. They may be in another archive, since CMake's device link also takes the libraries that a target uses.
func (o *ObjectLinks[Unit]) inputsOf(calls []string, place string) (inputs gpu.LinkInputs, units []*Unit, areComplete bool) {
	for _, call := range calls {
		nearest := 0
		for _, input := range o.inputs[call] {
			nearest = max(nearest, sharedFolders(place, input.place))
		}
		// The toolkit's libcudadevrt.a joins at the host's link, with code for all of the toolkit's GPUs.
		if strings.Contains(call, "_cuda_device_runtime_") && nearest < strings.Count(place, "/") {
			continue
		}
		if len(o.inputs[call]) == 0 {
			return gpu.LinkInputs{}, nil, false
		}
		for _, input := range o.inputs[call] {
			if sharedFolders(place, input.place) < nearest {
				continue
			}
			inputs.Add(input.images)
			if input.unit != nil {
				units = append(units, input.unit)
			}
		}
	}
	return inputs, units, true
}

// sharedFolders counts the directories at the start of two paths that are the same.
func sharedFolders(a, b string) int {
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	return strings.Count(a[:shared], "/")
}
