package shrink

import (
	"debug/elf"
	"slices"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/format/origin"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/rewrite/hostelf"
)

// originOf records the targets of the containers, if a named GPU finds nothing in one of them.
// Without that record, runs could not tell a library that chooses among its fat binaries from one that has lost some code.
// The inputs of a device link need it too, or check could not tell that they had code for the link's targets.
// Objects are judged together with the rest of their archive, so all need it if one is kept for other GPUs.
func (s *shrinker) originOf(f *hostelf.File, containers []*hostelf.Container) ([]byte, error) {
	targets, hasRecord := originalTargets(f, containers)
	if f.Type == elf.ET_REL {
		if !hasRecord && !s.hasMembersForOthers {
			return nil, nil
		}
		return objectOrigin(containers, targets)
	}
	isNeeded := hasRecord
	for i, c := range containers {
		for _, g := range s.GPUs {
			isNeeded = isNeeded || findsNothing(g.Target, targets[i])
		}
		isNeeded = isNeeded || c.IsRelocatable && c.Content != nil && len(s.GPUs) > 0
	}
	if !isNeeded {
		return nil, nil
	}
	return origin.Encode(targets), nil
}

// originalTargets returns NVIDIA's targets in each container, with those that an earlier shrink has dropped, if it left a record.
func originalTargets(f *hostelf.File, containers []*hostelf.Container) (targets [][]string, hasRecord bool) {
	images := make([][]format.Part, len(containers))
	for i, c := range containers {
		images[i] = c.Parts
	}
	for i, former := range origin.Read(f.File, images) {
		hasRecord = hasRecord || former != nil
		own := slices.Clone(former)
		for _, image := range images[i] {
			if gpu.VendorOf(image.Target) == gpu.NVIDIA {
				own = append(own, image.Target)
			}
		}
		targets = append(targets, gpu.Distinct(own))
	}
	return targets, hasRecord
}

// objectOrigin returns an entry for each container that changes. What an earlier shrink wrote still holds for the others.
func objectOrigin(containers []*hostelf.Container, targets [][]string) (entries []byte, err error) {
	for i, c := range containers {
		if c.Content == nil || len(targets[i]) == 0 {
			continue
		}
		images, _, err := device.Split(c.Content.Bytes())
		if err != nil {
			return nil, err
		}
		entries = append(entries, origin.EncodeEntry(images, targets[i])...)
	}
	return entries, nil
}
