package engine

import (
	"context"
	"fmt"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/executor/cache"
	"github.com/twincc/twincc/internal/executor/cluster"
	"github.com/twincc/twincc/internal/model/finding"
)

// joinCluster opens no connection yet. It returns the function to call once all actions have ended.
func (e *engine) joinCluster(ctx context.Context, config *cluster.Config) (leave func()) {
	if config == nil {
		return func() {}
	}
	e.cluster = cluster.New(*config, cluster.Host{
		Temp: e.Temp, Trace: e.Trace, Local: e.runner, Target: e.args.Value("-o*"), Environment: cache.ToolEnvironment(),
		Warn:   func(message string) { fmt.Fprintln(e.stderr, "twincc: warning:", finding.Printable(message)) },
		Remark: func(message string) { e.remark("twincc", message) },
	})
	return func() { e.cluster.Close(ctx) }
}

// orCluster returns an executor that leaves to here only what a cluster does not do.
func (e *engine) orCluster(here action.Executor) action.Executor {
	if e.cluster == nil {
		return here
	}
	return e.cluster.Wrap(here)
}
