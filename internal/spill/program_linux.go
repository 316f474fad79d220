package spill

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ReleaseProgram is Release for the program's own code and constants, which are most of what a process that waits has resident.
// Processes share those pages, but each has them in its resident size, and that is what the memory budget adds up.
func ReleaseProgram() {
	program, _ := os.Readlink("/proc/self/exe")
	mappings, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	var isConstant bool
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		// A mapping begins with "START-END PERMISSIONS OFFSET DEVICE INODE PATH", and goes on with lines of "NAME: VALUE".
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			isConstant = err == nil && !strings.Contains(fields[1], "w") && strings.HasSuffix(line, " "+program+"\n") && program != ""
		// A page that a loader or a debugger has changed is anonymous, and would be lost.
		case isConstant && fields[0] == "Anonymous:" && fields[1] == "0":
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
