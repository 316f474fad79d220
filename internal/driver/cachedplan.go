package driver

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/cache"
	"github.com/twincc/twincc/internal/inputs"
	"github.com/twincc/twincc/internal/jobs"
	"github.com/twincc/twincc/internal/plan"
)

type planKey struct {
	Command, Words, Environment []string
	Folder                      string
}

// planned is what clang -### printed, and the temporary folder that it was given.
type planned struct {
	jobs.Result
	Temp string
}

// askForPlan runs a command with -###, unless the cache has the answer. So an unchanged file starts no compiler at all.
func (s *session) askForPlan(ctx context.Context, command []string) (planned, error) {
	answer := planned{Temp: s.temp}
	var q cache.Query
	// A link's plan depends on its inputs, and "native" on the machine's GPUs.
	cached := s.cache != nil && !s.args.Links() && !s.args.Has("-MJ*", "-gen-cdb-fragment-path", "-fuse-cuid=random") &&
		!slices.ContainsFunc(s.args.Words, func(word string) bool { return strings.HasSuffix(word, "=native") })
	if cached {
		cwd, _ := os.Getwd()
		q.Key = cache.KeyOf(planKey{command, s.args.Words, planEnvironment(), cwd})
		if _, ok := s.cache.Lookup(q, &answer); ok && hasSources(answer) {
			return answer, nil
		}
	}
	answer.Temp = s.temp
	var err error
	if answer.Result, err = s.runner.Run(ctx, "plan", command, nil); err != nil || answer.Failed() || !cached {
		return answer, err
	}
	s.cache.Later(func() {
		if p, err := plan.Parse(string(answer.Stderr)); err == nil {
			if snapshot, err := s.cache.Disk.RecordStamps(planInputs(command, p)); err == nil {
				s.cache.Store(q, []*inputs.Snapshot{snapshot}, answer)
			}
		}
	})
	return answer, nil
}

// hasSources leaves it to the driver to say that a source is missing.
func hasSources(answer planned) bool {
	p, err := plan.Parse(string(answer.Stderr))
	return err == nil && !slices.ContainsFunc(p.Jobs, func(job plan.Job) bool {
		return job.IsCompile() && !strings.HasPrefix(job.Input(), answer.Temp) && !exists(job.Input())
	})
}

// planEnvironment is all that a driver or a script around it might read. A miss here costs only the question.
func planEnvironment() []string {
	restless := []string{"_=", "SHLVL=", "OLDPWD=", "MAKE", "MFLAGS=", "TWINCC_", "TMPDIR=", "SSH_", "HYPERFINE_"}
	return slices.Sorted(slices.Values(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc(restless, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})))
}

// planInputs lists the paths whose change, coming or going could give a driver other ideas.
func planInputs(command []string, p *plan.Plan) []string {
	var paths []string
	programs := []string{command[0], compilerName(command)}
	for _, config := range p.Configs() {
		paths = append(append(paths, filepath.Dir(config)), plan.Expand([]string{"@" + config}).ResponseFiles...)
		text, _ := os.ReadFile(config)
		for _, word := range plan.SplitWords(string(text)) {
			if nested, ok := strings.CutPrefix(word, "@"); ok && !filepath.IsAbs(nested) {
				paths = append(paths, filepath.Join(filepath.Dir(config), nested))
			}
		}
	}
	for line := range strings.Lines(p.Banner) {
		if label, folder, _ := strings.Cut(strings.TrimSpace(line), ": "); label == "InstalledDir" || strings.HasSuffix(label, "file directory") {
			paths = append(paths, folder)
		}
	}
	for _, job := range p.Jobs {
		programs = append(programs, job[0], job.Tool())
		for _, folder := range job.SearchPath().System {
			paths = append(paths, folder+"/cuda.h", folder+"/hip/hip_version.h")
			// The driver takes the newest GCC that it finds.
			if installation, _, isGCC := strings.Cut(folder, "/../../../"); isGCC {
				paths = append(paths, filepath.Dir(installation))
			}
		}
		for _, header := range job.Values("-include", "-include-pch") {
			paths = append(paths, header+".pch", header+".gch")
		}
		paths = append(paths, job.Values("-mlink-builtin-bitcode", "-include-pch")...)
	}
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			paths = append(paths, path)
		}
		for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
			paths = append(paths, filepath.Join(folder, filepath.Base(program)))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
