package cpp

import (
	"strings"
	"testing"
)

// A header can reach a builtin through a macro that a flag or the source defines, without naming it.
func TestProbeReadsDefinitions(t *testing.T) {
	for definitions, want := range map[string]string{
		"N=1\n#define M 2\n":                            "",
		"NEXT=__COUNTER__\n":                            "__COUNTER__",
		"#define NEXT __COUNTER__\n":                    "__COUNTER__",
		`#define RESTORE _Pragma("pop_macro(\"min\")")`: `pop_macro("min")`,
		"#define UNIT __BASE_FILE__\n":                  "use __BASE_FILE__",
		`#define LIBRARY _Pragma("GCC system_header")`:  "a macro has a _Pragma",
	} {
		got, err := probeFor(nil, definitions)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", definitions, got, want)
		}
	}
}
