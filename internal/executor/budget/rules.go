package budget

import (
	"cmp"
	"math"
	"slices"
)

// command is what one twincc process tells the others. Sizes are in bytes, and times in nanoseconds of the machine's monotonic clock.
// It is stored as it is, so a change needs another tableName.
type command struct {
	// Arrived is when it first asked to run a step, and Updated when it last wrote this.
	Arrived, Updated int64
	// CPUs is equal for commands that may run on the same cores, and Session for those of one terminal or service.
	CPUs, Session uint32
	// GoesFirst is set if it is served before the commands that arrived earlier.
	GoesFirst bool
	// Memory and Cores are the budget as this command sees it.
	Memory int64
	Cores  int32

	// Own is what its own process holds, and Held what its steps hold. Charged is what they are expected to come to.
	Own, Held, Charged int64
	// Freeing is the part of Held that evicted steps have yet to give back.
	Freeing int64
	// Busy counts its steps that use a core. The others sleep, perhaps until another twincc command has ended.
	Busy int32
	// Brief counts those among them that are too short to keep another step from a core.
	Brief int32
	// HasBegun is set once it has started a step that is not brief. From then on its process holds what it has read.
	HasBegun bool
	// RunsAlone is set while it has a step beside which no other may start.
	RunsAlone bool
	// Newest is when the last of its busy steps started that may be evicted, or 0. NewestHeld is what that one holds.
	Newest, NewestHeld int64
	// Oldest is when the first of those started, and EvictableHeld what they hold together.
	Oldest, EvictableHeld int64

	// Waits is set if it has a step that is ready. That one has the rest.
	Waits, WantsToBeAlone, IsBrief bool
	Need                           int64
}

// Verdict says whether a step may start, or what it waits for.
type Verdict uint8

// The verdicts. The first is for a command that has no step ready.
const (
	notAsked Verdict = iota
	Start
	WaitForCore
	WaitForMemory
)

// goesFirst reports whether a command that has just arrived may pass the others. A compile that somebody types
// in another terminal may, or it would wait for a build's whole queue whenever that build is short of memory.
// Only one command at a time does, so that a tool which starts each in a session of its own starves no other build.
func goesFirst(arrival command, others []command) bool {
	return len(others) > 0 && !slices.ContainsFunc(others, func(c command) bool { return c.GoesFirst || c.Session == arrival.Session })
}

// turns returns the indexes of the commands in the order in which they are served.
// Going by their arrival finishes the files that have begun first.
func turns(commands []command) []int {
	order := make([]int, len(commands))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(commands[i].Arrived, commands[j].Arrived) })
	// Commands that arrive at the same moment may each have found that no other goes first.
	at := slices.IndexFunc(order, func(i int) bool { return commands[i].GoesFirst })
	if at > 0 && !wouldStallOthers(commands[order[at]], commands) {
		first := order[at]
		copy(order[1:], order[:at])
		order[0] = first
	}
	return order
}

// mostKeptFree is the part of the budget that the others may have to leave unused for a command that goes first.
const mostKeptFree = 4

// wouldStallOthers reports whether a command waits for so much memory that it must not go first for now.
// Nothing starts while the first command waits, and room for a large step may come only when a build's longest step has ended.
// A small step is as hard to fit if its command has a much smaller budget than the others.
func wouldStallOthers(first command, commands []command) bool {
	var taken, budget int64
	var isBusy bool
	for _, c := range commands {
		taken, budget, isBusy = taken+c.Own+c.Charged, max(budget, c.Memory), isBusy || c.Busy > 0
	}
	// The step fits once no more than this is taken.
	mostTaken := first.Memory - first.Need
	if first.WantsToBeAlone {
		mostTaken = 0
	}
	return first.Waits && isBusy && taken > mostTaken && budget-mostTaken > budget/mostKeptFree
}

// admit has the rules by which steps start. It takes the commands in the order of their turns, and returns a verdict for each.
// Every process works out the same verdicts from the same table.
func admit(commands []command) []Verdict {
	var own, charged int64
	var isBusy, runsAlone bool
	onCPUs, inSession := map[uint32]int32{}, map[uint32]int32{}
	for _, c := range commands {
		own, charged = own+c.Own, charged+c.Charged
		isBusy, runsAlone = isBusy || c.Busy > 0, runsAlone || c.RunsAlone
		if cores := c.Busy - c.Brief; cores > 0 {
			onCPUs[c.CPUs] += cores
			inSession[c.Session] += cores
		}
	}
	verdicts := make([]Verdict, len(commands))
	// younger is what the commands after this one are charged. spare is how much more they may
	// take, if every step that they pass is still to fit once the commands before it have finished.
	younger, spare := charged, int64(math.MaxInt64)
	// stalled counts the files before this one that have begun and wait for memory.
	var stalled int32
	for i, c := range commands {
		younger -= c.Charged
		if !c.Waits {
			continue
		}
		fits := own+charged+c.Need <= c.Memory && c.Need <= spare && !runsAlone && !c.WantsToBeAlone
		switch {
		// One step can always run.
		case isBusy && !fits:
			verdicts[i], spare = WaitForMemory, min(spare, c.Memory-own-younger-c.Need)
			if c.WantsToBeAlone {
				spare = -1
			}
			if c.HasBegun {
				stalled++
			}
		case c.IsBrief:
			verdicts[i], charged, spare = Start, charged+c.Need, spare-c.Need
			isBusy, runsAlone = true, runsAlone || c.WantsToBeAlone
		// More files would only take the memory that those lack.
		case !c.HasBegun && stalled >= c.Cores && inSession[c.Session] > 0:
			verdicts[i] = WaitForMemory
		// A compile that somebody types does not wait for the cores of a long build.
		case onCPUs[c.CPUs] >= c.Cores && inSession[c.Session] > 0:
			verdicts[i] = WaitForCore
		default:
			verdicts[i], charged, spare = Start, charged+c.Need, spare-c.Need
			isBusy, runsAlone = true, runsAlone || c.WantsToBeAlone
			onCPUs[c.CPUs]++
			inSession[c.Session]++
		}
	}
	return verdicts
}

// tolerance is the part of the budget by which the steps may exceed it before one is evicted.
const tolerance = 20

// mustEvict reports whether a command must end its newest step, because the steps have outgrown their estimates and the budget.
// Those that started last lose the least work. The oldest busy step is never evicted.
func mustEvict(commands []command, self command) bool {
	excess, busy := held(commands)-self.Memory-self.Memory/tolerance, int32(0)
	for _, c := range commands {
		excess, busy = excess-c.Freeing, busy+c.Busy
	}
	for _, c := range commands {
		switch {
		case c.Oldest > self.Newest:
			excess, busy = excess-c.EvictableHeld, busy-c.Busy
		case c.Newest > self.Newest:
			excess, busy = excess-c.NewestHeld, busy-1
		}
	}
	return self.Newest > 0 && excess > 0 && busy > 1
}

// held returns the resident memory of the commands and their steps.
func held(commands []command) (bytes int64) {
	for _, c := range commands {
		bytes += c.Own + c.Held
	}
	return bytes
}

// Request describes a step that is ready to run.
type Request struct {
	// Need is its expected peak in bytes.
	Need int64
	// Alone is set if no other step may run beside it. It is then never evicted.
	Alone bool
	// Brief is set for a question to a compiler's driver. It needs memory but waits for no core, since it may be all that stands before a cache hit.
	Brief bool
	// firstStarted is when a step that was evicted began its first run, or 0.
	firstStarted int64
}

// step is one that runs.
type step struct {
	Request
	// started is when its first run began.
	started, held   int64
	asleep, evicted bool
}

// start returns the step that begins to run at a time.
func (r Request) start(at int64) step { return step{Request: r, started: cmp.Or(r.firstStarted, at)} }

// withSteps returns the command with the sums of its steps.
func (c command) withSteps(steps []*step) command {
	c.Held, c.Charged, c.Freeing, c.Busy, c.Brief, c.RunsAlone = 0, 0, 0, 0, 0, false
	c.Newest, c.NewestHeld, c.Oldest, c.EvictableHeld = 0, 0, 0, 0
	for _, s := range steps {
		// Its memory is about to be free, and nobody else need be evicted for it.
		if s.evicted {
			c.Held, c.Charged, c.Freeing = c.Held+s.held, c.Charged+s.held, c.Freeing+s.held
			continue
		}
		c.Held, c.Charged, c.RunsAlone = c.Held+s.held, c.Charged+expectedPeak(s.Need, s.held), c.RunsAlone || s.Alone
		if s.asleep {
			continue
		}
		c.Busy++
		if s.Brief {
			c.Brief++
		}
		if s.Alone {
			continue
		}
		c.Oldest, c.EvictableHeld = min(cmp.Or(c.Oldest, s.started), s.started), c.EvictableHeld+s.held
		if s.started > c.Newest {
			c.Newest, c.NewestHeld = s.started, s.held
		}
	}
	return c
}

// expectedPeak corrects an estimate by what the step holds. One that has outgrown it is taken to be growing still.
func expectedPeak(estimate, held int64) int64 {
	if held > estimate {
		return held + held/2
	}
	return estimate
}

// AfterEviction returns the request for the next run of a step, given the most that it has held.
// The step keeps its age, so in time it is the oldest, which is never evicted. Running it alone
// would ensure that too, but would leave all other cores idle until the longest step has ended.
func (s *step) AfterEviction(peak int64) Request {
	return Request{Need: max(s.Need, expectedPeak(0, peak)), Brief: s.Brief, firstStarted: s.started}
}

// fromSimilar returns a cautious estimate from the peaks of similar steps, of which there is at least one: three in four needed no more.
// The largest would have a build with a few heavy files run one step at a time.
func fromSimilar(peaks []int64) int64 {
	return slices.Sorted(slices.Values(peaks))[len(peaks)*3/4]
}
