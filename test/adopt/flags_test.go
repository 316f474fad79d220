package adopt

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

// flagSet is a way to compile, and how close to plain clang's the result must be.
type flagSet struct {
	language toolchain.Language
	flags    string
	// differs lists the files that need only exist. An object among them must still give the same program.
	differs string
	// link holds the flags that link such an object, or "-" if it cannot be run against the recorder.
	link string
}

// LLVM keeps the names that its optimizer gives to values if it starts from text.
// They reach bitcode and remarks, which therefore differ. Under -g, ptxas records the times of plain clang's sources.
var flagSets = []flagSet{
	{toolchain.CUDA, "-O0 -g -ffile-prefix-map=/tmp=/src -fstack-usage", "k.o", ""},
	{toolchain.HIP, "-g -gsplit-dwarf -gz -grecord-command-line", "", ""},
	{toolchain.CUDA, "-Xarch_host -g -Xarch_device -O1 -Xcuda-ptxas --maxrregcount=32", "", ""},
	{toolchain.HIP, "-gline-tables-only -Werror -Wno-unused -fPIC -ffunction-sections -fdata-sections", "", ""},
	{toolchain.CUDA, "-fsanitize=address -fsanitize=undefined -Wno-option-ignored", "", "-"},
	{toolchain.HIP, "-ffast-math -Rpass=inline -Rpass-analysis=kernel-resource-usage", "", ""},
	{toolchain.CUDA, "--cuda-include-ptx=all -ffp-contract=off -Wframe-larger-than=4 --serialize-diagnostics k.dia -MD", "", ""},
	{toolchain.CUDA, "--coverage -fprofile-instr-generate -fcoverage-mapping", "", "-"},
	{toolchain.HIP, "-flto=thin", "k.o", "-flto=thin -fuse-ld=lld"},
	{toolchain.HIP, "-fgpu-rdc -foffload-lto", "k.o", "-fgpu-rdc --hip-link -no-hip-rt --offload-arch=gfx906"},
	{toolchain.CUDA, "-save-temps", "*.bc", ""},
	// A later job reports from the saved bitcode, which must still hold the source's lines.
	{toolchain.HIP, "-save-temps -Rpass-analysis=kernel-resource-usage", "*.bc", ""},
	{toolchain.CUDA, "-save-temps --coverage", "*.bc", "-"},
	{toolchain.HIP, "-ftime-trace -MJ entry.json -fsave-optimization-record", "*.json *.yaml", ""},
}

func TestFlags(t *testing.T) {
	t.Parallel()
	for _, set := range flagSets {
		t.Run(set.language.Name+" "+set.flags, func(t *testing.T) {
			t.Parallel()
			b := builder{t, testkit.Need(t, "clang", set.language.Name), set, t.TempDir()}
			b.compareWithClang()
			b.checkRepair()
		})
	}
}

type builder struct {
	t   *testing.T
	env toolchain.Env
	flagSet
	top string
}

// compile builds a source as k.cu, always in one folder, and then renames that folder.
// It returns the folder's files, with the command's messages among them.
func (b builder) compile(source, folder string, command ...string) map[string][]byte {
	dir := filepath.Join(b.top, "work")
	text, err := os.ReadFile(filepath.Join("testdata", source))
	b.must(err)
	b.must(os.Mkdir(dir, 0o700))
	b.must(os.WriteFile(filepath.Join(dir, "k.cu"), text, 0o600))
	args := slices.Concat(command[1:], b.language.Flags(b.env, b.language.Targets[0]), oracle.LeanFlags,
		[]string{"-I" + testkit.Runtime(b.t).Include, "-O2", "-Wall", "-c", "-x", b.language.Name, "k.cu"}, strings.Fields(b.flags))
	messages, err := b.env.Command(dir, command[0], args...).CombinedOutput()
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", command, err, messages)
	}
	files := map[string][]byte{"messages": messages}
	entries, err := os.ReadDir(dir)
	b.must(err)
	for _, entry := range entries {
		files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name()))
		b.must(err)
	}
	b.must(os.Rename(dir, filepath.Join(b.top, folder)))
	return files
}

func (b builder) program(folder string) string {
	dir := filepath.Join(b.top, folder)
	args := append(strings.Fields(b.link), b.env.Get(b.language.FlagsVariable), "k.o", testkit.Runtime(b.t).Recorder)
	_, err := b.env.Output(dir, "clang++", args...)
	b.must(err)
	return filepath.Join(dir, "a.out")
}

func (b builder) compareWithClang() {
	want := b.compile("correct.cu", "plain", "clang++", "-cuid=k")
	got := b.compile("correct.cu", "twincc", "twincc", "clang++", "-cuid=k")
	if w, g := slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got)); !slices.Equal(w, g) {
		b.t.Fatalf("clang leaves %q, and twincc %q", w, g)
	}
	for name := range want {
		mayDiffer := slices.ContainsFunc(strings.Fields(b.differs), func(pattern string) bool {
			matched, _ := filepath.Match(pattern, name)
			return matched
		})
		if !mayDiffer && !bytes.Equal(want[name], got[name]) {
			b.t.Errorf("%s differs from clang's; the messages were:\n%s\nand clang's:\n%s", name, got["messages"], want["messages"])
		}
	}
	if !bytes.Equal(want["k.o"], got["k.o"]) {
		differences, err := oracle.Compare(b.env, b.program("plain"), b.program("twincc"))
		b.must(err)
		if len(differences) > 0 {
			b.t.Errorf("twincc changed correct code:\n%s", strings.Join(differences, "\n"))
		}
	}
}

func (b builder) checkRepair() {
	files := b.compile("repaired.cu", "repaired", "twincc", "-v", "clang++")
	if b.link == "-" {
		if !bytes.Contains(files["messages"], []byte("[repaired]")) {
			b.t.Errorf("nothing was repaired:\n%s", files["messages"])
		}
		return
	}
	recording, err := oracle.Record(b.env, b.program("repaired"))
	b.must(err)
	b.must(recording.Check([]string{"3", "1", "2"}))
}

func (b builder) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(fmt.Errorf("with %s: %w", b.flags, err))
	}
}
