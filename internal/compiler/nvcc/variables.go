package nvcc

import (
	"context"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/hostside"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/spill"
)

// The host's copy of a device variable is an ordinary static variable in its object, where
// only a use keeps it. Which of the object's variables are such copies, only cudafe++ can say.

// referencedVariables asks cudafe++ for the device variables that the host's code refers to. It lists them only for relocatable code.
func (h *host) referencedVariables(ctx context.Context) (map[string]bool, error) {
	if h.referenced != nil {
		return h.referenced, nil
	}
	translated := h.translated
	if step := h.plan.Host.Translate; !step.Has("--device-c") {
		a := h.frontEnd(slices.Insert(step.Without("--promote_warnings"), 1, "--device-c"), h.text, h.name)
		a.Added = true
		r, err := h.run(ctx, a)
		if err != nil {
			return nil, err
		}
		if r.Failed() {
			return nil, family.Unverifiable("cudafe++ cannot list the device variables that the host uses: " + h.Temp.Hide(r.why()))
		}
		translated = spill.AsString(r.Outputs[0])
	}
	referenced, err := hostside.ReferencedVariables(translated)
	if err != nil {
		return nil, family.Unverifiable(err.Error())
	}
	h.referenced = referenced
	return referenced, nil
}

// templateName returns a variable's name with its namespaces, and without template arguments.
func templateName(name spell.Name) string {
	text, _, _ := strings.Cut(name.Declared, "<")
	return text
}

// deviceVariables returns those of the host's data symbols that stand for device variables which its code refers to.
func (h *host) deviceVariables(ctx context.Context, symbols []string) ([]string, error) {
	var found []string
	mayBe := map[string]bool{}
	for _, symbol := range symbols {
		// These are the static variables of functions, guard variables, and tables of classes.
		if strings.HasPrefix(symbol, "_ZZ") || strings.HasPrefix(symbol, "_ZG") || strings.HasPrefix(symbol, "_ZT") {
			continue
		}
		name := spell.Symbol(symbol)
		if _, known := mayBe[name.Identifier]; !known {
			mayBe[name.Identifier] = hostside.MayBeDeviceVariable(h.text, name.Identifier)
		}
		if !mayBe[name.Identifier] {
			continue
		}
		referenced, err := h.referencedVariables(ctx)
		if err != nil {
			return nil, err
		}
		if referenced[templateName(name)] {
			found = append(found, symbol)
		}
	}
	return found, nil
}

// doubtOfVariables looks in the host's object for a device variable that the registrar lacks. It returns "" for none.
func (h *host) doubtOfVariables(ctx context.Context, object []byte, registrar *device) (string, error) {
	symbols, undefined, err := hostside.Symbols(object)
	if err != nil {
		return "twincc cannot read its symbols: " + err.Error(), nil //nolint:nilerr // The doubt leads to a survey, which reports it.
	}
	h.undefined = undefined
	if !registrar.differs {
		return "", nil
	}
	exported := map[string]bool{}
	for _, e := range registrar.exports {
		exported[e.name.Declared] = exported[e.name.Declared] || e.Kind == entity.Variable
	}
	lacking, err := h.deviceVariables(ctx, slices.DeleteFunc(symbols, func(symbol string) bool { return exported[spell.Symbol(symbol).Declared] }))
	if len(lacking) == 0 {
		return "", err
	}
	return "it may use a variable " + spell.Symbol(lacking[0]).Declared + " that " + registrar.name + " lacks", nil
}

// needsVariable reports whether the host must register a variable. One that some GPU lacks is left out unless the host's code uses it.
func (s *survey) needsVariable(ctx context.Context, e *export) (bool, error) {
	switch {
	case !e.IsInstance() && s.devices.allHave(e):
		return true, nil
	case e.IsInstance() || !s.External[e.Entry]:
		return s.Used[e.Entry], nil
	}
	referenced, err := s.host.referencedVariables(ctx)
	return referenced[templateName(e.name)], err
}

// unregisteredVariables returns the device variables that the host uses, and no device has.
func (s *survey) unregisteredVariables(ctx context.Context) ([]*hostUse, error) {
	symbols, err := s.host.deviceVariables(ctx, s.Variables)
	var uses []*hostUse
	for _, symbol := range symbols {
		name := spell.Symbol(symbol)
		uses = append(uses, s.unexportedUse(entity.Variable, symbol, name, s.DefinedAt[name.Identifier]))
	}
	return uses, err
}

// warnOfSymbolCalls reports the calls that give the runtime's symbol API what is not a registered
// variable. It asks the host compiler about all but those that name such a variable outright.
func (u *unit) warnOfSymbolCalls(ctx context.Context) ([]finding.Finding, error) {
	h := u.host
	// Libraries have such calls in templates that most files never instantiate.
	called := slices.DeleteFunc(slices.Clone(h.undefined), func(symbol string) bool { return !strings.Contains(symbol, "Symbol") })
	if len(called) == 0 {
		return nil, nil
	}
	var registered []*cicc.Entry
	var names []string
	for _, e := range u.agreement.model.Host.Entities {
		use := u.agreement.uses[e]
		if use.kind == entity.Variable && use.export == nil {
			// It has a finding of its own, which a warning at each use would only repeat.
			return nil, nil
		}
		if use.kind == entity.Variable {
			registered, names = append(registered, use.export.Entry), append(names, "::"+templateName(use.name))
		}
	}
	calls := slices.DeleteFunc(hostside.SymbolCalls(h.translated, h.outline.Files()), func(call hostside.SymbolCall) bool {
		if !slices.ContainsFunc(called, func(symbol string) bool { return strings.Contains(symbol, call.Function) }) {
			return true
		}
		written, _, _ := strings.Cut(strings.Trim(call.Argument, "():"), "<")
		// In relocatable code another file may register it.
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, "::"+written) }) ||
			h.plan.Host.Translate.Has("--device-c") && !strings.ContainsAny(written, `&."[`) && hostside.MayBeDeviceVariable(h.text, unqualified(written))
	})
	if len(calls) == 0 {
		return nil, nil
	}
	u.Tell("compiling the host code again to see which variables it passes to calls such as cudaMemcpyToSymbol")
	text, addresses := hostside.AskSymbolCalls(h.translated, calls, registered)
	step := h.surveyStep().Without("-g", "-O").With("-S", "-O1", "-fno-inline", "-fno-pic", "-fno-pie", "-fomit-frame-pointer")
	if !h.plan.Host.Translate.Has("--clang") {
		step = step.With("-fno-section-anchors")
	}
	r, err := h.ask(ctx, step, text, u.agreement.exactStub+addresses)
	if err != nil {
		return nil, err
	}
	if r.Failed() {
		u.Tell("calls such as cudaMemcpyToSymbol are not checked: " + u.Temp.Hide(r.why()))
		return nil, nil
	}
	return agree.WarnOfSymbolUses(hostside.WrongSymbolUses(string(r.Outputs[0]), calls)), nil
}
