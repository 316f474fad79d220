// Package dryrun reads the steps that nvcc prints under --dryrun. It places each by the files
// that join it to the others, so that it can follow a release with flags or steps that it has never met.
package dryrun

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Folder stands for the folder of the intermediate files. It need not exist.
const Folder = "/twincc-intermediate"

// Flags make nvcc print its steps, with the intermediate files in Folder.
const Flags = "--dryrun --keep --keep-dir " + Folder

const (
	stepPrefix       = "#$ "
	runStart         = stepPrefix + "_NVVM_BRANCH_="
	dependencyPrefix = "-- Filter Dependencies -- > "
)

// ErrNoCUDA is the error for steps among which none is a GPU's.
var ErrNoCUDA = errors.New("nvcc compiles nothing as CUDA")

// Plan is the compile of one source.
type Plan struct {
	// Env holds the variables that nvcc sets for its steps.
	Env map[string]string
	// Host is nil if the output is GPU code alone.
	Host    *Host
	Devices []*Device
	// Others are further steps between the devices' and the host's compile, such as those for Tile code, in nvcc's order.
	Others []Step
	// Bundle makes the fat binary. It is nil if there is none.
	Bundle Step
	// Source is the file to compile, and Output the last one that a step writes.
	Source, Output string
	// DependencyFile is empty if none is asked for.
	DependencyFile string

	// steps holds all of the above, as nvcc printed them.
	steps []Step
}

// Host is the steps for the CPU.
type Host struct {
	// Translate is cudafe++, which turns CUDA into C++.
	Preprocess, Translate, Compile Step
}

// Device is the steps for one virtual architecture.
type Device struct {
	// Compile is cicc. Assemble holds a ptxas for each real architecture.
	Preprocess, Compile Step
	Assemble            []Step
}

// Target names the device in messages: by its GPU if it has just one.
func (d *Device) Target() string {
	if len(d.Assemble) == 1 {
		return d.Assemble[0].Value("-arch")
	}
	return d.Compile.Value("-arch")
}

// Steps lists every step, in the order in which nvcc runs them one at a time. That depends on the release and the
// flags: with a dependency file all preprocessors run first, and nvcc 11.8 starts on the host after the GPUs.
func (p *Plan) Steps() []Step { return slices.Clone(p.steps) }

// Compare orders two of the plan's steps as Steps does.
func (p *Plan) Compare(a, b Step) int {
	index := func(step Step) int {
		return slices.IndexFunc(p.steps, func(s Step) bool { return s.Output() == step.Output() })
	}
	return index(a) - index(b)
}

// placed lists the steps that have a place in the plan, and nil for each place that lacks one.
func (p *Plan) placed() []Step {
	var steps []Step
	if p.Host != nil {
		steps = []Step{p.Host.Preprocess, p.Host.Translate}
	}
	for _, d := range p.Devices {
		steps = slices.Concat(steps, []Step{d.Preprocess, d.Compile}, d.Assemble)
	}
	steps = append(steps, p.Others...)
	if p.Bundle != nil {
		steps = append(steps, p.Bundle)
	}
	if p.Host != nil {
		steps = append(steps, p.Host.Compile)
	}
	return steps
}

// Messages returns what nvcc printed besides its steps.
func Messages(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		// twincc's own flags may override the user's.
		isOurs := slices.ContainsFunc([]string{"'keep", "'threads'", "'time'"}, func(name string) bool {
			return strings.Contains(line, "redefinition for option "+name)
		})
		if !strings.HasPrefix(line, stepPrefix) && !isOurs {
			b.WriteString(line)
		}
	}
	return b.String()
}

// Variable returns the value that nvcc gives a variable, or "".
func Variable(text, name string) string {
	_, rest, _ := strings.Cut(text, stepPrefix+name+"=")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// Parse reads what nvcc printed. A script may have run it a second time, for the dependency file alone, as Kokkos's does.
func Parse(text string) (*Plan, error) {
	if !strings.Contains(text, "cicc") {
		return nil, ErrNoCUDA
	}
	p := &Plan{Env: map[string]string{}}
	second := ""
	if start := strings.LastIndex(text, runStart); start > strings.Index(text, runStart) {
		text, second = text[:start], text[start:]
	}
	steps, err := p.read(text)
	if err != nil {
		return nil, err
	}
	again, err := p.read(second)
	if err != nil {
		return nil, err
	}
	for _, step := range again {
		isSame := func(s Step) bool { return slices.Equal(s.Set("-o", ""), step.Set("-o", "")) }
		if !step.Has("-E") || p.DependencyFile == "" || !slices.ContainsFunc(steps, isSame) {
			return nil, errors.New("a script runs nvcc more than once")
		}
	}
	if err := p.arrange(steps); err != nil {
		return nil, err
	}
	return p, nil
}

// read notes the variables and the dependency file, and returns the steps.
func (p *Plan) read(text string) ([]Step, error) {
	var steps []Step
	for line := range strings.Lines(text) {
		line, isStep := strings.CutPrefix(strings.TrimSuffix(line, "\n"), stepPrefix)
		name, value, isAssignment := strings.Cut(line, "=")
		switch {
		case !isStep:
		case isAssignment && syntax.ValidName(name):
			p.Env[name] = value
		case strings.HasPrefix(line, dependencyPrefix):
			p.DependencyFile = strings.TrimPrefix(line, dependencyPrefix)
		default:
			step, err := p.split(line)
			if err != nil {
				return nil, err
			}
			steps = append(steps, step)
		}
	}
	return steps, nil
}

// split reads a command as the shell would that nvcc gives it to. It runs nothing.
func (p *Plan) split(line string) (Step, error) {
	unknown := fmt.Errorf("nvcc has a step that is more than a program with arguments: %.80q", line)
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil, unknown
	}
	statement := file.Stmts[0]
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Assigns) > 0 || statement.Background || statement.Negated {
		return nil, unknown
	}
	for _, redirect := range statement.Redirs {
		// Under --threads nvcc collects each step's messages in files.
		target := line[redirect.Word.Pos().Offset():redirect.Word.End().Offset()]
		if !strings.HasSuffix(target, "_stdout") && !strings.HasSuffix(target, "_stderr") {
			return nil, unknown
		}
	}
	env := expand.FuncEnviron(func(name string) string {
		if value, isSet := p.Env[name]; isSet {
			return value
		}
		return os.Getenv(name)
	})
	words, err := expand.Fields(&expand.Config{Env: env}, call.Args...)
	if err != nil || len(words) == 0 {
		return nil, unknown
	}
	return words, nil
}

// arrange gives each step its place, by its tool and by the files that join it to the others.
func (p *Plan) arrange(steps []Step) error {
	p.steps = steps
	preprocessors := map[string]Step{}
	for _, step := range steps {
		if !p.place(step, preprocessors) {
			// What follows the host's compile would change the object behind twincc's back.
			if p.Host == nil || p.Host.Compile != nil || len(step.Intermediates()) == 0 {
				return fmt.Errorf("nvcc has a step that twincc does not know: %s on %s", filepath.Base(step[0]), filepath.Base(step.Input()))
			}
			p.Others = append(p.Others, step)
		}
		p.Output = cmp.Or(step.Output(), p.Output)
	}
	arranged := p.placed()
	if len(p.Devices) == 0 || len(arranged) != len(steps) || slices.ContainsFunc(arranged, func(s Step) bool { return s == nil }) ||
		p.Host != nil && (p.Bundle == nil || p.Registrar() < 0) {
		return errors.New("nvcc's steps are joined in a way that twincc does not know")
	}
	return nil
}

// place puts a step into the plan, and reports false if it is not one of those that every release has.
// preprocessors has the preprocessing steps so far, by their outputs.
func (p *Plan) place(step Step, preprocessors map[string]Step) bool {
	input := step.Input()
	feeder := slices.IndexFunc(p.Devices, func(d *Device) bool { return d.Compile.Output() == input })
	switch tool := step.Tool(); {
	case tool == Translator && p.Host == nil:
		p.Host = &Host{Preprocess: preprocessors[input], Translate: step}
	case tool == DeviceCompiler && preprocessors[input] != nil:
		p.Devices = append(p.Devices, &Device{Preprocess: preprocessors[input], Compile: step})
	case tool == Assembler && feeder >= 0:
		p.Devices[feeder].Assemble = append(p.Devices[feeder].Assemble, step)
	case tool == Bundler && p.Bundle == nil && p.isForKernels(step):
		p.Bundle = step
	case tool != HostCompiler:
		return false
	case p.Host != nil && p.Host.Compile == nil && input == p.Host.Translate.Output() && step.Has("-c"):
		p.Host.Compile = step
	case step.Has("-E") && IsIntermediate(step.Output()) && (p.Source == "" || p.Source == input):
		p.Source, preprocessors[step.Output()] = input, step
	default:
		return false
	}
	return true
}

// isForKernels reports whether a fat binary is the one that the stub file registers first. Tile code has a second.
func (p *Plan) isForKernels(bundle Step) bool {
	return p.Host == nil || len(p.Devices) > 0 && p.Devices[0].Compile.Value("--include_file_name") == filepath.Base(bundle.Value(EmbeddedFlag))
}

// Registrar returns the index of the device whose cicc writes the host's stubs and registrations.
func (p *Plan) Registrar() int {
	included := p.Host.Translate.Value(StubFlag)
	return slices.IndexFunc(p.Devices, func(d *Device) bool {
		return filepath.Base(d.Compile.Value(StubFlag)) == included && d.Compile.Has(DeviceTextFlag)
	})
}

// IsIntermediate reports whether a path is in Folder.
func IsIntermediate(path string) bool { return strings.HasPrefix(path, Folder+"/") }
