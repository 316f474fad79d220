package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/rewrite/shrink"
)

// printSavings ends the report of size. It says nothing where shrink has nothing to offer.
func printSavings(out io.Writer, s shrink.Savings, fileSize uint64) {
	if s.ByGPU == nil && s.Uncompressed+s.WeaklyCompressed == 0 {
		return
	}
	fmt.Fprintln(out)
	if s.ByGPU != nil {
		const layout = "%9s %6s  %s"
		printLine(out, "twincc shrink could save, of the %s in files with GPU code:", showBytes(fileSize))
		printLine(out, layout, "up to", "share", "choice")
		for _, saving := range s.ByGPU {
			printLine(out, layout, showBytes(saving.Size), showShare(saving.Size, fileSize), "--gpu "+saving.GPU)
		}
	}
	if s.Uncompressed > 0 {
		printLine(out, "%s of GPU code is stored uncompressed", showBytes(s.Uncompressed))
	}
	if s.WeaklyCompressed > 0 {
		printLine(out, "%s of GPU code has a weaker compression than zstd", showBytes(s.WeaklyCompressed))
	}
	printLine(out, "twincc shrink --dry-run PATH estimates what --compress would save")
}

func printAdvice(out io.Writer, a *shrink.Advice) {
	const layout = "%9s %6s  %15s %6s  %s"
	var inputs []string
	if a.Files > 0 {
		inputs = append(inputs, counted(a.Files, "file"))
	}
	if a.Wheels > 0 {
		inputs = append(inputs, counted(a.Wheels, "wheel"))
	}
	printLine(out, "twincc shrink would leave, of the %s in %s with GPU code:", showBytes(a.Size), strings.Join(inputs, " and "))
	printLine(out, layout, "size", "saves", "with --compress", "saves", "choice")
	for _, c := range a.Choices {
		choice := "all GPUs"
		if c.GPUs != nil {
			choice = "--gpu " + strings.Join(c.GPUs, ",")
		}
		printLine(out, layout, showBytes(c.Size), showShare(a.Size-c.Size, a.Size),
			"about "+showBytes(c.Compressed), showShare(a.Size-min(c.Compressed, a.Size), a.Size), choice)
	}
	if a.Wheels > 0 {
		printLine(out, "the sizes are those of the zipped wheel, and all are estimates")
	}
	if a.Fixed > 0 {
		printLine(out, "%s of GPU code would stay in place, since twincc cannot account for all that uses it", showBytes(a.Fixed))
	}
	if a.CompressesCUDA {
		printLine(out, "CUDA code from --compress needs %s or later", gpu.ZstdDriver)
	}
	if a.CompressesHIP {
		printLine(out, "HIP code from --compress needs ROCm %s or later", shrink.ROCmForBundles)
	}
}
