package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/twincc/twincc/internal/executor/reapi"
)

const (
	// backoff is how long every command leaves a server alone after the server has failed.
	backoff = time.Minute
	// warningInterval is how long a cluster must work before its next failure gets a warning.
	// No command knows which build it is part of, so this stands for "once in a build".
	warningInterval = 10 * time.Minute
)

// health is what the commands on this machine have seen of a cluster.
type health struct {
	// AnyFailure is when anything last went wrong, and ServerFailure when the server as a whole did.
	AnyFailure, ServerFailure time.Time
	// LongQueue is when an action last had to wait for a worker.
	LongQueue time.Time
}

// healthName depends on the settings, so that a user who has corrected them need not wait out the backoff.
func (c Config) healthName() string {
	storage := ""
	if c.Storage != nil {
		storage = c.Storage.Name()
	}
	return "health-" + reapi.NewBlob(fmt.Append(nil, c.Client.Name(), storage, c.Client.Instance(), c.Platform)).Hash()[:16]
}

// ForgetFailures makes the next command try the cluster, and warn if it fails.
func (c Config) ForgetFailures() { _ = os.Remove(c.Folder.path(c.healthName() + ".json")) }

func within(period time.Duration, t time.Time) bool { return time.Since(t).Abs() < period }

func (e *Executor) isBackingOff() bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.Folder.load(e.healthName(), &e.health)
	return within(backoff, e.health.ServerFailure)
}

// recordFailure notes a failure of the cluster, and warns unless this command or another has just done so.
func (e *Executor) recordFailure(err error) {
	if staysHere(err) || errors.Is(err, context.Canceled) {
		return
	}
	// One bad worker is no reason to do without the others.
	isWorkerFault := errors.Is(err, reapi.ErrUnfinished) || errors.Is(err, errOtherTools)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.Folder.update(context.Background(), e.healthName(), &e.health, func() {
		if !within(warningInterval, e.health.AnyFailure) {
			e.Warn("compiling here in place of " + e.reason(err))
		}
		e.health.AnyFailure = time.Now()
		if !isWorkerFault {
			e.health.ServerFailure = e.health.AnyFailure
		}
	})
}
