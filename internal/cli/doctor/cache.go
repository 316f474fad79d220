package doctor

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"

	"github.com/twincc/twincc/internal/executor/cache/remote"
	"github.com/twincc/twincc/internal/executor/reapi"
)

// Cache is what a shared cache did with a small entry.
type Cache struct {
	Name string
	// Problem is empty if builds can read from it.
	Problem string
	// NotWritten says why they cannot add to it, or is empty.
	NotWritten string
}

// ExamineCache writes an entry, unless the settings forbid that, and reads it back.
func ExamineCache(ctx context.Context, config remote.Config) *Cache {
	config.Context = ctx
	server := remote.New(config)
	// Some servers never replace an entry, so each trial has a key of its own.
	entry := []byte("twincc doctor " + rand.Text())
	key := reapi.NewBlob(append([]byte("key of "), entry...)).Hash()
	server.Put(key, entry)
	read, found := server.Get(key)
	c := &Cache{Name: server.Name()}
	switch {
	case server.Err() != nil:
		c.Problem = errors.Unwrap(server.Err()).Error()
	case config.ReadOnly:
		c.NotWritten = "TWINCC_REMOTE_READ_ONLY is set"
	case server.Refused() > 0:
		c.NotWritten = "it refuses this client's entries; if that is meant, set TWINCC_REMOTE_READ_ONLY=1"
	case !found && keepsOnlyWorkersResults(ctx, config.GRPC):
		c.NotWritten = "it stores only what its workers build"
	case !bytes.Equal(read, entry):
		c.Problem = "it takes an entry, and does not give it back"
	}
	return c
}

func keepsOnlyWorkersResults(ctx context.Context, client *reapi.Client) bool {
	if client == nil {
		return false
	}
	server, err := client.Capabilities(ctx)
	return err == nil && !server.TakesResults
}
