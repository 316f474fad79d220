package driver

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/plan"
	"github.com/twincc/twincc/internal/survey"
)

// isVirtual reports whether a file's name is one that a compiler or twincc made up, such as "<stdin>".
func isVirtual(path string) bool { return strings.HasPrefix(filepath.Base(path), "<") }

// locator undoes what a job's flags do to the paths in debug information. Paths come out in one
// form whatever the flags: absolute if the source's is, and otherwise relative where they can be.
func locator(job plan.Job, source string) survey.Locate {
	cwd, _ := os.Getwd()
	prefixMaps := job.Values("-fdebug-prefix-map=*")
	return func(directory, file string) string {
		if isVirtual(file) {
			return filepath.Base(file)
		}
		joined := filepath.Join(directory, file)
		candidates := []string{joined, file}
		if filepath.IsAbs(file) || directory == cwd {
			candidates = []string{file}
		}
		for _, mapping := range slices.Backward(prefixMaps) {
			old, mapped, _ := strings.Cut(mapping, "=")
			for _, path := range []string{file, joined} {
				if rest, ok := strings.CutPrefix(path, mapped); ok {
					candidates = append(candidates, old+rest, filepath.Join(old, rest))
				}
			}
		}
		// A name from #line may be of no file at all.
		path := file
		if at := slices.IndexFunc(candidates, exists); at >= 0 {
			path = candidates[at]
		}
		if path = filepath.Clean(path); filepath.IsAbs(source) && !filepath.IsAbs(path) && exists(path) {
			return filepath.Join(cwd, path)
		}
		if rest, ok := strings.CutPrefix(path, cwd+"/"); ok && !filepath.IsAbs(source) {
			return rest
		}
		return path
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
