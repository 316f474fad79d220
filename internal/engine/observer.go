package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/executor/intact"
	"github.com/twincc/twincc/internal/executor/pch"
	"github.com/twincc/twincc/internal/model/entity"
)

// observer is the executor through which the pipeline learns how a source's actions went, to choose a fall-back.
type observer struct {
	next   action.Executor
	source string
	// preambles is nil if no action can run on a precompiled header.
	preambles *pch.Executor

	// interrupted tells of a run that was killed, or ran out of memory or disk.
	interrupted               atomic.Pointer[error]
	usedPreamble, noPreambles atomic.Bool
}

// Run implements action.Executor. A run that twincc added and that fails for no fault of
// the source is an error. It is no answer, and so no reason to leave the source unverified.
func (o *observer) Run(ctx context.Context, a action.Action) (action.Result, error) {
	if o.noPreambles.Load() {
		a.Precompiler = nil
	}
	result, err := o.next.Run(ctx, a)
	if cause := result.Interruption(); cause != "" {
		o.interrupted.Store(new(fmt.Errorf("%s: %s could not finish: %s", o.source, filepath.Base(a.Args[0]), cause)))
	} else if errors.Is(err, intact.ErrCutShort) {
		o.interrupted.Store(new(err))
	}
	if result.Preamble != nil {
		o.usedPreamble.Store(true)
		// The cache may still be storing the original.
		used := *result.Preamble
		used.Silences = func(positions []entity.Position, check func() bool) bool {
			return o.preambles.Silences(&used, positions, check)
		}
		result.Preamble = &used
	}
	if err == nil && a.Added && a.OutcomeOf(result) == action.RunFailed {
		cause := action.FirstError(result.Stderr)
		if result.Signal != 0 {
			cause = result.Signal.String()
		}
		err = fmt.Errorf("%s: the compiler died in a run that twincc added (%s): %s", o.source, a.Name, cause)
	}
	return result, err
}

// dropPreambles follows a failure. It makes later actions do without precompiled headers, and reports whether any has used one.
func (o *observer) dropPreambles(failure error) bool {
	if reason, is := errors.AsType[family.Inexact](failure); is {
		o.preambles.Distrust(string(reason))
	}
	o.noPreambles.Store(true)
	return o.usedPreamble.Swap(false)
}

// interruption returns an error if a run was killed, or ran out of memory or disk.
// A compile that fails then says nothing about the source or the toolchain.
func (o *observer) interruption() error {
	if err := o.interrupted.Load(); err != nil {
		return *err
	}
	return nil
}
