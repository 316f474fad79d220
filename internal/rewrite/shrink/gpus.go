package shrink

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/twincc/twincc/internal/checker/runs"
	"github.com/twincc/twincc/internal/model/gpu"
)

// checkGPUs fails if a named GPU cannot run the input, by the verdict of runs.
func (s *shrinker) checkGPUs(input string) error {
	if len(s.GPUs) == 0 {
		return nil
	}
	v := newVerdicts([]string{input}, s.GPUs)
	for column := range s.GPUs {
		notes, err := v.accept(column)
		if err != nil {
			return err
		}
		s.record(func(r *Report) { r.Notes = append(r.Notes, notes...) })
		for _, p := range v.Packages {
			s.hasMembersForOthers = s.hasMembersForOthers || p.Cells[column].MembersForOthers != nil
		}
	}
	return nil
}

// refusedAlone returns those of one vendor's devices for which --gpu would fail.
func refusedAlone(inputs, devices []string) (refused []string) {
	if len(inputs) == 0 {
		return nil
	}
	gpus := make([]gpu.GPU, len(devices))
	for i, device := range devices {
		gpus[i].Target = device
	}
	v := newVerdicts(inputs, gpus)
	for column, device := range devices {
		if _, err := v.accept(column); err != nil {
			refused = append(refused, device)
		}
	}
	return refused
}

// verdicts is what runs says of the input.
type verdicts struct {
	*runs.Table
	// rewritable reads the input again, at most once.
	rewritable func() map[string]bool
}

func newVerdicts(inputs []string, gpus []gpu.GPU) verdicts {
	return verdicts{
		Table: runs.Tabulate(inputs, runs.Options{GPUs: gpus, IgnoreKernels: true, OnlyNamed: true}),
		rewritable: sync.OnceValue(func() map[string]bool {
			names := map[string]bool{}
			for _, input := range inputs {
				maps.Copy(names, rewritableNames(input))
			}
			return names
		}),
	}
}

// accept fails if the GPU in a column cannot run the input. As long as the GPU runs something, there is only a note for a file
// that is just copied, and for code that may be meant for other GPUs.
func (v verdicts) accept(column int) (notes []Note, err error) {
	g := v.GPUs[column]
	name, runsSome, whyNot := g.Target, len(v.Packages) == 0, "its code is for another vendor's GPUs"
	if g.Product != "" {
		name = fmt.Sprintf("%s (%s)", g.Product, g.Target)
	}
	for _, p := range v.Packages {
		cell := p.Cells[column]
		runsSome = runsSome || cell.Runs != runs.No && cell.Runs != runs.OtherVendor
		for _, member := range cell.MembersForOthers {
			notes = append(notes, Note{member, name + " could not run it before either; its archive presumably chooses among its objects at run time"})
		}
		for _, f := range cell.Failing {
			switch {
			case f.Runs == runs.Unknown || isForOtherVendor(f.Targets, g):
				continue
			case f.MayBeMeant:
				notes = append(notes, Note{f.File, fmt.Sprintf("%s could not run all of it before either: %s", name, f.Reason)})
			case !v.rewritable()[f.File]:
				notes = append(notes, Note{f.File, fmt.Sprintf("it is only copied, and %s cannot run it: %s", name, f.Reason)})
			default:
				return nil, inFile(f.File, fmt.Errorf("%s cannot run it: %s", name, f.Reason))
			}
			whyNot = f.Reason
		}
	}
	if !runsSome {
		return nil, fmt.Errorf("%s cannot run it: %s", name, whyNot)
	}
	return notes, nil
}

// isForOtherVendor reports whether all of a file's code is for another vendor's GPUs. Such a file stays whole.
func isForOtherVendor(targets []string, g gpu.GPU) bool {
	return len(targets) > 0 && !slices.ContainsFunc(targets, func(target string) bool { return gpu.VendorOf(target) == gpu.VendorOf(g.Target) })
}
