package runs

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/checker/owner"
	"github.com/twincc/twincc/internal/model/gpu"
)

// Package is what people install as one: a package of an environment, a package file, or else a path that was named.
type Package struct {
	Name string `json:"name"`
	// Owner is set for one that is installed.
	Owner *owner.Package `json:"installed,omitempty"`
	Cells []Cell         `json:"gpus"`

	// key tells apart two packages of one name.
	key  string
	rows []Row
	// isPackaged is false for files that only share a directory.
	isPackaged bool
	// unhide says what to set, if the package hides a copy in the environment itself.
	unhide string
}

// Failing is a file of a package that a GPU is not known to run.
type Failing struct {
	File    string   `json:"file"`
	Targets []string `json:"targets"`
	Reason  string   `json:"reason"`
	// Runs is the file's own verdict.
	Runs Verdict `json:"-"`
	// MayBeMeant is set if there are signs that the code which fails is only for other GPUs, though too few to pass the package.
	MayBeMeant bool `json:"-"`

	file *file
}

// mayBeLoaded is false for a file with no package, for an installed static library or object that was not named, for what remains
// of a removed package, and for a container image's archives and package caches.
func mayBeLoaded(f *file, p *Package) bool {
	isStored := f.IsArchivedInImage() || f.Owners != nil && f.Owners.IsOnlyCached(f.Place())
	return p != nil && !isStored && (!f.Found || !owner.IsLeftover(f.Place()) && (p.Owner == nil || !f.isObject))
}

// packageOf returns the file's package, which is valid until the next call. It is nil for a file that its environment does not import.
// The imports are nil outside an environment.
func (t *Table) packageOf(f *file, onDisk *owner.Index, imports *owner.Imports) *Package {
	p := Package{Name: f.Named()}
	switch extension := strings.ToLower(path.Ext(f.Package)); {
	case f.Owners != nil:
		p.Name, p.Owner = f.Package, f.Owners.Of(f.Place(), f.size)
	case f.Package == "":
		onDisk.ReadAbove(f.Place())
		p.Owner = onDisk.Of(f.Place(), f.size)
	case extension == ".a" || extension == ".lib":
		archive, _ := filepath.Abs(f.Package)
		onDisk.ReadAbove(filepath.ToSlash(archive))
		p.Owner = onDisk.Of(filepath.ToSlash(archive), 0)
	default:
		p.Name, p.isPackaged = f.Package, true
	}
	if imports != nil {
		var isImported bool
		p.Owner, isImported = imports.Owner(f.Place(), p.Owner, f.isExtensionModule)
		p.unhide = imports.Unhide(f.Place())
		if !isImported {
			return nil
		}
	}
	p.key = p.Name
	if p.Owner != nil {
		p.isPackaged = true
		p.key += "\x00" + p.Owner.Record
		p.Name = p.Owner.String()
		if imports == nil && len(p.Owner.Root) < len(f.Root()) {
			// Only a part of the package was named.
			p.Name = f.Named() + ", of " + p.Name
		}
	}
	at := slices.IndexFunc(t.Packages, func(other Package) bool { return other.key == p.key })
	if at < 0 {
		at, t.Packages = len(t.Packages), append(t.Packages, p)
	}
	return &t.Packages[at]
}

// sumUp gives each package its cells, and puts those that fail first.
func (t *Table) sumUp(l *loader) {
	m := t.Machine
	t.Packages = slices.DeleteFunc(t.Packages, func(p Package) bool { return p.rows == nil })
	for i := range t.Packages {
		p := &t.Packages[i]
		for column := range t.GPUs {
			p.Cells = append(p.Cells, p.sumUp(column, m != nil))
		}
		if m != nil {
			p.ignoreIntegrated()
		}
		for column, g := range t.GPUs {
			p.Cells[column].sharesProduct = slices.ContainsFunc(t.GPUs, func(other gpu.GPU) bool {
				return other.Product == g.Product && other.Target != g.Target
			})
		}
		for column := range p.Cells {
			p.Cells[column].Advice = adviser{p, m, l}.on(column)
		}
	}
	worst := func(p Package) int {
		return slices.MinFunc(p.Cells, func(a, b Cell) int { return cmp.Compare(a.Runs.rank(), b.Runs.rank()) }).Runs.rank()
	}
	if m != nil {
		slices.SortStableFunc(t.Packages, func(a, b Package) int { return cmp.Compare(worst(a), worst(b)) })
	}
}

// ignoreIntegrated drops the verdict for the graphics of an AMD processor, if the package runs on an NVIDIA card in the same
// machine.
func (p *Package) ignoreIntegrated() {
	runsOnCard := slices.ContainsFunc(p.Cells, func(c Cell) bool {
		return gpu.VendorOf(c.GPU) == gpu.NVIDIA && (c.Runs == Native || c.Runs == JIT)
	})
	for i, c := range p.Cells {
		if runsOnCard && c.Runs.Fails() && gpu.IsRyzenGraphics(c.GPU) {
			p.Cells[i] = Cell{GPU: c.GPU, Product: c.Product, Runs: OtherVendor}
		}
	}
}

// rank is greater for a better verdict.
func (v Verdict) rank() int {
	return slices.Index([]Verdict{No, Partly, Unknown, JIT, Native, OtherVendor}, v)
}

// counted returns the rows that decide the package's verdict for one GPU. If a library is there in several builds, for different
// toolkits or GPUs, only the best counts.
func (p *Package) counted(among []Row, column int, isHere bool) (rows []Row) {
	vendor := gpu.VendorOf(p.rows[0].Cells[column].GPU)
	isFor := func(row Row) bool {
		return slices.ContainsFunc(row.Targets, func(target string) bool { return gpu.VendorOf(target) == vendor })
	}
	// A package with a back end for each vendor does not load the one for another vendor's GPUs.
	hasBackEnd := (isHere || p.isPackaged) && slices.ContainsFunc(p.rows, isFor)
	variants := map[string]int{}
	for _, row := range among {
		cell := row.Cells[column]
		if cell.Runs == OtherVendor || hasBackEnd && len(row.Targets) > 0 && !isFor(row) {
			continue
		}
		key, named := gpufile.Variant(row.file.Place(), row.Targets)
		at, isVariant := variants[key]
		if isVariant {
			_, otherNamed := gpufile.Variant(rows[at].file.Place(), rows[at].Targets)
			isVariant = !slices.Equal(named, otherNamed)
		}
		if !isVariant {
			variants[key], rows = len(rows), append(rows, row)
			continue
		}
		other := rows[at].Cells[column]
		if cmp.Or(cmp.Compare(cell.Runs.rank(), other.Runs.rank()), cmp.Compare(other.need.Driver, cell.need.Driver)) > 0 {
			rows[at] = row
		}
	}
	return rows
}

// linkedUnits returns the inputs of the package's device links whose results are still objects.
func (p *Package) linkedUnits() map[*unit]bool {
	linked := map[*unit]bool{}
	for _, row := range p.rows {
		for i := range row.file.units {
			for _, input := range row.file.units[i].inputUnits {
				linked[input] = true
			}
		}
	}
	return linked
}

func (p *Package) sumUp(column int, isHere bool) Cell {
	first := p.rows[0].Cells[column]
	sum := Cell{GPU: first.GPU, Product: first.Product, Runs: OtherVendor}
	someRuns := false
	rows := withoutSpareImages(p.rows, column)
	forOthers := p.filesForOtherGPUs(rows, column)
	hasGeneralCode, mayBeMeant := p.hasGeneralCode(column), p.mayBeMeant(column)
	isLinked := p.linkedUnits()
	for _, row := range p.counted(rows, column, isHere) {
		if forOthers[row.file] {
			sum.ForOthers += max(len(row.file.units), len(row.Members))
			if row.file.StaticLibrary != "" {
				sum.MembersForOthers = append(sum.MembersForOthers, row.File)
			}
			continue
		}
		cell := row.Cells[column]
		if hasGeneralCode && isForOtherGenerations(row, column) {
			sum.Specialized = append(sum.Specialized, row.File)
			continue
		}
		if cell.Runs.rank() < sum.Runs.rank() {
			sum.Runs, sum.Reason = cell.Runs, cell.Reason
		}
		// The advice is for the first failure that is sure to matter.
		if sum.failure == nil || sum.failure.isSpecialized() && cell.failure != nil {
			sum.failure = cell.failure
		}
		if cell.Runs.Fails() {
			sum.Failing = append(sum.Failing, Failing{row.File, row.Targets, cell.Reason, cell.Runs, mayBeMeant(row), row.file})
		}
		someRuns = someRuns || cell.Runs != No && cell.Runs != Unknown
		sum.need, sum.PTX = sum.need.Max(cell.need), max(sum.PTX, cell.PTX)
		sum.uncompressed, sum.CompatDriver = max(sum.uncompressed, cell.uncompressed), cmp.Or(sum.CompatDriver, cell.CompatDriver)
		sum.NeedsArmBuild = sum.NeedsArmBuild || row.file.isForX86 && gpu.IsTegra(sum.GPU)
		sum.HasTileIR = sum.HasTileIR || cell.HasTileIR
		// The result of a device link already counts what must be compiled of its inputs.
		if len(row.file.units) == 0 || !isLinked[&row.file.units[0]] {
			sum.Compiles += cell.Compiles
		}
		sum.ForOthers += cell.ForOthers
		sum.ExtrasFor = gpu.Distinct(append(sum.ExtrasFor, cell.ExtrasFor...))
		sum.Lacks, sum.Hollow = append(sum.Lacks, cell.Lacks...), append(sum.Hollow, cell.Hollow...)
	}
	if sum.Runs == No && someRuns {
		sum.Runs = Partly
	}
	sum.Lacks, sum.Hollow = sortedSet(sum.Lacks), sortedSet(sum.Hollow)
	sum.CUDA, sum.Driver, sum.DriverCause = sum.need.Driver.CUDA(), sum.need.Driver.Branch(), sum.need.Cause
	return sum
}
