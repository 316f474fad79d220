package gpu

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Best returns the target whose image a driver would load for the device, and how it runs: machine code
// before code that must be compiled, and of each kind the nearest to the GPU. The target is empty if none runs.
func Best(device string, targets []string) (best string, way Way) {
	for _, target := range targets {
		offered := WayToRun(device, target)
		if offered > way || offered == way && way != Never && compareFit(target, best) > 0 {
			best, way = target, offered
		}
	}
	return best, way
}

// compareFit orders two targets that one GPU runs in the same way.
func compareFit(a, b string) int {
	isFallback := func(target string) int {
		if strings.Contains(target, "generic") || IsTileIR(target) || strings.HasPrefix(target, "lto_") {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(isFallback(b), isFallback(a)), Compare(a, b))
}

// OwnDevices returns the GPUs that the targets were made for, in order: sm_90 for compute_90a, and each processor of a generic target.
func OwnDevices(targets ...string) []string {
	devices := item{targets: targets}.devices()
	for i, device := range devices {
		if n, ok := parseNVIDIA(device); ok {
			devices[i] = "sm_" + strconv.Itoa(n.capability())
		}
	}
	return Distinct(devices)
}

// Future is a made-up GPU that stands for NVIDIA's future generations. Only PTX without a suffix, and Tile IR, run on it.
const Future = "sm_990"

// Candidates returns every GPU that can run one of the targets, including Future. If the targets mention xnack or sramecc for an
// AMD processor, it is listed once for each setting.
func Candidates(targets []string) []string {
	devices := append(OwnDevices(targets...), Future)
	for _, p := range products {
		devices = append(devices, p.target)
	}
	for _, feature := range []string{":sramecc", ":xnack"} {
		var settled []string
		for _, device := range devices {
			matters := func(target string) bool { return strings.Contains(target, feature) && fitsProcessor(device, target) }
			if strings.Contains(device, feature) || !slices.ContainsFunc(targets, matters) {
				settled = append(settled, device)
			} else {
				settled = append(settled, withFeature(device, feature+"+"), withFeature(device, feature+"-"))
			}
		}
		devices = settled
	}
	return slices.DeleteFunc(Distinct(devices), func(device string) bool { return !Runs(device, targets...) })
}

// withFeature keeps the features in alphabetical order, as LLVM writes them.
func withFeature(device, feature string) string {
	parts := strings.Split(device+feature, ":")
	slices.Sort(parts[1:])
	return strings.Join(parts, ":")
}

// AreSpecific reports whether each target is for one of NVIDIA's GPUs or families alone, as sm_90a and sm_100f are.
func AreSpecific(targets []string) bool {
	return !slices.ContainsFunc(targets, func(target string) bool {
		return VendorOf(target) != NVIDIA || !strings.HasSuffix(target, "a") && !strings.HasSuffix(target, "f")
	})
}

// AreForOtherGenerations reports whether each target is for certain GPUs alone, and none is for the device's generation.
// Code for sm_120a may have been meant for sm_121 too, but code for sm_90a was never meant for sm_80.
func AreForOtherGenerations(device string, targets []string) bool {
	return AreSpecific(targets) && !slices.ContainsFunc(targets, func(target string) bool { return sameGeneration(device, target) })
}

// sameGeneration reports whether two of NVIDIA's targets have one major version.
func sameGeneration(a, b string) bool {
	x, okA := parseNVIDIA(a)
	y, okB := parseNVIDIA(b)
	return okA && okB && x.capability()/10 == y.capability()/10
}

// Capability gives "8.6" for sm_86, as TORCH_CUDA_ARCH_LIST spells it.
func Capability(device string) string {
	n, _ := parseNVIDIA(device)
	return dotted(n.version)
}

// StandIn returns a processor among the targets that the device can pose as under HSA_OVERRIDE_GFX_VERSION, or "". Processors that
// share a generic target can mostly run each other's code.
func StandIn(device string, targets []string) string {
	for _, g := range generics {
		for processor := range strings.FieldsSeq(g.processors) {
			// Of gfx9, only the first processor has nothing that the others lack.
			if fitsProcessor(device, g.target) && Runs(processor, targets...) && (!strings.HasPrefix(processor, "gfx9") || processor == "gfx900") {
				return processor
			}
		}
	}
	return ""
}

// PosingAs returns the target that AMD's runtime reports for a device under HSA_OVERRIDE_GFX_VERSION. It keeps the xnack mode, if the processor has one.
func PosingAs(device, processor string) string {
	hasXNACK := strings.HasPrefix(processor, "gfx9") || strings.HasPrefix(processor, "gfx101")
	for feature := range strings.SplitSeq(device, ":") {
		if hasXNACK && strings.HasPrefix(feature, "xnack") {
			return processor + ":" + feature
		}
	}
	return processor
}

// SameGeneration reports whether two of AMD's GPUs have the same major version. Each generation encodes its instructions in another way.
func SameGeneration(a, b string) bool {
	major := func(target string) string {
		processor, _, _ := strings.Cut(target, ":")
		return processor[:max(len(processor)-2, 0)]
	}
	return major(a) == major(b)
}

// GFXVersion gives "10.3.0" for gfx1030, and "9.0.10" for gfx90a.
func GFXVersion(processor string) string {
	digits := strings.TrimPrefix(processor, "gfx")
	last := len(digits) - 1
	stepping, _ := strconv.ParseUint(digits[last:], 16, 8)
	return digits[:last-1] + "." + digits[last-1:last] + "." + strconv.FormatUint(stepping, 10)
}
