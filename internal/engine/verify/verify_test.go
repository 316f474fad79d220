package verify

import (
	"testing"

	"github.com/twincc/twincc/internal/action"
)

func TestHeadersCountOnlyAfterSuccess(t *testing.T) {
	for status, want := range map[int]int{0: 1, 1: 0} {
		got, uncached := Run{Status: status, Headers: []string{"k.cu"}}, Run{Status: status, Headers: []string{"k.cu", "k.h"}}
		if differences := FromUncached(got, uncached, action.NewTemp(func() {})); len(differences) != want {
			t.Errorf("with status %d, the differences are %q", status, differences)
		}
	}
}

func TestGPUCodeVariesOnlyForReferencesUnderDeviceDebug(t *testing.T) {
	for _, c := range []struct {
		flag, output string
		want         bool
	}{
		{"-D__CUDACC_DEBUG__", "\x00__cudaRegisterTexture\x00", true},
		{"-D__CUDACC_DEBUG__", ".global .surfref canvas;", true},
		{"-D__CUDACC_DEBUG__", "\x00__cudaRegisterFunction\x00", false},
		{"-g", "\x00__cudaRegisterTexture\x00", false},
	} {
		if got := GPUCodeVaries([]string{c.flag}, []byte(c.output)); got != c.want {
			t.Errorf("%s and %q gave %v", c.flag, c.output, got)
		}
	}
}
