package program

import (
	"fmt"
	"slices"

	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
)

// Helper is a weak host function, or the static variable of one, that serves kernels or variables which only its own file has.
type Helper struct {
	Export
	// IsCache is set on a variable. The functions that use it ask the runtime about the kernels, or configure them.
	IsCache bool
	// Configures is set if it sets an attribute of a kernel.
	Configures, Launches bool
	Kernels              []*Kernel
	// Variables are those whose address it takes.
	Variables []*Variable
	// Handed lists the calls that give it a kernel as a pointer, which it passes to the runtime.
	Handed []Handover
}

// Handover is a call that passes a kernel to a Helper.
type Handover struct {
	// Kernel is the registered name, and Stub the exported symbol, if there is one.
	Kernel, Stub string
	// Caller has a Symbol if the calling function is weak and exported.
	Caller Export
}

// checkHelpers finds the helpers that two files define, if it matters whose kernel or variable they serve.
func checkHelpers(files []*File, inOrder bool, meet func(a, b *File) bool) []finding.Finding {
	// A kernel that is both configured and launched by shared helpers is the same file's each time.
	launchedByHelper := map[*Kernel]bool{}
	for _, f := range files {
		for _, h := range f.Helpers {
			for _, k := range h.Kernels {
				launchedByHelper[k] = launchedByHelper[k] || h.Launches && !h.IsCache
			}
		}
	}
	type cause struct {
		first *File
		why   string
	}
	var shared byCause[cause]
	var handovers byCause[[2]*File]
	for _, m := range sharedExports(files, inOrder, meet, func(f *File) []*Helper { return f.Helpers }) {
		h := m.pair[1]
		served, why := helperFault(m.pair[0], h, launchedByHelper)
		if served == "" {
			addHandover(&handovers, m)
			continue
		}
		shared.add(cause{m.files[0], why}, func() finding.Finding {
			subject, verb, advice := "function", "exported", "hide it "+hideAdvice
			if m.files[1].Kind == Object {
				verb, advice = "defined", "the linker keeps one of the two; make it static, or define it in one file"
			}
			if h.IsCache {
				subject, served = "variable", "what it holds about "+served
			}
			const message = "%s %s is also %s by %s, so both use %s of only one of them"
			return between(finding.SharedHelper, m.files[0], m.files[1], h.Symbol,
				fmt.Sprintf(message, subject, mangle.Readable(h.Symbol), verb, m.files[0].Name, served), why, advice)
		}, func() string { return fmt.Sprintf("likewise %s in %s", mangle.Readable(h.Symbol), m.files[1].Name) })
	}
	return append(shared.done(), handovers.done()...)
}

// addHandover adds a finding if a file hands one of its kernels to the other's copy of a helper. That copy asks its own runtime,
// which does not know the kernel.
func addHandover(findings *byCause[[2]*File], m sharedExport[*Helper]) {
	for _, replaced := range m.replaceable {
		at := slices.Index(m.pair[:], replaced)
		own, other := m.files[at], m.files[1-at]
		if len(replaced.Handed) == 0 || own.sharesRuntime(other) {
			continue
		}
		theirs := other.Symbols()
		lost := slices.IndexFunc(replaced.Handed, func(h Handover) bool {
			// Both runtimes know a stub that both files export. A caller that gives way too leaves the whole call to the other file.
			return (h.Stub == "" || !slices.Contains(theirs, h.Stub)) && (!h.Caller.Replaceable || !slices.Contains(theirs, h.Caller.Symbol))
		})
		if lost < 0 {
			continue
		}
		findings.add(m.files, func() finding.Finding {
			const message = "function %s is also exported by %s, whose runtime does not know kernel %s"
			return between(finding.SharedHelper, other, own, replaced.Symbol,
				fmt.Sprintf(message, mangle.Readable(replaced.Symbol), other.Name, mangle.Readable(replaced.Handed[lost].Kernel)),
				"the function is handed the kernel as a pointer, and each file has a runtime of its own", "hide it "+hideAdvice)
		}, func() string { return fmt.Sprintf("likewise %s in %s", mangle.Readable(replaced.Symbol), own.Name) })
		return
	}
}

// helperFault returns what the second helper would serve in place of the first, and why that matters.
func helperFault(first, second *Helper, launchedByHelper map[*Kernel]bool) (served, why string) {
	for _, v := range second.Variables {
		if v.Scope == PerFile && !v.ReadOnly && slices.ContainsFunc(first.Variables, func(twin *Variable) bool { return twin.Key == v.Key }) {
			return "variable " + mangle.Readable(v.Name), "each file has its own, and its kernels use that"
		}
	}
	theirs := map[string]*Kernel{}
	for _, k := range first.Kernels {
		theirs[k.key()] = k
	}
	matched := false
	for _, k := range second.Kernels {
		twin := theirs[k.key()]
		if twin == nil {
			continue
		}
		matched, why = true, twin.compare(k).text
		if why == "" && second.Configures && !launchedByHelper[k] {
			why = "it sets an attribute of the kernel, and the other file's copy is launched without"
		}
		if why != "" {
			return "kernel " + mangle.Readable(k.Name), why
		}
	}
	// A variable is also met by functions that have nothing else in common.
	if matched || second.IsCache || len(first.Kernels) == 0 || len(second.Kernels) == 0 {
		return "", ""
	}
	return "kernel " + mangle.Readable(second.Kernels[0].Name), "the other has " + mangle.Readable(first.Kernels[0].Name) + " in its place"
}

// HidesFaults reports whether the objects of a linked file can show a fault that it does not. They can if it
// had a device link, or if it has static kernels or variables of one name that a merged helper may have confused.
func (f *File) HidesFaults() bool {
	firsts := map[string]*Kernel{}
	for _, k := range f.Kernels {
		switch first := firsts[k.key()]; {
		case first == nil:
			firsts[k.key()] = k
		case (k.Stub == "" || k.Stub != first.Stub) && first.compare(k).text != "":
			return true
		}
	}
	return f.HidesInputs
}
