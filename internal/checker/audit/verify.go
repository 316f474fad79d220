package audit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/crossfile"
	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/model/mangle"
)

// outcome is the result of verifying one fat binary. It holds no reference to the images.
type outcome struct {
	findings   []finding.Finding
	verified   int
	unverified map[gpufile.Reason]int
	targets    []string
	// sample is nil if there is nothing to run.
	sample *sample
	// names are those of what it holds. They are gathered only if a GPU is required.
	names []string
}

// sample is something that a fat binary holds, by which a user can recognize it.
type sample struct{ kind, name string }

func (s *sample) String() string { return strings.TrimSpace(s.kind + " " + mangle.Readable(s.name)) }

// verify compares a fat binary with its registrations, and shows each image to c.reader. It is called for several fat binaries at
// once.
func (c *fileCheck) verify(b *gpufile.FatBinary, shadows map[uint64]uint64) (outcome, error) {
	look := c.reader.Look(b)
	o := outcome{unverified: map[gpufile.Reason]int{}}
	// The inputs of a device link are read later, and only if the linked code lacks a registered name.
	if b.Role == gpufile.LinkInput {
		return o, nil
	}
	images, err := b.Inspect(false, look)
	if err != nil {
		return o, err
	}
	o.targets, o.sample = device.TargetsOf(images), sampleOf(b, images)
	if len(c.options.Require) > 0 {
		o.names = namesIn(b, images)
	}
	if len(b.Registrations) == 0 {
		return o, nil
	}
	code := newDeviceCode(images)
	link := linkInputs{inputs: b.Inputs, read: map[*hostcode.Module]*deviceCode{}}
	host := &entity.Side{}
	for _, r := range b.Registrations {
		if mangle.IsProfileData(r.Name) {
			continue
		}
		reason := code.unread
		if len(images) == 0 {
			reason = gpufile.ExternalCode
		}
		mayBeDropped := false
		if (r.Input != nil || r.Extern) && !code.allDefine(r) {
			var unproved gpufile.Reason
			mayBeDropped, unproved, err = link.mayLack(r, code)
			if err != nil {
				return o, err
			}
			reason = cmp.Or(reason, unproved)
		}
		if !mayBeDropped {
			size := r.Size
			if r.Kind == entity.Variable {
				size = cmp.Or(shadows[r.Host], size)
			}
			host.Entities = append(host.Entities, &entity.Entity{Kind: r.Kind, Name: r.Name, Size: size, Registered: true})
		}
		if reason == "" {
			o.verified++
		} else {
			o.unverified[reason]++
		}
	}
	o.findings = agree.Verify(&entity.Unit{Source: c.Name, Host: host, Devices: code.sides})
	return o, nil
}

// markRequired marks the findings about a kernel that is missing from the code which a required GPU would load.
func (o *outcome) markRequired(required []string, inputs gpu.LinkInputs) {
	code := gpu.FatBinary{Targets: o.targets, Inputs: inputs}
	for i, f := range o.findings {
		// The driver loads one image of a fat binary, and does not look in the others for a kernel that this one lacks.
		lacks := func(device string) bool {
			return slices.Contains(f.Targets, gpu.Loader{}.Load(device, code).KernelsOf())
		}
		o.findings[i].Facts.AddIf(finding.RequiredGPULacksKernel, slices.ContainsFunc(required, lacks))
	}
}

// markUnusedVariables marks the findings about the size of a variable that the host only registers.
func (c *fileCheck) markUnusedVariables(outcomes []outcome) {
	shadows := map[*finding.Finding]uint64{}
	for i, o := range outcomes {
		for j, f := range o.findings {
			if f.ID != finding.SizeMismatch {
				continue
			}
			for _, r := range c.FatBinaries[i].Registrations {
				if r.Name == f.Name && r.Kind == entity.Variable && !r.Managed {
					shadows[&o.findings[j]] = r.Host
				}
			}
		}
	}
	isUnused := crossfile.OnlyRegistered(c.Host, slices.Collect(maps.Values(shadows)))
	for f, addr := range shadows {
		if isUnused[addr] {
			f.Facts |= finding.HostOnlyRegistersVariable
			f.Notes = []finding.Note{{Message: "no host code seems to use it, and then each GPU may give it a size of its own"}}
		}
	}
}

func sampleOf(b *gpufile.FatBinary, images []*device.Image) *sample {
	if len(b.Registrations) > 0 {
		return &sample{string(b.Registrations[0].Kind), b.Registrations[0].Name}
	}
	for _, image := range images {
		if !image.Readable() {
			return &sample{kind: string(image.Kind)}
		}
		if i := slices.IndexFunc(image.Symbols, func(s format.Symbol) bool { return s.Kind == entity.Kernel }); i >= 0 {
			return &sample{string(entity.Kernel), image.Symbols[i].Name}
		}
		if b.OffersFunctions(image) {
			return &sample{"device function", image.Functions[0].Name}
		}
	}
	return nil
}

// namesIn returns what the host registers for a fat binary, or else the kernels of its images and the functions that they offer
// to a device link. The kind of an image that cannot be read stands for its kernels.
func namesIn(b *gpufile.FatBinary, images []*device.Image) (names []string) {
	for _, r := range b.Registrations {
		names = append(names, r.Name)
	}
	if names != nil {
		return names
	}
	for _, image := range images {
		if !image.Readable() {
			names = append(names, "("+string(image.Kind)+")")
		}
		for _, s := range image.Symbols {
			if s.Kind == entity.Kernel {
				names = append(names, s.Name)
			}
		}
		if b.OffersFunctions(image) {
			for _, f := range image.Functions {
				names = append(names, f.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// deviceCode is a fat binary's images, grouped by target for agree.Verify. SYCL and partial links leave several images for one
// target.
type deviceCode struct {
	sides []*entity.Side
	// unread is set if the images of some target could not be read. That target is not among the sides.
	unread gpufile.Reason
	// formerTargets are those that a device link's input is known to have had, before twincc shrink dropped any.
	formerTargets []string
	// defined is filled on first use.
	defined map[string][]string
}

func newDeviceCode(images []*device.Image) *deviceCode {
	code := &deviceCode{}
	opaque := map[string]bool{}
	for _, image := range images {
		if reason := gpufile.Unreadable(image); reason != "" {
			code.unread, opaque[image.Target] = cmp.Or(code.unread, reason), true
		}
	}
	byTarget := map[string]*entity.Side{}
	for _, image := range images {
		if opaque[image.Target] {
			continue
		}
		side := byTarget[image.Target]
		if side == nil {
			side = &entity.Side{Target: image.Target}
			byTarget[image.Target], code.sides = side, append(code.sides, side)
		}
		for i := range image.Symbols {
			side.Entities = append(side.Entities, &image.Symbols[i].Entity)
		}
	}
	return code
}

// targetsDefining returns the targets that have a name.
func (c *deviceCode) targetsDefining(name string) []string {
	if c.defined == nil {
		c.defined = map[string][]string{}
		for _, side := range c.sides {
			for _, e := range side.Entities {
				if have := c.defined[e.Name]; len(have) == 0 || have[len(have)-1] != side.Target {
					c.defined[e.Name] = append(have, side.Target)
				}
			}
		}
	}
	return c.defined[name]
}

func (c *deviceCode) allDefine(r hostcode.Registration) bool {
	return len(c.targetsDefining(r.Name)) == len(c.sides)
}

// linkInputs reads the relocatable code that nvlink was given, which stays in the file.
type linkInputs struct {
	inputs map[*hostcode.Module]*gpufile.FatBinary
	read   map[*hostcode.Module]*deviceCode
}

// mayLack reports whether a correct program may lack a registered name on some target, because nvlink drops what host code never
// uses. If that is assumed and not proved, the Reason says why.
func (l linkInputs) mayLack(r hostcode.Registration, linked *deviceCode) (bool, gpufile.Reason, error) {
	if r.Input == nil {
		return true, gpufile.ExternalCode, nil
	}
	code := l.read[r.Input]
	if code == nil {
		images, err := l.inputs[r.Input].Images(false)
		if err != nil {
			return false, "", err
		}
		code = newDeviceCode(images)
		code.formerTargets = slices.Concat(l.inputs[r.Input].FormerTargets, linked.targetsLinkedFrom(images))
		if len(images) == 0 {
			code.unread = gpufile.ExternalCode
		}
		l.read[r.Input] = code
	}
	for _, side := range linked.sides {
		if !slices.Contains(linked.targetsDefining(r.Name), side.Target) && !code.suppliesTo(side.Target, r.Name) {
			return code.unread != "", code.unread, nil
		}
	}
	return true, "", nil
}

// targetsLinkedFrom returns the targets on which a link's result has a name that only the input with these images can have supplied.
func (c *deviceCode) targetsLinkedFrom(input []*device.Image) (targets []string) {
	for _, image := range input {
		for _, s := range image.Symbols {
			if s.Linkage == format.Strong {
				targets = gpu.Distinct(append(targets, c.targetsDefining(s.Name)...))
			}
		}
	}
	return targets
}

// suppliesTo reports whether a link for a target would have found the name here.
func (c *deviceCode) suppliesTo(target, name string) bool {
	having := c.targetsDefining(name)
	if slices.ContainsFunc(c.sides, func(s *entity.Side) bool { return s.Target == target }) {
		return slices.Contains(having, target)
	}
	// shrink may have dropped the image that the link took, and kept one for a newer GPU. That one answers for it.
	isDropped := gpu.Links(target, c.formerTargets...) && !slices.ContainsFunc(c.sides, func(s *entity.Side) bool { return gpu.Links(target, s.Target) })
	return gpu.Links(target, having...) || isDropped && len(having) > 0
}
