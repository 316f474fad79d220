package nvcc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/nvcc/hostside"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// nvcc names an extended lambda by a tag, which holds a function and a number. This file finds the lambda in a side's
// preprocessed text that a tag stands for. The positions in the compilers' output usually tell. Where they do not,
// and the sides' texts differ, the front end runs once more on a text in which each lambda has a label.

// hostLambdas is what the host's compilers have told of its extended lambdas.
type hostLambdas struct {
	// inOrder has an element for each tag that cudafe++ wrote. It is nil for a lambda in the toolkit's headers.
	inOrder []*outline.Lambda
	// byKey holds them by the host compiler's names for their tags, after a survey.
	byKey map[string]*outline.Lambda
	// failure is set if they could not be found.
	failure error
}

// locateLambdas gives the host's lambdas the numbers that cudafe++ has given them.
func (h *host) locateLambdas(ctx context.Context) error {
	tags := hostside.Lambdas(h.translated)
	lambdas, fit := h.byPosition(tags)
	h.lambdas = hostLambdas{byKey: map[string]*outline.Lambda{}}
	if !fit && slices.ContainsFunc(h.devices, func(d *device) bool { return !d.outline.Equal(h.outline) }) {
		var err error
		lambdas, err = h.byLabel(ctx, tags)
		if err != nil && !family.IsUnverifiable(err) {
			return err
		}
		h.lambdas.failure = err
	}
	for i, l := range lambdas {
		if l != nil {
			l.FunctionName, l.Number, l.Captures = tags[i].Function, tags[i].Number, tags[i].Captures
		}
	}
	h.lambdas.inOrder = lambdas
	return nil
}

// byPosition takes the tags for those of the lambdas that seem extended, if their number and their lines fit.
func (h *host) byPosition(tags []hostside.Lambda) (lambdas []*outline.Lambda, fit bool) {
	likely := h.outline.LikelyExtended()
	lambdas = make([]*outline.Lambda, len(tags))
	for i, tag := range tags {
		if h.outline.Skips(tag.After.File) {
			continue
		}
		if len(likely) == 0 || !h.outline.MayStartAfter(likely[0], tag.After) {
			return nil, false
		}
		lambdas[i], likely = likely[0], likely[1:]
	}
	if len(likely) > 0 {
		return nil, false
	}
	return lambdas, true
}

// byLabel runs cudafe++ with a label in each lambda's body, which follows the tag in its output.
func (h *host) byLabel(ctx context.Context, tags []hostside.Lambda) ([]*outline.Lambda, error) {
	all := h.outline.AllLambdas()
	var edits []cpptext.Edit
	for i, l := range all {
		edits = append(edits, h.outline.AtBodyStart(l, hostside.LabelStatement(i)))
	}
	r, err := h.runLabelled(ctx, h.run, h.addedFrontEnd(h.plan.Host.Translate, cpptext.Apply(h.text, edits), h.name))
	if err != nil {
		return nil, err
	}
	labelled := hostside.Lambdas(string(r.Outputs[0]))
	if !slices.EqualFunc(tags, labelled, func(a, b hostside.Lambda) bool { return a.Number == b.Number }) {
		return nil, family.Unverifiable("cudafe++ numbers the lambdas differently once twincc has labelled them")
	}
	lambdas := make([]*outline.Lambda, len(tags))
	for i, tag := range labelled {
		lambdas[i] = at(all, tag.Label)
		if lambdas[i] == nil && !h.outline.Skips(tag.After.File) {
			return nil, family.Unverifiable(fmt.Sprintf("twincc cannot find the lambda that cudafe++ has after %s", tag.After))
		}
	}
	return lambdas, nil
}

// runLabelled runs a front end on a text to which twincc has added labels.
func (t *tools) runLabelled(ctx context.Context, run func(context.Context, action.Action) (stepResult, error), a action.Action) (stepResult, error) {
	t.Tell("the lambdas of " + a.Side + " are labelled and compiled again, because their lines do not tell them apart")
	r, err := run(ctx, a)
	if err == nil && r.Failed() {
		return r, family.Unverifiable("nvcc cannot compile the labels that twincc gave the lambdas: " + t.Temp.Hide(r.why()))
	}
	return r, err
}

// addedFrontEnd describes cudafe++ or cicc on a text that twincc has changed. Warnings do not make it fail.
func (t *tools) addedFrontEnd(step dryrun.Step, text, side string) action.Action {
	a := t.frontEnd(step.Without("--promote_warnings", "--error_limit"), text, side)
	a.Added = true
	return a
}

// noteMarks takes the symbols of a compile after hostside.MarkLambdas.
func (h *host) noteMarks(symbols []string) {
	for key, indexes := range hostside.ReadMarks(symbols) {
		h.lambdas.byKey[key] = at(h.lambdas.inOrder, indexes[0])
	}
}

// lambda returns the lambda that the host compiler's name for it stands for, or nil.
func (h *host) lambda(l spell.Lambda) *outline.Lambda { return h.lambdas.byKey[l.Key] }

func (h *host) lambdasOf(name spell.Name) []*outline.Lambda {
	var lambdas []*outline.Lambda
	for _, spelled := range name.Lambdas {
		if l := h.lambda(spelled); l != nil && !slices.Contains(lambdas, l) {
			lambdas = append(lambdas, l)
		}
	}
	return lambdas
}

// On a device each lambda is passed through a function whose declaration instantiates a kernel with the label and the
// closure's type. So the stub file spells the tag beside the label, even of a lambda that no kernel takes as an argument.
const (
	labelKernel    = "__twincc_labelled"
	labelTemplates = `
template <int, class> __attribute__((global)) void ` + labelKernel + `() {}
template <class F, void (*)()> struct __twincc_instantiate { typedef F type; };
template <int N, class F> __attribute__((host, device)) constexpr
typename __twincc_instantiate<F, ` + labelKernel + `<N, F> >::type __twincc_label(F f) { return f; }`
)

// readWithLabels is read, after a labelled compile if that is needed.
func (d *device) readWithLabels(ctx context.Context) error {
	if err := d.read(); !errors.Is(err, errUnlabelled) {
		return err
	}
	likely := d.outline.LikelyExtended()
	lambdas := slices.DeleteFunc(d.outline.AllLambdas(), func(l *outline.Lambda) bool {
		hosts := d.lambdas.Twins[l]
		return hosts != nil && hosts.Number == 0 || hosts == nil && !slices.Contains(likely, l)
	})
	text := changedText{header: labelTemplates}
	for i, l := range lambdas {
		text.wrap(l, fmt.Sprintf("::__twincc_label<%d>", i))
	}
	text.addRequests(d.outline, d.requests)
	r, err := d.runLabelled(ctx, d.runCicc, d.addedFrontEnd(d.steps.Compile, text.apply(d.text), d.name))
	if err != nil {
		return err
	}
	stub, err := cicc.ParseStub(string(r.files[d.steps.Compile.Value(dryrun.StubFlag)]))
	if err != nil {
		return family.Unverifiable(err.Error())
	}
	d.labels = map[string]*outline.Lambda{}
	for _, e := range stub.Entries {
		var label int
		_, arguments, _ := strings.Cut(e.Expression, labelKernel+"<")
		if _, err := fmt.Sscanf(strings.TrimSpace(arguments), "(int)%d", &label); err != nil {
			continue
		}
		if tag, found := cicc.ClosureTag(arguments[strings.IndexByte(arguments, ',')+1:]); found {
			d.labels[tag.Text] = at(lambdas, label)
		}
	}
	d.stub = nil
	return d.read()
}
