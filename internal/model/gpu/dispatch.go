package gpu

import (
	"regexp"
	"slices"
	"sync"
)

// ForOtherGPUs is for libraries such as cuBLAS, which keep some fat binaries for certain GPUs and choose among them at run time.
// Given a file's path and the targets of each of its fat binaries, it reports which of them the device cannot run and is taken not to need.
//
// The choice itself is in host code, so this goes by evidence that there must be one: no GPU could run all the fat binaries,
// or the library is one of NVIDIA's that is known to choose.
func ForOtherGPUs(device, path string, fatBinaries [][]string) []bool {
	var groups []group
	groupOf := make([]int, len(fatBinaries))
	for i, targets := range fatBinaries {
		at := slices.IndexFunc(groups, func(g group) bool { return slices.Equal(g.targets, targets) })
		if at < 0 {
			_, way := Best(device, targets)
			at, groups = len(groups), append(groups, group{targets: targets, way: way})
		}
		groupOf[i] = at
		groups[at].count++
	}
	const manyFatBinaries = 20
	switch common := commonTargets(groups); {
	case knownToChoose().MatchString(path) && runsMainCode(groups, len(fatBinaries)):
		markUnrunnable(groups)
	case len(fatBinaries) >= manyFatBinaries && countRunning(groups) == 1:
		// That one is no common code. It was built with the compiler's default target, as one of vLLM's is.
	case common != nil:
		markUnneeded(device, groups, common)
	case areVariants(groups) && countRunning(groups) > 0:
		markUnrunnable(groups)
	default:
		markLeftovers(device, groups)
	}
	unneeded := make([]bool, len(fatBinaries))
	for i, at := range groupOf {
		unneeded[i] = groups[at].isUnneeded
	}
	return unneeded
}

// group is the fat binaries of a file that have the same targets.
type group struct {
	targets []string
	count   int
	// way is how the device runs them.
	way        Way
	isUnneeded bool
}

func (g group) hasSeveralTargets() bool { return len(g.targets) > 1 }

func byCount(a, b group) int { return a.count - b.count }

// countRunning counts the fat binaries that the device can run.
func countRunning(groups []group) (count int) {
	for _, g := range groups {
		if g.way != Never {
			count += g.count
		}
	}
	return count
}

// knownToChoose matches the files of cuDNN, cuDSS, cuSOLVER, cuSPARSELt and NCCL, with any version or hash in the name. Each has fat binaries that
// only its oldest or newest GPUs use. By their targets alone those look like files that a build has given the wrong flags.
var knownToChoose = sync.OnceValue(func() *regexp.Regexp {
	const cuDNN = `cudnn(_(adv|cnn|ops)(_infer|_train)?|_engines_(precompiled|runtime_compiled))?`
	return regexp.MustCompile(`(^|[/\\(])(lib)?(` + cuDNN + `|cudss|cusolver(Mg)?|cusparseLt|nccl)(_static(_v\d+)?\.a|(-[0-9a-f]+)?\.so(\.\d+)*|(64_\d+)?\.dll)\)*$`)
})

// runsMainCode reports whether the device is one that a library supports, going by the largest group that is built for several targets.
// A library that was shrunk for one GPU has no such group, and supports the devices that run most of it.
func runsMainCode(groups []group, total int) bool {
	portable := slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return !g.hasSeveralTargets() })
	if len(portable) > 0 {
		return slices.MaxFunc(portable, byCount).way != Never
	}
	return 2*countRunning(groups) > total
}

// ownDevicesOf returns the GPUs that the groups were built for, and reports whether one of those runs every group.
func ownDevicesOf(groups []group) (devices []string, oneRunsAll bool) {
	var targets []string
	for _, g := range groups {
		targets = append(targets, g.targets...)
	}
	devices = OwnDevices(Distinct(targets)...)
	return devices, slices.ContainsFunc(devices, func(device string) bool {
		return !slices.ContainsFunc(groups, func(g group) bool { return !Runs(device, g.targets...) })
	})
}

// commonTargets returns the targets of a fat binary that runs on all the GPUs which the file was built for.
// It returns nil if there is none, or if some GPU runs the whole file, which then need not choose.
func commonTargets(groups []group) []string {
	devices, oneRunsAll := ownDevicesOf(groups)
	for _, g := range groups {
		if !oneRunsAll && !slices.ContainsFunc(devices, func(device string) bool { return !Runs(device, g.targets...) }) {
			return g.targets
		}
	}
	return nil
}

// markUnneeded is for a library with common code for all its GPUs, and specialized code for some. A device that runs the
// common code needs no other. The exception is specialized code for its own generation, if no specialized code fits it.
func markUnneeded(device string, groups []group, common []string) {
	if !Runs(device, common...) {
		return
	}
	hasSpecialized := slices.ContainsFunc(groups, func(g group) bool { return g.way == Native && !slices.Equal(g.targets, common) })
	for i, g := range groups {
		isForGeneration := slices.ContainsFunc(g.targets, func(target string) bool { return sameGeneration(device, target) })
		groups[i].isUnneeded = g.way == Never && len(g.targets) > 0 && (hasSpecialized || !isForGeneration)
	}
}

// areVariants reports whether a library has no common code, but a whole set of fat binaries for each of several GPUs, as cuTENSOR 1 does.
// The sets are then of about one size, unlike what a wrong build flag leaves.
func areVariants(groups []group) bool {
	const fewestSets, smallestSet, widestRatio = 3, 10, 3
	// With one target in every fat binary, this may be a library whose common code twincc shrink has cut down.
	if len(groups) < fewestSets || !slices.ContainsFunc(groups, group.hasSeveralTargets) {
		return false
	}
	_, oneRunsAll := ownDevicesOf(groups)
	smallest, largest := slices.MinFunc(groups, byCount).count, slices.MaxFunc(groups, byCount).count
	return !oneRunsAll && smallest >= smallestSet && largest <= widestRatio*smallest
}

// markUnrunnable leaves out all the code that the device cannot run.
func markUnrunnable(groups []group) {
	for i, g := range groups {
		groups[i].isUnneeded = g.way == Never && len(g.targets) > 0
	}
}

// markLeftovers is for a library with common code after twincc shrink, which has cut the common code down to the GPUs that were kept.
// The fat binaries with nothing for those GPUs are left over. They are for several generations, which no single wrong build flag explains.
func markLeftovers(device string, groups []group) {
	const manyGenerations, runningPerLeftover = 4, 9
	own, _ := parseNVIDIA(device)
	leftovers := slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return g.way != Never })
	generations := map[int]bool{}
	for _, g := range leftovers {
		if len(g.targets) == 0 {
			return
		}
		for _, target := range g.targets {
			code, _ := parseNVIDIA(target)
			// This may have been meant for the device, as sm_120a for sm_121.
			if sameGeneration(device, target) && code.capability() <= own.capability() {
				return
			}
			if !sameGeneration(device, target) {
				generations[code.capability()/10] = true
			}
		}
	}
	if others, oneRunsAll := ownDevicesOf(leftovers); len(others) < 2 || oneRunsAll {
		return
	}
	// In cuBLAS nearly everything was common code. In cuBLASLt most was not, but there the leftovers span many generations.
	running, failing := countPlain(device, groups)
	if running > 0 && (running >= runningPerLeftover*failing || len(generations) >= manyGenerations && wasKept(device, groups)) {
		markUnrunnable(groups)
	}
}

// countPlain counts the fat binaries that a device can and cannot run. It leaves out those for targets such as sm_90a alone,
// which survive any shrinking, and so do not show which GPUs were kept.
func countPlain(device string, groups []group) (running, failing int) {
	for _, g := range groups {
		switch {
		case AreSpecific(g.targets):
		case Runs(device, g.targets...):
			running += g.count
		default:
			failing += g.count
		}
	}
	return running, failing
}

// wasKept reports whether the device appears to be one that a library was shrunk for. The GPU that runs the most fat binaries is one.
// So is a GPU of its generation that runs most of those, and one of another generation that has machine code in one of them.
func wasKept(device string, groups []group) bool {
	count := func(device string) int {
		running, _ := countPlain(device, groups)
		return running
	}
	devices, _ := ownDevicesOf(groups)
	best := slices.MaxFunc(devices, func(a, b string) int { return count(a) - count(b) })
	if sameGeneration(device, best) {
		return 2*count(device) > count(best)
	}
	return slices.ContainsFunc(groups, func(g group) bool {
		return g.way == Native && !AreSpecific(g.targets) && Runs(best, g.targets...)
	})
}
