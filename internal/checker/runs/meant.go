package runs

import (
	"slices"
	"sync"

	"github.com/twincc/twincc/internal/model/gpu"
)

// mayBeMeant returns a test for the rows that fail on the GPU in a column. See Failing.MayBeMeant.
func (p *Package) mayBeMeant(column int) func(Row) bool {
	// A package whose own library keeps code for other GPUs, as vLLM's does, also has modules that it loads only on some GPUs.
	packageChooses := p.hasOwnRunning(column, func(row Row) bool { return row.Cells[column].ForOthers > 0 })
	choosingArchives := sync.OnceValue(func() map[string]bool { return p.archivesThatMustChoose(column) })
	return func(row Row) bool {
		switch cell := row.Cells[column]; cell.Runs {
		case No:
			return packageChooses || gpu.AreSpecific(row.Targets) || choosingArchives()[row.file.StaticLibrary]
		case Partly:
			return packageChooses || cell.mostlyRuns || !passesOnSomeGPU(row, cell.barelyRuns) || choosingArchives()[row.file.StaticLibrary]
		}
		return false
	}
}

// passesOnSomeGPU reports whether a file runs on any GPU that it has code for. If not, it must choose among its fat binaries at run time.
// With orMostly it is enough to run nearly all of them, as the GPU does that a library was shrunk for.
func passesOnSomeGPU(row Row, orMostly bool) bool {
	l := loader{devices: gpu.OwnDevices(row.Targets...)}
	return slices.ContainsFunc(l.devices, func(device string) bool {
		cell := l.judge(row.file, device)
		return cell.Runs == Native || cell.Runs == JIT || orMostly && cell.mostlyRuns
	})
}

// archivesThatMustChoose names the static libraries that no GPU runs whole, and of which the GPU in a column runs at least a tenth.
// An archive that nvprune has cut down may show no more than that.
func (p *Package) archivesThatMustChoose(column int) map[string]bool {
	units, running := map[string][]unit{}, map[string]int{}
	for _, row := range p.rows {
		archive, verdict := row.file.StaticLibrary, row.Cells[column].Runs
		if archive == "" || verdict == OtherVendor {
			continue
		}
		units[archive] = append(units[archive], row.file.units...)
		if !verdict.Fails() {
			running[archive] += len(row.file.units)
		}
	}
	choosing := map[string]bool{}
	for archive, all := range units {
		choosing[archive] = 10*running[archive] >= len(all) && !oneGPURunsAll(all)
	}
	return choosing
}

// oneGPURunsAll reports whether one of the GPUs that the units were built for runs them all.
func oneGPURunsAll(units []unit) bool {
	var targets []string
	for _, u := range units {
		targets = gpu.Distinct(append(targets, u.Targets...))
	}
	return slices.ContainsFunc(gpu.OwnDevices(targets...), func(device string) bool {
		return !slices.ContainsFunc(units, func(u unit) bool { return !gpu.Loader{}.Load(device, u.FatBinary).Runs() })
	})
}
