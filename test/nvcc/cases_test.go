package nvcc

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sharedCases are those of clang's that nvcc can express, and for which it needs the same outcome.
const sharedCases = `kernel_benign_differences kernel_branch_unrelated kernel_capture_same_name kernel_capture_split kernel_declared_elsewhere
	kernel_dispatch_macro kernel_host_device_launcher kernel_host_only_definition kernel_host_only_instance kernel_host_only_lambda
	kernel_host_only_type kernel_host_only_wrapper kernel_instance_one_target kernel_lambda_every_guard kernel_lambda_if_constexpr
	kernel_lambda_included_twice kernel_lambda_line_directive kernel_lambda_macro kernel_lambda_macro_same_body
	kernel_lambda_multiline_macro kernel_lambda_one_target kernel_lambda_two_units kernel_lambda_wrapped kernel_layout_hidden_splits
	kernel_benign_pointers kernel_layout_behind_pointer kernel_layout_many_splits kernel_layout_one_target kernel_layout_padding kernel_layout_subtle_splits
	kernel_enumerator_passed kernel_layout_split kernel_left_out_on_purpose kernel_plain
	kernel_split_behind_wrapper kernel_type_split kernel_wave_size name_dotted name_unicode name_unicode_everywhere
	unit_across_files unit_linked_twice variable_awkward variable_const variable_host_only_definition variable_host_only_use
	kernel_lambda_contexts kernel_type_switch_left_out kernel_host_only_two_lambdas kernel_type_switch_order kernel_type_switch_other_case kernel_lambda_other_if kernel_host_only_in_overloads
	kernel_host_only_enable_if kernel_instance_left_out_of_link kernel_instance_one_target_rdc variable_layout_split variable_size_split`

func TestCases(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/cases/*.cu")
	for name := range strings.FieldsSeq(sharedCases) {
		paths = append(paths, "../testdata/cases/"+name+".cu")
	}
	for i, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".cu"), func(t *testing.T) {
			t.Parallel()
			p, j := readProgram(t, path), newJudge(t, uint64(i))
			b := j.build(p, "twincc", "nvcc")
			if err := j.verdict(p, b); err != nil {
				t.Fatal(err)
			}
			if slices.Contains(p.says["untouched"], "nvcc") && !j.isLikePlain(p, b) {
				t.Error("the object is not the one that nvcc's own steps make")
			}
		})
	}
}
