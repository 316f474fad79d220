package finding

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/mangle"
)

// Baseline is a list of accepted findings.
type Baseline struct {
	Version  int        `json:"version"`
	Accepted []Accepted `json:"accepted"`
	Remarks  Remarks    `json:"-"`
}

// Accepted names a finding in terms that survive a rebuild in another directory.
type Accepted struct {
	ID ID `json:"id"`
	// File is a base name. For a member of an archive it is the member's. Any version number in it is ignored.
	File string `json:"file"`
	// Name comes from mangle.AcrossBuilds. In a baseline of an earlier release it may still have a version namespace.
	Name    string   `json:"name,omitempty"`
	Targets []string `json:"targets,omitempty"`
	// LimitedTo is the sorted Finding.Affected. An entry without it accepts the finding whatever is affected.
	LimitedTo []string `json:"limited_to,omitempty"`
	Remarks   Remarks  `json:"-"`
}

func baseName(file string) string {
	if at := strings.LastIndex(file, "("); at >= 0 && strings.HasSuffix(file, ")") {
		file = strings.TrimRight(file[at+1:], ")")
	}
	return filepath.Base(file)
}

func entryFor(f Finding) Accepted {
	name := mangle.AcrossBuilds(f.Name)
	// These are named by a unit id alone.
	if f.ID == DuplicateUnitID || f.ID == UnlinkedDeviceCode {
		name = ""
	}
	var affected []string
	for _, one := range f.Affected {
		affected = append(affected, mangle.AcrossBuilds(one))
	}
	return Accepted{ID: f.ID, File: baseName(f.Position.File), Name: name, Targets: f.Targets, LimitedTo: sortedSet(affected)}
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// acceptedKey is what an entry and a finding must share to match, besides targets.
type acceptedKey struct {
	id         ID
	file, name string
}

func (a Accepted) key() acceptedKey {
	// That finding stands for two libraries, and names only one of their stubs.
	if a.ID == SharedStub {
		a.Name = ""
	}
	return acceptedKey{a.ID, withoutVersion(a.File), mangle.AcrossBuilds(a.Name)}
}

// meets reports whether two entries with one key have a target in common, or need none.
func (a Accepted) meets(other Accepted) bool {
	return len(other.Targets) == 0 || slices.ContainsFunc(a.Targets, func(target string) bool { return slices.Contains(other.Targets, target) })
}

func compareEntries(a, b Accepted) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Name, b.Name), slices.Compare(a.Targets, b.Targets))
}

// NewBaseline accepts the given findings.
func NewBaseline(findings []Finding) *Baseline {
	b := &Baseline{Version: baselineVersion, Accepted: []Accepted{}}
	var entries []Accepted
	for _, f := range findings {
		entries = append(entries, entryFor(f))
	}
	slices.SortFunc(entries, compareEntries)
	for _, a := range entries {
		if last := len(b.Accepted) - 1; last >= 0 && compareEntries(b.Accepted[last], a) == 0 {
			b.Accepted[last].LimitedTo = sortedSet(append(b.Accepted[last].LimitedTo, a.LimitedTo...))
		} else {
			b.Accepted = append(b.Accepted, a)
		}
	}
	return b
}

func (b *Baseline) byKey() map[acceptedKey][]*Accepted {
	entries := map[acceptedKey][]*Accepted{}
	for i := range b.Accepted {
		key := b.Accepted[i].key()
		entries[key] = append(entries[key], &b.Accepted[i])
	}
	return entries
}

// Filter returns the findings that are not accepted. One that has spread to another target, or to more kernels, is new.
// In the second case it gets a note that names them.
func (b *Baseline) Filter(findings []Finding) []Finding {
	entries, remaining := b.byKey(), slices.Clone(findings)[:0]
	for _, f := range findings {
		candidates := entries[entryFor(f).key()]
		isNew := candidates == nil
		for _, target := range f.Targets {
			beyond, hasEntry := beyondLimits(candidates, target, f.Affected)
			isNew = isNew || !hasEntry || beyond != nil
			if beyond != nil {
				f.Notes = slices.Insert(slices.Clone(f.Notes), 0, Note{Message: describeBeyond(beyond)})
			}
		}
		if isNew {
			remaining = append(remaining, f)
		}
	}
	return remaining
}

// beyondLimits returns the affected names that no entry for a target accepts. There are none if the target has no entry.
func beyondLimits(entries []*Accepted, target string, affected []string) (beyond []string, hasEntry bool) {
	accepted := map[string]bool{}
	for _, a := range entries {
		if !slices.Contains(a.Targets, target) {
			continue
		}
		if len(a.LimitedTo) == 0 {
			return nil, true
		}
		for _, name := range a.LimitedTo {
			accepted[name] = true
		}
	}
	if len(accepted) == 0 {
		return nil, false
	}
	for _, name := range affected {
		if !accepted[mangle.AcrossBuilds(name)] {
			beyond = append(beyond, name)
		}
	}
	return sortedSet(beyond), true
}

func describeBeyond(names []string) string {
	const mostNamed = 3
	var shown []string
	for _, name := range names[:min(len(names), mostNamed)] {
		shown = append(shown, mangle.Readable(name))
	}
	text := "new since the baseline: " + strings.Join(shown, "; ")
	if len(names) > mostNamed {
		text += fmt.Sprintf("; and %d more", len(names)-mostNamed)
	}
	return text
}

// ForRequired splits off what the missing-target entries say of GPUs other than the required ones, which a check does not judge.
func (b *Baseline) ForRequired(required []string) (judged *Baseline, others []Accepted) {
	judged = &Baseline{Version: b.Version, Accepted: []Accepted{}, Remarks: b.Remarks}
	isRequired := func(target string) bool { return slices.Contains(required, target) }
	for _, a := range b.Accepted {
		other := a
		other.Targets = slices.DeleteFunc(slices.Clone(a.Targets), isRequired)
		if a.ID == MissingTarget && (len(other.Targets) > 0 || len(required) == 0) {
			others = append(others, other)
			a.Targets = slices.DeleteFunc(slices.Clone(a.Targets), func(target string) bool { return !isRequired(target) })
			if len(a.Targets) == 0 {
				continue
			}
		}
		judged.Accepted = append(judged.Accepted, a)
	}
	return judged, others
}

// Unused returns the entries that match none of the findings.
func (b *Baseline) Unused(findings []Finding) []Accepted {
	found := NewBaseline(findings).byKey()
	return slices.DeleteFunc(slices.Clone(b.Accepted), func(a Accepted) bool {
		return slices.ContainsFunc(found[a.key()], func(other *Accepted) bool { return a.meets(*other) })
	})
}

// Update returns a baseline that accepts just the findings, and has this one's remarks.
// Dropped are the entries whose kernel or variable has no finding any more.
func (b *Baseline) Update(findings []Finding) (updated *Baseline, dropped []Accepted) {
	updated = NewBaseline(findings)
	updated.Remarks = b.Remarks
	successors := updated.byKey()
	var apart []Accepted
	for _, old := range b.Accepted {
		candidates := successors[old.key()]
		if candidates == nil {
			dropped = append(dropped, old)
			continue
		}
		// An entry may follow its file to another version, and its finding to other targets.
		next := slices.MaxFunc(candidates, func(x, y *Accepted) int { return cmp.Compare(old.likeness(x), old.likeness(y)) })
		if !next.Remarks.contradict(old.Remarks) {
			next.Remarks = next.Remarks.with(old.Remarks)
			continue
		}
		// Someone gave each target its own entry and reason.
		old.File, old.LimitedTo = next.File, next.LimitedTo
		old.Targets = slices.DeleteFunc(slices.Clone(old.Targets), func(target string) bool { return !slices.Contains(next.Targets, target) })
		apart = append(apart, old)
	}
	updated.Add(apart)
	return updated, dropped
}

// Add puts entries in their places.
func (b *Baseline) Add(entries []Accepted) {
	b.Accepted = append(b.Accepted, entries...)
	slices.SortStableFunc(b.Accepted, compareEntries)
}

// IsFor reports whether the entry is about a file, named as in a report.
func (a Accepted) IsFor(file string) bool {
	return withoutVersion(a.File) == withoutVersion(baseName(file))
}

// likeness ranks the entries that share a key with this one.
func (a Accepted) likeness(other *Accepted) (rank int) {
	for _, holds := range []bool{a.File == other.File, a.Name == other.Name, slices.Equal(a.Targets, other.Targets), a.meets(*other)} {
		if rank *= 2; holds {
			rank++
		}
	}
	return rank
}

func (r Remarks) contradict(other Remarks) bool {
	for field, value := range other {
		if mine, has := r[field]; has && !bytes.Equal(mine, value) {
			return true
		}
	}
	return false
}

func (r Remarks) with(more Remarks) Remarks {
	all := Remarks{}
	maps.Copy(all, r)
	maps.Copy(all, more)
	return all
}
