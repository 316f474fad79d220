package engine

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The heap may grow by garbageAllowance between two collections, within these percentages of what is live.
// So a cache hit or a small file ends before the first collection, and a large file holds little garbage.
const (
	garbageAllowance = 12 << 20
	leastGCPercent   = 40
	mostGCPercent    = 300
)

// paceCollector sets the garbage collector's percentage, now and after each collection.
func paceCollector() {
	debug.SetGCPercent(mostGCPercent)
	afterEachCollection(func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		percent := 100 * garbageAllowance / max(live[0].Value.Uint64(), 1)
		debug.SetGCPercent(int(min(max(percent, leastGCPercent), mostGCPercent)))
	})
}

func afterEachCollection(call func()) {
	// An object of this size is never packed with others, so the next collection frees it.
	runtime.AddCleanup(new([32]byte), func(call func()) {
		call()
		afterEachCollection(call)
	}, call)
}
