package verify

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/mangle"
)

// comparison gathers the differences between two outputs.
type comparison struct {
	temp                 *action.Temp
	repaired             bool
	gpuCodeVaries        bool
	differences, leftOut []string
}

// part is the host's object, or the image for one GPU.
type part struct {
	name string
	kind format.Kind
	data []byte
}

func (c *comparison) outputs(got, plain []byte) {
	ours, err := c.partsOf(got)
	theirs, plainErr := c.partsOf(plain)
	if err = cmp.Or(err, plainErr); err != nil {
		c.leftOut = append(c.leftOut, "the object, which cannot be read: "+err.Error())
		return
	}
	if !slices.EqualFunc(ours, theirs, func(a, b part) bool { return a.name == b.name }) {
		c.differences = append(c.differences, "the object holds code for other targets")
		return
	}
	for i, ours := range ours {
		switch theirs := theirs[i]; {
		case bytes.Equal(ours.data, theirs.data):
		case c.gpuCodeVaries && ours.kind != "":
			c.leftOut = append(c.leftOut, ours.name+", which under -G differs in each run because of texture or surface references")
		case elffile.Is(ours.data) && elffile.Is(theirs.data):
			c.elf(ours, theirs)
		case !utf8.Valid(ours.data):
			c.leftOut = append(c.leftOut, ours.name+", which is not machine code yet")
		case c.repaired:
			c.leftOut = append(c.leftOut, ours.name+", which spells out the repaired names")
		case assemblyOf(ours.data) != assemblyOf(theirs.data):
			c.differences = append(c.differences, ours.name+" has other instructions")
		}
	}
}

func (c *comparison) partsOf(output []byte) ([]part, error) {
	path, err := c.temp.Write(".o", output)
	if err != nil {
		return nil, err
	}
	var parts []part
	failures := gpufile.Walk([]string{path}, func(file *gpufile.File) (err error) {
		for _, fat := range file.FatBinaries {
			err = cmp.Or(err, fat.EachImage(func(image *device.Image, data []byte) error {
				parts = append(parts, part{"the " + string(image.Kind) + " for " + image.Target, image.Kind, bytes.Clone(data)})
				return nil
			}))
		}
		return err
	})
	// Assembly is no binary, and is compared as text.
	if len(failures) > 0 && !utf8.Valid(output) {
		return nil, failures[0].Err
	}
	// An output that is only GPU code has no host's.
	if len(parts) > 0 && (!elffile.Is(output) || bytes.Equal(parts[0].data, output)) {
		return parts, nil
	}
	return append(parts, part{name: "the host's code", data: output}), nil
}

// assemblyOf leaves out comments, the list of sources with their times, and PTX's debug information, which spells names in numbers.
func assemblyOf(text []byte) string {
	var code strings.Builder
	inDebugSection := false
	var declarations []string
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "//")
		line = strings.TrimSpace(line)
		if section, begins := strings.CutPrefix(line, ".section"); begins {
			inDebugSection = strings.HasPrefix(strings.TrimSpace(section), ".debug_")
		}
		// Clang 18 and 19 fill this array of relocatable code in another order in each run.
		if strings.Contains(line, llvmir.ExternalUses) {
			words := strings.FieldsFunc(withoutIDs(line), func(r rune) bool { return strings.ContainsRune("{}, ;", r) })
			slices.Sort(words)
			line = strings.Join(words, " ")
		}
		// The declarations of what it lists follow that order.
		last := len(declarations) - 1
		switch {
		case strings.HasPrefix(line, ".extern"):
			declarations = append(declarations, withoutIDs(line))
		case last >= 0 && !strings.HasSuffix(declarations[last], ";"):
			declarations[last] += withoutIDs(line)
		case !inDebugSection && !strings.HasPrefix(line, ".file"):
			code.WriteString(withoutIDs(line))
		}
		inDebugSection = inDebugSection && line != "}"
	}
	slices.Sort(declarations)
	return code.String() + strings.Join(declarations, "")
}

func (c *comparison) elf(got, plain part) {
	ours, err := factsOf(got.data)
	theirs, plainErr := factsOf(plain.data)
	if err = cmp.Or(err, plainErr); err != nil {
		c.leftOut = append(c.leftOut, got.name+", which cannot be read: "+err.Error())
		return
	}
	// Clang gives the variables that the host uses another order in each run, and twincc always the same. Code holds their offsets.
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	if got.kind != "" && !slices.Equal(ours.order, theirs.order) && slices.Equal(sorted(ours.order), sorted(theirs.order)) {
		c.leftOut = append(c.leftOut, "all but the sizes of the functions in "+got.name+", whose variables are in another order")
		c.lacks(got.name, ours.sizes, theirs.sizes, "has code of another size for")
		return
	}
	if slices.ContainsFunc(theirs.names, func(f fact) bool { return f.label == onlyLTOSymbol }) {
		c.leftOut = append(c.leftOut, got.name+" and the GPU code in it, which under -flto are in g++'s own form")
	}
	if !c.repaired {
		c.unrepaired(got.name, plain.data, ours, theirs)
		return
	}
	if got.kind == "" {
		c.repairedHost(got, plain, isInstrumentedByNVCC(plain.data, theirs, withFunctionIDs))
		return
	}
	// A variable that is built or exposed for the host moves the others, and its value is no longer folded into code.
	if ours.variables != theirs.variables {
		c.leftOut = append(c.leftOut, got.name+", whose variables were repaired")
		return
	}
	// Code holds the offsets of its data, which the strings and tables of an added instance move.
	// AMD's code holds the distances to its data, which even the length of a name can change.
	isMoved := !slices.Equal(ours.places, theirs.places) || got.kind == format.CodeObject && ours.end != theirs.end
	if list := lacking(ours.code, theirs.code); list != "" && isMoved {
		c.leftOut = append(c.leftOut, "all but the size of "+list+" in "+got.name+", whose data the repair has moved")
		c.lacks(got.name, ours.sizes, theirs.sizes, "has code of another size for")
		return
	}
	c.lacks(got.name, ours.code, theirs.code, "has other code for")
}

// onlyLTOSymbol marks an object in which g++ has put no machine code, and only its input for link-time optimization.
const onlyLTOSymbol = "__gnu_lto_slim"

// unrepaired compares two ELF files that should differ only in the unit id.
func (c *comparison) unrepaired(where string, plain []byte, ours, theirs facts) {
	c.code(where, ours.code, theirs.code, isInstrumentedByNVCC(plain, theirs, withFunctionIDs))
	c.lacks(where, ours.links, theirs.links, "refers to other symbols in")
	hasTemporaryNames := isInstrumentedByNVCC(plain, theirs, withFileNames)
	if hasTemporaryNames {
		ours.names, theirs.names = withoutCoverageRecords(ours.names), withoutCoverageRecords(theirs.names)
	}
	c.lacks(where, ours.names, theirs.names, "lacks the symbol")
	c.lacks(where, theirs.names, ours.names, "has the further symbol")
	switch {
	case bytes.Contains(plain, []byte("__omp_offloading_")):
		// OpenMP's tables hold the lengths of names, in which twincc replaces an inode.
	case hasTemporaryNames:
		c.instrumentedData(where, ours, theirs, "nvcc's temporary names or the time")
	case bytes.Contains(plain, []byte(profileRegistrar)):
		c.instrumentedData(where, ours, theirs, "a hash of the unit id")
	default:
		c.lacks(where, ours.data, theirs.data, "has other data in")
	}
}

// maxListed keeps the report on two quite different objects short.
const maxListed = 3

// lacks reports a difference if some of the wanted facts have no equal among the others.
func (c *comparison) lacks(where string, have, want []fact, what string) {
	if list := lacking(have, want); list != "" {
		c.differences = append(c.differences, where+" "+what+" "+list)
	}
}

// lacking lists the first few of the wanted facts that have no equal among the others, or returns "".
func lacking(have, want []fact) string {
	count := map[string]int{}
	for _, f := range have {
		count[f.content]++
	}
	var labels []string
	for _, f := range want {
		count[f.content]--
		if count[f.content] < 0 {
			labels = append(labels, mangle.Readable(f.label))
		}
	}
	if len(labels) > maxListed {
		labels = append(labels[:maxListed], fmt.Sprint(len(labels)-maxListed, " more"))
	}
	return strings.Join(labels, ", ")
}
