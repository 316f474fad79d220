package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/model/mangle"
)

// Relocatable is device code that needs a device link.
type Relocatable struct {
	// Origin names the object or source file.
	Origin   string
	Language string
	Targets  []string
	// Names are those that the host registers for it.
	Names []string
	// Unlinked is set in a linked file that does not hold its device link. Awaits is the symbol which that would define.
	Unlinked bool
	Awaits   string
	// Sample is something that it holds, by which a user can recognize it.
	Sample string
}

// checkDeviceLinks finds relocatable device code in linked files, unless another of the files holds its device link.
func checkDeviceLinks(linked []*File) []finding.Finding {
	offered := map[string]bool{}
	for _, f := range linked {
		for _, link := range f.Links {
			offered[link.Symbol] = true
		}
	}
	var findings []finding.Finding
	for _, f := range linked {
		for _, code := range f.Relocatable {
			if !code.Unlinked || offered[code.Awaits] {
				continue
			}
			var notes []string
			if code.Sample != "" {
				notes = append(notes, "it holds "+code.Sample)
			}
			if code.Awaits != "" {
				notes = append(notes, code.Awaits+" is undefined")
			}
			message := fmt.Sprintf("relocatable %s code reached this %s with no device link", code.Language, f.Kind)
			findings = append(findings, between(finding.UnlinkedDeviceCode, f, f, code.Awaits, message, append(notes, code.advice())...))
		}
	}
	return findings
}

// checkSharedLinks finds an object that went into two device links. Its constructor reports to its device link through an exported
// function, and a device link registers its code only when all of its objects have reported. The loader sends both reports to one.
func checkSharedLinks(linked []*File, inLoadOrder bool, meet func(a, b *File) bool) []finding.Finding {
	var shared byCause[[2]*File]
	for _, m := range sharedExports(linked, inLoadOrder, meet, func(f *File) []Export { return f.Links }) {
		symbol := m.pair[1].Symbol
		id := strings.TrimPrefix(symbol, mangle.LinkedBinaryPrefix)
		shared.add(m.files, func() finding.Finding {
			const message = "the object with module id %s is also in the device link of %s, so one of the two never registers its kernels and variables"
			return between(finding.SharedDeviceLink, m.files[0], m.files[1], symbol, fmt.Sprintf(message, id, m.files[0].Name),
				"both export "+symbol+", and the loader binds them to the same one",
				"make one device link for both, or hide that symbol with a version script, or link with -Bsymbolic")
		}, func() string { return "so is " + id })
	}
	return shared.done()
}

func (code Relocatable) advice() string {
	switch {
	case code.Language == "CUDA" && code.Awaits != "":
		return "link with nvcc, or add the object that nvcc -dlink makes"
	case code.Language == "HIP" && code.Awaits != "":
		return "link with -fgpu-rdc --hip-link"
	case code.Language == "SYCL":
		return "link with -fsycl"
	}
	return "link with clang and the offload flags of the compile, or with --offload-link"
}

// BlameDeviceLinks returns the findings, with the true cause for each name that is
// missing only because the device link was made for another GPU than its object.
func BlameDeviceLinks(findings []finding.Finding, files []*File) []finding.Finding {
	isMissing := func(f finding.Finding) bool { return f.ID == finding.MissingKernel || f.ID == finding.MissingVariable }
	if !slices.ContainsFunc(findings, isMissing) {
		return findings
	}
	// Code in an object may have gone into any of the files. Code in a linked file went into that one.
	inputs := map[[2]string]Relocatable{}
	for _, file := range files {
		holder := ""
		if file.Kind != Object {
			holder = file.Name
		}
		for _, code := range file.Relocatable {
			for _, name := range code.Names {
				inputs[[2]string{holder, name}] = code
			}
		}
	}
	findings = slices.Clone(findings)
	for i, f := range findings {
		code, known := inputs[[2]string{"", f.Name}]
		if !known {
			code = inputs[[2]string{f.Position.File, f.Name}]
		}
		if isMissing(f) && len(code.Targets) > 0 {
			findings[i] = code.explain(f)
		}
	}
	return findings
}

func (code Relocatable) explain(f finding.Finding) finding.Finding {
	unserved := slices.DeleteFunc(slices.Clone(f.Targets), func(target string) bool { return gpu.Links(target, code.Targets...) })
	if len(unserved) == 0 {
		return f
	}
	f.Cause, f.Notes = "device link", []finding.Note{
		{Message: fmt.Sprintf("the device link was made for %s, but %s was compiled for %s only",
			strings.Join(unserved, ", "), code.Origin, strings.Join(code.Targets, ", "))},
		{Message: "give the link the same GPUs as the compiles, with -arch, -gencode or --offload-arch"},
	}
	// The kernel is also missing on a target for which the device link did have the object's code.
	f.Facts.AddIf(finding.DroppedByDeviceLink, f.ID == finding.MissingKernel && len(unserved) < len(f.Targets))
	return f
}

func checkUnitIDs(objects []*File) []finding.Finding {
	var findings []finding.Finding
	owners := map[string]*File{}
	for _, f := range objects {
		for _, id := range f.UnitIDs {
			if first := owners[id]; first == nil {
				owners[id] = f
			} else if !isCopy(first, f) {
				findings = append(findings, between(finding.DuplicateUnitID, first, f, id,
					fmt.Sprintf("unit id %q is also that of %s", id, first.Name),
					"the id keeps the static kernels and variables of two files apart, so these cannot be linked together",
					"give each compile its own id: -cuid= for clang, or another path to the source for nvcc"))
			}
		}
	}
	return findings
}
