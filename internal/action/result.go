package action

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/twincc/twincc/internal/model/entity"
)

// Result is what a finished action left.
type Result struct {
	Stdout, Stderr []byte
	Status         int
	// Signal is what killed the process, or 0.
	Signal syscall.Signal
	// CPU is the processor time that it took, with its children. UserCPU is the part outside the kernel.
	CPU, UserCPU time.Duration
	// Peak is the most memory that it held with its children, in bytes. It is 0 if the run was too brief to tell, or not on this machine.
	Peak int64
	// Outputs holds the contents of each of the action's Outputs. Nobody may write to them.
	Outputs [][]byte
	// Label is that of the action which made the result, if it comes from a cache.
	Label []byte
	// Headers are the lasting files in the action's Rule, the source among them.
	Headers []string
	// Preamble is nil unless a precompiled header stood in for some of those.
	Preamble *Preamble
}

// Failed reports whether the process did not exit with 0.
func (r Result) Failed() bool { return r.Status != 0 || r.Signal != 0 }

// ExitStatus is the status as a shell would report it.
func (r Result) ExitStatus() int {
	if r.Signal != 0 {
		return 128 + int(r.Signal)
	}
	return r.Status
}

// WasKilled reports whether the process was ended from outside, as when memory runs out. A script passes that on as a status.
func (r Result) WasKilled() bool {
	return slices.Contains([]syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}, r.endingSignal())
}

// endingSignal returns the signal that ended the process or its child. If none did, it is not the number of any signal.
func (r Result) endingSignal() syscall.Signal {
	// cicc and cudafe++ catch SIGTERM, which earlyoom sends, and print this line after an empty one.
	// When they give up by themselves, a count of errors stands directly before it.
	const caughtStatus, caught = 4, "\nCompilation terminated.\n"
	before, isLast := bytes.CutSuffix(r.Stderr, []byte(caught))
	if r.Status == caughtStatus && isLast && (len(before) == 0 || bytes.HasSuffix(before, []byte("\n"))) {
		return syscall.SIGTERM
	}
	return syscall.Signal(r.ExitStatus() - 128)
}

// Outcome says what a result shows.
type Outcome int

const (
	// Done is a success.
	Done Outcome = iota
	// SourceFault is a program's verdict on its input.
	SourceFault
	// RunFailed says nothing about the source: the program was killed, crashed, or ran out of memory or disk.
	RunFailed
)

// locatedError matches the position before an error, in the forms "a.cu:1:2: error: " and "a.cu(1): error: ".
var locatedError = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[:(]\d+[\d:,)]* ?: (fatal )?error: `) })

// OutcomeOf classifies a result of the action.
func (a Action) OutcomeOf(r Result) Outcome {
	switch {
	case !r.Failed():
		return Done
	case r.Signal != 0 || r.Interruption() != "", a.LocatesErrors && (r.Status != 1 || !locatedError().Match(withoutColours(r.Stderr))):
		return RunFailed
	}
	return SourceFault
}

// HasError reports whether a tool printed an error, whatever its status.
func HasError(stderr []byte) bool {
	return len(stderr) > 0 && errorLabel().Match(withoutColours(stderr))
}

// FirstError returns the text of the first error that a compiler printed, without its position.
func FirstError(stderr []byte) string {
	for line := range strings.Lines(string(withoutColours(stderr))) {
		if at := errorLabel().FindStringIndex(line); at != nil {
			return strings.TrimSpace(line[at[1]:])
		}
	}
	return "it printed no error"
}

func withoutColours(text []byte) []byte {
	return regexp.MustCompile(`\x1b\[[\d;]*[mK]`).ReplaceAll(text, nil)
}

// errorLabel matches a line up to "error: ", or to the forms of NVIDIA's tools: "error #20-D: " and "fatal   : ".
// An indented line quotes the source.
var errorLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(\S.*?)??([eE]rror( #\S+)?|fatal) *: `) })

// Preamble describes a precompiled header that a front end used.
type Preamble struct {
	// ID identifies its contents, and Snapshots the state of the files that it was made from.
	ID        [32]byte
	Snapshots [][32]byte
	// Beyond are the files that the front end read itself.
	Beyond []string
	// Doubts name what the output has that may come with a message which the header has lost, such as a call of an undefined function.
	// A run without the header that prints the same settles each of them, for every source.
	Doubts []string
	// Sought are the names of the headers that were looked for in making it.
	Sought []string
	// NamedByDebug are the globals that the debug information of its headers would have named.
	// EmittedEarly are those among them that it would also have had emitted before their first use.
	NamedByDebug, EmittedEarly []string
	// Silences calls check, which tells whether pragmas turn a warning off at positions in these headers,
	// unless it has said so in an earlier build. The pipeline sets it.
	Silences func(positions []entity.Position, check func() bool) bool `cbor:"-"`
}

// ErrorLine returns the first line that tells of an error, with its position, or "".
func ErrorLine(stderr []byte) string {
	for line := range strings.Lines(string(stderr)) {
		// NVIDIA's tools write "ptxas fatal   : " before some errors.
		if strings.Contains(line, "error") || strings.Contains(line, " fatal   : ") {
			return strings.TrimSpace(line)
		}
	}
	return ""
}
