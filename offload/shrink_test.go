package offload_test

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twincc/twincc/offload"
)

func storedFile(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "stored", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// shrinkBytes also checks that a failure leaves nothing behind.
func shrinkBytes(ctx context.Context, t testing.TB, data []byte, options offload.ShrinkOptions) (output []byte, report *offload.ShrinkReport, err error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "input"), data, 0o600); err != nil {
		t.Fatal(err)
	}
	report, err = offload.Shrink(ctx, filepath.Join(dir, "input"), filepath.Join(dir, "output"), options)
	if entries, _ := os.ReadDir(dir); err != nil && len(entries) != 1 {
		t.Fatalf("%v leaves %v", err, entries)
	}
	output, _ = os.ReadFile(filepath.Join(dir, "output"))
	return output, report, err
}

func recordRow(name string, content []byte) string {
	hash := sha256.Sum256(content)
	return fmt.Sprintf("%s,sha256=%s,%d\r\n", name, base64.RawURLEncoding.EncodeToString(hash[:]), len(content))
}

func wheelRecord(library, object []byte) string {
	return recordRow("k/__init__.py", nil) + recordRow(`"k/lib,k.so"`, library) + recordRow("k/k.o", object) + "k-1.dist-info/RECORD,,\r\n"
}

func testWheel(t testing.TB) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	library, object := storedFile(t, "hip.so"), storedFile(t, "cuda.o")
	for _, m := range []struct {
		name    string
		method  uint16
		content []byte
	}{
		{"k-1.dist-info/RECORD", zip.Deflate, []byte(wheelRecord(library, object))}, {"k-1.dist-info/RECORD.jws", zip.Deflate, []byte("{}")},
		{"k/", zip.Store, nil}, {"k/__init__.py", zip.Deflate, nil}, {"k/lib,k.so", zip.Deflate, library}, {"k/k.o", zip.Store, object},
	} {
		header := &zip.FileHeader{Name: m.name, Method: m.method}
		header.SetMode(0o755)
		content, err := w.CreateHeader(header)
		if err == nil {
			_, err = content.Write(m.content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	w.Close()
	return out.Bytes()
}

func TestShrinkReadsAWheelWithBzip2(t *testing.T) {
	const methodBzip2, record = 12, "k.o,,\n"
	// Go cannot write bzip2, so this is the record as the bzip2 program compresses it.
	stream, _ := hex.DecodeString("425a6839314159265359557d9b940000025100001000050008a0002183419a08831c5dc914e1424155f66e50")
	var input bytes.Buffer
	w := zip.NewWriter(&input)
	member, _ := w.CreateRaw(&zip.FileHeader{
		Name: "k-1.dist-info/RECORD", Method: methodBzip2, CRC32: crc32.ChecksumIEEE([]byte(record)),
		CompressedSize64: uint64(len(stream)), UncompressedSize64: uint64(len(record)),
	})
	_, _ = member.Write(stream)
	member, _ = w.Create("k.o")
	_, _ = member.Write(storedFile(t, "cuda.o"))
	w.Close()

	output, _, err := shrinkBytes(t.Context(), t, input.Bytes(), offload.ShrinkOptions{GPUs: []string{"A100"}})
	if err != nil {
		t.Fatal(err)
	}
	r, err := zip.NewReader(bytes.NewReader(output), int64(len(output)))
	if err != nil {
		t.Fatal(err)
	}
	object, _ := fs.ReadFile(r, "k.o")
	if got, err := fs.ReadFile(r, "k-1.dist-info/RECORD"); string(got) != strings.ReplaceAll(recordRow("k.o", object), "\r", "") {
		t.Errorf("RECORD is %q: %v", got, err)
	}
}

func TestShrinkRenewsAWheel(t *testing.T) {
	options := offload.ShrinkOptions{GPUs: []string{"A100, gfx906"}, Compress: true}
	output, report, err := shrinkBytes(t.Context(), t, testWheel(t), options)
	if err != nil {
		t.Fatal(err)
	}
	if len(report.Files) != 2 || report.CUDA != "12.4" || report.After != uint64(len(output)) || !strings.Contains(fmt.Sprint(report.Notes), "RECORD.jws is left out") {
		t.Errorf("the report is %+v", report)
	}
	r, err := zip.NewReader(bytes.NewReader(output), int64(len(output)))
	if err != nil {
		t.Fatal(err)
	}
	members := map[string][]byte{}
	for _, f := range r.File {
		content, err := f.Open()
		if err == nil {
			members[f.Name], err = io.ReadAll(content)
		}
		if err != nil || f.Mode().Perm() != 0o755 {
			t.Errorf("%s has the mode %v: %v", f.Name, f.Mode(), err)
		}
	}
	library, _, _ := shrinkBytes(t.Context(), t, storedFile(t, "hip.so"), offload.ShrinkOptions{GPUs: []string{"gfx906"}, Compress: true})
	if len(members) != 5 || !bytes.Equal(members["k/lib,k.so"], library) || len(members["k/k.o"]) >= len(storedFile(t, "cuda.o")) {
		t.Errorf("its %d members are not the shrunk files", len(members))
	}
	if got, want := string(members["k-1.dist-info/RECORD"]), wheelRecord(library, members["k/k.o"]); got != want {
		t.Errorf("RECORD is\n%s\nwant\n%s", got, want)
	}
	if again, _, _ := shrinkBytes(t.Context(), t, testWheel(t), options); !bytes.Equal(again, output) {
		t.Error("the same wheel gave other bytes")
	}
}

func TestShrinkStopsWhenCancelled(t *testing.T) {
	for _, input := range [][]byte{storedFile(t, "cuda.o"), testWheel(t)} {
		ctx, cancel := context.WithCancel(t.Context())
		_, _, err := shrinkBytes(ctx, t, input, offload.ShrinkOptions{Compress: true, Progress: func(string, uint64, uint64) { cancel() }})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestShrinkChoicesForetellTheSize(t *testing.T) {
	choices, err := offload.ShrinkChoices(filepath.Join("testdata", "stored", "cuda.o"), "H100")
	if err != nil || len(choices) != 3 || choices[0].Size != uint64(len(storedFile(t, "cuda.o"))) {
		t.Fatalf("%+v, %v", choices, err)
	}
	for _, c := range choices[1:] {
		output, _, err := shrinkBytes(t.Context(), t, storedFile(t, "cuda.o"), offload.ShrinkOptions{GPUs: c.GPUs})
		if size := uint64(len(output)); err != nil || size < c.Size || size > c.Size+16 || size >= choices[0].Size {
			t.Errorf("%+v, and the output has %d bytes: %v", c, size, err)
		}
	}
}

// Any input gives an error, or a file that has passed its proof, is no longer, and can be read and shrunk again.
func FuzzShrink(f *testing.F) {
	object := storedFile(f, "cuda.o")
	archive := fmt.Appendf(nil, "!<arch>\n%-48s%-10d`\n\x00\x00\x00\x01\x00\x00\x00\x4ek\x00%-48s%-10d`\n%s", "/", 10, "k.o/", len(object), object)
	isSeed := map[string]bool{}
	for _, seed := range [][]byte{object, archive, testWheel(f), storedFile(f, "hip.so"), storedFile(f, "hip-arm64.so"), storedFile(f, "hip-arm64.o")} {
		isSeed[string(seed)] = true
		f.Add(seed, uint8(0))
		f.Add(seed, uint8(1))
		f.Add(seed, uint8(2))
	}
	f.Fuzz(func(t *testing.T, data []byte, choice uint8) {
		options := []offload.ShrinkOptions{{Compress: true}, {GPUs: []string{"sm_80"}}, {GPUs: []string{"gfx906"}}}[choice%3]
		output, report, err := shrinkBytes(t.Context(), t, data, options)
		if options.Compress && isSeed[string(data)] && (err != nil || len(report.Files) == 0) {
			t.Fatalf("a seed is not shrunk: %v", err)
		}
		if err != nil {
			return
		}
		for _, f := range report.Files {
			if f.After > f.Before {
				t.Errorf("%+v has grown", f)
			}
		}
		if _, _, err := shrinkBytes(t.Context(), t, output, options); err != nil {
			t.Errorf("the output cannot be shrunk again: %v", err)
		}
	})
}

func TestShrinkChoicesForetellTheSizeOfAWheel(t *testing.T) {
	wheel := testWheel(t)
	choices, err := offload.ShrinkChoices(write(t, filepath.Join(t.TempDir(), "k.whl"), wheel), "H100")
	if err != nil || choices[0].Size != uint64(len(wheel)) {
		t.Fatalf("%+v, %v; the wheel has %d bytes", choices, err, len(wheel))
	}
	output, _, err := shrinkBytes(t.Context(), t, wheel, offload.ShrinkOptions{GPUs: choices[1].GPUs})
	if ratio := float64(choices[1].Size) / float64(len(output)); err != nil || ratio < 0.85 || ratio > 1.15 || choices[1].Size >= choices[0].Size {
		t.Errorf("%+v, and the output has %d bytes: %v", choices[1], len(output), err)
	}
}
