package unitid

import (
	"strings"
	"testing"
)

// The lines are shortened from clang 23's IR for HIP under -fprofile-generate.
func TestSubstituteInProfileNames(t *testing.T) {
	const id = "0123456789abcdef"
	for line, isReplaced := range map[string]bool{
		`@__llvm_profile_shadow_data_ID_0 = global ptr null`:                      true,
		`@2 = private constant [41 x i8] c"__llvm_profile_sections_ID\00"`:        true,
		`@__llvm_prf_nm_postfix = private constant [18 x i8] c"_ID\00"`:           true,
		`@.str = private constant [18 x i8] c"_ID\00"`:                            false,
		`@.str = private constant [45 x i8] c"see __llvm_profile_sections_ID\00"`: false,
	} {
		got := string(Substitute([]byte(strings.ReplaceAll(line, "ID", Placeholder)), id))
		if strings.Contains(got, id) != isReplaced {
			t.Errorf("%s became %s", line, got)
		}
	}
}
