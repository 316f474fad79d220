// Package proof checks a shrunk file against its input. It reads both anew, and takes nothing
// from the writer but the list of containers that had to stay in place.
package proof

import (
	"bytes"
	"fmt"

	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/rewrite/hostelf"
)

// Check returns an error unless the output does all that the input did on the devices, or with none on every GPU.
func Check(input *hostelf.File, output []byte, devices []string) error {
	if err := check(input, output, devices); err != nil {
		return fmt.Errorf("the shrunk file failed verification: %w", err)
	}
	return nil
}

func check(before *hostelf.File, output []byte, devices []string) error {
	after, err := hostelf.Parse(output)
	if err != nil {
		return err
	}
	p := pair{before, after, map[*hostelf.Container]*hostelf.Container{}}
	if err := p.matchContainers(); err != nil {
		return err
	}
	steps := []func() error{p.sameHeader, p.sameSections, p.sameSegments, func() error { return p.sameImages(devices) }}
	if err := blob.Each(len(steps), func(i int) error { return steps[i]() }); err != nil {
		return err
	}
	return sameRegistrations(before.Data, output)
}

// pair is an input and its output.
type pair struct {
	before, after *hostelf.File
	// inOutput maps each container of the input to the same one in the output.
	inOutput map[*hostelf.Container]*hostelf.Container
}

// addsOrigin reports whether the output has exactly one more section, which holds the input's Origin and is not loaded.
func (p pair) addsOrigin() bool {
	if p.before.Origin == nil || len(p.after.Sections) != len(p.before.Sections)+1 {
		return false
	}
	added := p.after.Sections[len(p.before.Sections)]
	return added.Name == p.before.OriginSection() && added.Flags == 0 && bytes.Equal(added.Data, p.before.Origin)
}

func (p pair) matchContainers() error {
	if len(p.before.Sections) != len(p.after.Sections) && !p.addsOrigin() || len(p.before.GPUSections) != len(p.after.GPUSections) {
		return fmt.Errorf("it has %d sections, not %d", len(p.after.Sections), len(p.before.Sections))
	}
	for i, old := range p.before.GPUSections {
		code, name := p.after.GPUSections[i], p.before.Sections[old.Index].Name
		if code.Index != old.Index || len(code.Containers) != len(old.Containers) {
			return fmt.Errorf("%s has %d containers, not %d", name, len(code.Containers), len(old.Containers))
		}
		if code.Addr < old.Addr || code.Addr+code.Size > old.Addr+old.Size {
			return fmt.Errorf("%s has grown past its old bounds", name)
		}
		for j, c := range old.Containers {
			now := code.Containers[j]
			if c.Pinned != "" && (now.Addr != c.Addr || !equal(now.Data, c.Data)) {
				return fmt.Errorf("container %d of %s had to stay as it was", j+1, name)
			}
			p.inOutput[c] = now
		}
	}
	return nil
}

// equal compares parts of mapped files without keeping all their pages in memory.
func equal(a, b []byte) bool {
	const step = 8 << 20
	for len(a) > step && len(b) > step && bytes.Equal(a[:step], b[:step]) {
		a, b = a[step:], b[step:]
		blob.Passed(2 * step)
	}
	defer blob.Passed(2 * min(len(a), step))
	return bytes.Equal(a, b)
}
