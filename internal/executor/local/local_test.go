package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/twincc/twincc/internal/action"
)

func newExecutor(t *testing.T) Executor {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir())
	return Executor{Temp: action.NewTemp(func() {})}
}

func TestRunTellsFailureFromDeathAndFromNotStarting(t *testing.T) {
	e := newExecutor(t)
	run := func(args ...string) (action.Result, error) {
		return e.Run(t.Context(), action.Action{Args: args, Env: []string{"WORD=err"}, Stdin: []byte("in\n")})
	}

	got, err := run("sh", "-c", "read line; echo $line; echo $WORD >&2; exit 3")
	if err != nil || got.Status != 3 || string(got.Stdout) != "in\n" || string(got.Stderr) != "err\n" {
		t.Errorf("a failure gave %+v and %v", got, err)
	}
	if got, err = run("sh", "-c", "kill -TERM $$"); err != nil || got.Signal != syscall.SIGTERM || !got.Failed() {
		t.Errorf("a signal gave %+v and %v", got, err)
	}
	if _, err = run(filepath.Join(t.TempDir(), "absent")); err == nil {
		t.Error("a missing program gave no error")
	}
}

func TestACancelledRunGivesTheCause(t *testing.T) {
	cause := errors.New("another job failed")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	if _, err := newExecutor(t).Run(ctx, action.Action{Args: []string{"true"}}); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestInputsAreWrittenAndOutputsAndHeadersAreRead(t *testing.T) {
	e := newExecutor(t)
	input, output, rule := e.Temp.File("/in", []byte("text")), e.Temp.Path("/out"), e.Temp.Path(".d")
	result, err := e.Run(t.Context(), action.Action{
		Args:   []string{"sh", "-c", `cp "$1" "$2"; echo "o: k.cu $1 <stdin> k.h" >"$3"`, "sh", input.Path, output, rule},
		Inputs: []action.File{input}, Outputs: []string{output}, Reads: action.Reads{Source: &action.Source{Rule: rule}},
	})
	if err != nil || string(result.Outputs[0]) != "text" || !slices.Equal(result.Headers, []string{"k.cu", "k.h"}) {
		t.Errorf("got %+v and %v", result, err)
	}
	if _, err := os.Stat(input.Path); err == nil {
		t.Error("the input is still there")
	}
}

func TestTheMemoryAndSleepOfAnActionsChildrenAreReported(t *testing.T) {
	temp := action.NewTemp(func() {})
	defer temp.Remove()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	const held = 48 << 20
	var last Usage
	ctx = ReportingTo(ctx, func(u Usage) {
		if u.Asleep && u.Resident > held {
			last = u
			cancel()
		}
	})
	// Each dd fills its buffer, and then waits for a reader that never reads.
	const fill = "dd if=/dev/zero bs=24M count=1"
	got, _ := Executor{Temp: temp}.Run(ctx, action.Action{Args: []string{"sh", "-c", "(" + fill + " & " + fill + ") | sleep 100"}})
	if !last.Asleep || got.Peak < held || got.Peak > 2*held {
		t.Errorf("the last report was %+v, and the peak is %d", last, got.Peak)
	}
}

func FuzzParseStat(f *testing.F) {
	f.Add([]byte("7 (a) R (b) S 1 7 7 0 -1 0 0 0 0 0 1 2 3 4 20 0 1 0 5 1000 42 0"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if s, leader := parseStat(text); len(text) < 40 && (leader != 0 || s != state{}) {
			t.Errorf("got %v and %d", s, leader)
		}
	})
}
