package adopt

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

var codeFlags = []string{
	"-O0", "-O1 -ffp-contract=on", "-O2", "-O3 -ffp-contract=off", "-O3 -ffast-math",
	"-O2 -ffp-contract=fast-honor-pragmas", "-O2 -g -ffp-contract=fast", "-O0 -g", "-O2 -march=haswell -ffast-math",
}

// TestCodeIsPlainClangs compares whole objects, but for two differences that docs/reference/compilers.md gives. The GPU's code and the host's are still compared then.
func TestCodeIsPlainClangs(t *testing.T) {
	t.Parallel()
	for _, compiler := range []string{"clang19", "clang", "clang23"} {
		for _, language := range toolchain.Languages {
			t.Run(compiler+" "+language.Name, func(t *testing.T) {
				t.Parallel()
				env, dir := testkit.Need(t, compiler, "clang", language.Name), t.TempDir()
				source, _ := filepath.Abs("testdata/numerics.cu")
				for _, flags := range codeFlags {
					args := slices.Concat(language.Flags(env, language.Targets[1]), oracle.LeanFlags, strings.Fields(flags),
						[]string{"-I" + testkit.Runtime(t).Include, "-cuid=k", "-Wno-deprecated", "-c", "-x", language.Name, source, "-o", "k.o"})
					if compiler == "clang23" && language.Name == "hip" {
						// This one has no linker of its own release, so it is to hand over machine code.
						args = append(args, "--no-offload-new-driver")
					}
					want, got := build(t, env, dir, "want.o", "clang++", args), build(t, env, dir, "got.o", "twincc", slices.Concat([]string{"clang++"}, args))
					if bytes.Equal(want, got) {
						continue
					}
					recordsTimes, reordersSections := language.Name == "cuda" && strings.Contains(flags, "-g"), strings.Contains(flags, "haswell")
					differences, err := oracle.Compare(env, filepath.Join(dir, "want.o"), filepath.Join(dir, "got.o"))
					if !recordsTimes && !reordersSections || err != nil || len(differences) > 0 {
						t.Errorf("%s: the object differs: %v\n%s", flags, err, strings.Join(differences, "\n"))
					}
				}
			})
		}
	}
}

// build runs a command that writes k.o, and keeps that under another name.
func build(t *testing.T, env toolchain.Env, dir, name, program string, args []string) []byte {
	t.Helper()
	if _, err := env.Output(dir, program, args...); err != nil {
		t.Fatal(err)
	}
	object, err := os.ReadFile(filepath.Join(dir, "k.o"))
	if err == nil {
		err = os.Rename(filepath.Join(dir, "k.o"), filepath.Join(dir, name))
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}
