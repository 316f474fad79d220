package limit

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/executor/budget"
	"github.com/twincc/twincc/internal/executor/local"
)

const gigabyte = 1 << 30

// command is one twincc process under a budget of 10 GB, with what it has told the user.
type command struct {
	*Limit
	mutex sync.Mutex
	notes []string
}

func newCommand(t *testing.T, folder, makeFlags string) *command {
	c := &command{}
	c.Limit = New(Config{
		Jobs: 4, MakeFlags: makeFlags, Budget: &budget.Config{Folders: []string{folder}, Memory: 10 * gigabyte}, Remark: func(string) {},
		Note: func(message string) {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			c.notes = append(c.notes, message)
		},
	})
	t.Cleanup(c.Close)
	return c
}

var cicc = action.Action{Name: "front end sm_80", Kind: action.FrontEnd, Side: "sm_80", Args: []string{"/cuda/bin/cicc"}}

// needing returns the context of a source whose cicc had a peak last time.
func needing(t *testing.T, peak int64) context.Context {
	ctx, _ := ForSource(t.Context(), "k.cu", func() []Peak { return []Peak{{StepID{"cicc", action.FrontEnd, "sm_80", false}, peak}} })
	return ctx
}

// hold starts a step that runs until the function is called.
func (c *command) hold(ctx context.Context) (end func()) {
	started, ended, done := make(chan bool), make(chan bool), make(chan bool)
	go func() {
		defer close(done)
		_, _ = c.Wrap(action.Func(func(context.Context, action.Action) (action.Result, error) {
			close(started)
			<-ended
			return action.Result{}, nil
		})).Run(ctx, cicc)
	}()
	<-started
	return func() {
		close(ended)
		<-done
	}
}

// starts reports whether an action gets its turn at once.
func (c *command) starts(ctx context.Context, a action.Action) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.join()
	w, s := &waiter{wake: make(chan struct{}, 1), evict: cancel}, stepOf(ctx, a)
	w.request = func() budget.Request { return budget.Request{Need: s.estimate(c.budget)} }
	c.update(func() { c.queue = append(c.queue, w) })
	defer c.update(func() { c.queue = nil })
	if c.tryToStart(w, 0) != none {
		return false
	}
	c.finish(w)
	return true
}

func TestAStepIsAdmittedByItsLastPeak(t *testing.T) {
	folder := t.TempDir()
	first, second := newCommand(t, folder, ""), newCommand(t, folder, "")
	defer first.hold(needing(t, 6*gigabyte))()
	otherGPU := cicc
	otherGPU.Side = "sm_90"
	if second.starts(needing(t, 6*gigabyte), cicc) || second.starts(needing(t, 6*gigabyte), otherGPU) {
		t.Error("two steps of 6 GB run in 10")
	}
	if !second.starts(needing(t, 3*gigabyte), cicc) {
		t.Error("a step of 3 GB waits")
	}
}

func TestANewStepIsAdmittedByItsLikes(t *testing.T) {
	folder := t.TempDir()
	first, second := newCommand(t, folder, ""), newCommand(t, folder, "")
	ctx, source := ForSource(t.Context(), "a.cu", func() []Peak { return nil })
	_, err := first.Wrap(action.Func(func(context.Context, action.Action) (action.Result, error) {
		return action.Result{Peak: 6 * gigabyte}, nil
	})).Run(ctx, cicc)
	if peaks := source.Latest(); err != nil || len(peaks) != 1 || peaks[0].Bytes != 6*gigabyte {
		t.Fatalf("got the peaks %v and %v", peaks, err)
	}
	defer first.hold(ctx)()
	larger := cicc
	larger.Inputs = []action.File{{Data: make([]byte, 4<<20)}}
	if second.starts(t.Context(), cicc) || !second.starts(t.Context(), larger) {
		t.Error("the peak of a step counts for others than those on inputs of its size")
	}
}

func TestNoTokenIsHeldWhileWaitingForMemory(t *testing.T) {
	read, write := pipe(t, 0)
	_, err := unix.Write(write, []byte("a"))
	must(t, err)
	c := newCommand(t, t.TempDir(), fmt.Sprintf(" -j2 --jobserver-auth=%d,%d", read, write))
	defer c.hold(needing(t, 6*gigabyte))()
	if c.starts(needing(t, 6*gigabyte), cicc) {
		t.Fatal("two steps of 6 GB run in 10")
	}
	if left, _ := unix.IoctlGetInt(read, unix.TIOCINQ); left != 1 {
		t.Errorf("the jobserver has %d tokens", left)
	}
}

func TestAQuestionToTheDriverWaitsForMemoryButNotForACore(t *testing.T) {
	question := action.Action{Args: []string{"nvcc"}, Reads: action.Reads{Watched: func(action.Result) []string { return nil }}}
	for peak, patience := range map[int64]time.Duration{1: time.Minute, 10 * gigabyte: 50 * time.Millisecond} {
		folder := t.TempDir()
		builder, asker := newCommand(t, folder, ""), newCommand(t, folder, "")
		asker.cores, asker.config.Jobs = 1, 1
		asker.join()
		end := builder.hold(needing(t, peak))
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		_, err := asker.Wrap(action.Func(func(context.Context, action.Action) (action.Result, error) { return action.Result{}, nil })).Run(ctx, question)
		if (err == nil) != (peak == 1) {
			t.Errorf("beside a step of %d bytes: %v", peak, err)
		}
		if waited := asker.WaitedForMemory(); (waited == 0) != (peak == 1) {
			t.Errorf("beside a step of %d bytes, the wait is counted as %v", peak, waited)
		}
		cancel()
		end()
	}
}

func TestAWholeCompileIsExpectedToNeedWhatACompilerDoes(t *testing.T) {
	b := newCommand(t, t.TempDir(), "").join()
	whole, preprocess := action.Action{Args: []string{"nvcc"}}, action.Action{Args: []string{"g++"}, Outputs: []string{"k.ii"}}
	if ctx := needing(t, 1); stepOf(ctx, whole).estimate(b) != compilerGuess || stepOf(ctx, preprocess).estimate(b) != toolGuess {
		t.Error("wrong estimates")
	}
	stepOf(needing(t, 1), whole).record(b, 5*gigabyte, true)
	if got := stepOf(needing(t, 1), whole).estimate(b); got != 5*gigabyte {
		t.Errorf("the next whole compile is expected to need %d bytes", got)
	}
	if got := stepOf(t.Context(), action.Action{Args: []string{"nvcc", "--dryrun"}}).estimate(b); got != toolGuess {
		t.Errorf("a question to the same driver is expected to need %d bytes", got)
	}
}

// The shell is killed in its first run. In each it prints how much the kernel prefers to kill it.
func TestOnlyAStepThatCanRunAgainIsTheKernelsFirstVictim(t *testing.T) {
	temp, folder := action.NewTemp(func() {}), t.TempDir()
	defer temp.Remove()
	const script = `score=/proc/$$/oom_score_adj; mkdir "$0/ran" || exec cat $score; until grep -qx 1000 $score; do sleep 0.01; done; kill -KILL $$`
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	got, err := newCommand(t, folder, "").Wrap(local.Executor{Temp: temp}).Run(ctx, action.Action{Args: []string{"sh", "-c", script, folder}})
	if own, _ := os.ReadFile("/proc/self/oom_score_adj"); err != nil || string(got.Stdout) != string(own) {
		t.Errorf("got %q and %v", got.Stdout, err)
	}
}

func TestAStepThatLackedMemoryRunsAgainAlone(t *testing.T) {
	killed, fault := action.Result{Signal: syscall.SIGKILL, Peak: 3_400_000_000}, action.Result{Status: 1, Stderr: []byte("k.cu(1): error: no kill\n")}
	childKilled := action.Result{Status: 1, Stderr: []byte("g++: fatal error: Killed signal terminated program cc1plus\n")}
	linkerEnded := action.Result{Status: 1, Stderr: []byte("collect2: fatal error: ld terminated with signal 15 [Terminated]\ncompilation terminated.\n")}
	ltoEnded := action.Result{Status: 1, Stderr: []byte("g++: fatal error: Terminated signal terminated program lto1\ncollect2: error: ld returned 1 exit status\n")}
	fullDisk := action.Result{Status: 1, Stderr: []byte("fatal error: error writing to memory_pool.s: No space left on device\n")}
	tooLarge := action.Result{Status: 4, Stderr: []byte("g++: internal compiler error: File size limit exceeded signal terminated program cc1plus\n")}
	const note = "k.cu: cicc (front end sm_80) was killed or ran out of memory, and again when it ran alone. It needed more than 3.4 GB, and the budget is 11 GB."
	for name, c := range map[string]struct {
		results []action.Result
		notes   []string
	}{
		"killed once":        {[]action.Result{killed, {}}, nil},
		"the linker, once":   {[]action.Result{linkerEnded, {}}, nil},
		"its child, once":    {[]action.Result{childKilled, {}}, nil},
		"it caught SIGTERM":  {[]action.Result{{Status: 4, Stderr: []byte("\nCompilation terminated.\n")}, {}}, nil},
		"its lto1 was ended": {[]action.Result{ltoEnded, {}}, nil},
		"killed twice":       {[]action.Result{killed, killed}, []string{note}},
		"then it has faults": {[]action.Result{killed, fault}, nil},
		"another signal":     {[]action.Result{tooLarge}, nil},
		"a full disk":        {[]action.Result{fullDisk}, nil},
	} {
		folder := t.TempDir()
		victim, other := newCommand(t, folder, ""), newCommand(t, folder, "")
		runs, asked, a := 0, 0, cicc
		a.StillWanted = func() bool { asked++; return true }
		got, err := victim.Wrap(action.Func(func(context.Context, action.Action) (action.Result, error) {
			if other.starts(needing(t, 1), cicc) != (runs == 0) {
				t.Errorf("%s: only the second run must be alone, and this is number %d", name, runs+1)
			}
			runs++
			return c.results[runs-1], nil
		})).Run(needing(t, 1), a)
		if err != nil || runs != len(c.results) || asked != 1 || got.ExitStatus() != c.results[runs-1].ExitStatus() || !slices.EqualFunc(victim.notes, c.notes, strings.HasPrefix) {
			t.Errorf("%s: got %v, %v and %q after %d runs", name, got, err, victim.notes, runs)
		}
	}
}

func TestTheUsersProgramAndAPrecompiledHeaderRunOnceWhateverTheySay(t *testing.T) {
	for _, a := range []action.Action{{Args: []string{"nvcc", "-run"}, RunsUserProgram: true}, {Args: []string{"g++"}, Kind: action.Precompiling}} {
		c, runs := newCommand(t, t.TempDir(), ""), 0
		_, err := c.Wrap(action.Func(func(context.Context, action.Action) (action.Result, error) {
			runs++
			return action.Result{Status: 1, Stderr: []byte("error: out of memory\n")}, nil
		})).Run(t.Context(), a)
		if err != nil || runs != 1 || len(c.notes) > 0 {
			t.Errorf("%s: got %v and the notes %q after %d runs", a.Args, err, c.notes, runs)
		}
	}
}

// Both steps needed little last time, and now take 150 MB each until they are ended.
func TestTheNewerOfTwoStepsThatOutgrowTheBudgetRunsAgainLater(t *testing.T) {
	folder, temp := t.TempDir(), action.NewTemp(func() {})
	defer temp.Remove()
	const fill = "exec dd if=/dev/zero of=/dev/null bs=150M"
	older, endOlder := context.WithTimeout(needing(t, 1), time.Minute)
	defer endOlder()
	var remarks []string
	run := func(ctx context.Context, script string, started func()) (action.Result, error) {
		l := New(Config{Jobs: 2, Budget: &budget.Config{Folders: []string{folder}, Memory: 280 << 20}, Remark: func(message string) {
			remarks = append(remarks, message)
			endOlder()
		}})
		defer l.Close()
		a := cicc
		a.Args = []string{"cicc", script}
		return l.Wrap(action.Func(func(ctx context.Context, a action.Action) (action.Result, error) {
			started()
			return local.Executor{Temp: temp}.Run(ctx, action.Action{Args: []string{"sh", "-c", a.Args[1], folder}})
		})).Run(ctx, a)
	}
	var all sync.WaitGroup
	defer all.Wait()
	olderRuns := make(chan bool)
	// It takes its memory only once the newer has been let in.
	all.Go(func() {
		_, _ = run(older, `until [ -d "$0/ran" ]; do sleep 0.02; done; `+fill, func() { close(olderRuns) })
	})
	<-olderRuns
	newer, cancel := context.WithTimeout(needing(t, 1), time.Minute)
	defer cancel()
	got, err := run(newer, `if mkdir "$0/ran"; then `+fill+"; fi; echo done", func() {})
	if err != nil || string(got.Stdout) != "done\n" || len(remarks) != 1 || !strings.Contains(remarks[0], "will run again") {
		t.Errorf("got %q, %v and the remarks %q", got.Stdout, err, remarks)
	}
}
