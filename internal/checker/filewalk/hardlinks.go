package filewalk

import (
	"bufio"
	"cmp"
)

// hardLinks keeps an exclusion from hiding a file that an archive also has under another name.
type hardLinks struct {
	*walker
	archive File
	// earlier holds, by inode, a name that is not excluded and came before the content. skipped holds the name of excluded content that would have been read.
	earlier, skipped map[string]string
}

// nameOf returns the name under which to read an entry. It reports a link that comes after its excluded content, since a stream cannot go back.
func (h *hardLinks) nameOf(e entry, content *bufio.Reader) string {
	if len(h.exclude) == 0 || e.inode == "" {
		return e.name
	}
	switch isExcluded := h.excludes(h.archive, e.name); {
	case isExcluded && e.size > 0:
		// The loop over the archive's members reports a failure to read.
		if head, _ := content.Peek(headSize); h.wanted(head) || layoutOf(head) != plainFile {
			h.skipped[e.inode] = e.name
		}
		return cmp.Or(h.earlier[e.inode], e.name)
	case isExcluded || e.size > 0:
	case h.skipped[e.inode] == "":
		h.earlier[e.inode] = e.name
	default:
		h.report(h.archive.packaged(e.name).Name, &OpaqueError{What: "a hard link to " + h.skipped[e.inode] + ", which is excluded"})
	}
	return e.name
}

func (w *walker) excludes(archive File, name string) bool {
	return w.exclude.matchBelow(archive.place, archive.packaged(name).place)
}
