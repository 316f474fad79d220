package shrink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/twincc/twincc/internal/format/ar"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/format/pieces"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/rewrite/hostelf"
	"github.com/twincc/twincc/internal/rewrite/proof"
	"github.com/twincc/twincc/internal/rewrite/repack"
)

// rewritten is a file's new content, which may hold views of the old.
type rewritten struct {
	content pieces.List
	// prove checks the bytes as they were written.
	prove func(written []byte) error
}

// binary shrinks an ELF file or an archive. It returns nil for one that stays as it is, and for any other file.
func (s *shrinker) binary(ctx context.Context, name string, data []byte) (r *rewritten, err error) {
	switch why := whyUnsupported(data); {
	case why != "":
		s.noteUnsupported(name, data, why)
	case ar.Is(data):
		r, err = s.archive(ctx, name, data)
	case elffile.Is(data):
		r, err = s.elf(ctx, name, data)
	}
	return r, inFile(name, err)
}

func (s *shrinker) noteUnsupported(name string, data []byte, why string) {
	if hintsAtGPUCode(data) {
		s.note(name, "it stays as it is, because %s", why)
	}
}

// unreadable is for a file that could not be parsed, and notes one of a kind that is not supported.
func (s *shrinker) unreadable(name string, data []byte, err error) error {
	if unsupported, ok := errors.AsType[*hostelf.UnsupportedError](err); ok {
		s.noteUnsupported(name, data, unsupported.Why)
	}
	return unlessCopied(data, err)
}

// unlessCopied takes the error of a file that could not be parsed, and drops it if the file can be copied instead.
// Folders and wheels hold damaged files as test data.
func unlessCopied(data []byte, err error) error {
	if _, isUnsupported := errors.AsType[*hostelf.UnsupportedError](err); isUnsupported || !hintsAtGPUCode(data) {
		return nil
	}
	return err
}

func (s *shrinker) elf(ctx context.Context, name string, data []byte) (*rewritten, error) {
	f, err := hostelf.Open(data)
	if err != nil {
		return nil, s.unreadable(name, data, err)
	}
	s.noteOtherCode(name, f)
	containers := f.Containers()
	s.noteFixed(name, containers)
	s.recordPTX(name, containers)
	if err := s.repackAll(ctx, name, containers, blob.NewBudget(len(data))); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(containers, func(c *hostelf.Container) bool { return c.Content != nil }) {
		return nil, nil
	}
	f.Origin, err = s.originOf(f, containers)
	if err != nil {
		return nil, err
	}
	content, notCut, err := f.Rewrite()
	if err != nil {
		return nil, err
	}
	if notCut != "" {
		s.note(name, "the freed space is filled with zeros and not cut out, because %s", notCut)
	} else if f.MisleadsElfutils() {
		s.note(name, "elfutils, unlike gdb, will take wrong names from its separate debug file; shrink first, and split that file off afterwards")
	}
	s.noteGaps(name, containers)
	if f.HasCopyForLTO() {
		s.note(name, "it holds its whole GPU code once more for g++'s -flto, which a link uses unless it has -fno-lto; shrink the linked file")
	}
	s.record(func(r *Report) { r.Files = append(r.Files, Change{name, uint64(len(data)), content.Len()}) })
	return &rewritten{content, func(written []byte) error { return inFile(name, proof.Check(f, written, s.devices)) }}, nil
}

// noteOtherCode tells the user about GPU code outside the sections that are rewritten.
func (s *shrinker) noteOtherCode(name string, f *hostelf.File) {
	if f.HasOtherCode {
		s.note(name, "its code for OpenMP, SYCL or clang's device link stays as it is")
	} else if sections := f.SectionsWithEmbeddedCode(); len(sections) > 0 {
		s.note(name, "the fat binaries in %s stay as they are, because twincc cannot tell how the program uses them", strings.Join(sections, ", "))
	}
}

func (s *shrinker) noteOldLinker(name string) {
	s.note(name, "its relocatable code is not compressed, because the nvlink of CUDA %s and older cannot read zstd; shrink the linked file", gpu.LastWithoutZstd)
}

func (s *shrinker) noteOldGPU(name string) {
	s.note(name, "its code for Kepler or an old Jetson is not compressed, because no driver for those reads zstd")
}

func (s *shrinker) noteOldRuntime(name string) {
	s.note(name, "its HIP code is not compressed, because it is linked to the runtime of ROCm 5 or older, which cannot expand it")
}

// whyFixed says why a container cannot change, or is "".
func whyFixed(c *hostelf.Container) string {
	if c.Pinned == "" && !repack.IsUnderstood(c.Parts) {
		return "they hold an image of an unknown kind"
	}
	return c.Pinned
}

func (s *shrinker) noteFixed(name string, containers []*hostelf.Container) {
	counts, sizes := map[string]int{}, map[string]int{}
	for _, c := range containers {
		if why := whyFixed(c); why != "" {
			counts[why]++
			sizes[why] += len(c.Data)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(counts)) {
		s.note(name, "fat binaries are left in place, because %s (%d of %d, with %d bytes)", why, counts[why], len(containers), sizes[why])
	}
}

func (s *shrinker) noteGaps(name string, containers []*hostelf.Container) {
	var size uint64
	for _, c := range containers {
		if c.LeavesGap && c.Content != nil {
			size += uint64(len(c.Data)) - c.Content.Len()
		}
	}
	if size > 0 {
		s.note(name, "%d freed bytes are filled with zeros and not cut out, because a fat binary after them is left in place", size)
	}
}

// repackAll sets the new content of each container that can be made smaller.
func (s *shrinker) repackAll(ctx context.Context, name string, containers []*hostelf.Container, budget *blob.Budget) error {
	var total uint64
	for _, c := range containers {
		total += uint64(len(c.Data))
	}
	var done atomic.Uint64
	advance := func(bytes int64) {
		if s.Progress != nil {
			s.Progress(name, done.Add(uint64(bytes)), total)
		}
	}
	noteOldLinker := sync.OnceFunc(func() { s.noteOldLinker(name) })
	noteOldGPU := sync.OnceFunc(func() { s.noteOldGPU(name) })
	noteOldRuntime := sync.OnceFunc(func() { s.noteOldRuntime(name) })
	return each(ctx, len(containers), func(ctx context.Context, i int) (err error) {
		c, packer := containers[i], s.packer
		if c.IsRelocatable {
			packer = packer.ForLink(c.AwaitsLink)
		}
		if c.HasOldRuntime && s.Compress {
			packer = packer.WithoutCompression()
			noteOldRuntime()
		}
		var result repack.Result
		var own atomic.Int64
		if whyFixed(c) == "" {
			result, err = packer.Repack(ctx, c.Data, budget, func(bytes int) {
				own.Add(int64(bytes))
				advance(int64(bytes))
			})
		}
		if err != nil {
			return fmt.Errorf("fat binary %d: %w", i+1, err)
		}
		if result.OldLinker {
			noteOldLinker()
		}
		if result.OldGPU {
			noteOldGPU()
		}
		advance(int64(len(c.Data)) - own.Load())
		c.Content = result.Content
		s.record(func(r *Report) {
			r.Add(result.Needs)
			s.hasCode = true
		})
		return nil
	})
}

// each calls work for 0 to n-1, with as many at a time as keep all processors busy, and stops at the first error.
func each(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && inner.Err() == nil; i++ {
		group.Go(func() error { return blob.Guard(func() error { return work(inner, i) }) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
