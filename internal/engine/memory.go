package engine

import (
	"context"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/executor/limit"
)

// measureMemory returns the context for a source's actions, under which each is expected to need what it needed
// last time. The function stores their peaks for the next time and for the statistics.
func (e *engine) measureMemory(ctx context.Context, source family.Source) (_ context.Context, store func()) {
	if e.cache == nil {
		ctx, _ = limit.ForSource(ctx, source.Path, func() []limit.Peak { return nil })
		return ctx, func() {}
	}
	ctx, usage := limit.ForSource(ctx, source.Path, func() []limit.Peak { return e.cache.Peaks(source.Path, source.Output) })
	return ctx, func() { e.cache.StorePeaks(source.Path, source.Output, usage) }
}
