package budget

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// member stands for a process. Its locks are its own, since it opens the files itself.
type member struct {
	*Budget
	woken chan struct{}
}

const testMemory = 100 * gigabyte

func join(t *testing.T, folders ...string) (member, error) {
	t.Helper()
	m := member{woken: make(chan struct{}, 1)}
	var err error
	m.Budget, err = Join(Config{Folders: folders, Memory: testMemory, Cores: 2, LoneCores: 3}, func() {
		select {
		case m.woken <- struct{}{}:
		default:
		}
	})
	t.Cleanup(m.Leave)
	return m, err
}

func mustJoin(t *testing.T, folders ...string) member {
	t.Helper()
	m, err := join(t, folders...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// take asks again only when it is woken.
func (m member) take(t *testing.T, need int64) *Grant {
	t.Helper()
	for {
		if g, _ := m.Try(Request{Need: need}, func() {}); g != nil {
			return g
		}
		select {
		case <-m.woken:
		case <-time.After(time.Minute):
			panic(t.Name() + ": a command that waits was never woken")
		}
	}
}

func (m member) expect(t *testing.T, need int64, want Verdict) {
	t.Helper()
	if _, got := m.Try(Request{Need: need}, func() {}); got != want {
		t.Fatalf("a step of %d bytes got the verdict %d, want %d", need, got, want)
	}
}

// freeze makes the member do nothing more, and dates its row back.
func (m member) freeze(since time.Duration) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.publish()
	m.left = true
	m.self.Updated -= int64(since)
	m.table.write(m.self)
}

func TestCommandsNeverTakeMoreThanThereIs(t *testing.T) {
	if size := binary.Size(command{}); size > rowBytes-4 {
		t.Fatalf("a command has %d bytes, and does not fit its row", size)
	}
	folder := t.TempDir()
	var steps, bytes atomic.Int64
	var all sync.WaitGroup
	var members []member
	for range 8 {
		members = append(members, mustJoin(t, folder))
	}
	for i, m := range members {
		all.Go(func() {
			defer m.Leave()
			for n := range 40 {
				need := int64(10+(i*40+n)*7%70) * gigabyte
				g := m.take(t, need)
				if running, taken := steps.Add(1), bytes.Add(need); running > 2 || taken > testMemory {
					t.Errorf("%d steps run at once, with %d bytes", running, taken)
				}
				time.Sleep(100 * time.Microsecond)
				steps.Add(-1)
				bytes.Add(-need)
				g.End()
			}
		})
	}
	all.Wait()
}

func TestAKilledCommandFreesItsShareAndItsRow(t *testing.T) {
	folder := t.TempDir()
	first, second := mustJoin(t, folder), mustJoin(t, folder)
	first.take(t, 80*gigabyte).Report(80*gigabyte, false)
	second.take(t, gigabyte)
	second.expect(t, 80*gigabyte, WaitForMemory)
	first.freeze(2 * time.Second)
	first.table.pipe.Close()
	second.take(t, 80*gigabyte)
	if third := mustJoin(t, folder); third.table.row != first.table.row {
		t.Errorf("the next command took row %d", third.table.row)
	}
}

func TestAStoppedCommandLosesItsCoresAndItsTurn(t *testing.T) {
	folder := t.TempDir()
	first, second := mustJoin(t, folder), mustJoin(t, folder)
	first.take(t, 40*gigabyte).Report(40*gigabyte, false)
	first.take(t, gigabyte)
	first.expect(t, testMemory, WaitForMemory)
	second.expect(t, gigabyte, WaitForMemory)

	first.freeze(2 * stoppedAfter)
	second.expect(t, gigabyte, Start)
	second.expect(t, 70*gigabyte, WaitForMemory)
	first.freeze(forgottenAfter)
	second.expect(t, 70*gigabyte, Start)
	if third := mustJoin(t, folder); third.table.row == first.table.row {
		t.Error("the next command took the row of one that may yet go on")
	}
}

func TestAHeartbeatDoesNotAllocateACopyOfTheTable(t *testing.T) {
	folder := t.TempDir()
	members := make([]member, 100)
	for i := range members {
		members[i] = mustJoin(t, folder)
	}
	// The other members' timers allocate too, so only the least counts.
	least := uint64(math.MaxUint64)
	for range 10 {
		for _, m := range members {
			m.update(func() {})
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		members[0].update(func() {})
		runtime.ReadMemStats(&after)
		least = min(least, after.TotalAlloc-before.TotalAlloc)
	}
	if tableBytes := uint64(len(members)) * rowBytes; least > tableBytes/2 {
		t.Errorf("a heartbeat allocates %d bytes for a table of %d", least, tableBytes)
	}
}

func TestOnlyALoneCommandGetsMoreThanTheCores(t *testing.T) {
	for _, hasCompany := range []bool{false, true} {
		folder := t.TempDir()
		m := mustJoin(t, folder)
		if hasCompany {
			other := mustJoin(t, folder)
			other.take(t, 1).End()
			defer other.Leave()
		}
		m.take(t, 1)
		m.take(t, 1)
		time.Sleep(loneAfter)
		m.expect(t, 1, map[bool]Verdict{false: Start, true: WaitForCore}[hasCompany])
	}
}

func TestAStepThatOutgrowsTheBudgetEvictsANewerOneOfAnotherCommand(t *testing.T) {
	folder := t.TempDir()
	first, second := mustJoin(t, folder), mustJoin(t, folder)
	older, evicted := first.take(t, gigabyte), make(chan bool, 1)
	newer, _ := second.Try(Request{Need: gigabyte}, func() { evicted <- true })
	older.Report(90*gigabyte, false)
	newer.Report(5*gigabyte, false)
	if len(evicted) > 0 {
		t.Fatal("a step was evicted within the budget")
	}
	newer.Report(30*gigabyte, false)
	if len(evicted) == 0 {
		t.Fatal("no step was evicted")
	}
}

// The system shows an evicted step's memory as used until the step has died, which takes a while if it is large.
func TestTheDefaultBudgetEvictsNoMoreWhileAStepIsDying(t *testing.T) {
	m := mustJoin(t, t.TempDir())
	evicted := 0
	m.mutex.Lock()
	m.config.Cores = 3
	m.mutex.Unlock()
	for range 3 {
		g, _ := m.Try(Request{Need: gigabyte}, func() { evicted++ })
		g.Report(30*gigabyte, false)
	}
	full := findMemory(writeRoot(t, map[string]string{"proc/meminfo": "MemAvailable: 1024 kB\n"}), noVariables)
	m.update(func() { m.config.Memory, m.memory = 0, full })
	m.update(func() { m.measured = 0 })
	m.Leave()
	if evicted != 1 {
		t.Errorf("%d steps were evicted, and one makes room", evicted)
	}
}

func TestAFolderThatCannotBeUsedIsPassedOver(t *testing.T) {
	file, open, linked := filepath.Join(t.TempDir(), "file"), t.TempDir(), t.TempDir()
	own := fmt.Sprint("twincc-", os.Geteuid())
	for _, err := range []error{
		os.WriteFile(file, nil, 0o600), os.Symlink(t.TempDir(), filepath.Join(linked, own)),
		os.Mkdir(filepath.Join(open, own), 0o700), os.Chmod(filepath.Join(open, own), 0o777),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	good := t.TempDir()
	if m := mustJoin(t, file, open, linked, good); !strings.HasPrefix(m.folder, good) {
		t.Errorf("the budget is in %s", m.folder)
	}
	m, err := join(t, file, open, linked)
	if err == nil {
		t.Fatal("no folder works, and there is no error")
	}
	// It still keeps its own steps within the budget.
	g := m.take(t, 80*gigabyte)
	m.expect(t, 80*gigabyte, WaitForMemory)
	g.End()
	<-m.woken
	m.expect(t, 80*gigabyte, Start)
}

func TestAFullFolderIsPassedOver(t *testing.T) {
	full, good := t.TempDir(), t.TempDir()
	path := mustJoin(t, full).table.path
	if os.Remove(path) != nil || os.Symlink("/dev/full", path) != nil {
		t.Fatal("cannot replace", path)
	}
	if m := mustJoin(t, full, good); !strings.HasPrefix(m.folder, good) {
		t.Errorf("the budget is in %s", m.folder)
	}
}

func TestDamagedFilesAreIgnored(t *testing.T) {
	folder := t.TempDir()
	first := mustJoin(t, folder)
	for _, path := range []string{first.table.path, first.classPath("cicc")} {
		if err := os.WriteFile(path, []byte(strings.Repeat("\xff?", 333)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	second := mustJoin(t, folder)
	if peak, ok := second.Estimate("cicc"); ok {
		t.Errorf("estimated %d bytes", peak)
	}
	second.take(t, 80*gigabyte)
	first.expect(t, 80*gigabyte, WaitForMemory)
}

func TestEstimatesFollowTheRecentPeaksOfAllCommands(t *testing.T) {
	folder := t.TempDir()
	first, second := mustJoin(t, folder), mustJoin(t, folder)
	for _, c := range []struct{ times, peak, want int64 }{{1, 100, 100}, {1, 900, 900}, {8, 100, 100}, {4, 900, 900}, {recentPeaks, 50, 50}} {
		for range c.times {
			first.Learn("cicc", c.peak)
		}
		if got, _ := second.Estimate("cicc"); got != c.want {
			t.Errorf("after %d more peaks of %d the estimate is %d, want %d", c.times, c.peak, got, c.want)
		}
	}
}

func FuzzDecodeRows(f *testing.F) {
	f.Add(encodeRow(command{Arrived: 1, Waits: true, Need: 5}))
	f.Fuzz(func(t *testing.T, data []byte) {
		rows, _ := appendRows(nil, data)
		if len(rows) != len(data)/rowBytes || len(admit(rows)) != len(rows) {
			t.Errorf("%d bytes gave %d rows", len(data), len(rows))
		}
	})
}

func TestACompileFromAnotherTerminalPassesABuildThatWaitsForMemory(t *testing.T) {
	folder := t.TempDir()
	running, large, next := mustJoin(t, folder), mustJoin(t, folder), mustJoin(t, folder)
	for _, m := range []member{running, large, next} {
		m.update(func() { m.self.Session++ })
	}
	step := running.take(t, 60*gigabyte)
	large.expect(t, 2*testMemory, WaitForMemory)
	next.expect(t, 60*gigabyte, WaitForMemory)

	typed := mustJoin(t, folder)
	typed.expect(t, gigabyte, Start)
	typed.grants[0].End()
	// A step that does not fit gets the next memory that is free.
	typed.expect(t, 60*gigabyte, WaitForMemory)
	step.End()
	large.expect(t, 2*testMemory, WaitForMemory)
	typed.expect(t, 60*gigabyte, Start)

	// A second build does not pass the first as a whole.
	second := mustJoin(t, folder)
	second.expect(t, gigabyte, WaitForMemory)
	typed.Leave()
	second.expect(t, gigabyte, WaitForMemory)
	large.expect(t, 2*testMemory, Start)
}
