package preamble

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/source/cpptext"
)

// harmlessPragmas affect only the next statement, or set a state that clang stores, or are for another compiler. Each is the start of a pragma.
const harmlessPragmas = "unroll,nounroll,unroll_and_jam,nounroll_and_jam,clang loop,GCC unroll,GCC ivdep,GCC novector,GCC diagnostic," +
	"clang diagnostic,GCC visibility,clang attribute,clang force_cuda_host_device,clang assume_nonnull,pack,clang fp,STDC,float_control," +
	"message,GCC warning,GCC system_header,clang system_header,GCC push_options,GCC pop_options,GCC optimize,GCC target," +
	"omp,acc,ivdep,simd,vector,novector,loop,loop_count,nofusion,forceinline,inline,noinline,warning,region,endregion,mark,intrinsic," +
	"hd_warning_disable,nv_exec_check_disable,nv_diagnostic,nv_diag_suppress,nv_diag_default,nv_diag_warning,nv_diag_error,nv_abi," +
	"diagnostic,diag_suppress,diag_default,diag_warning,push,pop,_CRI,ibm"

// harmlessOpenMP are the directives that are part of a statement or a declaration. Others, such as "requires", set a state.
const harmlessOpenMP = "omp parallel,omp for,omp simd,omp sections,omp section,omp single,omp master,omp masked,omp critical,omp atomic," +
	"omp barrier,omp flush,omp ordered,omp task,omp taskloop,omp taskwait,omp taskgroup,omp taskyield,omp scan,omp declare simd," +
	"omp begin declare variant,omp end declare variant"

// stackedPragmas must close what they open, since clang does not store their stacks.
const stackedPragmas = "GCC visibility,clang attribute,clang force_cuda_host_device,pack,float_control,omp"

// Clang stores the state of the warnings, but not the states that "#pragma clang diagnostic push" has saved.
// So a preamble ends by popping them all, and each compile after it repeats the open pushes and the pragmas that followed them.
const (
	maxOpenPushes = 8
	// popsPath is where a compile finds popsText. No such file exists. In a system header, a pop too many is silent.
	popsPath = "/<twincc pops>"
)

func popsText() string {
	return "#pragma clang system_header\n" + strings.Repeat("#pragma clang diagnostic pop\n", maxOpenPushes)
}

// pragmaState follows the pragmas of preprocessed text.
type pragmaState struct {
	hasOpenMP bool
	// open has the files that opened what each stacked pragma has not yet closed.
	open map[string][]string
	// pushes has, for each open diagnostic push, that line and the later ones that are still in force.
	pushes []string
	// enablesWarnings is set if a pragma may turn -Wunused-private-field on.
	enablesWarnings bool
}

// note reports whether a pragma is harmless.
func (s *pragmaState) note(pragma, file string) bool {
	var words []string
	for t := range cpptext.Tokens(pragma) {
		if t.IsIdentifier() {
			words = append(words, t.Text)
		}
	}
	startOf := func(list string) (string, bool) {
		for start := range strings.SplitSeq(list, ",") {
			if strings.HasPrefix(strings.Join(words, " ")+" ", start+" ") {
				return start, true
			}
		}
		return "", false
	}
	if _, ok := startOf("GCC diagnostic,clang diagnostic"); ok && len(words) > 2 {
		s.noteDiagnostic(words[2], "#pragma "+pragma+"\n")
	}
	start, isStacked := startOf(stackedPragmas)
	if start == "omp" {
		if !s.hasOpenMP {
			return true
		}
		if _, ok := startOf(harmlessOpenMP); !ok {
			return false
		}
		words = words[:2]
	}
	switch files := s.open[start]; {
	case !isStacked:
	case slices.Contains(words, "push") || slices.Contains(words, "begin"):
		s.open[start] = append(files, file)
	case slices.Contains(words, "pop") || slices.Contains(words, "end"):
		s.open[start] = files[:max(len(files)-1, 0)]
	}
	_, ok := startOf(harmlessPragmas)
	return ok
}

func (s *pragmaState) noteDiagnostic(verb, line string) {
	switch last := len(s.pushes) - 1; {
	case verb == "push":
		s.pushes = append(s.pushes, line)
	case verb == "pop":
		s.pushes = s.pushes[:max(last, 0)]
	case last >= 0:
		s.pushes[last] += line
	}
	if _, flag, _ := strings.Cut(line, `"`); verb != "ignored" {
		flag = strings.TrimSuffix(flag, "\"\n")
		s.enablesWarnings = s.enablesWarnings || flag == "-Weverything" || warnsOfUnusedFields([]string{flag})
	}
}
