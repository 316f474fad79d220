package budget

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// table is a file with a row for each command. A command writes only its own row, and takes no lock
// to do so. So one that is stopped or killed at any point cannot keep the others from going on.
//
// Each row has a named pipe, which its command keeps open and locked. A byte in it wakes the command, and
// a pipe with no reader shows that the command is gone. Process ids would mean nothing in another namespace.
type table struct {
	path string
	file *os.File
	row  int
	pipe *os.File
	// data and rows are the buffers of read.
	data []byte
	rows []command
}

const (
	tableName = "commands4"
	// A row is a command, padding, and a checksum at its end. One of zeros is free.
	rowBytes = 128
	maxRows  = 4096
)

// ownFolder returns the user's folder within another, and makes it if need be.
func ownFolder(parent string) (string, error) {
	folder := filepath.Join(parent, fmt.Sprint("twincc-", os.Geteuid()))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	var info unix.Stat_t
	if err := unix.Lstat(folder, &info); err != nil {
		return "", err
	}
	if info.Mode&unix.S_IFMT != unix.S_IFDIR || int(info.Uid) != os.Geteuid() || info.Mode&0o022 != 0 {
		return "", fmt.Errorf("%s is not a folder that only this user can write to", folder)
	}
	return folder, nil
}

// openTable takes a row in the table of the commands that draw on the same memory.
func openTable(folder, pool string) (*table, error) {
	t := &table{path: filepath.Join(folder, tableName+pool)}
	var err error
	t.file, err = os.OpenFile(t.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	rows := t.read()
	for t.row = range maxRows {
		if t.row < len(rows) && silence(rows[t.row]) < time.Second {
			continue
		}
		t.pipe, err = lockPipe(t.pipePath(t.row))
		if err == nil {
			// On a full file system an empty file can still be made, but nobody would see this command.
			err = t.clearRow()
			if err == nil {
				return t, nil
			}
			t.pipe.Close()
		}
		if !errors.Is(err, unix.EWOULDBLOCK) {
			break
		}
	}
	t.file.Close()
	return nil, errors.Join(fmt.Errorf("no row of %s can be taken", t.path), err)
}

func (t *table) pipePath(row int) string { return fmt.Sprint(t.path, ".", row) }

func lockPipe(path string) (*os.File, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil && !errors.Is(err, unix.EEXIST) {
		return nil, err
	}
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

// write replaces this command's row. If that fails, the others do not count the command.
func (t *table) write(c command) { _, _ = t.file.WriteAt(encodeRow(c), int64(t.row)*rowBytes) }

func (t *table) clearRow() error {
	_, err := t.file.WriteAt(make([]byte, rowBytes), int64(t.row)*rowBytes)
	return err
}

func (t *table) close() {
	_ = t.clearRow()
	t.file.Close()
	t.pipe.Close()
}

// read returns every row, which is valid until the next read. One that is free or damaged is the zero command.
func (t *table) read() []command {
	// A row that is being written looks damaged for a moment.
	const tries = 3
	for range tries {
		size, _ := t.file.Seek(0, io.SeekEnd)
		size = min(size, maxRows*rowBytes)
		t.data = slices.Grow(t.data[:0], int(size))[:size]
		n, _ := t.file.ReadAt(t.data, 0)
		var whole bool
		t.rows, whole = appendRows(t.rows[:0], t.data[:n])
		if whole {
			break
		}
	}
	return t.rows
}

func encodeRow(c command) []byte {
	row := make([]byte, rowBytes-crc32.Size, rowBytes)
	_, _ = binary.Encode(row, binary.LittleEndian, &c)
	return binary.LittleEndian.AppendUint32(row, crc32.ChecksumIEEE(row))
}

func appendRows(rows []command, data []byte) (_ []command, whole bool) {
	whole = true
	for ; len(data) >= rowBytes; data = data[rowBytes:] {
		rows = append(rows, command{})
		row := data[:rowBytes]
		body, sum := row[:rowBytes-crc32.Size], row[rowBytes-crc32.Size:]
		switch {
		case bytes.Count(row, []byte{0}) == rowBytes:
		case crc32.ChecksumIEEE(body) == binary.LittleEndian.Uint32(sum):
			_, _ = binary.Decode(body, binary.LittleEndian, &rows[len(rows)-1])
		default:
			whole = false
		}
	}
	return rows, whole
}

// signal writes some bytes, or none, to a row's pipe. It reports whether the row's command still exists.
func (t *table) signal(row int, message []byte) bool {
	fd, err := unix.Open(t.pipePath(row), unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return !errors.Is(err, syscall.ENXIO) && !errors.Is(err, syscall.ENOENT)
	}
	defer unix.Close(fd)
	_, _ = unix.Write(fd, message)
	return true
}

func (t *table) wake(row int)        { t.signal(row, []byte{0}) }
func (t *table) exists(row int) bool { return t.signal(row, nil) }

// onWake calls a function each time that this command is woken, until the table is closed.
func (t *table) onWake(call func()) {
	buffer := make([]byte, 512)
	for {
		if _, err := t.pipe.Read(buffer); err != nil {
			return
		}
		call()
	}
}

// now reads a clock that all processes share, and that nobody sets.
func now() int64 {
	var at unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &at)
	return at.Nano()
}

// silence returns how long ago a row was written. One from before the machine was last started may seem to be from the future.
func silence(c command) time.Duration { return time.Duration(now() - c.Updated).Abs() }
