package compare

import (
	"slices"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/gpu"
)

// reach records a library's fat binaries, to work out which kernels each GPU can run, in which way, and from which driver.
type reach struct {
	units []*unit
	// loose is the code among which a program chooses by itself. It counts as one unit.
	loose *unit
}

// unit is a fat binary, of which a GPU loads the images for one target.
type unit struct {
	// FatBinary has no images if it does not decide the oldest driver: see gpufile.File.Deciding.
	gpu.FatBinary
	// kernels gives the body of each kernel, by target and stable name.
	kernels map[string]map[string]kernel
	// inputsOf is set for the result of a device link in a linked file. It gives the input that defines each registered kernel.
	inputsOf map[string]*unit
}

type kernel struct {
	spelled string
	body    format.Body
	// mayBeUnused is set for a kernel that is in a device link's input, and not in its result.
	mayBeUnused bool
}

func newUnit(names *names, fat *gpufile.FatBinary, images []*device.Image) (*unit, gpufile.Content) {
	u := &unit{FatBinary: gpu.FatBinary{Targets: device.TargetsOf(images)}, kernels: map[string]map[string]kernel{}}
	hasCode, onlyProbes := len(fat.Registrations) > 0, true
	for _, image := range images {
		u.Images = append(u.Images, gpu.Image{Code: image.Code(), Size: image.Size})
		hasCode, onlyProbes = hasCode || !image.Readable() || fat.OffersFunctions(image), onlyProbes && image.IsProbe()
		for i := range image.Symbols {
			if s := &image.Symbols[i]; s.Kind == entity.Kernel {
				n := names.of(s.Name)
				u.put(image.Target, n.stable, kernel{spelled: n.spelled, body: s.Body})
				hasCode = true
			}
		}
	}
	u.inferTileKernels()
	switch {
	case !hasCode || len(images) == 0 || fat.Role == gpufile.LinkInput:
		return u, gpufile.NoCode
	case onlyProbes:
		return u, gpufile.OnlyProbes
	}
	return u, gpufile.HasCode
}

// inferTileKernels gives Tile IR, which is not read, the kernels of the machine code that was compiled from it.
func (u *unit) inferTileKernels() {
	for _, target := range u.Targets {
		if !gpu.IsTileIR(target) {
			continue
		}
		for _, source := range u.Targets {
			for name, k := range u.kernels[source] {
				u.put(target, name, k)
			}
		}
	}
}

// addFile takes what newUnit gave for each of a file's fat binaries. isLinkResult is set for an object from a device link.
func (r *reach) addFile(f *gpufile.File, names *names, units []*unit, contents []gpufile.Content, isLinkResult bool) {
	decides, hostToolkit := f.Deciding(contents)
	unitOf := map[*gpufile.FatBinary]*unit{}
	for i, u := range units {
		unitOf[f.FatBinaries[i]] = u
	}
	for i, u := range units {
		if contents[i] == gpufile.NoCode {
			continue
		}
		fat := f.FatBinaries[i]
		u.Inputs, u.inputsOf = f.LinkInputsOf(fat), map[string]*unit{}
		for _, registered := range fat.Registrations {
			if input := unitOf[fat.Inputs[registered.Input]]; input != nil && registered.Kind == entity.Kernel {
				u.inputsOf[names.of(registered.Name).stable] = input
			}
		}
		if !decides[i] {
			u.Images = nil
		}
		for n := range u.Images {
			u.Images[n].RaiseToolkit(hostToolkit)
		}
		if !f.Needs(fat) && !isLinkResult || f.Type == gpufile.DeviceCode && f.Found {
			r.merge(&reach{loose: u})
		} else {
			r.units = append(r.units, u)
		}
	}
}

// kernelsIn returns the kernels of the code that a GPU loads from the unit, by their stable names.
func (u *unit) kernelsIn(device string, loaded gpu.Loaded) map[string]kernel {
	if !loaded.IsRelinked {
		return u.kernels[loaded.KernelsOf()]
	}
	kernels, chosen := map[string]kernel{}, map[*unit]string{}
	for name, input := range u.inputsOf {
		if chosen[input] == "" {
			chosen[input], _ = gpu.Best(device, input.Targets)
		}
		if k, ok := input.kernels[chosen[input]][name]; ok {
			k.mayBeUnused = !slices.ContainsFunc(u.Targets, func(target string) bool { return u.kernels[target][name].spelled != "" })
			kernels[name] = k
		}
	}
	return kernels
}

func (u *unit) put(target, name string, k kernel) {
	if u.kernels[target] == nil {
		u.kernels[target] = map[string]kernel{}
	}
	if other, ok := u.kernels[target][name]; !ok || k.body.DoesLessThan(other.body) {
		u.kernels[target][name] = k
	}
}

func (r *reach) merge(other *reach) {
	r.units = append(r.units, other.units...)
	if other.loose == nil {
		return
	}
	if r.loose == nil {
		r.loose = &unit{kernels: map[string]map[string]kernel{}}
	}
	r.loose.Merge(other.loose.FatBinary)
	for target, kernels := range other.loose.kernels {
		for name, k := range kernels {
			r.loose.put(target, name, k)
		}
	}
}

// view is the part of a library that one GPU can run.
type view struct {
	// way is the best in which it runs any of the code.
	way  gpu.Way
	need gpu.Need
	// kernels has each kernel that the GPU can run, in the worst way that a fat binary offers it.
	kernels map[string]offer
	// unnamed counts the fat binaries with no kernel that could be read, such as those with only device functions.
	unnamed offer
	// hasUnknownKernels is set if the GPU runs Tile IR that has no machine code beside it to show the kernels.
	hasUnknownKernels bool
}

func (v *view) isBetterThan(other *view) bool {
	return v.way > other.way || v.way == other.way && v.need.Driver < other.need.Driver
}

// countBetterThan counts the named kernels that the GPU runs in a better way than the given one.
func (v *view) countBetterThan(way gpu.Way, names map[string]bool) (count int) {
	for name := range names {
		if o := v.kernels[name]; o.way > way && !o.mayBeUnused {
			count++
		}
	}
	return count
}

// offer is how one GPU can run one kernel.
type offer struct {
	kernel
	way    gpu.Way
	target string
	// copies counts the fat binaries with this kernel that the GPU can load, and failing those that it cannot.
	copies, failing int
}

// wayAfter returns how the GPU runs the kernel in the second build, given the first. Several source files may each have a copy.
// The kernel is lost if a copy that used to load now fails, but not if a new file for other GPUs merely adds a copy.
func (o offer) wayAfter(before offer) gpu.Way {
	if o.hasLostCopy(before) {
		return gpu.Never
	}
	return o.way
}

func (o offer) hasLostCopy(before offer) bool {
	return o.copies < before.copies && o.failing > before.failing
}

func (r *reach) on(device string) view {
	v := view{kernels: map[string]offer{}}
	var failing []*unit
	for _, u := range r.units {
		loaded := gpu.Loader{}.Load(device, u.FatBinary)
		if !loaded.Runs() {
			failing = append(failing, u)
			continue
		}
		v.load(u.kernelsIn(device, loaded), loaded.Target, loaded.Way)
		v.raiseNeed(loaded.Need)
		if len(u.kernels) == 0 {
			v.unnamed.copies++
		}
	}
	for _, u := range failing {
		if len(u.kernels) == 0 {
			v.unnamed.failing++
		}
		counted := map[string]bool{}
		for _, target := range u.Targets {
			for name := range u.kernels[target] {
				if o, ok := v.kernels[name]; ok && !counted[name] {
					o.failing++
					v.kernels[name], counted[name] = o, true
				}
			}
		}
	}
	if r.loose != nil {
		v.loadLoose(device, r.loose)
	}
	return v
}

// loadLoose adds the code among which a program chooses. It may load any of the machine code that fits, and not only the nearest.
func (v *view) loadLoose(device string, u *unit) {
	loaded := gpu.Loader{}.Load(device, u.FatBinary)
	if !loaded.Runs() {
		return
	}
	for _, target := range u.Targets {
		if way := gpu.WayToRun(device, target); way == gpu.Native || target == loaded.Target {
			v.load(u.kernels[target], target, way)
		}
	}
	v.raiseNeed(loaded.Need)
}

// raiseNeed takes the greater need. Of equal ones it takes the same cause in whichever order they come.
func (v *view) raiseNeed(need gpu.Need) {
	if need.Driver > v.need.Driver || need.Driver == v.need.Driver && need.Cause < v.need.Cause {
		v.need = need
	}
}

func (v *view) load(kernels map[string]kernel, target string, way gpu.Way) {
	v.way = max(v.way, way)
	v.hasUnknownKernels = v.hasUnknownKernels || gpu.IsTileIR(target) && len(kernels) == 0
	for name, k := range kernels {
		o, ok := v.kernels[name]
		if !ok || way < o.way || way == o.way && k.body.DoesLessThan(o.body) {
			o.kernel, o.way, o.target = k, way, target
		}
		o.copies++
		v.kernels[name] = o
	}
}
