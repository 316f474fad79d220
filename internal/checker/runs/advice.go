package runs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/machine"
	"github.com/twincc/twincc/internal/checker/owner"
	"github.com/twincc/twincc/internal/model/gpu"
)

// adviser says what to install or set so that a package runs. The machine is nil without --here.
type adviser struct {
	*Package
	machine *machine.Machine
	*loader
}

// on returns the remedies for the GPU in one column, the easiest first.
func (a adviser) on(column int) string {
	cell := a.Cells[column]
	f, device := cell.failure, cell.GPU
	if f == nil {
		return ""
	}
	var remedies []string
	switch {
	case f.obstacle == gpu.Ignored:
		remedies = []string{"unset " + a.setting}
	case f.isMisled && !a.allRun(a.machine.GPUs[column].Actual):
		remedies = a.forAMD(column, nil)
		remedies[0] = "unset " + a.machine.GPUs[column].Override + ", and " + remedies[0]
	case f.obstacle == gpu.NewDriver:
		remedies = []string{"go back to " + gpu.LastDriver(device).String()}
	case f.obstacle == gpu.OldDriver:
		remedies = a.forOldDriver(cell, f.way)
	case gpu.VendorOf(device) == gpu.AMD:
		remedies = a.forAMD(column, f.targets)
	default:
		number := strings.TrimPrefix(device, "sm_")
		remedies = []string{
			a.install(device, "with code for "+device),
			fmt.Sprintf("rebuild it with TORCH_CUDA_ARCH_LIST=%s or CMAKE_CUDA_ARCHITECTURES=%s", gpu.Capability(device), number),
		}
	}
	if !slices.ContainsFunc(f.targets, func(target string) bool { return gpu.VendorOf(target) == gpu.VendorOf(device) }) && len(f.targets) > 0 {
		remedies = []string{fmt.Sprintf("install its build for %s GPUs; this one is for %s's", gpu.VendorOf(device), gpu.VendorOf(f.targets[0]))}
	}
	if cell.Runs == Partly && f.isSpecialized() {
		remedies = slices.Insert(remedies, 0, "nothing, if the package uses that code only on the GPUs that it is for")
	}
	if a.unhide != "" {
		remedies = slices.Insert(remedies, 0, a.unhide+", since this copy hides the environment's own")
	}
	return strings.Join(append(a.otherGPU(device), remedies...), "; or ")
}

// otherGPU suggests hiding a GPU from the program, if another of the machine runs the package.
func (a adviser) otherGPU(device string) []string {
	for i, cell := range a.Cells {
		if a.machine != nil && (cell.Runs == Native || cell.Runs == JIT) && gpu.VendorOf(cell.GPU) == gpu.VendorOf(device) && a.machine.GPUs[i].Only != "" {
			return []string{fmt.Sprintf("set %s to use only the %s", a.machine.GPUs[i].Only, cell.Title())}
		}
	}
	return nil
}

func (a adviser) forOldDriver(cell Cell, way gpu.Way) []string {
	device, need := cell.GPU, cell.need
	remedies := []string{"install " + gpu.DriversFrom(need.Driver, device)}
	if gpu.IsTegra(device) {
		remedies = []string{"install a JetPack with CUDA " + need.Driver.CUDA() + " or later"}
	}
	if gpu.FirstDriver(device) > a.Driver.Driver {
		return remedies
	}
	if cell.uncompressed <= a.Driver.Driver {
		return append(remedies, "use a build that is not compressed with zstd, such as the original of a shrunk file or one from nvcc --compress-mode=speed")
	}
	if way == gpu.Native {
		return append(remedies, a.install(device, ""))
	}
	// The driver cannot compile PTX from a toolkit that is newer than itself.
	return append(remedies, a.installFor("", gpu.FirstToolkit(device), gpu.Toolkit(a.Driver.Driver)))
}

// install recommends a build from the toolkits that support the GPU, and whose machine code the driver can load.
func (a adviser) install(device, what string) string {
	first, last := gpu.FirstToolkit(device), gpu.LastToolkit(device)
	if a.Driver == nil || a.Driver.AtLeast {
		return a.installFor(what, first, last)
	}
	if gpu.FirstDriver(device) > a.Driver.Driver {
		return fmt.Sprintf("install %s or later, and %s", gpu.FirstDriver(device), strings.TrimPrefix(a.installFor(what, first, last), "install "))
	}
	newest := a.Driver.Driver.NewestToolkit()
	return a.installFor(what, first, min(cmp.Or(last, newest), newest))
}

// installFor recommends a build for a range of toolkits. Either end may be 0 for no limit.
func (a adviser) installFor(what string, first, last gpu.Toolkit) string {
	var words string
	var pins []string
	switch {
	case first != 0 && first == last:
		words, pins = "CUDA "+first.String(), []string{"=" + first.String()}
	case first != 0 && last != 0:
		words, pins = fmt.Sprintf("CUDA %s to %s", first, last), []string{">=" + first.String(), "<=" + last.String()}
	case first != 0:
		words, pins = fmt.Sprintf("CUDA %s or later", first), []string{">=" + first.String()}
	case last != 0:
		words, pins = fmt.Sprintf("CUDA %s or earlier", last), []string{"<=" + last.String()}
	}
	text := "install a build"
	if a.Owner != nil {
		text += " of " + a.Owner.Name
	}
	if words != "" {
		text += " for " + words
	}
	text = strings.TrimSpace(text + " " + what)
	if a.Owner != nil && a.Owner.Installer == owner.Conda && pins != nil {
		text += fmt.Sprintf(" (conda's pin is cuda-version%s)", strings.Join(pins, ","))
	}
	return text
}

func (a adviser) forAMD(column int, targets []string) (remedies []string) {
	device := a.Cells[column].GPU
	if a.machine != nil && a.machine.GPUs[column].Actual != "" {
		device = a.machine.GPUs[column].Actual
		if a.allRun(device) {
			return []string{fmt.Sprintf("unset %s, since there is code for %s", a.machine.GPUs[column].Override, device)}
		}
	}
	processor, _, _ := strings.Cut(device, ":")
	for setting, other := range map[string]string{"1": strings.Replace(device, "xnack-", "xnack+", 1), "0": strings.Replace(device, "xnack+", "xnack-", 1)} {
		if other != device && a.allRun(other) {
			remedies = append(remedies, "set HSA_XNACK="+setting)
		}
	}
	remedies = append(remedies, a.installFor("with code for "+processor, 0, 0),
		fmt.Sprintf("rebuild it with PYTORCH_ROCM_ARCH=%s or CMAKE_HIP_ARCHITECTURES=%[1]s", processor))
	standIn := gpu.StandIn(processor, targets)
	if standIn == "" || standIn == processor {
		return remedies
	}
	override := machine.Override + "=" + gpu.GFXVersion(standIn)
	switch posing := gpu.PosingAs(device, standIn); {
	case a.allRun(posing):
		remedies = append(remedies, "try "+override+", which AMD does not support")
	case a.allRun(strings.Replace(posing, "xnack+", "xnack-", 1)):
		remedies = append(remedies, "try HSA_XNACK=0 with "+override+", which AMD does not support")
	}
	return remedies
}

// allRun reports whether each of the package's files for AMD has a target for the device, apart from those that it can do without.
func (a adviser) allRun(device string) bool {
	return !slices.ContainsFunc(a.rows, func(row Row) bool {
		isForAMD := slices.ContainsFunc(row.Targets, func(target string) bool { return gpu.VendorOf(target) == gpu.AMD })
		return isForAMD && !gpu.Runs(device, row.Targets...) && !a.hasFallbackFor(row)
	})
}

// Title names the cell's GPU as it was given, and adds the target if the name does not tell it from another GPU of the table.
func (c Cell) Title() string {
	if c.Product != "" && c.sharesProduct {
		return c.Product + " (" + c.GPU + ")"
	}
	if c.Product != "" {
		return c.Product
	}
	return c.GPU
}
