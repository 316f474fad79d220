// Package replay runs scripts in which twincc is real and the compilers are recordings, so they need no toolchain.
//
// A stand-in takes the place of each tool, and finds its answer by the words and files that it is given, in whatever
// order it is asked. A script sees only command lines, messages and files, and so outlives changes to twincc's insides.
// docs/internals/testing.md shows how to write one.
package replay

import (
	"cmp"
	"crypto/rand"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/twincc/twincc/internal/cli"
	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/replay/tape"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

var record = flag.Bool("record", false, "run the real tools, and rewrite the recordings that have changed")

//go:embed include
var nvccHeaders embed.FS

// base is this process's folder, which tape.BasePattern stands for.
var base = strings.TrimRight(tape.BasePattern, "0") + rand.Text()[:8]

// Main is the TestMain of a package that has such scripts. Under the name twincc the
// test binary is that command, so the race detector and the build's other flags apply to it.
func Main(m *testing.M) {
	if filepath.Base(os.Args[0]) == "twincc" {
		os.Exit(cli.Main(os.Args))
	}
	testkit.Main(m, base)
}

// installTools fills the folder that is first on each script's PATH.
var installTools = sync.OnceValue(func() error {
	bin := filepath.Join(base, "bin")
	self, err := os.Executable()
	if err = cmp.Or(err, os.Mkdir(base, 0o700), os.Mkdir(bin, 0o700)); err != nil {
		return err
	}
	// The stand-in is a program of its own, since a small one starts several times sooner.
	_, err = toolchain.Env(os.Environ()).With("CGO_ENABLED", "0").Output("", "go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags=-s -w", "-o", bin+"/tool", "github.com/twincc/twincc/internal/testkit/replay/tool")
	for _, tool := range tape.Tools {
		err = cmp.Or(err, os.Link(bin+"/tool", filepath.Join(bin, tool)))
	}
	return cmp.Or(err, os.Symlink(self, bin+"/twincc"))
})

// Scripts runs each .txtar file in dir as a subtest, on the recording that lies beside it.
func Scripts(t *testing.T, dir string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "*.txtar"))
	recordings, _ := filepath.Glob(filepath.Join(dir, "*"+recordingSuffix))
	if len(files) == 0 || len(recordings) > len(files) {
		t.Fatalf("%s has %d scripts and %d recordings", dir, len(files), len(recordings))
	}
	if err := installTools(); err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		s := &script{file: file, name: strings.TrimSuffix(filepath.Base(file), ".txtar")}
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			if *record {
				s.record(t)
			} else {
				s.replay(t)
			}
		})
	}
}

// script is one .txtar file.
type script struct {
	file, name string
	runs       []tape.Run
	// real has the toolchains while recording, and is otherwise nil.
	real    toolchain.Env
	runtime oracle.Runtime
}

func (s *script) work() string        { return filepath.Join(base, "script-"+s.name) }
func (s *script) folder() tape.Folder { return tape.Folder(filepath.Join(s.work(), ".runs")) }
func (s *script) recording() string   { return strings.TrimSuffix(s.file, ".txtar") + recordingSuffix }

func (s *script) replay(t *testing.T) {
	var err error
	if s.runs, err = load(s.recording()); err != nil {
		t.Fatalf("%v\n%s", err, howToRecord)
	}
	s.run(t, "replay", manyJobs)
}

// manyJobs lets every action start at once, on any machine.
const manyJobs = "16"

// record runs the script several times. Which actions twincc finishes on a guess depends on
// timing, so the later rounds add those that it gets to when the others take no time.
func (s *script) record(t *testing.T) {
	s.real, s.runtime = testkit.Need(t, "clang", "cuda"), testkit.Runtime(t)
	for _, jobs := range []string{manyJobs, "1", manyJobs} {
		if !s.run(t, "record", jobs) {
			return
		}
	}
	if err := save(s.recording(), s.runs); err != nil {
		t.Fatal(err)
	}
}

// run runs the script once, and reports whether it passed.
func (s *script) run(t *testing.T, name, jobs string) bool {
	defer os.RemoveAll(s.work())
	passed := t.Run(name, func(t *testing.T) {
		testscript.Run(t, testscript.Params{
			Files: []string{s.file}, WorkdirRoot: base, RequireExplicitExec: true,
			Setup: func(e *testscript.Env) error { return s.setUp(e, jobs) },
			Cmds:  map[string]func(*testscript.TestScript, bool, []string){"reaches": s.reaches, "cluster": s.cluster},
		})
	})
	// A script may have taken either of these for the failure that it expects.
	missing, err := s.folder().Missing()
	for _, run := range missing {
		t.Error(describeMissing(run.Question, s.runs))
	}
	testkit.FailOnRaces(t, s.work())
	if err == nil && s.real != nil {
		s.runs, err = s.folder().Runs()
	}
	if err != nil {
		t.Error(err)
	}
	return passed && !t.Failed()
}

// flagFiles hold all that a compile for two GPUs needs.
var flagFiles = map[string]string{
	"cuda": clangFlags + " -x cuda --cuda-path=" + base + "/cuda -Wno-unknown-cuda-version " +
		// Without the device library clang does not look at the toolkit's version.
		"-Xclang -target-sdk-version=12.9 --cuda-feature=+ptx80 --offload-arch=sm_75 --offload-arch=sm_86",
	"hip": clangFlags + " -x hip --rocm-path=none --offload-arch=gfx906 --offload-arch=gfx90a",
	"nvcc": "-ccbin g++ -O2 -Iinclude -Xcompiler -nostdinc --extended-lambda -diag-suppress=177,550 " +
		"-gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_86,code=sm_86",
}

var clangFlags = "--no-default-config -O2 -Iinclude -nostdinc -nogpulib " + strings.Join(oracle.LeanFlags, " ")

func (s *script) setUp(e *testscript.Env, jobs string) error {
	root, err := toolchain.Root()
	e.Vars = append(e.Vars, "PATH="+base+"/bin:/usr/bin:/bin", "ROOT="+root, "CASES="+filepath.Join(root, "test", "testdata", "cases"),
		"TWINCC_CACHE=off", "TWINCC_CACHE_DIR="+filepath.Join(s.work(), ".cache"), "TWINCC_JOBS="+jobs, testkit.LogRacesIn(s.work()))
	e.Vars = slices.Concat(e.Vars, s.toolEnvironment(), testkit.OwnBudget(filepath.Join(s.work(), ".budget")))
	clangHeaders, subErr := fs.Sub(oracle.RuntimeFiles, "runtime")
	err = errors.Join(err, subErr, os.CopyFS(s.work(), nvccHeaders), os.CopyFS(s.work()+"/include", clangHeaders), os.Mkdir(string(s.folder()), 0o700))
	for name, flags := range flagFiles {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.work(), name+".flags"), fmt.Appendln(nil, flags), 0o600))
	}
	for _, run := range s.runs {
		err = errors.Join(err, s.folder().Add(run))
	}
	return err
}

// toolEnvironment is what a stand-in needs.
func (s *script) toolEnvironment() []string {
	env := []string{tape.FolderVariable + "=" + string(s.folder())}
	if s.real == nil {
		return env
	}
	// nvcc prints its PATH, so the user's own folders are left out.
	folder := func(program string) string { return filepath.Dir(s.real.Command("", program).Path) }
	folders := []string{folder("clang++"), folder("nvcc"), folder("nvcc") + "/../nvvm/bin", folder("g++")}
	return append(env, tape.RealVariable+"="+strings.Join(folders, ":"), "CUDA_PATH="+s.real.Get("CUDA_PATH"))
}
