package shrink

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/pieces"
)

// item is a file, link or folder below the input folder.
type item struct {
	// path is its full path, and below the part after the input folder's name.
	path, below string
	info        fs.FileInfo
	// linkTo is the earlier item that this one is a hard link to, or nil.
	linkTo *item
}

// folder copies a tree, and shrinks the binaries and wheels in it. Links stay links, and are not followed.
func (s *shrinker) folder(ctx context.Context, input, output string) error {
	items, err := list(input)
	if err == nil {
		err = s.checkGPUs(input)
	}
	if err != nil {
		return inFile(input, err)
	}
	return publish(ctx, output, func(partial string) error {
		var files []*item
		for _, it := range items {
			if it.info.IsDir() {
				err = errors.Join(err, writing(os.Mkdir(partial+it.below, 0o700)))
			} else if it.info.Mode().IsRegular() && it.linkTo == nil {
				files = append(files, it)
			}
		}
		if err != nil {
			return err
		}
		err := each(ctx, len(files), func(ctx context.Context, i int) error { return s.copyFile(ctx, files[i], partial) })
		if err != nil {
			return err
		}
		if err := s.requireCode(); err != nil {
			return inFile(input, err)
		}
		// A folder may be read-only, so what it holds comes first.
		for _, it := range slices.Backward(items) {
			if err := it.finish(partial); err != nil {
				return err
			}
		}
		s.noteLinksIntoInput(input, partial, items)
		return nil
	})
}

// noteLinksIntoInput warns of each symbolic link whose copy still leads into the input folder, as one with an absolute target does.
// Whatever goes through it gets the file that was not shrunk.
func (s *shrinker) noteLinksIntoInput(input, copied string, items []*item) {
	root := items[0].info
	for _, it := range items {
		if it.info.Mode().Type() != fs.ModeSymlink {
			continue
		}
		// A link that leads nowhere has no part in this.
		target, err := filepath.EvalSymlinks(copied + it.below)
		if err != nil {
			continue
		}
		if info, err := os.Stat(target); err == nil && (os.SameFile(info, root) || isWithin(target, root)) {
			s.note(it.path, "its copy is a symbolic link that still leads into %s, which is not shrunk; make the link relative and within the folder", input)
		}
	}
}

// list returns all that a folder holds, each folder before its content.
func list(root string) (items []*item, err error) {
	type sizeAndTime struct{ size, modified int64 }
	alike := map[sizeAndTime][]*item{}
	// The separator makes a root that is itself a link count as the folder.
	root = trimSeparators(root) + string(filepath.Separator)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		it := &item{path: path}
		if err == nil {
			it.info, err = entry.Info()
		}
		if err != nil {
			return inFile(path, err)
		}
		if below, _ := filepath.Rel(root, path); below != "." {
			it.below = string(filepath.Separator) + below
		}
		switch key := (sizeAndTime{it.info.Size(), it.info.ModTime().UnixNano()}); it.info.Mode().Type() {
		case fs.ModeDir, fs.ModeSymlink:
		case 0:
			if i := slices.IndexFunc(alike[key], func(other *item) bool { return os.SameFile(other.info, it.info) }); i >= 0 {
				it.linkTo = alike[key][i]
			} else {
				alike[key] = append(alike[key], it)
			}
		default:
			return inFile(path, errors.New("it is a device, a pipe or a socket, which cannot be copied"))
		}
		items = append(items, it)
		return nil
	})
	return items, err
}

func (s *shrinker) copyFile(ctx context.Context, it *item, root string) error {
	return inFile(it.path, blob.Use(it.path, func(data []byte) (err error) {
		write := (&rewritten{content: pieces.List{data}}).writer(ctx)
		if !isZip(data) || s.opensAsWheel(it.path, data) {
			write, err = s.prepare(ctx, it.path, data)
		}
		if err != nil {
			return err
		}
		return s.create(root+it.below, it.info, write)
	}))
}

// finish creates a link, or restores the modes and times that writing would have changed.
// Python's compiled files are valid only while their sources keep their times.
func (it *item) finish(root string) error {
	path := root + it.below
	switch {
	case it.linkTo != nil:
		return writing(os.Link(root+it.linkTo.below, path))
	case it.info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(it.path)
		if err != nil {
			return inFile(it.path, err)
		}
		if err := os.Symlink(target, path); err != nil {
			return writing(err)
		}
		copyOwner(path, it.info)
		return writing(copyLinkTime(path, it.info))
	case it.info.IsDir():
		if err := copyAttributes(path, it.info); err != nil {
			return err
		}
	}
	return writing(os.Chtimes(path, time.Time{}, it.info.ModTime()))
}
