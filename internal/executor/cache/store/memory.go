package store

import (
	"cmp"
	"slices"
	"time"
)

// Peak is the most memory that one step of a source held.
type Peak struct {
	Work
	Program, Source string
	Bytes           int64
}

// Memory is the part of the statistics about memory.
type Memory struct {
	// Waited is the sum of the times for which steps waited for memory.
	Waited time.Duration
	// Steps has the largest peak of each program in each kind of work. Hungriest has
	// the largest step in the latest build of the sources that need most. Both have the largest first.
	Steps, Hungriest []Peak
}

// maxHungriest is how many sources the statistics name.
const maxHungriest = 10

func (m *Memory) add(more Memory) {
	largestFirst := func(a, b Peak) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Program, b.Program), cmp.Compare(a.Target, b.Target))
	}
	m.Waited += more.Waited
	for _, p := range more.Steps {
		at := slices.IndexFunc(m.Steps, func(old Peak) bool { return old.Work == p.Work && old.Program == p.Program })
		if at < 0 {
			m.Steps = append(m.Steps, p)
		} else if p.Bytes > m.Steps[at].Bytes {
			m.Steps[at] = p
		}
	}
	slices.SortStableFunc(m.Steps, largestFirst)
	for _, p := range more.Hungriest {
		m.Hungriest = append(slices.DeleteFunc(m.Hungriest, func(old Peak) bool { return old.Source == p.Source }), p)
	}
	slices.SortStableFunc(m.Hungriest, largestFirst)
	m.Hungriest = m.Hungriest[:min(len(m.Hungriest), maxHungriest)]
}
