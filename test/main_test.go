// Package test holds the end-to-end tests: the twincc command over real compilers.
package test

import (
	"testing"

	"github.com/twincc/twincc/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestScripts(t *testing.T) {
	t.Parallel()
	testkit.Scripts(t, "testdata/script")
}
