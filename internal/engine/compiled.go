package engine

import (
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/executor/cache"
	"github.com/twincc/twincc/internal/model/finding"
)

// compiled is all that a compile gives the user.
type compiled struct {
	family.Report
	// Findings are as the rules gave them, before the policy.
	Findings []finding.Finding
	Output   []byte
}

// The cache knows no compiler, so it has types of its own for a source and its outcome.

func specOf(s family.Source, typed []string) cache.SourceSpec {
	return cache.SourceSpec{Path: s.Path, Flags: s.Flags, Typed: typed, Uncacheable: s.Uncacheable, MappedFolders: s.MappedFolders}
}

func (c compiled) forCache() cache.Outcome {
	return cache.Outcome{
		Stdout: c.Log.Stdout, Stderr: c.Log.Stderr, Headers: c.Headers, SystemHeaders: c.SystemHeaders, Findings: c.Findings, Output: c.Output,
	}
}

func fromCache(o cache.Outcome) compiled {
	log := family.Log{Stdout: o.Stdout, Stderr: o.Stderr}
	return compiled{family.Report{Log: log, Headers: o.Headers, SystemHeaders: o.SystemHeaders}, o.Findings, o.Output}
}
