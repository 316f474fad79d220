// Package cc1 knows what the flags of clang -cc1 mean, and how to turn one of its jobs into others. It runs nothing.
package cc1

import (
	"slices"

	"github.com/twincc/twincc/internal/compiler/clang/plan"
)

// FatBinarySuffix ends the name of a file that a host pass embeds.
const FatBinarySuffix = ".fatbin"

// EmbedFlags returns the flags by which a job may embed the GPUs' code. Clang has renamed the flag for
// a fat binary before, so any flag counts whose value is such a file.
func EmbedFlags(job plan.Job) []string {
	flags := append(job.FlagsOfFiles("-f", FatBinarySuffix, ".hipfb"), "-fcuda-include-gpubinary", "-fembed-offload-object=*")
	slices.Sort(flags)
	return slices.Compact(flags)
}

// The groups of clang -cc1 flags that matter when one job becomes a front end and a back end.
var (
	DependencyFlags = []string{"-dependency-file", "-MT", "-MP", "-MV", "-sys-header-deps", "-module-file-deps"}
	// ReportFlags make a front end print or write a report, which the user should get once.
	ReportFlags = []string{
		"-v", "-H", "-header-include-file", "-serialize-diagnostic-file", "-diagnostic-log-file", "-ftime-trace*", "-ftime-report*",
		"-stats-file=*", "-print-stats",
	}
	// SideFileFlags make a back end write a file besides its output.
	SideFileFlags = []string{"-split-dwarf-output", "-opt-record-file", "-stack-usage-file", "-fthin-link-bitcode=*", "-coverage-notes-file*"}
	// ModuleNameFlags make a back end write the name of its input into an output.
	ModuleNameFlags = []string{"-fsanitize=*", "-stack-usage-file", "-emit-llvm", "-fembed-bitcode*"}
	// SourceFlags mean nothing once the source is IR.
	SourceFlags = []string{
		"-D*", "-U*", "-I*", "-include", "-include-pch", "-imacros", "-isystem*", "-iquote*", "-idirafter*", "-isysroot",
		"-internal-isystem", "-internal-externc-isystem", "-c-isystem", "-cxx-isystem", "-cuid=*", "-main-file-name",
		"-fdebug-compilation-dir=*", "-fcoverage-compilation-dir=*", "-fdebug-prefix-map=*", "-fmacro-prefix-map=*",
		"-fcoverage-prefix-map=*", "-object-file-name=*", "-dwarf-debug-flags", "-record-command-line", "-dumpdir",
		"-fdepfile-entry=*", "-plugin", "-add-plugin", "-mlink-bitcode-file", "-fmodule*", "-verify*",
	}
	// LocationFlags make clang keep source locations in IR, though it was not asked for debug information.
	LocationFlags = []string{
		"-opt-record-file", "-fprofile-sample-use=*", "-coverage-notes-file*", "-coverage-data-file*",
		"-fpseudo-probe-for-profiling", "-fmemory-profile-use=*", "-Rpass*",
	}
	// debugFlags shape debug information in ways that a survey cannot use.
	debugFlags = []string{
		"-debug-info-kind=*", "-gsimple-template-names*", "-debug-info-macro", "-gembed-source", "-gcodeview", "-dwarf-ext-refs",
		"-gtemplate-alias", "-fdebug-prefix-map=*", "-fdebug-compilation-dir=*", "-gno-column-info",
	}
)
