package cpp

import (
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/compiler/prefix"
)

const (
	plainOutput = "# 0 \"k.cu\"\n# 0 \"<command-line>\"\n# 1 \"k.cu\"\n\n# 1 \"a.h\" 1\nint a;\n# 3 \"k.cu\" 2\nint k;\n"
	headerStart = "# 0 \"k.cu\"\n#pragma GCC pch_preprocess \"x\"\n# 1 \"k.cu\"\n\n#include \"a.h\"\n"
)

func splice(output string) (text, problem string) {
	level := prefix.Level{Directives: []prefix.Directive{{Header: "a.h", Line: 2}}, Parts: []prefix.Part{{Path: "k.cu"}}}
	stored, _ := cutOut(plainOutput, level)
	s := splicer{level: level, stored: &stored, isRead: func(include) bool { return false }}
	result, problem := s.splice(output)
	return string(result), problem
}

func TestSplice(t *testing.T) {
	const entered = headerStart + "# 2 \"k.cu\"\n# 1 \"a.h\" 1\n"
	for output, want := range map[string]string{
		headerStart + "int k;\n":                                    "",
		entered + "# 3 \"k.cu\" 2\nint k;\n":                        "",
		entered + "int a;\n# 3 \"k.cu\" 2\nint k;\n":                "no include guard",
		headerStart + "#include \"b.h\"\n":                          "same contents",
		headerStart + "int k;\n# 1 \"s.h\" 1 3\n#include \"b.h\"\n": "other paths",
		plainOutput: "did not use the precompiled header",
	} {
		text, problem := splice(output)
		if !strings.Contains(problem, want) || want == "" && text != plainOutput {
			t.Errorf("%q: got %q, %s", output, text, problem)
		}
	}
}

func FuzzSplice(f *testing.F) {
	f.Add(headerStart + "int k;\n")
	f.Fuzz(func(t *testing.T, output string) {
		if text, problem := splice(output); problem == "" && !strings.Contains(text, "int a;") {
			t.Fatal("the stored text is missing")
		}
	})
}
