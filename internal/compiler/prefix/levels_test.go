package prefix

import (
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/source/depfile"
)

// tree is a project with one include folder.
type tree map[string]string

func (t tree) Read(path string) string { return t[depfile.Name(path)] }

func (t tree) Exists(path string) bool {
	_, ok := t[depfile.Name(path)]
	return ok
}

func (t tree) OwnFolder(header string, _ bool) (string, bool) {
	return "inc/", t.Exists("inc/" + header)
}

func TestLongestLevel(t *testing.T) {
	cases := map[string]struct{ source, preamble, rest string }{
		"comments and spaces": {
			"/* a */ #  include <a>  // b\n\n#define X /* c\n */ 1\n#include \"b\"\nint x;", "# include <a>\n#define X 1\n#include \"b\"\n", "int x;",
		},
		"continued": {"#define F\\\n(x) \\\r\n x\r\n#include <a>\r\nrest", "#define F(x) x\n#include <a>\n", "rest"},
		"condition": {
			"#if A\n#include <a>\n#else\n#include <b>\n#endif\n#if B\nint x;\n#endif\n",
			"#if A\n#include <a>\n#else\n#include <b>\n#endif\n", "#if B\nint x;\n#endif\n",
		},
		"open condition":   {"#if A\n#include <a>\nint x;\n#endif\n", "#if A\n#include <a>\n#define __twincc_branch1\n#endif\n", "int x;\n#endif\n"},
		"second branch":    {"#include <a>\n#if A\n#else\n#include <b>\n#error", "#include <a>\n", "#if A\n#else\n#include <b>\n#error"},
		"pragma":           {"#include <a>\n#pragma pack(1)\n#include <b>\n", "#include <a>\n", "#pragma pack(1)\n#include <b>\n"},
		"computed":         {"#include <a>\n#include B\n", "#include <a>\n", "#include B\n"},
		"trailing macro":   {"\xef\xbb\xbf#include <a>\n#define X 1\n", "#include <a>\n", "#define X 1\n"},
		"no final newline": {"#include <a>", "", "#include <a>"},
		"line in a test":   {"#define L __LINE__\n#if L\n#include <a>\n#endif\n", "", "#define L __LINE__\n#if L\n#include <a>\n#endif\n"},
	}
	for name, c := range cases {
		levels := Levels("k.cu", tree{"k.cu": c.source})
		last := levels[len(levels)-1]
		if rest := c.source[last.Parts[0].End:]; last.Text() != c.preamble || rest != c.rest {
			t.Errorf("%s: cut into %q and %q", name, last.Text(), rest)
		}
	}
}

func TestLevelsInsideTheFirstHeader(t *testing.T) {
	const common, own = "#include \"common.h\"\n", "#include \"own.h\"\n"
	cases := map[string]struct {
		header string
		want   []string
	}{
		"once":            {"#pragma once\n" + common + "int x;\n", []string{"", common, own}},
		"guard":           {"// c\n#ifndef G\n#define G\n" + common + "#endif\n", []string{"", common, own}},
		"other spelling":  {"#if !defined( G )\r\n# define G 1\r\n#pragma once\r\n" + common + "#endif\n", []string{"", common, own}},
		"no guard":        {common + "#include <cassert>\n", []string{"", common, own}},
		"macro, no guard": {"#undef X\n" + common, []string{"", own}},
		"other macro":     {"#ifndef G\n#define H\n" + common + "#endif\n", []string{"", own}},
		"code first":      {"#pragma once\nint x;\n" + common, []string{"", own}},
		"itself":          {"#pragma once\n" + own, []string{"", own, own}},
	}
	for name, c := range cases {
		var got []string
		for _, level := range Levels("k.cu", tree{"k.cu": own, "inc/own.h": c.header, "inc/common.h": "#pragma once\n"}) {
			got = append(got, level.Text())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// One file cannot find a header beside the source and another beside a header elsewhere.
func TestLevelHasOnePlace(t *testing.T) {
	files := tree{
		"src/k.cu": "#include <own.h>\n#include \"a.h\"\n", "src/a.h": "",
		"inc/own.h": "#pragma once\n#include \"b.h\"\n", "inc/b.h": "",
	}
	var places []string
	for _, level := range Levels("src/k.cu", files) {
		places = append(places, level.Place())
	}
	if want := []string{"", "inc/", "", "src/"}; !slices.Equal(places, want) {
		t.Errorf("got %q, want %q", places, want)
	}
}

func FuzzLevels(f *testing.F) {
	f.Add("// a\n#if A\n#include <a> /* b\n*/\n#endif\n#define X \\\n 1\n#include \"h\"\nint x;", "#ifndef H\n#define H\n#include <c>\n#endif\n")
	f.Fuzz(func(t *testing.T, source, header string) {
		files := tree{"k.cu": source, "h": header}
		for _, level := range Levels("k.cu", files) {
			if strings.Count(level.Text(), "\n") != len(level.Directives)+2*level.open() {
				t.Fatalf("%q has no line for each directive", level.Text())
			}
			for _, part := range level.Parts {
				text := files.Read(part.Path)
				if rest := part.Rest(text); strings.Count(rest, "\n") != strings.Count(text, "\n") || !strings.HasSuffix(rest, text[part.End:]) {
					t.Fatalf("what follows the cut has moved in %q", rest)
				}
			}
		}
	})
}
