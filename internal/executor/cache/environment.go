package cache

import (
	"os"
	"slices"
	"strings"
	"sync"
)

// The environment reaches a result in three ways, and each has a key of its own.
//
// A compiler's driver may read any variable, so its answer is kept under the whole environment. A wrapper is asked at every compile.
// If a variable that means nothing to them has changed, such as a CI job's number, they name the same commands as before, and those hit.
// The compiled tools that these commands start read few variables, which a test holds against what they really ask for.
//
// In each list, a name that ends in "=" is whole, and any other is a prefix.

// toolVariables can change what a compiled tool writes.
var toolVariables = []string{
	"LD_LIBRARY_PATH=", "LD_PRELOAD=", "LD_AUDIT=", "SOURCE_DATE_EPOCH=",
	"LLVM_", "LLD_", "FORCE_LLD_", "OFFLOAD_BUNDLER_", "COMPRESSED_BUNDLE_", "CCC_", "AS_SECURE_LOG_FILE=", "IGC_", "CL_CONFIG_",
	"PTXAS", "DUMP_KNOBS", "NVVM", "NV_NVVM", "LIBNVVM", "EDG_", "USR_INCLUDE=",
	"GCC_COMPARE_DEBUG=", "GCC_EXEC_PREFIX=", "GCC_ROOT=", "G++_ROOT=", "BINUTILS_ROOT=", "DEPENDENCIES_OUTPUT=", "SUNPRO_DEPENDENCIES=",
}

// messageVariables change only the language, the quotation marks or the colours of messages.
var messageVariables = []string{
	"LANG=", "LANGUAGE=", "LC_ALL=", "LC_CTYPE=", "LC_MESSAGES=", "LOCPATH=",
	"GCC_COLORS=", "GCC_URLS=", "TERM_URLS=", "GCC_EXTRA_DIAGNOSTIC_OUTPUT=", "NOCOLOR=",
}

// harmlessVariables mean nothing even to a driver.
var harmlessVariables = []string{"_=", "SHLVL=", "OLDPWD=", "MAKE", "MFLAGS=", "TWINCC_", "TMPDIR=", "SSH_", "HYPERFINE_"}

// ToolEnvironment lists the variables that reach a compiler's job other than through its flags.
var ToolEnvironment = sync.OnceValue(func() []string {
	return environment(func(entry string) bool { return hasAnyPrefix(entry, toolVariables) })
})

// locale identifies the settings under which a tool words its messages. It is never empty.
func locale() string {
	return "locale " + strings.Join(environment(func(entry string) bool { return hasAnyPrefix(entry, messageVariables) }), " ")
}

// fitsLocale reports whether stored messages are what the tools would print now. Their locale is empty if it played no part.
func fitsLocale(stored string) bool { return stored == "" || stored == locale() }

func driverEnvironment() []string {
	return environment(func(entry string) bool { return !hasAnyPrefix(entry, harmlessVariables) })
}

func environment(keep func(entry string) bool) []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(os.Environ(), func(entry string) bool { return !keep(entry) })))
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
