package layers

import (
	"archive/tar"
	"cmp"
	"path"
	"strings"
)

// The names by which a layer deletes a file of the layers below, and all that they have in a directory.
const (
	whiteoutPrefix = ".wh."
	opaqueMarker   = ".wh..wh..opq"
)

// cover says what an entry of a layer hides in the layers below it.
type cover uint8

const (
	// itself hides the file at the path, and within hides what lies under it.
	itself cover = 1 << iota
	within
)

// Overlay tells which files a container sees. It takes the layers from the top down, so that each is read once.
// The zero value stands before the top layer.
type Overlay struct {
	// Skips, if set, reports whether the reader leaves a file out. A hard link to it then stands for it, as for a hidden file.
	Skips          func(name string) bool
	above, present map[string]cover
	// linked gives, for a file of the present layer that is hidden, a hard link to it that is not.
	linked map[string]string
	links  []Link
}

// Link is a hard or symbolic link that a container sees. Both paths start with a slash.
type Link struct {
	Name, Target string
	IsHard       bool
}

// NextLayer starts the layer below the present one.
func (o *Overlay) NextLayer() {
	if o.above == nil {
		o.above = map[string]cover{}
	}
	for name, c := range o.present {
		o.above[name] |= c
	}
	o.present, o.linked, o.links = map[string]cover{}, map[string]string{}, nil
}

func (o *Overlay) hides(name string) bool {
	hidden := o.above[name]&itself != 0
	for !hidden && name != "/" {
		name = path.Dir(name)
		hidden = o.above[name]&within != 0
	}
	return hidden
}

func (o *Overlay) skips(name string) bool { return o.Skips != nil && o.Skips(name) }

// Add enters an entry of the present layer. It returns its name if it is a regular file that a container sees, or else "".
func (o *Overlay) Add(entry *tar.Header) string {
	name := clean(entry.Name)
	dir, base := path.Split(name)
	switch {
	case base == opaqueMarker:
		o.present[path.Clean(dir)] |= within
	case strings.HasPrefix(base, whiteoutPrefix):
		o.present[dir+base[len(whiteoutPrefix):]] |= itself | within
	case entry.Typeflag == tar.TypeDir:
		o.present[name] |= itself
	default:
		o.present[name] |= itself | within
		switch target := clean(entry.Linkname); {
		case o.hides(name):
		case entry.Typeflag == tar.TypeSymlink:
			if !path.IsAbs(entry.Linkname) {
				target = path.Join(dir, entry.Linkname)
			}
			o.links = append(o.links, Link{Name: name, Target: target})
		case entry.Typeflag == tar.TypeLink:
			o.links = append(o.links, Link{Name: name, Target: target, IsHard: true})
			if (o.hides(target) || o.skips(target)) && !o.skips(name) && o.linked[target] == "" {
				o.linked[target] = name
			}
		case entry.FileInfo().Mode().IsRegular():
			return entry.Name
		}
	}
	return ""
}

// Links returns those of the present layer. The target of a hard link is the name under which its content is read.
func (o *Overlay) Links() (links []Link) {
	for _, link := range o.links {
		if link.IsHard {
			link.Target = cmp.Or(o.linked[link.Target], link.Target)
		}
		if link.Target != link.Name {
			links = append(links, link)
		}
	}
	return links
}

// HasLinked reports whether a hard link keeps a hidden file of the present layer alive, as when conda's
// package cache is deleted. A link comes after its file, so the layer must then be read again, with Linked.
func (o *Overlay) HasLinked() bool { return len(o.linked) > 0 }

// Linked returns the name under which a container sees such a file, or "".
func (o *Overlay) Linked(entry *tar.Header) string {
	return strings.TrimPrefix(o.linked[clean(entry.Name)], "/")
}
