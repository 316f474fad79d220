package nvcc

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/tasks"
)

// lambdaType stands for the type of a request's lambda.
const lambdaType = "__twincc_closure"

// request makes a device instantiate something, by taking its address after the end of the source.
type request struct {
	// address is what to take, and cast the type that picks it among overloads. That is only used if it is needed.
	address, cast string
	withCast      bool
	// lambda is the device's own, whose type the address holds, or nil. No name for that type exists outside its
	// function. So the lambda is passed through a template where it stands, and that template takes the address.
	lambda *outline.Lambda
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
			r.symbol = use.symbol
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
		within := slices.DeleteFunc(slices.Clone(name.Lambdas), func(l spell.Lambda) bool { return !strings.Contains(r.address, l.Word) })
		if len(within) == 1 {
			r.lambda = d.lambdas.Twins[d.host.lambda(within[0])]
			r.address, r.cast = strings.ReplaceAll(r.address, within[0].Word, lambdaType), strings.ReplaceAll(r.cast, within[0].Word, lambdaType)
		}
		// A lambda whose own function is named after another is reached through that function.
		if len(within) == 0 || r.lambda != nil && !strings.Contains(within[0].Function.Declared, spell.LambdaPrefix) {
			requests = append(requests, r)
		}
	}
	return requests
}

// Rebuild implements family.Requester.
func (u *unit) Rebuild(ctx context.Context, device int, all []family.Request) error {
	d := u.devices[device]
	files, text := d.asWritten, ""
	var requests []request
	var symbols []string
	for _, r := range all {
		requests, symbols = append(requests, r.(request)), append(symbols, r.(request).symbol)
	}
	if len(requests) > 0 {
		text = withRequests(d.text, requests)
		a := d.frontEnd(d.steps.Compile.Without("--promote_warnings", "--error_limit"), text, d.name)
		a.Added = true
		r, err := d.runCicc(ctx, a)
		if err != nil {
			return err
		}
		if r.Failed() {
			return d.reject(symbols, r)
		}
		files = r.files
	}
	d.files, d.requested, d.requestedText, d.stub = files, symbols, text, nil
	return nil
}

// reject keeps the error of a step that failed on the requests for some symbols.
func (d *device) reject(symbols []string, failed stepResult) error {
	for _, symbol := range symbols {
		d.failures[symbol] = failed.why()
	}
	return family.Rejected{Devices: []int{d.index}, Messages: string(failed.Stderr)}
}

// TryBackEnds implements family.Requester. ptxas may be the first to find that a GPU cannot do what is asked.
func (u *unit) TryBackEnds(ctx context.Context) error {
	return tasks.InOrder(ctx, len(u.devices), func(ctx context.Context, i int) error {
		d := u.devices[i]
		if len(d.requested) == 0 {
			return nil
		}
		results, err := d.assemble(ctx, d.ptx(d.renamed(u.agreement.renames(i))))
		if failed := slices.IndexFunc(results, stepResult.Failed); err == nil && failed >= 0 {
			return d.reject(d.requested, results[failed])
		}
		return err
	})
}

// withRequests adds requests to a device's text. Every line keeps its number.
func withRequests(text string, requests []request) string {
	hooks := map[*outline.Lambda]string{}
	footer := "\n# 1 \"<requests>\"\ntemplate <int, class T, T> struct __twincc_request {};\n"
	for i, r := range requests {
		marker, address := fmt.Sprintf("\n# 1 %q\n", family.RequestFile(i)), "&"+r.address
		cast := "decltype(" + address + ")"
		if r.withCast {
			cast = r.cast
		}
		if r.lambda != nil {
			hooks[r.lambda] += fmt.Sprintf("%s(void)(%s)%s;", marker, cast, address)
		} else {
			// The arguments of an explicit instantiation may name private types.
			footer += fmt.Sprintf("%stemplate struct __twincc_request<%d, %s, %s>;", marker, i, cast, address)
		}
	}
	var header strings.Builder
	var edits []cpptext.Edit
	for _, l := range slices.SortedFunc(maps.Keys(hooks), func(a, b *outline.Lambda) int { return cmp.Compare(a.Start, b.Start) }) {
		name := fmt.Sprint("__twincc_hook", l.Start)
		head := fmt.Sprintf("\ntemplate <class %s> %[1]s %s(%[1]s closure)", lambdaType, name)
		header.WriteString(head + ";")
		footer += head + " {" + hooks[l] + " return closure; }"
		edits = append(edits, cpptext.Edit{Offset: l.Start, Length: l.End - l.Start, Text: name + "(" + text[l.Start:l.End] + ")"})
	}
	// The first line names the source.
	first, rest, _ := strings.Cut(cpptext.Apply(text, edits), "\n")
	return first + header.String() + "\n" + first + "\n" + rest + footer + "\n"
}
