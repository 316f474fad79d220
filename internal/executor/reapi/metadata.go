package reapi

import (
	"context"
	"maps"
	"strings"
	"sync"

	pb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/protobuf/proto"
)

// metadataHeader is the one in which the API has a client say who it is and what a request is for.
// Servers show that on their dashboards, and share their workers fairly by it.
const metadataHeader = "build.bazel.remote.execution.v2.requestmetadata-bin"

// invocationID is the same for all of a command's clients.
var invocationID = sync.OnceValue(newUUID)

// Subject is what some requests are for.
type Subject struct {
	Action Digest
	// Kind is the kind of work, such as "front end", and Target the file that it is for.
	Kind, Target string
}

type subjectKey struct{}

// About returns a context whose requests name a subject.
func About(ctx context.Context, subject Subject) context.Context {
	return context.WithValue(ctx, subjectKey{}, subject)
}

// headers implements credentials.PerRPCCredentials.
type headers struct {
	fixed          map[string]string
	version, build string
}

func (h headers) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	metadata := &pb.RequestMetadata{
		ToolDetails:      &pb.ToolDetails{ToolName: "twincc", ToolVersion: h.version},
		ToolInvocationId: invocationID(), CorrelatedInvocationsId: h.build,
	}
	if subject, ok := ctx.Value(subjectKey{}).(Subject); ok {
		metadata.ActionId, metadata.ActionMnemonic, metadata.TargetId = subject.Action.Hash(), subject.Kind, strings.ToValidUTF8(subject.Target, "?")
	}
	encoded, err := proto.Marshal(metadata)
	all := map[string]string{metadataHeader: string(encoded)}
	maps.Copy(all, h.fixed)
	return all, err
}

func (headers) RequireTransportSecurity() bool { return false }
