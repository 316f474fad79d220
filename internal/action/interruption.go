package action

import (
	"strings"
	"syscall"
)

// shortages end the message of a tool that ran out of something, or whose child was killed. Most are the C library's texts for an errno.
var shortages = []string{
	"no space left on device", "disk quota exceeded", "file too large", "input/output error", "stale file handle",
	"too many open files", "too many open files in system", "resource temporarily unavailable",
	"cannot allocate memory", "out of memory", "memory exhausted", "std::bad_alloc", "memory allocation failure",
	// The loader gives only the number of EMFILE.
	"shared object file: error 24", "failed to map segment from shared object",
	// These are from the drivers of GCC and clang, from GCC's collect2, and from nvcc.
	"terminated with signal 9 [killed]", "terminated with signal 15 [terminated]",
	"signal terminated program cc1plus", "signal terminated program lto1", "signal terminated program as",
	"unable to execute command: killed", "unable to execute command: terminated", "(kill signal)",
}

// Interruption says what kept a failed run from finishing its work, such as a kill or a full disk, or returns "".
// Such a run says nothing about the source, the command or the toolchain.
func (r Result) Interruption() string {
	if !r.Failed() {
		return ""
	}
	if signal := r.endingSignal(); r.WasKilled() || signal == syscall.SIGXFSZ || signal == syscall.SIGXCPU {
		return signal.String()
	}
	for line := range strings.Lines(string(withoutColours(r.Stderr))) {
		// Compilers indent the source lines that they quote.
		if strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") {
			continue
		}
		message := strings.ToLower(strings.TrimRight(line, "\n.'"))
		for _, shortage := range shortages {
			if strings.HasSuffix(message, shortage) || strings.Contains(message, ": out of memory allocating ") || cannotCreateOutput(message) {
				return strings.TrimSpace(line)
			}
		}
	}
	return ""
}

// cannotCreateOutput reports whether a message, in lower case, is that of a ptxas or fatbinary which could not create its output.
// They give no cause. But they write to temporary folders, so it is a full disk, a quota or a limit on open files.
func cannotCreateOutput(message string) bool {
	return strings.HasPrefix(message, "ptxas fatal   : output file ") && strings.HasSuffix(message, " could not be opened") ||
		strings.HasPrefix(message, "fatbinary fatal   : could not open output file ")
}
