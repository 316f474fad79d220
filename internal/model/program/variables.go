package program

import (
	"fmt"
	"slices"

	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
)

// Variable is one source file's copy of a device variable.
type Variable struct {
	// Key is the name without any unit id.
	Name, Key string
	// Origin names the object or source file that the copy came from.
	Origin string
	Scope  Scope
	Size   uint64
	// ReadOnly is set if it is declared const, and Constant if only the host can write it.
	ReadOnly, Constant bool
	// Initialized is set if it does not start as zeros.
	Initialized bool
	// Content is a hash of the initial value, if a kernel may index the variable. Otherwise it is 0.
	Content uint64
	// HostUses is set if host code takes its address, and HelperUses if a Helper does. Registering it does not count.
	HostUses, HelperUses bool
	// MayBeCopy is set if the file describes the variable because another may have one of its name. It then describes all the
	// kernels that use it.
	MayBeCopy bool
}

// Scope says how many of a variable there are.
type Scope uint8

// The scopes.
const (
	// PerFile variables are separate for each file, and meant to be.
	PerFile Scope = iota
	// OneInSource variables are inline, or templates. They are separate for each file all the same.
	OneInSource
	// OneInProgram variables are joined by a device link.
	OneInProgram
)

// largestScalar tells a counter or a seed from a table of numbers, which headers often leave without const.
const largestScalar = 16

// holdsState reports whether two copies that start alike can come to differ.
// GPU code is not searched for stores, so for what only it can write this goes by the initial value.
func (v *Variable) holdsState() bool {
	switch {
	case v.ReadOnly:
		return false
	case v.HostUses || v.HelperUses:
		return true
	case v.Constant:
		return false
	case v.Initialized:
		return v.Size <= largestScalar
	}
	// An object of an empty class, such as thrust::seq, has one byte.
	return v.Size > 1
}

// checkVariables finds the variables that the source takes for one, and of which a program uses several copies.
func checkVariables(files []*File, meet func(a, b *File) bool) []finding.Finding {
	type copied struct {
		*Variable
		file *File
	}
	var splits byCause[string]
	reached, firsts := reachedVariables(files), map[string]copied{}
	for _, f := range files {
		for _, v := range f.Variables {
			if v.Scope != OneInSource || !v.HostUses && !reached[v] {
				continue
			}
			first, met := firsts[v.Key]
			if !met {
				firsts[v.Key] = copied{v, f}
			}
			if !met || !first.holdsState() && !v.holdsState() || !meet(first.file, f) {
				continue
			}
			origins, advice := [2]string{first.Origin, v.Origin}, "use it from one file, or compile with -fgpu-rdc (for nvcc, -rdc=true)"
			if f.Kind != Object && first.file != f {
				origins, advice = [2]string{first.file.Name, f.Name}, "use it from one library"
			}
			splits.add(v.Key, func() finding.Finding {
				return between(finding.SplitVariable, first.file, f, v.Name,
					fmt.Sprintf("variable %s is defined once in the source, but %s and %s each use a copy of their own", mangle.Readable(v.Name), origins[0], origins[1]),
					"what one of them writes, the other does not see", advice+"; if each is meant to have its own, declare it static")
			}, func() string { return "so does " + origins[1] })
		}
	}
	return splits.done()
}

// checkUnusedCopies finds an ordinary variable that a header has defined in two files, where the host uses one copy and a kernel
// the other. nvcc links such files, and its binaries do not tell a static variable from an external one. Two unrelated variables may
// share a name, so this needs a copy that makes no sense alone.
func checkUnusedCopies(files []*File, meet func(a, b *File) bool) []finding.Finding {
	type key struct {
		name string
		size uint64
	}
	type copied struct {
		*Variable
		file *File
	}
	onHost := map[key][]copied{}
	var onGPU []copied
	// surely holds the variables that some kernel uses, and possibly those of which it uses one among several.
	reached, surely, possibly := reachedVariables(files), map[*Variable]bool{}, map[*Variable]bool{}
	for _, f := range files {
		for _, k := range f.Kernels {
			for _, v := range k.Variables {
				surely[v] = true
			}
			for _, v := range k.OneOf {
				possibly[v] = true
			}
		}
		for _, v := range f.Variables {
			switch {
			case !v.MayBeCopy || v.Scope != PerFile || v.ReadOnly || v.HelperUses:
			case v.HostUses:
				onHost[key{v.Key, v.Size}] = append(onHost[key{v.Key, v.Size}], copied{v, f})
			case reached[v] && (!v.Initialized || v.Size <= largestScalar):
				onGPU = append(onGPU, copied{v, f})
			}
		}
	}
	var splits byCause[string]
	for _, v := range onGPU {
		// Only the host can write constant memory.
		staysZero := v.Constant && !v.Initialized && surely[v.Variable]
		others := onHost[key{v.Key, v.Size}]
		at := slices.IndexFunc(others, func(other copied) bool {
			return meet(other.file, v.file) && (staysZero || !surely[other.Variable] && !possibly[other.Variable])
		})
		if at < 0 {
			continue
		}
		origins := [2]string{others[at].Origin, v.Origin}
		if v.file.Kind != Object && others[at].file != v.file {
			origins = [2]string{others[at].file.Name, v.file.Name}
		}
		splits.add(v.Key, func() finding.Finding {
			const message = "variable %s has a copy in each file: the host uses that of %s, and kernels use that of %s"
			return between(finding.SplitVariable, others[at].file, v.file, v.Name, fmt.Sprintf(message, mangle.Readable(v.Name), origins[0], origins[1]),
				"what one of them writes, the other does not see",
				"use it from one file, or define it in one, declare it extern in the header, and compile with -fgpu-rdc (for nvcc, -rdc=true)")
		}, func() string { return "kernels use that of " + origins[1] + " too" })
	}
	return splits.done()
}

// reachedVariables returns the variables that running code uses. It skips the copies of a kernel or helper that the linker or loader discards.
func reachedVariables(files []*File) map[*Variable]bool {
	reached := map[*Variable]bool{}
	stubs, exported, superseded := map[string]bool{}, map[string]bool{}, supersededKernels(files)
	for _, f := range files {
		if f.Kind != Object {
			clear(stubs)
		}
		helped := map[*Kernel]bool{}
		for _, h := range f.Helpers {
			loses := h.Replaceable && exported[h.Symbol] && !h.IsCache
			exported[h.Symbol] = true
			for _, v := range h.Variables {
				reached[v] = reached[v] || !loses
			}
			for _, k := range h.Kernels {
				helped[k] = helped[k] || !loses
			}
		}
		for _, k := range f.Kernels {
			loses := k.Stub != "" && stubs[k.Stub] || superseded[k] || k.Idle && !helped[k]
			stubs[k.Stub] = true
			if loses {
				continue
			}
			for _, v := range k.Variables {
				reached[v] = true
			}
			for _, v := range k.OneOf {
				reached[v] = true
			}
		}
	}
	return reached
}

// supersededKernels returns the copies that lose when loaded files register one stub with one runtime.
// The first registration counts, and that is the last file's, since a library starts before those that need it.
func supersededKernels(files []*File) map[*Kernel]bool {
	superseded, latest, exported := map[*Kernel]bool{}, map[string]*Kernel{}, map[string]bool{}
	for _, f := range files {
		for _, k := range f.Kernels {
			if k.Symbol != "" && f.Runtime != "" && (k.Replaceable || !exported[k.Symbol]) {
				superseded[latest[k.Symbol]], latest[k.Symbol] = true, k
			}
			exported[k.Symbol] = true
		}
	}
	return superseded
}
