package origin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/fnv"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/elffile"
)

// ObjectSection holds the record in an object. It is not loaded either. A linker joins these sections, and puts the fat binaries of other
// objects between theirs, so the record is a list of entries that each name a fat binary by its content.
// Section would not do, since a linker leaves out a section of that name.
const ObjectSection = ".twincc.targets"

type entry struct {
	FatBinary uint64   `json:"fat_binary"`
	Targets   []string `json:"targets"`
}

// EncodeEntry returns what ObjectSection holds for one fat binary, given its images now and the targets that it had.
func EncodeEntry(images []format.Part, targets []string) []byte {
	data, _ := json.Marshal(entry{fingerprint(images), targets}) // Strings and numbers always have an encoding.
	return append(data, '\n')
}

// fingerprint reads only the start of each image, so that most pages of a large file are never touched.
func fingerprint(images []format.Part) uint64 {
	const start = 4 << 10
	hash := fnv.New64a()
	for _, image := range images {
		fmt.Fprintln(hash, image.Target, len(image.Data))
		hash.Write(image.Data[:min(len(image.Data), start)])
	}
	return hash.Sum64()
}

// Read returns the former targets of each of a file's fat binaries, which are given by their images. They are nil where unknown.
func Read(f *elffile.File, fatBinaries [][]format.Part) [][]string {
	if s := f.Section(Section); s != nil {
		if former := Decode(s.Data, len(fatBinaries)); former != nil {
			return former
		}
	}
	// Each shrink of an object adds a section.
	byFingerprint, unread := map[uint64][]string{}, mostBytes
	for _, s := range f.Sections {
		if s.Name == ObjectSection && len(s.Data) <= unread {
			unread -= len(s.Data)
			decodeEntries(s.Data, byFingerprint)
		}
	}
	former := make([][]string, len(fatBinaries))
	if len(byFingerprint) > 0 {
		for i, images := range fatBinaries {
			former[i] = byFingerprint[fingerprint(images)]
		}
	}
	return former
}

func decodeEntries(data []byte, byFingerprint map[uint64][]string) {
	for line := range bytes.Lines(data) {
		var e entry
		if json.Unmarshal(line, &e) == nil && len(e.Targets) <= mostTargets {
			byFingerprint[e.FatBinary] = e.Targets
		}
	}
}
