package runs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/amdgpu"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/gpu"
)

// unit is a group of images from which a GPU loads those for one target. It is a fat binary, or all the code that a program loads
// by itself.
type unit struct {
	// FatBinary has a toolkit only in the images that some GPU would load. The others are not opened.
	gpu.FatBinary
	// sources are the fat binaries that it stands for.
	sources []Source
	// formerTargets are those from before twincc shrink, if known.
	formerTargets []string
	// lacks names, by target, the kernels that the host registers and the code does not have. hollow names those with no body.
	lacks, hollow map[string][]string
	// isProbe is set if all its images are. See device.Image.IsProbe.
	isProbe bool
	kind    Kind
	// lacksInputs is set for a device link whose inputs are not all among the files, so that the driver's new link cannot be judged.
	lacksInputs bool
	// inputUnits are the inputs of a device link whose result is still an object.
	inputUnits []*unit
}

func newUnit() *unit { return &unit{lacks: map[string][]string{}, hollow: map[string][]string{}} }

func (u *unit) merge(other unit) {
	u.Merge(other.FatBinary)
	u.sources = append(u.sources, other.sources...)
	for _, target := range other.Targets {
		u.lacks[target], u.hollow[target] = append(u.lacks[target], other.lacks[target]...), append(u.hollow[target], other.hollow[target]...)
	}
}

// scanned is an image of a fat binary that is being read.
type scanned struct {
	*device.Image
	// part indexes the fat binary's parts, and ordinal the images within that part.
	part, ordinal int
	isOpen        bool
	// hasKernels may be known without opening it.
	hasKernels bool
}

// unitReader opens as few of a fat binary's images as it can. Decompressing them is nearly all of the work.
type unitReader struct {
	*gpufile.FatBinary
	budget *blob.Budget
	images []*scanned
}

// readUnit summarizes a fat binary, or returns nil if it has nothing to run.
func (from *reader) readUnit(f *gpufile.File, b *gpufile.FatBinary) (*unit, error) {
	r := unitReader{FatBinary: b, budget: f.Budget}
	if err := r.label(from.loaded); err != nil {
		return nil, err
	}
	u := newUnit()
	u.formerTargets, u.Inputs = b.FormerTargets, f.LinkInputsOf(b)
	for _, s := range r.images {
		u.Targets = append(u.Targets, s.Target)
	}
	u.Targets = gpu.Distinct(u.Targets)
	if err := gpufile.CheckTargetCount(len(u.Targets)); err != nil {
		return nil, err
	}
	wanted := from.loaded(u.FatBinary)
	var chosen []*device.Image
	for _, s := range r.images {
		if slices.Contains(wanted, s.Target) {
			if err := r.open(s); err != nil {
				return nil, err
			}
			chosen = append(chosen, s.Image)
		}
	}
	if hasCode, err := r.hasCode(); !hasCode {
		return nil, err
	}
	if !from.ignoresKernels {
		if err := r.findGaps(u, chosen); err != nil {
			return nil, err
		}
	}
	for _, s := range r.images {
		u.Images = append(u.Images, gpu.Image{Code: s.Code(), Size: s.Size})
	}
	var err error
	u.isProbe, err = r.isProbe()
	return u, err
}

// findGaps tells the unit which kernels are missing or hollow in the chosen images.
func (r *unitReader) findGaps(u *unit, chosen []*device.Image) error {
	gaps, wanted := newGaps(r.FatBinary, chosen, u.Targets), device.TargetsOf(chosen)
	// Open further images until it is known which kernels are hollow. Start with machine code, which is quickest to read, and with
	// the newest GPU, which most likely has each kernel's full body.
	others := slices.DeleteFunc(slices.Clone(r.images), func(s *scanned) bool {
		isRepeat := gpu.IsPTX(s.Target) && slices.Contains(u.Targets, gpu.MachineCodeOf(s.Target))
		return isRepeat || slices.Contains(wanted, s.Target)
	})
	slices.Reverse(others)
	slices.SortStableFunc(others, func(a, b *scanned) int { return strings.Compare(string(a.Kind), string(b.Kind)) })
	for _, s := range others {
		if gaps.isSettled() {
			break
		}
		if err := r.open(s); err != nil {
			return err
		}
		gaps.compareWith(s.Image)
	}
	for _, image := range chosen {
		lacks, hollow := gaps.of(image)
		u.lacks[image.Target], u.hollow[image.Target] = lacks, append(u.hollow[image.Target], hollow...)
	}
	// A GPU that joins the table because of another file may load PTX that was not chosen. Its machine code answers for it.
	for _, target := range u.Targets {
		if twin := gpu.MachineCodeOf(target); !slices.Contains(wanted, target) && slices.Contains(wanted, twin) {
			u.lacks[target], u.hollow[target] = slices.Clip(u.lacks[twin]), slices.Clip(u.hollow[twin])
		}
	}
	return nil
}

// isProbe reports whether all the images are probes, whichever of them have been opened so far.
func (r *unitReader) isProbe() (bool, error) {
	// An empty kernel takes a few kilobytes, so a larger image need not be decompressed.
	const largestProbe = 32 << 10
	isOther := func(s *scanned) bool { return s.isOpen && !s.IsProbe() || !s.isOpen && s.Size > largestProbe }
	if len(r.images) == 0 || slices.ContainsFunc(r.images, isOther) {
		return false, nil
	}
	for _, s := range r.images {
		if err := r.open(s); err != nil || !s.IsProbe() {
			return false, err
		}
	}
	return true, nil
}

// label lists the images. It expands only the parts that their container does not describe.
func (r *unitReader) label(loaded func(gpu.FatBinary) []string) error {
	for i, part := range r.Parts {
		if gpufile.IsLabelled(part) {
			label := &device.Image{Module: format.Module{Target: part.Target, PTX: part.PTX}, Kind: part.Kind, Codec: part.Codec}
			label.Size = cmp.Or(part.Size, uint64(len(part.Data)))
			r.images = append(r.images, &scanned{Image: label, part: i})
			continue
		}
		ordinal := 0
		err := device.Each(part, r.budget, func(image *device.Image, data []byte) error {
			s := &scanned{Image: image, part: i, ordinal: ordinal}
			r.images, ordinal = append(r.images, s), ordinal+1
			// Images in a compressed bundle get their target from the bundle inside. A bare code object has none yet, but it can
			// be found without a full parse.
			if image.Target == "" && image.Kind == format.CodeObject {
				image.Target = amdgpu.PeekTarget(data)
				s.hasKernels = image.Target != ""
			}
			s.isOpen = gpu.VendorOf(image.Target) != gpu.AMD || len(loaded(gpu.FatBinary{Targets: []string{image.Target}})) > 0
			if s.isOpen {
				return image.Read(data, false)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// open reads an image's symbols, and those of the others that are compressed together with it.
func (r *unitReader) open(wanted *scanned) error {
	if wanted.isOpen {
		return nil
	}
	wanted.isOpen = true
	next := slices.Index(r.images, wanted) - wanted.ordinal
	return device.Each(r.Parts[wanted.part], r.budget, func(image *device.Image, data []byte) error {
		if next == len(r.images) || r.images[next].part != wanted.part {
			return nil
		}
		s := r.images[next]
		next++
		if s.isOpen && s != wanted {
			return nil
		}
		err := image.Read(data, false)
		image.Target = s.Target
		s.Image, s.isOpen = image, true
		return err
	})
}

// hasCode reports whether there may be anything to run. A source file with no kernels gets a fat binary too.
func (r *unitReader) hasCode() (bool, error) {
	isKernel := func(s format.Symbol) bool { return s.Kind == entity.Kernel }
	hasKernel := func(s *scanned) bool {
		return s.hasKernels || s.isOpen && (!s.Readable() || r.OffersFunctions(s.Image) || slices.ContainsFunc(s.Symbols, isKernel))
	}
	if len(r.Registrations) > 0 || slices.ContainsFunc(r.images, hasKernel) {
		return true, nil
	}
	for _, s := range r.images {
		if err := r.open(s); err != nil || hasKernel(s) {
			return err == nil, err
		}
	}
	return false, nil
}
