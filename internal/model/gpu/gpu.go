// Package gpu knows GPUs by the names that people give them, and which device
// code each can run, by the rules of NVIDIA's and AMD's drivers.
package gpu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Vendor is the maker of a GPU. It is empty for other targets, such as a CPU.
type Vendor string

// The vendors.
const (
	NVIDIA Vendor = "NVIDIA"
	AMD    Vendor = "AMD"
)

// VendorOf tells whose GPUs a target is for.
func VendorOf(target string) Vendor {
	if _, ok := parseNVIDIA(target); ok {
		return NVIDIA
	}
	if strings.HasPrefix(target, "gfx") || target == amdSPIRV {
		return AMD
	}
	return ""
}

// Way is how a GPU runs some code: not at all, after compiling it, or natively. A better way is greater.
type Way uint8

// The ways.
const (
	Never Way = iota
	// JIT is for code that the driver compiles when it loads it.
	JIT
	Native
)

// WayToRun tells how the device runs code that was built for the target.
func WayToRun(device, target string) Way {
	if d, ok := parseNVIDIA(device); ok {
		return d.wayToRun(target)
	}
	return amdWayToRun(device, target)
}

// Runs reports whether the device can run code that was built for one of the targets.
func Runs(device string, targets ...string) bool {
	return slices.ContainsFunc(targets, func(target string) bool { return WayToRun(device, target) != Never })
}

// IsVague reports whether a target names only an architecture or nothing, so that it is not known which GPUs run the code.
func IsVague(target string) bool {
	return target == "unknown" || target == "amdgcn" || target == "nvptx64"
}

// HasCodeOfVendor reports whether one of the targets is for a GPU of the device's vendor.
func HasCodeOfVendor(device string, targets []string) bool {
	return slices.ContainsFunc(targets, func(target string) bool { return VendorOf(target) == VendorOf(device) })
}

// Concerns reports whether a device, one of a list that the user gave, is expected to run code with these targets. One list can
// serve both CUDA and HIP files: a device of another vendor is expected to only if the list has none of the code's own vendor.
func Concerns(device string, list, targets []string) bool {
	hasCodeFor := func(device string) bool { return HasCodeOfVendor(device, targets) }
	forGPUs := slices.ContainsFunc(targets, func(target string) bool { return VendorOf(target) != "" })
	return hasCodeFor(device) || (forGPUs && !slices.ContainsFunc(list, hasCodeFor))
}

// WhyNot says why the device can run none of the targets.
func WhyNot(device string, targets []string) string {
	own := slices.DeleteFunc(slices.Clone(targets), func(target string) bool { return VendorOf(target) != VendorOf(device) })
	if len(own) == 0 {
		return fmt.Sprintf("there is no code for %s GPUs", VendorOf(device))
	}
	if d, ok := parseNVIDIA(device); ok {
		return d.whyNot(own)
	}
	return amdWhyNot(device, own)
}

// Selects reports whether one of the filters names a target, with or without its features. No filter selects all.
func Selects(filters []string, target string) bool {
	return len(filters) == 0 || slices.ContainsFunc(filters, func(filter string) bool {
		want, have := strings.Split(filter, ":"), strings.Split(target, ":")
		return want[0] == have[0] && !slices.ContainsFunc(want[1:], func(feature string) bool { return !slices.Contains(have, feature) })
	})
}

// Distinct sorts targets in place, and drops the repeats.
func Distinct(targets []string) []string {
	slices.SortFunc(targets, Compare)
	return slices.Compact(targets)
}

// Compare orders targets as people do: sm_90 before sm_100, and gfx90a before gfx1030.
func Compare(a, b string) int {
	groupA, numberA := rank(a)
	groupB, numberB := rank(b)
	return cmp.Or(cmp.Compare(groupA, groupB), cmp.Compare(numberA, numberB), strings.Compare(a, b))
}

// rank puts NVIDIA's machine code first, then its portable code, then the rest.
func rank(target string) (group, number int) {
	processor, _, _ := strings.Cut(target, ":")
	switch n, ok := parseNVIDIA(target); {
	case !ok:
		return 2, len(processor)
	case n.portable:
		return 1, n.version
	default:
		return 0, n.version
	}
}
