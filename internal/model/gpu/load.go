package gpu

import (
	"cmp"
	"slices"
)

// Image is one image of a fat binary.
type Image struct {
	Code
	// Size is its length in bytes, without compression.
	Size uint64
}

// FatBinary is the code from which a driver takes the images for one target.
type FatBinary struct {
	// Targets has the target of each image, in order and each once.
	Targets []string
	// Images give the oldest driver. They may be left out if that does not matter.
	Images []Image
	// Inputs is set for the result of nvcc's device link.
	Inputs LinkInputs
	// LinkedInto is set for relocatable code in an object. It has the results of the device links that are known to have taken it.
	LinkedInto []FatBinary
}

// Merge adds the images of another fat binary, for a program that chooses among the two.
func (b *FatBinary) Merge(other FatBinary) {
	b.Images, b.Targets = append(b.Images, other.Images...), Distinct(append(b.Targets, other.Targets...))
}

// Loader is a driver with its settings. The zero value stands for any driver that knows the GPU.
type Loader struct {
	// Driver is NVIDIA's, or nil if any will do.
	Driver *Installed
	// Ignores is the kind of code, Native or JIT, that an environment variable makes NVIDIA's driver ignore.
	Ignores Way
}

// Obstacle is what keeps a GPU from running a fat binary.
type Obstacle uint8

// The obstacles.
const (
	NoObstacle Obstacle = iota
	// NoImage means that no image fits the GPU, and that the driver cannot link one.
	NoImage
	// Ignored means that only the kind of code fits which the driver has been told to ignore.
	Ignored
	// NoDriver means that the code needs a newer driver than the last one for the GPU.
	NoDriver
	// OldDriver and NewDriver mean that the given driver is too old for the code, or has dropped the GPU.
	OldDriver
	NewDriver
)

// Loaded is the code that a fat binary gives a GPU. If the driver is the obstacle, it is what a suitable driver would load.
type Loaded struct {
	Obstacle Obstacle
	// Target is empty, and Way is Never, if no code fits.
	Target string
	Way    Way
	// IsRelinked is set if the driver links the inputs of a device link again. Images then has one image, which stands for them all.
	IsRelinked bool
	Images     []Image
	// Need is the oldest driver for the images.
	Need Need
	// linkedFrom is set if the code is the result of a device link that took the fat binary. It is the target that the link read.
	linkedFrom string
}

// Runs reports whether the GPU runs the code.
func (l Loaded) Runs() bool { return l.Obstacle == NoObstacle }

// KernelsOf returns the target of the fat binary's own image that has the same kernels as the loaded code. For a new link from PTX,
// that is the machine code which was linked from the same PTX. The fat binary may lack it.
func (l Loaded) KernelsOf() string {
	if l.IsRelinked {
		return MachineCodeOf(l.Target)
	}
	return cmp.Or(l.linkedFrom, l.Target)
}

// Load tells which code a fat binary gives a GPU, and how: as machine code, compiled, linked again, or not at all.
// Every command that judges whether a GPU runs some code asks this function.
func (l Loader) Load(device string, b FatBinary) Loaded {
	loaded := l.choose(device, b)
	for _, image := range loaded.Images {
		loaded.Need = loaded.Need.Max(image.NeedOn(device))
	}
	switch last := LastDriver(device); {
	case loaded.Way == Never && l.Ignores != Never && (Loader{}).choose(device, b).Way != Never:
		loaded.Obstacle = Ignored
	case loaded.Way == Never:
		loaded.Obstacle = NoImage
	case last != 0 && loaded.Need.Driver > last:
		loaded.Obstacle = NoDriver
	case l.Driver == nil:
	case last != 0 && l.Driver.Driver > last:
		loaded.Obstacle = NewDriver
	case loaded.Need.Driver > l.Driver.Driver && !l.Driver.AtLeast:
		loaded.Obstacle = OldDriver
	}
	return loaded
}

// choose finds the code that fits the GPU, whatever the driver's version. A new link is the last resort.
func (l Loader) choose(device string, b FatBinary) (loaded Loaded) {
	loaded.Target, loaded.Way = l.best(device, b.Targets)
	if linked := l.linkedCode(device, b); linked.Way == Native && loaded.Way != Native {
		return linked
	}
	if loaded.Way == Never {
		return l.relink(device, b)
	}
	for _, image := range b.Images {
		if image.Target == loaded.Target {
			loaded.Images = append(loaded.Images, image)
		}
	}
	return loaded
}

// best is Best without the code that the driver ignores.
func (l Loader) best(device string, targets []string) (string, Way) {
	if l.Ignores != Never && VendorOf(device) == NVIDIA {
		targets = slices.DeleteFunc(slices.Clone(targets), func(target string) bool { return WayToRun(device, target) == l.Ignores })
	}
	return Best(device, targets)
}
