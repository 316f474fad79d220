package adopt

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

// A release archive is the same each time, and its program does the main job far from the checkout.
func TestRelease(t *testing.T) {
	t.Parallel()
	env := testkit.Need(t, "clang", "cuda", "pip")
	root, err := toolchain.Root()
	if err != nil {
		t.Fatal(err)
	}
	run := func(dir, program string, args ...string) string {
		t.Helper()
		out, err := env.Output(dir, program, args...)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	home, platform := t.TempDir(), runtime.GOOS+"/"+runtime.GOARCH
	sums := run(root, "go", "run", "./scripts/release", home, platform)
	if again := run(root, "go", "run", "./scripts/release", t.TempDir(), platform); again != sums {
		t.Errorf("two releases differ:\n%s%s", sums, again)
	}
	run(home, "sh", "-ec", "sha256sum --check SHA256SUMS; tar --strip-components=1 -xf twincc-*.tar.gz")

	// pip installs the same program from the wheel.
	run(home, "sh", "-ec", "pip3 install --no-index --no-cache-dir --disable-pip-version-check --target site twincc-*.whl; cmp site/bin/twincc twincc; site/bin/twincc --version")

	twincc := filepath.Join(home, "twincc")
	file, err := elf.Open(twincc)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the program is not static")
	}
	for _, name := range []string{"LICENSE", "docs/install.md", "docs/reference/check.md", "examples/cmake/CMakeLists.txt"} {
		if _, err := os.Stat(filepath.Join(home, name)); err != nil {
			t.Error(err)
		}
	}

	recorder := testkit.Runtime(t)
	run(home, twincc, slices.Concat([]string{"clang++", "-O1", "-I" + recorder.Include}, toolchain.CUDA.Flags(env, "sm_75"), oracle.LeanFlags,
		[]string{filepath.Join(root, "test", "adopt", "testdata", "repaired.cu"), recorder.Recorder})...)
	recording, err := oracle.Record(env, filepath.Join(home, "a.out"))
	if err == nil {
		err = recording.Check([]string{"3", "1", "2"})
	}
	if err != nil {
		t.Error(err)
	}
}
