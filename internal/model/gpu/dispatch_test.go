package gpu

import (
	"slices"
	"strings"
	"testing"
)

func TestLibrariesThatChooseAmongFatBinaries(t *testing.T) {
	// Each library has so many fat binaries with each list of targets. The shrunk ones have the proportions of cuBLASLt.
	for name, c := range map[string]struct {
		counts map[string]int
		runsOn string
	}{
		"common and specialized code": {map[string]int{"sm_75 sm_80 sm_90 sm_100 sm_120": 1, "sm_75": 1, "sm_90a": 1, "sm_120a": 1}, "sm_75 sm_80 sm_90 sm_100 sm_120"},
		"one file for too few GPUs":   {map[string]int{"sm_80 sm_90": 50, "sm_90": 1}, "sm_90"},
		"shrunk for sm_90":            {map[string]int{"sm_90a": 1200, "sm_90": 59, "sm_50": 10, "sm_70": 18, "sm_75": 28, "sm_80": 28, "sm_100": 5, "sm_120": 45}, "sm_90"},
		"shrunk for sm_80":            {map[string]int{"sm_90a": 1100, "sm_80": 300, "sm_89": 20, "sm_50": 10, "sm_75": 46, "sm_100": 5, "sm_120": 45}, "sm_80"},
		"shrunk for two":              {map[string]int{"sm_90a": 1100, "sm_80 sm_90": 59, "sm_80": 250, "sm_50": 10, "sm_75": 46, "sm_100": 5, "sm_120": 45}, "sm_80 sm_90"},
		"a set for each GPU":          {map[string]int{"sm_60 sm_90a": 30, "sm_70": 33, "sm_75": 32, "sm_80": 45, "sm_90a": 62}, "sm_70 sm_75 sm_80 sm_90"},
		"sets, shrunk for sm_80":      {map[string]int{"sm_60": 5, "sm_70": 33, "sm_75": 32, "sm_80": 45, "sm_90a": 87}, ""},
		"one with the default target": {map[string]int{"sm_52 compute_52": 1, "sm_75 sm_80 sm_90 sm_120": 28, "sm_90a": 18, "sm_120a": 4}, "sm_75 sm_80 sm_90 sm_120 sm_121"},
		"a majority for two others":   {map[string]int{"sm_75": 3, "sm_80": 1, "sm_90a": 1}, ""},
	} {
		if got := devicesThatRun("libk.so", c.counts); got != c.runsOn {
			t.Errorf("%s: runs on %q, want %q", name, got, c.runsOn)
		}
	}
}

func TestNVIDIALibrariesThatAreKnownToChoose(t *testing.T) {
	// The proportions are those of cuDNN 9.20, cuDSS 0.4, cuSOLVER 11.7, cuSPARSELt 0.6 and NCCL 2.32.
	const all = "sm_75 sm_80 sm_90 sm_100 sm_120 sm_121"
	cnn := map[string]int{"sm_75": 2, "sm_75 sm_80 sm_90a sm_100f sm_120f": 7}
	for _, c := range []struct {
		path   string
		counts map[string]int
		runsOn string
	}{
		{"lib/libcudnn_cnn.so.9.20.0", cnn, all},
		{"torch.whl(torch.libs/libcudnn_cnn-1a2b3c4d.so.9)", cnn, all},
		{`bin\cudnn_cnn64_9.dll`, cnn, all},
		{"libcudnn_cnn_static_v9.a", cnn, all},
		{"libcudnn_wrapper.so", cnn, "sm_75"},
		{"libcudnn.so.9/libk.so", cnn, "sm_75"},
		{"shrunk/libcudnn_cnn.so.9", map[string]int{"sm_75": 2, "sm_90a": 7}, "sm_90"},
		{"libcudss.so.0", map[string]int{"sm_70 sm_80 sm_90 compute_90": 34, "sm_80 sm_90 compute_90": 4, "sm_90 compute_90": 1}, "sm_70 " + all},
		{"libcusolver.so.11", map[string]int{"sm_75 sm_80 sm_90 compute_90": 172, "sm_80 sm_90 compute_90": 3, "sm_90 compute_90": 1}, all},
		{"libnccl.so.2.32.3", map[string]int{"sm_75 sm_80 sm_90a sm_100f sm_120a sm_121f": 56, "sm_100f": 20}, all},
		{"libcusparseLt.so.0", map[string]int{"sm_80 compute_80": 2, "sm_80 sm_90a": 4, "sm_90a": 4}, "sm_80 sm_90"},
	} {
		if got := devicesThatRun(c.path, c.counts); got != c.runsOn {
			t.Errorf("%s runs on %q, want %q", c.path, got, c.runsOn)
		}
	}
}

// devicesThatRun lists the GPUs that can run all they need of a library with so many fat binaries for each list of targets.
func devicesThatRun(path string, counts map[string]int) string {
	var fatBinaries [][]string
	for targets, count := range counts {
		fatBinaries = append(fatBinaries, slices.Repeat([][]string{strings.Fields(targets)}, count)...)
	}
	var runsOn []string
	for _, device := range []string{"sm_70", "sm_75", "sm_80", "sm_90", "sm_100", "sm_120", "sm_121"} {
		runs := true
		for i, isUnneeded := range ForOtherGPUs(device, path, fatBinaries) {
			runs = runs && (isUnneeded || Runs(device, fatBinaries[i]...))
		}
		if runs {
			runsOn = append(runsOn, device)
		}
	}
	return strings.Join(runsOn, " ")
}
