package filewalk

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/twincc/twincc/internal/checker/layers"
	"github.com/twincc/twincc/internal/checker/owner"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/compressed"
)

// imageArchive reads a tar file that starts as a container image does. The manifest may come last, so a stream is first copied to
// a temporary file.
func (w *walker) imageArchive(f File, r io.Reader) error {
	read := func(data []byte) error {
		isImage, err := w.images(f, layers.OpenArchive(data))
		if isImage {
			return err
		}
		f.Data = data
		input := &watched{r: f.reader()}
		return w.members(f, input, tarMembers(strict{input}))
	}
	if f.Data != nil {
		return read(f.Data)
	}
	m, err := blob.Spool(r)
	if err != nil {
		return err
	}
	return errors.Join(blob.Guard(func() error { return read(m.Data) }), m.Close())
}

// imageDirectory reads a directory if it is a container image, and reports whether it is.
func (w *walker) imageDirectory(root string) bool {
	isImage, err := w.images(File{Name: root, place: placeOf(root)}, layers.Directory(root))
	w.report(root, err)
	return isImage
}

// images visits the files that a container of each image would see. Reports name them after the image, and not after the layer
// that has them.
func (w *walker) images(f File, store layers.Store) (isImage bool, err error) {
	images, err := layers.Images(store)
	isImage = err != nil || images != nil
	if images != nil && w.chooseImages != nil {
		images = w.chooseImages(f, images)
	}
	for _, image := range images {
		root := f.payload("", nil)
		if len(images) > 1 {
			root = f.member(image.Name, nil)
			root.Package = root.Name
		}
		root.Image, root.Owners, root.imageDepth = &image, &owner.Index{}, root.depth
		overlay := layers.Overlay{Skips: func(name string) bool { return w.excludes(root, name) }}
		for i := len(image.Layers) - 1; i >= 0; i-- {
			overlay.NextLayer()
			err := store.Use(image.Layers[i], func(data []byte) error { return w.layer(root, data, &overlay) })
			if errors.Is(err, fs.ErrNotExist) {
				err = errors.New("it is missing; the file may be truncated")
			}
			// What this layer would have hidden is not known, so those below cannot be judged.
			if err != nil {
				w.report(root.Name, fmt.Errorf("layer %d of the container image, %s: %w", i+1, image.Layers[i], err))
				break
			}
		}
	}
	return isImage, err
}

func (w *walker) layer(f File, data []byte, overlay *layers.Overlay) error {
	f.Data = data
	if f.Budget == nil {
		f.Budget, f.streams = blob.NewBudget(len(data)), blob.NewBudget(len(data))
	}
	err := w.layerFiles(f, overlay.Add)
	if err == nil && overlay.HasLinked() {
		err = w.layerFiles(f, overlay.Linked)
	}
	for _, link := range overlay.Links() {
		f.Owners.Link(f.place+link.Name, f.place+link.Target)
		if link.IsHard && w.onLinked != nil && !w.excludes(f, link.Name) {
			w.onLinked(f.packaged(link.Name), f.packaged(link.Target))
		}
	}
	return err
}

// layerFiles reads the entries of a layer to which nameOf gives a name.
func (w *walker) layerFiles(f File, nameOf func(*tar.Header) string) error {
	input := &watched{r: f.reader()}
	if head := f.Data[:min(len(f.Data), headSize)]; layoutOf(head) == compressedStream {
		method := compressed.MethodOf(head)
		content, err := compressed.Open(method, input.r, f.Data)
		if err != nil {
			return damaged(string(method), err)
		}
		defer content.Close()
		input.r = f.streams.Meter(labelled{content, method})
	}
	// Some builders leave out the mark at a layer's end, so this reader is not strict.
	r := tar.NewReader(input)
	return w.members(f, input, sequence{format: "tar", content: r, next: func() (entry, error) {
		header, err := r.Next()
		if header == nil {
			return entry{}, err
		}
		switch name := nameOf(header); {
		case name == "":
			return entry{}, nil
		case owner.IsRecord(name):
			return entry{}, f.Owners.Keep(f.place+path.Clean("/"+name), r)
		default:
			return entry{name: name, size: header.Size}, nil
		}
	}})
}
