package inputs

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action/reason"
	"github.com/twincc/twincc/internal/source/includes"
)

// Compile is what is known of a front end's inputs once it has run.
type Compile struct {
	// Sources are the files that it read.
	Sources []string
	// Folders are its include path.
	Folders []string
	// Text is source that stands in no file, such as the values of -D flags.
	Text string
	// Names are headers that its flags or its preamble asked for.
	Names []string
	// FixedClock is set if __DATE__ and __TIME__ do not tell the real time.
	FixedClock bool
	// NamesTypesByPath is as in action.Source.
	NamesTypesByPath bool
	// Preamble and PreambleFiles tell of the headers that came before the Sources in precompiled form, and have snapshots of their own.
	Preamble      Macros
	PreambleFiles []string
	// Preprocess, if set, runs the preprocessor once more and returns its text. It is called only where the scan leaves a doubt.
	Preprocess func() (text string, ok bool)
}

// RecordCompile takes a snapshot of a compile's sources, and of the places where it may have looked for others.
func (d *Disk) RecordCompile(c Compile) (*Snapshot, error) {
	s, err := d.RecordFiles(c.Sources)
	if err != nil {
		return nil, err
	}
	if err := scan([]byte(asDirectives(c.Text))).check("a macro", c); err != nil {
		return nil, err
	}
	names, roots := &nameTree{}, map[string]bool{}
	for _, folder := range c.Folders {
		if _, isRegular := stampOf(folder); isRegular {
			return nil, reason.New(reason.Unseen, "%s on the include path is a file, such as a header map", folder)
		}
		roots[folder] = true
	}
	first := map[Digest]string{}
	for _, f := range s.Files {
		if original, seen := first[f.Digest]; seen {
			s.Duplicates = append(s.Duplicates, Duplicates{original, f.Path, d.areSame(original, f.Path)})
		}
		first[f.Digest] = f.Path
	}
	for _, path := range c.Sources {
		if err := d.read(path).check(path, c); err != nil {
			return nil, err
		}
		roots[folderOf(path)] = true
	}
	s.Macros, err = d.checkMacros(c)
	if err != nil {
		return nil, err
	}
	for _, name := range d.Sought(c) {
		if filepath.IsAbs(name) {
			// A path that is a flag's operand moves with the checkout.
			if !slices.Contains(c.Names, name) {
				s.AbsoluteNames = append(s.AbsoluteNames, name)
			}
			roots[filepath.Dir(name)], name = true, filepath.Base(name)
		}
		names.add(name)
	}
	return s, d.recordFolders(s, roots, names)
}

// Sought lists the names under which a compile may have looked for headers.
func (d *Disk) Sought(c Compile) []string {
	// The name of a file that was read may have come from a macro. It is then its path below one of the folders.
	names := slices.Concat(includes.PossibleNames(c.Text), c.Names, includes.NamesBelow(c.Folders, c.Sources))
	for _, path := range c.Sources {
		names = append(names, d.read(path).Headers...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Holds reports whether a search of a folder would find one of the names. The folder may be a header map, and then it might.
func (d *Disk) Holds(folder string, names []string) bool {
	if _, isRegular := stampOf(folder); isRegular {
		return true
	}
	firstParts := map[string]bool{".": true, "..": true}
	for _, entry := range d.list(folder).entries {
		firstParts[entry.Name()] = true
	}
	return slices.ContainsFunc(names, func(name string) bool {
		first, _, _ := strings.Cut(name, "/")
		if !firstParts[first] {
			return false
		}
		_, isRegular := stampOf(folder + "/" + name)
		return isRegular
	})
}

func (f facts) check(path string, c Compile) error {
	switch {
	case f.Uncacheable != "":
		return reason.New(reason.Unseen, "%s %s", path, f.Uncacheable)
	case f.UsesClock && !c.FixedClock:
		return reason.New(reason.Clock, "%s uses the date or time", path)
	}
	return nil
}

// folderOf does not clean the path, since ".." after a symbolic link is not the parent that it seems.
func folderOf(path string) string {
	folder, _ := filepath.Split(path)
	if folder == "" {
		return "."
	}
	return folder[:max(len(folder)-1, 1)]
}

// RecordFiles takes a snapshot of files that a program has read since the command began.
func (d *Disk) RecordFiles(paths []string) (*Snapshot, error) {
	s, checked := &Snapshot{}, map[string]bool{}
	for _, path := range paths {
		file := d.read(path)
		now, isRegular := stampOf(path)
		switch {
		case now != Stamp{} && (!isRegular || now == file.stamp && file.digest == Digest{}):
			return nil, reason.New(reason.Unseen, "%s is not a regular file that can be read twice", path)
		case now != file.stamp || !d.isSettled(now) || file.digest == Digest{}:
			return nil, changedMeanwhile(path)
		}
		if err := d.checkRoute(path, checked); err != nil {
			return nil, err
		}
		s.Files = append(s.Files, File{Path: path, Digest: file.digest, Stamp: file.stamp, UsesOwnPath: file.UsesOwnPath})
	}
	return s, nil
}

// RecordStamps takes a snapshot in which any change to one of the paths counts, including its creation or removal.
func (d *Disk) RecordStamps(paths []string) (*Snapshot, error) {
	s, checked := &Snapshot{}, map[string]bool{}
	for _, path := range paths {
		stamp, _ := stampOf(path)
		if !d.isSettled(stamp) {
			return nil, changedMeanwhile(path)
		}
		if err := d.checkRoute(path, checked); err != nil {
			return nil, err
		}
		s.Watched = append(s.Watched, File{Path: path, Digest: stamp.digest(), Stamp: stamp})
	}
	return s, nil
}

// nameTree holds header names by their components.
type nameTree struct {
	children map[string]*nameTree
}

func (t *nameTree) add(name string) {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." {
			continue
		}
		if t.children == nil {
			t.children = map[string]*nameTree{}
		}
		if t.children[part] == nil {
			t.children[part] = &nameTree{}
		}
		t = t.children[part]
	}
}

func (t *nameTree) collect(into map[string]bool) {
	for name, child := range t.children {
		into[name] = true
		child.collect(into)
	}
}

// recordFolders follows every name from every root, as far as folders exist.
func (d *Disk) recordFolders(s *Snapshot, roots map[string]bool, names *nameTree) error {
	wanted, reached := map[string]bool{}, map[string]bool{}
	names.collect(wanted)
	var follow func(folder string, t *nameTree)
	follow = func(folder string, t *nameTree) {
		reached[folder] = true
		for _, entry := range d.list(folder).entries {
			if child := t.children[entry.Name()]; child != nil && child.children != nil && !entry.Type().IsRegular() {
				follow(folder+"/"+entry.Name(), child)
			}
		}
		if up := t.children[".."]; up != nil && d.list(folder).stamp != (Stamp{}) {
			follow(parentOf(folder), up)
		}
	}
	for root := range roots {
		follow(root, names)
	}
	s.Names = slices.Sorted(maps.Keys(wanted))
	isWanted, checked := func(name string) bool { return wanted[name] }, map[string]bool{}
	aliases := d.newAliasFinder(s)
	for _, folder := range slices.Sorted(maps.Keys(reached)) {
		l, err := d.listAgain(folder, isWanted)
		if err := cmp.Or(err, d.checkRoute(folder, checked)); err != nil {
			return err
		}
		f := File{Path: folder, Digest: l.digest(isWanted), Stamp: l.stamp}
		if !d.isSettled(l.stamp) {
			f.Stamp = Stamp{}
		}
		for _, entry := range l.entries {
			if !wanted[entry.Name()] || entry.IsDir() {
				continue
			}
			isLink := entry.Type()&os.ModeSymlink != 0
			path := folder + "/" + entry.Name()
			// A dangling link's target can appear without any change to this folder.
			if isLink {
				s.Links = append(s.Links, File{Path: path, Digest: kindAt(path)})
			}
			// A build writes to its folders all the time, which matters only if it created a header that was looked for.
			if (isLink || f.Stamp != l.stamp) && d.isNewFile(path, checked) {
				return changedMeanwhile(path)
			}
			if err := aliases.record(folder, entry.Name(), isLink); err != nil {
				return err
			}
		}
		s.Folders = append(s.Folders, f)
	}
	return nil
}

// parentOf shortens the path where that is sound, so that one folder is not listed under many names.
func parentOf(folder string) string {
	name := filepath.Base(folder)
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() || name == "." || name == ".." || strings.HasSuffix(folder, "/") {
		return folder + "/.."
	}
	return folderOf(folder)
}
