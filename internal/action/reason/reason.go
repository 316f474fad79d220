// Package reason names why a shortcut was not taken, and what would cure that.
package reason

import "fmt"

// Kind groups the reasons that have one cure.
type Kind string

// Why a file was compiled.
const (
	FirstBuild     Kind = "first build"
	SourceChanged  Kind = "source changed"
	HeaderChanged  Kind = "header or tool changed"
	HeaderAppeared Kind = "header appeared or left"
	CommandChanged Kind = "command changed"
	OtherCheckout  Kind = "object holds another checkout's path"
	Trimmed        Kind = "entry trimmed or damaged"
	Command        Kind = "command cannot be cached"
	Clock          Kind = "date or time in a source"
	Unseen         Kind = "inputs cannot be listed"
	Racing         Kind = "input changed while compiling"
)

// Why a compile had no preamble.
const (
	NotWorthIt  Kind = "no preamble: would not pay yet"
	Flag        Kind = "no preamble: flag"
	DebugTypes  Kind = "no preamble: full debug information"
	Colour      Kind = "no preamble: warnings in colour"
	Warnings    Kind = "no preamble: warnings from g++"
	LostMessage Kind = "no preamble: a message might be lost"
	Text        Kind = "no preamble: pragma, macro or lambda"
	Incomplete  Kind = "no preamble: headers do not stand alone"
	OtherResult Kind = "no preamble: other code or messages"
)

// ServerRefused is why a result stayed on this machine.
const ServerRefused Kind = "server refused a write"

// Cure says what the user can do, or is empty where the work had to be done.
func (k Kind) Cure() string {
	return map[Kind]string{
		HeaderChanged:  "include a header that often changes last, and in few files",
		HeaderAppeared: "generate headers before the sources that look for them are compiled",
		CommandChanged: "keep versions and dates out of flags that every file gets",
		OtherCheckout:  "set TWINCC_BASE_DIR, or pass -ffile-prefix-map (under nvcc, with -Xcompiler)",
		Trimmed:        "raise TWINCC_CACHE_SIZE",
		Command:        "drop the flag from everyday builds",
		Clock:          "set SOURCE_DATE_EPOCH",
		Unseen:         "move that code or flag to one small file",
		Racing:         "make the compile depend on the step that writes the file",
		NotWorthIt:     "begin the sources of a target with the same includes",
		Flag:           "give the flag only to the files that need it",
		DebugTypes:     "use -gline-tables-only where backtraces and profiles are enough",
		Colour:         "fix the warnings, or pass -fno-color-diagnostics",
		Warnings:       "fix the warnings",
		Text:           "include that header after the others",
		Incomplete:     "include a header that needs what follows it after the first line of code",
		OtherResult:    "include the project's own headers after those of libraries",
		ServerRefused:  "check the token and the server's free space, or set TWINCC_REMOTE_READ_ONLY=1",
	}[k]
}

// Reason is one occasion. Its text follows the word "because". The zero value is no reason at all.
type Reason struct {
	Kind Kind
	Text string
}

// New formats the text.
func New(kind Kind, format string, args ...any) Reason {
	return Reason{kind, fmt.Sprintf(format, args...)}
}

// Exists reports whether there is a reason.
func (r Reason) Exists() bool { return r.Kind != "" }

func (r Reason) Error() string { return r.Text }
