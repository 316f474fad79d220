// Package doctor finds compilers and toolkits, and tries a build with each.
package doctor

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/engine"
	"github.com/twincc/twincc/internal/executor/limit"
	"github.com/twincc/twincc/internal/executor/local"
	"github.com/twincc/twincc/internal/tasks"
)

// Report is what was found.
type Report struct {
	Toolkits  []Toolkit
	Compilers []Compiler
	// Warnings are about settings that let a build pass twincc by.
	Warnings []string
	// Server is nil if no cluster is set.
	Server *Server
	// Cache is nil unless a shared cache is set apart from the cluster.
	Cache *Cache
}

// Compiler is one compiler and its trials.
type Compiler struct {
	Command []string
	Version string
	Trials  []Trial
}

// Works reports whether any trial succeeded, on the cluster too if there is one, and any shared cache answers.
func (r Report) Works() bool {
	if r.Cache != nil && r.Cache.Problem != "" {
		return false
	}
	works := func(t Trial) bool {
		return t.Problem == "" && (r.Server == nil || t.Remote != nil && t.Remote.Problem == "")
	}
	return slices.ContainsFunc(r.Compilers, func(c Compiler) bool { return slices.ContainsFunc(c.Trials, works) })
}

// Examine tries one compiler command as it is given, or else every compiler that it finds.
// self is the twincc to try them with. The cluster may be nil.
func Examine(ctx context.Context, self string, command []string, cluster *Cluster) (Report, error) {
	temp := action.NewTemp(func() {})
	defer temp.Remove()
	if err := temp.Make(); err != nil {
		return Report{}, err
	}
	report := Report{Toolkits: findToolkits(), Compilers: []Compiler{{Command: command}}}
	if len(command) == 0 {
		report.Compilers = nil
		for _, path := range findCompilers() {
			report.Compilers = append(report.Compilers, Compiler{Command: []string{path}})
		}
	}
	e := examiner{self: self, folder: temp.Dir, toolkits: report.Toolkits, runner: limit.New(limit.Config{}).Wrap(local.Executor{Temp: temp})}
	if warning := engine.CcacheWarning(ctx, e.runner, "ccache"); warning != "" {
		report.Warnings = append(report.Warnings, warning)
	}
	if cluster != nil {
		report.Server = cluster.greet(ctx)
		if report.Server.Problem == "" {
			e.cluster = cluster
		}
	}
	return report, tasks.InOrder(ctx, len(report.Compilers), func(ctx context.Context, i int) error {
		return e.examine(ctx, &report.Compilers[i])
	})
}

type examiner struct {
	self, folder string
	toolkits     []Toolkit
	runner       action.Executor
	// cluster is nil unless its server answers.
	cluster *Cluster
	// env is added to that of each command.
	env []string
}

func (e examiner) examine(ctx context.Context, c *Compiler) error {
	banner, problem := e.run(ctx, c.Command[0], "--version")
	if problem != "" {
		c.Trials = []Trial{{Problem: problem, Advice: "check the name, and that PATH leads to it"}}
		return ctx.Err()
	}
	c.Version = describe(banner)
	for _, language := range languagesOf(filepath.Base(c.Command[0])) {
		trial, err := e.try(ctx, c.Command, language)
		if err != nil {
			return err
		}
		c.Trials = append(c.Trials, trial)
	}
	return ctx.Err()
}

func languagesOf(compiler string) []Language {
	switch {
	case compiler == "nvcc":
		return []Language{CUDA}
	case compiler == "icpx":
		return []Language{SYCL}
	case strings.HasPrefix(compiler, "hipcc") || strings.HasPrefix(compiler, "amdclang"):
		return []Language{HIP}
	}
	return []Language{CUDA, HIP}
}

// describe reads what --version printed.
func describe(banner string) string {
	if found := regexp.MustCompile(`clang version (\d[\d.]*)`).FindStringSubmatch(banner); found != nil {
		return "clang " + found[1]
	}
	if found := regexp.MustCompile(`release [\d.]+, V([\d.]+)`).FindStringSubmatch(banner); found != nil {
		return "nvcc " + found[1]
	}
	version, _, _ := strings.Cut(banner, "\n")
	return version
}
