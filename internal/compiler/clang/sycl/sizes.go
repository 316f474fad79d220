package sycl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/clang"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/tasks"
)

// A layout dump gives each member's offset and the name of its type, and no size. For a type that is not built in, such as an
// enumeration, the passes are asked. That takes another parse, so it is done only if the passes see different source.

// eachLayout visits the types that an entity's layout holds, the inner ones first.
func eachLayout(l *entity.Layout, visit func(*entity.Layout)) {
	if l == nil {
		return
	}
	eachLayout(l.Element, visit)
	for _, m := range l.Members {
		eachLayout(m.Type, visit)
	}
	visit(l)
}

// unsizedTypes returns, sorted, the names of the types with no size. The library's own are taken on trust.
func unsizedTypes(entities ...*entity.Entity) (names []string) {
	for _, e := range entities {
		eachLayout(e.Source.Layout, func(l *entity.Layout) {
			if l.Form == entity.Unknown && l.Bits == 0 && !strings.HasPrefix(strings.TrimPrefix(l.Name, "const "), "sycl::") {
				names = append(names, l.Name)
			}
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// measureTypes completes the sides' layouts, if a size may differ between them.
func (u *unit) measureTypes(ctx context.Context) error {
	if u.measured == nil {
		differs, err := u.sizesMayDiffer(ctx)
		if err != nil || !differs {
			return err
		}
		u.measured = map[*clang.Pass]map[string]uint64{}
		for _, p := range u.Passes {
			u.measured[p] = map[string]uint64{}
		}
	}
	return tasks.InOrder(ctx, len(u.Passes), func(ctx context.Context, i int) error {
		p := u.Passes[i]
		if err := u.measure(ctx, p); err != nil {
			return err
		}
		for _, e := range u.sides[p].Entities {
			fillSizes(e.Source.Layout, u.measured[p])
		}
		return nil
	})
}

func (u *unit) sizesMayDiffer(ctx context.Context) (bool, error) {
	onHost := unsizedTypes(u.sides[u.Host].Entities...)
	for _, p := range u.Devices {
		if !slices.Equal(onHost, unsizedTypes(u.sides[p].Entities...)) {
			return true, nil
		}
		if len(onHost) == 0 {
			continue
		}
		host, hostErr := u.Host.Preprocess(ctx)
		device, deviceErr := p.Preprocess(ctx)
		if err := cmp.Or(hostErr, deviceErr); err != nil || !host.SameText(device) {
			return true, err
		}
	}
	return false, nil
}

// sizeProbe, with a number, is the class that shows the size of a type.
const sizeProbe = "__twincc_size_"

// measure asks a pass for the types that it has not been asked for. One that has no name at the end of the source, as a local
// enumeration has not, only gives an error, and stays without a size.
func (u *unit) measure(ctx context.Context, p *clang.Pass) error {
	known := u.measured[p]
	names := slices.DeleteFunc(unsizedTypes(u.sides[p].Entities...), func(name string) bool {
		_, isKnown := known[name]
		return isKnown
	})
	var probes strings.Builder
	members := membersOfUnnamedTypes(u.sides[p].Entities)
	for i, name := range names {
		known[name] = 0
		name = strings.ReplaceAll(cmp.Or(members[name], name), "(anonymous namespace)::", "")
		if !strings.Contains(name, " at ") {
			const probe = "struct %[1]s%[2]d { %[3]s value; }; static_assert(sizeof(%[1]s%[2]d) != 0, \"\");\n"
			fmt.Fprintf(&probes, probe, sizeProbe, i, "__typeof__("+name+")")
		}
	}
	if probes.Len() == 0 {
		return nil
	}
	source := p.Locate(u.Source)
	job := describingOnly(withAllErrors(p.Job)).With("-fno-access-control")
	result, err := p.Run(ctx, u.Extra("measure", job), cc1.Edits{source: p.Text(source) + "\n\n" + probes.String()})
	d := dump{}
	eachRecord(string(result.Stdout), func(typeName, block string) { d[typeName] = block })
	for i, name := range names {
		if sized := parseRecord(d[fmt.Sprint("struct ", sizeProbe, i)]); sized != nil {
			known[name] = sized.bits
		}
	}
	return err
}

// membersOfUnnamedTypes returns, for each unnamed type of a named record's member, an expression that has that type.
func membersOfUnnamedTypes(entities []*entity.Entity) map[string]string {
	expressions := map[string]string{}
	for _, e := range entities {
		eachLayout(e.Source.Layout, func(l *entity.Layout) {
			for _, m := range l.Members {
				if m.Name != "" && strings.Contains(m.Type.Name, " at ") && !strings.Contains(l.Name, " at ") {
					expressions[m.Type.Name] = fmt.Sprintf("((%s *)0)->%s", l.Name, m.Name)
				}
			}
		})
	}
	return expressions
}

// withAllErrors makes a job go on after errors.
func withAllErrors(job plan.Job) plan.Job {
	return job.Without("-ferror-limit", "-Wfatal-errors").With("-ferror-limit", "0")
}

// fillSizes gives the measured types their sizes, and the arrays and records around them theirs.
func fillSizes(whole *entity.Layout, measured map[string]uint64) {
	eachLayout(whole, func(l *entity.Layout) {
		switch {
		case l.Form == entity.Unknown && l.Bits == 0 && measured[l.Name] > 0:
			// Nearly all are enumerations. The rest, such as vectors, are also copied as plain bits.
			l.Form, l.Bits = entity.Integer, measured[l.Name]
		case l.Form == entity.Array && l.Bits == 0:
			l.Bits = l.Element.Bits
			for _, bound := range l.Bounds {
				l.Bits *= bound
			}
		case l != whole:
			for i := range l.Members {
				m := &l.Members[i]
				m.Bits = cmp.Or(m.Bits, m.Type.Bits)
				if m.Type.Form == entity.Record {
					m.Bits = m.Type.Bits
				}
				l.Bits = max(l.Bits, m.Offset+m.Bits)
			}
		}
	})
}

// unmeasured warns of each type whose size may differ, and that the host could not be asked for.
func (u *unit) unmeasured() (findings []finding.Finding) {
	if u.measured == nil {
		return nil
	}
	reported := map[string]bool{}
	for _, e := range u.sides[u.Host].Entities {
		for _, name := range unsizedTypes(e) {
			if !reported[name] {
				reported[name] = true
				findings = append(findings, finding.Finding{
					ID: finding.Unverified, Position: e.Source.Position, Name: e.Name,
					Message: fmt.Sprintf("%s %s holds a %s, whose size is not verified, because the type has no name at the end of the file", e.Kind, e.Source.Declared, name),
				})
			}
		}
	}
	return findings
}
