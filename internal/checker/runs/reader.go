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
	// keepsLinked also keeps the programs and libraries on disk that have no GPU code, since they may load some.
	keepsLinked bool

	unreadable []*filewalk.Error
	// libraries holds the paths of those on disk that were read: as each was found, and its real one.
	libraries []string
	// count is the number of files that have been added.
	count int
	batch
}

// batch is the files that have been added since the last call of finish.
type batch struct {
	files []*file
	sets  map[string]*file
	links gpufile.ObjectLinks[unit]
	// linkResults are the objects that hold the result of a device link.
	linkResults []linkResult
}

type linkResult struct {
	*unit
	findInputs gpufile.FindInputs[unit]
}

// read returns the files with GPU code, and those that were named. A set of code objects is one file.
func (r *reader) read(paths []string, input filewalk.Options) []*file {
	r.unreadable = append(r.unreadable, gpufile.WalkWith(paths, input, r.add)...)
	return r.finish()
}

func (r *reader) add(f *gpufile.File) error {
	if r.sets == nil {
		r.sets = map[string]*file{}
	}
	r.loader.compat.add(&f.File)
	if f.Package == "" && f.Type == gpufile.Library {
		r.libraries = append(r.libraries, f.Place(), f.Path)
	}
	read, err := r.readFile(f)
	r.count++
	if findInputs := r.links.Add(f, read.unitOf); findInputs != nil && len(read.units) > 0 {
		r.linkResults = append(r.linkResults, linkResult{&read.units[0], findInputs})
	}
	isLinked := f.Package == "" && (f.Type == gpufile.Library || f.Type == gpufile.Executable)
	isKept := read.hasCode() || !f.Found && !f.Member || r.keepsLinked && isLinked
	if err != nil || !isKept {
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
	for _, result := range r.linkResults {
		inputs, units, areComplete := result.findInputs()
		result.kind, result.Inputs, result.inputUnits, result.lacksInputs = DeviceLink, inputs, units, !areComplete
		for _, input := range units {
			input.LinkedInto = append(input.LinkedInto, result.FatBinary)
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
