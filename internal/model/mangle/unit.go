package mangle

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The starts of the host symbols that go on with a unit id.
const (
	// LinkedBinaryPrefix starts the function that nvcc's device link defines for each of its inputs.
	LinkedBinaryPrefix = "__cudaRegisterLinkedBinary"
	// HIPUnitPrefix starts the variable that marks a HIP unit. Its code object has one too.
	HIPUnitPrefix = "__hip_cuid_"
	wrapperPrefix = "__fatbinwrap"
)

// staticPrefix starts the name that nvcc gives an externalized entity.
const staticPrefix = "__nv_static_"

// ManagedSuffix ends the symbol that holds a managed variable's bytes. The variable's own name is that of a pointer to them.
const ManagedSuffix = ".managed"

// unitSuffix has the id as its group.
var unitSuffix = regexp.MustCompile(`(?:\.static\.|\.intern\.|__static__|__intern__)([0-9a-f_]+)$`)

// splitUnitSuffix splits off the suffix that clang gives an externalized name, and finds the id in it.
func splitUnitSuffix(name string) (plain, suffix, id string) {
	// A substring test is much faster than the regular expression, and rules out most names.
	if strings.Contains(name, "static") || strings.Contains(name, "intern") {
		if at := unitSuffix.FindStringSubmatchIndex(name); at != nil {
			return name[:at[0]], name[at[0]:], name[at[2]:]
		}
	}
	return name, "", ""
}

// CutUnitSuffix splits off the suffix that clang gives an externalized name.
func CutUnitSuffix(name string) (plain, suffix string) {
	plain, suffix, _ = splitUnitSuffix(name)
	return plain, suffix
}

// Plain returns a name without its unit suffix.
func Plain(name string) string {
	plain, _ := CutUnitSuffix(name)
	return plain
}

// HasUnitSuffix reports whether clang has externalized a name.
func HasUnitSuffix(name string) bool { return Plain(name) != name }

// UnitIDOf returns the id that makes a static entity's name unique in a device link, or "".
func UnitIDOf(name string) string {
	if plain := trimStaticPrefix(name); plain != name {
		_, id, _ := strings.Cut(name[len(staticPrefix):len(name)-len(plain)-1], "_")
		return id
	}
	_, _, id := splitUnitSuffix(name)
	return id
}

// UnitIDOfMarker returns the id in a host symbol that stands for a whole unit.
func UnitIDOfMarker(symbol string) (id string, ok bool) {
	id, ok = strings.CutPrefix(symbol, HIPUnitPrefix)
	if ok {
		return id, true
	}
	return strings.CutPrefix(symbol, wrapperPrefix)
}

// IsProfileData reports whether a name is that of a counter or table which LLVM adds for coverage or profiling.
// Since clang 23 a HIP host registers those of the GPUs. They are no part of the source: the optimizer makes them, and
// only if the GPU's code is instrumented too. The profiling runtime does without those that are missing.
func IsProfileData(name string) bool {
	return slices.ContainsFunc([]string{"__llvm_profile_", "__llvm_prf_", "__profd_", "__profc_"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
}

// withoutUnitID removes clang's suffix or nvcc's prefix.
func withoutUnitID(name string) string { return Plain(trimStaticPrefix(name)) }

// trimStaticPrefix removes "__nv_static_<length>_<id>_".
func trimStaticPrefix(name string) string {
	rest, ok := strings.CutPrefix(name, staticPrefix)
	if !ok {
		return name
	}
	digits, rest, _ := strings.Cut(rest, "_")
	length, err := strconv.Atoi(digits)
	if err != nil || length < 0 || length >= len(rest) || rest[length] != '_' {
		return name
	}
	return rest[length+1:]
}
