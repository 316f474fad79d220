// Package unitid derives the id that makes one object's static names unique in a program.
//
// Clang is always run with the same placeholder, and the id takes its place in
// the IR. So the id can depend on what the front end found, and front ends can share work.
package unitid

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/source/cpptext"
)

// PlaceholderFlag makes clang put Placeholder in names: it prints the low half of the value's MD5.
const (
	PlaceholderFlag = "-cuid=twincc"
	Placeholder     = "38f1c78fc25694ef"
)

// Basis is what an id depends on. It holds no absolute path, time or comment.
type Basis struct {
	// Source and Output are the paths of the command.
	Source, Output string
	// Ordinal is the source's place among those of a command that links.
	Ordinal int
	// Registered are the names that the host registers.
	Registered []string
	// Anchor is a symbol that the object defines strongly, if it has one. No
	// other object of a program can, so the contents need not be read.
	Anchor string
	// Files and Macros stand in for the anchor: the user's own source files, and the -D values.
	Files, Macros []string
}

// Derive returns an id as long as Placeholder.
func Derive(b Basis) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %d %q ", filepath.Base(b.Source), portable(b.Output, b.Source), b.Ordinal,
		slices.Sorted(slices.Values(b.Registered)))
	writeQuoted(hash, b.Anchor)
	if b.Anchor == "" {
		for _, macro := range b.Macros {
			name, value, _ := strings.Cut(macro, "=")
			writeTokens(hash, name+" "+value)
		}
		for _, path := range b.Files {
			// A file that has gone since the compiler read it can only make the id less particular.
			text, _ := os.ReadFile(path)
			writeTokens(hash, string(text))
		}
	}
	id := hash.Sum(nil)[:len(Placeholder)/2]
	// Clang prints no leading zero.
	id[0] |= 0x80
	return hex.EncodeToString(id)
}

// writeTokens leaves out absolute paths, which build systems write into macros and generated headers.
func writeTokens(w io.Writer, text string) {
	if fields := strings.Fields(text); len(fields) == 2 && filepath.IsAbs(fields[1]) {
		text = fields[0]
	}
	for t := range cpptext.Tokens(text) {
		if !strings.HasPrefix(t.Text, `"/`) {
			io.WriteString(w, t.Text+" ") //nolint:errcheck // A hash never fails.
		}
	}
}

// portable returns an output's path from the part of the tree that moves with it.
func portable(output, source string) string {
	if !filepath.IsAbs(output) {
		return filepath.Clean(output)
	}
	cwd, _ := os.Getwd()
	source, _ = filepath.Abs(source)
	best := filepath.Base(output)
	for folder := filepath.Dir(output); folder != "/"; folder = filepath.Dir(folder) {
		if folder == cwd || strings.HasPrefix(source, folder+"/") {
			best, _ = filepath.Rel(folder, output)
			break
		}
	}
	return best
}

// writeQuoted writes a text as a quoted line. It goes word by word, since the text may have megabytes.
func writeQuoted(w io.Writer, text string) {
	out := bufio.NewWriter(w)
	_ = out.WriteByte('"')
	var quoted []byte
	for word := range strings.SplitAfterSeq(text, " ") {
		quoted = strconv.AppendQuote(quoted[:0], word)
		_, _ = out.Write(quoted[1 : len(quoted)-1])
	}
	_, _ = out.WriteString("\"\n")
	_ = out.Flush()
}
