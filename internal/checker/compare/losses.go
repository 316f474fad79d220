package compare

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/model/mangle"
)

// Loss is code that some GPUs could run in the first build, and in the second cannot run, must compile, or need a newer driver
// for.
type Loss struct {
	File string `json:"file,omitempty"`
	// Lost is one of the constants below.
	Lost string `json:"lost"`
	// GPUs are targets of machine code, and "future" for those yet to come.
	GPUs []string `json:"gpus"`
	// Kernels counts those that are concerned, unless it is all of the file, or code with no kernels.
	Kernels int `json:"kernels,omitempty"`
	// A and B are the oldest drivers, as versions of CUDA. Cause is what needs the newer one.
	A     gpu.Driver `json:"cuda_a,omitempty"`
	B     gpu.Driver `json:"cuda_b,omitempty"`
	Cause string     `json:"cause,omitempty"`
}

// The kinds of loss. The values appear in JSON output, and must not change.
const (
	lostCode = "code"
	// lostMachineCode means that the code still runs, but the driver must now compile it.
	lostMachineCode = "machine-code"
	lostDrivers     = "drivers"
)

const futureGPUs = "future"

// NewHollow is a kernel that did real work on some GPU in the first build, and whose body is compiled out there in the second.
type NewHollow struct {
	File string `json:"file,omitempty"`
	// Name is mangled. Targets are those of the images in which the kernel is now hollow.
	Name    string      `json:"name"`
	Targets []string    `json:"targets"`
	Body    format.Body `json:"body"`
}

// losses compares what each GPU can run of the library in the two builds, and adds the losses to the report.
// The package is taken to load one of the alternatives in the second build, if that serves a GPU better.
func (c *comparison) losses(r *Report, alternatives []*library) {
	targetsA, targetsB := c.a.targets(), c.b.targets()
	var found []Loss
	add := func(device string, loss Loss) {
		at := slices.IndexFunc(found, func(l Loss) bool {
			return l.Lost == loss.Lost && l.Kernels == loss.Kernels && l.A == loss.A && l.B == loss.B && l.Cause == loss.Cause
		})
		if at < 0 {
			loss.File = c.file
			at, found = len(found), append(found, loss)
		}
		found[at].GPUs = append(found[at].GPUs, strings.Replace(device, gpu.Future, futureGPUs, 1))
	}
	hollows, remaining := map[string]*NewHollow{}, c.b.allKernels()
	r.Readable += len(remaining)
	gone := c.goneWithTargets(remaining)
	gained := slices.DeleteFunc(slices.Clone(targetsB), func(target string) bool { return slices.Contains(targetsA, target) })
	lossesOn := func(device string, before, now view, isAlternative bool, hollows map[string]*NewHollow) []Loss {
		counts := c.worsened(maps.Keys(remaining), before, now, hollows)
		// A new target that suits the GPU as well has replaced the old one, and the kernels were only removed or renamed.
		_, replacement := gpu.Best(device, gained)
		if isAlternative {
			replacement = now.way
		}
		if !now.hasUnknownKernels {
			counts[gpu.Never] += before.countBetterThan(replacement, gone)
		}
		return lossesBetween(device, before, now, counts)
	}
	for _, device := range gpu.Candidates(slices.Concat(targetsA, targetsB)) {
		if c.a.isForX86 && gpu.IsTegra(device) {
			continue
		}
		before, now := c.a.reach.on(device), c.b.reach.on(device)
		lost := lossesOn(device, before, now, false, hollows)
		// An alternative may make up for a loss. It must not cause one, as it would if it has other kernels or needs a newer driver.
		if lost != nil {
			if best, isAlternative := bestView(device, now, alternatives); isAlternative {
				lost = lossesOn(device, before, best, true, map[string]*NewHollow{})
			}
		}
		for _, loss := range lost {
			add(device, loss)
		}
	}
	// Of code for a CPU or for Intel's GPUs, only the target is known.
	for _, target := range targetsA {
		if gpu.VendorOf(target) == "" && !slices.Contains(targetsB, target) {
			add(target, Loss{Lost: lostCode})
		}
	}
	slices.SortStableFunc(found, func(x, y Loss) int { return cmp.Compare(lossOrder(x), lossOrder(y)) })
	r.Losses = append(r.Losses, found...)
	for _, name := range slices.Sorted(maps.Keys(hollows)) {
		r.NewHollows = append(r.NewHollows, *hollows[name])
	}
}

// lossesBetween returns what one GPU loses, given how many kernels it now gets in each worse way.
func lossesBetween(device string, before, now view, counts map[gpu.Way]int) (losses []Loss) {
	for way, lost := range []string{gpu.Never: lostCode, gpu.JIT: lostMachineCode} {
		if now.way < before.way && now.way == gpu.Way(way) {
			losses = append(losses, Loss{Lost: lost})
		} else if count := counts[gpu.Way(way)]; count > 0 {
			losses = append(losses, Loss{Lost: lost, Kernels: count})
		} else if lost == lostCode && now.unnamed.hasLostCopy(before.unnamed) {
			losses = append(losses, Loss{Lost: lost})
		}
	}
	if before.need.Driver != 0 && now.need.Driver > before.need.Driver && device != gpu.Future {
		losses = append(losses, Loss{Lost: lostDrivers, A: before.need.Driver, B: now.need.Driver, Cause: now.need.Cause})
	}
	return losses
}

// worsened counts the kernels that a GPU now gets in a worse way, by that way. It adds those that have become hollow to a map, by their names.
func (c *comparison) worsened(kernels iter.Seq[string], before, now view, hollows map[string]*NewHollow) map[gpu.Way]int {
	counts := map[gpu.Way]int{}
	for name := range kernels {
		was, is := c.offerBefore(before, name), now.kernels[name]
		if was.mayBeUnused {
			continue
		}
		is.way = is.wayAfter(was)
		if is.way < was.way {
			counts[is.way]++
		}
		if was.way != gpu.Never && is.way != gpu.Never && is.body.DoesLessThan(was.body) {
			if hollows[name] == nil {
				hollows[name] = &NewHollow{File: c.file, Name: is.spelled, Body: is.body}
			}
			hollows[name].Targets = gpu.Distinct(append(hollows[name].Targets, is.target))
		}
	}
	return counts
}

// bestView returns a GPU's view of a library, or that of an alternative which serves it better.
func bestView(device string, own view, alternatives []*library) (best view, isAlternative bool) {
	best = own
	for _, alternative := range alternatives {
		if other := alternative.reach.on(device); other.isBetterThan(&best) {
			best, isAlternative = other, true
		}
	}
	return best, isAlternative
}

// goneWithTargets returns the kernels that the second build lacks together with every target that they had. That happens when a
// build skips its sources for one GPU, such as those for sm_90a.
func (c *comparison) goneWithTargets(remaining map[string]bool) map[string]bool {
	gone := c.a.allKernels()
	for name := range remaining {
		delete(gone, name)
		delete(gone, c.predecessors[key{entity.Kernel, name}].name)
	}
	for _, target := range c.common {
		maps.DeleteFunc(gone, func(name string, _ bool) bool { return c.a.sides[target].symbols[key{entity.Kernel, name}] != nil })
	}
	return gone
}

func lossOrder(l Loss) int {
	return slices.Index([]string{lostCode, lostMachineCode, lostDrivers}, l.Lost)
}

// offerBefore finds a kernel in the first build, also if its parameters or the spelling of its name have changed.
func (c *comparison) offerBefore(before view, name string) offer {
	if was, ok := before.kernels[name]; ok {
		return was
	}
	return before.kernels[c.predecessors[key{entity.Kernel, name}].name]
}

// allKernels returns the stable names of the kernels on any target.
func (l *library) allKernels() map[string]bool {
	names := map[string]bool{}
	for _, target := range l.targets() {
		for k := range l.sides[target].symbols {
			if k.kind == entity.Kernel {
				names[k.name] = true
			}
		}
	}
	return names
}

func (l Loss) String() string {
	var gpus []string
	for _, device := range l.GPUs {
		if device == futureGPUs {
			device = "future GPUs"
		} else if product := gpu.ProductOf(device); product != "" {
			device += " (" + product + ")"
		}
		gpus = append(gpus, device)
	}
	what := "the code"
	if l.Kernels == 1 {
		what = "1 kernel"
	} else if l.Kernels > 1 {
		what = fmt.Sprint(l.Kernels, " kernels")
	}
	text := fmt.Sprintf("%s no longer runs on", what)
	switch {
	case l.Lost == lostMachineCode:
		text = what + " must now be compiled at start-up on"
	case l.Lost == lostDrivers:
		text = fmt.Sprintf("%s needs %s, where %s did, on", l.Cause, l.B, l.A)
	case l.Kernels > 1:
		text = what + " no longer run on"
	}
	return inFile(l.File, text+" "+strings.Join(gpus, ", "))
}

func (h NewHollow) String() string {
	does := map[format.Body]string{format.Empty: "does nothing", format.Traps: "only traps", format.Prints: "only prints"}[h.Body]
	return inFile(h.File, fmt.Sprintf("%s: now %s: %s", strings.Join(h.Targets, ", "), does, mangle.Readable(h.Name)))
}

func inFile(file, text string) string {
	if file == "" {
		return text
	}
	return file + ": " + text
}
