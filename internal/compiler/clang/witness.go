package clang

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/clang/witness"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// outputFormats are the flags that change what the preprocessor prints, and nothing in a compile.
var outputFormats = []string{
	"-P", "-C", "-CC", "-dM", "-dD", "-dI", "-fuse-line-directives", "-fminimize-whitespace",
	"-fdirectives-only", "-frewrite-includes", "-frewrite-imports", "-fkeep-system-includes",
}

// Preprocess returns the side's text.
func (p *Pass) Preprocess(ctx context.Context) (*cpptext.Preprocessed, error) {
	return p.preprocessed.Get(func() (*cpptext.Preprocessed, error) {
		path := p.Temp.Path(".i")
		defer os.Remove(path)
		// Before release 22 an OpenMP device looks for the host's IR even to preprocess, and there may be none yet.
		job := p.WithAction("-E").Without(outputFormats...).Without("-fopenmp-host-ir-file-path")
		result, err := p.Run(ctx, cc1.Writing(p.Extra("preprocess", job), path), p.edits)
		if err != nil || result.Failed() {
			return nil, cmp.Or(err, p.SecondRunFailed(result))
		}
		if !bytes.HasPrefix(result.Outputs[0], []byte("# 1 ")) {
			return nil, family.Unverifiable("the preprocessor's output has no line markers")
		}
		return cpptext.ParsePreprocessed(string(result.Outputs[0])), nil
	})
}

// Witness returns the side in the form in which package witness examines it. The family reads the entities of a job.
func (p *Pass) Witness(ctx context.Context, survey func(plan.Job) (*entity.Side, error)) witness.Pass {
	return witness.Pass{
		Preprocess: func() (*cpptext.Preprocessed, error) { return p.Preprocess(ctx) },
		Survey: func(preprocessed string) (*entity.Side, error) {
			path, err := p.Temp.Write(".i", []byte(preprocessed))
			if err != nil {
				return nil, err
			}
			defer os.Remove(path)
			job := p.Job.Without("-include", "-include-pch", "-imacros", "-include-internal-*", "-mlink-builtin-bitcode")
			return survey(job.WithInput(strings.TrimPrefix(job.Language()+"-cpp-output", "c-"), path))
		},
	}
}
