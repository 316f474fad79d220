package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twincc/twincc/internal/action"
)

// ranHere is the error of an action that left the server's queue for a core of this machine. It holds what came of that.
type ranHere struct {
	result action.Result
	err    error
}

func (*ranHere) Error() string { return "it waited in the queue, and a core here was idle" }

var errWithdrawn = errors.New("the action runs on this machine")

// patience is how long an action waits in the server's queue before it also waits for a core here.
// That is 3 s by default, and a tenth of it while the queue is known to be long.
func (e *Executor) patience() time.Duration {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if within(backoff, e.health.LongQueue) {
		return e.Client.Timeout() / 50
	}
	return e.Client.Timeout() / 5
}

// queueWatch follows one action in the server's queue.
type queueWatch struct {
	mutex sync.Mutex
	// isQueued is set until the server starts on the action. isTaken is set once this machine has.
	isQueued, isTaken bool
	stopWaiting       context.CancelFunc
	// local gets nil unless the action ran here.
	local chan *ranHere
}

// watchQueue runs the job's action here if it stays in the server's queue and a core is idle. It then calls withdraw first.
func (j *job) watchQueue(ctx context.Context, withdraw context.CancelCauseFunc) *queueWatch {
	ctx, stop := context.WithCancel(ctx)
	w := &queueWatch{isQueued: true, stopWaiting: stop, local: make(chan *ranHere, 1)}
	a := j.action
	a.Background, a.StillWanted = true, func() bool {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.isTaken = w.isQueued
		if w.isTaken {
			withdraw(errWithdrawn)
		}
		return w.isTaken
	}
	go func() {
		defer close(w.local)
		// A server that loses a worker puts the action back into its queue.
		for patience := j.patience(); ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(patience):
			}
			if isQueued, _ := w.state(); !isQueued {
				continue
			}
			j.recordLongQueue(a.Name, patience)
			result, err := j.Local.Run(ctx, a)
			if _, isTaken := w.state(); isTaken {
				w.local <- &ranHere{result, err}
				return
			}
		}
	}()
	return w
}

func (w *queueWatch) state() (isQueued, isTaken bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.isQueued, w.isTaken
}

func (w *queueWatch) setQueued(isQueued bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.isQueued = isQueued
}

// end follows the server's last word on the action. If that has started here, it waits for it.
func (w *queueWatch) end() *ranHere {
	defer w.stopWaiting()
	w.setQueued(false)
	if _, isTaken := w.state(); !isTaken {
		w.stopWaiting()
	}
	return <-w.local
}

// recordLongQueue warns, unless this command or another has just done so.
func (e *Executor) recordLongQueue(name string, waited time.Duration) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.Folder.update(context.Background(), e.healthName(), &e.health, func() {
		if !within(warningInterval, e.health.LongQueue) {
			e.Warn(fmt.Sprintf("%s has waited %s in the queue of %s; such steps run here while cores are idle. "+
				"If no worker takes any, check TWINCC_REMOTE_PLATFORM", name, waited, e.Client.Name()))
		}
		e.health.LongQueue = time.Now()
	})
}
