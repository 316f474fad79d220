package filewalk

import "cmp"

// hardLinks keeps an exclusion from hiding a file that an archive also has under another name.
type hardLinks struct {
	*walker
	archive File
	// earlier holds, by inode, a name that is not excluded and came before the content. skipped holds the name of content that was excluded.
	earlier, skipped map[string]string
}

// nameOf returns the name under which to read an entry. It reports a link that comes after its excluded content, since a stream cannot go back.
func (h *hardLinks) nameOf(e entry) string {
	if len(h.exclude) == 0 || e.inode == "" {
		return e.name
	}
	member := h.archive.packaged(e.name)
	switch isExcluded := h.excludes(h.archive, e.name); {
	case isExcluded && e.size > 0:
		h.skipped[e.inode] = e.name
		return cmp.Or(h.earlier[e.inode], e.name)
	case isExcluded || e.size > 0:
	case h.skipped[e.inode] == "":
		h.earlier[e.inode] = e.name
	case member.isNamedLikeABinary():
		h.report(member.Name, &OpaqueError{What: "a hard link to " + h.skipped[e.inode] + ", which is excluded"})
	}
	return e.name
}

func (w *walker) excludes(archive File, name string) bool {
	return w.exclude.matchBelow(archive.place, archive.packaged(name).place)
}
