package nvcc

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/generate"
	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

var (
	seedCount = flag.Uint64("seeds", 14, "how many programs to generate")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first generated program")
	keepDir   = flag.String("keep", "", "write the generated programs into this folder, and keep them")
)

// flagSets are odd in number, so that each meets both toolkits and both orders of the targets.
var flagSets = []string{"-O2", "-O0", "-O2 -rdc=true", "-O3", "-O2 -g", "-O2", "-O1 -lineinfo"}

// Four properties: a build that succeeds launches the right kernels; what plain nvcc gets right
// has the same code under twincc; the cache changes no byte; and clang gets the same findings.
func TestGenerated(t *testing.T) {
	t.Parallel()
	var mutex sync.Mutex
	counts := map[string]int{}
	t.Cleanup(func() { t.Log(counts) })
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			g, dir := generate.ForNVCC(seed), filepath.Join(cmp.Or(*keepDir, t.TempDir()), fmt.Sprint("seed", seed))
			path := filepath.Join(dir, "program.cu")
			flags := "// flags: " + flagSets[seed%uint64(len(flagSets))] + "\n"
			err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte(flags+g.Source), 0o600),
				os.WriteFile(filepath.Join(dir, generate.HeaderName), []byte(g.Header), 0o600))
			if err != nil {
				t.Fatal(err)
			}
			outcome := newJudge(t, seed).checkProperties(readProgram(t, path), g)
			mutex.Lock()
			defer mutex.Unlock()
			counts[outcome]++
		})
	}
}

func (j judge) checkProperties(p program, g generate.Program) (outcome string) {
	b := j.build(p, "twincc", "nvcc")
	if !g.CompilersDiffer {
		j.compareWithClang(p, b)
	}
	if g.Split {
		if !b.refused {
			j.t.Errorf("a launch has two meanings or none, but the program was not refused:\n%s", b.messages)
		}
		return "refused, with two meanings or none"
	}
	if err := j.verdict(p, b); err != nil {
		j.t.Error(err)
		return "wrong, or refused without cause"
	}
	j.checkCache(p, b)
	if j.isLikePlain(p, b) {
		return "right, with plain nvcc's code"
	}
	if j.verdict(p, j.build(p, "nvcc")) == nil {
		j.t.Error("plain nvcc gets it right, with other code")
	}
	return "right, where plain nvcc is wrong"
}

var findingLine = regexp.MustCompile(`(?m)\b(error|warning): .* (\[[a-z][a-z-]+\])$`)

// findingsIn returns the severity and the id of each kind of finding in a build's messages.
func findingsIn(messages string) []string {
	var kinds []string
	for _, found := range findingLine.FindAllStringSubmatch(messages, -1) {
		kinds = append(kinds, found[1]+" "+found[2])
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// compareWithClang compiles the program for the same GPUs with clang.
func (j judge) compareWithClang(p program, withNVCC build) {
	env := testkit.Need(j.t, "clang", toolchain.CUDA.Name)
	args := slices.Concat([]string{"clang++"}, toolchain.CUDA.Flags(env, j.targets...), oracle.LeanFlags,
		[]string{"-std=c++17", "-O1", "-Wno-everything", "-I" + testkit.Runtime(j.t).Include, "-c", p.path, "-o", "clang.o"})
	said, err := env.Command(withNVCC.dir, "twincc", args...).CombinedOutput()
	if !slices.Equal(findingsIn(string(said)), findingsIn(withNVCC.messages)) || (err != nil) != withNVCC.refused {
		j.t.Errorf("the findings differ. With nvcc:\n%s\nWith clang (%v):\n%s", withNVCC.messages, err, said)
	}
}

// checkCache builds again after an edit that changes no code, so that the stages answer and the whole file does not.
func (j judge) checkCache(p program, cold build) {
	object := filepath.Join(cold.dir, "unit1.o")
	want, _ := os.ReadFile(object)
	text, _ := os.ReadFile(p.path)
	if err := os.WriteFile(p.path, append(text, "// edited\n"...), 0o600); err != nil {
		j.t.Fatal(err)
	}
	for _, hit := range []string{"cache hit for front end", ": cache hit\n"} {
		args := slices.Concat([]string{"-v", "nvcc"}, j.flags(p), []string{"-c", p.path, "-o", "unit1.o"})
		said, err := j.env.Command(cold.dir, "twincc", args...).CombinedOutput()
		got, _ := os.ReadFile(object)
		if err != nil || !strings.Contains(string(said), hit) || !bytes.Equal(got, want) {
			j.t.Errorf("want %q and the same bytes; same: %t, error: %v\n%s", hit, bytes.Equal(got, want), err, said)
		}
	}
}
