package clang

import (
	"context"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
)

func (p *planner) sources(units []*plan.Unit) []family.Source {
	sources := make([]family.Source, len(units))
	for ordinal, planned := range units {
		sources[ordinal] = p.source(planned, ordinal)
	}
	return sources
}

func (p *planner) source(planned *plan.Unit, ordinal int) family.Source {
	s := family.Source{Path: planned.Source, Output: planned.Jobs[len(planned.Jobs)-1].Output()}
	if s.Path == "-" {
		s.Path = cc1.StdinName
	}
	s.Compile = func(ctx context.Context, work family.Work, purpose family.Purpose) ([]byte, family.Log, error) {
		u := p.newUnit(s, planned, ordinal, work)
		if purpose == family.ToCompare {
			u.usePlaceholderID()
		} else {
			u.Exec = p.withStatistics(u.Exec, s.Output)
		}
		output, err := u.EmitUnchanged(ctx)
		return output, join(u.logs), err
	}
	if !planned.IsOffload() {
		s.NoSteps = family.ErrNothingToAgree
		return s
	}
	s.Begin = func(work family.Work) family.Unit {
		work.Exec = p.withStatistics(work.Exec, s.Output)
		return p.families[planned.Model](p.newUnit(s, planned, ordinal, work))
	}
	s.Flags, s.Uncacheable = p.flags(planned, ordinal), p.whyUncacheable(s.Path)
	s.Toolchain, s.Unknown = p.identify(planned), unknownFlags(planned)
	for _, mapping := range planned.Jobs[planned.Host].Values("-fmacro-prefix-map=*") {
		folder, _, _ := strings.Cut(mapping, "=")
		s.MappedFolders = append(s.MappedFolders, folder)
	}
	if job := dependencyJob(planned); job != nil {
		s.Dependencies = func(r family.Report) action.File { return dependencies(job, planned.Source, r) }
		// Only then does the outcome say which headers are the system's.
		if !job.Has("-sys-header-deps") {
			s.Flags = append(s.Flags, "-MMD")
		}
	}
	return s
}
