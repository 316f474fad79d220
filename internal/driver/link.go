package driver

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/plan"
)

// link runs the jobs that follow the compiles of a command which links.
func (s *session) link(ctx context.Context, link []plan.Job) error {
	for _, job := range link {
		var log jobLog
		err := s.runLogged(ctx, job, &log)
		log.print()
		if err != nil {
			removeOutput(link[len(link)-1].Output())
			return err
		}
	}
	return nil
}

// removeOutput removes a file that a failed command would have replaced, as clang does.
func removeOutput(path string) {
	if info, err := os.Stat(path); path != "-" && err == nil && info.Mode().IsRegular() {
		os.Remove(path)
	}
}

// needsDriver reports whether a job reads a file that clang's driver writes
// itself, as it does to link relocatable HIP code. Such a job cannot be run apart from it.
func needsDriver(job plan.Job) bool {
	return slices.ContainsFunc(job, func(arg string) bool { return strings.HasSuffix(arg, ".mcin") })
}

func (s *session) expanded() plan.Job { return slices.Concat(s.command[:1], s.args.Words) }

// compilesAlone is the command without its link.
func (s *session) compilesAlone() []string {
	return withFlags(s.expanded().Without("-o*"), "-c", "-Qunused-arguments")
}

// planLinkApart plans the command as a compile to objects, and a second command that links them.
func (s *session) planLinkApart(ctx context.Context) ([]*plan.Unit, []plan.Job, error) {
	p, err := s.plan(ctx, s.compilesAlone())
	if err != nil {
		return nil, nil, err
	}
	units, _, err := s.offloadUnits(p, false)
	if err != nil {
		return nil, nil, err
	}
	link := s.expanded().Without("-x*")
	for _, u := range units {
		object, last := s.tempFile(".o"), len(u.Jobs)-1
		u.Jobs[last] = u.Jobs[last].WithOutput(object)
		at := slices.IndexFunc(link, func(word string) bool {
			return word == u.Source || u.Source == "" && u.Jobs[0].Mentions(word) && isAssembly(word)
		})
		if at < 0 {
			return nil, nil, unverifiable("its link cannot be run apart from its compiles")
		}
		link[at] = object
	}
	return units, []plan.Job{withFlags(link, "--hip-link", "-Qunused-arguments")}, nil
}

func isAssembly(path string) bool { return strings.HasSuffix(path, ".s") }
