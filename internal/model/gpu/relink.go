package gpu

import (
	"slices"
	"strings"
)

// LinkInputs describes the relocatable code that went into nvcc's device link. The link's result holds only machine code.
// If none of that fits a GPU, the driver links the inputs again, and needs PTX or machine code that fits in each of them.
// NVIDIA's manual calls this JIT linking.
type LinkInputs struct {
	// targets has the targets of each input, with each distinct list once.
	targets [][]string
	// byTarget sums up the inputs' images for each target.
	byTarget map[string]Image
}

// Add takes the images of one input.
func (l *LinkInputs) Add(images []Image) {
	if l.byTarget == nil {
		l.byTarget = map[string]Image{}
	}
	var targets []string
	for _, image := range images {
		// The driver does not link LTO-IR by itself.
		if !strings.HasPrefix(image.Target, "lto_") {
			targets = append(targets, image.Target)
			l.byTarget[image.Target] = image.plus(l.byTarget[image.Target])
		}
	}
	if !slices.ContainsFunc(l.targets, func(other []string) bool { return slices.Equal(other, targets) }) {
		l.targets = append(l.targets, targets)
	}
}

// HasOnlyLTO reports whether some input has nothing but LTO-IR, so that the driver can never link again.
func (l LinkInputs) HasOnlyLTO() bool {
	return slices.ContainsFunc(l.targets, func(targets []string) bool { return len(targets) == 0 })
}

// plus returns an image for the same target that is as large as both, and needs the driver that both do.
func (i Image) plus(other Image) Image {
	i.Size, i.PTX, i.Zstd = i.Size+other.Size, max(i.PTX, other.PTX), i.Zstd || other.Zstd
	return i
}

// relink returns a new link of a fat binary's inputs, or nothing if some input has no code for the GPU.
// Its one image sums up the PTX that must be compiled, or the machine code if there is no such PTX.
func (l Loader) relink(device string, b FatBinary) Loaded {
	var chosen []string
	for _, targets := range b.Inputs.targets {
		target, way := l.best(device, targets)
		if way == Never {
			return Loaded{}
		}
		chosen = append(chosen, target)
	}
	if len(chosen) == 0 {
		return Loaded{}
	}
	chosen = Distinct(chosen)
	var sum Image
	if slices.ContainsFunc(chosen, IsPTX) {
		chosen = slices.DeleteFunc(chosen, func(target string) bool { return !IsPTX(target) })
	} else {
		// The inputs are not opened to learn their toolkit. That of the first link is at least as new.
		for _, image := range b.Images {
			sum.Toolkit = max(sum.Toolkit, image.Toolkit)
		}
	}
	sum.Target = chosen[len(chosen)-1]
	for _, target := range chosen {
		sum = sum.plus(b.Inputs.byTarget[target])
	}
	return Loaded{Target: sum.Target, Way: WayToRun(device, sum.Target), IsRelinked: true, Images: []Image{sum}}
}

// linkedCode returns the machine code that a device link has made of relocatable code, or nothing if none fits the GPU.
// The link has then compiled any PTX or LTO-IR, so the driver need not.
func (l Loader) linkedCode(device string, input FatBinary) Loaded {
	for _, result := range input.LinkedInto {
		loaded := l.choose(device, result)
		// nvlink also writes an image for a target that an input has nothing for, and leaves that input's kernels out.
		if loaded.Way == Native && !loaded.IsRelinked && Links(loaded.Target, input.Targets...) {
			loaded.linkedFrom, _ = Best(loaded.Target, input.Targets)
			return loaded
		}
	}
	return Loaded{}
}

// IsSystemCall reports whether NVIDIA's driver defines a device function, so that no link has to.
func IsSystemCall(name string) bool {
	return slices.Contains([]string{"vprintf", "malloc", "free", "__assertfail"}, name)
}
