package dryrun

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// The stored plans are those of two releases for:
//
//	nvcc -gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=[sm_80,sm_86] -c 'a b.cu' -DTEXT='"x y"' -MD -o out.o
func stored(t testing.TB, release string) string {
	text, err := os.ReadFile("testdata/" + release + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestParse(t *testing.T) {
	for _, release := range []string{"12.9", "13.0"} {
		p, err := Parse(stored(t, release))
		if err != nil {
			t.Fatal(release, err)
		}
		if p.Source != "a b.cu" || p.Output != "out.o" || p.DependencyFile != "out.d" || p.Registrar() != 1 {
			t.Errorf("%s: got %q, %q, %q and registrar %d", release, p.Source, p.Output, p.DependencyFile, p.Registrar())
		}
		if got := p.Devices[0].Target() + " " + p.Devices[1].Target(); got != "sm_75 compute_80" || len(p.Bundle.Images()) != 3 {
			t.Errorf("%s: got targets %s, and images %q", release, got, p.Bundle.Images())
		}
		if got := p.Host.Preprocess.Value("-D"); got != `TEXT="x y"` || !strings.HasPrefix(p.Devices[0].Compile[0], "/opt/cuda/") {
			t.Errorf("%s: got the macro %q, and the program %s", release, got, p.Devices[0].Compile[0])
		}
	}
}

func TestNewFlagsAndStepsAreListed(t *testing.T) {
	text := stored(t, "13.0")
	const step = "#$ polish " + Folder + "/k.rough -o " + Folder + "/k.smooth\n"
	for want, changed := range map[string]string{
		"[]":                              text,
		"[{ptxas --new 3}]":               strings.Replace(text, "ptxas -arch", "ptxas --new 3 -arch", 1),
		"[{the host compiler -Wp,-MD,x}]": strings.Replace(text, " -E ", " -E -Wp,-MD,x ", 1),
		"[{the host compiler @flags}]":    strings.Replace(text, " -E ", " -E @flags ", 1),
		"[{cicc --notes}]":                strings.Replace(text, `.cpp1.ii" -o`, `.cpp1.ii" --notes `+Folder+"/k.notes -o", 1),
		"[{polish }]":                     strings.Replace(text, "#$ fatbinary", step+"#$ fatbinary", 1),
	} {
		p, err := Parse(changed)
		if err != nil {
			t.Fatalf("%s: %v", want, err)
		}
		if got := fmt.Sprint(p.Unknown()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestStepsThatCannotBeFollowedAreAnError(t *testing.T) {
	text := stored(t, "13.0")
	for want, changed := range map[string]string{
		"more than a program":         strings.Replace(text, " -E ", " -E `date` ", 1),
		"program with arguments":      strings.Replace(text, "#$ ptxas", "#$ true | ptxas", 1),
		"does not know: tileiras":     text + "#$ tileiras in -o out\n",
		"joined in a way":             strings.Replace(text, "#$ fatbinary", "fatbinary", 1),
		"runs nvcc more than once":    text + text,
		"does not know: ptxas on k.p": text + "#$ ptxas k.ptx -o k.cubin\n",
	} {
		if _, err := Parse(changed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
	if _, err := Parse("#$ g++ -c a.cpp -o a.o\n"); !errors.Is(err, ErrNoCUDA) {
		t.Errorf("got %v for a C++ file", err)
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	text := strings.ReplaceAll(stored(t, "12.9"), `.cubin" `+"\n", `.cubin" > /tmp/t_stdout 2>/tmp/t_stderr`+"\n")
	if p, err := Parse(text); err != nil || !strings.Contains(text, "_stdout") || len(p.Devices[1].Assemble) != 2 {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(stored(f, "12.9"))
	f.Add("#$ cicc\n#$ cudafe++\n")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Parse(text); err == nil && (len(p.Devices) == 0 || p.Devices[0].Preprocess == nil) {
			t.Error("a plan has no device")
		}
	})
}

func TestAnUnknownFlagsValueIsDroppedOnlyAfterThatFlag(t *testing.T) {
	step := Step{"g++", "-E", "-isystem", "inc", "-iplugindir", "inc", "-m64", "k.cu", "-o", "k.ii"}
	if got, want := strings.Join(step.WithoutUnknownFlags(), " "), "g++ -E -isystem inc -m64 k.cu -o k.ii"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSplit(t *testing.T) {
	whole := Step(strings.Fields("cicc --c++17 --device-c -arch compute_90a -m64 --no-version-ident -ftz=1 -fmad=0 -maxreg 32 --error_limit 5 k.ii -o k.ptx"))
	frontEnd, optimizer, obstacle := whole.Split()
	want := "cicc -lgenfe --c++17 --device-c --nv_arch compute_90a --m64 --error_limit 5 k.ii -o " + Bitcode + " --emit-llvm-bc; " +
		"cicc -libnvvm --device-c -arch=compute_90a -ftz=1 -fma=0 -maxreg=32 " + Bitcode + " -o " + OptimizedPTX
	if got := strings.Join(frontEnd, " ") + "; " + strings.Join(optimizer, " "); got != want || obstacle != "" {
		t.Errorf("got %s, and the obstacle %q", got, obstacle)
	}
	for _, flag := range []string{"-g", "-O2", "-olto", "--emit-optix-ir", "-show-src", "--partial-link", "--next-year"} {
		if _, _, obstacle := whole.With(flag).Split(); obstacle != flag {
			t.Errorf("%s gave the obstacle %q", flag, obstacle)
		}
	}
}
