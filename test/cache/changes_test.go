package cache

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func (p *project) replace(name, old, replacement string) {
	p.Helper()
	p.write(name, strings.Replace(p.read(name), old, replacement, 1))
}

func useValue(text string) func(*project) {
	return func(p *project) { p.write("second/value.h", text) }
}

// Each change must reach the object, though everything before it was cached.
var changes = []struct {
	name          string
	setUp, change func(*project)
}{
	{"host only", nil, func(p *project) { p.replace("k.cu", "return value()", "return value() + 1") }},
	{
		"one GPU only",
		func(p *project) { p.flags = append(p.flags, "--offload-arch=sm_86") },
		useValue(valueHeader("1 + NEWER_GPU_PASS")),
	},
	{"macro among the includes", nil, func(p *project) { p.replace("k.cu", "SCALE 3", "SCALE 4") }},
	{"size and time kept", nil, func(p *project) {
		info, err := os.Stat(p.path("second/value.h"))
		p.must(err)
		p.write("second/value.h", valueHeader("2"))
		p.must(os.Chtimes(p.path("second/value.h"), info.ModTime(), info.ModTime()))
	}},
	{"shadowing header", nil, func(p *project) { p.write("first/value.h", valueHeader("2")) }},
	{
		"shadowing header beside the includer",
		func(p *project) { p.replace("k.cu", "<value.h>", `"value.h"`) },
		func(p *project) { p.write("value.h", valueHeader("2")) },
	},
	{
		"shadowing header in a new folder by a computed name",
		func(p *project) {
			p.flags = append([]string{"-Inew/deep"}, p.flags...)
			p.write("second/value.h", "#define ANGLED(name) <name.h>\n#include ANGLED(lib/inner)\n")
			p.write("second/lib/inner.h", valueHeader("1"))
		},
		func(p *project) { p.write("new/deep/lib/inner.h", valueHeader("2")) },
	},
	{
		"has_include becomes true",
		useValue("#if __has_include(<extra/config.h>)\n" + valueHeader("2") + "#else\n" + valueHeader("1") + "#endif\n"),
		func(p *project) { p.write("first/extra/config.h", "") },
	},
	{
		"has_include becomes false",
		useValue("#if __has_include(<other.h>)\n" + valueHeader("2") + "#else\n" + valueHeader("1") + "#endif\n"),
		func(p *project) { p.must(os.Remove(p.path("first/other.h"))) },
	},
	{
		"symbolic link",
		func(p *project) {
			p.write("one.h", valueHeader("1"))
			p.write("two.h", valueHeader("2"))
			p.must(os.Symlink("../one.h", p.path("first/value.h")))
		},
		func(p *project) {
			p.must(os.Remove(p.path("first/value.h")))
			p.must(os.Symlink("../two.h", p.path("first/value.h")))
		},
	},
	{
		"dangling link",
		func(p *project) { p.must(os.Symlink("../generated.h", p.path("first/value.h"))) },
		func(p *project) { p.write("generated.h", valueHeader("2")) },
	},
	{
		"configuration file within two others",
		func(p *project) {
			p.write("second/value.h", valueHeader("VALUE"))
			p.write("cfg/main.cfg", "--config=./deep/more.cfg\n")
			p.write("cfg/deep/more.cfg", "@flags.rsp\n")
			p.write("cfg/deep/flags.rsp", "-DVALUE=1\n")
			p.flags = append(p.flags, "--config=cfg/main.cfg")
		},
		func(p *project) { p.write("cfg/deep/flags.rsp", "-DVALUE=2\n") },
	},
	{
		"file that a script around the compiler reads",
		func(p *project) {
			p.write("second/value.h", valueHeader("VALUE"))
			p.write("flags.txt", "-DVALUE=1")
			p.wrap("bin/clang++", "clang++", "", "$(cat flags.txt)")
			p.env = p.env.WithPath(p.path("bin"))
		},
		func(p *project) { p.write("flags.txt", "-DVALUE=2") },
	},
	{
		"COUNTER",
		func(p *project) { p.replace("k.cu", "* SCALE", "* (__COUNTER__ + 5)") },
		useValue(valueHeader("1 + 0 * __COUNTER__")),
	},
	{
		"CPATH",
		func(p *project) {
			p.write("second/value.h", "#include <found.h>\n")
			p.write("a/found.h", valueHeader("1"))
			p.write("b/found.h", valueHeader("2"))
			p.env = p.env.With("CPATH", "a")
		},
		func(p *project) { p.env = p.env.With("CPATH", "b") },
	},
	{
		"configuration file",
		func(p *project) {
			p.write("second/value.h", valueHeader("VALUE"))
			p.write("my.cfg", "-DVALUE=1\n")
			p.flags = append(p.flags, "--config=./my.cfg")
		},
		func(p *project) { p.write("my.cfg", "-DVALUE=2\n") },
	},
	{
		"compiler",
		func(p *project) {
			p.write("second/value.h", valueHeader("VALUE"))
			p.wrap("bin/clang++", "clang++", "", "-DVALUE=1")
			p.env = p.env.WithPath(p.path("bin"))
		},
		func(p *project) { p.replace("bin/clang++", "VALUE=1", "VALUE=2") },
	},
	{
		"device library",
		func(p *project) {
			p.write("second/value.h", "extern \"C\" __host__ __device__ int value();\n")
			p.flags = append(p.flags, "-Xarch_device", "-Wno-everything", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", "library.bc", "-w")
			deviceLibrary(p, "1")
		},
		func(p *project) { deviceLibrary(p, "2") },
	},
}

func deviceLibrary(p *project, value string) {
	p.write("library.ll", "define i32 @value() { ret i32 "+value+" }\n")
	_, err := p.env.Output(p.dir, "llvm-as", "library.ll", "-o", "library.bc")
	p.must(err)
}

func TestChanges(t *testing.T) {
	t.Parallel()
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			if c.setUp != nil {
				c.setUp(p)
			}
			before := p.warm()
			c.change(p)
			if p.buildRight() == before {
				t.Fatal("the change does not reach even plain clang's object")
			}
		})
	}
}

// No list of names can say which new header would change this source's meaning.
func TestComputedHasIncludeIsNotCached(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("second/value.h", "#define HAS(n) __has_include(<n.h>)\n"+
		"#if HAS(config)\n"+valueHeader("2")+"#else\n"+valueHeader("1")+"#endif\n")
	before := p.firstEdit("__has_include")
	p.write("first/config.h", "")
	if p.buildRight() == before {
		t.Fatal("the new header changed nothing")
	}
}

// Each of these reads a file that no list names. twincc must say so, and compile again.
func TestUnlistedInputsAreNotCached(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		code, file, before, after, named string
		flags                            []string
	}{
		"assembly": {code: `asm(".data\n\t.Inc" "Bin\t\"blob\"\n.text");`, file: "blob", before: "1", after: "2", named: ".incbin"},
		"options of ptxas": {
			flags: []string{"-Xcuda-ptxas", "--options-file=outer.txt"},
			file:  "inner.txt", before: "-O1", after: "-O0", named: "--options-file=outer.txt makes ptxas",
		},
		"folder to embed from": {
			code:  "char blob[] = {\n#embed <blob>\n};\n",
			flags: []string{"-w", "--embed-dir=first", "--embed-dir=second"}, file: "first/blob", after: "2", named: "--embed-dir=first",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.flags = append(p.flags, c.flags...)
			p.write("k.cu", source+c.code)
			p.write("outer.txt", "--options-file=inner.txt")
			p.write("second/blob", "1")
			if c.before != "" {
				p.write(c.file, c.before)
			}
			before, said := p.build()
			p.expect(said, c.named)
			p.write(c.file, c.after)
			if after, said := p.build(); after == before || !strings.Contains(said, c.named) {
				t.Fatalf("the object is the old one, or twincc does not say why it compiled:\n%s", said)
			}
		})
	}
}

func TestTimeIsNotCached(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("second/value.h", valueHeader("__TIME__[7]")+"const char *when = __TIME__;\n")
	before := p.firstEdit("uses the date or time")
	time.Sleep(1100 * time.Millisecond)
	if after, said := p.build(); after == before {
		t.Fatalf("the object holds an old time\n%s", said)
	}
}

func TestDateFollowsSourceDateEpoch(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("second/value.h", valueHeader("__DATE__[10]"))
	p.env = p.env.With("SOURCE_DATE_EPOCH", "0")
	p.firstEdit("use __DATE__")
	before := p.buildRight(fileHit)
	p.env = p.env.With("SOURCE_DATE_EPOCH", "100000000")
	if p.buildRight() == before {
		t.Fatal("the date does not reach even plain clang's object")
	}
}

// Bazel gives these flags to every compile.
func TestRedactedClockIsCached(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.flags = append(p.flags, "-Wno-builtin-macro-redefined", `-D__DATE__="redacted"`, `-D__TIMESTAMP__="redacted"`, `-D__TIME__="redacted"`)
	p.build()
	p.buildRight(fileHit)
}

// The header changes after the front ends have read it, and before twincc looks.
func TestHeaderEditedDuringCompile(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("later.h", valueHeader("2"))
	p.wrap("ptxas", "ptxas", "[ ! -f later.h ] || mv later.h second/value.h", "")
	p.flags = append(p.flags, "--ptxas-path="+p.path("ptxas"))
	first, _ := p.build()
	if p.buildRight() == first {
		t.Fatal("the edit did not happen")
	}
	p.write("second/value.h", valueHeader("1"))
	if p.buildRight() != first {
		t.Fatal("the first build was not of the old header")
	}
}

// What a script runs cannot be asked, so its stage is never reused. The others still are.
func TestScriptForAToolAlwaysRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.wrap("ptxas", "ptxas", "", "$LEVEL")
	p.flags = append(p.flags, "--ptxas-path="+p.path("ptxas"))
	before, _ := p.build()
	p.env = p.env.With("LEVEL", "-O0")
	if p.buildRight("ptxas is a script", "cache hit for back end sm_75") == before {
		t.Fatal("the variable does not reach even plain clang's object")
	}
}

// The words that could be pasted raise a doubt, and the preprocessor settles it.
func TestPastedTimeIsNotCached(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	const pasting = "#define BUILTIN(name) __##name##__\nenum { FIRST, TIME, LAST };\n"
	p.write("k.cu", source+pasting)
	p.build()
	_, said := p.build()
	p.expect(said, fileHit)
	p.write("k.cu", source+pasting+"char second = BUILTIN(TIME)[7];\n")
	_, said = p.build()
	p.expect(said, "not stored, because a macro uses the date or time")
}

// Clang's driver gives this warning, so the plan holds it.
func TestWarningOfMissingFolderFollowsTheFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.flags = append(p.flags, "-Wmissing-include-dirs", "-Igenerated")
	p.buildRight("no such include directory")
	p.write("generated/a.h", "")
	if _, said := p.build(); strings.Contains(said, "no such include directory") {
		t.Fatalf("the warning is an old one:\n%s", said)
	}
}

// The object holds neither checkout's path, but what the map leaves of it.
func TestMapOfAFolderAboveTwoCheckouts(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	above := p.dir
	p.flags = append(p.flags, "-g", "-fdebug-prefix-map="+above+"=/home")
	for _, checkout := range []string{"/one", "/two"} {
		p.dir = above + checkout
		p.write("k.cu", source)
		p.write("second/value.h", valueHeader("1"))
		if object, said := p.build(); object != p.uncached() {
			t.Fatalf("the object depends on the cache\n%s", said)
		}
	}
}

// The object depends on the checkout's path and does not hold it: __FILE__ has what a map leaves of it, and a unit id its hash.
func TestCheckoutPathInAnotherForm(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	above := p.dir
	common := slices.Concat(p.flags, []string{"-fgpu-rdc"})
	for flag, code := range map[string]string{
		"-fmacro-prefix-map=" + above + "=.": "#include <assert.h>\nvoid f(int x) { assert(x); }\n",
		"-cuid=CHECKOUT/k.cu":                "static __attribute__((device)) int v;\nvoid *f() { return &v; }\n",
	} {
		var objects []string
		for _, checkout := range []string{"/one", "/two"} {
			p.dir = above + checkout
			p.flags = slices.Concat(common, []string{"-I" + p.dir, strings.ReplaceAll(flag, "CHECKOUT", p.dir)})
			p.write("code.h", code)
			p.write("k.cu", "#include <code.h>\n")
			object, _ := p.build()
			objects = append(objects, object)
		}
		if objects[0] == objects[1] {
			t.Errorf("under %s, the second checkout got the first one's object", flag)
		}
	}
}

// Without --rocm-path, clang's driver takes the newest release that is installed.
func TestNewerROCmBesideTheOld(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.env = p.env.With("ROCM_PATH", "").With("HIP_PATH", "")
	p.flags = []string{"-x", "hip", "--offload-arch=gfx90a", "--sysroot=" + p.path("root"), "-nogpulib", "-nobuiltininc", "-c"}
	p.write("k.cu", "const char *release = RELEASE;\n")
	for _, minor := range []string{"1", "2"} {
		release := "root/opt/rocm-6." + minor + ".0"
		p.write(release+"/share/hip/version", "HIP_VERSION_MAJOR=6\nHIP_VERSION_MINOR="+minor+"\nHIP_VERSION_PATCH=0\n")
		p.write(release+"/include/__clang_hip_runtime_wrapper.h", `#define RELEASE "release `+minor+`"`)
		p.build()
		object, said := p.build()
		p.expect(said, "cache hit")
		if !strings.Contains(object, "release "+minor) {
			t.Fatalf("the object is not of release %s", minor)
		}
	}
}
