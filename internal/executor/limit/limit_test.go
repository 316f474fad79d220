package limit

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/twincc/twincc/internal/action"
)

func TestParseMakeFlags(t *testing.T) {
	for _, c := range []struct {
		flags, address string
		count          int
	}{
		{"", "", 0},
		{"ks", "", 0},
		{" -j", "", 0},
		{" -j8 --jobserver-auth=3,4", "3,4", 8},
		{"w --jobserver-fds=5,6 -j", "5,6", 0},
		{"k -j4 -l2 --jobserver-auth=fifo:/tmp/GMfifo1", "fifo:/tmp/GMfifo1", 4},
		{" -j2 --jobserver-auth=3,4 --jobserver-auth=7,8", "7,8", 2},
		{" -j2 -- ARGS=x -j9 --jobserver-auth=3,4", "", 2},
	} {
		if address, count := parseMakeFlags(c.flags); address != c.address || count != c.count {
			t.Errorf("%q: got %q and %d, want %q and %d", c.flags, address, count, c.address, c.count)
		}
	}
}

func FuzzParseMakeFlags(f *testing.F) {
	f.Add("k -j4 --jobserver-auth=fifo:/tmp/GMfifo1 -- A=b")
	f.Fuzz(func(t *testing.T, flags string) {
		if address, count := parseMakeFlags(flags); count < 0 || !strings.Contains(flags, address) {
			t.Errorf("got %q and %d", address, count)
		}
	})
}

// runs submits actions that sleep for as long as their names say. The CPU time of each result is when it started.
type runs struct {
	exec  action.Executor
	began time.Time
	all   sync.WaitGroup

	mutex         sync.Mutex
	running, most int
}

func newRuns(c Config, cores int) *runs {
	r, l := &runs{began: time.Now()}, New(c)
	l.cores = cores
	count := func(more int) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.running += more
		r.most = max(r.most, r.running)
	}
	r.exec = l.Wrap(action.Func(func(_ context.Context, a action.Action) (action.Result, error) {
		count(1)
		defer count(-1)
		length, err := time.ParseDuration(a.Name)
		waited := time.Since(r.began)
		time.Sleep(length)
		return action.Result{CPU: waited}, err
	}))
	return r
}

// submit returns where the time of the action's start will be once all have ended, or -1 if it never started.
func (r *runs) submit(ctx context.Context, length string, background bool) *time.Duration {
	start := time.Duration(-1)
	r.all.Go(func() {
		if result, err := r.exec.Run(ctx, action.Action{Name: length, Background: background}); err == nil {
			start = result.CPU
		}
	})
	synctest.Wait()
	return &start
}

// expectSlots runs two batches, which shows that the first gave all slots back. In a synctest bubble nothing really waits.
func expectSlots(t *testing.T, jobs int, makeFlags string, want int) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRuns(Config{Jobs: jobs, MakeFlags: makeFlags}, 2)
		for range 2 {
			r.most = 0
			for range 10 {
				r.submit(t.Context(), "1s", false)
			}
			r.all.Wait()
			if r.most != want {
				t.Errorf("a limit of %d under %q ran %d at once, want %d", jobs, makeFlags, r.most, want)
			}
		}
	})
}

func TestTheLimitHolds(t *testing.T) {
	expectSlots(t, 1, "", 1)
	expectSlots(t, 3, "k", 3)
}

func expectStarts(t *testing.T, r *runs, want map[*time.Duration]time.Duration) {
	t.Helper()
	r.all.Wait()
	for got, want := range want {
		if *got != want {
			t.Errorf("an action started after %v, want %v", *got, want)
		}
	}
}

func TestABackgroundActionTakesOnlyAnIdleCore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lookUp = 20 * time.Millisecond
		r := newRuns(Config{Jobs: 8}, 3)
		first, second := r.submit(t.Context(), "5s", true), r.submit(t.Context(), "5s", true)
		time.Sleep(lookUp)
		short, long := r.submit(t.Context(), "1s", false), r.submit(t.Context(), "9s", false)
		time.Sleep(2 * time.Second)
		late := r.submit(t.Context(), "1s", false)
		expectStarts(t, r, map[*time.Duration]time.Duration{
			short: lookUp, long: lookUp, first: 0, second: lookUp + time.Second, late: lookUp + 2*time.Second,
		})
	})
}

func TestABackgroundActionSoonTakesAReservedCore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRuns(Config{}, 2)
		expectStarts(t, r, map[*time.Duration]time.Duration{r.submit(t.Context(), "1s", true): reservedFor})
	})
}

func TestUrgentActionsGoFirstAndCancelledOnesLeaveTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRuns(Config{Jobs: 1}, 8)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		r.submit(t.Context(), "1s", false)
		background := r.submit(t.Context(), "1s", true)
		time.Sleep(2 * reservedFor)
		cancelled, urgent := r.submit(ctx, "1s", false), r.submit(t.Context(), "1s", false)
		expectStarts(t, r, map[*time.Duration]time.Duration{cancelled: -1, urgent: time.Second, background: 2 * time.Second})
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pipe makes one as make does, with flags such as O_CLOEXEC added.
func pipe(t *testing.T, flags int) (read, write int) {
	t.Helper()
	var ends [2]int
	must(t, unix.Pipe2(ends[:], flags))
	t.Cleanup(func() { unix.Close(ends[0]); unix.Close(ends[1]) })
	return ends[0], ends[1]
}

func TestTokensAreTakenAndReturned(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	must(t, unix.Mkfifo(fifo, 0o600))
	named, err := unix.Open(fifo, unix.O_RDWR|unix.O_CLOEXEC, 0)
	must(t, err)
	defer unix.Close(named)
	read, write := pipe(t, 0)

	for address, ends := range map[string][2]int{"fifo:" + fifo: {named, named}, fmt.Sprint(read, ",", write): {read, write}} {
		_, err := unix.Write(ends[1], []byte("ab"))
		must(t, err)
		// One slot needs no token, and the limit holds even with tokens to spare.
		expectSlots(t, 8, " -j3 --jobserver-auth="+address, 3)
		expectSlots(t, 2, " -j3 --jobserver-auth="+address, 2)

		if mode, _ := unix.FcntlInt(uintptr(ends[0]), unix.F_GETFL, 0); mode&unix.O_NONBLOCK != 0 {
			t.Errorf("%s: make's own descriptor no longer blocks", address)
		}
		must(t, unix.SetNonblock(ends[0], true))
		left := make([]byte, 8)
		n, _ := unix.Read(ends[0], left)
		if got := string(left[:max(n, 0)]); got != "ab" && got != "ba" {
			t.Errorf("%s holds %q, want the two tokens that it had", address, got)
		}
	}
}

func TestAJobserverThatWasNotPassedOnIsLeftAlone(t *testing.T) {
	read, write := pipe(t, unix.O_CLOEXEC)
	folder := t.TempDir()
	for _, address := range []string{fmt.Sprint(read, ",", write), "-2,-2", "fifo:" + folder, "fifo:" + folder + "/gone"} {
		if cores, ok := connectJobserver(" -j1 --jobserver-auth=" + address).(*hiddenJobserver); !ok || cores.limit != 1 {
			t.Errorf("%s: got %v, want one idle core to stand in", address, cores)
		}
	}
}
