package limit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/executor/budget"
	"github.com/twincc/twincc/internal/executor/local"
)

// errEvicted ends an action whose memory the budget needs back.
var errEvicted = errors.New("the steps together have outgrown the memory budget")

// join adds the command to the budget, unless it is in it.
func (l *Limit) join() *budget.Budget {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.budget != nil {
		return l.budget
	}
	config := *l.config.Budget
	config.Cores, config.LoneCores = max(l.cores, l.config.Jobs), l.jobs
	if l.config.JobsAreShared {
		config.Cores, config.LoneCores = cmp.Or(l.config.Jobs, l.cores), 0
	}
	var err error
	l.budget, err = budget.Join(config, func() { l.update(func() {}) })
	if err != nil {
		l.config.Remark("this command shares no budget with others: " + err.Error())
	}
	return l.budget
}

// runWithinBudget runs an action, and again each time that it is evicted. If it is killed for memory, it runs once more, alone.
func (l *Limit) runWithinBudget(ctx context.Context, a action.Action, next action.Executor) (action.Result, error) {
	b, s := l.join(), stepOf(ctx, a)
	// A build for a cluster starts hundreds of commands at once, so there even a question to a compiler's driver waits for a core.
	isBrief := a.Reads.Watched != nil && !l.config.JobsAreShared
	request := func() budget.Request { return budget.Request{Need: s.estimate(b), Brief: isBrief} }
	wasKilled := false
	for {
		w := &waiter{request: request}
		result, lackedMemory, err := l.attempt(ctx, b, s, w, next)
		var again budget.Request
		switch {
		case errors.Is(err, errEvicted) && ctx.Err() == nil:
			again = w.grant.AfterEviction(result.Peak)
			l.config.Remark(fmt.Sprintf("%s was stopped at %s and will run again, because %s", s, showBytes(result.Peak), errEvicted))
		// The compile can do without a precompiled header, so that is not worth stopping all other steps for.
		case err != nil || !lackedMemory || a.Kind == action.Precompiling:
			return result, err
		case wasKilled:
			l.noteOnce(s, result, b.Memory())
			return result, nil
		default:
			wasKilled, again = true, budget.Request{Need: max(request().Need, result.Peak), Alone: true}
			l.config.Remark(fmt.Sprintf("%s was killed or ran out of memory, and will run again alone", s))
		}
		// It has said yes, and may have taken a lock.
		s.StillWanted = nil
		request = func() budget.Request { return again }
	}
}

// attempt runs a step once, and keeps the budget told of what it holds.
func (l *Limit) attempt(
	ctx context.Context, b *budget.Budget, s *step, w *waiter, next action.Executor,
) (result action.Result, lackedMemory bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w.evict = func() { cancel(errEvicted) }
	result, err = l.run(ctx, w, s.Action, action.Func(func(ctx context.Context, a action.Action) (action.Result, error) {
		// A step that can still run again is the cheapest thing for the kernel to kill.
		if !w.grant.Alone {
			ctx = local.KilledFirst(ctx)
		}
		kills := budget.Kills()
		// Beside a step that takes most of the budget, this process can do little but wait.
		makeRoom := sync.OnceFunc(shrink)
		r, err := next.Run(local.ReportingTo(ctx, func(u local.Usage) {
			w.grant.Report(u.Resident, u.Asleep)
			if u.Resident > b.Memory()/2 {
				makeRoom()
			}
		}), a)
		// A driver whose child was killed says so in words, which may be translated. Then only the kernel's count tells.
		lackedMemory = r.Failed() && (showsLackOfMemory(r) || budget.Kills() > kills)
		s.record(b, r.Peak, err == nil && !r.Failed())
		return r, err
	}))
	return result, lackedMemory, err
}

// showsLackOfMemory reports whether a failed run was refused memory, or may have been killed for it.
// The kernel sends SIGKILL, and earlyoom SIGTERM.
func showsLackOfMemory(r action.Result) bool {
	return wasRefusedMemory(r) || causeMentions(r, "kill", "terminated")
}

// wasRefusedMemory reports whether a run says that an allocation failed.
func wasRefusedMemory(r action.Result) bool { return causeMentions(r, "memory", "bad_alloc") }

// causeMentions reports whether what interrupted a run has one of some words in it.
func causeMentions(r action.Result, words ...string) bool {
	cause := strings.ToLower(r.Interruption())
	// What stands before the last colon may name a file, such as memory_pool.o on a full disk.
	cause = cause[strings.LastIndexByte(cause, ':')+1:]
	// GCC puts these words after the name of any signal.
	cause, _, _ = strings.Cut(cause, " signal terminated program")
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(cause, word) })
}

// noteOnce tells of a step that does not fit. A step that was started ahead of time may fail twice over.
func (l *Limit) noteOnce(s *step, r action.Result, limit int64) {
	if _, told := l.told.LoadOrStore(s.String(), true); told {
		return
	}
	needed := ""
	var addressSpace syscall.Rlimit
	// That limit makes allocations fail, and kills nothing.
	if wasRefusedMemory(r) && syscall.Getrlimit(syscall.RLIMIT_AS, &addressSpace) == nil && addressSpace.Cur < uint64(limit) {
		needed = fmt.Sprintf(" `ulimit -v` allows each process %s.", humanize.Bytes(addressSpace.Cur))
	}
	if r.Peak > 0 {
		needed = fmt.Sprintf(" It needed more than %s, and the budget is %s.", showBytes(r.Peak), showBytes(limit)) + needed
	}
	l.config.Note(fmt.Sprintf("%s was killed or ran out of memory, and again when it ran alone.%s", s, needed))
}

func showBytes(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }
