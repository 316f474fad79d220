package reapi

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A request is made this often at most, with a pause that grows fourfold.
const (
	attempts   = 3
	firstPause = 100 * time.Millisecond
)

// The errors that a caller may want to tell from the others.
var (
	// ErrNotFound is for a result or a blob that the server does not have.
	ErrNotFound = errors.New("it has lost a blob")
	// ErrRefused is for a request that the server understood and will not grant, for want of a right or of room.
	ErrRefused = errors.New("it refuses")
	// ErrUnsendable is for what the API or the server has no room for, such as a name that is not UTF-8.
	ErrUnsendable = errors.New("it cannot be sent")
	// ErrUnimplemented is for a service that the server does not offer.
	ErrUnimplemented = errors.New("it does not offer all the services that twincc needs")
	// ErrUnfinished is for an action that a server took and could not see through. Others may fare better.
	ErrUnfinished = errors.New("it could not finish an action")

	errSlow    = errors.New("it is too slow")
	errDamaged = errors.New("it sent a blob that does not match its digest")
)

// unary makes a request that has one answer.
func unary[T any](ctx context.Context, c *Client, request func(context.Context, *grpc.ClientConn) (T, error)) (answer T, err error) {
	err = c.retry(ctx, func(ctx context.Context, conn *grpc.ClientConn, _ func()) (err error) {
		answer, err = request(ctx, conn)
		return err
	})
	return answer, err
}

// exchange is one attempt at a request. It calls progress whenever a part has gone through, which restarts the timeout.
type exchange func(ctx context.Context, conn *grpc.ClientConn, progress func()) error

// retry repeats a request while it fails in a way that may pass. Its error is fit to be shown.
func (c *Client) retry(ctx context.Context, request exchange) error {
	conn, err := c.connection()
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		err := c.withTimeout(ctx, conn, request)
		if err == nil || !c.pause(ctx, attempt, err) {
			return c.explain(ctx, err)
		}
	}
}

func (c *Client) withTimeout(ctx context.Context, conn *grpc.ClientConn, request exchange) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(c.config.Timeout, func() { cancel(errSlow) })
	defer timer.Stop()
	err := request(ctx, conn, func() { timer.Reset(c.config.Timeout) })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// pause waits before another attempt, and reports whether one is worth making.
func (c *Client) pause(ctx context.Context, attempt int, err error) bool {
	failure, fromServer := status.FromError(err)
	delay := firstPause << (2 * (attempt - 1))
	mayPass := false
	switch failure.Code() {
	case codes.Unavailable, codes.Aborted, codes.Internal, codes.Unknown:
		mayPass = fromServer
	}
	for _, detail := range failure.Details() {
		if advice, ok := detail.(*errdetails.RetryInfo); ok {
			delay = advice.GetRetryDelay().AsDuration()
			mayPass = delay <= c.config.Timeout
		}
	}
	if !mayPass || attempt >= attempts {
		return false
	}
	select {
	case <-time.After(delay):
		return true
	case <-ctx.Done():
		return false
	}
}

// maxQuoted is how many characters of a server's message are shown.
const maxQuoted = 300

// explain words an error for the user, and takes out any credential that the server has echoed.
func (c *Client) explain(ctx context.Context, err error) error {
	failure, fromServer := status.FromError(err)
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil || !fromServer:
		return err
	}
	message := failure.Message()
	for _, secret := range c.secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "…")
		}
	}
	switch failure.Code() {
	case codes.NotFound:
		return ErrNotFound
	case codes.Unauthenticated, codes.PermissionDenied:
		return fmt.Errorf("%w the credentials (%s)", ErrRefused, failure.Code())
	case codes.ResourceExhausted:
		return fmt.Errorf("%w, being full (%.*s)", ErrRefused, maxQuoted, message)
	case codes.Unimplemented:
		return fmt.Errorf("%w (%.*s)", ErrUnimplemented, maxQuoted, message)
	case codes.Unavailable:
		return fmt.Errorf("it is not available (%.*s)", maxQuoted, message)
	}
	return fmt.Errorf("it answered %s (%.*s)", failure.Code(), maxQuoted, message)
}
