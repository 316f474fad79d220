package jobs

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// UntilSignal runs work with a context that a terminating signal cancels. Once
// work has cleaned up, the process dies of that signal, as make and shells expect.
func UntilSignal(work func(ctx context.Context) int) int {
	signals := terminatingSignals()
	// With a handler, writing to a closed pipe is an error and not our death, so that we still clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan int)
	go func() { done <- work(ctx) }()
	select {
	case status := <-done:
		signal.Stop(signals)
		return status
	case received := <-signals:
		cancel()
		<-done
		number, _ := received.(syscall.Signal)
		return dieOf(number)
	}
}

func terminatingSignals() chan os.Signal {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	return signals
}

// dieOf ends this process by a signal. For one at which Go would print its stacks, it returns the status to exit with.
func dieOf(s syscall.Signal) int {
	if s == syscall.SIGINT || s == syscall.SIGTERM || s == syscall.SIGHUP || s == syscall.SIGKILL {
		signal.Reset()
		_ = syscall.Kill(os.Getpid(), s)
		time.Sleep(time.Second)
	}
	return SignalStatus(s)
}

// SignalStatus is the exit status by which a shell reports death from a signal.
func SignalStatus(s syscall.Signal) int { return 128 + int(s) }
