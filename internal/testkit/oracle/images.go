package oracle

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/testkit/toolchain"
)

const (
	fatbinMagic     = "\x50\xed\x55\xba"
	bundleMagic     = "__CLANG_OFFLOAD_BUNDLE__"
	compressedMagic = "CCOB"

	// markBase is MARK(0) of case.h, and markLimit the first number that is no mark.
	markBase  = 0x7a5000
	markLimit = 0x1000
)

var targetPattern = regexp.MustCompile(`sm_\d+[af]?|gfx\w+`)

// image is the code for one GPU.
type image struct {
	target  string
	file    *elf.File
	symbols []elf.Symbol
}

// containerSize returns the length of the fat binary or offload bundle that
// starts data, or 0 if none does.
func containerSize(data []byte) int {
	word := func(at int) int { return int(binary.LittleEndian.Uint64(data[at:])) }
	switch {
	case bytes.HasPrefix(data, []byte(fatbinMagic)):
		return 16 + word(8)
	case bytes.HasPrefix(data, []byte(compressedMagic+"\x02")):
		return int(binary.LittleEndian.Uint32(data[8:]))
	case bytes.HasPrefix(data, []byte(compressedMagic+"\x03")):
		return word(8)
	case bytes.HasPrefix(data, []byte(bundleMagic)):
		size, at := 0, len(bundleMagic)+8
		for range word(len(bundleMagic)) {
			size = max(size, word(at)+word(at+8))
			at += 24 + word(at+16)
		}
		return size
	}
	return 0
}

// unpack returns the images of the container that starts data, sorted by target.
func unpack(env toolchain.Env, data []byte) ([]image, error) {
	size := containerSize(data)
	if size == 0 || size > len(data) {
		return nil, fmt.Errorf("no GPU code starts with %q", data[:min(len(data), 8)])
	}
	dir, err := os.MkdirTemp("", "oracle")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "code.fatbin"), data[:size], 0o600); err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte(fatbinMagic)) {
		_, err = env.Output(dir, "cuobjdump", "-xelf", "all", "code.fatbin")
	} else {
		err = unbundle(env, dir, "code.fatbin")
	}
	if err != nil {
		return nil, err
	}
	return readImages(dir)
}

func unbundle(env toolchain.Env, dir, file string) error {
	args := []string{"--type=o", "--input=" + file}
	list, err := env.Output(dir, "clang-offload-bundler", append(args, "--list")...)
	if err != nil {
		return err
	}
	ids := slices.DeleteFunc(strings.Fields(list), func(id string) bool { return strings.HasPrefix(id, "host") })
	args = append(args, "--unbundle", "--targets="+strings.Join(ids, ","))
	for _, id := range ids {
		args = append(args, "--output="+id)
	}
	_, err = env.Output(dir, "clang-offload-bundler", args...)
	return err
}

// readImages reads the files in dir that are named after a GPU.
func readImages(dir string) ([]image, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var images []image
	for _, entry := range entries {
		img := image{target: targetPattern.FindString(entry.Name())}
		if img.target == "" {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		// Some cubins keep the toolkit's version in e_version, which debug/elf refuses.
		binary.LittleEndian.PutUint32(data[20:], uint32(elf.EV_CURRENT))
		if img.file, err = elf.NewFile(bytes.NewReader(data)); err == nil {
			img.symbols, err = img.file.Symbols()
		}
		if err != nil {
			return nil, fmt.Errorf("image for %s: %w", img.target, err)
		}
		images = append(images, img)
	}
	slices.SortStableFunc(images, func(a, b image) int { return strings.Compare(a.target, b.target) })
	return images, nil
}

// defined finds the symbol that the runtime would.
func (img image) defined(name string, kind elf.SymType) (elf.Symbol, bool) {
	for _, s := range img.symbols {
		if s.Name == name && elf.ST_TYPE(s.Info) == kind && s.Section != elf.SHN_UNDEF {
			return s, true
		}
	}
	return elf.Symbol{}, false
}

// marks returns the sorted numbers of the MARKs in a function. Both vendors'
// instruction sets keep a 32-bit constant in an aligned word of its own.
func (img image) marks(function elf.Symbol) ([]int, error) {
	section := img.file.Sections[function.Section]
	code := make([]byte, function.Size)
	if _, err := section.ReadAt(code, int64(function.Value-section.Addr)); err != nil {
		return nil, fmt.Errorf("code of %s on %s: %w", function.Name, img.target, err)
	}
	var marks []int
	for ; len(code) >= 4; code = code[4:] {
		if n := binary.LittleEndian.Uint32(code) - markBase; n < markLimit {
			marks = append(marks, int(n))
		}
	}
	slices.Sort(marks)
	return slices.Compact(marks), nil
}
