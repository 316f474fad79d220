package clang

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/atomicfile"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
)

// link runs the jobs that follow the compiles of a command which links.
func (p *planner) link(ctx context.Context, jobs []plan.Job) (family.Log, error) {
	var logs []jobLog
	for _, job := range jobs {
		result, err := p.withStatistics(p.exec, job.Output()).Run(ctx, action.Action{Name: job.Tool(), Args: job})
		if err == nil {
			var log jobLog
			log, err = logOf(p.Command, job, result)
			logs = append(logs, log)
		}
		if err != nil {
			atomicfile.Remove(jobs[len(jobs)-1].Output())
			return join(logs), err
		}
	}
	return join(logs), nil
}

// needsDriver reports whether a job reads a file that clang's driver writes
// itself, as it does to link relocatable HIP code. Such a job cannot be run apart from it.
func needsDriver(job plan.Job) bool {
	return slices.ContainsFunc(job, func(arg string) bool { return strings.HasSuffix(arg, ".mcin") })
}

func (p *planner) planSYCLLink(ctx context.Context) (*family.Plan, error) {
	units, command, err := p.planLinkApart(ctx)
	if err != nil {
		return nil, err
	}
	link := func(ctx context.Context) (family.Log, error) {
		return family.RunDriver(ctx, p.exec, action.Action{Name: "link", Args: command})
	}
	return &family.Plan{Sources: p.sources(units), Link: link, Stale: cmp.Or(p.Args.Value("-o*"), "a.out")}, nil
}

// planLinkApart plans the command as a compile to objects, and a second command that links them.
func (p *planner) planLinkApart(ctx context.Context) ([]*plan.Unit, plan.Job, error) {
	planned, _, err := p.ask(ctx, withFlags(p.given.Without("-o*"), "-c", "-Qunused-arguments"))
	if err != nil {
		return nil, nil, err
	}
	units, _, err := p.split(planned)
	if err != nil {
		return nil, nil, err
	}
	link := p.given.Without("-x*")
	for _, u := range units {
		object, last := p.Temp.Path(".o"), len(u.Jobs)-1
		u.Jobs[last] = u.Jobs[last].WithOutput(object)
		at := slices.IndexFunc(link, func(word string) bool {
			return word == u.Source || u.Source == "" && u.Jobs[0].Mentions(word) && strings.HasSuffix(word, ".s")
		})
		if at < 0 {
			return nil, nil, family.Unverifiable("its link cannot be run apart from its compiles")
		}
		link[at] = object
	}
	return units, withFlags(link, "-Qunused-arguments"), nil
}
