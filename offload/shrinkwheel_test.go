package offload_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twincc/twincc/offload"
)

var forH100 = offload.ShrinkOptions{GPUs: []string{"H100"}}

// wheelWith appends a member to the test wheel.
func wheelWith(t *testing.T, name string, content []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, member := range openZip(t, testWheel(t)).File {
		if err := w.Copy(member); err != nil {
			t.Fatal(err)
		}
	}
	added, err := w.Create(name)
	if err == nil {
		_, err = added.Write(content)
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func openZip(t *testing.T, data []byte) *zip.Reader {
	t.Helper()
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestShrinkTakesAWheelWithADeflatedFolder(t *testing.T) {
	// Python's ZipFile.writestr deflates a folder's empty content. Go's writer will not, so a file is renamed afterwards.
	input := bytes.ReplaceAll(wheelWith(t, "k/folder?", nil), []byte("k/folder?"), []byte("k/folder/"))
	output, _, err := shrinkBytes(t.Context(), t, input, forH100)
	if err != nil {
		t.Fatal(err)
	}
	if info, err := fs.Stat(openZip(t, output), "k/folder"); err != nil || !info.IsDir() {
		t.Errorf("the folder is lost: %v", err)
	}
}

func TestShrinkWritesARepeatedMemberOnce(t *testing.T) {
	library, object := storedFile(t, "hip.so"), storedFile(t, "cuda.o")
	const record, addedRow = "k-1.dist-info/RECORD", "k/added.py,,\r\n"
	for _, c := range []struct{ name, content, recordEnd string }{
		{"k/k.o", string(object), ""},
		{record, wheelRecord(library, object) + addedRow, addedRow},
	} {
		output, report, err := shrinkBytes(t.Context(), t, wheelWith(t, c.name, []byte(c.content)), forH100)
		if err != nil {
			t.Fatal(err)
		}
		// Reading a folder of a zip file fails if a name in it is repeated.
		shrunk := openZip(t, output)
		if _, err := fs.ReadDir(shrunk, filepath.Dir(c.name)); err != nil {
			t.Error(err)
		}
		small, _ := fs.ReadFile(shrunk, "k/k.o")
		listed, _ := fs.ReadFile(shrunk, record)
		if len(small) >= len(object) || string(listed) != wheelRecord(library, small)+c.recordEnd {
			t.Errorf("with %s twice, the object has %d bytes, and RECORD is\n%s", c.name, len(small), listed)
		}
		if !strings.Contains(fmt.Sprint(report), "such as "+c.name+", are written once") {
			t.Errorf("no warning in %+v", report)
		}
	}
}

func TestShrinkNamesAWheelThatItOnlyCopies(t *testing.T) {
	const cause = "it holds k/__init__.py twice, with different contents"
	ambiguous := wheelWith(t, "k/__init__.py", []byte("other"))
	if _, _, err := shrinkBytes(t.Context(), t, ambiguous, forH100); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("alone, it gives %v", err)
	}
	input, output := t.TempDir(), filepath.Join(t.TempDir(), "small")
	write(t, filepath.Join(input, "ambiguous.whl"), ambiguous)
	write(t, filepath.Join(input, "k.whl"), testWheel(t))
	report, err := offload.Shrink(t.Context(), input, output, forH100)
	if err != nil || !strings.Contains(fmt.Sprint(report), "it stays as it is, because "+cause) {
		t.Errorf("in a folder, it gives %+v, %v", report, err)
	}
	if copied, _ := os.ReadFile(filepath.Join(output, "ambiguous.whl")); !bytes.Equal(copied, ambiguous) {
		t.Error("it was not copied")
	}
	if choices, err := offload.ShrinkChoices(input); err != nil || choices[0].Size != uint64(len(testWheel(t))) {
		t.Errorf("the choices are %+v, %v", choices, err)
	}
}
