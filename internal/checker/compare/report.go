package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/size"
	"github.com/twincc/twincc/internal/model/gpu"
)

// Report is all that differs between two builds. No list is nil.
type Report struct {
	// Same is set if nothing differs that the GPU or the runtime can see.
	Same        bool         `json:"same"`
	Differences []Difference `json:"differences"`
	// Losses lists the GPUs and drivers that are no longer served. There can be some even if Same is set, when the compression has
	// changed.
	Losses     []Loss      `json:"losses"`
	NewHollows []NewHollow `json:"new_hollow_kernels"`
	// Causes counts the differences, the most common first.
	Causes  []Count  `json:"causes"`
	Size    Growth   `json:"size"`
	Targets []Growth `json:"targets"`
	// Templates has those that differ, by how much their size does. Sizes are for the targets in common, if there are any.
	Templates []TemplateGrowth `json:"templates"`
	Resources []ResourceChange `json:"resources"`
	NewSpills []NewSpill       `json:"new_spills"`
	// Measured counts the second build's kernels in machine code, on each target, and Compared those that the first has too.
	Measured, Compared int `json:"-"`
	// Readable counts the second build's kernels in any code that twincc reads.
	Readable int `json:"-"`

	// implied lists, by kind of change, what follows from a whole file being added or removed. Differences has only one entry for
	// such a file, but --fail-on must see these too.
	implied map[string][]string
}

// Count is the number of differences of one change and cause.
type Count struct {
	Change string `json:"change"`
	Cause  string `json:"cause,omitempty"`
	Count  int    `json:"count"`
}

// Growth is the size of something in each build.
type Growth struct {
	Name string     `json:"name,omitempty"`
	A    size.Bytes `json:"a"`
	B    size.Bytes `json:"b"`
}

// TemplateGrowth is what happened to the instances of a template.
type TemplateGrowth struct {
	Growth
	Causes []Count `json:"causes"`
}

// Files compares the GPU code under two paths, file by file. It fails if either cannot be read in full.
func Files(a, b string, options filewalk.Options) (*Report, error) {
	var shared names
	first, errA := read(a, &shared, options)
	second, errB := read(b, &shared, options)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	if len(first.libraries)+len(second.libraries) == 0 {
		return nil, fmt.Errorf("neither %s nor %s has GPU code", a, b)
	}
	r := &Report{
		Differences: []Difference{}, Losses: []Loss{}, NewHollows: []NewHollow{},
		Targets: []Growth{}, Resources: []ResourceChange{}, NewSpills: []NewSpill{}, implied: map[string][]string{},
	}
	common := r.compareFiles(first, second)
	r.Causes = countCauses(r.Differences)
	r.Same = !slices.ContainsFunc(r.Differences, func(d Difference) bool { return d.Change != HostName })
	tablesA, tablesB := first.account.Tables(), second.account.Tables()
	r.Size = Growth{A: tablesA.Total.Bytes, B: tablesB.Total.Bytes}
	r.Targets = slices.AppendSeq(r.Targets, maps.Values(growthByName(tablesA.Targets, tablesB.Targets)))
	slices.SortFunc(r.Targets, func(x, y Growth) int { return gpu.Compare(x.Name, y.Name) })
	if common != nil {
		tablesA.Templates, tablesB.Templates = first.account.TemplatesOn(common), second.account.TemplatesOn(common)
	}
	r.Templates = byTemplate(r.Differences, growthByName(tablesA.Templates, tablesB.Templates))
	return r, nil
}

// compareFiles returns the targets that some library has in both builds.
func (r *Report) compareFiles(a, b *build) (common []string) {
	pairs, onlyA, onlyB := pairLibraries(a, b)
	// A single named file is compared with everything in the other build, as a library is with the directory of its objects.
	isWhole := func(libraries []*library) bool { return len(libraries) == 1 && libraries[0].name == "" }
	if isRenamed := len(onlyA) == 1 && len(onlyB) == 1; !isRenamed && !isWhole(onlyA) && !isWhole(onlyB) {
		r.addOnlyIn(a, onlyA...)
		r.addOnlyIn(b, onlyB...)
	}
	if len(onlyB) == 0 && len(b.libraries) > 0 {
		for _, l := range onlyA {
			if l.isObject {
				r.imply(removed, l, a, b)
			}
		}
		// Removing an object file removes its kernels, but does not drop support for any GPU.
		onlyA = slices.DeleteFunc(onlyA, func(l *library) bool { return l.isObject })
	}
	if len(onlyA) > 0 && len(onlyB) > 0 {
		pairs, onlyA, onlyB = append(pairs, pair{pool(onlyA), pool(onlyB)}), nil, nil
	}
	matched := len(pairs)
	for _, l := range onlyA {
		pairs = append(pairs, pair{a: l})
	}
	for _, l := range onlyB {
		pairs = append(pairs, pair{b: l})
	}
	for i, p := range pairs {
		c := &comparison{a: cmp.Or(p.a, newLibrary("")), b: cmp.Or(p.b, newLibrary("")), pathA: a.path, pathB: b.path}
		if max(len(a.libraries), len(b.libraries)) > 1 {
			c.file = cmp.Or(c.b.name, c.a.name)
		}
		switch {
		case p.a != nil && p.b != nil || c.a.name+c.b.name == "":
			r.addMembersOnlyIn(a, c.a, c.b)
			r.addMembersOnlyIn(b, c.b, c.a)
			c.compare()
		case p.a != nil:
			r.imply(removed, p.a, a, b)
			if i < matched {
				r.addOnlyIn(a, p.a)
			}
		default:
			r.imply(added, p.b, b, a)
			if i < matched {
				r.addOnlyIn(b, p.b)
			}
		}
		r.Differences, common = append(r.Differences, c.found...), append(common, c.common...)
		c.resources(r)
		c.losses(r, b.alternativesTo(cmp.Or(p.b, p.a)))
	}
	return gpu.Distinct(common)
}

func (r *Report) addOnlyIn(b *build, libraries ...*library) {
	for _, l := range libraries {
		r.Differences = append(r.Differences, Difference{Change: file, File: l.name, Message: "has GPU code only in " + b.path, Targets: append([]string{}, l.targets()...)})
	}
}

// imply records the changes that follow from a library being in only one build: its symbols are added or removed, and so is each
// target that no library of the other build has.
func (r *Report) imply(change string, l *library, own, other *build) {
	if count := len(l.allDevices().symbols); count > 0 {
		r.implied[change] = append(r.implied[change], inFile(l.name, fmt.Sprintf("its kernels and variables, %d in all, are only in %s [%s]", count, own.path, change)))
	}
	for _, target := range l.targets() {
		if !slices.ContainsFunc(other.libraries, func(l *library) bool { return l.sides[target] != nil }) {
			r.implied[Target] = append(r.implied[Target], inFile(l.name, fmt.Sprintf("%s: target only in %s [%s]", target, own.path, Target)))
		}
	}
}

// addMembersOnlyIn reports the code objects of a set that the other build's set does not have.
func (r *Report) addMembersOnlyIn(b *build, set, other *library) {
	if other.members == nil {
		return
	}
	names := map[string]bool{}
	for _, member := range other.members {
		names[strings.TrimPrefix(member, path.Dir(other.name)+"/")] = true
	}
	for _, member := range set.members {
		if !names[strings.TrimPrefix(member, path.Dir(set.name)+"/")] {
			r.addOnlyIn(b, newLibrary(member))
		}
	}
}

func growthByName(a, b []size.Share) map[string]Growth {
	pairs := map[string]Growth{}
	for i, share := range slices.Concat(a, b) {
		g := pairs[share.Name]
		g.Name = share.Name
		if i < len(a) {
			g.A.Add(share.Bytes)
		} else {
			g.B.Add(share.Bytes)
		}
		pairs[share.Name] = g
	}
	return pairs
}

func byTemplate(differences []Difference, sizes map[string]Growth) []TemplateGrowth {
	grouped := map[string][]Difference{}
	for _, d := range differences {
		if d.Template != "" {
			grouped[d.Template] = append(grouped[d.Template], d)
		}
	}
	// Go by unpacked size. A stored size is a share of a compressed image, so it changes whenever another kernel in the image
	// does.
	for name, g := range sizes {
		if g.A.Unpacked != g.B.Unpacked && grouped[name] == nil {
			grouped[name] = []Difference{}
		}
	}
	templates := []TemplateGrowth{}
	for name, own := range grouped {
		templates = append(templates, TemplateGrowth{Growth{name, sizes[name].A, sizes[name].B}, countCauses(own)})
	}
	moved := func(t TemplateGrowth) uint64 {
		return max(t.A.Unpacked, t.B.Unpacked) - min(t.A.Unpacked, t.B.Unpacked)
	}
	slices.SortFunc(templates, func(x, y TemplateGrowth) int {
		return cmp.Or(cmp.Compare(moved(y), moved(x)), cmp.Compare(len(grouped[y.Name]), len(grouped[x.Name])), strings.Compare(x.Name, y.Name))
	})
	return templates
}

func countCauses(differences []Difference) []Count {
	counts := []Count{}
	for _, d := range differences {
		at := slices.IndexFunc(counts, func(c Count) bool { return c.Change == d.Change && c.Cause == d.Cause })
		if at < 0 {
			at, counts = len(counts), append(counts, Count{Change: d.Change, Cause: d.Cause})
		}
		counts[at].Count++
	}
	slices.SortStableFunc(counts, func(x, y Count) int { return cmp.Compare(y.Count, x.Count) })
	return counts
}
