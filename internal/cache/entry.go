package cache

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/twincc/twincc/internal/atomicfile"
)

// Scope says how far an entry travels.
type Scope bool

// The scopes.
const (
	Local  Scope = false
	Shared Scope = true
)

const (
	// maxEntryBytes bounds what an entry may expand to.
	maxEntryBytes = 2 << 30
	blockBytes    = 32 << 10
	// serverRest is how long every command leaves a server alone after it has failed one.
	serverRest = time.Minute
)

// Bulky is a value with a large part in an unexported field. That part is streamed, where gob would hold copies of it.
type Bulky interface {
	Bulk() *[]byte
}

// encode compresses a value and appends a sum of that and the key, so that an
// entry which is damaged, or is some other key's, does not pass.
func encode(key Key, value any) ([]byte, error) {
	var entry bytes.Buffer
	compressor := s2.NewWriter(&entry, s2.WriterConcurrency(1), s2.WriterBlockSize(blockBytes))
	if err := gob.NewEncoder(compressor).Encode(value); err != nil {
		return nil, err
	}
	if bulky, ok := value.(Bulky); ok {
		if _, err := compressor.Write(*bulky.Bulk()); err != nil {
			return nil, err
		}
	}
	if err := compressor.Close(); err != nil {
		return nil, err
	}
	return append(entry.Bytes(), seal(key, entry.Bytes())...), nil
}

func seal(key Key, body []byte) []byte {
	hash := sha256.New()
	hash.Write(key[:])
	hash.Write(body)
	return hash.Sum(nil)
}

func decode(key Key, entry []byte, value any) bool {
	end := len(entry) - sha256.Size
	if end < 0 || !bytes.Equal(seal(key, entry[:end]), entry[end:]) {
		return false
	}
	expanded := s2.NewReader(bytes.NewReader(entry[:end]), s2.ReaderMaxBlockSize(blockBytes), s2.ReaderAllocBlock(1024))
	// Given a buffered reader, gob takes no more from it than the value.
	stream := bufio.NewReader(io.LimitReader(expanded, maxEntryBytes))
	err := gob.NewDecoder(stream).Decode(value)
	if bulky, ok := value.(Bulky); ok && err == nil {
		*bulky.Bulk(), err = io.ReadAll(stream)
	}
	return err == nil
}

// Get reads an entry from this machine.
func (c *Cache) Get(key Key, value any) bool {
	path := c.path(key, "")
	entry, err := os.ReadFile(path)
	if err != nil || !decode(key, entry, value) {
		return false
	}
	markUsed(path)
	return true
}

// markUsed keeps a file from being trimmed soon.
func markUsed(path string) {
	now := time.Now()
	_ = os.Chtimes(path, now, now)
}

// fetch reads an entry from the server, and keeps it here if asked to.
func (c *Cache) fetch(key Key, value any, keep bool) bool {
	if !c.hasServer() {
		return false
	}
	entry, ok := c.server.Get(key.String())
	if !ok || !decode(key, entry, value) {
		return false
	}
	if keep {
		c.write(c.path(key, ""), entry)
	}
	return true
}

// Put writes an entry on this machine.
func (c *Cache) Put(key Key, value any) { c.put(key, value, Local) }

func (c *Cache) put(key Key, value any, scope Scope) {
	entry, err := encode(key, value)
	if err != nil {
		return
	}
	c.write(c.path(key, ""), entry)
	if scope == Shared && c.hasServer() {
		c.server.Put(key.String(), entry)
	}
}

func (c *Cache) write(path string, data []byte) {
	replaced := sizeOf(path)
	if os.MkdirAll(filepath.Dir(path), 0o777) == nil && atomicfile.Write(path, data) == nil {
		c.grow(int64(len(data)) - replaced)
	}
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

func (c *Cache) restPath() string { return c.path(KeyOf(c.server.Name()), ".rest") }

// restServer spares the rest of a build the wait for a server that is down.
func (c *Cache) restServer() { c.write(c.restPath(), nil) }

func (c *Cache) hasServer() bool {
	if c.server == nil {
		return false
	}
	info, err := os.Stat(c.restPath())
	return err != nil || time.Since(info.ModTime()).Abs() > serverRest
}
