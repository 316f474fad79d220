package spill

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// mapWritten has a function write a file with no name, and maps that. It returns nil on any failure.
func mapWritten(write func(io.Writer) error) []byte {
	file, err := os.OpenFile(os.TempDir(), os.O_RDWR|unix.O_TMPFILE, 0o600)
	if err != nil {
		return nil
	}
	defer file.Close()
	if write(file) != nil {
		return nil
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil
	}
	data, _ := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return data
}

func dropPages(data []byte) {
	_ = unix.Madvise(data, unix.MADV_DONTNEED) // It is only advice.
}
