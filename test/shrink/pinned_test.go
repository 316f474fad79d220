package shrink

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/testkit"
)

// A container that something other than its wrapper points to stays where it is, and its neighbours still shrink.
func TestOtherPointersPinAContainer(t *testing.T) {
	t.Parallel()
	env := testkit.Need(t, "clang", "cuda", "aarch64")
	w := newWorkDir(t, env)
	include := "-I" + testkit.Runtime(t).Include
	w.run("clang++", env.Get("CUDA_FLAGS"), "--offload-arch=sm_75", "--offload-arch=sm_86",
		"-nogpuinc", "-DLEAN_HEADERS", include, "-DUNIT=1", "-O1", "-c", source("unit.cu"), "-o", "unit.o")
	w.run("objcopy", "-O", "binary", "-j", ".nv_fatbin", "unit.o", "code.fatbin")
	t.Run("the space between two pinned containers is not promised as a saving", func(t *testing.T) {
		w.run("clang", "-pie", "-O2", "-DBOTH_NEIGHBOURS", source("pointers.c"), "-o", "gap")
		if preview := w.run("twincc", "shrink", "gap"); !regexp.MustCompile(` 0\.0% .* 0\.0% +--gpu sm_86`).MatchString(preview) {
			t.Errorf("the preview promises a saving:\n%s", preview)
		}
		out, err := env.Command(w.dir, "twincc", "shrink", "--gpu", "86", "gap", "-o", "gap86").CombinedOutput()
		if err != nil || !bytes.Contains(out, []byte("a fat binary after them is left in place")) {
			t.Errorf("%v\n%s", err, out)
		}
	})
	for _, c := range []struct{ host, pointer, flags, why string }{
		{"x86", "DATA", "-pie -s", "other data"},
		{"x86", "DATA", "-pie -s -Wl,-z,pack-relative-relocs", "other data"},
		{"x86", "DATA", "-no-pie -s", "other data"},
		{"x86", "DATA", "-c", "other data"},
		{"x86", "CODE", "-pie -s", "code points"},
		{"x86", "CODE", "-pie -s -fuse-ld=lld", "code points"},
		{"x86", "CODE", "-no-pie -fno-pie -s", "code points"},
		{"x86", "CODE", "-pie -s -mcmodel=large", "code points"},
		{"x86", "CODE", "-c", "code points"},
		{"x86", "LOAD", "-pie -s", "code points"},
		{"x86", "SYMBOL", "-pie", "a symbol"},
		{"x86", "NO_WRAPPER", "-pie -s", "no wrapper"},
		{"arm64", "CODE", "-pie -s -fuse-ld=bfd", "code points"},
		{"arm64", "LOAD", "-pie -s -fuse-ld=lld", "code points"},
		{"arm64", "DATA", "-pie -s -fuse-ld=gold", "other data"},
	} {
		t.Run(fmt.Sprint(c.host, " ", c.pointer, " ", c.flags), func(t *testing.T) {
			t.Parallel()
			own, l := newWorkDir(t, env), layout{host: c.host}
			own.write("code.fatbin", w.read("code.fatbin"))
			own.run("clang", l.clang(env, slices.Concat(strings.Fields(c.flags), []string{"-O2", "-D" + c.pointer, source("pointers.c"), "-o", "input"})...)...)
			out, err := env.Command(own.dir, "twincc", "shrink", "--compress", "input", "-o", "output").CombinedOutput()
			if err != nil || !bytes.Contains(out, []byte(c.why)) || !bytes.Contains(out, []byte("(1 of 3,")) {
				t.Fatalf("%v\n%s", err, out)
			}
			if saved := len(own.read("input")) - len(own.read("output")); saved < 64<<10 {
				t.Errorf("only %d bytes are saved", saved)
			}
			if lines := strings.Count(own.run("cuobjdump", "-lelf", "output"), "\n"); lines != 6 {
				t.Errorf("cuobjdump lists %d images of 6", lines)
			}
			if c.flags == "-c" {
				own.write("output.o", own.read("output"))
				own.run("clang", "output.o", "-o", "output")
			}
			command, strip := []string{own.path("output")}, "strip"
			if c.host == "arm64" {
				command, strip = []string{"qemu-aarch64", command[0]}, "aarch64-linux-gnu-strip"
			}
			own.run(command[0], command[1:]...)
			own.run(strip, "output")
			own.run(command[0], command[1:]...)
		})
	}
}
