package crossfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/bitcode"
	"github.com/twincc/twincc/internal/format/codegraph"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/gpu"
	"github.com/twincc/twincc/internal/model/mangle"
	"github.com/twincc/twincc/internal/model/program"
)

// module gathers what the images of one fat binary show.
type module struct {
	code *gpufile.FatBinary
	// hasOthers is set if there is another fat binary, which may define the same variables.
	hasOthers bool
	// isExported is set if another linked file can reach one of its kernels.
	isExported bool
	// deviceLinked lists the kernels that several inputs of a device link defined.
	deviceLinked []string

	mutex     sync.Mutex
	kernels   map[string]*program.Kernel
	variables map[string]*program.Variable
	// private lists the static variables of static kernels. Each file has its own copy, though their names look like those of
	// shared ones.
	private map[string]bool
	// copied lists the ordinary variables of which another file may have a copy.
	copied map[string]bool
}

// kernel returns the description of a kernel. The first call adds it to those that look examines.
func (m *module) kernel(name string) *program.Kernel {
	if m.kernels == nil {
		m.kernels = map[string]*program.Kernel{}
	}
	if m.kernels[name] == nil {
		m.kernels[name] = &program.Kernel{Name: name, Relocatable: m.isRelocatable()}
	}
	return m.kernels[name]
}

func (m *module) isRelocatable() bool { return m.code.Role == gpufile.Unlinked }

// look examines one image. It may be called concurrently, and takes a lock: different fat binaries are already read in parallel.
func (m *module) look(image *device.Image, data []byte) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var named []string
	hasStatics := false
	// Machine code shows the same variables as PTX, and is far quicker to read.
	isCubin := func(part format.Part) bool { return part.Kind == format.Cubin }
	seeksVariables := m.hasOthers && !m.isRelocatable() && (image.Kind != format.PTX || !slices.ContainsFunc(m.code.Parts, isCubin))
	for i := range image.Symbols {
		switch s := &image.Symbols[i]; {
		case s.Kind != entity.Variable || codegraph.IsGenerated(s.Name):
		case seeksVariables && m.copied[s.Name]:
			named, hasStatics = append(named, s.Name), hasStatics || isFileLocal(s.Name)
		case isFileLocal(s.Name):
			hasStatics = true
		case seeksVariables && mayBeDefinedInHeader(s.Name, s.Linkage):
			named = append(named, s.Name)
		}
	}
	for _, name := range m.deviceLinked {
		if hasStatics {
			m.kernel(name)
		}
	}
	if len(m.kernels)+len(named) == 0 {
		return
	}
	if image.Kind == format.Bitcode {
		m.lookAtBitcode(image.Target, data)
		return
	}
	// Building the graph means parsing the image again. Often only CUB's empty kernel is asked for, which needs none.
	graph := sync.OnceValue(func() *codegraph.Walker { return image.Walker(data) })
	hasShared := false
	for _, name := range named {
		walker := graph()
		if walker == nil {
			break
		}
		if isInStaticKernel(name, walker) {
			m.private[name] = true
		}
		if n := walker.Find(name); n != nil && m.mayBeShared(n) && (!n.Constant || n.Size > 1) {
			m.variable(n).MayBeCopy = m.copied[name]
			hasShared = true
		}
	}
	for i := range image.Symbols {
		if s := &image.Symbols[i]; s.Kind == entity.Kernel && (hasShared || m.kernels[s.Name] != nil) {
			m.describe(s, image.Target, graph)
		}
	}
}

func (m *module) describe(s *format.Symbol, target string, graph func() *codegraph.Walker) {
	var reach codegraph.Reach
	if s.Body == format.Empty {
		// All empty kernels are alike.
		reach.Digest = format.Digest([]byte(format.Empty))
	} else if walker := graph(); walker != nil {
		reach, _ = walker.Reach(s.Name)
	}
	if m.kernels[s.Name] == nil && !slices.ContainsFunc(reach.Variables, m.mayBeShared) && !slices.ContainsFunc(reach.OneOf, m.mayBeShared) {
		return
	}
	k := m.kernel(s.Name)
	// In relocatable PTX nothing tells a function that other files share from one that each has for itself.
	if m.isRelocatable() && gpu.IsPTX(target) {
		reach.Digest = 0
	}
	k.Bodies = append(k.Bodies, program.Body{Target: target, Params: s.Params, Code: reach.Digest, Layout: reach.Layout, Size: s.CodeSize})
	k.Variables, k.OneOf = m.addVariables(k.Variables, reach.Variables), m.addVariables(k.OneOf, reach.OneOf)
	for _, n := range reach.OneOf {
		if v := m.variables[n.Name]; v != nil {
			v.Content = max(v.Content, n.Content)
		}
	}
}

// mayBeShared reports whether the source may mean a variable to be the same as another file's.
func (m *module) mayBeShared(n *codegraph.Node) bool {
	return m.scope(n) == program.OneInSource || m.copied[n.Name]
}

// lookAtBitcode is for HIP's relocatable code. What its kernels reach shows only once it is linked.
func (m *module) lookAtBitcode(target string, data []byte) {
	code, err := bitcode.Parse(data)
	if err != nil {
		return
	}
	for name, k := range m.kernels {
		if f, ok := code.Functions[name]; ok {
			k.Bodies = append(k.Bodies, program.Body{Target: target, Code: f.Digest, Size: uint64(len(data))})
		}
	}
}

func (m *module) addVariables(list []*program.Variable, nodes []*codegraph.Node) []*program.Variable {
	if len(nodes) == 0 {
		return list
	}
	for _, n := range nodes {
		if !codegraph.IsGenerated(n.Name) {
			list = append(list, m.variable(n))
		}
	}
	slices.SortFunc(list, func(a, b *program.Variable) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(list)
}

func (m *module) variable(n *codegraph.Node) *program.Variable {
	if m.variables == nil {
		m.variables = map[string]*program.Variable{}
	}
	v := m.variables[n.Name]
	if v == nil {
		key, _ := mangle.Stable(n.Name)
		v = &program.Variable{Name: n.Name, Key: key, Constant: true}
		m.variables[n.Name] = v
	}
	// Images come in any order, and need not agree.
	v.Scope, v.Size = max(v.Scope, m.scope(n)), max(v.Size, n.Size)
	v.Constant, v.Initialized = v.Constant && n.Constant, v.Initialized || n.Initialized
	return v
}

func isFileLocal(name string) bool {
	return mangle.IsInternal(name) || mangle.UnitIDOf(name) != "" || strings.Contains(name, "_INTERNAL_")
}

// isInStaticKernel is for nvcc, which names the static variable of a static kernel as it does that of an inline function.
func isInStaticKernel(name string, walker *codegraph.Walker) bool {
	// The name is "_ZZ", the kernel's without "_Z", "E", and the variable's own.
	rest, isInFunction := strings.CutPrefix(name, "_ZZ")
	if end := strings.LastIndexByte(rest, 'E'); isInFunction && end > 0 {
		kernel := walker.Find("_Z" + rest[:end])
		return kernel != nil && kernel.IsKernel && kernel.Linkage == format.Local
	}
	return false
}

// mayBeDefinedInHeader reports whether a variable is inline, an instance of a template, or a function's static variable.
// It goes by the name too, since nvcc makes every variable local in code that is not relocatable.
func mayBeDefinedInHeader(name string, linkage format.Linkage) bool {
	return linkage == format.Weak || strings.HasPrefix(name, "_ZZ") || strings.HasSuffix(name, "E") && mangle.IsTemplate(name)
}

// scope says how many copies of a variable the source means there to be.
func (m *module) scope(n *codegraph.Node) program.Scope {
	switch {
	case isFileLocal(n.Name) || strings.HasPrefix(n.Name, "_ZZL") || codegraph.IsGenerated(n.Name) || m.private[n.Name]:
		return program.PerFile
	case m.isRelocatable():
		return program.OneInProgram
	case mayBeDefinedInHeader(n.Name, n.Linkage):
		return program.OneInSource
	}
	return program.PerFile
}

// finish adds the module's kernels and variables to the file's description, and returns the host shadows of those variables. If
// the file has helpers, it adds every registered variable, since a helper may use any.
func (m *module) finish(file *program.File, origins *origins, hasHelpers bool) (shadows []shadow) {
	for _, registered := range m.code.Registrations {
		if hasHelpers && registered.Kind == entity.Variable && m.variables[registered.Name] == nil {
			m.variable(&codegraph.Node{Name: registered.Name, Size: registered.Size})
		}
	}
	if len(m.kernels)+len(m.variables) == 0 {
		return nil
	}
	origin := origins.of(m.code)
	for _, name := range slices.Sorted(maps.Keys(m.kernels)) {
		k := m.kernels[name]
		k.Origin = origin
		slices.SortFunc(k.Bodies, func(a, b program.Body) int {
			return cmp.Or(gpu.Compare(a.Target, b.Target), cmp.Compare(a.Code, b.Code))
		})
		file.Kernels = append(file.Kernels, k)
	}
	for _, name := range slices.Sorted(maps.Keys(m.variables)) {
		m.variables[name].Origin = origin
		file.Variables = append(file.Variables, m.variables[name])
	}
	for _, registered := range m.code.Registrations {
		if v := m.variables[registered.Name]; v != nil && registered.Kind == entity.Variable {
			shadows = append(shadows, shadow{v, registered})
		}
	}
	return append(shadows, m.addLostCopies(file, origins)...)
}

// addLostCopies describes the copies of a kernel that a device link has dropped, and that the file no longer holds. If the copy
// that was kept uses a static variable, each dropped copy used the one of its own source file.
func (m *module) addLostCopies(file *program.File, origins *origins) (shadows []shadow) {
	if len(m.deviceLinked) == 0 {
		return nil
	}
	twins := map[string][]shadow{}
	for _, registered := range m.code.Registrations {
		if registered.Kind == entity.Variable && isFileLocal(registered.Name) {
			key, _ := mangle.Stable(registered.Name)
			twins[key] = append(twins[key], shadow{Registration: registered})
		}
	}
	slices.Sort(m.deviceLinked)
	for _, name := range slices.Compact(m.deviceLinked) {
		kept := m.kernels[name]
		if kept == nil {
			continue
		}
		lost := &program.Kernel{Name: name, Origin: "another file", Stub: cmp.Or(kept.Stub, name), Bodies: kept.Bodies}
		for _, v := range slices.Concat(kept.Variables, kept.OneOf) {
			if !isFileLocal(v.Name) {
				continue
			}
			twin := *v
			lost.Variables = append(lost.Variables, &twin)
			for _, s := range twins[v.Key] {
				if s.Name == v.Name {
					kept.Origin = origins.at(s.Host, kept.Origin)
				} else {
					lost.Origin, s.variable = origins.at(s.Host, lost.Origin), &twin
					shadows = append(shadows, s)
				}
			}
		}
		kept.Stub, file.Kernels = lost.Stub, append(file.Kernels, lost)
	}
	return shadows
}
