package mangle

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Origin says what a part of a name comes from, when that is not the source code.
type Origin string

// What compilers mix into names.
const (
	UnitID   Origin = "unit id"
	Inode    Origin = "inode"
	TempName Origin = "temporary name"
)

type volatilePart struct {
	origin Origin
	// marker is a substring of every match. Testing for it first is much faster than the regular expression.
	marker  string
	pattern *regexp.Regexp
	stable  string
}

var volatileParts = sync.OnceValue(func() []volatilePart {
	return []volatilePart{
		{TempName, "tmpxft_", regexp.MustCompile(`tmpxft_[0-9a-f]{8}_[0-9a-f]{8}`), "tmpxft"},
		{UnitID, LinkedBinaryPrefix, regexp.MustCompile("^" + LinkedBinaryPrefix + ".*"), LinkedBinaryPrefix},
		{UnitID, wrapperPrefix, regexp.MustCompile("^" + wrapperPrefix + ".*"), wrapperPrefix},
		{Inode, "__omp_offloading_", regexp.MustCompile(`__omp_offloading_[0-9a-f]+_[0-9a-f]+_`), "__omp_offloading_"},
		{UnitID, HIPUnitPrefix, regexp.MustCompile(HIPUnitPrefix + "[0-9a-f]*"), HIPUnitPrefix},
		{UnitID, "__hip_fatbin_", regexp.MustCompile(`__hip_fatbin_[0-9a-f]{8,}`), "__hip_fatbin_"},
		{UnitID, "__hip_gpubin_handle_", regexp.MustCompile(`__hip_gpubin_handle_[0-9a-f]{8,}`), "__hip_gpubin_handle_"},
		{UnitID, "__llvm_pr", regexp.MustCompile(`__llvm_pr[a-z_]+_[0-9a-f]{8,}`), "__llvm_profile"},
		{UnitID, "____", regexp.MustCompile(`^(uid)?[0-9a-f]{8,}____`), ""},
	}
})

// Stable removes what depends on the build and not on the source, and says
// what it removed. The result is a key for comparing names, not a symbol.
func Stable(name string) (key string, removed []Origin) {
	key = name
	for _, part := range volatileParts() {
		if strings.Contains(key, part.marker) && part.pattern.MatchString(key) {
			key = part.pattern.ReplaceAllLiteralString(key, part.stable)
			removed = append(removed, part.origin)
		}
	}
	before := key
	key = withoutUnitID(key)
	for _, namespace := range []string{"_GLOBAL__N_", "_INTERNAL_"} {
		key = renameNamespace(key, namespace)
	}
	// With no id to go by, clang makes one of the source's inode and a hash of the macros.
	if key != before && !strings.HasPrefix(before, staticPrefix) && strings.Contains(UnitIDOf(before), "_") {
		removed = append(removed, Inode)
	} else if key != before {
		removed = append(removed, UnitID)
	}
	return key, removed
}

// renameNamespace gives one name, the one clang uses for an anonymous
// namespace, to each length-prefixed identifier that starts with prefix.
func renameNamespace(name, prefix string) string {
	var out strings.Builder
	for {
		at := strings.Index(name, prefix)
		if at < 0 {
			return out.String() + name
		}
		// An identifier's length has two or three digits here, and may follow a name that ends in a digit.
		start, length := at, 0
		for digits := 2; digits <= 3 && digits <= at; digits++ {
			n, err := strconv.ParseUint(name[at-digits:at], 10, 16)
			if err == nil && int(n) >= len(prefix) && at+int(n) <= len(name) {
				start, length = at-digits, int(n)
				break
			}
		}
		if length == 0 {
			out.WriteString(name[:at+len(prefix)])
			name = name[at+len(prefix):]
			continue
		}
		out.WriteString(name[:start] + strconv.Itoa(len(prefix)+1) + prefix + "1")
		name = name[at+length:]
	}
}
