package cluster

import (
	"context"
	"errors"

	"github.com/twincc/twincc/internal/executor/reapi"
)

// FindStorage returns the server that holds the inputs and results of actions. That is the executor itself, unless it only schedules them.
// So a team can also keep its shared cache apart from a cluster that has storage of its own.
func (c Config) FindStorage(ctx context.Context) (*reapi.Client, error) {
	if c.Storage == nil {
		return c.Client, nil
	}
	hasStorage, err := c.Client.HasStorage(ctx)
	if hasStorage || err != nil {
		return c.Client, err
	}
	return c.Storage, nil
}

// findStorage asks once for all of a command's actions.
func (e *Executor) findStorage(ctx context.Context) (*reapi.Client, error) {
	e.finding.Lock()
	defer e.finding.Unlock()
	if storage := e.storage.Load(); storage != nil {
		return storage, nil
	}
	if e.isBackingOff() {
		return nil, errBackingOff
	}
	storage, err := e.FindStorage(ctx)
	if err != nil {
		// Record it before the lock is released, so that the actions that wait for it back off.
		e.recordFailure(err)
		return nil, err
	}
	e.storage.Store(storage)
	return storage, nil
}

// describe names the servers in which a failure may lie.
func (e *Executor) describe(err error) string {
	switch storage := e.storage.Load(); {
	case storage != nil && storage != e.Client:
		return e.Client.Name() + " or its storage, " + storage.Name() + ": " + err.Error()
	case errors.Is(err, reapi.ErrUnimplemented):
		return e.Client.Name() + ": " + err.Error() + "; if it is a scheduler, name its storage in TWINCC_REMOTE_URL"
	}
	return e.Client.Name() + ": " + err.Error()
}
