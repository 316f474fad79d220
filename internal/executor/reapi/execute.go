package reapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	pb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Execute has a worker run an action whose blobs the server has, and waits for it within a limit that includes
// the queue. With fresh, the action cache is not asked. An action that fails is only a Result with a Status.
// With each news of the action, it tells inQueue whether that still waits for a worker.
func (c *Client) Execute(ctx context.Context, a Action, fresh bool, limit time.Duration, inQueue func(bool)) (Result, error) {
	conn, err := c.connection()
	if err != nil {
		return Result{}, err
	}
	ctx, stop := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not finish an action within %s", limit))
	defer stop()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go c.watch(ctx, giveUp)

	request := &pb.ExecuteRequest{InstanceName: c.config.Instance, ActionDigest: a.Digest.Message(), SkipCacheLookup: fresh}
	op := operation{conn: conn, request: request, inQueue: inQueue}
	defer op.cancel(ctx)
	for attempt := 1; ; attempt++ {
		resumed := op.name != ""
		response, err := op.await(ctx)
		switch {
		case err == nil:
			result, err := resultOf(response.GetResult())
			result.Cached = response.GetCachedResult()
			if result.Took == 0 && !op.started.IsZero() {
				result.Took = time.Since(op.started)
			}
			return result, err
		case ctx.Err() != nil || op.name == "":
		case status.Code(err) != codes.Unavailable:
			// Only a broken connection leaves the operation to be taken up again. A server that has restarted knows it no more.
			op.name = ""
			if resumed && attempt <= attempts {
				continue
			}
		case op.lasted > c.config.Timeout:
			// Proxies end streams that have been quiet for a while, however well the action is doing.
			attempt = 1
		}
		if isActionFault(err) && ctx.Err() == nil {
			return Result{}, fmt.Errorf("%w: %w", ErrUnfinished, c.explain(ctx, err))
		}
		if !c.pause(ctx, attempt, err) {
			return Result{}, c.explain(ctx, err)
		}
	}
}

// isActionFault tells the failure of one action from that of the server.
func isActionFault(err error) bool {
	return slices.Contains([]codes.Code{
		codes.FailedPrecondition, codes.NotFound, codes.Internal, codes.Aborted, codes.DeadlineExceeded,
	}, status.Code(err))
}

// watch gives up on a server that no longer answers. A stream is as quiet then as during a long compile,
// and servers hang up on a client that sends gRPC's own pings this often.
func (c *Client) watch(ctx context.Context, giveUp context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(c.config.Timeout):
		}
		if _, err := c.askCapabilities(ctx); errors.Is(err, errSlow) {
			giveUp(err)
		}
	}
}

// operation is one action on the server.
type operation struct {
	conn    *grpc.ClientConn
	request *pb.ExecuteRequest
	inQueue func(bool)
	// name is set while the server is at work on it.
	name string
	// lasted is how long the last stream was open.
	lasted time.Duration
	// started is when the server said that it had left the queue, if it did.
	started time.Time
}

var errCutShort = status.Error(codes.Unavailable, "the stream ended before the action")

// await starts the operation, or takes it up again if it has a name, and follows it to its end.
func (op *operation) await(ctx context.Context) (*pb.ExecuteResponse, error) {
	defer func(start time.Time) { op.lasted = time.Since(start) }(time.Now())
	var stream interface {
		Recv() (*longrunningpb.Operation, error)
	}
	var err error
	if service := pb.NewExecutionClient(op.conn); op.name == "" {
		stream, err = service.Execute(ctx, op.request)
	} else {
		stream, err = service.WaitExecution(ctx, &pb.WaitExecutionRequest{Name: op.name})
	}
	if err != nil {
		return nil, err
	}
	for {
		update, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return nil, errCutShort
		case err != nil:
			return nil, err
		case update.GetDone():
			op.name = ""
			return responseOf(update)
		}
		op.name = update.GetName()
		// A server that tells no stage, such as justbuild, answers when it starts on the action.
		var progress pb.ExecuteOperationMetadata
		_ = update.GetMetadata().UnmarshalTo(&progress)
		stage := progress.GetStage()
		op.inQueue(stage == pb.ExecutionStage_QUEUED || stage == pb.ExecutionStage_CACHE_CHECK)
		if stage == pb.ExecutionStage_EXECUTING && op.started.IsZero() {
			op.started = time.Now()
		}
	}
}

func responseOf(update *longrunningpb.Operation) (*pb.ExecuteResponse, error) {
	response := &pb.ExecuteResponse{}
	undecodable := update.GetResponse().UnmarshalTo(response)
	if err := cmp.Or(status.ErrorProto(update.GetError()), status.ErrorProto(response.GetStatus())); err != nil {
		return nil, err
	}
	if undecodable != nil || response.GetResult() == nil {
		return nil, errors.New("it ended an action without a result")
	}
	return response, nil
}

// cancelTimeout is how long Ctrl-C waits to tell the server.
const cancelTimeout = 200 * time.Millisecond

// cancel frees the worker of an operation that nobody waits for. A server need not know this request.
func (op *operation) cancel(ctx context.Context) {
	if op.name == "" {
		return
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer stop()
	_, _ = longrunningpb.NewOperationsClient(op.conn).CancelOperation(ctx, &longrunningpb.CancelOperationRequest{Name: op.name})
}
