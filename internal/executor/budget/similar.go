package budget

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// recentPeaks is how many peaks are kept of each class of steps.
const recentPeaks = 16

// Estimate returns what a step of some class will probably need, or false if none has run lately.
func (b *Budget) Estimate(class string) (int64, bool) {
	peaks := b.peaksOf(class)
	if len(peaks) == 0 {
		return 0, false
	}
	return fromSimilar(peaks), true
}

// Learn adds a peak to a class. Two commands that do so at once may lose one of theirs, which does no harm.
func (b *Budget) Learn(class string, peak int64) {
	if b.folder == "" {
		return
	}
	peaks := append(b.peaksOf(class), peak)
	data, _ := binary.Append(nil, binary.LittleEndian, peaks[max(len(peaks)-recentPeaks, 0):])
	if file, err := os.OpenFile(b.classPath(class), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_, _ = file.Write(data)
		file.Close()
	}
}

// maxPeak is beyond any machine. A larger number comes from a damaged file.
const maxPeak = 1 << 48

func (b *Budget) peaksOf(class string) (peaks []int64) {
	if b.folder == "" {
		return nil
	}
	file, err := os.Open(b.classPath(class))
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, recentPeaks*8))
	for ; len(data) >= 8; data = data[8:] {
		if peak := binary.LittleEndian.Uint64(data); peak < maxPeak {
			peaks = append(peaks, int64(peak))
		}
	}
	return peaks
}

func (b *Budget) classPath(class string) string {
	sum := sha256.Sum256([]byte(class))
	return filepath.Join(b.folder, fmt.Sprintf("peaks.%x", sum[:8]))
}
