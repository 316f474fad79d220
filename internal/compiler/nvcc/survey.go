package nvcc

import (
	"context"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/hostside"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/tasks"
)

// survey is what the host compiler has told of the host's side.
type survey struct {
	*hostside.Survey
	host    *host
	devices devices
	// asked are the exports that it was asked about: of each spelling, the one of the last device.
	asked []*export
	// spelled holds the defined symbols that have been demangled.
	spelled tasks.Memo[string, spell.Name]
}

// Instantiated implements family.Requester.
func (u *unit) Instantiated(ctx context.Context) (*entity.Side, error) {
	// The stub of a lambda in a template would itself instantiate that template, so those are left out.
	exports := slices.DeleteFunc(u.devices.exports(), func(e *export) bool {
		return slices.ContainsFunc(e.lambdas, func(l *outline.Lambda) bool { return l.Function.Template })
	})
	s, err := u.host.survey(ctx, hostside.WithAllInstances(u.host.translated), u.devices, exports)
	if err != nil {
		return nil, err
	}
	instantiated := &entity.Side{}
	for _, e := range s.asked {
		if s.Used[e.Entry] {
			instantiated.Entities = append(instantiated.Entities, e.entity())
		}
	}
	return instantiated, nil
}

// survey asks the host compiler about the exports that it can name. Its errors tell which it cannot, if the text does not.
func (h *host) survey(ctx context.Context, text string, ds devices, exports []*export) (*survey, error) {
	s := &survey{host: h, devices: ds}
	text = hostside.MarkLambdas(text)
	taken := map[string]bool{}
	for _, e := range exports {
		if !e.isDeviceOnly && !taken[e.spelling] && !taken[e.key] && h.canName(e) {
			s.asked = append(s.asked, e)
		}
		taken[e.spelling], taken[e.key] = true, true
	}
	for {
		probe, stub := ds.probeOf(s.asked)
		r, err := h.ask(ctx, h.surveyStep(), text, stub)
		if err != nil {
			return nil, err
		}
		if !r.Failed() {
			return s, s.read(probe, r.Outputs[0])
		}
		// Plain nvcc compiles the registrar's stubs, so an error in one of those is no sign that the host lacks it.
		blamed := probe.FailedEntries(r.Stderr)
		isUnknownToHost := func(e *export) bool { return !e.device.isRegistrar && slices.Contains(blamed, e.Entry) }
		if !slices.ContainsFunc(s.asked, isUnknownToHost) {
			return nil, family.Unverifiable("the host compiler cannot compile the checks that twincc added: " + h.Temp.Hide(r.why()))
		}
		s.asked = slices.DeleteFunc(s.asked, isUnknownToHost)
	}
}

// probeOf returns a stub file that makes the host compiler describe some exports, and the reader of its answer.
func (ds devices) probeOf(exports []*export) (*hostside.Probe, string) {
	var entries []*cicc.Entry
	for _, e := range exports {
		entries = append(entries, e.Entry)
	}
	return hostside.NewProbe(ds.registrar().stub, ds.typedefs(), entries)
}

func (s *survey) read(probe *hostside.Probe, object []byte) (err error) {
	if s.Survey, err = probe.Read(object, s.host.outline.Files()); err != nil {
		return family.Unverifiable("twincc cannot read the host compiler's debug information: " + err.Error())
	}
	if s.Undescribed != "" && s.host.hasForeignHostFlag {
		return family.Unverifiable("with these flags the host compiler does not describe the type " + s.Undescribed)
	}
	s.host.noteMarks(s.Defined)
	s.Unstubbed = slices.DeleteFunc(s.Unstubbed, func(instance hostside.Instance) bool {
		return s.devices.registrar().stub.LaunchesUnread(hostside.WrapperPrefix + instance.Name.Identifier)
	})
	return nil
}

// canName reports whether the host has seen every name in an export's stub. A stub can declare a global kernel itself.
func (h *host) canName(e *export) bool {
	text := strings.Join(e.Params, " ")
	if e.Kind != entity.Kernel || strings.TrimSpace(e.Expression) != e.name.Identifier {
		text += " " + e.Expression
	}
	for t := range cpptext.Tokens(text + " " + cicc.UsedTypedefs(e.device.typedefs, text)) {
		isDeviceOnly := t.IsIdentifier() && e.device.outline.Mentions(t.Text) && !h.outline.Mentions(t.Text)
		// The outline leaves out the toolkit's names.
		if isDeviceOnly && !strings.Contains(h.text, " "+t.Text+" ") {
			return false
		}
	}
	return true
}
