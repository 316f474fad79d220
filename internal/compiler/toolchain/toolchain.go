// Package toolchain describes the compiler in use: which one it is, and which of twincc's mechanisms work with it.
// For the releases that the tests cover that is known. Any other is tried on small samples first; see engine/probe.go.
package toolchain

import (
	"cmp"
	"slices"
)

// Identity describes a compiler, from the list of commands that it prints for a compile.
type Identity struct {
	// Name, such as "nvcc 13.3", is for messages.
	Name string
	// ClangRelease is clang's major version, or 0 for another compiler.
	ClangRelease int
	// Tested is set for a release that twincc's tests cover.
	Tested bool
	// Lacks lists the speed-ups that the release is known not to have.
	Lacks []Mechanism
	// HasCicc is set for nvcc, whose speed-up is SplitCicc. Clang's are the others.
	HasCicc bool
	// Programs are the tools that the plan runs. A probe's result holds until one of them changes.
	Programs []string
	// Command compiles a sample, once "-c", a source and an output are added. Of the user's
	// flags it has only those that choose the tools and one GPU.
	Command []string
	// FlagVariables name those through which the environment gives the compiler more flags. A probe does without them.
	FlagVariables []string
	// Language says which samples the command can compile.
	Language Language
}

// Mechanism is a part of twincc that depends on how a compiler works inside. Its value names it in messages.
type Mechanism string

// Without Steps the compiler builds each file by itself, and only the finished object is checked. Without Repairs a
// file is still checked, but is built as it is. Without one of the checks, faults of that kind can pass.
const (
	Steps          Mechanism = "compiling in steps"
	Repairs        Mechanism = "repairs"
	LayoutCheck    Mechanism = "the check of layouts"
	SizeCheck      Mechanism = "the check of variables' sizes"
	SignatureCheck Mechanism = "the check of signatures"
	MissingCheck   Mechanism = "the check for missing kernels"
)

// These only save time. Clang can leave unused methods out of the debug information that twincc reads, and twincc
// can cut that down to the line tables that the user asked for. nvcc's cicc can run as a front end and an optimizer.
const (
	BriefDebugInfo Mechanism = "brief debug information"
	DerivedLines   Mechanism = "line tables from one front end"
	SplitCicc      Mechanism = "cicc in two halves"
)

// IsSpeedUp reports whether a mechanism can be off with no effect on what is checked or built.
func (m Mechanism) IsSpeedUp() bool {
	return m == BriefDebugInfo || m == DerivedLines || m == SplitCicc
}

// Toolchain is a compiler, and what works with it. In the zero value everything does.
type Toolchain struct {
	Name string
	Off  []Failure
	// Untried is why the samples could not be compiled, even without twincc. All mechanisms then stay on.
	Untried string
	// OwnFlags are new to twincc, but the compiler passes them to its tools in every compile, and the samples came out right with them.
	OwnFlags []Flag
}

// Failure is a mechanism that is off, and what went wrong with it.
type Failure struct {
	Mechanism Mechanism
	Why       string
}

// Flag is a flag of a tool, with its value. If Text is empty, the tool itself is meant.
type Flag struct{ Tool, Text string }

// HostCompiler is the Tool of the flags that nvcc gives g++ or clang++.
const HostCompiler = "the host compiler"

// Known returns a toolchain as it is known without a probe.
func Known(id Identity) Toolchain {
	t := Toolchain{Name: id.Name}
	for _, m := range id.Lacks {
		t.Off = append(t.Off, Failure{m, "this release is not known to have it"})
	}
	return t
}

// Has reports whether a mechanism works.
func (t Toolchain) Has(m Mechanism) bool {
	return !slices.ContainsFunc(t.Off, func(f Failure) bool { return f.Mechanism == m })
}

// Gap says what goes unchecked or unrepaired with the toolchain, in words that can follow "because". It is empty if nothing does.
func (t Toolchain) Gap() string {
	if t.Untried != "" {
		return "twincc has not been tested with " + t.Name + ", and could not try it: " + t.Untried
	}
	var mechanisms, why string
	for _, f := range t.Off {
		if !f.Mechanism.IsSpeedUp() {
			mechanisms, why = mechanisms+", "+string(f.Mechanism), cmp.Or(why, f.Why)
		}
	}
	if mechanisms == "" {
		return ""
	}
	return t.Name + " failed twincc's test of " + mechanisms[len(", "):] + ": " + why
}

// Foreign returns those of a plan's unknown flags that the probe has not shown to be the compiler's own.
func (t Toolchain) Foreign(unknown []Flag) []Flag {
	return slices.DeleteFunc(slices.Clone(unknown), func(f Flag) bool { return slices.Contains(t.OwnFlags, f) })
}
