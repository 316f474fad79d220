package runs

import (
	"slices"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/model/gpu"
)

// Miss is code that a GPU is not known to run. A package fails on a GPU if it has a miss with no excuse that is not of the kind Extras.
type Miss struct {
	GPU     string
	Kind    Kind
	Sources []Source
	Targets []string
	// Unknown is set if it cannot be told whether the GPU runs the code. Otherwise Reason says why it does not.
	Unknown gpufile.Reason
	Reason  string
	// HasCode is set if an image fits the GPU, and the driver is the obstacle.
	HasCode bool
	// Excuse, if set, says why the code is taken not to be used on this GPU.
	Excuse string

	unit *unit
}

// Source is a fat binary. File counts the calls of Collector.Add from 0, and FatBinary indexes those of that file.
type Source struct{ File, FatBinary int }

// Kind is how code reaches a GPU.
type Kind uint8

// The kinds.
const (
	// Plain is one fat binary, or a set of code objects.
	Plain Kind = iota
	// DeviceLink is the result of a device link that is still an object.
	DeviceLink
	// SelfLoaded is all the code of a program that loads it by itself.
	SelfLoaded
	// Extras are the images that a program loads by itself, if it has other code too.
	Extras
)

// The excuses.
const (
	fileChooses    = "no GPU can run all of this file's fat binaries, so it presumably chooses among them at run time"
	archiveChooses = "its archive presumably chooses among its objects at run time"
	packageChooses = "its package has other code for this GPU, and presumably does not load this file there"
)

// Collector gives the verdicts of Tabulate to a caller that walks the files by itself.
type Collector struct {
	table  *Table
	reader *reader
}

// NewCollector judges for the devices, with any driver.
func NewCollector(devices []string) *Collector {
	t := &Table{}
	for _, device := range devices {
		t.GPUs = append(t.GPUs, gpu.GPU{Target: device})
	}
	return &Collector{t, &reader{loader: &loader{devices: devices, compat: compatDrivers{}}, ignoresKernels: true}}
}

// Add takes each file of the walk, also those with no GPU code.
func (c *Collector) Add(f *gpufile.File) error { return c.reader.add(f) }

// Misses returns those of all the files, in their order. It is called once, after the walk.
func (c *Collector) Misses() (misses []Miss) {
	t, l := c.table, c.reader.loader
	t.addRows(c.reader.finish(), l)
	t.sumUp(l)
	for _, row := range t.Rows {
		p := t.Packages[slices.IndexFunc(t.Packages, func(p Package) bool { return p.key == row.packageKey })]
		for column, cell := range row.Cells {
			counts := slices.ContainsFunc(p.Cells[column].Failing, func(f Failing) bool { return f.file == row.file })
			for _, m := range cell.misses {
				m.GPU = cell.GPU
				switch {
				case counts || m.Excuse != "" || m.Kind == Extras:
				case row.file.StaticLibrary != "":
					m.Excuse = archiveChooses
				default:
					m.Excuse = packageChooses
				}
				misses = append(misses, m)
			}
		}
	}
	return withoutRepeatsByLinks(misses)
}

// withoutRepeatsByLinks drops the miss of a device link if one of its inputs has a miss of its own, which is then the cause.
func withoutRepeatsByLinks(misses []Miss) []Miss {
	type key struct {
		unit *unit
		gpu  string
	}
	byUnit := map[key]Miss{}
	for _, m := range misses {
		byUnit[key{m.unit, m.GPU}] = m
	}
	return slices.DeleteFunc(misses, func(link Miss) bool {
		return slices.ContainsFunc(link.unit.inputUnits, func(input *unit) bool {
			cause, misses := byUnit[key{input, link.GPU}]
			return misses && cause.Unknown == "" && (cause.Excuse == "" || link.Excuse != "")
		})
	})
}
