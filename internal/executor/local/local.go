// Package local runs actions as child processes, and ends them when asked. No other package starts one.
package local

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/spill"
)

// Executor runs each action at once, on this machine.
type Executor struct {
	// Temp is the children's temporary folder too.
	Temp *action.Temp
}

// pipeGrace is how long to wait for output from what a finished job left running.
const pipeGrace = 2 * time.Second

type killedFirstKey struct{}

// KilledFirst returns a context whose actions the kernel kills before any other process when memory runs out.
// It would otherwise pick the largest, which may be the server that started the compile.
func KilledFirst(ctx context.Context) context.Context {
	return context.WithValue(ctx, killedFirstKey{}, true)
}

// Run implements action.Executor. The inputs that it writes are gone afterwards.
func (e Executor) Run(ctx context.Context, a action.Action) (action.Result, error) {
	if err := e.Temp.Make(); err != nil {
		return action.Result{}, err
	}
	for _, input := range a.Inputs {
		if input.Data == nil {
			continue
		}
		defer os.Remove(input.Path)
		if err := input.Write(); err != nil {
			return action.Result{}, err
		}
	}
	for _, path := range a.Outputs {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return action.Result{}, err
		}
	}
	spill.Release()
	if a.RunsUserProgram {
		return runAttached(ctx, a.Args)
	}
	result, err := e.start(ctx, a)
	if err != nil || result.Failed() {
		return result, err
	}
	if err = e.collect(a, &result); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s %w", filepath.Base(a.Args[0]), action.ErrNoOutput)
	}
	return result, err
}

func (e Executor) start(ctx context.Context, a action.Action) (action.Result, error) {
	stdout, err := newCapture()
	if err != nil {
		return action.Result{}, err
	}
	defer stdout.close()
	stderr, err := newCapture()
	if err != nil {
		return action.Result{}, err
	}
	defer stderr.close()
	cmd := command(ctx, a.Args)
	cmd.Env = slices.Concat(os.Environ(), []string{"TMPDIR=" + e.Temp.Dir}, a.Env)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout.write, stderr.write, pipeGrace
	if a.Stdin != nil {
		cmd.Stdin = bytes.NewReader(a.Stdin)
	}
	// A group of its own lets us end a job's children too.
	cmd.SysProcAttr.Setpgid = true
	killRest := func() {}
	cmd.Cancel = func() error {
		killRest = endGroup(cmd.Process.Pid)
		return nil
	}
	pipe, err := openDeathPipe()
	if err != nil {
		return action.Result{}, err
	}
	defer pipe.close()
	if err := cmd.Start(); err != nil {
		return action.Result{}, cmp.Or(context.Cause(ctx), err)
	}
	pipe.killOnDeath(cmd.Process.Pid)
	stdout.start()
	stderr.start()
	if ctx.Value(killedFirstKey{}) != nil {
		// Any process may raise this, and its children inherit it.
		_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", cmd.Process.Pid), []byte("1000"), 0)
	}
	stopWatching := watch(ctx, cmd.Process.Pid)
	err = cmd.Wait()
	deadline := time.Now().Add(pipeGrace)
	output, messages := stdout.finish(deadline), stderr.finish(deadline)
	killRest()
	peak := max(stopWatching(), largestProcess(cmd.ProcessState))
	if ctx.Err() != nil {
		return action.Result{Peak: peak}, context.Cause(ctx)
	}
	result, err := resultOf(cmd, err)
	result.Stdout, result.Stderr, result.Peak = output, messages, peak
	return result, err
}

// command finds a program as a shell would, and has it die with us.
func command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func resultOf(cmd *exec.Cmd, err error) (action.Result, error) {
	if cmd.ProcessState == nil {
		return action.Result{}, err
	}
	user := cmd.ProcessState.UserTime()
	result := action.Result{Status: cmd.ProcessState.ExitCode(), CPU: user + cmd.ProcessState.SystemTime(), UserCPU: user}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Signal = status.Signal()
	}
	return result, nil
}

// collect reads the outputs, and the list of what the preprocessor read.
func (e Executor) collect(a action.Action, result *action.Result) error {
	for _, path := range a.Outputs {
		data, err := spill.ReadFile(path)
		if err != nil {
			return err
		}
		result.Outputs = append(result.Outputs, data)
	}
	if a.Reads.Source == nil {
		return nil
	}
	rule, err := os.ReadFile(a.Reads.Source.Rule)
	result.Headers = e.Temp.HeadersIn(rule)
	return err
}
