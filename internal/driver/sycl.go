package driver

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/agree"
	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/finding"
	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/plan"
	"github.com/twincc/twincc/internal/sycl"
	"github.com/twincc/twincc/internal/witness"
)

// The flags by which a device pass writes the integration files, and the host reads them.
var (
	syclWriteFlags = []string{"-fsycl-int-header=*", "-fsycl-int-footer=*"}
	syclReadFlags  = []string{"-include-internal-header", "-include-internal-footer", "-dependency-filter"}
)

// sizeAssertion is how the SYCL library complains of a lambda that has another size than the kernel it finds.
const sizeAssertion = "Unexpected kernel lambda size"

func isSYCL(command []string, args plan.Arguments) bool {
	return !args.MayOffload() && (args.Has("-fsycl") || compilerName(command) == "dpcpp")
}

// runSYCL runs a command of Intel's compiler. Its link depends on what the driver finds in the objects, so that is left to it.
func (s *session) runSYCL(ctx context.Context) error {
	isSource := func(word string) bool {
		return slices.Contains([]string{".cpp", ".cc", ".cxx", ".C"}, filepath.Ext(word))
	}
	if s.args.Has("-fsycl-host-compiler=*") && slices.ContainsFunc(s.args.Words, isSource) {
		return unverifiable("twincc does not support -fsycl-host-compiler")
	}
	if !s.args.Links() {
		return s.runClang(ctx)
	}
	units, link, err := s.planLinkApart(ctx)
	if err != nil {
		return err
	}
	if err := s.compileAll(ctx, units); err != nil {
		removeOutput(cmp.Or(s.args.Value("-o*"), "a.out"))
		return err
	}
	return s.runDriver(ctx, link[0].Without("--hip-link"))
}

// syclUnit takes a SYCL source through the pipeline. The passes run as the compiler would run
// them, and describe their kernels as they go. Only a repair that was not foreseen makes the host's run twice.
type syclUnit struct {
	*unit
	reader sycl.Reader
	sides  map[*pass]*entity.Side
	// header is the file that the host includes.
	header string
}

func (y *syclUnit) model() *entity.Unit {
	model := &entity.Unit{Source: y.source, Host: y.sides[y.host]}
	for _, device := range y.devices {
		model.Devices = append(model.Devices, y.sides[device])
	}
	return model
}

func (y *syclUnit) locate(context.Context) error { return nil }

func (y *syclUnit) analyze(ctx context.Context) error {
	if err := y.pin(ctx); err != nil {
		return err
	}
	expected, err := y.compileDevicesAndForesee(ctx)
	if err != nil {
		return err
	}
	host, err := y.compileHost(ctx)
	if err != nil {
		return err
	}
	keys := expected
	// A look-up that reaches the wrong kernel can fail that assertion.
	if !host.Failed() || bytes.Contains(host.Stderr, []byte(sizeAssertion)) {
		if keys, err = y.agree(ctx, string(host.Stdout)); err != nil {
			return err
		}
	}
	if !maps.Equal(keys, expected) && (host.Failed() || !finding.HasError(y.findings)) {
		if err := os.WriteFile(y.header, []byte(y.reader.Header.Rekey(keys)), 0o600); err != nil {
			return err
		}
		if host, err = y.runPass(ctx, y.host, y.host.job); err != nil {
			return err
		}
	}
	if finding.HasError(y.findings) && bytes.Count(host.Stderr, []byte("error: ")) == countSizeErrors(host.Stderr) {
		// The findings say the same, and more exactly.
		return nil
	}
	return y.report(y.host, host)
}

// compileDevicesAndForesee runs the device passes. If the user's code asks which pass it is in, the host parses it meanwhile,
// so that the header is repaired before the host's real pass, which then only confirms the keys that are returned.
func (y *syclUnit) compileDevicesAndForesee(ctx context.Context) (map[string]string, error) {
	first, layouts := y.devices[0], ""
	if !mentions(userHeaders(first.job, first.headers), "__SYCL_DEVICE_ONLY__") {
		return nil, y.compileDevices(ctx)
	}
	parse := describingOnly(y.host.job)
	err := jobs.InOrder(ctx, 2, func(ctx context.Context, i int) error {
		if i == 0 {
			return y.compileDevices(ctx)
		}
		result, err := y.host.runEdited(ctx, "describe", parse, y.host.edits)
		if !result.Failed() {
			layouts = string(result.Stdout)
		}
		return err
	})
	if err != nil || layouts == "" {
		return nil, err
	}
	keys, err := y.agree(ctx, layouts)
	if y.findings = nil; err != nil {
		// The real pass will meet the same trouble, and say it.
		return nil, ctx.Err()
	}
	return keys, os.WriteFile(y.header, []byte(y.reader.Header.Rekey(keys)), 0o600)
}

func describingOnly(job plan.Job) plan.Job {
	return quietly(job).Without(plan.Actions...).Without("-o", "-emit-llvm-uselists").With("-fsyntax-only").With(sycl.DumpFlags...)
}

func countSizeErrors(stderr []byte) int {
	count := 0
	for line := range bytes.Lines(stderr) {
		if bytes.Contains(line, []byte("error: ")) && bytes.Contains(line, []byte(sizeAssertion)) {
			count++
		}
	}
	// A compile with no error has other messages to give.
	return cmp.Or(count, -1)
}

// pin replaces the compiler's random prefix by the unit id, and puts the probe in the library.
func (y *syclUnit) pin(ctx context.Context) error {
	for _, job := range y.jobs {
		// The driver made this folder, and removed it after printing the plan.
		if folder := filepath.Dir(job.Output()); strings.HasPrefix(folder, y.temp) {
			if err := os.MkdirAll(folder, 0o700); err != nil {
				return err
			}
		}
	}
	host := y.jobs[y.planned.Host]
	if !host.Has("-include-internal-header") || host.Input() != y.planned.Source || host.Has("-fdump-record-layouts*") {
		return unverifiable("twincc does not support the way in which its host pass gets the integration header")
	}
	if err := y.prepare(); err != nil {
		return err
	}
	for _, p := range y.passes {
		p.job = p.job.Without(slices.Concat(syclWriteFlags, syclReadFlags)...).Without("-fembed-offload-object=*")
	}
	first := y.devices[0]
	// If this fails, the device pass will say why.
	_, headers, err := first.runListing(ctx, "scan", first.withAction("-Eonly").Without("-o"), nil)
	if err != nil {
		return err
	}
	first.headers = headers
	prefix := "-fsycl-unique-prefix=uid" + y.familyID(first, "")
	edits, err := y.probe(headers)
	if err != nil {
		return err
	}
	for _, p := range y.passes {
		p.job, p.edits = p.job.Without("-fsycl-unique-prefix=*").With(prefix), edits
	}
	return nil
}

// probe edits the header that holds the kernels' entry points, if the source includes it.
func (y *syclUnit) probe(headers []string) (sourceEdits, error) {
	y.reader.Source = y.source
	for _, name := range sycl.KernelHeaders {
		at := slices.IndexFunc(headers, func(path string) bool { return strings.HasSuffix(path, name) })
		if at < 0 {
			continue
		}
		text, err := os.ReadFile(headers[at])
		if err != nil {
			return nil, err
		}
		if probed, ok := sycl.Probe(string(text)); ok {
			y.reader.Library = filepath.Clean(strings.TrimSuffix(headers[at], name) + "/sycl")
			return sourceEdits{headers[at]: probed}, nil
		}
	}
	return nil, nil
}

// runPass runs one of a pass's jobs with the probe. The layouts are its standard output.
func (y *syclUnit) runPass(ctx context.Context, p *pass, job plan.Job) (jobs.Result, error) {
	if p == y.host {
		for _, file := range y.jobs[p.index].Values("-fembed-offload-object=*") {
			job = job.With("-fembed-offload-object=" + file)
		}
	}
	result, headers, err := p.runListing(ctx, "compile", job.With(sycl.DumpFlags...), p.edits)
	p.headers = slices.DeleteFunc(headers, func(path string) bool { return strings.HasPrefix(path, y.temp) })
	return result, err
}

// report logs a pass as the compiler would have run it.
func (y *syclUnit) report(p *pass, result jobs.Result) error {
	result.Stdout, result.Stderr = nil, bytes.ReplaceAll(result.Stderr, []byte(sycl.ProbeText), nil)
	return y.record(y.jobs[p.index], result, &y.logs[p.index])
}

// compileDevices runs the device passes, and the jobs that the host's waits for. The last device's integration files count.
func (y *syclUnit) compileDevices(ctx context.Context) error {
	layouts, footer := make([]string, len(y.devices)), ""
	err := jobs.InOrder(ctx, len(y.devices), func(ctx context.Context, i int) error {
		p := y.devices[i]
		stem := filepath.Join(y.temp, fmt.Sprintf("sycl-%d-%d", y.ordinal, i))
		if i == len(y.devices)-1 {
			y.header, footer = stem+"-header.h", stem+"-footer.h"
		}
		result, err := y.runPass(ctx, p, p.job.With("-fsycl-int-header="+stem+"-header.h", "-fsycl-int-footer="+stem+"-footer.h"))
		layouts[i] = string(result.Stdout)
		return cmp.Or(err, y.report(p, result))
	})
	if err != nil {
		return err
	}
	if err := y.readIntegration(footer); err != nil {
		return err
	}
	y.sides = map[*pass]*entity.Side{}
	for i, p := range y.devices {
		y.sides[p] = y.reader.Read(layouts[i], p.name)
	}
	if name := y.reader.Unprobed(y.sides[y.devices[len(y.devices)-1]]); name != "" {
		return unverifiable("twincc cannot find where this SYCL library instantiates the kernel " + name)
	}
	// The temporary folder must not reach debug information.
	y.host.job = y.host.job.With("-include-internal-header", y.header, "-include-internal-footer", footer, "-fdebug-prefix-map="+y.temp+"=.")
	return y.runOthers(ctx, 0, y.planned.Host)
}

func (y *syclUnit) readIntegration(footerPath string) error {
	header, err := os.ReadFile(y.header)
	if err != nil {
		return unverifiable("its device pass wrote no integration header")
	}
	if y.reader.Header, err = sycl.ParseHeader(string(header)); err != nil {
		return unverifiable(err.Error())
	}
	footer, err := os.ReadFile(footerPath)
	if err != nil {
		return unverifiable("its device pass wrote no integration footer")
	}
	y.reader.Footer = sycl.ParseFooter(string(footer))
	return os.WriteFile(footerPath, append(footer, y.reader.Footer.Probes()...), 0o600)
}

// compileHost runs the host's pass. Meanwhile the devices describe their globals, whose names were not known before.
func (y *syclUnit) compileHost(ctx context.Context) (host jobs.Result, err error) {
	described := make([]*entity.Side, len(y.devices))
	err = jobs.InOrder(ctx, 1+len(y.devices), func(ctx context.Context, i int) (err error) {
		if i == 0 {
			host, err = y.runPass(ctx, y.host, y.host.job)
			return err
		}
		if len(y.reader.Footer.Globals) == 0 {
			return nil
		}
		p := y.devices[i-1]
		source, _ := y.files.From(entity.Position{File: p.mainFile()})
		edits := sourceEdits{p.mainFile(): source + "\n\n" + y.reader.Footer.ForDevice()}
		described[i-1], err = y.describe(ctx, p, p.job, edits)
		return err
	})
	for i, side := range described {
		if side != nil {
			y.sides[y.devices[i]].Entities = append(y.sides[y.devices[i]].Entities, side.Entities...)
		}
	}
	return host, err
}

// describe parses a source only to read its entities.
func (y *syclUnit) describe(ctx context.Context, p *pass, job plan.Job, edits sourceEdits) (*entity.Side, error) {
	result, err := p.runEdited(ctx, "describe", describingOnly(job), edits)
	if err == nil && result.Failed() && !bytes.Contains(result.Stderr, []byte(sizeAssertion)) {
		err = p.secondRunFailed(result)
	}
	return y.reader.Read(string(result.Stdout), p.job.Target()), err
}

// agree pairs the sides, and returns the stable names under which the header must list kernels.
func (y *syclUnit) agree(ctx context.Context, layouts string) (map[string]string, error) {
	y.sides[y.host] = y.reader.Read(layouts, "")
	ask := func(p *pass) witness.Pass {
		return surveyedBy{questioned{p, ctx}, func(job plan.Job) (*entity.Side, error) { return y.describe(ctx, p, job, nil) }}
	}
	if sycl.HasGlobals(layouts) {
		host, hostErr := ask(y.host).Preprocess()
		device, deviceErr := ask(y.devices[len(y.devices)-1]).Preprocess()
		if err := cmp.Or(hostErr, deviceErr); err != nil {
			return nil, err
		}
		sycl.LocateGlobals(y.sides[y.host], host, device)
	}
	pairings := make([]*agree.Pairing, len(y.devices))
	err := jobs.InOrder(ctx, len(y.devices), func(_ context.Context, i int) (err error) {
		w := &witness.Ordered{Witness: witness.Witness{Files: &y.files, Host: ask(y.host), Device: ask(y.devices[i])}}
		pairings[i], err = agree.Pair(y.sides[y.host], y.sides[y.devices[i]], w)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, e := range y.sides[y.host].Entities {
		if e.Kind == entity.Kernel && e.Source.Position.Line == 0 && pairings[len(pairings)-1].Twin(e) == nil {
			text, err := ask(y.host).Preprocess()
			if err != nil {
				return nil, err
			}
			sycl.LocateObject(e, text)
		}
	}
	findings, keys := y.reader.Resolve(y.model(), pairings, y.devices[0].headers)
	y.findings = y.weigh(findings)
	return keys, nil
}

func (y *syclUnit) finish(ctx context.Context) error {
	return y.runOthers(ctx, y.planned.Host+1, len(y.jobs))
}

// runOthers runs the jobs in a range that are not passes.
func (y *syclUnit) runOthers(ctx context.Context, from, to int) error {
	for i := from; i < to; i++ {
		if slices.Contains(y.planned.Devices, i) {
			continue
		}
		if err := y.runLogged(ctx, y.jobs[i], &y.logs[i]); err != nil {
			return err
		}
	}
	return nil
}
