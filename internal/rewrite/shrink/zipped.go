package shrink

import (
	"archive/zip"
	"bytes"
	"cmp"
	"path"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/fatbin"
	"github.com/twincc/twincc/internal/rewrite/hostelf"
)

// wheelSizes says how large a wheel is, and its members within it.
type wheelSizes struct {
	size uint64
	// members gives each member's zipped size, by filewalk.File.Path.
	members map[string]uint64
	// isZipped is false if the largest member is stored as it is.
	isZipped bool
}

func readWheelSizes(name string) (*wheelSizes, error) {
	w := &wheelSizes{members: map[string]uint64{}}
	return w, blob.Use(name, func(data []byte) error {
		r, err := openWheel(data)
		if err != nil {
			return err
		}
		for _, member := range r.File {
			w.members[path.Clean("/"+member.Name)] = member.CompressedSize64
		}
		largest := slices.MaxFunc(r.File, func(a, b *zip.File) int { return cmp.Compare(a.UncompressedSize64, b.UncompressedSize64) })
		w.size, w.isZipped = uint64(len(data)), largest.Method != zip.Store
		return nil
	})
}

// zipImages changes the sizes of a file's images to estimates of what they take up in the wheel.
// The containers are those that can change, and images has the images of each.
func (w *wheelSizes) zipImages(file filewalk.File, f *hostelf.File, containers []*hostelf.Container, images [][]image) {
	if !w.isZipped {
		return
	}
	byTarget := map[string][][]byte{}
	for i, c := range containers {
		for j, image := range images[i] {
			data := c.Data
			if fatbin.Is(data) {
				data = c.Parts[j].Data
			}
			byTarget[image.Target] = append(byTarget[image.Target], data)
		}
	}
	ratios := map[string]float64{}
	for target, pieces := range byTarget {
		ratios[target] = zipRatio(pieces)
	}
	// The member's true size corrects the error that all samples share. An object in an archive has none of its own.
	scale := 1.0
	if zipped, ok := w.members[file.Path]; ok {
		estimate := zippedRest(f)
		for _, image := range slices.Concat(images...) {
			estimate += ratios[image.Target] * float64(image.stored)
		}
		scale = float64(zipped) / max(estimate, 1)
	}
	for i := range images {
		for j := range images[i] {
			image := &images[i][j]
			image.stored = uint64(scale * ratios[image.Target] * float64(image.stored))
			// Zipping gains nothing after zstd. An image that is not compressed is zipped as before.
			image.compressed = min(image.compressed, image.stored)
		}
	}
}

// zippedRest estimates the zipped size of all that stays as it is in a file.
func zippedRest(f *hostelf.File) float64 {
	var pieces [][]byte
	for i, s := range f.Sections {
		if f.GPUSectionByIndex(i) == nil {
			pieces = append(pieces, s.Data)
		}
	}
	for _, c := range f.Containers() {
		if whyFixed(c) != "" {
			pieces = append(pieces, c.Data)
		}
	}
	return zipRatio(pieces) * float64(totalLength(pieces))
}

func totalLength(pieces [][]byte) (total int) {
	for _, piece := range pieces {
		total += len(piece)
	}
	return total
}

// zipRatio estimates the share of the pieces' bytes that is left after zipping, from samples that lie evenly over them.
// Deflate looks back only 32 KiB, so small samples are enough.
func zipRatio(pieces [][]byte) float64 {
	const mostSamples, sampleSize = 32, 128 << 10
	total := totalLength(pieces)
	count := min(mostSamples, 1+total/(4*sampleSize))
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, flate.DefaultCompression) // The level is valid.
	passed, taken, sum := 0, 0, 0.0
	for _, piece := range pieces {
		for ; taken < count; taken++ {
			middle := (2*taken+1)*total/(2*count) - passed
			if middle >= len(piece) {
				break
			}
			sample := piece[max(0, middle-sampleSize/2):min(len(piece), middle+sampleSize/2)]
			out.Reset()
			w.Reset(&out)
			_, _ = w.Write(sample) // Writing to memory does not fail.
			_ = w.Close()
			sum += min(1, float64(out.Len())/float64(len(sample)))
		}
		passed += len(piece)
	}
	return sum / float64(count)
}
