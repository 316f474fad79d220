package local

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Usage is the state of a running action's processes.
type Usage struct {
	// Resident is the sum of their memory, in bytes.
	Resident int64
	// Asleep is set if they have used no core for a while, and wait for no disk.
	Asleep bool
}

type reportKey struct{}

// ReportingTo returns a context under which an action's Usage is reported several times a second, until Run returns.
func ReportingTo(ctx context.Context, report func(Usage)) context.Context {
	return context.WithValue(ctx, reportKey{}, report)
}

const (
	firstSample = 30 * time.Millisecond
	sampleEvery = 80 * time.Millisecond
	asleepAfter = 500 * time.Millisecond
	// searchEvery is how often new processes are looked for while a known one is at work.
	searchEvery = time.Second
	// busyTicks is the processor time between two samples that counts as work, in the kernel's hundredths of a second.
	busyTicks = 2
)

// watch samples a process group until stop is called, which returns the most that it held.
func watch(ctx context.Context, leader int) (stop func() (peak int64)) {
	report, _ := ctx.Value(reportKey{}).(func(Usage))
	ended, result := make(chan struct{}), make(chan int64)
	go func() {
		g, peak := group{leader: leader, members: []int{leader}, lastBusy: time.Now(), lastSearch: time.Now()}, int64(0)
		timer := time.NewTimer(firstSample)
		defer timer.Stop()
		for {
			select {
			case <-ended:
				result <- peak
				return
			case <-timer.C:
			}
			usage := g.sample()
			peak = max(peak, usage.Resident)
			if report != nil {
				report(usage)
			}
			timer.Reset(sampleEvery)
		}
	}()
	return func() int64 {
		close(ended)
		return <-result
	}
}

// group is the processes of one action.
type group struct {
	leader               int
	members              []int
	ticks                int64
	lastBusy, lastSearch time.Time
}

func (g *group) sample() Usage {
	sum := g.read()
	// A driver sleeps while its child works. Not every kernel lists a process's children, so all processes are looked at.
	if !sum.running || time.Since(g.lastSearch) > searchEvery {
		g.members, g.lastSearch = membersOf(g.leader), time.Now()
		sum = g.read()
	}
	// A group that /proc does not show is taken to be at work.
	if sum.running || sum.ticks-g.ticks >= busyTicks || len(g.members) == 0 {
		g.lastBusy = time.Now()
	}
	g.ticks = sum.ticks
	return Usage{Resident: sum.pages * int64(os.Getpagesize()), Asleep: time.Since(g.lastBusy) > asleepAfter}
}

// state is that of a process, or the sum of several.
type state struct {
	// running is set if it runs, or waits for a core or a disk.
	running bool
	// ticks is its processor time with that of its children that have ended, and pages its resident memory.
	ticks, pages int64
}

// read sums the members, and forgets those that have ended.
func (g *group) read() (sum state) {
	g.members = slices.DeleteFunc(g.members, func(pid int) bool {
		text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		s, leader := parseStat(text)
		if leader == g.leader {
			sum = state{sum.running || s.running, sum.ticks + s.ticks, sum.pages + s.pages}
		}
		return leader != g.leader
	})
	return sum
}

// parseStat reads /proc/PID/stat. The leader of the process's group is 0 if the text is no such file.
func parseStat(text []byte) (s state, leader int) {
	// These count from the field after the program's name, which may hold spaces and brackets.
	const stateField, groupField, firstTimeField, lastTimeField, residentField = 0, 2, 11, 14, 21
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) <= residentField {
		return s, 0
	}
	s.running = fields[stateField] == "R" || fields[stateField] == "D"
	for _, field := range fields[firstTimeField : lastTimeField+1] {
		ticks, _ := strconv.ParseInt(field, 10, 64)
		s.ticks += ticks
	}
	s.pages, _ = strconv.ParseInt(fields[residentField], 10, 64)
	leader, _ = strconv.Atoi(fields[groupField])
	return s, leader
}

func membersOf(leader int) (members []int) {
	folder, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			if group, _ := syscall.Getpgid(pid); group == leader {
				members = append(members, pid)
			}
		}
	}
	return members
}

// largestProcess returns the kernel's figure for the peak of an ended child or of its largest descendant, or 0.
// The kernel starts a child's count at its parent's, so a figure that is no higher than ours says nothing.
func largestProcess(child *os.ProcessState) int64 {
	if child == nil {
		return 0
	}
	var own syscall.Rusage
	usage, ok := child.SysUsage().(*syscall.Rusage)
	if !ok || syscall.Getrusage(syscall.RUSAGE_SELF, &own) != nil || usage.Maxrss <= own.Maxrss {
		return 0
	}
	return int64(usage.Maxrss) << 10 //nolint:unconvert // It has 32 bits on some machines.
}
