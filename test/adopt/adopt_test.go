// Package adopt tests twincc in other people's builds: their flags, sources, compilers and build systems.
package adopt

import (
	"testing"

	"github.com/twincc/twincc/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestScripts(t *testing.T) {
	t.Parallel()
	testkit.Scripts(t, "testdata/script")
}
