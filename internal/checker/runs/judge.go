package runs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/checker/machine"
	"github.com/twincc/twincc/internal/model/gpu"
)

// loader models the driver: the GPUs, the driver's version, and the environment variables that affect loading.
type loader struct {
	gpu.Loader
	devices []string
	compat  compatDrivers
	// setting is the environment variable that makes NVIDIA's driver ignore some code.
	setting string
	// misled holds, by column, the failure of each of AMD's GPUs that a variable makes pose as one of another generation.
	misled map[int]*failure
}

func (l *loader) obey(m *machine.Machine) {
	l.Ignores, l.setting = m.Ignored, m.IgnoredBy
	l.misled = map[int]*failure{}
	for column, g := range m.GPUs {
		if g.Actual != "" && !gpu.SameGeneration(g.Target, g.Actual) {
			l.misled[column] = &failure{isMisled: true, reason: fmt.Sprintf("%s makes this %s load code for %s, which it cannot execute", g.Override, g.Actual, g.Target)}
		}
	}
}

// failure is why a GPU cannot run a unit.
type failure struct {
	obstacle gpu.Obstacle
	// isMisled is set, with no obstacle, if the GPU poses as one of another generation.
	isMisled bool
	reason   string
	// targets are the unit's, and way is how the GPU would run it with the right driver.
	targets []string
	way     gpu.Way
}

// needsOtherBuild reports whether no driver or setting would help.
func (f *failure) needsOtherBuild() bool {
	return f != nil && (f.obstacle == gpu.NoImage || f.obstacle == gpu.NoDriver)
}

// isSpecialized reports whether the unit is for certain other GPUs alone, as one for sm_90a is. Its package may never use it on this GPU.
func (f *failure) isSpecialized() bool {
	return f.needsOtherBuild() && len(f.targets) > 0 && gpu.AreSpecific(f.targets)
}

// failureOf puts into words why a device does not run a unit.
func (l *loader) failureOf(device string, u *unit, loaded gpu.Loaded) *failure {
	f := &failure{obstacle: loaded.Obstacle, targets: u.Targets, way: loaded.Way}
	switch last := gpu.LastDriver(device); {
	case len(u.Targets) == 0:
		f.reason = "every image has been pruned"
	case f.obstacle == gpu.Ignored:
		f.reason = l.setting + "=1 makes the driver ignore the only code that fits"
	case f.obstacle == gpu.NoDriver:
		f.reason = fmt.Sprintf("%s, and %s is the last for this GPU", loaded.Need, last)
	case f.obstacle == gpu.NewDriver:
		f.reason = fmt.Sprintf("%s is the last for this GPU", last)
	case f.obstacle == gpu.OldDriver:
		f.reason = loaded.Need.String()
	case u.Inputs.HasOnlyLTO() && gpu.VendorOf(device) == gpu.NVIDIA:
		f.reason = "the device link was made for other GPUs, and the driver cannot link LTO-IR again"
	case u.lacksInputs && gpu.VendorOf(device) == gpu.NVIDIA:
		f.reason = "the device link was made for other GPUs, and some inputs that the driver needs to link it again are not among the files"
	default:
		f.reason = gpu.WhyNot(device, u.Targets)
	}
	return f
}

// tally sums up a file's units on one GPU.
type tally struct {
	Cell
	total, compiled int
	failures        []*failure
	// newest is the image with the newest PTX that must be compiled.
	newest gpu.Image
	unread gpufile.Reason
}

// judgeInContainer is judge, but turns to the driver of the file's container image if the host's is too old.
func (l *loader) judgeInContainer(f *file, g gpu.GPU) Cell {
	cell := l.judge(f, g.Target)
	inside := *l
	inside.Driver = l.compat.replacing(l.Driver, f.Image, g)
	if inside.Driver == nil || cell.need.Driver <= l.Driver.Driver {
		return cell
	}
	cell = inside.judge(f, g.Target)
	if cell.need.Driver <= inside.Driver.Driver {
		cell.CompatDriver = inside.Driver.Version
	}
	return cell
}

// judge gives the verdict for one file on one GPU.
func (l *loader) judge(f *file, device string) Cell {
	t := tally{unread: f.unread}
	var units []*unit
	var loads []gpu.Loaded
	var builtFor [][]string
	// A file with a back end for each vendor does not use the one for another vendor's GPUs.
	hasBackEnd := slices.ContainsFunc(f.units, func(u unit) bool { return gpu.HasCodeOfVendor(device, u.Targets) })
	for i := range f.units {
		u := &f.units[i]
		loaded := l.Load(device, u.FatBinary)
		switch {
		case loaded.Obstacle == gpu.NoImage && slices.ContainsFunc(u.Targets, gpu.IsVague):
			t.unread = gpufile.UnknownFormat
			t.addMiss(u, Miss{Unknown: t.unread})
		case len(u.Targets) > 0 && !gpu.Concerns(device, l.devices, u.Targets):
		case len(u.Targets) > 0 && hasBackEnd && !gpu.HasCodeOfVendor(device, u.Targets):
		default:
			targets := slices.Concat(u.Targets, u.formerTargets)
			if loaded.IsRelinked {
				targets = append(targets, loaded.Target)
			}
			units, loads, builtFor = append(units, u), append(loads, loaded), append(builtFor, gpu.Distinct(targets))
		}
	}
	t.total = len(units)
	for i, isForOthers := range gpu.ForOtherGPUs(device, cmp.Or(f.soname, f.Name), builtFor) {
		u, loaded := units[i], loads[i]
		if isForOthers {
			t.ForOthers++
			t.addMiss(u, Miss{Reason: l.failureOf(device, u, loaded).reason, Excuse: fileChooses})
			continue
		}
		t.addNeed(device, loaded)
		if loaded.Runs() {
			t.addRunning(u, loaded)
			continue
		}
		failed := l.failureOf(device, u, loaded)
		t.failures = append(t.failures, failed)
		t.addMiss(u, Miss{Reason: failed.reason, HasCode: loaded.Way != gpu.Never})
	}
	if l.Driver != nil && t.need.Driver > l.Driver.Driver && t.failures == nil {
		t.Runs, t.Reason = Unknown, fmt.Sprintf("%s, and twincc does not know whether %s is one", t.need, l.Driver.Version)
	} else {
		t.conclude()
	}
	if extras := f.extras.Targets; gpu.Concerns(device, l.devices, extras) && !gpu.Runs(device, extras...) {
		t.addMiss(&f.extras, Miss{Reason: gpu.WhyNot(device, extras)})
		if !t.Runs.Fails() {
			t.ExtrasFor = extras
		}
	}
	t.Lacks, t.Hollow = sortedSet(t.Lacks), sortedSet(t.Hollow)
	t.CUDA, t.Driver = t.need.Driver.CUDA(), t.need.Driver.Branch()
	if t.newest.PTX != 0 {
		t.PTX = t.newest.PTX.String()
	}
	return t.Cell
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

func (t *tally) addMiss(u *unit, m Miss) {
	m.Kind, m.Sources, m.Targets, m.unit = u.kind, u.sources, u.Targets, u
	t.misses = append(t.misses, m)
}

func (t *tally) addNeed(device string, loaded gpu.Loaded) {
	t.need = t.need.Max(loaded.Need)
	for _, image := range loaded.Images {
		image.Zstd = false
		t.uncompressed = max(t.uncompressed, image.NeedOn(device).Driver)
	}
}

func (t *tally) addRunning(u *unit, loaded gpu.Loaded) {
	t.Lacks, t.Hollow = append(t.Lacks, u.lacks[loaded.KernelsOf()]...), append(t.Hollow, u.hollow[loaded.KernelsOf()]...)
	if loaded.Way != gpu.JIT {
		return
	}
	t.compiled++
	for _, image := range loaded.Images {
		t.Compiles += image.Size
		t.HasTileIR = t.HasTileIR || gpu.IsTileIR(image.Target)
		if image.PTX >= t.newest.PTX {
			t.newest = image
		}
	}
}

func (t *tally) conclude() {
	if len(t.failures) > 0 {
		t.failure = t.failures[max(0, slices.IndexFunc(t.failures, func(f *failure) bool { return !f.isSpecialized() }))]
	}
	switch {
	case t.failure != nil && len(t.failures)+t.ForOthers == t.total:
		t.Runs, t.Reason = No, t.failure.reason
	case t.failure != nil:
		t.Runs, t.mostlyRuns = Partly, 10*len(t.failures) <= t.total
		t.barelyRuns = 10*len(t.failures) > 9*(t.total-t.ForOthers)
		t.Reason = fmt.Sprintf("%d of %d fat binaries cannot run; in the first, %s", len(t.failures), t.total, t.failure.reason)
	case t.unread != "":
		t.Runs, t.Reason = Unknown, t.unread.Explain()
	case t.total == 0:
		t.Runs = OtherVendor
	case t.compiled > 0:
		t.Runs, t.Reason = JIT, t.whyCompiled()
	default:
		t.Runs = Native
	}
}

func (t *tally) whyCompiled() string {
	reason := "the driver compiles " + t.newest.Target
	if strings.HasPrefix(t.newest.Target, "lto_") {
		reason = "a link compiles " + t.newest.Target
	}
	if gpu.IsTileIR(t.newest.Target) {
		reason += " (Tile IR, whose kernels twincc does not read)"
	}
	if t.compiled < t.total {
		reason += fmt.Sprintf(" for %d of %d fat binaries", t.compiled, t.total)
	}
	if t.need.Driver != 0 {
		reason += "; " + t.need.String()
	}
	return reason
}
