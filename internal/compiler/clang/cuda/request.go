package cuda

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/footer"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/gpu"
)

// request holds the spellings that are left to try for one of the host's entities. The first is the one in use.
type request struct {
	entity    string
	spellings []footer.Request
}

func (r request) Key() string { return fmt.Sprint(r.entity, " ", len(r.spellings)) }

func (r request) Next(bool) family.Request {
	if len(r.spellings) == 1 {
		return nil
	}
	return request{r.entity, r.spellings[1:]}
}

// Requests implements family.Requester.
func (u *unit) Requests(device int, e *entity.Entity) []family.Request {
	spellings := u.host.survey.Requests(e)
	for _, spelling := range spellings {
		for i, local := range spelling.Locals {
			if sites, site, place := u.devices[device].lastWitness.OnDevice(e, local.Index); site != nil {
				spelling.Locals[i].Spot = footer.SpotOf(&u.Files, sites, site, place)
			}
		}
	}
	if len(spellings) == 0 {
		return nil
	}
	return []family.Request{request{e.Name, spellings}}
}

// Rebuild implements family.Requester. The requests go into a footer, after the end of the source.
func (u *unit) Rebuild(ctx context.Context, device int, requests []family.Request) error {
	p := u.devices[device]
	if len(requests) == 0 {
		p.translation = p.asWritten
		p.Edit(nil)
		return nil
	}
	var spellings []footer.Request
	for _, r := range requests {
		spellings = append(spellings, r.(request).spellings[0])
	}
	edits := cc1.Edits(footer.Build(&p.Files, p.Locate(p.Source), spellings))
	edits[cc1.ProloguePath] = footer.Prologue
	job := u.WithWholeBacktraces(p.Job.Without("-ferror-limit", "-Wfatal-errors").With("-ferror-limit", "0"))
	t, result, err := p.translate(ctx, job, edits)
	if err != nil {
		return err
	}
	if result.Failed() {
		p.requestError = action.FirstError(result.Stderr)
		return family.Rejected{Devices: []int{device}, Messages: string(result.Stderr)}
	}
	p.product, p.survey = t.product, t.survey
	p.Edit(edits)
	return nil
}

func (p *pass) hasRequests() bool { return len(p.Edits()) > 0 }

// Unchecked implements family.Requester. Relocatable code gets its symbols only at the link, and may be assembled only there.
func (u *unit) Unchecked(device int) []string {
	if !u.linkage().Relocatable {
		return nil
	}
	var parts []string
	for _, g := range u.devices[device].product.Globals {
		// The front end has checked that the GPU has each intrinsic.
		if !g.IsDefined() && !strings.HasPrefix(g.Name, "llvm.") && !gpu.IsSystemCall(g.Name) {
			parts = append(parts, g.Name)
		}
		parts = append(parts, g.InlineAssembly()...)
	}
	return parts
}

// TryBackEnds implements family.Requester. It runs the jobs that do not need the host's code, and Emit gets their results for free.
func (u *unit) TryBackEnds(ctx context.Context) error {
	forgetMessages := u.Checkpoint()
	failed := make([]bool, len(u.Jobs))
	err := u.RunSteps(ctx, func(ctx context.Context, step clang.Step) (err error) {
		if step.Index != u.host.Index && !u.Planned.Follows(step.Index, u.host.Index) {
			err = u.runStep(ctx, step)
		}
		failed[step.Index] = family.HasExited(err)
		return err
	})
	if family.HasExited(err) {
		job := slices.Index(failed, true)
		rejected := family.Rejected{Messages: string(u.Messages(job))}
		for i, p := range u.devices {
			if p.hasRequests() && (p.Index == job || u.Planned.Follows(job, p.Index)) {
				rejected.Devices, p.requestError = append(rejected.Devices, i), action.FirstError(u.Messages(job))
			}
		}
		// A failure that no request leads to is the user's to see. So is a kill or a full disk, which says nothing about the requests.
		if len(rejected.Devices) == 0 || u.WasInterrupted(job) {
			return err
		}
		err = rejected
	}
	forgetMessages()
	return err
}
