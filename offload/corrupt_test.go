package offload_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/twincc/twincc/offload"
)

var le = binary.LittleEndian

func words(values ...uint64) (data []byte) {
	for _, v := range values {
		data = le.AppendUint64(data, v)
	}
	return data
}

func bundleOf(id string, image []byte) []byte {
	const header = 24 + 8 + 24
	return slices.Concat([]byte("__CLANG_OFFLOAD_BUNDLE__"), words(1, uint64(header+len(id)), uint64(len(image)), uint64(len(id))), []byte(id), image)
}

const zlibMethod, zstdMethod = 0, 1

func compressedBundle(method byte, size uint64, payload []byte) []byte {
	return slices.Concat([]byte{'C', 'C', 'O', 'B', 3, 0, method, 0}, words(uint64(32+len(payload)), size, 0), payload)
}

const flagLZ4, flagZstd = 0x2000, 0x8000

// fatbinOf holds one cubin for sm_80.
func fatbinOf(flags, size uint64, payload []byte) []byte {
	n := uint64(len(payload))
	return slices.Concat(words(0x0010_0001_BA55ED50, 64+n), words(64<<32|0x0101_0002, n, n, 80<<32, 0, flags, 0, size), payload)
}

// zeros is a zstd frame of run-length blocks, which states no size.
func zeros(size int) []byte {
	const block = 128 << 10
	frame := append([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, 0x38}, bytes.Repeat([]byte{2, 0, 0x10, 0}, size/block)...)
	frame[len(frame)-4] |= 1
	return frame
}

func deflated(t *testing.T, data []byte) []byte {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	if _, err := w.Write(data); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	return out.Bytes()
}

func patched(data []byte, at int, with []byte) []byte {
	data = slices.Clone(data)
	copy(data[at:], with)
	return data
}

func TestFalseSizesAndBombsAreRefused(t *testing.T) {
	object, plain := stored(t, "cuda.o"), bundleOf("hip-amdgcn-amd-amdhsa--gfx906", []byte("code"))
	fatbin := bytes.Index(object, []byte("\x50\xed\x55\xba"))
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	nested, zips := plain, object
	for range 5 {
		nested = compressedBundle(zstdMethod, uint64(len(nested)), encoder.EncodeAll(nested, nil))
		zips = zipOf(t, map[string][]byte{"z": zips})
	}
	wheel := zipOf(t, map[string][]byte{"k.o": object})
	directory := bytes.LastIndex(wheel, []byte("PK\x01\x02"))
	for _, c := range []struct {
		name, want string
		data       []byte
	}{
		{"empty", "the file is empty", nil},
		{"section count", "ELF section table: claims", patched(object, 60, []byte{0xff, 0xfe})},
		{"fatbin magic", "no known format", patched(object, fatbin, []byte("oops"))},
		{"fatbin size", "claims 1099511627776 bytes", patched(object, fatbin+8, words(1<<40))},
		{"entry size", "fatbin entry at 0x10: claims", patched(object, fatbin+24, words(1<<63))},
		{"lz4 size", "over the limit", patched(object, fatbin+16+0x38, words(1<<40))},
		{"lz4 ratio", "over the limit", fatbinOf(flagLZ4, 100<<20, make([]byte, 64))},
		{"zstd bomb", "over the limit", fatbinOf(flagZstd, 8<<30, zeros(8<<30))},
		{"zstd bomb with a small claim", "corrupt compressed data", fatbinOf(flagZstd, 4096, zeros(8<<30))},
		{"zstd bomb within the limit", "more than the 41943040 bytes claimed", fatbinOf(flagZstd, 40<<20, zeros(8<<30))},
		{"bundle count", "bundle entry 1 of", patched(plain, 24, words(1<<60))},
		{"bundle of zeros", "does not expand to a bundle", compressedBundle(zstdMethod, 1<<20, zeros(1<<20))},
		{"zlib claim", "not the 1000000 claimed", compressedBundle(zlibMethod, 1e6, deflated(t, plain))},
		{"nested bundles", "nested more than 4 deep", nested},
		{"nested zips", "nested more than 4 deep", zips},
		{"zip bomb", "over the limit", patched(wheel, directory+24, []byte{0, 0, 0, 0xf0})},
		{"archive member", "claims 9999999999 bytes", []byte("!<arch>\nk.o/            0           0     0     644     9999999999`\n")},
		{"offload binary", "claims", slices.Concat([]byte("\x10\xff\x10\xad\x01\x00\x00\x00"), words(1<<50, 32, 40))},
		{"spirv", "SPIR-V instruction", slices.Concat([]byte{3, 2, 0x23, 7}, make([]byte, 16), []byte{15, 0, 0xff, 0xff})},
		{"ptx", "not closed", []byte(".version 8.0\n.target sm_80\n.entry k() {" + strings.Repeat("{", 1<<20))},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := write(t, filepath.Join(t.TempDir(), "bad"), c.data)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := offload.Check([]string{path}, offload.CheckOptions{})
			runtime.ReadMemStats(&after)
			if err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want an error with the path and %q", err, c.want)
			}
			if used := after.TotalAlloc - before.TotalAlloc; used > 32<<20 {
				t.Errorf("allocated %d bytes", used)
			}
		})
	}
}

func storedNames(t testing.TB) []string {
	entries, err := os.ReadDir(filepath.Join("testdata", "stored"))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestEveryTruncationIsAnError(t *testing.T) {
	path, names := filepath.Join(t.TempDir(), "cut"), storedNames(t)
	rapid.Check(t, func(r *rapid.T) {
		data := stored(t, rapid.SampledFrom(names).Draw(r, "file"))
		write(t, path, data[:rapid.IntRange(0, len(data)-1).Draw(r, "length")])
		if _, err := offload.Check([]string{path}, offload.CheckOptions{}); err == nil {
			r.Fatal("no error")
		}
	})
}

// FuzzHost covers host ELF files, the interpreter of their code, entry tables and the rules.
func FuzzHost(f *testing.F) {
	for _, name := range storedNames(f) {
		f.Add(stored(f, name))
	}
	dir := f.TempDir()
	other := write(f, filepath.Join(dir, "other"), stored(f, "sycl-1.o"))
	f.Fuzz(func(t *testing.T, data []byte) {
		path := write(t, filepath.Join(dir, "input"), data)
		_, err := offload.Check([]string{path, other}, offload.CheckOptions{Require: []string{"sm_90"}})
		if err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
