// Package cmdline reads an nvcc command line as nvcc does, and splits it into one compile for each source and a link.
// It runs nothing, and never quotes a word anew: what stands in an options file or in the environment stays there.
package cmdline

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The variables whose words nvcc puts before and after those of its command line.
const (
	PrependVariable = "NVCC_PREPEND_FLAGS"
	AppendVariable  = "NVCC_APPEND_FLAGS"
)

// Stdin is the input that stands for standard input.
const Stdin = "-"

// SpecialCharacters cannot be in a flag for the host compiler: nvcc splits it at commas, and gives it to a shell.
const SpecialCharacters = " \t\n,=\"'\\$`&|;<>()*?[]#~"

// maxOptionsFiles ends a cycle among options files.
const maxOptionsFiles = 100

// Command is all that nvcc is told.
type Command struct {
	options []option
	// anyInputs is set under -x, where a file of any name can be an input.
	anyInputs bool
	// OptionsFiles are the paths that --options-file names, at any depth.
	OptionsFiles []string
}

// Parse reads the words after the compiler's name, the options files that they name, and the environment.
func Parse(words []string, getenv func(string) string) Command {
	c := parseAll(words, getenv, false)
	if c.Has("-x") && len(c.Unknown()) > 0 {
		return parseAll(words, getenv, true)
	}
	return c
}

func parseAll(words []string, getenv func(string) string, anyInputs bool) Command {
	c := Command{anyInputs: anyInputs}
	c.add(c.indirect(getenv(PrependVariable)))
	c.add(c.parse(words))
	c.add(c.indirect(getenv(AppendVariable)))
	return c
}

func (c *Command) indirect(text string) []option {
	options := c.parse(splitWords(text))
	for i := range options {
		options[i].words = nil
	}
	return options
}

func (c *Command) add(options []option) {
	for _, o := range options {
		c.options = append(c.options, o)
		if o.flag != "-optf" {
			continue
		}
		for path := range strings.SplitSeq(o.value, ",") {
			if len(c.OptionsFiles) >= maxOptionsFiles {
				break
			}
			c.OptionsFiles = append(c.OptionsFiles, path)
			// A pipe can be read only once. nvcc itself reports a file that cannot be read.
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				text, _ := os.ReadFile(path)
				c.add(c.indirect(string(text)))
			}
		}
	}
}

// Values returns the values of a flag, given by its short name.
func (c Command) Values(flag string) []string {
	var values []string
	for _, o := range c.options {
		if o.flag == flag {
			values = append(values, o.value)
		}
	}
	return values
}

// Value returns the last value of a flag, or "".
func (c Command) Value(flag string) string {
	values := append([]string{""}, c.Values(flag)...)
	return values[len(values)-1]
}

// Has reports whether one of the flags, given by their short names, is there.
func (c Command) Has(flags ...string) bool {
	return slices.ContainsFunc(c.options, func(o option) bool { return slices.Contains(flags, o.flag) })
}

// Unknown returns the options that are not nvcc's, or are newer than this package.
func (c Command) Unknown() []string {
	var flags []string
	for _, o := range c.options {
		if o.unknown {
			flags = append(flags, o.flag)
		}
	}
	return flags
}

// Inputs returns the files to compile or link.
func (c Command) Inputs() []string { return c.Values("") }

// WithInput returns the words of the command line with a path in place of an input.
func (c Command) WithInput(input, path string) []string {
	var words []string
	for _, o := range c.options {
		if o.flag == "" && o.value == input && o.words != nil {
			o.words = []string{path}
		}
		words = append(words, o.words...)
	}
	return words
}

// Without returns the words of a command line without a flag, given by its short name, and its value.
func Without(words []string, flag string) []string {
	var kept []string
	for _, o := range new(Command).parse(words) {
		if o.flag != flag {
			kept = append(kept, o.words...)
		}
	}
	return kept
}

// IsCUDA reports whether nvcc compiles an input as CUDA.
func (c Command) IsCUDA(input string) bool {
	return cmp.Or(c.Value("-x"), strings.TrimPrefix(filepath.Ext(input), ".")) == "cu"
}

// MakesCode reports whether the command may compile for a GPU.
func (c Command) MakesCode() bool {
	return !c.Has("-E", "-M", "-MM", "-dryrun", "-clean", "-V", "-h", "-code-ls", "-arch-ls", "-fdevice-syntax-only")
}

// deviceOnlyFlags ask for GPU code alone. Each is also the extension of its output, but for the hyphens.
var deviceOnlyFlags = []string{"-ptx", "-cubin", "-fatbin", "-ltoir", "-optix-ir", "-tilebc", "-tilecubin", "-tilefatbin"}

// DeviceOnly reports whether the outputs have no host code.
func (c Command) DeviceOnly() bool { return c.Has(deviceOnlyFlags...) }

// Links reports whether the command goes further than one output for each input.
func (c Command) Links() bool { return !c.Has("-c", "-dc", "-dw", "-cuda") && !c.DeviceOnly() }

// Keeps reports whether the user wants the intermediate files.
func (c Command) Keeps() bool { return c.Has("-keep", "-save-temps") }

// Output returns where a command that does not link writes what it makes of an input.
func (c Command) Output(input string) string {
	extension := ".o"
	if c.Has("-cuda") {
		extension = filepath.Ext(input) + ".cpp.ii"
	}
	for _, flag := range deviceOnlyFlags {
		if c.Has(flag) {
			extension = "." + strings.ReplaceAll(flag, "-", "")
		}
	}
	return c.inOutputFolder(cmp.Or(c.Value("-o"), withExtension(filepath.Base(input), extension)))
}

// DependencyTarget returns the target of an input's rule in a dependency file.
func (c Command) DependencyTarget(input string) string {
	if c.Has("-MT") {
		return c.inOutputFolder(c.Value("-MT"))
	}
	return c.Output(input)
}

func (c Command) inOutputFolder(path string) string {
	if folder := c.Value("-odir"); folder != "" && !filepath.IsAbs(path) {
		return strings.TrimSuffix(folder, "/") + "/" + path
	}
	return path
}

func withExtension(path, extension string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}
