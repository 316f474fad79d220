package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
)

func ptx(version int, kernels ...string) format.Part {
	text := fmt.Sprintf(".version 8.0\n.target sm_%d\n", version)
	for _, name := range kernels {
		text += ".entry " + name + "() { ret; }\n"
	}
	return format.Part{Kind: format.PTX, Target: fmt.Sprint("compute_", version), Data: []byte(text)}
}

// checkParts applies the rules of one file to a fat binary that registers the kernel "k".
func checkParts(t *testing.T, options Options, parts ...format.Part) string {
	path := filepath.Join(t.TempDir(), "k.ptx")
	if err := os.WriteFile(path, ptx(50).Data, 0o600); err != nil {
		t.Fatal(err)
	}
	var words []string
	failures := gpufile.Walk([]string{path}, func(f *gpufile.File) error {
		b := f.FatBinaries[0]
		b.Role, b.Parts, b.Registrations = gpufile.Registered, parts, []hostcode.Registration{{Kind: entity.Kernel, Name: "k"}}
		c := fileCheck{File: f, options: options}
		required := newRequirement(options.Require)
		err := required.check(&c)
		missing, _ := required.report()
		for _, found := range options.Policy.Apply(append(c.findings, missing...)) {
			words = append(words, fmt.Sprint(found.Severity, " ", found.ID, " ", found.Targets))
		}
		for _, gap := range c.unverified {
			words = append(words, string(gap.Reason))
		}
		return err
	})
	if failures != nil {
		t.Fatal(failures)
	}
	return strings.Join(words, ", ")
}

func TestRulesOfOneFatBinary(t *testing.T) {
	require := func(device string) Options { return Options{Require: []string{device}} }
	newerOnly := []format.Part{ptx(75), ptx(90, "k")}
	for name, c := range map[string]struct {
		options Options
		parts   []format.Part
		want    string
	}{
		"sound":                    {require("sm_90"), []format.Part{ptx(75, "k")}, ""},
		"on no target":             {Options{}, []format.Part{ptx(75, "other")}, "error missing-kernel [compute_75]"},
		"left out of an older GPU": {Options{}, newerOnly, "warning missing-kernel [compute_75]"},
		"which is required":        {require("sm_80"), newerOnly, "error missing-kernel [compute_75]"},
		"which is not required":    {require("sm_90"), newerOnly, "warning missing-kernel [compute_75]"},
		"left out of a newer GPU":  {require("sm_90"), []format.Part{ptx(75, "k"), ptx(90)}, "error missing-kernel [compute_90]"},
		"strictly":                 {Options{Policy: finding.Policy{Strict: true}}, newerOnly, "error missing-kernel [compute_75]"},
		"too new for a GPU":        {require("sm_75"), []format.Part{ptx(90, "k")}, "error missing-target [sm_75]"},
		"in two images":            {Options{}, []format.Part{ptx(75, "other"), ptx(75, "k")}, ""},
		"unreadable":               {Options{}, []format.Part{{Kind: format.LTOIR, Target: "lto_75"}}, "lto-ir"},
		"kept elsewhere":           {Options{}, nil, "external-code"},
	} {
		if got := checkParts(t, c.options, c.parts...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAStaticKernelOfTwoFilesAtOneAddressIsFolded(t *testing.T) {
	for name, want := range map[string]int{"_ZL4fillv": 1, "_Z4fillIiEvv": 0} {
		registered := []hostcode.Registration{{Kind: entity.Kernel, Name: name, Host: 0x1000}}
		f := &gpufile.File{FatBinaries: []*gpufile.FatBinary{{Registrations: registered}, {Registrations: registered}}}
		if got := checkFolded(f); len(got) != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
