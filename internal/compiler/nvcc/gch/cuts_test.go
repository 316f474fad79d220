package gch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestCutsAreOnlyWhereNoStateIsOpen(t *testing.T) {
	for text, isCut := range map[string]bool{
		"int a;\n": true,
		"namespace n { char c = '}'; const char *s = \"}\";\n":                                                        false,
		"template <class T>\n":                                                                                        false,
		"#pragma pack(push, 1)\nint a;\n":                                                                             false,
		"#pragma pack(push, 1)\n#pragma pack(pop)\nint a;\n":                                                          true,
		"#pragma pack(2)\n#pragma pack(push)\n#pragma pack()\n#pragma pack(pop)\nint a;\n":                            false,
		"#pragma pack ( 2 )\n#pragma pack ( )\nint a;\n":                                                              true,
		"#pragma GCC visibility push ( hidden )\nint a;\n":                                                            false,
		"#pragma GCC optimize(\"O0\")\nint a;\n":                                                                      false,
		"#pragma GCC diagnostic ignored \"-Wall\"\nint a;\n":                                                          true,
		"#pragma GCC diagnostic push\n#pragma GCC diagnostic warning \"-Wall\"\n#pragma GCC diagnostic pop\nint a;\n": false,
		"#pragma scalar_storage_order big-endian\nint a;\n":                                                           false,
	} {
		first := "int before;\n"
		ends, _ := cutsIn(first + "# 1 \"a.h\"\n" + text)
		if len(ends) == 0 || ends[0] != len(first) || len(ends) > 1 != isCut {
			t.Errorf("%q: cut at %v", text, ends)
		}
	}
}

func TestMoreHeadersKeepTheEarlierCuts(t *testing.T) {
	var text strings.Builder
	var earlier []int
	for header := range 200 {
		fmt.Fprintf(&text, "# 1 \"%d.h\"\n%s", header, strings.Repeat("int a;\n", 10))
		ends, _ := cutsIn(text.String())
		if len(ends) < len(earlier) || !slices.Equal(ends[:len(earlier)], earlier) {
			t.Fatalf("header %d turns the cuts %v into %v", header, earlier, ends)
		}
		earlier = ends
	}
	if last := earlier[len(earlier)-1]; len(earlier) > 100 || last < text.Len()*95/100 {
		t.Errorf("got %d cuts, the last at %d of %d", len(earlier), last, text.Len())
	}
}
