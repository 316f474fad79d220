package debuginfo

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/model/entity"
)

var images = map[string]format.Kind{"k.cubin": format.Cubin, "k.hsaco": format.CodeObject, "k.ptx": format.PTX}

func stored(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFirstLines(t *testing.T) {
	for name, kind := range images {
		lines, err := FirstLines(kind, stored(t, name))
		if got := lines["_ZN3lib4fillIfEEvPT_"]; err != nil || got != (entity.Position{File: "/src/k.cu", Line: 2}) {
			t.Errorf("%s: got %v, %v", name, lines, err)
		}
	}
}

func TestDeclarationsOfACompressedObject(t *testing.T) {
	got, err := Declarations(stored(t, "host.o"), func(name string) bool { return name == "table" })
	if want := []Declaration{{Name: "table", Position: entity.Position{File: "/src/k.cu", Line: 5}}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// FuzzDebugInformation looks for panics, hangs and large allocations.
func FuzzDebugInformation(f *testing.F) {
	for _, name := range []string{"host.o", "k.cubin", "k.hsaco", "k.ptx"} {
		f.Add(stored(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = Declarations(data, func(string) bool { return true })
		if file, err := elffile.Parse(data); err == nil {
			_, _ = ReadRecords(file, func(string) bool { return true }, nil)
		}
		for _, kind := range []format.Kind{format.Cubin, format.PTX} {
			if lines, _ := FirstLines(kind, data); len(lines) > len(data) {
				t.Errorf("%d functions in %d bytes", len(lines), len(data))
			}
		}
	})
}
