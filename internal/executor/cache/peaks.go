package cache

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/twincc/twincc/internal/executor/cache/store"
	"github.com/twincc/twincc/internal/executor/limit"
)

// peaksKey leaves the flags out, since most changes to them change little. The
// output tells apart the compiles of one source with different macros.
type peaksKey struct{ Source, Output string }

func peaksKeyOf(source, output string) peaksKey {
	path, _ := filepath.Abs(source)
	return peaksKey{path, output}
}

// Peaks returns the memory that the steps of a source held when they last ran.
func (c *Cache) Peaks(source, output string) (peaks []limit.Peak) {
	c.Get(store.KeyOf(peaksKeyOf(source, output)), &peaks)
	return peaks
}

// StorePeaks keeps the peaks of a compile for Peaks, and adds them to the statistics.
func (c *Cache) StorePeaks(source, output string, usage *limit.Source) {
	peaks, waited := usage.Usage()
	if len(peaks) == 0 {
		return
	}
	key := peaksKeyOf(source, output)
	c.Put(store.KeyOf(key), usage.Latest())
	memory := store.Memory{Waited: waited}
	for _, p := range peaks {
		work := store.Work{Stage: cmp.Or(p.Kind, store.Other), Target: p.Side}
		memory.Steps = append(memory.Steps, store.Peak{Work: work, Program: p.Program, Source: key.Source, Bytes: p.Bytes})
	}
	memory.Hungriest = []store.Peak{slices.MaxFunc(memory.Steps, func(a, b store.Peak) int { return cmp.Compare(a.Bytes, b.Bytes) })}
	c.Note(store.Stats{Memory: memory})
}
