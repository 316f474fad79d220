package store

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action/reason"
	"github.com/twincc/twincc/internal/executor/cache/inputs"
)

// maxChanges bounds the files that one explanation looks for.
const maxChanges = 20

// Build identifies a compile of a source file, so that a later miss can be explained by comparing the two.
type Build struct {
	// Source is an absolute path.
	Source string
	// Flags are the words of all its jobs.
	Flags []string
	// Typed are the arguments that the user gave the compiler. They are in no key.
	Typed []string `cbor:"-"`
}

// lastBuild is the latest command that compiled a source.
type lastBuild struct{ Flags, Typed []string }

type (
	buildKey     struct{ Build Build }
	lastBuildKey struct{ Source string }
)

// buildRecord is what a build read. Unstored is why its outcome was not kept, if it was not.
type buildRecord struct {
	Snapshots []inputs.Digest
	Unstored  reason.Reason
}

// Remember notes what a build read, so that the next can tell what changed.
func (st *Store) Remember(b Build, snapshots []inputs.Digest, unstored reason.Reason) {
	st.Put(KeyOf(buildKey{b}), buildRecord{snapshots, unstored})
	st.Put(KeyOf(lastBuildKey{b.Source}), lastBuild{b.Flags, b.Typed})
}

// Diagnose says why a build missed. If the same command ran before, it also returns what changed since.
func (st *Store) Diagnose(b Build) (why reason.Reason, changes []inputs.Change) {
	var last buildRecord
	if !st.Get(KeyOf(buildKey{b}), &last) {
		var other lastBuild
		if !st.Get(KeyOf(lastBuildKey{b.Source}), &other) {
			return reason.New(reason.FirstBuild, "the cache has no earlier build of it by this version of twincc"), nil
		}
		if typed := difference(b.Typed, other.Typed); typed != "" {
			return reason.New(reason.CommandChanged, "the command changed%s", typed), nil
		}
		// The cause is then an options file, a variable, another toolchain or the order of the flags.
		return reason.New(reason.CommandChanged, "the command or environment changed%s", difference(b.Flags, other.Flags)), nil
	}
	for _, id := range last.Snapshots {
		if s := st.snapshot(id, st.Get); s != nil {
			for _, change := range st.Disk.Changes(s, inputs.Move{}, maxChanges) {
				if !slices.ContainsFunc(changes, func(known inputs.Change) bool { return known.Path == change.Path }) {
					changes = append(changes, change)
				}
			}
		}
	}
	switch {
	case len(changes) > 0:
		return reasonOf(changes, b.Source), changes
	case last.Unstored.Exists():
		return reason.New(last.Unstored.Kind, "its last build was not stored: %s", last.Unstored.Text), nil
	}
	return reason.New(reason.Trimmed, "its entry was trimmed or damaged"), nil
}

func reasonOf(changes []inputs.Change, source string) reason.Reason {
	// Two sides may have recorded one file as a.h and as ./a.h.
	texts := map[string]bool{}
	for _, change := range changes {
		texts[change.String()] = true
	}
	why := reason.Reason{Kind: reason.HeaderChanged, Text: changes[0].String()}
	if path, _ := filepath.Abs(changes[0].Path); path == source {
		why.Kind = reason.SourceChanged
	} else if changes[0].IsFolder {
		why.Kind = reason.HeaderAppeared
	}
	if len(texts) > 1 {
		why.Text += fmt.Sprintf(", and %d more", len(texts)-1)
	}
	return why
}

func difference(now, before []string) string {
	return listed("; new:", now, before) + listed("; gone:", before, now)
}

// maxListed keeps an explanation to about a line.
const maxListed = 6

func listed(label string, these, notThose []string) string {
	var words, flags []string
	for _, word := range these {
		if slices.Contains(notThose, word) || slices.Contains(words, word) {
			continue
		}
		words = append(words, word)
		// Where a flag or a variable differs, the other words are mostly the names of intermediate files.
		if (strings.HasPrefix(word, "-") || strings.Contains(word, "=")) && !strings.Contains(word, "/twincc-") {
			flags = append(flags, word)
		}
	}
	if flags != nil {
		words = flags
	}
	words = words[:min(len(words), maxListed)]
	if words == nil {
		return ""
	}
	return label + " " + strings.Join(words, " ")
}

// explanationPath does not depend on the build of twincc, so that any can show the text.
func (st *Store) explanationPath(source string) string {
	if resolved, err := filepath.EvalSymlinks(source); err == nil {
		source = resolved
	}
	return st.path(sha256.Sum256([]byte(source)), ".txt")
}

// SetExplanation records the text that `cache why` shows for the latest build of a source, given by its absolute path.
func (st *Store) SetExplanation(source, explanation string) {
	path := st.explanationPath(source)
	if old, _ := os.ReadFile(path); string(old) != explanation && st.makeFolder(filepath.Dir(path)) == nil {
		_ = st.overwrite(path, []byte(explanation))
		st.grow(int64(len(explanation) - len(old)))
	}
}

// Explanation returns what SetExplanation recorded.
func (st *Store) Explanation(source string) (string, bool) {
	text, err := os.ReadFile(st.explanationPath(source))
	return string(text), err == nil
}
