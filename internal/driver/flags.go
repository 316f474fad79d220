package driver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/plan"
)

// The groups of clang -cc1 flags that matter when one job becomes a front end and a back end.
var (
	embedFlags      = []string{"-fcuda-include-gpubinary", "-fembed-offload-object=*"}
	dependencyFlags = []string{"-dependency-file", "-MT", "-MP", "-MV", "-sys-header-deps", "-module-file-deps"}
	// reportFlags make a front end print or write a report, which the user should get once.
	reportFlags = []string{
		"-v", "-H", "-header-include-file", "-serialize-diagnostic-file", "-diagnostic-log-file", "-ftime-trace*", "-ftime-report*",
		"-stats-file=*", "-print-stats",
	}
	// sideFileFlags make a back end write a file besides its output.
	sideFileFlags = []string{"-split-dwarf-output", "-opt-record-file", "-stack-usage-file", "-fthin-link-bitcode=*", "-coverage-notes-file*"}
	// moduleNameFlags make a back end write the name of its input into an output.
	moduleNameFlags = []string{"-fsanitize=*", "-stack-usage-file", "-emit-llvm", "-fembed-bitcode*"}
	// sourceFlags mean nothing once the source is IR.
	sourceFlags = []string{
		"-D*", "-U*", "-I*", "-include", "-include-pch", "-imacros", "-isystem*", "-iquote*", "-idirafter*", "-isysroot",
		"-internal-isystem", "-internal-externc-isystem", "-c-isystem", "-cxx-isystem", "-cuid=*", "-main-file-name",
		"-fdebug-compilation-dir=*", "-fcoverage-compilation-dir=*", "-fdebug-prefix-map=*", "-fmacro-prefix-map=*",
		"-fcoverage-prefix-map=*", "-object-file-name=*", "-dwarf-debug-flags", "-record-command-line", "-dumpdir",
		"-fdepfile-entry=*", "-plugin", "-add-plugin", "-mlink-bitcode-file", "-fmodule*", "-verify*",
	}
	// locationFlags make clang keep source locations in IR, though it was not asked for debug information.
	locationFlags = []string{
		"-opt-record-file", "-fprofile-sample-use=*", "-coverage-notes-file*", "-coverage-data-file*",
		"-fpseudo-probe-for-profiling", "-fmemory-profile-use=*",
	}
	// debugFlags shape debug information in ways that a survey cannot use.
	debugFlags = []string{
		"-debug-info-kind=*", "-gsimple-template-names*", "-debug-info-macro", "-gembed-source", "-gcodeview", "-dwarf-ext-refs",
		"-gtemplate-alias", "-fdebug-prefix-map=*", "-fdebug-compilation-dir=*", "-gno-column-info",
	}
)

// debugNeed says how the debug information that the user wants relates to what a survey reads.
type debugNeed int

const (
	// noDebug: the survey's front end is the only one, and its debug information is dropped.
	noDebug debugNeed = iota
	// typeDebug: the user's front end describes types, and usually all that the survey needs.
	typeDebug
	// otherDebug: the user's front end describes too little, so there are two.
	otherDebug
)

func debugNeedOf(job plan.Job) debugNeed {
	kind := job.Value("-debug-info-kind=*")
	switch {
	case kind == "" && !job.Has(locationFlags...):
		return noDebug
	case kind == "" || strings.HasPrefix(kind, "line-") || job.Has("-gsimple-template-names*", "-dwarf-ext-refs", "-gtemplate-alias"):
		return otherDebug
	}
	return typeDebug
}

// frontEndOf stops a job before the optimizer. The order of each value's uses steers later passes, so it is kept.
func frontEndOf(job plan.Job) plan.Job {
	return job.Without(slices.Concat(plan.Actions, []string{"-emit-llvm-uselists", "-disable-llvm-passes", "-split-dwarf-output"})...).
		With("-emit-llvm", "-emit-llvm-uselists", "-disable-llvm-passes")
}

// surveying makes a front end describe every type that it uses, under the paths that it opened.
func surveying(job plan.Job) plan.Job {
	return job.Without(slices.Concat(debugFlags, locationFlags)...).With(
		"-debug-info-kind=standalone", "-debug-forward-template-params", "-gomit-unreferenced-methods", "-fdebug-compilation-dir=.")
}

// quietly is for a run whose messages and reports the user has already had from another.
func quietly(job plan.Job) plan.Job {
	return job.Without(slices.Concat(reportFlags, []string{"-opt-record-file", "-fcolor-diagnostics", "-verify*"})...).With("-w")
}

// backEndOf makes a job start from IR. Its warnings are never errors: the
// pragmas that might silence them are gone, so backEndMessages decides.
func backEndOf(job plan.Job, ir string) plan.Job {
	drop := slices.Concat(embedFlags, dependencyFlags, reportFlags, sourceFlags, []string{"-Werror*", "-pedantic-errors"})
	if !job.Has("-mlink-builtin-bitcode-postopt") {
		drop = append(drop, "-mlink-builtin-bitcode")
	}
	if fusesEverywhere(job) && makesPTX(job) && cmp.Or(job.Value("-O*"), "0") != "0" {
		job = job.With("-mllvm", "-nvptx-fma-level=2")
	}
	return job.Without(drop...).WithInput("ir", ir)
}

// fusesEverywhere reports whether a job's code generator fuses multiplications and additions whatever
// their flags, as in CUDA's math library. A job that starts from IR ignores -ffp-contract, and must be told otherwise.
func fusesEverywhere(job plan.Job) bool {
	mode := job.Value("-ffp-contract=*")
	return job.Has("-S", "-emit-obj") && (mode == "fast" || mode == "" && job.Language() == "cuda")
}
