// Package runs tells, for each package, each file and each GPU, whether and how the GPU can run the code, and from which driver.
package runs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/layers"
	"github.com/twincc/twincc/internal/checker/machine"
	"github.com/twincc/twincc/internal/checker/owner"
	"github.com/twincc/twincc/internal/model/gpu"
)

// Verdict is the answer for one file or package on one GPU. The values appear in JSON output, and must not change.
type Verdict string

// The verdicts.
const (
	Native Verdict = "native"
	// JIT is for code of which the driver must compile some or all.
	JIT Verdict = "jit"
	// Partly is for code of which some runs, and some does not.
	Partly Verdict = "partly"
	No     Verdict = "no"
	// Unknown is for code that could not be read.
	Unknown Verdict = "unknown"
	// OtherVendor is for code that is meant for other GPUs of the table.
	OtherVendor Verdict = "other-vendor"
)

// Fails reports whether the code is meant for the GPU, and is not known to run on it.
func (v Verdict) Fails() bool { return v == No || v == Partly || v == Unknown }

// Options say what to judge for. The zero value takes common GPUs, with any driver.
type Options struct {
	GPUs []gpu.GPU
	// Machine, if set, gives the GPUs and the driver, and limits an environment to what its programs load.
	Machine *machine.Machine
	// Driver is NVIDIA's. It overrides the machine's.
	Driver *gpu.Installed
	Input  filewalk.Options
	// IgnoreKernels saves the work of finding the kernels that are missing or hollow. No verdict depends on them.
	IgnoreKernels bool
	// OnlyNamed leaves out the code objects that lie beside a named library. It has no effect with Machine.
	OnlyNamed bool
}

// Table has a row for each file with GPU code, and in each row a cell for each GPU. The packages sum up the rows.
type Table struct {
	// Machine is that of the options, with the variables that a container image sets.
	Machine    *machine.Machine
	GPUs       []gpu.GPU
	Driver     *gpu.Installed
	Packages   []Package
	Rows       []Row
	Unreadable []*filewalk.Error
}

// AllRun reports whether there is code for the GPUs, and each runs every package that is meant for it.
func (t *Table) AllRun() bool {
	return t.hasCell(func(c Cell) bool { return c.Runs == Native || c.Runs == JIT }) && !t.hasCell(func(c Cell) bool { return c.Runs.Fails() })
}

// DriverSuffices reports whether the driver is new enough for the code. GPUs that are themselves too new for the driver do not
// count.
func (t *Table) DriverSuffices() bool {
	return !t.hasCell(func(c Cell) bool {
		return c.Runs.Fails() && c.need.Driver > t.Driver.Driver && gpu.FirstDriver(c.GPU) <= t.Driver.Driver
	})
}

func (t *Table) hasCell(matches func(Cell) bool) bool {
	return slices.ContainsFunc(t.Packages, func(p Package) bool { return slices.ContainsFunc(p.Cells, matches) })
}

// Row is one file, or one set of code objects.
type Row struct {
	File string `json:"file"`
	// Members lists the files of a set.
	Members []string `json:"members,omitempty"`
	Package string   `json:"package"`
	Targets []string `json:"targets"`
	Cells   []Cell   `json:"gpus"`

	file       *file
	packageKey string
}

// Cell is one file or package on one GPU.
type Cell struct {
	// GPU is the target of its own machine code, and Product its name if that was given.
	GPU     string  `json:"gpu"`
	Product string  `json:"product,omitempty"`
	Runs    Verdict `json:"runs"`
	// PTX is the newest version that the driver must compile.
	PTX string `json:"ptx,omitempty"`
	// CUDA and Driver name the oldest driver that loads the code which fits the GPU. DriverCause is what needs it.
	CUDA        string `json:"cuda,omitempty"`
	Driver      int    `json:"driver,omitempty"`
	DriverCause string `json:"driver_cause,omitempty"`
	// CompatDriver is the version of the driver that a container image brings along, if the code runs only with that one.
	CompatDriver string `json:"compat_driver,omitempty"`
	// HasTileIR is set if the GPU would compile Tile IR. Its kernels are not read, so Lacks and Hollow leave them out.
	HasTileIR bool `json:"tile_ir,omitempty"`
	// NeedsArmBuild is set for a package with host code for x86-64, if the GPU is a Tegra. The verdict is on the GPU code alone.
	NeedsArmBuild bool `json:"needs_arm_build,omitempty"`
	// Compiles is the bytes of all the code that the driver must compile.
	Compiles uint64 `json:"jit_size,omitempty"`
	// Reason explains any verdict but Native and OtherVendor.
	Reason string `json:"reason,omitempty"`
	// ForOthers counts the fat binaries that a library which chooses among them keeps for other GPUs.
	ForOthers int `json:"for_other_gpus,omitempty"`
	// MembersForOthers names the objects among those, in a package's static libraries.
	MembersForOthers []string `json:"-"`
	// Specialized names the files of a package that are only for certain GPUs of other generations, and that do not count for that reason.
	Specialized []string `json:"specialized_files,omitempty"`
	// ExtrasFor holds the targets of the images that a library loads by itself, if none fits. It may do without them.
	ExtrasFor []string `json:"extras_for,omitempty"`
	// Lacks and Hollow are the mangled names of the kernels that the GPU's code does not have, or has with no body.
	Lacks  []string `json:"lacks,omitempty"`
	Hollow []string `json:"hollow,omitempty"`
	// Failing and Advice are for a package: the files that are not known to run, and what to install or set.
	Failing []Failing `json:"failing,omitempty"`
	Advice  string    `json:"advice,omitempty"`

	need gpu.Need
	// uncompressed is the oldest driver if nothing were compressed with zstd.
	uncompressed gpu.Driver
	failure      *failure
	// mostlyRuns is set for a file of which the GPU runs at least nine in ten fat binaries.
	mostlyRuns bool
	// barelyRuns is set if the verdict is Partly, and more than nine in ten of the fat binaries that the GPU may need cannot run.
	barelyRuns bool
	// sharesProduct is set if another kind of GPU has the same name. rocminfo calls many "AMD Radeon Graphics".
	sharesProduct bool
	// misses are those of a file.
	misses []Miss
}

// Need is the oldest driver that loads the code which fits the GPU.
func (c Cell) Need() gpu.Need { return c.need }

// The GPUs of a table for which none are named.
const (
	usualNVIDIA = "V100, T4, A100, RTX 3090, RTX 4090, H100, B200, RTX 5090"
	usualAMD    = "MI100, MI250X, MI300X, MI355X, RX 6900, RX 7900, RX 9070"
)

// Tabulate reads the paths and judges them. If the options name no GPUs, it chooses them with gpusFor.
func Tabulate(paths []string, options Options) *Table {
	t := &Table{GPUs: options.GPUs, Driver: options.Driver, Packages: []Package{}, Rows: []Row{}}
	l := &loader{Loader: gpu.Loader{Driver: t.Driver}, compat: compatDrivers{}}
	r := &reader{loader: l, ignoresKernels: options.IgnoreKernels, keepsLinked: options.Machine != nil}
	if options.Machine != nil {
		t.addLoadable(paths, options, r)
	} else {
		t.addAll(paths, options, r)
	}
	t.Unreadable = r.unreadable
	t.sumUp(l)
	return t
}

// addAll adds a row for every file with GPU code.
func (t *Table) addAll(paths []string, options Options, r *reader) {
	r.isOpen = len(t.GPUs) == 0
	if r.isOpen {
		t.GPUs, _ = gpu.Parse(usualNVIDIA, usualAMD)
	}
	r.loader.devices = devicesOf(t.GPUs)
	if !options.OnlyNamed {
		paths = slices.Concat(paths, CodeObjectFolders(paths))
	}
	files := r.read(paths, options.Input)
	if r.isOpen {
		t.GPUs = gpusFor(t.GPUs, files)
		r.loader.devices = devicesOf(t.GPUs)
	}
	t.addRows(files, r.loader)
}

// addRows adds a row for each of the files that has GPU code. The code objects of a named library join its package.
func (t *Table) addRows(files []*file, l *loader) {
	var owners owner.Index
	libraryOf := map[*file]*file{}
	for _, f := range files {
		for _, objects := range codeObjectsOf(f, files) {
			if !f.Found {
				libraryOf[objects] = f
			}
		}
	}
	for _, f := range files {
		if f.hasCode() {
			t.addRow(f, t.packageOf(cmp.Or(libraryOf[f], f), &owners, nil), l)
		}
	}
}

// addLoadable adds a row for what programs on this machine would load.
func (t *Table) addLoadable(paths []string, options Options, r *reader) {
	t.use(options.Machine, r.loader)
	environments, input := loadableFrom(paths), options.Input
	input.Skip = environments.skips
	input.ChooseImages = func(f filewalk.File, images []layers.Image) []layers.Image {
		if f.Found {
			return images
		}
		images, notes := forThisProcessor(images)
		// Variables hold for the whole table, so an image's own are taken only if nothing else is judged.
		if len(paths) == 1 && len(images) == 1 {
			t.use(t.Machine.InContainer(images[0].Env), r.loader)
			if note := refusalNote(&images[0], t.Driver, t.GPUs); note != "" {
				notes = append(notes, note)
			}
		}
		t.Machine.Notes = append(t.Machine.Notes, notes...)
		return images
	}
	var owners owner.Index
	packageOf := func(f *file) *Package { return t.packageOf(f, &owners, environments.imports[f.Named()]) }
	files := slices.DeleteFunc(r.read(environments.paths, input), func(f *file) bool { return !mayBeLoaded(f, packageOf(f)) })
	files = t.withoutReplacedCodeObjects(files)
	needed := r.readNeeded(files, options.Input)
	for _, f := range files {
		for _, loaded := range append([]*file{f}, needed[f]...) {
			if loaded.hasCode() {
				t.addRow(loaded, packageOf(f), r.loader)
			}
		}
	}
	r.unreadable = slices.DeleteFunc(r.unreadable, environments.isStoredArchive)
}

// use takes the GPUs and the settings from a machine, and the driver too unless one was named.
func (t *Table) use(m *machine.Machine, l *loader) {
	if t.Driver == nil || t.Machine != nil && t.Driver == t.Machine.NVIDIADriver {
		t.Driver = m.NVIDIADriver
	}
	t.Machine, t.GPUs = m, nil
	for _, g := range m.GPUs {
		t.GPUs = append(t.GPUs, gpu.GPU{Target: g.Target, Product: g.Product})
	}
	l.Driver, l.devices = t.Driver, devicesOf(t.GPUs)
	l.obey(m)
}

func (t *Table) addRow(f *file, p *Package, l *loader) {
	// Several files of a package may load one library.
	if slices.ContainsFunc(p.rows, func(row Row) bool { return row.file == f }) {
		return
	}
	row := Row{File: f.Name, Members: f.members, Package: p.Name, Targets: f.targets(), file: f, packageKey: p.key}
	for column, g := range t.GPUs {
		cell := t.withDebianFallback(l.judgeInContainer(f, g), f, g.Target, l)
		if failed := l.misled[column]; failed != nil && cell.Runs != OtherVendor {
			cell = Cell{Runs: No, Reason: failed.reason, failure: failed}
		}
		cell.GPU, cell.Product, cell.DriverCause = g.Target, g.Product, cell.need.Cause
		row.Cells = append(row.Cells, cell)
	}
	t.Rows, p.rows = append(t.Rows, row), append(p.rows, row)
}

func devicesOf(gpus []gpu.GPU) (devices []string) {
	for _, g := range gpus {
		devices = append(devices, g.Target)
	}
	return devices
}

// gpusFor chooses the columns when no GPU is named. It keeps the common GPUs of the vendors that the files have code for, and adds
// a GPU for each target that none of those runs. Tegras are left out if all the host code is for x86-64.
func gpusFor(usual []gpu.GPU, files []*file) []gpu.GPU {
	var targets []string
	for _, f := range files {
		targets = gpu.Distinct(append(targets, f.targets()...))
	}
	mayRunOnTegra := slices.ContainsFunc(files, func(f *file) bool { return f.hasCode() && !f.isForX86 })
	gpus := slices.DeleteFunc(slices.Clone(usual), func(g gpu.GPU) bool {
		return !slices.ContainsFunc(targets, func(target string) bool { return gpu.VendorOf(target) == gpu.VendorOf(g.Target) })
	})
	if len(gpus) == 0 {
		return usual
	}
	for _, target := range targets {
		own := gpu.OwnDevices(target)
		if len(own) == 0 || gpu.IsTegra(own[0]) && !mayRunOnTegra {
			continue
		}
		if !slices.ContainsFunc(gpus, func(g gpu.GPU) bool { return gpu.Runs(g.Target, target) }) {
			processor, _, _ := strings.Cut(own[0], ":")
			gpus = append(gpus, gpu.GPU{Target: processor, Product: gpu.ProductOf(processor)})
		}
	}
	return gpus
}
