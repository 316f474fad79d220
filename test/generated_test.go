package test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/twincc/twincc/internal/testkit/generate"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

var (
	seedCount = flag.Uint64("seeds", 10, "how many programs to generate")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first generated program")
	keepDir   = flag.String("keep", "", "write the generated programs into this folder, and keep them")
)

// The outcomes of a generated program, in the order in which they are reported.
const (
	right             = "right"
	refusedSplit      = "refused, with two meanings or none"
	refusedAmbiguous  = "refused, ambiguous"
	refusedUnnameable = "refused, a host-only launch of a closure in a macro"
	refusedWrongly    = "refused without cause"
	failed            = "failed otherwise"
	wrong             = "built wrong"
)

// forEachSeed runs check on the generated programs, alternately as HIP and CUDA, and logs how often it
// returned each outcome. One program in sixteen of each language includes the toolkit's headers.
func forEachSeed(t *testing.T, check func(*testing.T, judge, program, generate.Program) string) {
	var mutex sync.Mutex
	counts := map[string]int{}
	t.Cleanup(func() {
		for _, outcome := range []string{right, refusedSplit, refusedAmbiguous, refusedUnnameable, refusedWrongly, failed, wrong} {
			t.Logf("%4d %s", counts[outcome], outcome)
		}
	})
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			j := newJudge(t, toolchain.Languages[seed%2], seed/2%16 != 1)
			dir := *keepDir
			if dir == "" {
				dir = t.TempDir()
			}
			generated, path := generate.New(seed), filepath.Join(dir, fmt.Sprintf("seed%d.cu", seed))
			if err := os.WriteFile(path, []byte(generated.Source), 0o600); err != nil {
				t.Fatal(err)
			}
			outcome := check(t, j, readProgram(t, path), generated)
			mutex.Lock()
			defer mutex.Unlock()
			counts[outcome]++
		})
	}
}

// outcome builds a generated program. The error explains an outcome that twincc must not have.
func (j judge) outcome(p program, generated generate.Program, command ...string) (string, error) {
	b := j.build(p, command...)
	switch {
	case b.refused && generated.Split:
		return refusedSplit, nil
	case b.refused && generated.Ambiguous:
		return refusedAmbiguous, nil
	case b.refused && generated.Unnameable:
		return refusedUnnameable, nil
	case b.refused:
		return refusedWrongly, b.err
	case b.err != nil:
		return failed, b.err
	case generated.Split:
		return wrong, fmt.Errorf("a launch has two meanings or none, but the program built\n%s", b.stderr)
	}
	if err := j.checkRun(p, b.linked); err != nil {
		return wrong, fmt.Errorf("%w\n%s", err, b.stderr)
	}
	if b.stderr != "" {
		return failed, fmt.Errorf("the build is not silent:\n%s", b.stderr)
	}
	return right, nil
}

func TestGenerated(t *testing.T) {
	t.Parallel()
	forEachSeed(t, func(t *testing.T, j judge, p program, generated generate.Program) string {
		outcome, err := j.outcome(p, generated, "twincc", "clang++")
		if err != nil {
			t.Errorf("%s as %s: %s", outcome, j.language.Name, strings.TrimSpace(err.Error()))
		}
		return outcome
	})
}

// The generator's expectations are tested too: with every guard open, plain clang
// must meet them. The counts are plain clang's with the guards in force.
func TestGeneratedWithPlainClang(t *testing.T) {
	t.Parallel()
	forEachSeed(t, func(t *testing.T, j judge, p program, generated generate.Program) string {
		if err := j.verdict(p, j.build(p, "clang++", "-DCONTROL")); err != nil {
			t.Errorf("wrong even with -DCONTROL: %v", err)
		}
		outcome, _ := j.outcome(p, generated, "clang++")
		return outcome
	})
}
