package nvcc

import (
	"context"
	"slices"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/hostside"
	"github.com/twincc/twincc/internal/model/entity"
)

// Guards are static assertions in the stub file, which fail unless the host's types are laid out as the registrar's are.
// With them the host's one compile shows that it has just what the devices have, and no survey is needed.

// assumedUses returns what the host needs if it is like the registrar.
func (d *device) assumedUses() []*hostUse {
	var uses []*hostUse
	for _, e := range d.exports {
		if !e.isDeviceOnly {
			uses = append(uses, e.use(e.layouts))
		}
	}
	return uses
}

// doubtOfGuards looks for the differences between the sides that no guard would show. It returns "" for none.
func (ds devices) doubtOfGuards() string {
	for _, d := range ds {
		for _, e := range d.exports {
			if !e.isDeviceOnly && !ds.allHave(e) {
				return "only some GPUs have " + e.name.Declared
			}
		}
		if name := d.otherEnumeration(ds.registrar()); name != "" {
			return "the GPUs differ in the values of " + name
		}
		if doubt := d.doubtOfHost(); doubt != "" {
			return doubt
		}
	}
	_, doubt := ds.registrar().guards()
	return doubt
}

// doubtOfHost is the part of doubtOfGuards that needs no other device.
func (d *device) doubtOfHost() string {
	if !d.differs {
		return ""
	}
	host := d.host.outline
	if beyond := host.KernelsBeyond(d.outline); len(beyond) > 0 {
		return d.name + " does not see its definition of " + beyond[0].Name
	}
	if d.capturesDiffer() {
		return "a lambda captures other variables on " + d.name
	}
	if at := slices.IndexFunc(d.exports, (*export).hasUnknownLayout); at >= 0 {
		return "cicc's output does not show the layout of the types in " + d.exports[at].name.Declared
	}
	return ""
}

// guards returns the assertions for the device's exports, or says why none can be written.
func (d *device) guards() (guards *hostside.Guards, doubt string) {
	guards = &hostside.Guards{}
	if d.differs {
		guards.IsOwn = func(t *entity.Layout) bool { return d.isOwn(t.Position) }
		for _, e := range d.ownEnumerations() {
			guards.Enumeration(e)
		}
	}
	for _, e := range d.exports {
		if !e.isDeviceOnly {
			e.guard(guards)
		}
	}
	if len(guards.Unguarded) > 0 {
		doubt = "a static assertion cannot check all the members of " + guards.Unguarded[0].Name
	}
	return guards, doubt
}

// guardedCompile describes the host's compile with a stub file that ends in guards. It also marks any use of a kernel that has no stub.
func (h *host) guardedCompile(stub string) (action.Action, error) {
	text, err := hostside.MarkMissingStubs(h.translated)
	if err != nil {
		return action.Action{}, family.Unverifiable(err.Error())
	}
	return h.compileAction(h.withoutLTO(), text, stub, h.emptyBundle.files), nil
}

// prefetchGuardedCompile starts the host's compile while other devices are still at work,
// on the guess that they will agree with this one. It does nothing if this one casts doubt itself.
func (d *device) prefetchGuardedCompile() {
	isChanged := func(e *export) bool { return e.isDeviceOnly || e.renumbered }
	if d.host.emptyBundle.Failed() || d.read() != nil || d.doubtOfHost() != "" || slices.ContainsFunc(d.exports, isChanged) {
		return
	}
	guards, doubt := d.guards()
	if a, err := d.host.guardedCompile(d.stubText() + guards.String()); err == nil && doubt == "" {
		d.Prefetch(func(ctx context.Context) {
			defer d.Trace.Span("head start", nil)()
			_, _ = d.run(ctx, a)
		})
	}
}

// checkGuards compiles the host with a stub file and the guards. It keeps the object if they hold, and otherwise says what does not.
func (h *host) checkGuards(ctx context.Context, stub string, registrar *device) (doubt string, err error) {
	guards, _ := registrar.guards()
	a, err := h.guardedCompile(stub + guards.String())
	if err != nil {
		return "", err
	}
	r, err := h.run(ctx, a)
	switch {
	case err != nil:
		return "", err
	case r.Failed():
		if blamed := guards.Blamed(r.Stderr); blamed != "" {
			return "an assertion that it matches the GPU failed for " + blamed, nil
		}
		return "an assertion that it matches the GPU failed: " + h.Temp.Hide(r.why()), nil
	case hostside.HasMissingStub(r.Outputs[0]):
		return "it uses an instance of a kernel template that nvcc did not register", nil
	}
	doubt, err = h.doubtOfVariables(ctx, r.Outputs[0], registrar)
	if doubt == "" {
		h.object, h.objectStub = r, stub
	}
	return doubt, err
}
