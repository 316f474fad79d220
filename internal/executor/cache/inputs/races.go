package inputs

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/twincc/twincc/internal/action/reason"
)

// This file notices when a path has come to lead elsewhere while a compiler ran. The file at its end may be old and unchanged.

func changedMeanwhile(path string) error {
	return reason.New(reason.Racing, "%s changed during the compile", path)
}

// NoteFolders lists folders before a compiler searches them, so that RecordCompile can tell whether a header came or went meanwhile.
func (d *Disk) NoteFolders(folders []string) {
	for _, folder := range folders {
		d.list(folder)
	}
}

// checkRoute returns an error if a link or a folder on the way to a path was put there after the command began.
// It passes over the paths in checked, and adds to them.
func (d *Disk) checkRoute(path string, checked map[string]bool) error {
	path = strings.TrimRight(path, "/")
	if path == "" || checked[path] {
		return nil
	}
	checked[path] = true
	folder, name := filepath.Split(path)
	var info unix.Stat_t
	if name == "." || name == ".." || unix.Lstat(path, &info) != nil {
		return d.checkRoute(folder, checked)
	}
	isRecent := !d.isSettled(Stamp{Changed: info.Ctim.Nano()})
	switch info.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		target, err := os.Readlink(path)
		if isRecent || err != nil {
			return changedMeanwhile(path)
		}
		if !filepath.IsAbs(target) {
			target = folder + target
		}
		if err := d.checkRoute(target, checked); err != nil {
			return err
		}
	case unix.S_IFDIR:
		// Writing in a folder sets both of its times. Renaming it sets only the change time, and those of its parent.
		if isRecent && info.Ctim != info.Mtim {
			if parent, _ := stampOf(folder + "."); !d.isSettled(parent) {
				return changedMeanwhile(path)
			}
		}
	}
	return d.checkRoute(folder, checked)
}

// isNewFile reports whether a path leads to a file that was written, or linked to, after the command began.
func (d *Disk) isNewFile(path string, checked map[string]bool) bool {
	stamp, isRegular := stampOf(path)
	return isRegular && (!d.isSettled(stamp) || d.checkRoute(path, checked) != nil)
}

// listAgain returns a folder as it is now, or an error if it is another folder than when it was first listed, or has other wanted entries.
func (d *Disk) listAgain(folder string, wanted func(name string) bool) (listing, error) {
	first := d.list(folder)
	if stamp, _ := stampOf(folder); stamp == first.stamp && d.isSettled(stamp) {
		return first, nil
	}
	now := readFolder(folder)
	if first.names(wanted) != now.names(wanted) || first.stamp.Inode != 0 && first.stamp.Inode != now.stamp.Inode {
		return now, changedMeanwhile(folder)
	}
	return now, nil
}
