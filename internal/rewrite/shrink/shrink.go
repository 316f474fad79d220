// Package shrink writes a smaller copy of a finished binary, archive, wheel or folder, and says what each choice would save.
//
// Package repack makes each container of GPU code smaller, hostelf writes the file around
// them, and proof checks that. The output gets its name only when all of it has passed.
package shrink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/rewrite/repack"
)

// ROCmForBundles is the first release whose HIP runtime reads the compressed bundles that Compress writes.
const ROCmForBundles = "6.2"

// Options say what to do. At least one of GPUs and Compress must be set.
type Options struct {
	// GPUs are those whose code stays. With none, all code does.
	GPUs     []gpu.GPU
	Compress bool
	// OutputMayBeInput is set if the output's name may have been meant as an input. A file of that name is then replaced only by the same bytes.
	OutputMayBeInput bool
	// Progress, if set, is called from any goroutine with the bytes of a file's GPU code that are done.
	Progress func(file string, done, total uint64)
}

// Report says what was done.
type Report struct {
	// Output is the path that was written, and Before and After the bytes of all files.
	Output        string
	Before, After uint64
	// Files lists those that changed, with the members of archives and wheels, by name.
	Files []Change
	Notes []Note
	repack.Needs
}

// Change is the length of one file before and after.
type Change struct {
	File          string
	Before, After uint64
}

// Note says what was left as it is in a file, or does not work.
type Note struct{ File, Message string }

type shrinker struct {
	Options
	devices []string
	packer  *repack.Packer
	// hasMembersForOthers is set if the input has a static library with objects that a named GPU neither runs nor needs.
	hasMembersForOthers bool

	mutex  sync.Mutex
	report Report
	// hasCode is set once GPU code of a kind that can be shrunk has been met.
	hasCode bool
	// ptx has what was met for each GPU that was named with its PTX, by target.
	ptx map[string]ptxFound
}

// Run writes the output. If it fails, or the context ends, nothing is written. The input is never changed.
func Run(ctx context.Context, input, output string, options Options) (*Report, error) {
	if len(options.GPUs) == 0 && !options.Compress {
		return nil, errors.New("there is nothing to do: name the GPUs to keep, or ask for compression")
	}
	s := &shrinker{Options: options, devices: devicesOf(options.GPUs)}
	s.packer = repack.New(s.devices, options.Compress)
	info, err := os.Stat(input)
	if err != nil {
		return nil, inFile(input, err)
	}
	s.report.Output, err = outputPath(input, info, output)
	if err != nil {
		return nil, err
	}
	// If -o named a folder, the file inside it cannot have been meant as an input.
	s.OutputMayBeInput = s.OutputMayBeInput && s.report.Output == output
	if info.IsDir() {
		err = s.folder(ctx, input, s.report.Output)
	} else {
		err = s.single(ctx, input, info, s.report.Output)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	s.noteMissingPTX(input)
	if s.report.After > s.report.Before {
		s.note(input, "the output is larger, since too little GPU code was dropped to make up for packing it anew; keep the original")
	}
	slices.SortFunc(s.report.Files, func(a, b Change) int { return strings.Compare(a.File, b.File) })
	slices.SortFunc(s.report.Notes, func(a, b Note) int {
		return cmp.Or(strings.Compare(a.File, b.File), strings.Compare(a.Message, b.Message))
	})
	return &s.report, nil
}

// devicesOf returns the devices for gpu.MayChoose.
func devicesOf(gpus []gpu.GPU) (devices []string) {
	for _, g := range gpus {
		devices = append(devices, g.Target)
		if g.PTX {
			devices = append(devices, g.PTXTarget())
		}
	}
	return devices
}

// single shrinks an input that is one file.
func (s *shrinker) single(ctx context.Context, input string, info os.FileInfo, output string) error {
	return inFile(input, blob.Use(input, func(data []byte) error {
		if err := refusal(data); err != nil {
			return err
		}
		if err := s.checkGPUs(input); err != nil {
			return err
		}
		write, err := s.prepare(ctx, input, data)
		if err != nil {
			return err
		}
		return publish(ctx, output, func(partial string) error {
			if err := s.create(partial, info, write); err != nil {
				return err
			}
			if err := s.requireCode(); err != nil || !s.OutputMayBeInput {
				return err
			}
			return checkNothingLost(output, partial)
		})
	}))
}

func (s *shrinker) requireCode() error {
	switch {
	case s.hasCode:
		return nil
	case len(s.report.Notes) > 0:
		first := slices.MinFunc(s.report.Notes, func(a, b Note) int { return strings.Compare(a.File, b.File) })
		return fmt.Errorf("it has no CUDA or HIP code that can be shrunk (%s: %s)", first.File, first.Message)
	}
	return errors.New("it has no CUDA or HIP code to shrink")
}

// record changes the report, from any goroutine.
func (s *shrinker) record(change func(r *Report)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change(&s.report)
}

func (s *shrinker) note(file, format string, args ...any) {
	s.record(func(r *Report) { r.Notes = append(r.Notes, Note{file, fmt.Sprintf(format, args...)}) })
}

// fileError names the file that an error is about: an input, a member of one, or the output.
type fileError struct {
	file string
	err  error
}

func (e *fileError) Error() string { return e.file + ": " + e.err.Error() }

func (e *fileError) Unwrap() error { return e.err }

// inFile names a file in an error, unless that names one already.
func inFile(file string, err error) error {
	if named, ok := errors.AsType[*fileError](err); ok {
		return named
	}
	if err == nil {
		return nil
	}
	return &fileError{file, blob.WithoutPath(err)}
}
