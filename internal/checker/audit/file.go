package audit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twincc/twincc/internal/checker/crossfile"
	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/model/program"
)

// fileCheck applies the rules that need only one file.
type fileCheck struct {
	*gpufile.File
	options Options
	// alone is set when there is no other file to compare with.
	alone bool

	outcomes   []outcome
	findings   []finding.Finding
	unverified []Unverified
	verified   int
	reader     *crossfile.Reader
	described  *program.File
	// selected counts the fat binaries that have an image for Options.Targets. hasCode is set if any fat binary has GPU code to
	// run.
	selected int
	hasCode  bool
}

func (c *fileCheck) run() (err error) {
	c.reader = crossfile.NewReader(c.File, crossfile.Scope{Alone: c.alone, HasInputs: c.options.HasInputs})
	c.Narrow(c.options.Targets)
	shadows := c.ShadowSizes()
	outcomes := make([]outcome, len(c.FatBinaries))
	c.outcomes = outcomes
	// Checking the host code is slow, so it runs while the images are read. Nothing else may use c.Host until it is done.
	var onHost []finding.Finding
	hostDone := make(chan error)
	go func() {
		hostDone <- blob.Guard(func() error {
			onHost = c.checkHost()
			return nil
		})
	}()
	err = c.Each(func(i int, b *gpufile.FatBinary) (err error) {
		outcomes[i], err = c.verifySelected(b, shadows)
		return err
	})
	if err := cmp.Or(err, <-hostDone); err != nil {
		return err
	}
	c.described, err = c.reader.File()
	if err != nil {
		return err
	}
	if c.options.HasInputs && c.Host != nil {
		c.markUnusedVariables(outcomes)
	}
	counts := map[gpufile.Reason]int{}
	if c.HostUnread != "" {
		counts[c.HostUnread] = c.Lost
	}
	for _, o := range outcomes {
		c.findings = append(c.findings, o.findings...)
		c.verified += o.verified
		c.hasCode = c.hasCode || o.sample != nil && slices.ContainsFunc(o.targets, mayBeForGPU)
		if c.selectsAny(o.targets) {
			c.selected++
		}
		for reason, n := range o.unverified {
			counts[reason] += n
		}
	}
	// Compilers register every kernel. If a registered fat binary has kernels and the file shows no registration at all, twincc
	// failed to find them.
	for i, o := range outcomes {
		hasKernels := c.FatBinaries[i].Role == gpufile.Registered && o.sample != nil && c.selectsAny(o.targets)
		if hasKernels && c.verified == 0 && len(counts) == 0 {
			counts[gpufile.NotRecovered] = 0
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		c.unverified = append(c.unverified, Unverified{File: c.Name, Reason: reason, Registrations: counts[reason]})
	}
	c.findings = append(c.findings, onHost...)
	return nil
}

func (c *fileCheck) checkHost() []finding.Finding {
	if c.Host == nil {
		return nil
	}
	return slices.Concat(checkFolded(c.File), checkUnregistered(c.File), checkStartup(c.File))
}

// mayBeForGPU is false for code for a CPU, and for vendors whose GPUs --require cannot name.
func mayBeForGPU(target string) bool { return gpu.VendorOf(target) != "" || gpu.IsVague(target) }

func (c *fileCheck) selectsAny(targets []string) bool {
	return slices.ContainsFunc(targets, func(target string) bool { return gpu.Selects(c.options.Targets, target) })
}

// verifySelected verifies the images that Options.Targets selects. The outcome still lists all targets, since Options.Require is
// judged by all.
func (c *fileCheck) verifySelected(b *gpufile.FatBinary, shadows map[uint64]uint64) (o outcome, err error) {
	// Embedded images have no registrations, so they need reading only if their targets matter.
	if b.Role == gpufile.Embedded && len(c.options.Require)+len(c.options.Targets) == 0 {
		return o, nil
	}
	var all []string
	if len(c.options.Targets) > 0 && b.Role != gpufile.LinkInput {
		labels, err := b.Labels()
		if err != nil {
			return o, err
		}
		all = gpufile.TargetsOf(labels)
	}
	if all != nil && !c.selectsAny(all) {
		return outcome{targets: all, sample: sampleOf(b, nil), names: namesIn(b, nil)}, nil
	}
	o, err = c.verify(b, shadows)
	if all != nil {
		o.targets = all
	}
	if len(c.options.Require) > 0 && len(o.findings) > 0 {
		o.markRequired(c.options.Require, c.LinkInputsOf(b))
	}
	return o, err
}
