package driver

import (
	"context"

	"github.com/twincc/twincc/internal/jobs"
)

// runDriver runs a compiler's own driver, which says for itself what went wrong.
func (s *session) runDriver(ctx context.Context, command []string) error {
	result, err := s.runner.Run(ctx, "link", command, nil)
	if err != nil {
		return err
	}
	return relay(result)
}

// relay prints what a driver printed, and ends as it ended.
func relay(result jobs.Result) error {
	jobLog{Stdout: string(result.Stdout), Stderr: string(result.Stderr)}.print()
	switch {
	case result.Signal != 0:
		return exited(jobs.SignalStatus(result.Signal))
	case result.Failed():
		return exited(result.Status)
	}
	return nil
}
