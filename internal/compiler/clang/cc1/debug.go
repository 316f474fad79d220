package cc1

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/format/llvmir"
)

// DebugNeed says how the debug information that the user wants relates to what a survey reads.
type DebugNeed int

const (
	// NoDebug means that the survey's front end is the only one, and its debug information is dropped.
	NoDebug DebugNeed = iota
	// LineDebug is like NoDebug, but the lines are kept.
	LineDebug
	// TypeDebug means that the user's front end describes types, and usually all that the survey needs.
	TypeDebug
	// OtherDebug means that the user's front end describes too little, so there are two.
	OtherDebug
)

// DebugNeedOf reads the need from the flags of a compile.
func DebugNeedOf(job plan.Job) DebugNeed {
	kind := job.Value(debugKind)
	switch {
	case kind == "" && !job.Has(LocationFlags...):
		return NoDebug
	case lineKinds[kind] != "" && hasPlainLines(job):
		return LineDebug
	case kind == "" || strings.HasPrefix(kind, "line-") || job.Has("-gsimple-template-names*", "-dwarf-ext-refs", "-gtemplate-alias"):
		return OtherDebug
	}
	return TypeDebug
}

const debugKind = "-debug-info-kind=*"

var lineKinds = map[string]llvmir.Lines{"line-tables-only": llvmir.LineTables, "line-directives-only": llvmir.LineDirectives}

// hasPlainLines reports whether the line tables that a job asks for are known to be a subset of its full debug information.
func hasPlainLines(job plan.Job) bool {
	rest := job.Without("-dwarf-version=*", "-debugger-tuning=*", "-fdebug-compilation-dir=*", "-fdebug-prefix-map=*", "-dwarf-debug-flags")
	return len(job.Values(debugKind)) == 1 && !job.Has(LocationFlags...) &&
		!rest.Without(debugKind).Has("-g*", "-debug-*", "-fdebug-*", "-dwarf-*", "-split-dwarf-*", "-fsanitize*", "-fcoverage-mapping")
}

// Describing makes a front end describe every type that it uses.
func Describing(job plan.Job) plan.Job {
	return job.With("-debug-info-kind=standalone", "-debug-forward-template-params")
}

// BriefDebugFlag leaves the methods that nothing calls out of debug information. Clang 18 lacks it.
const BriefDebugFlag = "-gomit-unreferenced-methods"

// Surveying is Describing without the user's debug information, and under the paths that the front end opened.
// Names leave out their template arguments, which can make them exponentially long.
func Surveying(job plan.Job) plan.Job {
	return Describing(job.Without(slices.Concat(debugFlags, LocationFlags)...)).With("-fdebug-compilation-dir=.", "-gsimple-template-names=simple")
}

// LinesOf returns the kind of line tables that a job asks for, or "" if it asks for no debug information or for types too.
func LinesOf(job plan.Job) llvmir.Lines {
	if kinds := job.Values(debugKind); len(kinds) > 0 {
		return lineKinds[kinds[0]]
	}
	return ""
}
