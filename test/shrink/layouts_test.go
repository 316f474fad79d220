package shrink

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

// smallFatBinary returns a fat binary that is mostly zeros, so that --compress quickly frees many pages.
func smallFatBinary(t *testing.T, env toolchain.Env) []byte {
	w := newWorkDir(t, env)
	w.write("k.cu", []byte("__attribute__((device)) int table[20000] = {1};"))
	w.run("clang++", env.Get("CUDA_FLAGS"), "--offload-arch=sm_80", "-nogpuinc", "--cuda-device-only", "-c", "k.cu", "-o", "k.cubin")
	w.run("fatbinary", "--create=code.fatbin", "--image3=kind=elf,sm=80,file=k.cubin")
	return w.read("code.fatbin")
}

// compress fails the test unless the output is shorter by most of the three fat binaries of pointers.c.
func (w workDir) compress(input, output string) {
	w.Helper()
	out, err := w.env.Command(w.dir, "twincc", "shrink", "--compress", input, "-o", output).CombinedOutput()
	if err != nil || len(w.read(output)) > len(w.read(input))-128<<10 {
		w.Fatalf("%s was not shrunk: %v\n%s", input, err, out)
	}
}

// The number of exports sets the size of .gnu.hash, and so what follows the program header table once that has moved.
func TestOldPatchelfEditsAShrunkLibrary(t *testing.T) {
	t.Parallel()
	env := testkit.Need(t, "clang", "cuda", "patchelf17")
	w := newWorkDir(t, env)
	w.write("code.fatbin", smallFatBinary(t, env))
	w.write("main.c", []byte("int check(void);\nint main(void) { return check(); }"))
	w.run("clang", "-c", "-fPIC", "main.c")
	w.run("clang", "-c", "-fPIC", "-Dmain=check", source("pointers.c"))
	for _, flags := range []string{"--build-id=none", "--build-id", "--build-id,-z,ibt,-z,shstk,--hash-style=both"} {
		for _, exports := range []int{0, 4, 9, 14, 24, 60} {
			t.Run(fmt.Sprint(flags, " ", exports), func(t *testing.T) {
				t.Parallel()
				own := newWorkDir(t, env)
				args := []string{"-shared", "--ld-path=/usr/bin/ld.bfd", "-Wl," + flags, w.path("pointers.o"), "-o", "libk.so"}
				for i := range exports {
					args = append(args, fmt.Sprintf("-Wl,--defsym,export%d=check", i))
				}
				own.run("clang", args...)
				own.run("clang", w.path("main.o"), "-L.", "-lk", "-Wl,-rpath,$ORIGIN", "-o", "main")
				own.compress("libk.so", "shrunk")
				rpath, needed := []string{env.Get("PATCHELF17"), "--set-rpath", "$ORIGIN"}, []string{env.Get("PATCHELF17"), "--add-needed", "libm.so.6"}
				longer, strip := []string{env.Get("PATCHELF17"), "--set-rpath", strings.Repeat("/long", 99)}, []string{"strip"}
				for _, edits := range [][][]string{{rpath, needed, longer}, {rpath, needed, strip}, {strip, rpath}} {
					own.write("libk.so", own.read("shrunk"))
					for _, edit := range edits {
						own.run(edit[0], append(edit[1:], "libk.so")...)
						own.run(own.path("main"))
					}
				}
			})
		}
	}
}

// patchelf 0.14 moves .note.gnu.property and leaves its segment behind, where the program header table then grows.
func TestStalePropertySegment(t *testing.T) {
	t.Parallel()
	env := testkit.Need(t, "clang", "cuda", "patchelf17")
	w := newWorkDir(t, env)
	w.write("code.fatbin", smallFatBinary(t, env))
	w.run("clang", "-pie", "--ld-path=/usr/bin/ld.bfd", "-Wl,-z,ibt,-z,shstk", source("pointers.c"), "-o", "input")
	propertyHeader := func(data []byte) []byte {
		file, err := elf.NewFile(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		index := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_GNU_PROPERTY })
		size := binary.Size(elf.Prog64{})
		return data[binary.Size(elf.Header64{})+index*size:][:size]
	}
	old := propertyHeader(w.read("input"))
	w.run(env.Get("PATCHELF17"), "--set-rpath", strings.Repeat("/long", 99), "input")
	edited := w.read("input")
	if bytes.Equal(propertyHeader(edited), old) {
		t.Fatal("patchelf did not move the note")
	}
	copy(propertyHeader(edited), old)
	w.write("input", edited)
	w.compress("input", "output")
	w.run(w.path("output"))
}

// A linker script puts GPU code last to get past the 2 GiB limit. The linker's _end is then at the end of that code.
func TestCodeAfterBSS(t *testing.T) {
	t.Parallel()
	env := testkit.Need(t, "clang", "cuda", "aarch64")
	code := smallFatBinary(t, env)
	for _, c := range []struct {
		host, flags string
		usesEnd     bool
	}{
		{"x86", "-pie -rdynamic -fuse-ld=bfd", false},
		{"x86", "-no-pie -fuse-ld=bfd", false},
		{"x86", "-pie -rdynamic -fuse-ld=lld", false},
		{"arm64", "-pie -fuse-ld=bfd", false},
		{"x86", "-pie -fuse-ld=bfd", true},
		{"x86", "-no-pie -fno-pie -s -fuse-ld=bfd", true},
		{"arm64", "-pie -s -fuse-ld=bfd", true},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			w := newWorkDir(t, env)
			w.write("code.fatbin", code)
			w.write("last.ld", []byte("SECTIONS { .nv_fatbin : { *(.nv_fatbin) } } INSERT AFTER .bss;"))
			args := append(strings.Fields(c.flags), "-O2", "-Wl,-T,last.ld", source("pointers.c"), "-o", "input")
			if c.usesEnd {
				w.run("clang", layout{host: c.host}.clang(env, append(args, "-DEND")...)...)
				out, _ := env.Command(w.dir, "twincc", "shrink", "--compress", "input", "-o", "output").CombinedOutput()
				if !bytes.Contains(out, []byte("(3 of 3,")) {
					t.Fatalf("the code was not left in place:\n%s", out)
				}
			} else {
				w.run("clang", layout{host: c.host}.clang(env, args...)...)
				w.compress("input", "output")
				w.endFollowsCode("output")
			}
			if c.host == "arm64" {
				w.run("qemu-aarch64", "output")
			} else {
				w.run(w.path("output"))
			}
		})
	}
}

func (w workDir) endFollowsCode(name string) {
	w.Helper()
	file, err := elf.NewFile(bytes.NewReader(w.read(name)))
	if err != nil {
		w.Fatal(err)
	}
	static, _ := file.Symbols()
	dynamic, _ := file.DynamicSymbols()
	code := file.Section(".nv_fatbin")
	for _, symbol := range slices.Concat(static, dynamic) {
		if symbol.Name == "_end" && symbol.Value != code.Addr+code.Size {
			w.Errorf("_end is %#x, but the GPU code ends at %#x", symbol.Value, code.Addr+code.Size)
		}
	}
}

func TestWarnsOfWhatNoLongerFits(t *testing.T) {
	t.Parallel()
	env := testkit.Need(t, "clang", "cuda")
	w := newWorkDir(t, env)
	w.write("code.fatbin", smallFatBinary(t, env))
	w.run("gcc", "-c", "-fPIC", "-flto", "-ffat-lto-objects", source("pointers.c"), "-o", "lto.o")
	for _, layout := range []string{"separate-code", "noseparate-code"} {
		w.run("gcc", "-shared", "-fno-lto", "-Wl,-z,"+layout, "lto.o", "-o", layout)
		w.run("objcopy", "--only-keep-debug", layout, "debug")
		w.run("objcopy", "--add-gnu-debuglink=debug", layout, layout+".split")
	}
	for input, warning := range map[string]string{"lto.o": "-fno-lto", "noseparate-code.split": "elfutils", "noseparate-code": "", "separate-code.split": ""} {
		out, err := env.Command(w.dir, "twincc", "shrink", "--compress", input, "-o", "shrunk").CombinedOutput()
		if got := regexp.MustCompile("-fno-lto|elfutils").Find(out); err != nil || string(got) != warning {
			t.Errorf("%s: want the warning %q, got %v\n%s", input, warning, err, out)
		}
	}
}
