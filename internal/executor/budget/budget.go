// Package budget shares a machine's cores and memory among all of a user's twincc processes, with no daemon.
//
// Each process keeps a row in a shared table (table.go) with what its steps hold and what its next step needs.
// It applies the rules (rules.go) to the whole table, starts its own step if they allow it, and wakes the other
// processes whose steps they allow. A process that can have no table applies the rules to itself.
package budget

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Config says how large the budget is, and where it is kept.
type Config struct {
	// Folders are those in which the user's own folder may be. The first that works is used.
	Folders []string
	// Memory is in bytes. With 0 the budget follows what the machine and the container have available.
	Memory int64
	// Cores is the most steps of all commands that run at once. LoneCores holds for a command that meets no other.
	Cores, LoneCores int
}

const (
	// loneAfter is how long a command must have met no other to count as alone. The first commands of a build arrive within this time.
	loneAfter = 150 * time.Millisecond
	// A command that has not written its row for stoppedAfter is taken to be stopped, as by Ctrl-Z, and loses its cores and its turn.
	// Its steps run on to their end, so their memory counts until forgottenAfter.
	stoppedAfter   = 4 * time.Second
	forgottenAfter = time.Minute
	// availableFor is how long a reading of the available memory is used.
	availableFor = 50 * time.Millisecond
	// The default budget leaves one part in headroom of the memory to other programs.
	headroom = 10
)

// heartbeat is how often a command writes its row when nothing happens. With many commands, reading the table costs more.
func heartbeat(commands int) time.Duration {
	return min(200*time.Millisecond+time.Duration(commands)*time.Millisecond, time.Second)
}

// Budget is one command's part in the budget. It is safe for concurrent use.
type Budget struct {
	config Config
	memory machineMemory
	// folder is empty, and table nil, if the command is on its own.
	folder string
	table  *table
	wake   func()

	mutex  sync.Mutex
	self   command
	grants []*Grant
	// company is how many commands were in the table last, and hasMetOthers whether there ever was another.
	company      int
	hasMetOthers bool
	// measured is when the default budget was last worked out.
	measured int64
	timer    *time.Timer
	left     bool
	// unsorted and sorted are the buffers of look. A command that waits looks several times a second,
	// and would otherwise hold more garbage than data.
	unsorted, sorted view
}

// Join adds this process to the budget. It calls wake, from any goroutine, when a step that was refused should ask again.
// The error says why the command is on its own. The Budget works all the same.
func Join(c Config, wake func()) (*Budget, error) {
	b := &Budget{config: c, memory: findMemory("/", os.Getenv), wake: wake}
	session, _ := unix.Getsid(0)
	b.self = command{Arrived: now(), CPUs: coreSet("/", Cores() < runtime.NumCPU()), Session: uint32(session), Memory: c.Memory}
	var err error
	for _, parent := range c.Folders {
		b.folder, err = ownFolder(parent)
		if err == nil {
			b.table, err = openTable(b.folder, b.memory.pool())
		}
		if err == nil {
			go b.table.onWake(wake)
			break
		}
		b.folder = ""
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	others, _ := b.others()
	b.self.GoesFirst = goesFirst(b.self, others)
	// Others must not see a row that lacks the size of the budget.
	b.look()
	b.timer = time.AfterFunc(heartbeat(0), func() { b.update(func() {}) })
	return b, err
}

// Leave frees the command's share.
func (b *Budget) Leave() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.timer.Stop()
	b.left = true
	if b.table != nil {
		b.self, b.grants = command{Updated: now()}, nil
		b.table.write(b.self)
		b.wakeOthers(b.look())
		b.table.close()
		b.table = nil
	}
}

// Grant is the share of a step that may run.
type Grant struct {
	step
	budget *Budget
	evict  func()
}

// Try returns a Grant if the step may start now. The budget calls evict if the step must give its memory up again.
// A step that is refused keeps its turn until the next Try or Withdraw.
func (b *Budget) Try(r Request, evict func()) (*Grant, Verdict) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.self.Waits, b.self.Need, b.self.WantsToBeAlone, b.self.IsBrief = true, r.Need, r.Alone, r.Brief
	b.publish()
	v := b.look()
	if v.own() != Start {
		b.wakeOthers(v)
		return nil, v.own()
	}
	// Another command may be deciding at this moment too. Each first shows its step
	// as running and then looks again, so that at least one of the two sees the other's.
	g, waiting := &Grant{r.start(now()), b, evict}, b.self
	b.grants, b.self.Waits = append(b.grants, g), false
	b.publish()
	b.self = waiting
	v = b.look()
	if verdict := v.own(); verdict != Start {
		b.grants = b.grants[:len(b.grants)-1]
		b.publish()
		b.wakeAll(b.look())
		return nil, verdict
	}
	b.self.Waits, b.self.HasBegun = false, b.self.HasBegun || !r.Brief
	b.wakeOthers(v)
	return g, Start
}

// Withdraw gives up the turn of a step that was refused.
func (b *Budget) Withdraw() {
	b.mutex.Lock()
	waits := b.self.Waits
	b.mutex.Unlock()
	if waits {
		b.update(func() { b.self.Waits = false })
	}
}

// Report tells how many bytes the step holds, and whether it has stopped using a core.
func (g *Grant) Report(held int64, asleep bool) {
	g.budget.update(func() { g.held, g.asleep = held, asleep })
}

// End frees the step's share.
func (g *Grant) End() {
	b := g.budget
	b.update(func() { b.grants = slices.DeleteFunc(b.grants, func(other *Grant) bool { return other == g }) })
}

// Memory returns the budget in bytes, as it was last seen.
func (b *Budget) Memory() int64 {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.self.Memory
}

// update makes a change, tells the other commands, and acts on what the rules say now.
func (b *Budget) update(change func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.left {
		return
	}
	change()
	b.publish()
	v := b.look()
	if mustEvict(v.commands, b.self) {
		newest := b.grants[slices.IndexFunc(b.grants, func(g *Grant) bool { return g.started == b.self.Newest })]
		newest.evicted = true
		newest.evict()
		b.publish()
	}
	b.wakeAll(v)
	b.timer.Reset(heartbeat(b.company))
}

// publish brings the command's row up to date.
func (b *Budget) publish() {
	steps := make([]*step, len(b.grants))
	for i, g := range b.grants {
		steps[i] = &g.step
	}
	b.self = b.self.withSteps(steps)
	b.self.Updated, b.self.Own = now(), ownBytes()
	if b.table != nil {
		b.table.write(b.self)
	}
}

// view is the table at one moment, in the order of the commands' turns.
type view struct {
	commands []command
	// rows has the row of each command, or ownRow.
	rows     []int
	verdicts []Verdict
}

const ownRow = -1

func (v view) own() Verdict { return v.verdicts[slices.Index(v.rows, ownRow)] }

// look reads the table, works out how large the budget is, and applies the rules. Its result is valid until the next look.
func (b *Budget) look() view {
	others, rows := b.others()
	b.company, b.hasMetOthers = len(others), b.hasMetOthers || len(others) > 0
	b.self.Cores = int32(b.config.Cores)
	if !b.hasMetOthers && time.Duration(now()-b.self.Arrived) > loneAfter {
		b.self.Cores = int32(max(b.config.Cores, b.config.LoneCores))
	}
	if b.config.Memory == 0 && time.Duration(now()-b.measured) > availableFor {
		usable := b.memory.usable(held(others) + b.self.Own + b.self.Held)
		b.self.Memory, b.measured = usable-usable/headroom, now()
	}
	b.unsorted = view{commands: append(others, b.self), rows: append(rows, ownRow)}
	v := view{commands: b.sorted.commands[:0], rows: b.sorted.rows[:0]}
	for _, i := range turns(b.unsorted.commands) {
		v.commands, v.rows = append(v.commands, b.unsorted.commands[i]), append(v.rows, b.unsorted.rows[i])
	}
	v.verdicts = admit(v.commands)
	b.sorted = v
	return v
}

// others returns the other commands that still exist, with their rows.
func (b *Budget) others() (commands []command, rows []int) {
	commands, rows = b.unsorted.commands[:0], b.unsorted.rows[:0]
	if b.table == nil {
		return commands, rows
	}
	for row, c := range b.table.read() {
		if row == b.table.row || c.Arrived == 0 {
			continue
		}
		silent := silence(c)
		if silent > forgottenAfter || silent > 2*heartbeat(b.company) && !b.table.exists(row) {
			continue
		}
		if silent > stoppedAfter {
			c = command{Arrived: c.Arrived, Own: c.Own, Held: c.Held, Charged: c.Held}
		}
		commands, rows = append(commands, c), append(rows, row)
	}
	return commands, rows
}

// wakeAll wakes each command whose step may start.
func (b *Budget) wakeAll(v view) {
	b.wakeOthers(v)
	if v.own() == Start {
		go b.wake()
	}
}

func (b *Budget) wakeOthers(v view) {
	for i, row := range v.rows {
		if row != ownRow && v.verdicts[i] == Start {
			b.table.wake(row)
		}
	}
}

// ownBytes returns the resident memory of this process.
func ownBytes() int64 {
	text, _ := os.ReadFile("/proc/self/statm")
	var size, resident int64
	_, _ = fmt.Sscan(string(text), &size, &resident)
	return resident * int64(os.Getpagesize())
}
