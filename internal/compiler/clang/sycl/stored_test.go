package sycl

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/twincc/twincc/internal/compiler/clang/witness"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// stored is what Intel's compiler made of one source, by file name.
type stored map[string]string

func load(t testing.TB, name string) stored {
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := stored{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// storedPass is a side's preprocessed text. No stored case needs a compiler's second look.
type storedPass string

func (p storedPass) Preprocess() (*cpptext.Preprocessed, error) {
	return cpptext.ParsePreprocessed(string(p)), nil
}
func (storedPass) Survey(string) (*entity.Side, error) { return nil, errors.ErrUnsupported }

func (p storedPass) pass() witness.Pass {
	return witness.Pass{Preprocess: p.Preprocess, Survey: p.Survey}
}

func (s stored) resolve(t *testing.T) (*Header, []finding.Finding, map[string]string) {
	header, err := ParseHeader(s["header.h"])
	if err != nil {
		t.Fatal(err)
	}
	r := Reader{Header: header, Source: "k.cpp", Library: "/oneapi/include/sycl"}
	host, hostErr := r.Read(s["host.txt"], "")
	device, deviceErr := r.Read(s["device.txt"], "spir64")
	if hostErr != nil || deviceErr != nil {
		t.Fatal(hostErr, deviceErr)
	}
	u := &entity.Unit{Source: "k.cpp", Host: host, Devices: []*entity.Side{device}}
	if name := r.Unprobed(u.Devices[0]); name != "" {
		t.Fatalf("no probe shows %s", name)
	}
	files := &cpptext.Files{}
	files.Set("k.cpp", s["k.cpp"])
	w := &witness.Ordered{Witness: witness.Witness{Files: files, Host: storedPass(s["host.i"]).pass(), Device: storedPass(s["device.i"]).pass()}}
	pairing, err := agree.Pair(u.Host, u.Devices[0], w)
	if err != nil {
		t.Fatal(err)
	}
	findings, keys, _ := r.Resolve(u, []*agree.Pairing{pairing}, []string{"k.cpp"})
	findings = finding.Policy{}.Apply(findings)
	return header, slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Severity == finding.Remark }), keys
}

func TestHeaderLocatesKernels(t *testing.T) {
	header, _, _ := load(t, "single_task_shift").resolve(t)
	if got := header.Kernel("_ZTSZ4mainEUlvE0_").Position.String(); got != "k.cpp:16:33" {
		t.Errorf("the second kernel is at %s", got)
	}
}

func TestRenumberedKernelsGetTheHostsKeys(t *testing.T) {
	header, findings, keys := load(t, "single_task_shift").resolve(t)
	want := map[string]string{"_ZTSZ4mainEUlvE_": "_ZTSZ4mainEUlvE0_", "_ZTSZ4mainEUlvE0_": "_ZTSZ4mainEUlvE1_"}
	if len(findings) > 0 || !maps.Equal(keys, want) {
		t.Fatalf("findings %v, keys %v", findings, keys)
	}
	// The key that ends in "E0_" must now lead to the first kernel.
	_, entry, _ := strings.Cut(header.Rekey(keys), `'\x45', '\x30', '\x5f'> {`)
	if _, name, _ := strings.Cut(entry, "return "); !strings.HasPrefix(name, `"_ZTSZ4mainEUlvE_"`) {
		t.Errorf("it leads to %.40s", name)
	}
}

func TestWrappedKernelsFollowTheirLambdas(t *testing.T) {
	_, findings, keys := load(t, "wrapped_shift").resolve(t)
	if len(findings) > 0 || len(keys) != 6 {
		t.Fatalf("findings %v, keys %v", findings, keys)
	}
	// The host has one more lambda of each signature before all of these.
	next := strings.NewReplacer("4mainEUlvE_", "4mainEUlvE0_", "4mainEUlvE0_", "4mainEUlvE1_", "4mainEUlvE1_", "4mainEUlvE2_", "4mainEUlvE2_", "4mainEUlvE3_",
		"4mainENKUlRN4sycl3_V17handlerEE_", "4mainENKUlRN4sycl3_V17handlerEE0_", "4mainENKUlRN4sycl3_V17handlerEE0_", "4mainENKUlRN4sycl3_V17handlerEE1_")
	for name, key := range keys {
		if key != next.Replace(name) {
			t.Errorf("%s has the key %s", name, key)
		}
	}
}

func TestAgreeingKernelsAreUntouched(t *testing.T) {
	s := load(t, "everyday")
	header, findings, keys := s.resolve(t)
	if len(findings) > 0 || header.Rekey(keys) != s["header.h"] {
		t.Fatalf("findings %v, keys %v", findings, keys)
	}
}

// Where the library's inline namespace starts to be printed must not matter, or a member would lose its size.
func TestInlineNamespaceAppearsInMidFile(t *testing.T) {
	s := load(t, "everyday")
	s["host.txt"] = strings.ReplaceAll(s["host.txt"], "  class sycl::detail::half_impl::half ", "  class sycl::_V1::detail::half_impl::half ")
	if _, findings, _ := s.resolve(t); len(findings) > 0 || !strings.Contains(s["host.txt"], "_V1::detail::half_impl") {
		t.Fatal(findings)
	}
}

func TestSmallFloatsMustHaveOneEncoding(t *testing.T) {
	s := load(t, "everyday")
	s["host.txt"] = strings.ReplaceAll(s["host.txt"], "detail::half_impl::half", "ext::oneapi::bfloat16")
	if _, findings, _ := s.resolve(t); !strings.Contains(finding.Text(findings, false), "differs is options.bias [layout-mismatch]") {
		t.Fatal(findings)
	}
}

func TestClassBehindAPointer(t *testing.T) {
	side := func(number string) *entity.Layout {
		const block = "0 | struct Cell\n0 |   struct Cell * next\n8 |   %s x\n | [sizeof=16, align=8,\n"
		return dump{"struct Cell": fmt.Sprintf(block, number)}.leaf("const struct Cell *", 0)
	}
	if !agree.SameLayout(side("double"), side("double")) || agree.SameLayout(side("double"), side("float")) {
		t.Error("only a member of another type must count")
	}
}

func TestRefusals(t *testing.T) {
	for name, want := range map[string][]string{
		"capture_order":    {"k.cpp:11:21: error", "the first member that differs is small [layout-mismatch]"},
		"host_only_kernel": {"k.cpp:15:17: error", "[host-only-lambda]", "kernel Clear ", "[missing-kernel]"},
	} {
		_, findings, _ := load(t, name).resolve(t)
		text := finding.Text(findings, false)
		if strings.Count(text, "error") != len(want)/2 || slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(text, part) }) {
			t.Errorf("%s: want %q in\n%s", name, want, text)
		}
	}
}

func TestDefinedGlobal(t *testing.T) {
	for line, want := range map[string]string{
		"static sycl::device_global<int> a;":           "a",
		"device_global<std::array<int, 2>> b{};":       "b",
		"extern device_global<int> c;":                 "",
		"using G = device_global<int>;":                "",
		"using sycl::device_global;":                   "",
		"void f(device_global<int> &d);":               "",
		"device_global<int> &e = other, *unrelated{};": "",
	} {
		var tokens []string
		for token := range cpptext.Tokens(line) {
			tokens = append(tokens, token.Text)
		}
		if got := definedGlobal(tokens); got != want {
			t.Errorf("%s defines %q, want %q", line, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	s := load(f, "single_task_shift")
	f.Add(s["header.h"], s["host.txt"], `device_global_map::add((void *)&::g, "_Z1g");`)
	f.Add(s["header.h"], dumpHeading+"0 | struct __twincc_global<0, G>\n0 |   struct A[2] value\n | [sizeof=8, align=4,\n\n", "")
	f.Fuzz(func(t *testing.T, text, layouts, footer string) {
		header, err := ParseHeader(text)
		if err != nil {
			return
		}
		if header.Rekey(nil) != text {
			t.Error("a header with no new keys has changed")
		}
		_, _ = (&Reader{Header: header, Footer: ParseFooter(footer)}).Read(layouts, "")
	})
}
