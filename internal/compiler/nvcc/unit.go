package nvcc

import (
	"cmp"
	"context"
	"slices"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/explain"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/compiler/toolchain"
	"github.com/twincc/twincc/internal/model/entity"
)

// unit implements family.Unit and family.Requester. Its steps are in files of their own:
//
//	Read     read.go     runs the preprocessors, cudafe++ and each cicc, and lists the entities. Reading a
//	                     device (device.go) matches its lambdas with the host's, and renumbers them (locate.go, numbering.go)
//	Witness  witness.go  reports those matches to package agree
//	Resolve  resolve.go  applies the rules, writes the stub file, and checks the repairs (confirm.go). It usually compiles the host too
//	Annotate annotate.go adds why a request failed, and where the host uses a kernel
//	Emit     emit.go     runs ptxas and fatbinary, and the host compiler unless Resolve's object will do
//
// Nothing that nvcc writes lists the host's kernels or layouts. So the host is first assumed to have what the devices
// have, and its one compile holds static assertions that fail otherwise (guards.go). Only if that is in doubt
// does the host compiler run once more, to be asked (survey.go). A device may then be asked for more (request.go).
//
// The steps go back to Read after respelling a name, after turning to the survey, and to drop unused stubs.
// That repeats little work, since the executor runs equal actions once. Prefetching rests on the same.
type unit struct {
	*tools
	// host is nil if the output is GPU code alone, as under -ptx. Nothing can disagree then, and EmitUnchanged makes it.
	host    *host
	devices devices
	headers []string
	// respelled are the identifiers that nvcc forbids, with their new spellings.
	respelled map[string]string

	// frontEndsRan is set while the front ends' results are those of the sides' present texts.
	frontEndsRan bool
	// isSurveyed is set once the host may not be assumed to be like the devices.
	isSurveyed bool
	// needsExactStub is set once the host has failed to compile with stubs that it does not use.
	needsExactStub bool
	// agreement is what Read listed last, and Resolve made of it.
	agreement *agreement
}

// side is the host's or one device's view of the source.
type side struct {
	name       string
	preprocess dryrun.Step
	text       string
	outline    *outline.Outline
}

func newUnit(j *job, p *dryrun.Plan, work family.Work) *unit {
	t := &tools{job: j, Work: work, plan: p, journal: journal{steps: map[string]stepResult{}}}
	t.hasForeignHostFlag = slices.ContainsFunc(work.Toolchain.Foreign(append(p.Unknown(), j.compiler.unknown()...)), func(f toolchain.Flag) bool {
		return f.Tool == toolchain.HostCompiler
	})
	t.journal.hasThreads = j.args.Has("-t") && j.args.Value("-t") != "1"
	if j.args.Keeps() && !j.keepsBesideObject() && !j.Explaining {
		t.journal.keepIn = cmp.Or(j.args.Value("-keep-dir"), j.args.Value("-odir"), ".")
	}
	u := &unit{tools: t, respelled: map[string]string{}}
	if p.Host != nil {
		u.host = &host{side: side{name: action.Host, preprocess: p.Host.Preprocess}, tools: t}
	}
	for i, steps := range p.Devices {
		u.devices = append(u.devices, &device{
			side: side{name: steps.Target(), preprocess: steps.Preprocess}, tools: t, host: u.host,
			steps: steps, index: i, isRegistrar: p.Host != nil && i == p.Registrar(), failures: map[string]string{},
		})
	}
	if u.host != nil {
		u.host.devices = u.devices
	}
	return u
}

// sides lists the devices, and then the host.
func (u *unit) sides() []*side {
	var sides []*side
	for _, d := range u.devices {
		sides = append(sides, &d.side)
	}
	if u.host != nil {
		sides = append(sides, &u.host.side)
	}
	return sides
}

// Contract implements family.Unit.
func (u *unit) Contract(context.Context) (explain.Contract, error) {
	whole := &entity.Unit{Source: u.source, Host: u.agreement.model.Host}
	for i, paired := range u.agreement.model.Devices {
		entities := slices.Concat(paired.Entities, u.devices[i].functions())
		whole.Devices = append(whole.Devices, &entity.Side{Target: paired.Target, Entities: entities})
	}
	return explain.Describe(whole, u.agreement.repairs, &u.Files), nil
}

// Report implements family.Unit.
func (u *unit) Report() family.Report {
	return family.Report{Log: u.journal.log(u.plan.Steps()), Headers: u.headers}
}
