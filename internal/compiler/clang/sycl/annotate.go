package sycl

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// Annotate implements family.Unit. Findings stand without what it adds, so errors are ignored.
func (u *unit) Annotate(ctx context.Context, _ []finding.Finding) (*family.HostCode, error) {
	return &family.HostCode{
		Uses: func(f finding.Finding) (family.References, []string) {
			return family.References{f.Name: u.instantiations(ctx, f.Name)}, []string{f.Name}
		},
		Text: func() *cpptext.Preprocessed {
			text, _ := u.Host.Preprocess(ctx)
			return text
		},
	}, nil
}

// instantiations returns the calls through which the host comes to instantiate a kernel, the innermost first. It makes the probe
// of that kernel fail, and reads the compiler's notes on the error.
func (u *unit) instantiations(ctx context.Context, kernel string) (chain []family.Reference) {
	const mark = "__twincc_trace"
	codes := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", []byte(kernel)), "[]"), " ", ", ")
	assertion := fmt.Sprintf(`static_assert(!__is_same(Stable, %[1]s<%[2]s>) && !__is_same(Found, %[1]s<%[2]s>), %[3]q); `, textProbe, codes, mark)
	edits := cc1.Edits{}
	for path, text := range u.Host.Edits() {
		edits[path] = strings.Replace(text, probeMember, assertion+probeMember, 1)
	}
	job := withAllErrors(u.Host.Job).Without(plan.Actions...).Without("-o", "-emit-llvm-uselists", "-fcolor-diagnostics")
	result, _ := u.Host.Run(ctx, u.Extra("trace", job.With("-fsyntax-only", "-ftemplate-backtrace-limit=0")), edits)
	message := regexp.MustCompile(`^(.+?):(\d+):(\d+): (error|warning|note): `)
	isTraced := false
	for line := range strings.Lines(string(result.Stderr)) {
		switch found := message.FindStringSubmatch(line); {
		case found == nil:
		case found[4] != "note":
			isTraced = strings.Contains(line, mark)
		case isTraced:
			at := entity.Position{File: filepath.Clean(found[1]), Line: int(number(found[2])), Column: int(number(found[3]))}
			chain = append(chain, family.Reference{At: at})
		}
	}
	return chain
}
