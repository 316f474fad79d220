package local

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/twincc/twincc/internal/action"
)

// Exec replaces this process by a program. It returns only if that fails.
func Exec(args []string) error {
	path, err := exec.LookPath(args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return err
	}
	return &os.PathError{Op: "exec", Path: path, Err: syscall.Exec(path, args, os.Environ())}
}

// Foreground is Exec for a caller that has more to do: the program gets this process's
// files, group and signals. If a signal kills the program, it kills this process too.
func Foreground(args []string) (action.Result, error) {
	cmd := command(context.Background(), args)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := terminatingSignals()
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return action.Result{}, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case received := <-signals:
			_ = cmd.Process.Signal(received)
		case err := <-done:
			result, err := resultOf(cmd, err)
			if result.Signal != 0 {
				dieOf(result.Signal)
			}
			return result, err
		}
	}
}

// runAttached runs a program that may talk to the user. It stays in this process's group, or it could not read the terminal.
// Unlike Foreground it returns after a signal, so that the caller can clean up.
func runAttached(ctx context.Context, args []string) (action.Result, error) {
	cmd := command(ctx, args)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, pipeGrace
	err := cmd.Run()
	if ctx.Err() != nil {
		return action.Result{}, context.Cause(ctx)
	}
	return resultOf(cmd, err)
}
