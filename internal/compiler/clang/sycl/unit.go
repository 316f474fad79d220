package sycl

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/clang/witness"
	"github.com/twincc/twincc/internal/compiler/explain"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/tasks"
)

// The flags by which a device pass writes the integration files, and the host reads them.
var (
	syclWriteFlags = []string{"-fsycl-int-header=*", "-fsycl-int-footer=*"}
	syclReadFlags  = []string{"-include-internal-header", "-include-internal-footer", "-dependency-filter"}
)

// sizeAssertion is how the SYCL library complains of a lambda that has another size than the kernel it finds.
const sizeAssertion = "Unexpected kernel lambda size"

// Begin takes up a source.
func Begin(u *clang.Unit) family.Unit { return &unit{Unit: u} }

// unit takes a SYCL source through the pipeline. The passes run as the compiler would run
// them, and describe their kernels as they go. Only a repair that was not foreseen makes the host's run twice.
type unit struct {
	*clang.Unit
	reader Reader
	sides  map[*clang.Pass]*entity.Side
	// measured holds the bits that each pass gives the types which have no size in its layouts, or 0 if it cannot name one.
	// It is nil until there is a reason to ask.
	measured map[*clang.Pass]map[string]uint64
	// header is the file that the host includes.
	header string
	// isPreview is set while the host's entities come from a run that only parsed the source, beside the device passes.
	isPreview bool
	// host is the result of the host's pass, and hostKeys the keys that the header had for it.
	host     action.Result
	hostKeys map[string]string
	// keys and repairs are what Resolve settled.
	keys    map[string]string
	repairs entity.Repairs
}

func (u *unit) model() *entity.Unit {
	model := &entity.Unit{Source: u.Source, Host: u.sides[u.Host]}
	for _, device := range u.Devices {
		model.Devices = append(model.Devices, u.sides[device])
	}
	return model
}

// Contract implements family.Unit.
func (u *unit) Contract(context.Context) (explain.Contract, error) {
	return explain.Describe(u.model(), u.repairs, &u.Files), nil
}

// Read implements family.Unit.
func (u *unit) Read(ctx context.Context) (*entity.Unit, error) {
	var layouts string
	var err error
	if u.Passes == nil {
		layouts, err = u.readDevices(ctx)
	}
	u.isPreview = layouts != ""
	if err == nil && !u.isPreview {
		layouts, err = u.readHost(ctx)
	}
	if err != nil {
		return nil, err
	}
	u.sides[u.Host], err = u.reader.Read(layouts, "")
	if err != nil {
		return nil, err
	}
	if err := u.measureTypes(ctx); err != nil {
		return nil, err
	}
	if HasGlobals(layouts) {
		host, hostErr := u.Host.Preprocess(ctx)
		device, deviceErr := u.Devices[len(u.Devices)-1].Preprocess(ctx)
		if err := cmp.Or(hostErr, deviceErr); err != nil {
			return nil, err
		}
		LocateGlobals(u.sides[u.Host], host, device)
	}
	return u.model(), nil
}

// readDevices runs the device passes. If the user's code asks which pass it is in, the host parses it meanwhile, and the
// layouts from that are returned. The header can then be repaired before the host's real pass, which need not run twice.
func (u *unit) readDevices(ctx context.Context) (hostLayouts string, err error) {
	if err := u.pin(ctx); err != nil {
		return "", err
	}
	first := u.Devices[0]
	if !clang.Mentions(cc1.UserHeaders(first.Job, first.Headers), "__SYCL_DEVICE_ONLY__") {
		return "", u.compileDevices(ctx)
	}
	parse := describingOnly(u.Host.Job)
	err = tasks.Both(ctx, u.compileDevices, func(ctx context.Context) error {
		result, err := u.Host.Run(ctx, u.Extra("describe", parse), u.Host.Edits())
		if !result.Failed() {
			hostLayouts = string(result.Stdout)
		}
		return err
	})
	return hostLayouts, err
}

// readHost runs the host's pass, and returns the layouts that it printed. A look-up that reaches the wrong
// kernel can fail the library's assertion. That failure is put off, since a repair may cure it or a finding say it more exactly.
func (u *unit) readHost(ctx context.Context) (layouts string, err error) {
	u.hostKeys = u.keys
	u.host, err = u.compileHost(ctx)
	if err != nil {
		return "", err
	}
	if countSizeErrors(u.host.Stderr) == 0 {
		err = u.report(u.Host, u.host)
	}
	return string(u.host.Stdout), err
}

func countSizeErrors(stderr []byte) int {
	count := 0
	for line := range bytes.Lines(stderr) {
		if bytes.Contains(line, []byte("error: ")) && bytes.Contains(line, []byte(sizeAssertion)) {
			count++
		}
	}
	return count
}

// Witness implements family.Unit.
func (u *unit) Witness(ctx context.Context, device int) agree.Witness {
	ask := func(p *clang.Pass) witness.Pass {
		return p.Witness(ctx, func(job plan.Job) (*entity.Side, error) { return u.describe(ctx, p, job, nil) })
	}
	return &witness.Ordered{Witness: witness.Witness{Files: &u.Files, Host: ask(u.Host), Device: ask(u.Devices[device])}}
}

// Resolve implements family.Unit. It repairs the header, which lists each kernel under the key that the host looks up.
func (u *unit) Resolve(ctx context.Context, pairings []*agree.Pairing) ([]finding.Finding, error) {
	for _, e := range u.sides[u.Host].Entities {
		if e.Kind == entity.Kernel && e.Source.Position.Line == 0 && pairings[len(pairings)-1].Twin(e) == nil {
			text, err := u.Host.Preprocess(ctx)
			if err != nil {
				return nil, err
			}
			LocateObject(e, text)
		}
	}
	findings, keys, repairs := u.reader.Resolve(u.model(), pairings, u.Devices[0].Headers)
	u.keys, u.repairs = keys, repairs
	err := os.WriteFile(u.header, []byte(u.reader.Header.Rekey(u.keys)), 0o600)
	switch {
	case err != nil:
	case u.isPreview:
		err = family.ErrReadAgain
	case countSizeErrors(u.host.Stderr) < bytes.Count(u.host.Stderr, []byte("error: ")) && u.host.Failed():
		// The source has errors of its own. Show them without the assertions that the repair cures.
		err = u.finishHost(ctx)
	}
	return append(findings, u.unmeasured()...), err
}

// finishHost runs the host's pass again if the header has changed since, and reports its messages.
func (u *unit) finishHost(ctx context.Context) (err error) {
	if !maps.Equal(u.keys, u.hostKeys) {
		u.hostKeys = u.keys
		u.host, err = u.runPass(ctx, u.Host, u.Host.Job)
	}
	return cmp.Or(err, u.report(u.Host, u.host))
}

// Emit implements family.Unit.
func (u *unit) Emit(ctx context.Context) ([]byte, error) {
	if err := u.finishHost(ctx); err != nil {
		return nil, err
	}
	if err := u.runOthers(ctx, u.Host.Index+1, len(u.Jobs)); err != nil {
		return nil, err
	}
	return u.Output(ctx)
}
