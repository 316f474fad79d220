// Package inputs records the files that a compile read and the headers that it looked for and did not find,
// and later tells whether a compile would find the same.
package inputs

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Digest is a SHA-256 sum. The zero value stands for something that is not there.
type Digest = [sha256.Size]byte

// Snapshot is the state of some files and folders.
type Snapshot struct {
	Files []File
	// Folders are where a new file could shadow a header or change the answer of a
	// __has_include. A folder's digest covers those of its entries that are among Names.
	Folders []File
	Names   []string
	// Watched are paths of any kind, even absent ones, whose digest is that of their stamp.
	Watched []File
	// Links are the symbolic links among the entries of Folders. Their digests tell only what kind of thing they lead to.
	Links []File
	// Duplicates are files with equal contents. #pragma once asks whether they are one file.
	// They are also the other paths that lead to a file that was read, or to its folder.
	Duplicates []Duplicates
	// Macros is for the checks of a compile that begins with these files. It says nothing about the disk.
	Macros Macros
	// AbsoluteNames are the absolute paths by which its files or macros may include a header.
	AbsoluteNames []string
}

// Duplicates are two paths with equal contents, and whether they lead to the same file.
type Duplicates struct {
	A, B    string
	AreSame bool
}

// File is the state of one path. While its stamp is the same, so is its digest.
type File struct {
	_      struct{} `cbor:",toarray"`
	Path   string
	Digest Digest
	Stamp  Stamp
	// UsesOwnPath is set on a source that can ask for its own name, as by __FILE__.
	UsesOwnPath bool
}

// ID identifies a snapshot by all but the stamps.
func (s *Snapshot) ID() Digest {
	hash := sha256.New()
	for _, list := range [][]File{s.Files, s.Folders, s.Watched, s.Links} {
		for _, f := range list {
			hash.Write(append(append([]byte(f.Path), 0), f.Digest[:]...))
		}
		hash.Write([]byte{0})
	}
	fmt.Fprint(hash, s.Duplicates, s.Macros, s.AbsoluteNames)
	hash.Write([]byte(strings.Join(s.Names, "\x00")))
	return Digest(hash.Sum(nil))
}

// Merge returns fewer snapshots that hold whenever all of these do. The sides of a compile read mostly the same
// files, so those are listed once. Folders stay apart, since their digests are for each snapshot's own names.
func Merge(snapshots []*Snapshot) []*Snapshot {
	type state struct {
		path   string
		digest Digest
	}
	files, seen := &Snapshot{}, map[state]bool{}
	merged := []*Snapshot{files}
	for _, s := range snapshots {
		for _, f := range s.Files {
			if key := (state{f.Path, f.Digest}); !seen[key] {
				seen[key], files.Files = true, append(files.Files, f)
			}
		}
		if len(s.Folders)+len(s.Watched) > 0 {
			merged = append(merged, &Snapshot{Folders: s.Folders, Names: s.Names, Watched: s.Watched, Links: s.Links, Duplicates: s.Duplicates})
		}
	}
	// The sides finish in any order, and the id must not depend on that.
	slices.SortFunc(files.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return merged
}

// Move takes the paths of one checkout to another. The zero value changes nothing.
type Move struct {
	From, To string
}

// Path moves a path that is From or lies under it.
func (m Move) Path(path string) string {
	if rest, ok := strings.CutPrefix(path, m.From); ok && m.From != m.To && (rest == "" || rest[0] == '/') {
		return m.To + rest
	}
	return path
}

// Text moves the paths in a message. If From is /src, as in many containers, lib/src/a.h is no such path.
func (m Move) Text(text string) string {
	if m.From == m.To || !strings.Contains(text, m.From) {
		return text
	}
	// A path begins after a character that is rare in names, or after a terminal's code for a colour.
	start := regexp.MustCompile(`(^|[^\pL\pN_.+-]|\x1b\[[0-9;]*[mK])` + regexp.QuoteMeta(strings.ToValidUTF8(m.From, "\uFFFD")) + "/")
	return start.ReplaceAllString(text, "${1}"+strings.ReplaceAll(m.To, "$", "$$")+"/")
}

// Change is one way in which the disk differs from a snapshot.
type Change struct {
	Path     string
	IsFolder bool
	// Was is the digest in the snapshot.
	Was Digest
}

func (c Change) String() string {
	if c.IsFolder {
		return fmt.Sprintf("a header appeared in %s or left it", c.Path)
	}
	return strings.TrimPrefix(c.Path, "./") + " changed"
}

// Changes lists up to limit differences between a snapshot and the disk.
func (d *Disk) Changes(s *Snapshot, move Move, limit int) []Change {
	d.stampAll(s.Files, move)
	var changes []Change
	compare := func(list []File, isFolder bool, digest func(path string) Digest) {
		for _, f := range list {
			if len(changes) == limit {
				return
			}
			path := move.Path(f.Path)
			if (f.Stamp == Stamp{} || d.stamp(path) != f.Stamp) && digest(path) != f.Digest {
				changes = append(changes, Change{path, isFolder, f.Digest})
			}
		}
	}
	compare(s.Files, false, d.Digest)
	compare(s.Folders, true, func(path string) Digest {
		return d.list(path).digest(func(name string) bool {
			_, found := slices.BinarySearch(s.Names, name)
			return found
		})
	})
	compare(s.Watched, false, func(path string) Digest { return d.stamp(path).digest() })
	compare(s.Links, false, kindAt)
	for _, pair := range s.Duplicates {
		if len(changes) < limit && d.areSame(move.Path(pair.A), move.Path(pair.B)) != pair.AreSame {
			changes = append(changes, Change{Path: move.Path(pair.B)})
		}
	}
	return changes
}
