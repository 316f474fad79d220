package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/offload"
)

// hollowKind is the value of --kind that selects hollow kernels.
const hollowKind = "hollow"

type listCommand struct {
	input                 input
	targets               []string
	kind, name, sort      string
	largest, totals, json bool
	pattern               *regexp.Regexp
}

func newList() *cobra.Command {
	var c listCommand
	cmd := &cobra.Command{
		Use:   "ls PATH...",
		Short: "List the GPU code, kernels and variables in binaries",
		Long: `Lists each fat binary with its images, their kernels and variables, and totals by target.
Sizes are in bytes. A kernel's size is that of its code. Machine code also shows its
registers, stack, spills, and shared and constant memory.`,
		Example: `  twincc ls kernel.o
  twincc ls --totals foo.whl
  twincc ls --largest --target sm_90 --kind kernel libfoo.so | head
  twincc ls --sort registers --target sm_90 libfoo.so | head
  twincc ls --json --name 'gemm<float' libfoo.so`,
		Args: needs(1, math.MaxInt, "a file or directory"),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.Var(targetFilter(&c.targets), "target", "only the images for these `TARGETS`")
	flags.StringVar(&c.kind, "kind", "", "only this `KIND`: kernel, variable, or hollow for the kernels whose body is compiled out")
	flags.StringVar(&c.name, "name", "", "only names that match `REGEXP`, mangled or demangled")
	flags.BoolVar(&c.largest, "largest", false, "one list of kernels and variables, largest first")
	flags.StringVar(&c.sort, "sort", "", "one table of kernels, with the most of `KEY` first: "+strings.Join(measureNames(), ", "))
	flags.BoolVar(&c.totals, "totals", false, "only the totals by target")
	flags.BoolVar(&c.json, "json", false, "print JSON, which also has the registrations")
	c.input.addFlags(cmd)
	return cmd
}

func (c *listCommand) run(cmd *cobra.Command, paths []string) (err error) {
	if !slices.Contains([]string{"", string(entity.Kernel), string(entity.Variable), hollowKind}, c.kind) {
		return fmt.Errorf("--kind is kernel or variable, or hollow for hollow kernels, not %q", c.kind)
	}
	if c.largest && c.totals {
		return errors.New("choose one of --largest and --totals")
	}
	c.sort = measureName(c.sort)
	if c.sort != "" && (c.largest || c.totals || c.kind == string(entity.Variable)) {
		return errors.New("--sort lists kernels, and does not go with --largest, --totals or --kind variable")
	}
	if c.sort != "" && !slices.Contains(measureNames(), c.sort) {
		return fmt.Errorf("--sort is one of %s, not %q", strings.Join(measureNames(), ", "), c.sort)
	}
	c.pattern, err = regexp.Compile(c.name)
	if err != nil {
		return fmt.Errorf("--name: %w", err)
	}
	input, done := c.input.start(cmd)
	files, unreadable := publicInput(input).List(paths...)
	done()
	if c.targets != nil && unreadable == nil && !c.selectsAny(files) {
		return noImageFor(c.targets)
	}
	result := listing{Version: finding.SchemaVersion, Files: c.filter(files)}
	result.Totals = totalsOf(result.Files)
	if c.largest {
		result.Symbols = largestFirst(result.Files)
	}
	if c.sort != "" {
		result.Symbols = kernelsBy(c.sort, result.Files)
	}
	if result.Symbols != nil || c.totals {
		result.Files = nil
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	switch {
	case c.json:
		err = finding.WriteJSON(out, result)
	case len(files) == 0 && unreadable == nil:
		fmt.Fprintln(out, "no GPU code found")
	case len(result.Files)+len(result.Totals) == 0 && (c.name != "" || c.kind != "") && unreadable == nil:
		fmt.Fprintln(out, "nothing matches")
	case c.sort != "":
		printKernelTable(out, result.Symbols, len(files) > 1)
	default:
		result.print(out, len(files) > 1)
	}
	err = errors.Join(err, out.Flush())
	if err != nil {
		return err
	}
	return failOnFiles(cmd, unreadable)
}

func (c *listCommand) selectsAny(files []offload.File) (found bool) {
	eachImage(files, func(_ string, _ int, image offload.Image) { found = found || gpu.Selects(c.targets, image.Target) })
	return found
}

func (c *listCommand) wants(kind, name, demangled string) bool {
	return (c.kind == "" || c.kind == kind) && (c.name == "" || c.pattern.MatchString(name) || c.pattern.MatchString(demangled))
}

// filter also drops the images, fat binaries and files that a filter has emptied.
func (c *listCommand) filter(files []offload.File) []offload.File {
	bySymbol := c.kind != "" || c.name != ""
	kept := []offload.File{}
	for _, f := range files {
		for i := range f.FatBinaries {
			b := &f.FatBinaries[i]
			for j, image := range b.Images {
				b.Images[j].Symbols = slices.DeleteFunc(image.Symbols, func(s offload.Symbol) bool {
					if c.kind == hollowKind && s.Hollow != "" {
						s.Kind = hollowKind
					}
					return !c.wants(s.Kind, s.Name, s.Demangled)
				})
			}
			b.Registrations = slices.DeleteFunc(b.Registrations, func(r offload.Registration) bool { return !c.wants(r.Kind, r.Name, r.Demangled) })
			b.Images = slices.DeleteFunc(b.Images, func(image offload.Image) bool {
				return !gpu.Selects(c.targets, image.Target) || (bySymbol && len(image.Symbols) == 0)
			})
		}
		f.FatBinaries = slices.DeleteFunc(f.FatBinaries, func(b offload.FatBinary) bool {
			return len(b.Images) == 0 && (len(c.targets) > 0 || (bySymbol && len(b.Registrations) == 0))
		})
		if len(f.FatBinaries) > 0 {
			kept = append(kept, f)
		}
	}
	return kept
}

func eachImage(files []offload.File, visit func(file string, number int, image offload.Image)) {
	for _, f := range files {
		for _, b := range f.FatBinaries {
			for _, image := range b.Images {
				visit(f.Name, b.Number, image)
			}
		}
	}
}

func largestFirst(files []offload.File) []placedSymbol {
	symbols := []placedSymbol{}
	eachImage(files, func(file string, number int, image offload.Image) {
		for _, s := range image.Symbols {
			symbols = append(symbols, placedSymbol{file, number, image.Target, s})
		}
	})
	slices.SortStableFunc(symbols, func(a, b placedSymbol) int { return cmp.Compare(b.Size, a.Size) })
	return symbols
}

func totalsOf(files []offload.File) []targetTotal {
	totals, index := []targetTotal{}, map[string]int{}
	eachImage(files, func(_ string, _ int, image offload.Image) {
		if _, ok := index[image.Target]; !ok {
			index[image.Target], totals = len(totals), append(totals, targetTotal{Target: image.Target})
		}
		t := &totals[index[image.Target]]
		t.Images, t.Size, t.StoredSize = t.Images+1, t.Size+image.Size, t.StoredSize+image.StoredSize
		for _, s := range image.Symbols {
			if s.Hollow != "" {
				t.Hollow++
			}
			if s.Kind == string(entity.Kernel) {
				t.Kernels, t.CodeSize = t.Kernels+1, t.CodeSize+s.Size
			} else {
				t.Variables++
			}
		}
	})
	slices.SortFunc(totals, func(a, b targetTotal) int { return gpu.Compare(a.Target, b.Target) })
	return totals
}
