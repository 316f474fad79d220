package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/runs"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/gpu"
)

// requirement turns the verdicts of package runs into the findings of Options.Require. It has no rules of its own,
// so that the two commands agree.
type requirement struct {
	verdicts *runs.Collector
	// files has an entry for each file that verdicts was given.
	files []*fileSummary
}

// fileSummary is what the findings need to say about a file, after it has been closed.
type fileSummary struct {
	name string
	// outcomes is nil if the file could not be checked.
	outcomes      []outcome
	hasUnverified bool
}

// newRequirement returns nil if no GPU is required.
func newRequirement(devices []string) *requirement {
	if len(devices) == 0 {
		return nil
	}
	return &requirement{verdicts: runs.NewCollector(devices)}
}

// check runs a file's check, and keeps what is needed to report on the file.
func (r *requirement) check(c *fileCheck) error {
	if r == nil {
		return c.run()
	}
	file := &fileSummary{name: c.Name}
	r.files = append(r.files, file)
	// This comes first, since the check hides the images that Options.Targets does not select.
	if err := r.verdicts.Add(c.File); err != nil {
		return err
	}
	if err := c.run(); err != nil {
		return err
	}
	file.outcomes, file.hasUnverified = c.outcomes, len(c.unverified) > 0
	return nil
}

// missGroup is the fat binaries of one file that have the same targets, and that one GPU cannot run. It becomes one finding.
type missGroup struct {
	runs.Miss
	file        *fileSummary
	fatBinaries []int
}

// groupKey identifies a missGroup. Its fields are in the order by which the findings are sorted.
type groupKey struct {
	file         int
	kind         runs.Kind
	gpu, targets string
}

func (k groupKey) compare(other groupKey) int {
	return cmp.Or(k.file-other.file, cmp.Compare(k.kind, other.kind), gpu.Compare(k.gpu, other.gpu), strings.Compare(k.targets, other.targets))
}

// report returns the findings, and an entry for each file whose verdict is unknown and that is not listed as unverified yet.
func (r *requirement) report() (findings []finding.Finding, unverified []Unverified) {
	if r == nil {
		return nil, nil
	}
	groups := map[groupKey]*missGroup{}
	for _, miss := range r.verdicts.Misses() {
		for _, source := range miss.Sources {
			switch file := r.files[source.File]; {
			case file.outcomes == nil:
			case miss.Unknown == "":
				addTo(groups, miss, source, file)
			case miss.Excuse == "" && !file.hasUnverified:
				unverified, file.hasUnverified = append(unverified, Unverified{File: file.name, Reason: miss.Unknown}), true
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(groups), groupKey.compare) {
		findings = append(findings, groups[key].finding())
	}
	return findings, unverified
}

// addTo puts one of a miss's fat binaries into its group.
func addTo(groups map[groupKey]*missGroup, miss runs.Miss, source runs.Source, file *fileSummary) {
	o := file.outcomes[source.FatBinary]
	if miss.Kind == runs.Extras && o.sample == nil {
		return
	}
	// Each file of a set of code objects gets a finding, with its own targets.
	if miss.Kind == runs.Plain {
		miss.Targets = o.targets
	}
	key := groupKey{source.File, miss.Kind, miss.GPU, strings.Join(miss.Targets, ", ")}
	if groups[key] == nil {
		groups[key] = &missGroup{Miss: miss, file: file}
	}
	g := groups[key]
	g.fatBinaries = append(g.fatBinaries, source.FatBinary)
	if miss.Excuse == "" {
		g.Excuse = ""
	}
}

func (g *missGroup) finding() finding.Finding {
	first := g.fatBinaries[0]
	subject := fmt.Sprintf("fat binary %d has", first+1)
	place := fmt.Sprintf("fat binary %d holds ", first+1)
	advice := "add " + g.GPU + " to the targets of the build"
	switch {
	case g.Kind == runs.DeviceLink:
		subject, place, advice = "the device link has", "it holds ", "add "+g.GPU+" to the targets of the device link"
	case g.Kind == runs.SelfLoaded || g.Kind == runs.Extras:
		subject, place = "the images that it loads by itself have", fmt.Sprintf("fat binary %d is not registered, and holds ", first+1)
		advice = "add " + g.GPU + " to the targets of those images, unless the program does without them there"
	case len(g.fatBinaries) > 1:
		subject = fmt.Sprintf("%d of %d fat binaries have", len(g.fatBinaries), len(g.file.outcomes))
	}
	message := fmt.Sprintf("%s nothing that %s can run, only %s", subject, g.GPU, cmp.Or(strings.Join(g.Targets, ", "), "registrations"))
	if g.HasCode {
		message = fmt.Sprintf("%s code for %s that none of its drivers can load", subject, g.GPU)
		advice = "build it with an older toolkit, or without zstd"
	}
	notes := []string{g.Reason, cmp.Or(g.Excuse, advice)}
	if sample := g.file.outcomes[first].sample; sample != nil {
		notes = slices.Insert(notes, 0, place+sample.String())
	}
	f := finding.New(finding.MissingTarget, g.file.name, "", message, notes...)
	f.Targets = []string{g.GPU}
	for _, n := range g.fatBinaries {
		f.Affected = append(f.Affected, g.file.outcomes[n].names...)
	}
	f.Facts.AddIf(finding.LibraryChoosesByGPU, g.Excuse != "")
	f.Facts.AddIf(finding.FileHasOtherGPUCode, g.Kind == runs.Extras)
	return f
}
