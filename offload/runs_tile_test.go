package offload_test

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/checker/compare"
	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/offload"
)

// fatBinaryOf has one entry for sm_80, of a kind that the test toolkits do not write.
func fatBinaryOf(kind uint16, code string) []byte {
	data := make([]byte, 16+64)
	le := binary.LittleEndian
	copy(data, "\x50\xed\x55\xba\x01\x00\x10\x00")
	le.PutUint64(data[8:], uint64(64+len(code)))
	le.PutUint16(data[16:], kind)
	le.PutUint32(data[16+4:], 64)
	le.PutUint64(data[16+8:], uint64(len(code)))
	le.PutUint32(data[16+0x1c:], 80)
	return slices.Concat(data, []byte(code))
}

func TestOnlyCubinsAreMachineCode(t *testing.T) {
	const tileIR = "\x7fTileIR\x00\x0d\x01\x00\x00\x00\x00\x00\x00"
	for want, data := range map[string][]byte{
		"no , jit 13.2, jit 13.3, jit 13.1, ":      fatBinaryOf(0x80, tileIR),
		"unknown , unknown , unknown , unknown , ": fatBinaryOf(0x200, "whatever"),
	} {
		answers, err := offload.Runs([]string{write(t, filepath.Join(t.TempDir(), "k.fatbin"), data)}, []string{"T4, A100, H100, B200"})
		got := ""
		for _, a := range answers {
			got += fmt.Sprintf("%s %s, ", a.Runs, a.CUDA)
			if a.Runs == "jit" && !strings.Contains(a.Reason, "whose kernels twincc does not read") {
				t.Errorf("the reason is %q", a.Reason)
			}
		}
		if got != want || err != nil {
			t.Errorf("got %q, error %v; want %q", got, err, want)
		}
	}
}

func TestTileIRKeepsTheKernelsOfItsMachineCode(t *testing.T) {
	var cubin []byte
	gpufile.Walk([]string{"testdata/stored/cuda.o"}, func(f *gpufile.File) error {
		_, err := f.FatBinaries[0].Inspect(false, func(image *device.Image, data []byte) {
			if image.Target == "sm_80" {
				cubin = slices.Clone(data)
			}
		})
		return err
	})
	const header = 16
	machineCode, tile := fatBinaryOf(2, string(cubin)), fatBinaryOf(0x80, "\x7fTileIR\x00\x0d\x01\x00\x00\x00\x00\x00\x00")
	both := slices.Concat(machineCode, tile[header:])
	binary.LittleEndian.PutUint64(both[8:], uint64(len(both)-header))
	lossesOf := func(a, b []byte) string {
		dir := t.TempDir()
		report, err := compare.Files(write(t, filepath.Join(dir, "a"), a), write(t, filepath.Join(dir, "b"), b), filewalk.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(report.Losses)
	}
	if got := lossesOf(both, tile); strings.Contains(got, "no longer") || !strings.Contains(got, "must now be compiled") {
		t.Errorf("without the machine code: %s", got)
	}
	if got := lossesOf(both, machineCode); !strings.Contains(got, "no longer runs on sm_87 (Orin), sm_90") {
		t.Errorf("without the Tile IR: %s", got)
	}
}
