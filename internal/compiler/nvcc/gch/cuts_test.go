package gch

import (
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
