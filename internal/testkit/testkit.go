// Package testkit gives tests real compilers, the twincc command, and script tests over both.
// docs/internals/testing.md shows how to use it.
package testkit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

var (
	// scratch holds what all tests of a package share.
	scratch string

	skippedMutex sync.Mutex
	skipped      []string
)

// Main is the TestMain of every package that uses this one. At the end it also removes the given folders.
func Main(m *testing.M, folders ...string) {
	var err error
	scratch, err = os.MkdirTemp("", "twincc-test")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	for _, folder := range append(folders, scratch) {
		os.RemoveAll(folder)
	}
	reportSkipped()
	os.Exit(status)
}

// reportSkipped names the skipped tests. `go test ./...` hides what a passing
// package prints, so the list goes to the terminal where there is one.
func reportSkipped() {
	if len(skipped) == 0 || testing.Verbose() || os.Getenv("TWINCC_TEST_STRICT") != "" {
		return
	}
	out := os.Stderr
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		defer terminal.Close()
		out = terminal
	}
	slices.Sort(skipped)
	for _, line := range skipped {
		fmt.Fprintln(out, "SKIP", line)
	}
}

// Skip ends a test that cannot run here. Under TWINCC_TEST_STRICT it fails the test instead.
// No test skips in any other way, which test/layers checks.
func Skip(t testing.TB, reason any) {
	t.Helper()
	if os.Getenv("TWINCC_TEST_STRICT") != "" {
		t.Fatalf("under TWINCC_TEST_STRICT no test may skip, and this one would: %v", reason)
	}
	t.Skip(reason)
}

// Need returns an environment with the named toolchains of scripts/toolchain.sh, twincc on PATH,
// an empty cache and a budget of its own. Without one of them, and under -short, it calls Skip.
func Need(t testing.TB, toolchains ...string) toolchain.Env {
	t.Helper()
	env := NeedTools(t, toolchains...)
	twincc, err := buildTwincc()
	if err != nil {
		t.Fatal(err)
	}
	return append(env.WithPath(filepath.Dir(twincc)).With("TWINCC_CACHE_DIR", t.TempDir()), OwnBudget(t.TempDir())...)
}

// OwnBudget returns the variables under which commands wait neither for those of other tests nor for the machine's memory.
func OwnBudget(folder string) []string {
	return []string{"TWINCC_RUNTIME_DIR=" + folder, "TWINCC_MEMORY=1TB"}
}

// NeedTools is Need for a test that does not start twincc. It saves building that, which each package does for itself.
func NeedTools(t testing.TB, toolchains ...string) toolchain.Env {
	t.Helper()
	if scratch == "" {
		t.Fatal("this package's TestMain must call testkit.Main")
	}
	if testing.Short() {
		Skip(t, "-short leaves out what starts other programs")
	}
	env, err := toolchain.Load(toolchains...)
	if errors.Is(err, toolchain.ErrMissing) {
		skippedMutex.Lock()
		skipped = append(skipped, fmt.Sprintf("%s: %v", t.Name(), err))
		skippedMutex.Unlock()
		Skip(t, err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return env.With("TMPDIR", t.TempDir())
}

// Runtime returns case.h and the recording runtime.
func Runtime(t testing.TB) oracle.Runtime {
	t.Helper()
	runtime, err := buildRuntime()
	if err != nil {
		t.Fatal(err)
	}
	return runtime
}

var buildRuntime = sync.OnceValues(func() (oracle.Runtime, error) {
	env, err := toolchain.Load("clang")
	if err != nil {
		return oracle.Runtime{}, err
	}
	return oracle.BuildRuntime(env, filepath.Join(scratch, "runtime"))
})

var buildTwincc = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("TWINCC_TEST_BINARY"); path != "" {
		return path, nil
	}
	root, err := toolchain.Root()
	if err != nil {
		return "", err
	}
	// go test reuses a result until a file that the test looked at changes, and
	// it cannot see what the go command below reads.
	for _, dir := range []string{"cmd", "internal", "offload"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), func(string, fs.DirEntry, error) error { return nil })
	}
	path := filepath.Join(scratch, "bin", "twincc")
	env := toolchain.Env(os.Environ()).With("CGO_ENABLED", "0")
	_, err = env.Output(root, "go", "build", "-trimpath", "-buildvcs=false", "-o", path, "./cmd/twincc")
	return path, err
})
