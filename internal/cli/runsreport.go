package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/runs"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/model/mangle"
)

// mostFailing is how many of a package's failing files a verdict names without --all.
const mostFailing = 5

type runsPrinter struct {
	*runs.Table
	out io.Writer
	// isAsked is set if the GPUs come from --gpu or --here. Failures are then explained in detail.
	isAsked, all bool
}

func (p runsPrinter) print() {
	if p.Machine != nil {
		p.printMachine()
	}
	if len(p.Rows) == 0 {
		if len(p.Unreadable) == 0 {
			printLine(p.out, "no GPU code found")
		}
		return
	}
	for _, pkg := range p.Packages {
		p.printPackage(pkg)
	}
	if p.Machine == nil || p.all {
		fmt.Fprintln(p.out)
		printRunsTable(p.out, p.Table)
	}
}

func (p runsPrinter) printMachine() {
	var parts []string
	for _, g := range p.Machine.GPUs {
		text := g.Target
		if g.Actual != "" {
			text = g.Actual + ", taken for " + g.Target
		}
		if g.Product != "" {
			text = g.Product + " (" + text + ")"
		}
		if g.Count > 1 {
			text = fmt.Sprintf("%d x %s", g.Count, text)
		}
		parts = append(parts, text)
	}
	if d := p.Machine.NVIDIADriver; d != nil {
		parts = append(parts, showDriver(d))
	}
	if p.Machine.AMDDriver != "" {
		parts = append(parts, "amdgpu driver "+p.Machine.AMDDriver)
	}
	printLine(p.out, "this machine: %s", strings.Join(append(parts, p.Machine.Settings...), ", "))
	for _, note := range p.Machine.Notes {
		printLine(p.out, "note: %s", note)
	}
	failing := 0
	for _, pkg := range p.Packages {
		if slices.ContainsFunc(pkg.Cells, func(c runs.Cell) bool { return c.Runs.Fails() }) {
			failing++
		}
	}
	if len(p.Packages) > 1 {
		printLine(p.out, "%d of %d packages with GPU code can run here", len(p.Packages)-failing, len(p.Packages))
	}
	fmt.Fprintln(p.out)
}

func showDriver(d *gpu.Installed) string {
	switch {
	case d.AtLeast:
		return "driver " + d.Version
	case strings.Contains(d.Version, d.Driver.CUDA()) || d.Version == "":
		return d.Driver.String()
	}
	return fmt.Sprintf("driver %s (CUDA %s)", d.Version, d.Driver.CUDA())
}

// printPackage prints one line for each group of GPUs with the same verdict, and the details below it.
func (p runsPrinter) printPackage(pkg runs.Package) {
	var verdicts []string
	cells := map[string][]runs.Cell{}
	for _, cell := range pkg.Cells {
		if verdict := verdictOf(cell); verdict != "" {
			if cells[verdict] == nil {
				verdicts = append(verdicts, verdict)
			}
			cells[verdict] = append(cells[verdict], cell)
		}
	}
	// What runs comes first.
	slices.SortStableFunc(verdicts, func(a, b string) int { return strings.Compare(b[:len("runs on")], a[:len("runs on")]) })
	title := pkg.Name
	if p.Driver != nil && (p.Machine == nil || p.Driver != p.Machine.NVIDIADriver) {
		title += ", with " + showDriver(p.Driver)
	}
	if verdicts == nil {
		printLine(p.out, "%s: is for other GPUs", title)
		return
	}
	printLine(p.out, "%s:", title)
	for _, verdict := range verdicts {
		printLine(p.out, "  %s", strings.Replace(verdict, "GPUS", titlesOf(cells[verdict]), 1))
		p.printDetails(pkg.Name, cells[verdict])
	}
}

// verdictOf returns the sentence for a cell, with the placeholder GPUS where the GPUs' names go.
func verdictOf(c runs.Cell) string {
	from := ""
	need := c.Need()
	drivers := gpu.DriversFrom(need.Driver, c.GPU)
	if need.IsForMajor {
		from = fmt.Sprintf(" with %s, since %s runs on any driver for CUDA %d", drivers, need.Cause, need.Driver/10)
	} else if need.Driver != 0 {
		from = fmt.Sprintf(" with %s, which %s needs", drivers, need.Cause)
	}
	switch c.Runs {
	case runs.Native:
		return "runs on GPUS" + from
	case runs.JIT:
		return "runs on GPUS" + from + "; " + showBytes(c.Compiles) + " must be compiled at start-up"
	case runs.Partly:
		return "only partly runs on GPUS"
	case runs.No:
		return "does not run on GPUS"
	case runs.Unknown:
		return "is not known to run on GPUS"
	}
	return ""
}

func titlesOf(cells []runs.Cell) string {
	var titles []string
	for _, cell := range cells {
		titles = append(titles, cell.Title())
	}
	return strings.Join(titles, ", ")
}

// printDetails prints each distinct detail once. One that applies to only some of the GPUs starts with their names.
func (p runsPrinter) printDetails(pkg string, cells []runs.Cell) {
	var lines []string
	holds := map[string][]runs.Cell{}
	for _, cell := range cells {
		for _, line := range p.detailsOf(pkg, cell) {
			if holds[line] == nil {
				lines = append(lines, line)
			}
			holds[line] = append(holds[line], cell)
		}
	}
	for _, line := range lines {
		if len(holds[line]) < len(cells) {
			line = titlesOf(holds[line]) + ": " + line
		}
		printLine(p.out, "    %s", line)
	}
}

func (p runsPrinter) detailsOf(pkg string, c runs.Cell) (lines []string) {
	for i, f := range c.Failing {
		if !p.isAsked && p.Driver == nil {
			break
		}
		if i == mostFailing && !p.all {
			lines = append(lines, fmt.Sprintf("and %s", counted(len(c.Failing)-i, "other file")))
			break
		}
		line := strings.TrimPrefix(f.File+": ", pkg+": ") + f.Reason
		if p.Machine != nil && len(f.Targets) > 0 {
			line += " (built for " + strings.Join(f.Targets, ", ") + ")"
		}
		lines = append(lines, line)
	}
	// Advice is for someone who wants to run the package, who has one GPU or uses --here. A list of GPUs suggests a packager.
	if c.Advice != "" && (p.Machine != nil || len(p.GPUs) == 1 || p.all) {
		lines = append(lines, "to fix: "+c.Advice)
	}
	if c.CompatDriver != "" {
		lines = append(lines, "relies on the image's own driver "+c.CompatDriver+" (cuda-compat), which NVIDIA's container runtime uses on this GPU")
	}
	if c.HasTileIR {
		lines = append(lines, "has Tile IR, whose kernels twincc does not read, so it cannot tell whether any are missing or hollow")
	}
	if c.ForOthers > 0 && p.isAsked {
		lines = append(lines, "keeps "+counted(c.ForOthers, "fat binary")+" for other GPUs, and presumably chooses among them at run time")
	}
	for i, file := range c.Specialized {
		if i == mostFailing && !p.all {
			lines = append(lines, "and "+counted(len(c.Specialized)-i, "other such file"))
			break
		}
		lines = append(lines, file+" is only for GPUs of other generations, and presumably is not loaded")
	}
	if len(c.ExtrasFor) > 0 {
		lines = append(lines, "also loads images by itself, which are only for "+strings.Join(c.ExtrasFor, ", ")+", and presumably runs without them")
	}
	lines = slices.Concat(lines, p.kernels("lacks", "kernel", c.Lacks), p.kernels("has", "hollow kernel", c.Hollow))
	if c.NeedsArmBuild {
		lines = append(lines, "that is for the GPU code alone: the host code is for x86-64, and a Tegra needs a build for AArch64")
	}
	return lines
}

func (p runsPrinter) kernels(verb, noun string, names []string) (lines []string) {
	switch {
	case len(names) == 0:
	case p.all:
		for _, name := range names {
			lines = append(lines, fmt.Sprintf("%s the %s %s", verb, noun, mangle.Readable(name)))
		}
	case len(names) == 1:
		lines = []string{fmt.Sprintf("%s 1 %s: %s", verb, noun, shortName(names[0]))}
	default:
		lines = []string{fmt.Sprintf("%s %s, such as %s", verb, counted(len(names), noun), shortName(names[0]))}
	}
	return lines
}

// shortName drops the template arguments of a name that is too long, since their end does not tell which kernel it is.
func shortName(mangled string) string {
	name := mangle.Declared(mangled)
	if template, isInstance := mangle.Template(mangled); len(name) > nameWidth && isInstance {
		name = template + "<...>"
	}
	return clipStart(name, nameWidth)
}
