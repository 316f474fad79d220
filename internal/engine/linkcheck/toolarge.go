package linkcheck

import (
	"debug/elf"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/format/ar"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/gpu"
)

// reach is the distance that a 32-bit offset spans. Linkers put GPU code between the host's code and its data.
const reach = 1 << 31

// tooLarge explains a failed link whose inputs hold so much GPU code that offsets overflow.
// It goes by their sections, since each linker words that error differently, and none names the cause.
func (l *Link) tooLarge() []finding.Finding {
	paths, onDisk := l.staticInputs(), int64(0)
	for _, path := range paths {
		onDisk += sizeOf(path)
	}
	// The size of a thin archive, as Meson makes them, says nothing about its objects.
	if onDisk < reach/2 && !slices.ContainsFunc(paths, isThinArchive) {
		return nil
	}
	var loaded, code, relocatable uint64
	filewalk.Walk(paths, filewalk.Options{}, elffile.Is, func(file filewalk.File) error {
		f, err := elffile.Parse(file.Data)
		if err != nil {
			return err
		}
		for _, s := range f.Sections {
			if s.Flags&elf.SHF_ALLOC != 0 {
				loaded += uint64(len(s.Data))
			}
			if gpufile.HoldsFatBinaries(s.Name) {
				code += uint64(len(s.Data))
			}
			if s.Name == "__nv_relfatbin" {
				relocatable += uint64(len(s.Data))
			}
		}
		return nil
	})
	if loaded < reach || code < reach/2 {
		return nil
	}
	shrink := "twincc shrink --compress [--gpu GPUS] INPUT -o OUTPUT"
	if relocatable > code/2 {
		shrink = fmt.Sprintf("twincc shrink --gpu GPUS INPUT -o OUTPUT; this is relocatable code (-rdc), so --compress helps only if CUDA is newer than %s", gpu.LastWithoutZstd)
	}
	return []finding.Finding{finding.New(finding.LinkTooLarge, l.Output, "",
		fmt.Sprintf("the inputs hold %s of GPU code, and host code cannot reach across more than 2 GiB", humanize.IBytes(code)),
		"that is the cause if the linker says that a relocation is truncated, overflows or is out of range",
		"to link without compiling again, make the objects and archives smaller: "+shrink,
		"or build for fewer GPUs, or compress: --compress-mode=size under nvcc 12.8 or later, --offload-compress for HIP")}
}

func isThinArchive(path string) bool {
	const magicSize = 8
	return ar.IsThin([]byte(action.FileStart(path, magicSize)))
}
