// Package layers knows container images, as docker save, podman and skopeo write them: which
// layers an image has, and which of their files a container sees.
package layers

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Limits, far above what any registry accepts.
const (
	maxManifest  = 16 << 20
	maxManifests = 4096
	maxLayers    = 4096
)

// Store holds the files of a saved image, by their paths within it.
type Store interface {
	// Use calls use with a file's content. If there is no such file, the error is fs.ErrNotExist.
	Use(name string, use func(data []byte) error) error
}

// Image is one file system.
type Image struct {
	// Name is a tag or a platform, which tells it from the others of its store.
	Name string
	// Layers are files of the store, the lowest first.
	Layers []string
	// Architecture is the processor as Go names it, such as amd64. Env holds what ENV has set, as NAME=value.
	// Both are empty if the image has no readable configuration.
	Architecture string
	Env          []string

	// platform is the processor and its variant, if an index names them.
	platform string
}

// Getenv returns the value that the image gives a variable, or "".
func (i *Image) Getenv(name string) string {
	for _, entry := range slices.Backward(i.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (i *Image) readConfiguration(store Store, name string) {
	var c struct {
		Architecture string
		Config       struct{ Env []string }
	}
	if name != "" && readJSON(store, name, &c) == nil {
		i.Architecture, i.Env = c.Architecture, c.Config.Env
	}
}

var entryOfImage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(blobs(/|$)|(sha256:)?[0-9a-f]{64}|(manifest\.json|index\.json|oci-layout|repositories)$)`)
})

// MayStartImage reports whether the first entry of a tar file is one that a saved image has.
func MayStartImage(head []byte) bool {
	for r := tar.NewReader(bytes.NewReader(head)); ; {
		header, _ := r.Next()
		if header == nil {
			return false
		}
		if name := path.Clean(header.Name); name != "." {
			return entryOfImage().MatchString(name)
		}
	}
}

// descriptor points from one manifest to another, or to a layer.
type descriptor struct {
	MediaType, Digest string
	Platform          struct{ Architecture, Variant string }
	Annotations       map[string]string
}

// manifest is that of an image, or an index of several.
type manifest struct {
	SchemaVersion     int
	Config            descriptor
	Manifests, Layers []descriptor
}

func readJSON(store Store, name string, into any) error {
	return store.Use(name, func(data []byte) error {
		if len(data) > maxManifest {
			return fmt.Errorf("it has %d bytes, over the limit of %d", len(data), maxManifest)
		}
		return json.Unmarshal(data, into)
	})
}

// Images lists the images of a store. There are none if it has no manifest of a known kind.
func Images(store Store) ([]Image, error) {
	var saved []struct {
		Config           string
		RepoTags, Layers []string
	}
	var top manifest
	finder := imageFinder{store: store}
	switch {
	case readJSON(store, "manifest.json", &saved) == nil && len(saved) > 0 && saved[0].Layers != nil:
		for i, entry := range saved {
			image := Image{Name: cmp.Or(append(entry.RepoTags, fmt.Sprint("image ", i+1))...), Layers: entry.Layers}
			image.readConfiguration(store, entry.Config)
			finder.images = append(finder.images, image)
		}
		// With containerd's store, manifest.json has just one platform of each tag, and index.json has all that were saved.
		if indexed := completeImagesOfIndex(store); slices.ContainsFunc(indexed, finder.lacks) {
			finder.images = indexed
		}
	case readJSON(store, "index.json", &top) == nil && top.SchemaVersion == 2 && top.Manifests != nil:
		finder.blobs = "blobs/sha256"
		if err := finder.follow(top, "", ""); err != nil {
			return nil, err
		}
		if finder.images == nil {
			return nil, errors.New("the container image's index.json leads to no manifest that is there")
		}
	case readJSON(store, "manifest.json", &top) == nil && top.SchemaVersion == 2:
		// skopeo's dir: form has the blobs beside the manifest.
		if err := finder.follow(top, "", ""); err != nil {
			return nil, err
		}
	}
	count := 0
	for _, image := range finder.images {
		count += len(image.Layers)
	}
	if count > maxLayers {
		return nil, fmt.Errorf("the container image has %d layers, over the limit of %d", count, maxLayers)
	}
	dropCommonTag(finder.images)
	return finder.images, nil
}

// completeImagesOfIndex returns the images of index.json whose layers are all there. Of a platform that was not pulled,
// docker save may write the manifest alone.
func completeImagesOfIndex(store Store) []Image {
	var top manifest
	finder := imageFinder{store: store, blobs: "blobs/sha256"}
	if readJSON(store, "index.json", &top) != nil || finder.follow(top, "", "") != nil {
		return nil
	}
	isMissing := func(layer string) bool { return store.Use(layer, func([]byte) error { return nil }) != nil }
	return slices.DeleteFunc(finder.images, func(i Image) bool { return slices.ContainsFunc(i.Layers, isMissing) })
}

// dropCommonTag names the versions of one image by their platforms alone, so that their files have the same names under any tag.
func dropCommonTag(images []Image) {
	tagOf := func(i Image) string { return strings.TrimSuffix(i.Name, i.platform) }
	if len(images) < 2 || slices.ContainsFunc(images, func(i Image) bool { return i.platform == "" || tagOf(i) != tagOf(images[0]) }) {
		return
	}
	for i := range images {
		images[i].Name = images[i].platform
	}
}

type imageFinder struct {
	store     Store
	blobs     string
	images    []Image
	manifests int
}

func (f *imageFinder) pathOf(d descriptor) string {
	algorithm, hash, _ := strings.Cut(d.Digest, ":")
	return path.Join(strings.Replace(f.blobs, "sha256", algorithm, 1), hash)
}

func (f *imageFinder) lacks(image Image) bool {
	return !slices.ContainsFunc(f.images, func(other Image) bool { return slices.Equal(other.Layers, image.Layers) })
}

func (f *imageFinder) follow(m manifest, name, platform string) error {
	image := Image{Name: strings.TrimSpace(name + " " + platform), platform: platform}
	for _, layer := range m.Layers {
		// An attestation or a signature has layers too, which are no file systems.
		if strings.Contains(layer.MediaType, "tar") {
			image.Layers = append(image.Layers, f.pathOf(layer))
		}
	}
	if image.Layers != nil && f.lacks(image) {
		image.Name = cmp.Or(image.Name, fmt.Sprint("image ", len(f.images)+1))
		image.readConfiguration(f.store, f.pathOf(m.Config))
		f.images = append(f.images, image)
	}
	for _, d := range m.Manifests {
		f.manifests++
		if f.manifests > maxManifests {
			return fmt.Errorf("the container image has over %d manifests", maxManifests)
		}
		var inner manifest
		switch err := readJSON(f.store, f.pathOf(d), &inner); {
		case errors.Is(err, fs.ErrNotExist):
			// An index names every platform, and only those that were pulled are saved.
			continue
		case err != nil:
			return fmt.Errorf("the container image's manifest %s: %w", d.Digest, err)
		}
		tag := cmp.Or(name, d.Annotations["io.containerd.image.name"], d.Annotations["org.opencontainers.image.ref.name"])
		if err := f.follow(inner, tag, cmp.Or(d.Platform.Architecture+d.Platform.Variant, platform)); err != nil {
			return err
		}
	}
	return nil
}
