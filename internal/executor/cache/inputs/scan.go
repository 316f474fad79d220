package inputs

import (
	"bytes"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/source/includes"
	"github.com/twincc/twincc/internal/spill"
)

// facts are what a source's text shows of the inputs that no dependency file
// lists. Conditions are not evaluated, so they err on the side of too much.
type facts struct {
	_ struct{} `cbor:",toarray"`
	// Headers are the names that the file includes or asks about.
	Headers []string
	// Uncacheable, if set, says how the file depends on something that a snapshot cannot record.
	Uncacheable string
	UsesClock   bool
	UsesOwnPath bool
	// Macros are its directives, Fragments what "##" could make a builtin name of, and PathFunctions those that learn their caller's path.
	Macros        includes.Text
	Fragments     []includes.Fragment
	PathFunctions []string
}

func scan(data []byte) facts {
	if bytes.IndexByte(data[:min(len(data), 8)], 0) >= 0 || bytes.HasPrefix(data, []byte("BC\xc0\xde")) || bytes.HasPrefix(data, []byte("CPCH")) {
		return facts{}
	}
	source := includes.NewText(data)
	text := string(source)
	f := facts{
		UsesClock:   source.UsesClock(),
		UsesOwnPath: cpptext.Contains(text, "_FILE", "source_location", "PRETTY_FUNCTION"),
		Uncacheable: unlistedInput(text),
	}
	for d := range source.Directives() {
		f.Headers = append(f.Headers, includes.PossibleNames(d.Operand)...)
	}
	f.Macros, f.PathFunctions = source.MacroLines(), source.PathFunctions()
	f.Fragments = includes.FragmentsIn(source, f.Macros)
	// GCC takes this from the file, whatever SOURCE_DATE_EPOCH says.
	if f.UsesClock && source.Mentions("__TIMESTAMP__") {
		f.Uncacheable = "uses the date or time at which it was last changed"
	}
	return f
}

// unlistedInput says how a text makes the compiler look at a file that no dependency file lists, or returns "".
func unlistedInput(text string) string {
	readsFile := func(text string) bool { return cpptext.Contains(text, ".incbin", ".INCBIN", ".include ") }
	if !readsFile(text) && !cpptext.Contains(text, "dependency") {
		return ""
	}
	before := ""
	for t := range cpptext.Tokens(text) {
		switch isString := strings.HasSuffix(t.Text, `"`); {
		case isString && readsFile(t.Text):
			return "has assembly that includes a file"
		case t.Text == "dependency" && (before == "GCC" || before == "clang"),
			isString && (strings.HasPrefix(t.Text, `"GCC dependency`) || strings.HasPrefix(t.Text, `"clang dependency`)):
			return "has a pragma that compares the times of files"
		}
		before = t.Text
	}
	return ""
}

// AssemblyReadsFiles reports whether an asm statement in preprocessed text may read a file, or may build a directive that does.
func AssemblyReadsFiles(text []byte) bool {
	for {
		_, rest, found := bytes.Cut(text, []byte("asm"))
		if !found {
			return false
		}
		text = rest
		rest = bytes.TrimLeft(rest, "_ \t\n")
		if !slices.ContainsFunc([]string{"(", "volatile", "inline", "goto"}, func(next string) bool { return bytes.HasPrefix(rest, []byte(next)) }) {
			continue
		}
		// Adjacent strings are one, and the assembler ignores case.
		var assembly strings.Builder
		for t := range cpptext.Tokens(spill.AsString(rest)) {
			if t.Text == ";" || t.Text == ":" {
				break
			}
			assembly.WriteString(strings.ToLower(strings.Trim(t.Text, `"`)))
		}
		for _, directive := range []string{".incbin", ".include", ".macro", ".irp"} {
			if strings.Contains(assembly.String(), directive) {
				return true
			}
		}
	}
}
