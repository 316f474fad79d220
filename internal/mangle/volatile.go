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
	// clue is in every match, and spares most names the expression.
	clue    string
	pattern *regexp.Regexp
	stable  string
}

var volatileParts = sync.OnceValue(func() []volatilePart {
	return []volatilePart{
		{TempName, "tmpxft_", regexp.MustCompile(`tmpxft_[0-9a-f]{8}_[0-9a-f]{8}`), "tmpxft"},
		{UnitID, "__cudaRegisterLinkedBinary", regexp.MustCompile(`^__cudaRegisterLinkedBinary.*`), "__cudaRegisterLinkedBinary"},
		{UnitID, "__fatbinwrap", regexp.MustCompile(`^__fatbinwrap.*`), "__fatbinwrap"},
		{Inode, "__omp_offloading_", regexp.MustCompile(`__omp_offloading_[0-9a-f]+_[0-9a-f]+_`), "__omp_offloading_"},
		{UnitID, "__hip_cuid_", regexp.MustCompile(`__hip_cuid_[0-9a-f]*`), "__hip_cuid_"},
		{UnitID, "____", regexp.MustCompile(`^(uid)?[0-9a-f]{8,}____`), ""},
	}
})

// Stable removes what depends on the build and not on the source, and says
// what it removed. The result is a key for comparing names, not a symbol.
func Stable(name string) (key string, removed []Origin) {
	key = name
	for _, part := range volatileParts() {
		if strings.Contains(key, part.clue) && part.pattern.MatchString(key) {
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
	if key != before && !strings.HasPrefix(before, "__nv_static_") && strings.Contains(UnitIDOf(before), "_") {
		removed = append(removed, Inode)
	} else if key != before {
		removed = append(removed, UnitID)
	}
	return key, removed
}

// maxDemangled is the longest name from a file that the demangler, which recurses, is given.
const maxDemangled = 32 << 10

// Readable is Demangle for names from any compiler: it also drops nvcc's prefix for static
// entities, and gives a SYCL kernel as the type that names it.
func Readable(name string) string {
	if len(name) > maxDemangled {
		return name
	}
	text := Demangle(renameNamespace(trimStaticPrefix(name), "_INTERNAL_"))
	return strings.TrimPrefix(strings.ReplaceAll(text, "_INTERNAL_1::", ""), "typeinfo name for ")
}

// UnitIDOf returns the id that makes a static entity's name unique in a device link, or "".
func UnitIDOf(name string) string {
	if plain := trimStaticPrefix(name); plain != name {
		_, id, _ := strings.Cut(name[len("__nv_static_"):len(name)-len(plain)-1], "_")
		return id
	}
	if !strings.Contains(name, "static") && !strings.Contains(name, "intern") {
		return ""
	}
	_, suffix := CutUnitSuffix(name)
	for _, marker := range []string{".static.", ".intern.", "__static__", "__intern__"} {
		suffix = strings.TrimPrefix(suffix, marker)
	}
	return suffix
}

func withoutUnitID(name string) string {
	if strings.Contains(name, "static") || strings.Contains(name, "intern") {
		name, _ = CutUnitSuffix(trimStaticPrefix(name))
	}
	return name
}

// trimStaticPrefix removes "__nv_static_<length>_<id>_".
func trimStaticPrefix(name string) string {
	rest, ok := strings.CutPrefix(name, "__nv_static_")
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
