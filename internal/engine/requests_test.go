package engine

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
)

// forms is a request for a kernel. The first word of what is left says what compiling it does.
type forms struct{ kernel, left string }

func (f forms) Key() string { return f.kernel + " " + f.left }

func (f forms) does() string { return strings.Fields(f.left)[0] }

func (f forms) Next(bool) family.Request {
	if _, rest, more := strings.Cut(f.left, " "); more {
		return forms{f.kernel, rest}
	}
	return nil
}

// lacking is a unit whose one device starts with none of the host's kernels.
type lacking struct {
	story
	kernels []forms
	built   []forms
	runs    []string
	// twins are the kernels that Resolve last saw paired.
	twins []string
	host  *entity.Side
}

func kernel(name string) *entity.Entity {
	return &entity.Entity{Kind: entity.Kernel, Name: name, Registered: true, Source: &entity.Source{Emitted: name, Identity: entity.Identity{Shape: name}}}
}

func (l *lacking) Read(context.Context) (*entity.Unit, error) {
	l.host = &entity.Side{}
	device := &entity.Side{Target: "gpu"}
	for _, f := range l.kernels {
		l.host.Entities = append(l.host.Entities, kernel(f.kernel))
	}
	for _, f := range l.built {
		if f.does() != "nothing" {
			device.Entities = append(device.Entities, kernel(f.kernel))
		}
	}
	return &entity.Unit{Host: l.host, Devices: []*entity.Side{device}}, nil
}

func (l *lacking) Resolve(_ context.Context, pairings []*agree.Pairing) ([]finding.Finding, error) {
	l.twins = nil
	for _, e := range l.host.Entities {
		if pairings[0].Twin(e) != nil {
			l.twins = append(l.twins, e.Name)
		}
	}
	return nil, nil
}

func (l *lacking) Instantiated(context.Context) (*entity.Side, error) { return &entity.Side{}, nil }

func (l *lacking) Requests(_ int, e *entity.Entity) []family.Request {
	return []family.Request{l.kernels[slices.IndexFunc(l.kernels, func(f forms) bool { return f.kernel == e.Name })]}
}

func (l *lacking) Rebuild(_ context.Context, _ int, requests []family.Request) error {
	var all []forms
	var run []string
	messages := ""
	for i, r := range requests {
		f := r.(forms)
		all, run = append(all, f), append(run, f.kernel+":"+f.does())
		switch f.does() {
		case "error":
			messages += family.RequestFile(i) + ":1: error\n"
		case "elsewhere":
			messages += "other.h:1: error\n"
		}
	}
	l.runs = append(l.runs, strings.Join(run, " "))
	if messages != "" {
		return family.Rejected{Devices: []int{0}, Messages: messages}
	}
	l.built = all
	return nil
}

func (l *lacking) TryBackEnds(context.Context) error {
	if slices.ContainsFunc(l.built, func(f forms) bool { return f.does() == "too-large" }) {
		return family.Rejected{Devices: []int{0}}
	}
	return nil
}

func (l *lacking) Unchecked(int) []string { return nil }

func TestRequests(t *testing.T) {
	for name, c := range map[string]struct {
		kernels     []forms
		runs, twins []string
	}{
		"all at once":                 {[]forms{{"a", "works"}, {"b", "works"}}, []string{"a:works b:works"}, []string{"a", "b"}},
		"the next form of the blamed": {[]forms{{"a", "works"}, {"b", "error works"}}, []string{"a:works b:error", "a:works b:works"}, []string{"a", "b"}},
		"without one that has none":   {[]forms{{"a", "error"}, {"b", "works"}}, []string{"a:error b:works", "b:works"}, []string{"b"}},
		"a form that gives nothing":   {[]forms{{"a", "nothing works"}}, []string{"a:nothing", "a:works"}, []string{"a"}},
		"an error that blames none":   {[]forms{{"a", "elsewhere works"}}, []string{"a:elsewhere"}, nil},
		"the others are built without the one whose error blames none": {
			[]forms{{"a", "works"}, {"b", "elsewhere"}, {"c", "works"}},
			[]string{"a:works b:elsewhere c:works", "a:works", "a:works b:elsewhere c:works", "a:works b:elsewhere", "a:works c:works"},
			[]string{"a", "c"},
		},
		"only the last rebuild is undone": {
			[]forms{{"a", "works"}, {"b", "nothing too-large"}}, []string{"a:works b:nothing", "a:works b:too-large", "a:works b:nothing"}, []string{"a"},
		},
		"the others are built without the one that a back end fails on": {
			[]forms{{"a", "works"}, {"b", "too-large"}, {"c", "works"}},
			[]string{"a:works b:too-large c:works", "", "a:works", "a:works b:too-large c:works", "a:works", "a:works b:too-large", "a:works", "a:works c:works"},
			[]string{"a", "c"},
		},
		"a back end that fails": {[]forms{{"a", "too-large works"}}, []string{"a:too-large", ""}, nil},
	} {
		unit := &lacking{kernels: c.kernels}
		source := family.Source{Begin: func(family.Work) family.Unit { return unit }}
		l, end := newEngine([]string{"compiler"}, Options{}).begin(t.Context(), source, family.Work{})
		_, err := l.run(t.Context(), false)
		end()
		if err != nil || !slices.Equal(unit.runs, c.runs) || !slices.Equal(unit.twins, c.twins) {
			t.Errorf("%s: ran %q and paired %q (%v), want %q and %q", name, unit.runs, unit.twins, err, c.runs, c.twins)
		}
	}
}

func TestWhatAnotherGPUHasIsNotRequestedAgain(t *testing.T) {
	failed := []request{{forms{"a", "works"}, "a", true}, {forms{"b", "elsewhere"}, "b", true}, {forms{"c", "elsewhere"}, "c", true}}
	older := &requests{asked: map[string]bool{"a": true, "b": true, "c": true}}
	l := &loop{requests: []*requests{older, {asked: map[string]bool{"a": true}}}}
	l.retryHostOnly(older, failed)
	if len(older.withdrawn) != 1 || !slices.Equal(older.withdrawn[0], failed[:1]) {
		t.Errorf("kept %v, want only the request for a", older.withdrawn)
	}
}
