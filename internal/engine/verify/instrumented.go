package verify

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// The prefixes of what instrumented code calls in its run-time library.
var (
	// withFileNames keep tables that hold the names of source files, a hash of those, or the time of the compile.
	withFileNames = []string{"__asan_", "__hwasan_", "__ubsan_", "__gcov_", "llvm_gcda_", "__llvm_profile_", "__profc_", "__profd_", coverageRecord}
	// withFunctionIDs is for g++'s -fprofile-generate. Each function passes its id, which for a static one is a hash of its file's name.
	withFunctionIDs = []string{"__gcov_indirect_call"}
)

// coverageRecord begins the name of each of clang's records for -fcoverage-mapping. For a static function, a hash of its file's name follows.
const coverageRecord = "__covrec_"

// profileRegistrar and the unit id name a function that clang 23 adds to relocatable HIP code. It is instrumented like any other.
const profileRegistrar = "__llvm_profile_register_shadow."

func withoutCoverageRecords(names []fact) []fact {
	return slices.DeleteFunc(slices.Clone(names), func(f fact) bool { return strings.HasPrefix(f.label, coverageRecord) })
}

// isInstrumentedByNVCC reports whether plain nvcc has made an object with such instrumentation. That differs in every run,
// because the files that nvcc gives to the host compiler have a process number in their names.
func isInstrumentedByNVCC(object []byte, f facts, prefixes []string) bool {
	return bytes.Contains(object, []byte("tmpxft_")) && slices.ContainsFunc(f.names, func(name fact) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name.label, prefix) })
	})
}

// instrumentedData compares the data of such objects. Where a section differs, it compares the program's own variables.
func (c *comparison) instrumentedData(where string, ours, theirs facts, recorded string) {
	if sections := lacking(ours.data, theirs.data); sections != "" {
		c.leftOut = append(c.leftOut, "all but the named variables in "+sections+", where the host's instrumentation records "+recorded)
	}
	// Names that begin with two underscores are the instrumentation's and nvcc's.
	own := slices.DeleteFunc(slices.Clone(theirs.values), func(f fact) bool { return strings.HasPrefix(f.label, "__") })
	c.lacks(where, ours.values, own, "has another initial value for")
}

// code compares the functions of two objects. Where profiled is set and a function differs, it compares only the size.
func (c *comparison) code(where string, have, want []fact, profiled bool) {
	if !profiled {
		c.lacks(where, have, want, "has other code for")
		return
	}
	if lacking(have, want) != "" {
		c.leftOut = append(c.leftOut, "all but the sizes of the host's functions whose ids for the profile come from nvcc's temporary names")
	}
	sizes := func(functions []fact) (sizes []fact) {
		for _, f := range functions {
			sizes = append(sizes, fact{f.label, fmt.Sprint(len(f.content))})
		}
		return sizes
	}
	c.lacks(where, sizes(have), sizes(want), "has code of another size for")
}
