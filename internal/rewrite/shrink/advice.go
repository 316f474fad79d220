package shrink

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/rewrite/hostelf"
	"github.com/twincc/twincc/internal/rewrite/repack"
)

// Advice says what each choice would leave of the ELF files that hold GPU code. For those in a wheel, the sizes are the whole wheel's.
type Advice struct {
	// Files counts the ELF files that are in no wheel.
	Files, Wheels int
	Size          uint64
	// Fixed is the GPU code that would be left in place.
	Fixed uint64
	// Choices starts with keeping all GPUs. Next is the set that the caller asked about, if any, and then each single GPU that can run the input.
	Choices []Choice
	// CompressesCUDA and CompressesHIP are set if --compress would make some of that code smaller.
	CompressesCUDA, CompressesHIP bool
}

// Choice is one value of --gpu.
type Choice struct {
	// GPUs is empty for all.
	GPUs []string
	// Size is right to within a page for each file. That of a wheel, and Compressed, for adding --compress, are estimated from samples.
	Size, Compressed uint64
}

// image is what the advice needs to know about an image, after its file has been closed.
type image struct {
	repack.Label
	// stored and compressed are its size in the file, now and as estimated after compression.
	stored, compressed uint64
	// isRelocatable is set for an input of a device link.
	isRelocatable bool
	// hasOldLinker is set for relocatable code that is not compressed, because its nvlink cannot read zstd.
	hasOldLinker bool
	// leavesGap is set if the file gets no shorter when the image does.
	leavesGap bool
}

// Advise takes the inputs that Run does, and writes nothing.
func Advise(input string, gpus []gpu.GPU) (*Advice, []Note, error) {
	s := &shrinker{Options: Options{GPUs: gpus}}
	if !isFolder(input) {
		if err := blob.Use(input, refusal); err != nil {
			return nil, nil, inFile(input, err)
		}
	}
	if err := s.checkGPUs(input); err != nil {
		return nil, nil, inFile(input, err)
	}
	advice, err := s.survey(input, devicesOf(gpus))
	if err == nil && advice.Files+advice.Wheels == 0 {
		err = inFile(input, s.requireCode())
	}
	s.noteMissingPTX(input)
	return advice, s.report.Notes, err
}

// survey reads the files that Run would shrink, and skips those that it would only copy.
func (s *shrinker) survey(input string, devices []string) (*Advice, error) {
	a, estimates := &Advice{}, estimator{}
	var containers [][]image
	wheels := map[string]*wheelSizes{}
	opens := map[string]bool{}
	failures := walkRewritable(input, func(file filewalk.File, f *hostelf.File) error {
		if isCopied, err := s.isInCopiedWheel(input, file, opens); isCopied || err != nil {
			return err
		}
		s.noteOtherCode(file.Name, f)
		if len(f.GPUSections) == 0 {
			return nil
		}
		s.recordPTX(file.Name, f.Containers())
		wheel, err := a.count(file, wheels)
		if err != nil {
			return err
		}
		free := a.addContainers(f)
		found, err := estimates.imagesOf(free, file.Budget)
		if err != nil {
			return err
		}
		for i, c := range free {
			for j := range found[i] {
				// Zeros take no room in a wheel.
				found[i][j].leavesGap = c.LeavesGap && (wheel == nil || !wheel.isZipped)
			}
		}
		images := slices.Concat(found...)
		a.addCompressed(images)
		s.noteUncompressed(file.Name, free, images)
		if wheel != nil {
			wheel.zipImages(file, f, free, found)
		}
		containers = append(containers, found...)
		return nil
	})
	a.Choices = []Choice{a.choose(containers, nil)}
	if len(devices) > 0 {
		a.Choices = append(a.Choices, a.choose(containers, devices))
	}
	isInDoubt := func(device string) bool {
		return slices.ContainsFunc(containers, func(images []image) bool { return findsNothing(device, targetsOf(images)) })
	}
	for _, device := range acceptedDevices([]string{input}, containers, isInDoubt) {
		if !slices.Equal(devices, []string{device}) {
			a.Choices = append(a.Choices, a.choose(containers, []string{device}))
		}
	}
	return a, filewalk.Join(slices.DeleteFunc(failures, func(failure *filewalk.Error) bool {
		_, isOpaque := errors.AsType[*filewalk.OpaqueError](failure)
		return isOpaque
	}))
}

// isInCopiedWheel reports whether a file of a folder is in a wheel that Run would only copy.
// opens remembers the wheels met so far, so that each is opened and noted once.
func (s *shrinker) isInCopiedWheel(input string, file filewalk.File, opens map[string]bool) (isCopied bool, err error) {
	if file.Packages == 0 || file.Package == input {
		return false, nil
	}
	if _, isKnown := opens[file.Package]; !isKnown {
		err = blob.Use(file.Package, func(data []byte) error {
			opens[file.Package] = s.opensAsWheel(file.Package, data)
			return nil
		})
	}
	return !opens[file.Package], err
}

// count adds a file to the total. For a file in a wheel it adds the wheel, unless that is among those met before, and returns it.
func (a *Advice) count(file filewalk.File, wheels map[string]*wheelSizes) (*wheelSizes, error) {
	if file.Packages == 0 {
		a.Files, a.Size = a.Files+1, a.Size+uint64(len(file.Data))
		return nil, nil
	}
	if wheels[file.Package] == nil {
		wheel, err := readWheelSizes(file.Package)
		if err != nil {
			return nil, err
		}
		wheels[file.Package] = wheel
		a.Wheels, a.Size = a.Wheels+1, a.Size+wheel.size
	}
	return wheels[file.Package], nil
}

// addContainers returns the containers of a file that can change, and counts the others.
func (a *Advice) addContainers(f *hostelf.File) (free []*hostelf.Container) {
	for _, c := range f.Containers() {
		if whyFixed(c) != "" {
			a.Fixed += uint64(len(c.Data))
			continue
		}
		free = append(free, c)
	}
	return free
}

// addCompressed records which vendors' code --compress would change.
func (a *Advice) addCompressed(images []image) {
	for _, image := range images {
		switch {
		case image.compressed >= image.stored:
		case gpu.VendorOf(image.Target) == gpu.NVIDIA:
			a.CompressesCUDA = true
		default:
			a.CompressesHIP = true
		}
	}
}

// noteUncompressed gives the warnings that --compress would, about code that could not be loaded afterwards.
func (s *shrinker) noteUncompressed(name string, containers []*hostelf.Container, images []image) {
	if slices.ContainsFunc(images, func(i image) bool { return i.hasOldLinker }) {
		s.noteOldLinker(name)
	}
	if slices.ContainsFunc(images, func(i image) bool { return gpu.NeverReadsZstd(i.Target) }) {
		s.noteOldGPU(name)
	}
	if slices.ContainsFunc(containers, func(c *hostelf.Container) bool { return c.HasOldRuntime }) {
		s.noteOldRuntime(name)
	}
}

func (a *Advice) choose(containers [][]image, devices []string) Choice {
	var all, kept, compressed uint64
	for _, images := range containers {
		labels := make([]repack.Label, len(images))
		for i, image := range images {
			labels[i] = image.Label
		}
		for i, keep := range repack.Keep(labels, devices, len(images) > 0 && images[0].isRelocatable) {
			if images[i].leavesGap {
				continue
			}
			all += images[i].stored
			if keep {
				kept, compressed = kept+images[i].stored, compressed+images[i].compressed
			}
		}
	}
	// The estimates for a wheel may add up to more than it has.
	return Choice{devices, a.Size - min(all-kept, a.Size), a.Size - min(all, a.Size) + compressed}
}

// acceptedDevices returns the mainDevices that Run would accept. Reading the inputs for a verdict takes time,
// so that is done only for the devices that are in doubt.
func acceptedDevices(inputs []string, containers [][]image, isInDoubt func(device string) bool) []string {
	devices, inDoubt := mainDevices(containers), map[gpu.Vendor][]string{}
	for _, device := range devices {
		if isInDoubt(device) {
			vendor := gpu.VendorOf(device)
			inDoubt[vendor] = append(inDoubt[vendor], device)
		}
	}
	for _, ofVendor := range inDoubt {
		refused := refusedAlone(inputs, ofVendor)
		devices = slices.DeleteFunc(devices, func(device string) bool { return slices.Contains(refused, device) })
	}
	return devices
}

// findsNothing reports whether a container with these targets has code for the device's vendor, and none for the device.
func findsNothing(device string, targets []string) bool {
	return gpu.HasCodeOfVendor(device, targets) && !gpu.Runs(device, targets...)
}

func targetsOf(images []image) (targets []string) {
	for _, image := range images {
		targets = append(targets, image.Target)
	}
	return targets
}

// mainDevices returns the GPUs that have machine code of their own. It leaves out those with
// very little, such as the empty image for its default GPU that nvcc links into every program.
func mainDevices(containers [][]image) []string {
	sizes, most := map[string]uint64{}, uint64(0)
	for _, image := range slices.Concat(containers...) {
		processor, _, _ := strings.Cut(image.Target, ":")
		if devices := gpu.OwnDevices(processor); len(devices) == 1 && gpu.WayToRun(devices[0], processor) == gpu.Native {
			sizes[devices[0]] += image.stored
			most = max(most, sizes[devices[0]])
		}
	}
	maps.DeleteFunc(sizes, func(_ string, size uint64) bool { return size < most/10 })
	return slices.SortedFunc(maps.Keys(sizes), gpu.Compare)
}
