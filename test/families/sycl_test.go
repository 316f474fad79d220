//go:build sycl

package families

import (
	"testing"

	"github.com/twincc/twincc/internal/testkit"
)

func TestSYCL(t *testing.T) {
	t.Parallel()
	runCases(t, testkit.Need(t, "sycl"), "testdata/sycl", "icpx", "-fsycl")
}

func TestSYCLScripts(t *testing.T) {
	t.Parallel()
	testkit.Scripts(t, "testdata/sycl_script")
}
