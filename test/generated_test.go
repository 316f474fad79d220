package test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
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
	seedCount   = flag.Uint64("seeds", 16, "how many programs to generate")
	firstSeed   = flag.Uint64("first-seed", 1, "the seed of the first generated program")
	keepDir     = flag.String("keep", "", "write the generated programs into this folder, and keep them")
	oneGPU      = flag.Bool("one-gpu", false, "build each generated program for the older or for the newer GPU, not for both")
	plainEvery  = flag.Uint64("plain-every", 1, "compare one generated program in so many with plain clang's; a refused one always is")
	cachedEvery = flag.Uint64("cached-every", 3, "build one generated program in so many from the cache and on a preamble too")
)

// What is counted of the generated programs.
const (
	oneMeaning   = "have one meaning"
	right        = "are built right"
	refusedOne   = "have one meaning, and are refused"
	refusedSplit = "have two meanings or none, and are refused"
	uniform      = "have no code that depends on the pass"
	plainWrong   = "are built wrong by plain clang"
	sameCode     = "are built right by plain clang, with the same code"
	plainVaries  = "are built right by plain clang, with other code each time"
	sameBytes    = "are the same bytes cold, warm and after an edit"
	onPreamble   = "used a preamble after that edit"
)

// tally counts what the seeds' subtests find.
type tally struct {
	mutex  sync.Mutex
	counts map[string]int
}

func (c *tally) add(what string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.counts[what]++
}

// trial is one generated program.
type trial struct {
	judge
	program
	generate.Program
	seed uint64
	*tally
}

// forEachSeed runs check on the generated programs, alternately as HIP and CUDA, and returns what it counted.
func forEachSeed(t *testing.T, check func(trial)) map[string]int {
	counted := &tally{counts: map[string]int{}}
	t.Run("seed", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				dir := filepath.Join(*keepDir, fmt.Sprint(seed))
				if *keepDir == "" {
					dir = t.TempDir()
				}
				generated, path := generate.New(seed), filepath.Join(dir, "generated.cu")
				err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte(generated.Source), 0o600),
					os.WriteFile(filepath.Join(dir, generate.HeaderName), []byte(generated.Header), 0o600))
				if err != nil {
					t.Fatal(err)
				}
				language := toolchain.Languages[seed%2]
				if *oneGPU {
					language.Targets = language.Targets[seed/2%2:][:1]
				}
				check(trial{newJudge(t, language, *leanCases), readProgram(t, path), generated, seed, counted})
			})
		}
	})
	for _, what := range slices.Sorted(maps.Keys(counted.counts)) {
		t.Logf("%4d %s", counted.counts[what], what)
	}
	return counted.counts
}

// isTurn picks one seed in so many, of each language and GPU alike.
func (r trial) isTurn(every uint64) bool { return r.seed/4%every == 0 }

// TestGenerated checks three properties. Exit status 0 means that every launch is right. What plain
// clang gets right, twincc builds with the same code. Cold, warm and preamble builds are the same bytes.
func TestGenerated(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "clang", "cuda", "hip")
	counts := forEachSeed(t, func(r trial) {
		// The length of a unit id moves what follows it, so builds that are compared get the same ids.
		r.fixedIDs = r.isTurn(*plainEvery)
		built := r.build(r.program, "twincc", "clang++")
		r.checkLaunches(built)
		if !r.Split && (built.refused || r.isTurn(*plainEvery)) {
			r.compareWithPlain(built)
		}
		if built.err == nil && r.isTurn(*cachedEvery) {
			r.compareCached()
		}
	})
	// The properties would also hold if every program were refused, or none were a hazard.
	if refused, all := counts[refusedOne], counts[oneMeaning]; 20*refused >= all && refused > 0 {
		t.Errorf("%d of the %d programs with one meaning are refused, want under 5%%", refused, all)
	}
	// Each floor holds once so many programs have had the chance to meet it.
	const enough, enoughCached = 16, 5
	for what, applies := range map[string]bool{
		right: *seedCount >= enough, refusedSplit: *seedCount >= enough,
		plainWrong: *seedCount / *plainEvery >= enough, sameCode: *seedCount / *plainEvery >= enough,
		onPreamble: *seedCount / *cachedEvery >= enoughCached,
	} {
		if applies && counts[what] == 0 {
			t.Errorf("no programs %s", what)
		}
	}
}

func (r trial) checkLaunches(built build) {
	if r.Uniform {
		r.add(uniform)
	}
	if !r.Split {
		r.add(oneMeaning)
	}
	switch {
	case built.refused && r.Split:
		r.add(refusedSplit)
	case built.refused && !r.Uniform:
		r.add(refusedOne)
		r.t.Log("refused:", built.err)
	case built.err == nil && r.Split:
		r.t.Fatalf("a launch has two meanings or none, but the program built\n%s", built.stderr)
	default:
		if err := r.verdict(r.program, built); err != nil {
			r.t.Fatal(err)
		}
		r.add(right)
	}
}

func (r trial) compareWithPlain(built build) {
	plain := r.build(r.program, "clang++")
	if r.verdict(r.program, plain) != nil {
		r.add(plainWrong)
		return
	}
	if built.err != nil {
		r.t.Fatalf("plain clang gets it right: %v", built.err)
	}
	differences, err := oracle.Compare(r.env, plain.linked, built.linked)
	// A cubin's line table is some bytes shorter without its sources' times and sizes. The unwind tables hold addresses across it.
	if r.language.Name == toolchain.CUDA.Name && slices.Contains(r.flags, "-g") {
		differences = slices.DeleteFunc(differences, func(d string) bool { return strings.Contains(d, "contents of .eh_frame") })
	}
	if len(differences) > 0 && r.varies(plain) {
		r.add(plainVaries)
		return
	}
	if err != nil || len(differences) > 0 {
		r.t.Fatalf("twincc changed correct code: %v\n%s", err, strings.Join(differences, "\n"))
	}
	r.add(sameCode)
}

// varies reports whether plain clang differs from itself. It emits some variables in the order of their addresses in its memory.
func (r trial) varies(plain build) bool {
	for range 12 {
		differences, _ := oracle.Compare(r.env, plain.linked, r.build(r.program, "clang++").linked)
		if len(differences) > 0 {
			return true
		}
	}
	return false
}

func (r trial) compareCached() {
	dir, cache := r.t.TempDir(), r.t.TempDir()
	compile := func(setting string) (object []byte, said string) {
		files := []string{"-c", "-x", r.language.Name, r.path, "-o", "k.o"}
		cmd := r.env.Command(dir, "twincc", slices.Concat([]string{"-v", "clang++"}, r.compileFlags(r.program), files)...)
		cmd.Env = append(cmd.Env, "TWINCC_CACHE_DIR="+cache, "TWINCC_CACHE="+setting)
		output, err := cmd.CombinedOutput()
		object, readErr := os.ReadFile(filepath.Join(dir, "k.o"))
		if err := errors.Join(err, readErr); err != nil {
			r.t.Fatalf("%v\n%s", err, output)
		}
		return object, string(output)
	}
	cold, _ := compile("on")
	warm, said := compile("on")
	if !strings.Contains(said, "cache hit") || !bytes.Equal(cold, warm) {
		r.t.Fatalf("a second build is no hit, or has other bytes:\n%s", said)
	}
	if err := os.WriteFile(r.path, []byte(r.Source+"// An edit.\n"), 0o600); err != nil {
		r.t.Fatal(err)
	}
	edited, said := compile("on")
	if slices.Contains(r.flags, "-g") {
		// Debug information holds a checksum of the source.
		cold, _ = compile("off")
	}
	if !bytes.Equal(cold, edited) {
		r.t.Fatalf("a build after an edit has other bytes than a cold one:\n%s", said)
	}
	r.add(sameBytes)
	if strings.Contains(said, "used a preamble") {
		r.add(onPreamble)
	}
}

// The generator's expectations are tested too: with every guard open, plain clang must meet them.
func TestGeneratedWithPlainClang(t *testing.T) {
	t.Parallel()
	forEachSeed(t, func(r trial) {
		if err := r.verdict(r.program, r.build(r.program, "clang++", "-DCONTROL")); err != nil {
			r.t.Errorf("wrong even with -DCONTROL: %v", err)
		}
	})
}
