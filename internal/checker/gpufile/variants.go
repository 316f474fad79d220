package gpufile

import (
	"regexp"
	"slices"
	"sync"

	"github.com/twincc/twincc/internal/model/gpu"
)

// A package may hold several builds of one library, and load the one that suits the machine. Their paths then differ only by a
// toolkit or a target, as in libbitsandbytes_cuda126.so or sm90/ops.so, and by the library's version.

const toolkitPattern = `(cuda|cu|rocm)[_-]?v?\d[\d.]*\d`

var (
	variantInName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[^a-z])(` + toolkitPattern + `|sm_?\d{2,3}[af]?|gfx\d[0-9a-fx]+)`)
	})
	// numberInName matches a number of two or three digits that is a word of the path's last part.
	numberInName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[/_-](\d{2,3})[._-][^/]*$`) })
	// libraryVersion matches the end of a name such as libcublas.so.12.8.4 or cublas64_12.dll.
	libraryVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\.so(\.\d+)*$|(_\d+)*\.dll$`) })
)

// Variant splits a path into a key, which the builds of one library share, and the toolkits and targets that it names.
// The key has no version: cuda_v12/libcublas.so.12 and cuda_v13/libcublas.so.13 are builds of one library.
// A bare number, as in tiny-cuda-nn's _86_C.so, names a target only if the file has code for it.
func Variant(path string, targets []string) (key string, named []string) {
	key, named = variantInName().ReplaceAllString(path, "$1*"), variantInName().FindAllString(path, -1)
	key = libraryVersion().ReplaceAllString(key, "")
	// The dot stands for an extension that has just been removed.
	if at := numberInName().FindStringSubmatchIndex(key + "."); at != nil {
		if target := "sm_" + key[at[2]:at[3]]; slices.Contains(gpu.OwnDevices(targets...), target) {
			return key[:at[2]] + "*" + key[at[3]:], append(named, target)
		}
	}
	return key, named
}
