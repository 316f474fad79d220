package sycl

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/tasks"
)

// pin replaces the compiler's random prefix by the unit id, and puts the probe in the library.
func (u *unit) pin(ctx context.Context) error {
	host := u.Jobs[u.Planned.Host]
	if !host.Has("-include-internal-header") || host.Input() != u.Planned.Source || host.Has("-fdump-record-layouts*") {
		return family.Unverifiable("twincc does not support the way in which its host pass gets the integration header")
	}
	if err := u.Prepare(); err != nil {
		return err
	}
	for _, p := range u.Passes {
		p.Job = p.Job.Without(slices.Concat(syclWriteFlags, syclReadFlags)...).Without("-fembed-offload-object=*")
	}
	first := u.Devices[0]
	scan := cc1.Listing(u.Extra("scan", first.WithAction("-Eonly").Without("-o")), u.Temp)
	// If this rejects a flag, the device pass will say so.
	scan.LocatesErrors = false
	scanned, err := first.Run(ctx, scan, nil)
	if err != nil {
		return err
	}
	first.Headers = scanned.Headers
	prefix := "-fsycl-unique-prefix=uid" + first.IDFromFiles("")
	edits, err := u.probe(first.Headers)
	if err != nil {
		return err
	}
	for _, p := range u.Passes {
		p.Job = p.Job.Without("-fsycl-unique-prefix=*").With(prefix)
		p.Edit(edits)
	}
	return nil
}

// probe edits the header that holds the kernels' entry points, if the source includes it.
func (u *unit) probe(headers []string) (cc1.Edits, error) {
	u.reader.Source = u.Source
	for _, name := range KernelHeaders {
		at := slices.IndexFunc(headers, func(path string) bool { return strings.HasSuffix(path, name) })
		if at < 0 {
			continue
		}
		text, err := os.ReadFile(headers[at])
		if err != nil {
			return nil, err
		}
		if probed, ok := Probe(string(text)); ok {
			u.reader.Library = filepath.Clean(strings.TrimSuffix(headers[at], name) + "/sycl")
			return cc1.Edits{headers[at]: probed}, nil
		}
	}
	return nil, nil
}

// runPass runs one of a pass's jobs with the probe. The layouts are its standard output.
func (u *unit) runPass(ctx context.Context, p *clang.Pass, job plan.Job) (action.Result, error) {
	if p == u.Host {
		for _, file := range u.Jobs[p.Index].Values("-fembed-offload-object=*") {
			job = job.With("-fembed-offload-object=" + file)
		}
	}
	result, err := p.Run(ctx, cc1.Listing(u.Action("compile", job.With(DumpFlags...)), u.Temp), p.Edits())
	p.Headers = result.Headers
	return result, err
}

// report logs a pass as the compiler would have run it.
func (u *unit) report(p *clang.Pass, result action.Result) error {
	result.Stdout, result.Stderr = nil, bytes.ReplaceAll(result.Stderr, []byte(ProbeText), nil)
	return u.Record(p.Index, result)
}

// compileDevices runs the device passes, and the jobs that the host's waits for. The last device's integration files count.
func (u *unit) compileDevices(ctx context.Context) error {
	layouts, footer, folder := make([]string, len(u.Devices)), "", u.Temp.Path("")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	err := tasks.InOrder(ctx, len(u.Devices), func(ctx context.Context, i int) error {
		p := u.Devices[i]
		stem := filepath.Join(folder, "sycl-"+strconv.Itoa(i))
		if i == len(u.Devices)-1 {
			u.header, footer = stem+"-header.h", stem+"-footer.h"
		}
		result, err := u.runPass(ctx, p, p.Job.With("-fsycl-int-header="+stem+"-header.h", "-fsycl-int-footer="+stem+"-footer.h"))
		layouts[i] = string(result.Stdout)
		return cmp.Or(err, u.report(p, result))
	})
	if err != nil {
		return err
	}
	if err := u.readIntegration(footer); err != nil {
		return err
	}
	u.sides = map[*clang.Pass]*entity.Side{}
	for i, p := range u.Devices {
		u.sides[p], err = u.reader.Read(layouts[i], p.Name)
		if err != nil {
			return err
		}
	}
	if name := u.reader.Unprobed(u.sides[u.Devices[len(u.Devices)-1]]); name != "" {
		return family.Unverifiable("twincc cannot find where this SYCL library instantiates the kernel " + name)
	}
	// The temporary folder must not reach debug information.
	u.Host.Job = u.Host.Job.With("-include-internal-header", u.header, "-include-internal-footer", footer, "-fdebug-prefix-map="+folder+"=.")
	return u.runOthers(ctx, 0, u.Planned.Host)
}

func (u *unit) readIntegration(footerPath string) error {
	header, err := os.ReadFile(u.header)
	if err != nil {
		return family.Unverifiable("its device pass wrote no integration header")
	}
	if u.reader.Header, err = ParseHeader(string(header)); err != nil {
		return family.Unverifiable(err.Error())
	}
	footer, err := os.ReadFile(footerPath)
	if err != nil {
		return family.Unverifiable("its device pass wrote no integration footer")
	}
	u.reader.Footer = ParseFooter(string(footer))
	if strings.Count(string(footer), "device_global_map::add") != len(u.reader.Footer.Globals) {
		return family.Unverifiable("a device global in its integration footer has an unknown form")
	}
	return os.WriteFile(footerPath, append(footer, u.reader.Footer.Probes()...), 0o600)
}

// compileHost runs the host's pass. Meanwhile the devices describe their globals, whose names were not known before.
func (u *unit) compileHost(ctx context.Context) (host action.Result, err error) {
	described := make([]*entity.Side, len(u.Devices))
	err = tasks.InOrder(ctx, 1+len(u.Devices), func(ctx context.Context, i int) (err error) {
		if i == 0 {
			host, err = u.runPass(ctx, u.Host, u.Host.Job)
			return err
		}
		if len(u.reader.Footer.Globals) == 0 {
			return nil
		}
		p := u.Devices[i-1]
		edits := cc1.Edits{p.Locate(u.Source): p.Text(p.Locate(u.Source)) + "\n\n" + u.reader.Footer.ForDevice()}
		described[i-1], err = u.describe(ctx, p, p.Job, edits)
		return err
	})
	for i, side := range described {
		if side != nil {
			u.sides[u.Devices[i]].Entities = append(u.sides[u.Devices[i]].Entities, side.Entities...)
		}
	}
	return host, err
}

func describingOnly(job plan.Job) plan.Job {
	return job.Without(plan.Actions...).Without("-o", "-emit-llvm-uselists").With("-fsyntax-only").With(DumpFlags...)
}

// describe parses a source only to read its entities.
func (u *unit) describe(ctx context.Context, p *clang.Pass, job plan.Job, edits cc1.Edits) (*entity.Side, error) {
	result, err := p.Run(ctx, u.Extra("describe", describingOnly(job)), edits)
	if err == nil && result.Failed() && !bytes.Contains(result.Stderr, []byte(sizeAssertion)) {
		err = p.SecondRunFailed(result)
	}
	if err != nil {
		return nil, err
	}
	return u.reader.Read(string(result.Stdout), p.Job.Target())
}

// runOthers runs the jobs in a range that are not passes.
func (u *unit) runOthers(ctx context.Context, from, to int) error {
	for i := from; i < to; i++ {
		if slices.Contains(u.Planned.Devices, i) {
			continue
		}
		if err := u.RunJob(ctx, i); err != nil {
			return err
		}
	}
	return nil
}
