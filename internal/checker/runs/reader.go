package runs

import (
	"path"
	"slices"

	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/model/gpu"
)

// reader turns paths into the summaries of their files.
type reader struct {
	loader *loader
	// isOpen is set if no GPUs were named, so that any of a file's own may join the table.
	isOpen bool
	// ignoresKernels is Options.IgnoreKernels.
	ignoresKernels bool

	unreadable []*filewalk.Error
	// libraries holds the base names of those on disk that were read.
	libraries []string
	// count is the number of files that have been added.
	count int
	batch
}

// batch is the files that have been added since the last call of finish.
type batch struct {
	files []*file
	sets  map[string]*file
	links gpufile.ObjectLinks
	// linkResults are the objects that hold the result of a device link.
	linkResults map[*file]gpufile.FindInputs
}

// read returns the files with GPU code, and those that were named. A set of code objects is one file.
func (r *reader) read(paths []string, input filewalk.Options) []*file {
	r.unreadable = append(r.unreadable, gpufile.WalkWith(paths, input, r.add)...)
	return r.finish()
}

func (r *reader) add(f *gpufile.File) error {
	if r.sets == nil {
		r.sets, r.linkResults = map[string]*file{}, map[*file]gpufile.FindInputs{}
	}
	r.loader.compat.add(&f.File)
	if f.Package == "" && f.Type == gpufile.Library {
		r.libraries = append(r.libraries, path.Base(f.Place()))
	}
	read, err := r.readFile(f)
	r.count++
	if inputs := r.links.Add(f); inputs != nil {
		r.linkResults[read] = inputs
	}
	if err != nil || !read.hasCode() && (f.Found || f.Member) {
		return err
	}
	set := f.Set(read.targets())
	if first := r.sets[set]; first != nil {
		first.join(read)
		return nil
	}
	if set != "" {
		r.sets[set] = read
	}
	r.files = append(r.files, read)
	return nil
}

// finish gives each device link its inputs, and returns the files of the batch.
func (r *reader) finish() []*file {
	for result, findInputs := range r.linkResults {
		for i := range result.units {
			inputs, areComplete := findInputs()
			u := &result.units[i]
			u.kind, u.Inputs, u.lacksInputs = DeviceLink, inputs, !areComplete
		}
	}
	files := r.files
	r.batch = batch{}
	return withoutRuntimes(files)
}

// withoutRuntimes drops the copies of a vendor's runtime that were found beside other GPU code, as in /opt/rocm or a wheel of
// PyTorch. A runtime has small kernels for every GPU, which would make any package seem to run partly on all of them.
func withoutRuntimes(files []*file) []*file {
	others := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return f.Found && isRuntime(path.Base(f.Place())) })
	if slices.ContainsFunc(others, (*file).hasCode) {
		return others
	}
	return files
}

// loaded returns the targets of the images that show what the GPUs would load of a fat binary.
func (r *reader) loaded(b gpu.FatBinary) (targets []string) {
	devices := r.loader.devices
	if r.isOpen {
		devices = slices.Concat(devices, gpu.OwnDevices(b.Targets...))
	}
	for _, device := range devices {
		if loaded := r.loader.Load(device, b); loaded.Way != gpu.Never {
			targets = append(targets, loaded.KernelsOf())
		}
	}
	return targets
}
