package cluster

import "testing"

func TestLibrariesThatAWorkerMustShare(t *testing.T) {
	for _, c := range []struct {
		tool, library string
		want          bool
	}{
		{"clang-22", "libLLVM.so.22.1", true},
		{"clang-22", "libclang-cpp.so.22.1", true},
		{"clang-22", "libm.so.6", true},
		{"clang-22", "libc.so.6", false},
		{"clang-22", "libstdc++.so.6", false},
		{"cicc", "libm.so.6", true},
		{"cicc", "ld-linux-x86-64.so.2", false},
		{"cc1plus", "libm.so.6", false},
		{"cc1plus", "libmpfr.so.6", true},
		{"as", "libbfd-2.40-system.so", true},
	} {
		if got := canChangeOutput("/usr/bin/"+c.tool, "/usr/lib/"+c.library); got != c.want {
			t.Errorf("%s of %s: got %t", c.library, c.tool, got)
		}
	}
}
