// Package hostside prepares the C++ that cudafe++ makes of the host's code, and reads from the
// host compiler's output what that side uses and how it lays its types out.
package hostside

import (
	"bufio"
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/spill"
)

// WrapperPrefix starts the template through which a kernel template is launched. The stub file specializes
// it for each instance that the device has. Any other instance gets the template's own body, which launches nothing.
const WrapperPrefix = "__wrapper__device_stub_"

const (
	emptyLaunch = "::cudaLaunchKernel(0, 0, 0, 0, 0, 0);"
	// missingStubSymbol is a function that nothing defines, so that a call to it shows in the object's symbols.
	missingStubSymbol = "__twincc_no_stub"
)

var errUnknownWrappers = errors.New("cudafe++ launches templates in a way that twincc does not know")

// MarkMissingStubs replaces the wrapper's own body with a call of an undefined function. The object then refers to
// that function if, and only if, the host launches an instance of a kernel template that has no stub.
func MarkMissingStubs(text string) (string, error) {
	if cpptext.Contains(text, emptyLaunch) {
		return spill.AsString(spill.Join(cpptext.Split(text, emptyLaunch), "extern void "+missingStubSymbol+"(); "+missingStubSymbol+"();")), nil
	}
	if cpptext.Contains(text, "{"+WrapperPrefix) {
		return "", errUnknownWrappers
	}
	return text, nil
}

// HasMissingStub reports whether an object, compiled after MarkMissingStubs, launches an instance that has no stub.
func HasMissingStub(object []byte) bool { return bytes.Contains(object, []byte(missingStubSymbol)) }

// WithAllInstances makes the compiler emit every kernel that is instantiated, even by code that it does not emit.
func WithAllInstances(text string) string {
	const bodyStart = ") {" + WrapperPrefix
	parts := strings.Split(text, bodyStart)
	for i, head := range parts[:len(parts)-1] {
		name, _, _ := strings.Cut(parts[i+1], "<")
		if start := strings.LastIndex(head, "void "+name+"("); start > strings.LastIndexByte(head, '\n') {
			parts[i] = head[:start] + "__attribute__((used)) " + head[start:]
		}
	}
	return strings.Join(parts, bodyStart)
}

// RelevantPart returns the part of a text that decides the host's code, for use in a cache key. It leaves out the bodies of
// device functions, which cudafe++ puts under "#if 0". Unless lines matter, it leaves out line markers and empty lines too,
// and keeps only where system headers begin and end, since those get no warnings. Most edits to a kernel do not change it.
func RelevantPart(text string, linesMatter bool) []byte {
	return spill.Build(len(text), func(w *bufio.Writer) { writeRelevantPart(w, text, linesMatter) })
}

func writeRelevantPart(w *bufio.Writer, text string, linesMatter bool) {
	depth := 0
	// isSystem is what the latest marker says, and wasSystem what held for the last line that was written.
	var isSystem, wasSystem bool
	for line := range strings.Lines(text) {
		switch {
		case line == "#if 0\n" || depth > 0 && strings.HasPrefix(line, "#if"):
			depth++
		case depth > 0 && line == "#endif\n":
			depth--
		case !linesMatter && (isMarker(line) || line == "\n"):
			// A marker without a file stays in the same one.
			if end := strings.LastIndexByte(line, '"'); end >= 0 && depth == 0 {
				isSystem = strings.Contains(line[end:], " 3")
			}
			continue
		case depth == 0:
			if isSystem != wasSystem {
				_, _ = w.WriteString("// A system header begins or ends.\n")
				wasSystem = isSystem
			}
			_, _ = w.WriteString(line)
			continue
		}
		if linesMatter {
			_ = w.WriteByte('\n')
		}
	}
}

func isMarker(line string) bool {
	return len(line) > 2 && line[:2] == "# " && line[2] >= '0' && line[2] <= '9'
}

// HeadersEnd returns the length of the text before the first line that comes from the source itself, or 0.
func HeadersEnd(text, source string) int {
	_, rest, _ := strings.Cut(text, "\n")
	marker := strings.Index(rest, " "+strconv.Quote(source)+"\n")
	if marker < 0 {
		return 0
	}
	return len(text) - len(rest) + strings.LastIndexByte(rest[:marker], '\n') + 1
}
