// Package cache stores the results of actions and of whole source files, and reuses them while their inputs are unchanged.
// It knows no compiler: each action says what it depends on.
package cache

import (
	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/action/trace"
	"github.com/twincc/twincc/internal/executor/cache/store"
)

// Cache is one command's use of the store.
type Cache struct {
	*store.Store
	Temp  *action.Temp
	Trace *trace.Trace
	// Runner runs the preprocessor where only that can tell whether a result may be stored.
	Runner action.Executor
}
