package offload

import (
	"context"

	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/rewrite/shrink"
)

// ShrinkOptions say what Shrink does. At least one of GPUs and Compress must be set.
type ShrinkOptions struct {
	// GPUs, such as "sm_90", "H100" or "gfx942", are those whose code stays. With none, all code does.
	GPUs []string
	// Compress stores the code with zstd at its tightest, which may raise the oldest driver or runtime.
	Compress bool
	// Progress, if set, is called from any goroutine with the bytes of a file's GPU code that are done.
	Progress func(file string, done, total uint64)
}

// ShrinkReport is the outcome of Shrink.
type ShrinkReport struct {
	// Output is the path that was written, and Before and After are its bytes and the input's.
	Output        string
	Before, After uint64
	// Files lists the ELF files that changed. A member of an archive or a wheel follows its name in parentheses.
	Files []ShrunkFile
	// Notes say what was left as it is, and what a named GPU could not run before either.
	Notes []ShrinkNote
	// CUDA is the oldest version of NVIDIA's driver, such as "12.4", that loads the code which was compressed.
	// ROCm is the oldest HIP runtime for bundles that were not compressed before. Each is empty if there is no such code.
	CUDA, ROCm string
}

// ShrunkFile is the length of one file before and after.
type ShrunkFile struct {
	File          string
	Before, After uint64
}

// ShrinkNote is a remark on one file.
type ShrinkNote struct{ File, Message string }

// Shrink writes a smaller copy of an ELF library, program or object with CUDA or HIP code, or of an archive, a wheel
// or a folder. The input is never changed. Unlike the other functions it does all or nothing: the output gets its name
// only once it has been checked against the input, and with an error nothing is written.
func Shrink(ctx context.Context, input, output string, options ShrinkOptions) (*ShrinkReport, error) {
	gpus, err := gpu.Parse(options.GPUs...)
	if err != nil {
		return nil, err
	}
	r, err := shrink.Run(ctx, input, output, shrink.Options{GPUs: gpus, Compress: options.Compress, Progress: options.Progress})
	if err != nil {
		return nil, err
	}
	report := &ShrinkReport{Output: r.Output, Before: r.Before, After: r.After}
	for _, f := range r.Files {
		report.Files = append(report.Files, ShrunkFile(f))
	}
	for _, n := range r.Notes {
		report.Notes = append(report.Notes, ShrinkNote(n))
	}
	if r.Zstd {
		report.CUDA = max(r.DriverBefore, gpu.ZstdDriver).CUDA()
	}
	if r.NewlyBundles {
		report.ROCm = shrink.ROCmForBundles
	}
	return report, nil
}

// ShrinkChoice says what Shrink would leave of the ELF files that hold GPU code. For a wheel it estimates the size of the wheel.
type ShrinkChoice struct {
	// GPUs is empty for all of them.
	GPUs []string
	// Size is for these GPUs alone. Compressed, for Compress as well, is estimated from samples.
	Size, Compressed uint64
}

// ShrinkChoices writes nothing. Its first choice is that of all GPUs, whose Size is the present one.
// The given GPUs follow as one choice, if there are any, and then each GPU that the input has code for.
func ShrinkChoices(input string, gpus ...string) ([]ShrinkChoice, error) {
	parsed, err := gpu.Parse(gpus...)
	if err != nil {
		return nil, err
	}
	advice, _, err := shrink.Advise(input, parsed)
	if err != nil {
		return nil, err
	}
	var choices []ShrinkChoice
	for _, c := range advice.Choices {
		choices = append(choices, ShrinkChoice(c))
	}
	return choices, nil
}
