package nvcc

import (
	"bufio"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/compiler/unitid"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/spill"
)

// deriveModuleID returns what makes the file's static names unique in a program. It has the form of
// nvcc's own, which holds hashes of the source's absolute path and, for some files, of the time.
func (j *job) deriveModuleID(source *side) string {
	basis := j.basis()
	basis.Anchor = spill.AsString(spill.Build(len(source.text), func(w *bufio.Writer) {
		_, _ = w.WriteString(j.args.Value("-frandom-seed") + "\n")
		source.outline.WriteIdentity(w)
	}))
	id := unitid.Derive(basis)
	name := []byte(filepath.Base(j.source))
	for i, c := range name {
		if (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') {
			name[i] = '_'
		}
	}
	return fmt.Sprintf("_%s_%d_%s_%s", id[:len(id)/2], len(name), name, id[len(id)/2:])
}

// reservedNames returns the symbols that cicc has written, and that ptxas would take for words of its own.
func (ds devices) reservedNames() []string {
	var names []string
	for _, d := range ds {
		symbols := cicc.Declared(d.ptx(d.files))
		// LTO-IR cannot be read, and becomes PTX at the device link.
		if d.steps.Compile.Has("-lto") {
			symbols = cicc.ParseCode(spill.AsString(d.files[d.steps.Compile.Value(dryrun.DeviceTextFlag)])).Symbols()
		}
		names = append(names, slices.DeleteFunc(symbols, func(symbol string) bool { return symbol == "" || !mangle.IsReservedInPTX(symbol) })...)
	}
	return names
}

// forbiddenNames returns the names that are to blame for an error of the front ends, or that a later step would reject.
func (u *unit) forbiddenNames(failure error) (names []string) {
	switch {
	case failure == nil && u.host != nil:
		return slices.Concat(u.devices.reservedNames(), u.devices.misspelledNames(len(u.respelled) > 0))
	case failure == nil && len(u.devices[0].steps.Assemble) > 0:
		return u.devices.reservedNames()
	case !family.HasExited(failure):
		return nil
	}
	messages := u.journal.log(u.plan.Steps()).Stderr
	for _, rest := range strings.Split(messages, `Universal character is not allowed in device entity name ("`)[1:] {
		name, _, _ := strings.Cut(rest, `"`)
		names = append(names, withLetters(name))
	}
	return names
}

var hasEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_[uU][0-9a-f]{4}`) })

// misspelledNames returns the other names beyond ASCII that must be respelled. cicc writes those of types and
// namespaces with "_u" escapes into the stub file, where the host compiler does not know them. In a file that has any such name,
// all that reach a GPU's symbols are respelled, so that other files which share them agree.
func (ds devices) misspelledNames(hasRespelled bool) []string {
	var names []string
	for _, d := range ds {
		stub, code := d.stubText(), spill.AsString(d.files[d.steps.Compile.Value(dryrun.DeviceTextFlag)])
		if !hasRespelled && !hasEscape().MatchString(stub) {
			continue
		}
		forWords(d.text, func(start, end int) {
			name := d.text[start:end]
			if !strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || r > unicode.MaxASCII }) {
				return
			}
			name = withLetters(name)
			escaped := strings.ReplaceAll(strings.Trim(strconv.QuoteToASCII(name), `"`), `\`, "_")
			if strings.Contains(stub, escaped) && cicc.RenameWords(stub, map[string]string{escaped: ""}) != stub ||
				hasRespelled && strings.Contains(code, fmt.Sprint(len(escaped), escaped)) {
				names = append(names, name)
			}
		})
	}
	return names
}

// withLetters puts letters in place of the \u escapes in a name.
func withLetters(name string) string {
	if decoded, err := strconv.Unquote(`"` + name + `"`); err == nil {
		return decoded
	}
	return name
}

// respell gives identifiers their spelling for PTX on every side. It reports whether any is new.
func (u *unit) respell(names []string) bool {
	spellings := map[string]string{}
	for _, name := range names {
		if u.respelled[name] == "" {
			spellings[name] = mangle.RespellForPTX(name)
		}
	}
	if len(spellings) == 0 {
		return false
	}
	maps.Copy(u.respelled, spellings)
	for _, s := range u.sides() {
		s.text = cicc.RenameWords(decodeIdentifiers(s.text, spellings), spellings)
		s.outline = outline.Read(s.text)
	}
	return true
}

// decodeIdentifiers spells the wanted identifiers with letters, where g++ has written \U escapes.
func decodeIdentifiers(text string, wanted map[string]string) string {
	var edits []cpptext.Edit
	forWords(text, func(start, end int) {
		if word := text[start:end]; strings.Contains(word, `\`) && wanted[withLetters(word)] != "" {
			edits = append(edits, cpptext.Edit{Offset: start, Length: len(word), Text: withLetters(word)})
		}
	})
	return cpptext.Apply(text, edits)
}

// forWords visits each identifier, with the escapes in it.
func forWords(text string, visit func(start, end int)) {
	start, end := 0, 0
	for t := range cpptext.Tokens(text) {
		if !t.IsIdentifier() && t.Text != `\` {
			continue
		}
		if t.Offset != end {
			visit(start, end)
			start = t.Offset
		}
		end = t.End()
	}
	visit(start, end)
}

func (u *unit) respellingRemarks() []finding.Finding {
	var remarks []finding.Finding
	for _, name := range slices.Sorted(maps.Keys(u.respelled)) {
		remarks = append(remarks, finding.Finding{
			ID: finding.Repaired, Position: entity.Position{File: u.source},
			Message: name + " on all sides: respelled as " + u.respelled[name] + ", because PTX does not allow its name",
		})
	}
	return remarks
}
