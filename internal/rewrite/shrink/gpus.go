package shrink

import (
	"fmt"
	"slices"
	"sync"

	"github.com/twincc/twincc/internal/checker/runs"
	"github.com/twincc/twincc/internal/model/gpu"
)

// checkGPUs fails if a named GPU cannot run the input, by the verdict of runs. Code that is plainly
// meant for other GPUs only gets a note, as long as this one runs something. So does a file that is only copied,
// and a few fat binaries among many, such as the helpers for Hopper that cuDSS and cuSPARSELt choose at run time.
func (s *shrinker) checkGPUs(input string) error {
	if len(s.GPUs) == 0 {
		return nil
	}
	table := runs.Tabulate([]string{input}, runs.Options{GPUs: s.GPUs})
	rewritable := sync.OnceValue(func() map[string]bool { return rewritableNames(input) })
	for i, g := range s.GPUs {
		name, runsSome, whyNot := g.Target, len(table.Rows) == 0, "its code is for another vendor's GPUs"
		if g.Product != "" {
			name = fmt.Sprintf("%s (%s)", g.Product, g.Target)
		}
		for _, row := range table.Rows {
			cell := row.Cells[i]
			runsSome = runsSome || cell.Runs != runs.No && cell.Runs != runs.OtherVendor
			// A package may hold one file for each GPU, and then passes.
			fails := func(p runs.Package) bool {
				return p.Name == row.Package && isFailure(p.Cells[i]) &&
					slices.ContainsFunc(p.Cells[i].Failing, func(f runs.Failing) bool { return f.File == row.File })
			}
			switch {
			case !isFailure(cell) || isForOtherVendor(row, g) || !slices.ContainsFunc(table.Packages, fails):
			case cell.Runs == runs.No && gpu.AreSpecific(row.Targets), cell.MostlyRuns(), cell.Runs == runs.Partly && !runsOnSomeGPU(input, row):
				whyNot = cell.Reason
				s.note(row.File, "%s could not run all of it before either: %s", name, cell.Reason)
			case !rewritable()[row.File]:
				whyNot = cell.Reason
				s.note(row.File, "it is only copied, and %s cannot run it: %s", name, cell.Reason)
			default:
				return inFile(row.File, fmt.Errorf("%s cannot run it: %s", name, cell.Reason))
			}
		}
		if !runsSome {
			return fmt.Errorf("%s cannot run it: %s", name, whyNot)
		}
	}
	return nil
}

// isForOtherVendor reports whether all of a file's code is for another vendor's GPUs.
func isForOtherVendor(row runs.Row, g gpu.GPU) bool {
	return len(row.Targets) > 0 && !slices.ContainsFunc(row.Targets, func(target string) bool { return gpu.VendorOf(target) == gpu.VendorOf(g.Target) })
}

func isFailure(cell runs.Cell) bool { return cell.Runs == runs.No || cell.Runs == runs.Partly }

// runsOnSomeGPU reports whether any GPU runs the whole file. If none does, the file must choose among its fat binaries at run time.
func runsOnSomeGPU(input string, row runs.Row) bool {
	gpus, _ := gpu.Parse(gpu.OwnDevices(row.Targets...)...) // A GPU that twincc does not know runs nothing.
	return slices.ContainsFunc(runs.Tabulate([]string{input}, runs.Options{GPUs: gpus}).Rows, func(other runs.Row) bool {
		return other.File == row.File && slices.ContainsFunc(other.Cells, func(c runs.Cell) bool { return c.Runs == runs.Native || c.Runs == runs.JIT })
	})
}
