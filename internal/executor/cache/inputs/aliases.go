package inputs

import (
	"path/filepath"
	"slices"
	"time"
)

// This file is for headers that g++ opens and does not list:
//
//   - It lists a system header under its real path if that is shorter, so a link on the way does not show.
//   - It drops an include folder that is a link to another.
//   - It skips a header that has the contents and the modification time of an earlier one with #pragma once.

// aliasFinder compares the files that a compile may have found with those that it has listed.
type aliasFinder struct {
	*Disk
	snapshot *Snapshot
	isListed map[string]bool
	// byLook has the listed files by their size and modification time.
	byLook map[look][]File
}

type look struct{ size, second int64 }

func lookOf(s Stamp) look { return look{s.Size, s.Modified / int64(time.Second)} }

func (d *Disk) newAliasFinder(s *Snapshot) *aliasFinder {
	a := &aliasFinder{Disk: d, snapshot: s, isListed: map[string]bool{}, byLook: map[look][]File{}}
	for _, f := range s.Files {
		a.isListed[f.Path] = true
		a.byLook[lookOf(f.Stamp)] = append(a.byLook[lookOf(f.Stamp)], f)
	}
	return a
}

// record adds an entry of a folder to the snapshot, if the compiler may have taken it for a listed file.
func (a *aliasFinder) record(folder, name string, isLink bool) error {
	path := folder + "/" + name
	if a.isListed[path] {
		return nil
	}
	stamp, _ := stampOf(path)
	alike := a.byLook[lookOf(stamp)]
	if at := slices.IndexFunc(alike, func(f File) bool { return f.Stamp == stamp }); at >= 0 {
		pair := Duplicates{alike[at].Path, path, true}
		// One pair of folders stands for all of their files.
		if !isLink && filepath.Base(pair.A) == name && a.areSame(folderOf(pair.A), folder) {
			pair.A, pair.B = folderOf(pair.A), folder
		}
		if pair.A != pair.B && !slices.Contains(a.snapshot.Duplicates, pair) {
			a.snapshot.Duplicates = append(a.snapshot.Duplicates, pair)
		}
		return nil
	}
	if !slices.ContainsFunc(alike, func(f File) bool { return f.Digest == a.read(path).digest }) {
		return nil
	}
	copied, err := a.RecordFiles([]string{path})
	if err == nil {
		a.snapshot.Files = append(a.snapshot.Files, copied.Files...)
	}
	return err
}
