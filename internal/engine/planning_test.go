package engine

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/testkit/fake"
)

// Plans as clang prints them, cut down to what matters. TMP stands for the temporary folder.
const (
	cudaPlan = `clang -cc1 -triple nvptx64 -fcuda-is-device -target-cpu sm_80 -S -o TMP/k-0123ab.s -x cuda k.cu
ptxas --output-file TMP/k-4567cd.o TMP/k-0123ab.s
clang -cc1 -triple x86_64-linux -emit-obj -fcuda-include-gpubinary TMP/k-4567cd.o -dependency-file k.d -MT k.o -o k.o -x cuda k.cu`
	openMPPlan = `clang -cc1 -fopenmp --offload-targets=amdgcn -emit-llvm-bc -o TMP/k-0123ab.bc -x c++ k.cpp
clang -cc1 -fopenmp-is-target-device -target-cpu gfx90a -emit-llvm-bc -fopenmp-host-ir-file-path TMP/k-0123ab.bc -o TMP/k-4567cd.bc -x c++ k.cpp
clang -cc1 -emit-obj -fembed-offload-object=TMP/k-4567cd.bc -o k.o -x ir TMP/k-0123ab.bc`
	syclPlan = `clang -cc1 -triple spir64 -fsycl-is-device -emit-llvm-bc -fsycl-unique-prefix=uid12 -o TMP/k-0123ab.bc -x c++ k.cpp
clang -cc1 -fsycl-is-host -emit-obj -include-internal-header TMP/k.h -o TMP/k-4567cd.o -x c++ k.cpp
clang-offload-bundler -output=k.o -input=TMP/k-0123ab.bc -input=TMP/k-4567cd.o`
	plainPlan = `clang -cc1 -emit-obj -o k.o -x c++ k.cpp`
)

// planWith plans a command whose compiler answers every question with the jobs, and fails at all else.
func planWith(t *testing.T, command, jobs string) (*family.Plan, *fake.Executor, error) {
	t.Helper()
	r := newRig(t)
	r.write("k.cu", "")
	r.write("k.cpp", "")
	c := newEngine(strings.Fields(command), Options{})
	c.Temp = action.NewTemp(func() {})
	if err := c.Temp.Make(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Temp.Remove)
	r.exec.Answer = func(a action.Action) action.Result {
		if !slices.Contains(a.Args, "-###") {
			return action.Result{Status: 1, Stderr: []byte("k.cu:1:1: error: " + a.Name + "\n")}
		}
		answer := "InstalledDir: /llvm\n"
		for job := range strings.SplitSeq(strings.ReplaceAll(jobs, "TMP", c.Temp.Dir), "\n") {
			answer += ` "` + strings.ReplaceAll(job, " ", `" "`) + "\"\n"
		}
		return action.Result{Stderr: []byte(answer)}
	}
	planner := c.planner()
	if planner == nil {
		return nil, &r.exec, family.ErrNothingToAgree
	}
	p, err := planner(t.Context(), c.Command, &r.exec)
	return p, &r.exec, err
}

func TestThePlanDecidesTheFamily(t *testing.T) {
	for _, c := range []struct {
		command, jobs string
		// first is an action that only that family begins with.
		first string
		scope action.Scope
	}{
		{"clang++ -c k.cu", cudaPlan, "front end sm_80", action.Here},
		{"wrapper -c k.cpp", cudaPlan, "front end sm_80", action.Here},
		{"clang++ -fopenmp --offload-arch=gfx90a -c k.cpp", openMPPlan, "front end host", action.Nowhere},
		{"icpx -fsycl -c k.cpp", syclPlan, "scan spir64", action.Nowhere},
	} {
		t.Run(c.command, func(t *testing.T) {
			p, exec, err := planWith(t, c.command, c.jobs)
			if err != nil || len(p.Sources) != 1 || p.Link != nil || p.Sources[0].Output != "k.o" {
				t.Fatalf("got %+v and %v", p, err)
			}
			if flags := strings.Join(p.Sources[0].Flags, " "); flags == "" || strings.Contains(flags, "twincc.tmp") || strings.Contains(flags, "uid12") {
				t.Errorf("the cache's key would be %q", flags)
			}
			exec.Take()
			unit := p.Sources[0].Begin(family.Work{Exec: exec})
			if _, err := unit.Read(t.Context()); !family.HasExited(err) || !strings.Contains(unit.Report().Log.Stderr, "error: ") {
				t.Errorf("a front end's failure became %v and %+v", err, unit.Report())
			}
			ran := exec.Take()
			at := slices.IndexFunc(ran, func(a action.Action) bool { return a.Name == c.first })
			if at < 0 || ran[at].Reads.Source == nil || ran[at].Scope > c.scope {
				t.Errorf("ran %+v, want %s, which lists what it reads", ran, c.first)
			}
		})
	}
}

func TestALinkIsWhatFollowsTheLastCompile(t *testing.T) {
	p, _, err := planWith(t, "clang++ k.cu", strings.Replace(cudaPlan, "-o k.o", "-o TMP/k-89abef.o", 1)+"\nld -o a.out TMP/k-89abef.o")
	if err != nil || len(p.Sources) != 1 || p.Link == nil {
		t.Errorf("got %+v and %v", p, err)
	}
}

func TestWhatHasNoSidesIsLeftToTheCompiler(t *testing.T) {
	for command, questions := range map[string]int{"clang++ -I cuda -c k.cpp": 1, "clang++ -E k.cu": 0, "clang++ k.o": 0, "ar rc k.a k.o": 0} {
		t.Run(command, func(t *testing.T) {
			_, exec, err := planWith(t, command, plainPlan)
			if ran := exec.Take(); !errors.Is(err, family.ErrNothingToAgree) || len(ran) != questions {
				t.Errorf("got %v after %+v", err, ran)
			}
		})
	}
}

func TestADevicePassWithNoHostPassIsUnverified(t *testing.T) {
	device, _, _ := strings.Cut(cudaPlan, "\n")
	_, _, err := planWith(t, "clang++ -c k.cu", device)
	if _, ok := errors.AsType[family.Unverifiable](err); !ok {
		t.Errorf("got %v", err)
	}
}
