package spill

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// reservedBytes of the temporary folder are left to the compilers, which fail if it is full.
// A command spills about three times what its compilers write there, and can do without.
var reservedBytes uint64 = 4 << 30

func hasRoom(folder string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(folder, &disk) == nil && disk.Bavail*uint64(disk.Bsize) >= reservedBytes
}

// mapWritten has a function write a file with no name, and maps that. It returns nil on any failure.
func mapWritten(write func(io.Writer) error) []byte {
	if !hasRoom(os.TempDir()) {
		return nil
	}
	// O_TMPFILE would fail in most containers: overlayfs has it only since Linux 6.10.
	file, err := os.CreateTemp("", "twincc.spill.")
	if err != nil {
		return nil
	}
	defer file.Close()
	if os.Remove(file.Name()) != nil || write(file) != nil {
		return nil
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	// NFS tells of a failed write only when the file is closed.
	if err == nil && file.Close() != nil {
		_ = unix.Munmap(data)
		return nil
	}
	return data
}

func dropPages(data []byte) {
	_ = unix.Madvise(data, unix.MADV_DONTNEED) // It is only advice.
}
