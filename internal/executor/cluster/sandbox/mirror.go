package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/executor/cluster/headers"
	"github.com/twincc/twincc/internal/executor/reapi"
)

// Folder is one that exists.
type Folder struct {
	Path string
	headers.Identity
}

// mirror is a part of the user's disk, as the inputs of an action.
//
// Clang knows files and folders by their inodes, as for #pragma once. So what is one file here must be one on the worker,
// and what is two must be two, although servers link equal files together, and many take no symbolic link that leads upwards.
type mirror struct {
	tree *reapi.Tree
	// start is the working folder, which lies deep enough for every path that begins with "..".
	start string
	// links and copies are what the worker is to make: the place of each, and of its original.
	links, copies map[string]string
	// joins has the folder of pieces from which it is to make the file at each place.
	joins map[string]string

	// A place is a path in the tree. homes has the one place of each file or folder, to which any
	// other place is a link. owners has what is at each place.
	homes  map[headers.Identity]string
	owners map[string]headers.Identity
	// inUse are the folders that hold something.
	inUse map[string]bool
	// holders has, for each digest, the first file with those contents. The worker copies the others from it.
	holders map[reapi.Digest]string
}

func newMirror(files []headers.File, folders []Folder) (*mirror, error) {
	depth := 0
	for _, file := range files {
		depth = max(depth, stepsUp(file.Path))
	}
	for _, folder := range folders {
		depth = max(depth, stepsUp(folder.Path))
	}
	m := &mirror{
		tree: &reapi.Tree{}, start: hereFolder + strings.Repeat("/"+hereFolder, depth),
		links: map[string]string{}, copies: map[string]string{}, joins: map[string]string{},
		homes: map[headers.Identity]string{}, owners: map[string]headers.Identity{}, inUse: map[string]bool{}, holders: map[reapi.Digest]string{},
	}
	m.makeFolder(m.start)
	// A folder can become a link only while it is empty, so those that are in use and then the shallow ones come first.
	rank := func(f Folder) int {
		if m.inUse[m.placeOf(f.Path)] {
			return -1
		}
		return strings.Count(m.placeOf(f.Path), "/")
	}
	byRank := func(a, b Folder) int { return cmp.Compare(rank(a), rank(b)) }
	for _, folder := range slices.SortedStableFunc(slices.Values(folders), byRank) {
		if err := m.add(folder.Path, folder.Identity, m.makeFolder); err != nil {
			return nil, err
		}
	}
	for _, file := range files {
		if err := m.add(file.Path, file.Identity, func(place string) { m.makeFile(place, file.Blob) }); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func stepsUp(path string) int {
	parts := strings.Split(filepath.Clean(path), "/")
	if first := slices.IndexFunc(parts, func(part string) bool { return part != ".." }); first >= 0 {
		return first
	}
	return len(parts)
}

// placeOf drops each ".." with the name before it, as clang's overlay does, and then follows the links so far.
func (m *mirror) placeOf(path string) string {
	place := filepath.Join(m.start, path)
	if filepath.IsAbs(path) {
		place = filepath.Join(rootFolder, filepath.Clean(path))
	}
	for end := 0; end <= len(place) && len(m.links) > 0; end++ {
		if end < len(place) && place[end] != '/' {
			continue
		}
		if home, ok := m.links[place[:end]]; ok {
			place, end = home+place[end:], len(home)
		}
	}
	return place
}

// add makes a path lead to a file or folder. It calls create if that is not in the mirror yet.
func (m *mirror) add(path string, id headers.Identity, create func(place string)) error {
	place := m.placeOf(path)
	home, isKnown := m.homes[id]
	_, isTaken := m.owners[place]
	switch {
	case home == place:
	case isTaken || isKnown && m.inUse[place]:
		return fmt.Errorf("%w: symbolic links make %s ambiguous", ErrUnsuited, path)
	case isKnown:
		m.makeFolder(filepath.Dir(place))
		m.links[place] = home
	default:
		m.homes[id], m.owners[place] = place, id
		create(place)
	}
	return nil
}

func (m *mirror) makeFolder(place string) {
	if m.inUse[place] {
		return
	}
	m.tree.Folder(place)
	for ; place != "."; place = filepath.Dir(place) {
		m.inUse[place] = true
	}
}

func (m *mirror) makeFile(place string, contents reapi.Blob) {
	m.makeFolder(filepath.Dir(place))
	if original, ok := m.holders[contents.Digest]; ok {
		m.copies[place] = original
		return
	}
	m.holders[contents.Digest] = place
	m.tree.Add(place, contents)
}

// addTemporary adds an input by its path from the working folder.
func (m *mirror) addTemporary(path string, data []byte) {
	place := m.start + "/" + path
	if len(data) < minSplitBytes || isBinary(data) {
		m.tree.Add(place, reapi.NewBlob(data))
		return
	}
	m.tree.Folder(filepath.Dir(place))
	m.joins[place] = fmt.Sprint("pieces/", len(m.joins))
	addPieces(m.tree.Folder(m.joins[place]), data)
}

// foldersToWriteIn lists those in which the worker is to make something, and all above them, each after its parent.
// It leaves out the working folder and those above it, which lead to the outputs and so are the action's own.
func (m *mirror) foldersToWriteIn() []string {
	folders := map[string]bool{}
	for _, made := range []map[string]string{m.copies, m.joins, m.links} {
		for place := range made {
			for place = filepath.Dir(place); place != "." && !strings.HasPrefix(m.start+"/", place+"/"); place = filepath.Dir(place) {
				folders[m.fromStart(place)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

// fromStart returns the path by which the command reaches a place.
func (m *mirror) fromStart(place string) string {
	return strings.Repeat("../", strings.Count(m.start, "/")+1) + place
}

// addOverlay adds the file that makes clang see the mirror and nothing else, and returns its path for the command.
func (m *mirror) addOverlay() string {
	type root struct {
		Type     string `json:"type"`
		Name     string `json:"name"`
		Contents string `json:"external-contents"`
	}
	roots := []root{{"file", os.DevNull, os.DevNull}, {"directory-remap", hereFolder, m.fromStart(hereFolder)}}
	// Clang cannot redirect "/" itself.
	var tops []string
	for _, place := range slices.Concat(slices.Collect(maps.Keys(m.inUse)), slices.Collect(maps.Keys(m.links))) {
		if filepath.Dir(place) == rootFolder {
			tops = append(tops, place)
		}
	}
	for _, top := range slices.Sorted(slices.Values(tops)) {
		roots = append(roots, root{"directory-remap", top[len(rootFolder):], m.fromStart(top)})
	}
	// Strings and numbers always have a form in JSON.
	text, _ := json.Marshal(map[string]any{
		"version": 0, "use-external-names": false, "redirecting-with": "redirect-only", "root-relative": "overlay-dir", "roots": roots,
	})
	const name = "overlay.json"
	m.tree.Add(name, reapi.NewBlob(text))
	return m.fromStart(name)
}
