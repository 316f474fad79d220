package nvcc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/tasks"
)

// request makes a device instantiate something, by taking its address after the end of the source.
type request struct {
	// address is what to take, and cast the type that picks it among overloads. That is only used if it is needed.
	address, cast string
	withCast      bool
	// lambda is the last of the device's own lambdas whose types the address holds, or nil. kept are the others.
	lambda *outline.Lambda
	kept   []keptLambda
	// name is the host compiler's for the entity that it is for.
	name spell.Name
	// symbol is the host's name for the entity that it is for.
	symbol string
}

func (r request) Key() string {
	return fmt.Sprintf("%s %s %t %p", r.address, r.cast, r.withCast, r.lambda)
}

func (r request) Next(compiled bool) family.Request {
	if compiled || r.withCast || r.cast == "" {
		return nil
	}
	r.withCast = true
	return r
}

// Requests implements family.Requester.
func (u *unit) Requests(device int, e *entity.Entity) []family.Request {
	var requests []family.Request
	use := u.agreement.uses[e]
	for _, name := range use.spellings {
		for _, r := range u.devices[device].requestsFor(name) {
			r.symbol, r.name = use.symbol, name
			requests = append(requests, r)
		}
	}
	return requests
}

// requestsFor returns what makes a device build an instance, or nothing if it cannot be named there.
func (d *device) requestsFor(name spell.Name) []request {
	if !strings.HasSuffix(name.Declared, ">") || !strings.Contains(d.text, name.Identifier) {
		return nil
	}
	wanted := []request{{address: name.Declared}}
	if name.Params != nil {
		wanted[0].cast = "void (*)" + name.Signature()
	}
	// A lambda in a template exists only in the instances of that.
	for _, l := range name.Lambdas {
		if strings.Contains(l.Function.Declared, "<") {
			wanted = append(wanted, request{address: l.Function.Declared, cast: l.Pointer})
		}
	}
	var requests []request
	for _, r := range wanted {
		if d.nameLambdas(&r, name.Lambdas) {
			requests = append(requests, r)
		}
	}
	return requests
}

// nameLambdas puts the device's types in place of the words for lambdas in a request. It fails if the device lacks one.
func (d *device) nameLambdas(r *request, lambdas []spell.Lambda) bool {
	twin := func(l spell.Lambda) *outline.Lambda { return d.lambdas.Twins[d.host.lambda(l)] }
	lambdas = slices.DeleteFunc(slices.Clone(lambdas), func(l spell.Lambda) bool { return !strings.Contains(r.address, l.Word) })
	if slices.ContainsFunc(lambdas, func(l spell.Lambda) bool { return twin(l) == nil }) {
		return false
	}
	// "if constexpr" may discard a lambda. Where the last of a function exists, so do the others, which are in scope there.
	if !slices.ContainsFunc(lambdas, func(l spell.Lambda) bool { return l.Function.Declared != lambdas[0].Function.Declared }) {
		slices.SortStableFunc(lambdas, func(a, b spell.Lambda) int { return twin(a).Start - twin(b).Start })
	}
	var last spell.Name
	for _, l := range slices.Backward(lambdas) {
		own, typeName := twin(l), hookedType
		if r.lambda == nil {
			r.lambda, last = own, l.Function
		} else {
			k := keptLambda{own, own.Function == r.lambda.Function && l.Function.Declared == last.Declared && strings.Contains(last.Declared, "<")}
			r.kept, typeName = append(r.kept, k), k.typeName()
		}
		r.address, r.cast = strings.ReplaceAll(r.address, l.Word, typeName), strings.ReplaceAll(r.cast, l.Word, typeName)
	}
	return true
}

// Rebuild implements family.Requester.
func (u *unit) Rebuild(ctx context.Context, device int, all []family.Request) error {
	d := u.devices[device]
	files, text := d.asWritten, ""
	var requests []request
	for i, each := range all {
		r := each.(request)
		isMistranslated, err := u.host.isMistranslated(ctx, r.name)
		if err != nil {
			return err
		}
		if isMistranslated {
			d.failures[r.symbol] = "the source does not name this instance; this release of cudafe++ seems to have dropped the type of an auto template argument"
			return family.Rejected{Devices: []int{d.index}, Messages: family.RequestFile(i)}
		}
		requests = append(requests, r)
	}
	if len(requests) > 0 {
		var changes changedText
		changes.addRequests(d.outline, requests)
		text = changes.apply(d.text)
		r, err := d.runCicc(ctx, d.addedFrontEnd(d.steps.Compile, text, d.name))
		if err != nil {
			return err
		}
		if r.Failed() {
			return d.reject(requests, r)
		}
		files = r.files
	}
	d.files, d.requests, d.requestedText, d.stub, d.labels = files, requests, text, nil, nil
	return nil
}

// reject keeps the error of a step that failed on some requests.
func (d *device) reject(requests []request, failed stepResult) error {
	for _, r := range requests {
		d.failures[r.symbol] = "building it for " + d.name + " fails: " + failed.why()
	}
	return family.Rejected{Devices: []int{d.index}, Messages: string(failed.Stderr)}
}

// Unchecked implements family.Requester. Only the device link can try LTO-IR.
func (u *unit) Unchecked(device int) []string {
	d := u.devices[device]
	code := string(d.ptx(d.files))
	if !d.givesPTX() {
		return []string{code}
	}
	if !d.steps.Compile.Has("--device-c") {
		return nil
	}
	return cicc.Externals(code)
}

func (d *device) givesPTX() bool { return !d.steps.Compile.Has("-lto", "--emit-optix-ir") }

// TryBackEnds implements family.Requester. ptxas may be the first to find that a GPU cannot do what is asked.
func (u *unit) TryBackEnds(ctx context.Context) error {
	return tasks.InOrder(ctx, len(u.devices), func(ctx context.Context, i int) error {
		d := u.devices[i]
		if len(d.requests) == 0 {
			return nil
		}
		ptx := d.ptx(d.renamed(u.agreement.renames(i)))
		if len(d.steps.Assemble) == 0 && d.givesPTX() {
			return d.tryLonePTX(ctx, ptx)
		}
		results, err := d.assemble(ctx, ptx)
		failed := slices.IndexFunc(results, stepResult.Failed)
		switch {
		case err != nil || failed < 0:
			return err
		// A kill or a full disk says nothing about the requests, so the compile fails.
		case results[failed].Interruption() != "":
			return u.journal.note(d.steps.Assemble[failed], results[failed], nil)
		}
		return d.reject(d.requests, results[failed])
	})
}

// tryLonePTX runs ptxas for a device that gets only PTX. One instruction that its GPU lacks,
// or one call of an undefined function, would keep the driver from loading any of it.
func (d *device) tryLonePTX(ctx context.Context, ptx []byte) error {
	target := strings.Replace(d.steps.Compile.Value("-arch"), "compute_", "sm_", 1)
	step := dryrun.Step{locate("ptxas", d.plan), "-arch=" + target, "-m64", "-O0", dryrun.Folder + "/lone.ptx", "-o", dryrun.Folder + "/lone.cubin"}
	// Only under -rdc and -ewp may a later link define a function.
	if d.steps.Compile.Has("--device-c", "--partial-link") {
		step = step.With("--compile-only")
	}
	try := func(ptx []byte) (stepResult, error) {
		a := assembler(step, ptx)
		a.Added = true
		return d.run(ctx, a)
	}
	withRequests, err := try(ptx)
	if err != nil || !withRequests.Failed() {
		return err
	}
	// The PTX may be meant for newer GPUs, or for OptiX. Then it fails without the requests too.
	asWritten, err := try(d.ptx(d.asWritten))
	if err != nil || asWritten.Failed() {
		return err
	}
	return d.reject(d.requests, withRequests)
}
