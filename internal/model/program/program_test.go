package program

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
)

const (
	add   = "_Z3addIiEvPT_"
	short = 100
	long  = 10000
)

// kernel makes a copy from words such as "sm_80=1", which give its code on each target.
func kernel(size uint64, bodies ...string) *Kernel {
	k := &Kernel{Name: add, Stub: add}
	for _, text := range bodies {
		target, code, _ := strings.Cut(text, "=")
		k.Bodies = append(k.Bodies, Body{Target: target, Code: uint64(code[0]), Size: size})
	}
	return k
}

func with(k *Kernel, change func(*Kernel)) *Kernel {
	change(k)
	return k
}

func using(v Variable) *Kernel {
	v.Name, v.Key = "bias", "bias"
	return with(kernel(short, "sm_80=1"), func(k *Kernel) { k.Variables = []*Variable{&v} })
}

func object(name string, kernels ...*Kernel) *File {
	f := &File{Name: name, Kind: Object, Content: uint64(name[0]), Kernels: kernels}
	for _, k := range kernels {
		k.Origin = name
		for _, v := range k.Variables {
			v.Origin, f.Variables = name, append(f.Variables, v)
		}
	}
	return f
}

func library(name, runtime string, k *Kernel) *File {
	k.Export = Export{Symbol: add, Replaceable: true}
	return &File{Name: name, Kind: Library, Runtime: runtime, Kernels: []*Kernel{k}}
}

func verdict(findings []finding.Finding) string {
	var words []string
	for _, f := range (finding.Policy{}).Apply(findings) {
		words = append(words, fmt.Sprint(f.Severity, " ", f.ID))
	}
	return strings.Join(words, ", ")
}

func expect(t *testing.T, name, want string, inLoadOrder bool, files ...*File) {
	t.Helper()
	if got := verdict(Check(files, inLoadOrder)); got != want {
		t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

func TestCopiesOfAKernel(t *testing.T) {
	const merged, clash = "warning merged-kernel", "warning name-clash"
	strong := func(k *Kernel) { k.Binding = Strong }
	params := func(size uint64) func(*Kernel) {
		return func(k *Kernel) { k.Bodies[0].Params = []entity.Param{{Size: size}} }
	}
	for name, c := range map[string]struct {
		a, b *Kernel
		want string
	}{
		"identical":                {kernel(short, "sm_80=1"), kernel(short, "sm_80=1"), ""},
		"other code":               {kernel(long, "sm_80=1"), kernel(long, "sm_80=2"), clash},
		"other strong code":        {with(kernel(long, "sm_80=1"), strong), with(kernel(long, "sm_80=2"), strong), "error name-clash"},
		"other parameters":         {with(kernel(long, "sm_80=1"), params(4)), with(kernel(long, "sm_80=1"), params(8)), "error name-clash"},
		"a compiler's choices":     {kernel(long, "sm_80=1", "sm_90=1"), kernel(long, "sm_80=2", "sm_90=1"), ""},
		"short, on one target":     {kernel(short, "sm_80=1", "sm_90=1"), kernel(short, "sm_80=2", "sm_90=1"), clash},
		"an assembler's choices":   {kernel(short, "sm_80=1", "compute_80=1"), kernel(short, "sm_80=2", "compute_80=1"), ""},
		"addresses in the code":    {kernel(short, "sm_80=1"), with(kernel(short, "sm_80=2"), func(k *Kernel) { k.Bodies[0].Layout = 1 }), ""},
		"other targets":            {kernel(short, "sm_80=1"), kernel(short, "sm_90=2"), merged},
		"tuned code is lost":       {kernel(short, "sm_80=1"), kernel(short, "sm_80=1", "sm_86=2"), merged},
		"tuned code is gained":     {kernel(short, "sm_80=1", "sm_86=2"), kernel(short, "sm_80=1"), ""},
		"PTX in one":               {kernel(short, "sm_80=1", "compute_80=2"), kernel(short, "sm_80=1"), merged},
		"a counter":                {using(Variable{Size: 4}), using(Variable{Size: 4}), merged},
		"a seed":                   {using(Variable{Size: 8, Initialized: true}), using(Variable{Size: 8, Initialized: true}), merged},
		"a table":                  {using(Variable{Size: 800, Initialized: true}), using(Variable{Size: 800, Initialized: true}), ""},
		"a table that a host sets": {using(Variable{Size: 800, Constant: true}), using(Variable{Size: 800, Constant: true, HostUses: true}), merged},
		"a const":                  {using(Variable{Size: 4, ReadOnly: true, HostUses: true}), using(Variable{Size: 4, ReadOnly: true}), ""},
		"an empty object":          {using(Variable{Size: 1}), using(Variable{Size: 1}), ""},
		"joined by a device link":  {using(Variable{Size: 4, Scope: OneInProgram}), using(Variable{Size: 4, Scope: OneInProgram}), ""},
		"only the kept copy runs":  {using(Variable{Size: 4, Scope: OneInSource}), using(Variable{Size: 4, Scope: OneInSource}), ""},
		"the host uses the other": {
			using(Variable{Size: 4, Scope: OneInSource}), using(Variable{Size: 4, Scope: OneInSource, HostUses: true}), "warning split-variable",
		},
	} {
		expect(t, name, c.want, false, object("a.o", c.a), object("b.o", c.b))
	}
}

func TestManyFilesWithOneCauseGetOneFinding(t *testing.T) {
	var files []*File
	for i := range 100 {
		files = append(files, object(fmt.Sprint(i, ".o"), using(Variable{Size: 4})))
	}
	findings := Check(files, false)
	if text := finding.Text(findings, false); len(findings) != 1 || !strings.Contains(text, "both 0.o and 1.o") || !strings.Contains(text, "and 94 more") {
		t.Error(text)
	}
}

func TestUnitIDs(t *testing.T) {
	unit := func(name string, change func(*File)) *File {
		f := object(name)
		f.UnitIDs = []string{"1234"}
		change(f)
		return f
	}
	plain := func(*File) {}
	expect(t, "two objects", "error duplicate-unit-id", false, unit("a.o", plain), unit("b.o", plain))
	expect(t, "in a folder", "warning duplicate-unit-id", false, unit("a.o", plain), unit("b.o", func(f *File) { f.Found = true }))
	expect(t, "its copy in an archive", "", false, unit("a.o", plain), unit("a.a(a.o)", func(f *File) { f.Member = true }))
}

func TestSharedStubs(t *testing.T) {
	const shared, fails = "libcudart.so.12", "error shared-stub"
	same := func() *Kernel { return kernel(short, "sm_80=1") }
	called := func() *Kernel { return with(same(), func(k *Kernel) { k.Called = true }) }
	expect(t, "equal", "", false, library("a", shared, called()), library("b", "libcudart.so", called()))
	expect(t, "other code", fails, false, library("a", shared, same()), library("b", shared, kernel(short, "sm_80=2")))
	expect(t, "static runtimes", fails, false, library("a", "", called()), library("b", "", called()))
	expect(t, "two versions of the runtime", fails, false, library("a", shared, called()), library("b", "libcudart.so.13", called()))
	through := func(launcher string) *Kernel {
		return with(same(), func(k *Kernel) { k.Callers = []Export{{Symbol: launcher, Replaceable: true}} })
	}
	expect(t, "one weak launcher", "", false, library("a", "", through("launch")), library("b", "", through("launch")))
	expect(t, "two weak launchers", fails, false, library("a", "", through("launch")), library("b", "", through("other")))
	expect(t, "inlined launches", "", false, library("a", "", same()), library("b", "", kernel(short, "sm_80=2")))
	expect(t, "launched by pointer", "warning shared-stub", false,
		library("a", "", same()), library("b", "", with(same(), func(k *Kernel) { k.Escapes = true })))
	expect(t, "either may come first", fails, false, library("a", "", called()), library("b", "", same()))
	expect(t, "the caller comes first", "", true, library("a", "", called()), library("b", "", same()))

	gain := func(hostUses bool) *Kernel {
		return using(Variable{Size: 4, Scope: OneInSource, Constant: true, HostUses: hostUses})
	}
	withGain := func(name string, hostUses bool) *File {
		f := library(name, shared, gain(hostUses))
		f.Variables = f.Kernels[0].Variables
		return f
	}
	expect(t, "the last to load runs, and is written", "", true, withGain("a", false), withGain("b", true))
	expect(t, "the last to load runs, and the first is written", "warning split-variable", true, withGain("a", true), withGain("b", false))

	a, b := library("a", "", called()), library("b", "", called())
	a.Soname, b.Soname = "libx.so.1", "libx.so.1"
	expect(t, "two builds of one library", "", false, a, b)
}

func TestHelpers(t *testing.T) {
	const warns = "warning shared-helper"
	file := func(name string, k *Kernel, helpers ...Helper) *File {
		f := &File{Name: name, Kind: Library}
		for i, h := range helpers {
			h.Export, h.Kernels = Export{Symbol: fmt.Sprint("helper", i), Replaceable: true}, []*Kernel{k}
			f.Helpers = append(f.Helpers, &h)
		}
		return f
	}
	pair := func(second *Kernel, helpers ...Helper) []*File {
		return []*File{file("a", kernel(short, "sm_80=1"), helpers...), file("b", second, helpers...)}
	}
	launch, configure := Helper{Launches: true}, Helper{Configures: true}
	renamed := with(kernel(short, "sm_80=1"), func(k *Kernel) { k.Name = "other" })
	expect(t, "equal kernels", "", true, pair(kernel(short, "sm_80=1"), launch)...)
	expect(t, "other targets", warns, true, pair(kernel(short, "sm_90=1"), launch)...)
	expect(t, "another kernel", warns, true, pair(renamed, launch)...)
	expect(t, "a cache that other kernels pass by", "", true, pair(renamed, Helper{IsCache: true})...)
	expect(t, "configured there and launched here", warns, true, pair(kernel(short, "sm_80=1"), configure)...)
	expect(t, "configured and launched there", "", true, pair(kernel(short, "sm_80=1"), configure, launch)...)
}

func TestLambdaState(t *testing.T) {
	// Each file has a weak function that copies the wrapper. Its caller makes the wrapper inline, or has a weak function do that too.
	file := func(name string, inlinesConstructor bool) *File {
		state := []*LambdaState{{Lambda: "lambda", Origin: name}}
		weak := func(symbol string) *Function {
			return &Function{Name: symbol, Export: Export{Symbol: symbol, Replaceable: true}, States: state}
		}
		caller := &Function{Name: "caller", States: state, Callees: []*Function{weak("copy")}}
		if !inlinesConstructor {
			caller.States, caller.Callees = nil, append(caller.Callees, weak("make"))
		}
		f := object(name)
		f.Functions = append(slices.Clone(caller.Callees), caller)
		return f
	}
	expect(t, "nothing inlined", "", false, file("a.o", false), file("b.o", false))
	expect(t, "only the later file has a constructor to keep", "warning lambda-state", false, file("a.o", true), file("b.o", false))
	expect(t, "inlined in the later file", "warning lambda-state", false, file("a.o", false), file("b.o", true))
}

func TestDeviceLinks(t *testing.T) {
	app := &File{Name: "app", Kind: Executable, Relocatable: []Relocatable{{Language: "CUDA", Unlinked: true, Awaits: "link"}}}
	expect(t, "none", "error unlinked-device-code", false, app)
	expect(t, "in another file", "", false, app, &File{Name: "lib", Kind: Library, Links: []Export{{Symbol: "link"}}})

	input := &File{Name: "a.o", Kind: Object, Relocatable: []Relocatable{{Origin: "a.o", Targets: []string{"sm_80"}, Names: []string{add}}}}
	for target, blamed := range map[string]bool{"sm_52": true, "sm_90": true, "sm_80": false, "sm_86": false} {
		missing := finding.Finding{ID: finding.MissingKernel, Name: add, Targets: []string{target}}
		text := finding.Text(BlameDeviceLinks([]finding.Finding{missing}, []*File{input}), false)
		if strings.Contains(text, "made for "+target+", but a.o was compiled for sm_80 only") != blamed {
			t.Errorf("a link for %s: %s", target, text)
		}
	}
}
