package reapi

import (
	"context"
	"errors"
	"fmt"
	"slices"

	pb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/grpc"
)

// Capabilities are what a server says of itself.
type Capabilities struct {
	// Version is the newest of the API that it speaks, such as "2.3".
	Version string
	// Executes is set if it runs actions, and TakesResults if a client may write to its action cache.
	Executes, TakesResults bool

	// maxBatchBytes bounds a request with several blobs. maxBlobBytes is 0 if there is no limit.
	maxBatchBytes, maxBlobBytes int64
	// knowsOutputPaths is set from version 2.1 on.
	knowsOutputPaths bool
}

// batchBytes is well within gRPC's usual limit of 4 MiB, and small enough for a slow link to carry within the timeout.
const batchBytes = 1 << 20

// Capabilities asks the server, unless it has answered before. It fails for one that twincc cannot use.
func (c *Client) Capabilities(ctx context.Context) (Capabilities, error) {
	if server := c.server.Load(); server != nil {
		return *server, nil
	}
	answer, err := c.askCapabilities(ctx)
	if err != nil {
		return Capabilities{}, err
	}
	server, err := capabilitiesOf(answer)
	if err == nil {
		c.server.Store(&server)
	}
	return server, err
}

func (c *Client) askCapabilities(ctx context.Context) (*pb.ServerCapabilities, error) {
	return unary(ctx, c, func(ctx context.Context, conn *grpc.ClientConn) (*pb.ServerCapabilities, error) {
		return pb.NewCapabilitiesClient(conn).GetCapabilities(ctx, &pb.GetCapabilitiesRequest{InstanceName: c.config.Instance})
	})
}

func capabilitiesOf(answer *pb.ServerCapabilities) (Capabilities, error) {
	cache, execution := answer.GetCacheCapabilities(), answer.GetExecutionCapabilities()
	low, high := answer.GetLowApiVersion(), answer.GetHighApiVersion()
	server := Capabilities{
		Version:      fmt.Sprintf("%d.%d", high.GetMajor(), high.GetMinor()),
		TakesResults: cache.GetActionCacheUpdateCapabilities().GetUpdateEnabled(),
		Executes: execution.GetExecEnabled() &&
			slices.Contains(append(execution.GetDigestFunctions(), execution.GetDigestFunction()), pb.DigestFunction_SHA256),
		maxBatchBytes: batchBytes, maxBlobBytes: cache.GetMaxCasBlobSizeBytes(),
		knowsOutputPaths: high.GetMajor() > 2 || high.GetMinor() >= 1,
	}
	if limit := cache.GetMaxBatchTotalSizeBytes(); limit > 0 {
		server.maxBatchBytes = min(limit, batchBytes)
	}
	switch {
	case low.GetMajor() > 2 || high.GetMajor() < 2:
		return server, fmt.Errorf("it speaks version %s of the API, and twincc speaks 2", server.Version)
	case len(cache.GetDigestFunctions()) == 0 && server.Executes:
		// A scheduler may leave blobs to another server.
	case !slices.Contains(cache.GetDigestFunctions(), pb.DigestFunction_SHA256):
		return server, errors.New("it does not store blobs by SHA-256 (justbuild needs --compatible)")
	}
	return server, nil
}

// HasStorage reports whether the server offers the three services that hold an action's inputs and its result.
// A scheduler may lack some of them, and its capabilities do not tell.
func (c *Client) HasStorage(ctx context.Context) (bool, error) {
	// No server has this blob or its result, so one that has a service says that it is missing.
	absent := Blob{Digest: Digest{Size: 1}}
	_, err := c.Missing(ctx, []Blob{absent})
	if err == nil {
		_, lookupErr := c.Lookup(ctx, Action{Digest: absent.Digest})
		return !errors.Is(lookupErr, ErrUnimplemented) && !errors.Is(c.readStream(ctx, &absent), ErrUnimplemented), nil
	}
	if errors.Is(err, ErrUnimplemented) {
		return false, nil
	}
	return false, err
}
