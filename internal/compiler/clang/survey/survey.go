// Package survey reads one pass's IR into the entity model, and turns the
// repairs made to the model into edits of that IR.
package survey

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
)

// Locate turns the directory and file name in debug information into a path that can be opened.
type Locate func(directory, file string) string

// Pass is one side's IR and the entities in it.
type Pass struct {
	Side   *entity.Side
	Module *llvmir.Module
	// Partial is set when the debug information leaves out a type that an identity or layout needs.
	Partial bool

	locate  Locate
	files   map[*llvmir.Node]string
	names   map[*llvmir.Node]string
	layouts map[*llvmir.Node]*entity.Layout
	globals map[*entity.Entity]*llvmir.Global
	// enumerations is filled as they are met.
	enumerations map[*llvmir.Node]*entity.Enumeration
	// usedClasses holds the identifiers of the IR's own types. It is filled when a pointer is first followed.
	usedClasses map[string]bool
	// uses is filled when a finding first needs it.
	uses map[string][]llvmir.Use
}

// Read finds the entities in a module. The target is empty for the host.
func Read(module *llvmir.Module, target string, locate Locate) *Pass {
	p := &Pass{
		Side: &entity.Side{Target: target}, Module: module, locate: locate,
		files:   map[*llvmir.Node]string{},
		names:   map[*llvmir.Node]string{},
		layouts: map[*llvmir.Node]*entity.Layout{},
		globals: map[*entity.Entity]*llvmir.Global{},

		enumerations: map[*llvmir.Node]*entity.Enumeration{},
	}
	if target == "" {
		p.addRegistered(module, func(r registration) *llvmir.Global { return r.global })
	} else {
		p.readDevice()
	}
	return p
}

// addRegistered adds a host module's registrations, each with the global that describes it.
func (p *Pass) addRegistered(module *llvmir.Module, described func(registration) *llvmir.Global) {
	registered := slices.DeleteFunc(registrations(module), func(r registration) bool { return mangle.IsProfileData(r.name) })
	untouched := untouchedShadows(module, registered)
	for _, r := range registered {
		g := described(r)
		e := p.add(r.kind, r.name, g)
		e.Registered, e.Class, e.Size, e.Source.Untouched = true, r.class, r.size, untouched[r.key]
		p.describe(e, g.Debug())
	}
}

func trimManaged(name string) string { return strings.TrimSuffix(name, mangle.ManagedSuffix) }

func (p *Pass) readDevice() {
	kept := p.Module.Kept()
	for _, g := range p.Module.Globals {
		switch {
		case strings.HasPrefix(g.Name, "llvm.") || g.Has("private") || p.isManagedData(g):
		case !g.IsDefined():
			p.add(entity.Reference, g.Name, g)
		case !g.IsFunction():
			p.addVariable(g, kept)
		case g.Has("ptx_kernel", "amdgpu_kernel", "spir_kernel") || p.Module.IsAnnotatedKernel(g):
			p.describe(p.add(entity.Kernel, g.Name, g), g.Debug())
		default:
			p.add(entity.Function, g.Name, g)
		}
	}
}

func (p *Pass) isManagedData(g *llvmir.Global) bool {
	pointer, ok := strings.CutSuffix(g.Name, mangle.ManagedSuffix)
	return ok && p.Module.Global(pointer) != nil
}

func (p *Pass) addVariable(g *llvmir.Global, kept map[string]bool) {
	e := p.add(entity.Variable, g.Name, g)
	e.Class = entity.DeviceOnly
	if data := p.Module.Global(g.Name + mangle.ManagedSuffix); data != nil {
		e.Class, g = entity.Managed, data
	}
	e.Source.Exposed = !g.IsLocal() && (kept[g.Name] || !g.IsDiscardable())
	p.describe(e, g.Debug())
	if layout := e.Source.Layout; layout != nil {
		e.Size = layout.Members[0].Bits / byteBits
	}
	if IsFlexible(e) {
		e.Size = max(e.Size, g.Size())
	}
}

func (p *Pass) add(kind entity.Kind, name string, g *llvmir.Global) *entity.Entity {
	e := &entity.Entity{Kind: kind, Name: name, Source: &entity.Source{Emitted: name, Local: g.IsLocal()}}
	p.Side.Entities = append(p.Side.Entities, e)
	p.globals[e] = g
	return e
}

// describe fills in what debug information says about a kernel or variable. The node may be nil.
func (p *Pass) describe(e *entity.Entity, node *llvmir.Node) {
	s := e.Source
	s.Identity.Shape, s.Identity.Order, s.Identity.Counted = mangle.Shape(e.Name)
	if node == nil {
		s.Declared = mangle.Demangle(e.Name)
		return
	}
	s.Position = p.position(node)
	s.Identifier = identifier(node)
	s.Declared = p.declaredName(node)
	types := []*llvmir.Node{node.Ref("type")}
	if e.Kind == entity.Kernel {
		types = parameterTypes(node)
		s.Signature = p.spellList(types)
	}
	s.Layout = &entity.Layout{Form: entity.Record}
	for _, t := range types {
		layout := p.layout(t)
		s.Layout.Members = append(s.Layout.Members, entity.Member{Type: layout, Bits: layout.Bits, Position: s.Position})
	}
	if s.Identity.Counted {
		p.locateTypes(&s.Identity, node)
	} else if mangle.MayHoldEnumerator(e.Name) {
		s.Identity.Constants = p.walkDeclaration(node).constants
	}
	if mangle.HoldsLocalAddress(e.Name) {
		s.Identity.Hidden = append(s.Identity.Hidden, entity.Place{Static: true})
	}
}

func parameterTypes(subprogram *llvmir.Node) []*llvmir.Node {
	if types := subprogram.Ref("type").List("types"); len(types) > 0 {
		return types[1:]
	}
	return nil
}

// writtenParameters leaves out a method's object pointer.
func writtenParameters(subprogram *llvmir.Node) []*llvmir.Node {
	types := parameterTypes(subprogram)
	if len(types) > 0 && types[0].HasFlag("DIFlagObjectPointer") {
		return types[1:]
	}
	return types
}

func (p *Pass) position(node *llvmir.Node) entity.Position {
	file := node.Ref("file")
	if node.Kind() == "DILocation" {
		file = node.Ref("scope").Ref("file")
	}
	if file == nil {
		return entity.Position{}
	}
	if _, known := p.files[file]; !known {
		p.files[file] = p.locate(file.Text("directory"), file.Text("filename"))
	}
	return entity.Position{File: p.files[file], Line: node.Int("line"), Column: node.Int("column")}
}

// PositionOf returns where a function or variable is defined.
func (p *Pass) PositionOf(name string) entity.Position {
	if g := p.Module.Global(name); g != nil {
		return p.position(g.Debug())
	}
	return entity.Position{}
}

// DefinedAt returns where a function is defined.
func (p *Pass) DefinedAt(g *llvmir.Global) entity.Position { return p.position(g.Debug()) }
