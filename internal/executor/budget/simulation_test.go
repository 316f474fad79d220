package budget

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
)

const (
	megabyte int64 = 1 << 20
	gigabyte int64 = 1 << 30

	simulatedCores, simulatedFiles = 128, 1000
	// A tick is more than twice the time between two samples of a real step.
	ticksPerSecond = 5
	// A command's process holds waitingBytes until its first step starts, and then workingBytes.
	waitingBytes, workingBytes = 10 * megabyte, 60 * megabyte
)

// job is a step of a simulated file. Its memory grows evenly to its peak over two thirds of its time.
type job struct {
	class string
	peak  int64
	ticks int
}

func (j job) heldAfter(ticks int) int64 { return min(j.peak, j.peak*int64(3*ticks)/int64(2*j.ticks)) }

// file has stages, each of jobs that can run at once.
type file [][]job

// newFile is like a compile by nvcc for two GPUs, in which cicc has the given peak and time.
func newFile(r *rand.Rand, peak int64, seconds int) file {
	like := func(class string, peak int64, seconds int) job {
		scale := 0.8 + 0.2*r.Float64()
		return job{class, int64(scale * float64(peak)), int(scale * float64(seconds*ticksPerSecond))}
	}
	preprocess, cicc, ptxas := like("cpp", 50*megabyte, 1), like("cicc", peak, seconds), like("ptxas", peak/6, seconds/3)
	return file{{preprocess, preprocess, preprocess}, {cicc, cicc, like("cudafe", 250*megabyte, 2)}, {like("c++", 400*megabyte, 3), ptxas, ptxas}}
}

// newProject returns light files, and heavy ones in runs of ten as a folder of instantiations gives them.
func newProject(heavyPercent int) []file {
	r := rand.New(rand.NewPCG(1, 2))
	var files []file
	for len(files) < simulatedFiles {
		peak, seconds := 400*megabyte, 6
		if r.IntN(100) < heavyPercent {
			peak, seconds = 5*gigabyte, 30
		}
		for range 10 {
			files = append(files, newFile(r, peak, seconds))
		}
	}
	return files
}

type simulatedStep struct {
	step
	job
	age int
}

type simulatedCommand struct {
	row              command
	stages           file
	waiting, running []*simulatedStep
	// waitingSince is when the first in waiting became the first.
	waitingSince int
}

// simulation runs a build under the rules, with a clock of its own.
type simulation struct {
	memory int64
	// others, if set, returns the memory that other programs take from the budget at a time.
	others func(tick int) int64
	// known is set if each step's peak is known from an earlier build.
	known     bool
	similar   map[string][]int64
	estimates map[string]int64
	rows      []command
	commands  []*simulatedCommand
	// starts stands in for the clock in a step's time of starting.
	starts int64

	ticks, evictions, mostSteps, mostBegun, longestWait int
	peak                                                int64
}

// build keeps so many commands going, as ninja -j does.
func (s *simulation) build(t *testing.T, files []file, parallel int) {
	t.Helper()
	s.similar, s.estimates = map[string][]int64{}, map[string]int64{}
	for ; len(files)+len(s.commands) > 0; s.ticks++ {
		for ; len(files) > 0 && len(s.commands) < parallel; files = files[1:] {
			s.commands = append(s.commands, &simulatedCommand{row: command{Cores: simulatedCores, Own: waitingBytes}, stages: files[0]})
		}
		s.advance()
		s.evict()
		for s.startSome() {
		}
		if s.measure() == 0 && len(s.commands) > 0 {
			t.Fatalf("nothing runs after %d ticks", s.ticks)
		}
	}
}

func (s *simulation) available() int64 {
	if s.others == nil {
		return s.memory
	}
	return s.memory - s.others(s.ticks)
}

func (s *simulation) learn(class string, peak int64) {
	peaks := append(slices.Clip(s.similar[class]), peak)
	s.similar[class] = peaks[max(len(peaks)-recentPeaks, 0):]
	s.estimates[class] = fromSimilar(s.similar[class])
}

func (s *simulation) request(each *simulatedStep) Request {
	switch {
	case each.firstStarted > 0:
		return each.Request
	case s.known:
		return Request{Need: each.peak}
	}
	return Request{Need: cmp.Or(s.estimates[each.class], gigabyte)}
}

// advance lets a tick pass.
func (s *simulation) advance() {
	s.commands = slices.DeleteFunc(s.commands, func(c *simulatedCommand) bool {
		c.running = slices.DeleteFunc(c.running, func(each *simulatedStep) bool {
			each.age++
			each.held = each.heldAfter(each.age)
			if each.age >= each.ticks {
				s.learn(each.class, each.peak)
			}
			return each.age >= each.ticks
		})
		if len(c.running)+len(c.waiting) > 0 {
			return false
		}
		if len(c.stages) == 0 {
			return true
		}
		for _, j := range c.stages[0] {
			c.waiting = append(c.waiting, &simulatedStep{job: j})
		}
		c.stages, c.waitingSince = c.stages[1:], s.ticks
		return false
	})
}

func (s *simulation) table() []command {
	s.rows = slices.Grow(s.rows[:0], len(s.commands))
	rows := s.rows[:len(s.commands)]
	var steps []*step
	for i, c := range s.commands {
		steps = steps[:0]
		for _, each := range c.running {
			steps = append(steps, &each.step)
		}
		rows[i] = c.row.withSteps(steps)
		rows[i].Memory = s.available()
		if len(c.waiting) > 0 {
			r := s.request(c.waiting[0])
			rows[i].Waits, rows[i].Need, rows[i].WantsToBeAlone = true, r.Need, r.Alone
		}
	}
	return rows
}

func (s *simulation) evict() {
	rows := s.table()
	if held(rows) <= s.available() {
		return
	}
	for i, c := range s.commands {
		if !mustEvict(rows, rows[i]) {
			continue
		}
		at := slices.IndexFunc(c.running, func(each *simulatedStep) bool { return each.started == rows[i].Newest })
		victim := c.running[at]
		if victim.held > victim.Need {
			s.learn(victim.class, victim.held)
		}
		again := &simulatedStep{job: victim.job}
		again.Request = victim.AfterEviction(victim.held)
		c.running, c.waiting = slices.Delete(c.running, at, at+1), append(c.waiting, again)
		s.evictions++
	}
}

func (s *simulation) startSome() (started bool) {
	for i, verdict := range admit(s.table()) {
		if c := s.commands[i]; verdict == Start {
			s.starts++
			first := c.waiting[0]
			first.step = s.request(first).start(s.starts)
			s.longestWait = max(s.longestWait, s.ticks-c.waitingSince)
			c.waiting, c.running, c.waitingSince = c.waiting[1:], append(c.running, first), s.ticks
			c.row.Own, c.row.HasBegun, started = workingBytes, true, true
		}
	}
	return started
}

// measure returns how many steps run.
func (s *simulation) measure() (steps int) {
	bytes, begun := int64(0), 0
	for _, c := range s.commands {
		bytes, steps = bytes+c.row.Own, steps+len(c.running)
		for _, each := range c.running {
			bytes += each.heldAfter(each.age + 1)
		}
		if c.row.HasBegun {
			begun++
		}
	}
	s.peak, s.mostSteps, s.mostBegun = max(s.peak, bytes), max(s.mostSteps, steps), max(s.mostBegun, begun)
	return steps
}

// plainBuild returns the time and the peak of the plain compiler, which runs a file's steps in turn, under a fixed -j.
func plainBuild(files []file, parallel int) (ticks int, peak int64) {
	free := make([]int, parallel)
	var heldAt []int64
	for _, f := range files {
		slot := slices.Index(free, slices.Min(free))
		for _, j := range slices.Concat(f...) {
			for age := range j.ticks {
				if free[slot] == len(heldAt) {
					heldAt = append(heldAt, 0)
				}
				heldAt[free[slot]] += j.heldAfter(age + 1)
				free[slot]++
			}
		}
	}
	return len(heldAt), slices.Max(heldAt)
}

// bestFixed returns the time of the largest -j that fits.
func bestFixed(files []file, memory int64) (ticks, parallel int) {
	parallel = sort.Search(simulatedCores, func(j int) bool {
		_, peak := plainBuild(files, j+1)
		return peak > memory
	})
	ticks, _ = plainBuild(files, parallel)
	return ticks, parallel
}

func TestALargeBuildStaysInTheBudgetAndBeatsAFixedCount(t *testing.T) {
	for _, c := range []struct {
		name         string
		heavyPercent int
		memory       int64
		mostTime     float64
	}{
		{"a few heavy files", 5, 96 * gigabyte, 0.9},
		{"many heavy files", 40, 200 * gigabyte, 1.05},
		{"ample memory", 5, 2000 * gigabyte, 1.05},
	} {
		files := newProject(c.heavyPercent)
		fixed, parallel := bestFixed(files, c.memory)
		for _, known := range []bool{false, true} {
			s := simulation{memory: c.memory, known: known}
			s.build(t, files, 2*simulatedCores)
			peak, time := float64(s.peak)/float64(c.memory), float64(s.ticks)/float64(fixed)
			t.Logf("%s, peaks known %v: %.2f of the budget, %.2f of the time of -j%d, %d evictions, at most %d steps of %d files",
				c.name, known, peak, time, parallel, s.evictions, s.mostSteps, s.mostBegun)
			if peak > 1.15 || time > c.mostTime || s.mostSteps > simulatedCores || known && (s.evictions > 0 || peak > 1.02) {
				t.Errorf("%s, peaks known %v: a goal is missed", c.name, known)
			}
		}
	}
}

func TestAStepLargerThanTheBudgetIsNotStarved(t *testing.T) {
	const memory = 64 * gigabyte
	files := newProject(0)
	files[100] = file{{{"huge", 2 * memory, 10 * ticksPerSecond}}}
	s := simulation{memory: memory, known: true}
	s.build(t, files, simulatedCores+2)
	// It waits for the files before it, which is a small part of the build.
	if s.longestWait > s.ticks/3 {
		t.Errorf("a step waited %d ticks of the build's %d", s.longestWait, s.ticks)
	}
	if alone := 2*memory + (simulatedCores+2)*workingBytes; s.peak > alone {
		t.Errorf("the peak is %d bytes, so it did not run alone", s.peak)
	}
}

// Every 20 seconds a link takes half the memory for a moment, so some steps are evicted several times.
func TestEvictionsDoNotLeaveTheCoresIdleBehindALongStep(t *testing.T) {
	const memory = 64 * gigabyte
	link := func(tick int) int64 {
		if tick/ticksPerSecond%20 < 18 {
			return 0
		}
		return memory / 2
	}
	files := newProject(20)[:200]
	calm := simulation{memory: memory, known: true}
	calm.build(t, files, simulatedCores)
	files[0] = file{{{"long", gigabyte, calm.ticks}}}
	s := simulation{memory: memory, known: true, others: link}
	s.build(t, files, simulatedCores)
	if s.evictions == 0 || s.ticks > 2*calm.ticks {
		t.Errorf("a build of %d ticks takes %d beside the links, with %d evictions", calm.ticks, s.ticks, s.evictions)
	}
}
