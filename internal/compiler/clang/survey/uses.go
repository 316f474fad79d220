package survey

import (
	"strings"

	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
)

type symbolFunction struct {
	name     string
	argument int
}

// SymbolUses lists the host's calls that give the runtime's symbol API what cannot be a registered variable.
func (p *Pass) SymbolUses() []entity.SymbolUse {
	api := symbolFunctions(p.Module)
	if len(api) == 0 {
		return nil
	}
	registered := map[*llvmir.Global]bool{}
	for _, g := range p.globals {
		registered[g] = true
	}
	var uses []entity.SymbolUse
	for _, function := range p.Module.Globals {
		for use := range function.Uses() {
			called, ok := api[use.Name]
			if !ok || len(use.Arguments()) <= called.argument {
				continue
			}
			if wrong, is := p.wrongSymbol(function, use.Arguments()[called.argument], registered); is {
				wrong.Function, wrong.Call = called.name, p.position(use.Location())
				uses = append(uses, wrong)
			}
		}
	}
	return uses
}

func (p *Pass) wrongSymbol(caller *llvmir.Global, symbol llvmir.Operand, registered map[*llvmir.Global]bool) (entity.SymbolUse, bool) {
	variable := symbol.Global()
	if variable == nil {
		// A function's static __device__ variable, which clang never registers, is reached through the function's result.
		if behind := caller.PointsTo(symbol); behind != nil && !registered[behind] && !behind.Has("private") {
			variable = behind
		}
	}
	if variable == nil || variable.IsFunction() {
		// The API takes a variable by reference, so "&variable" passes the address of a temporary.
		return entity.SymbolUse{Given: entity.GivenStack}, caller.IsOnStack(symbol)
	}
	use := entity.SymbolUse{Variable: mangle.Demangle(variable.Name), Definition: p.position(variable.Debug())}
	switch {
	case registered[variable]:
		use.Given = entity.GivenPart
		return use, symbol.IsInside()
	case variable.Has("private"):
		text, isString := variable.Bytes()
		return entity.SymbolUse{Given: entity.GivenString, Variable: strings.TrimSuffix(text, "\x00")}, isString
	}
	return use, variable.IsDefined() || variable.Has("available_externally")
}

// symbolFunctions finds the symbol API in a module, with the headers' template wrappers.
func symbolFunctions(module *llvmir.Module) map[string]symbolFunction {
	api := map[string]symbolFunction{}
	for _, g := range module.Globals {
		if !g.IsFunction() || !strings.Contains(g.Name, "Symbol") {
			continue
		}
		name := g.Name
		if node := g.Debug(); node != nil {
			name = identifier(node)
		}
		if argument, ok := agree.SymbolArgument(name); ok {
			api[g.Name] = symbolFunction{name, argument}
		}
	}
	return api
}

// untouchedShadows returns the registered variables that other files cannot name, and that only their registration refers to.
// A managed variable is never one, since the runtime allocates it by the host's size.
func untouchedShadows(module *llvmir.Module, registered []registration) map[string]bool {
	untouched, registrars := map[string]bool{}, map[*llvmir.Global]bool{}
	for _, r := range registered {
		registrars[r.holder] = true
		if r.class == entity.DeviceOnly && r.global.IsLocal() {
			untouched[r.key] = true
		}
	}
	for _, g := range module.Globals {
		if len(untouched) == 0 || registrars[g] || g.Name == "llvm.compiler.used" {
			continue
		}
		for name := range g.References() {
			delete(untouched, name)
		}
	}
	return untouched
}

// EachReference visits every place at which a function calls another, or takes the address of a global.
func (p *Pass) EachReference(visit func(from, to string, at entity.Position)) {
	for _, function := range p.Module.Globals {
		for use := range function.Uses() {
			visit(function.Name, use.Name, p.position(use.Location()))
		}
	}
}

// SymbolsOf returns the names by which the host's code can refer to an entity.
func (p *Pass) SymbolsOf(e *entity.Entity) []string {
	return []string{p.globals[e].Name, mangle.Plain(e.Source.Emitted)}
}

// UsesOf returns where the host's code launches a kernel or uses a variable.
func (p *Pass) UsesOf(e *entity.Entity) []entity.Position {
	if p.uses == nil {
		p.uses = map[string][]llvmir.Use{}
		for _, function := range p.Module.Globals {
			for use := range function.Uses() {
				// A stub mentions itself, or its handle.
				if !mangle.IsPartOfStub(function.Name) {
					p.uses[use.Name] = append(p.uses[use.Name], use)
				}
			}
		}
	}
	handle := mangle.Plain(e.Source.Emitted)
	uses := p.uses[p.globals[e].Name]
	if len(uses) == 0 {
		uses = p.uses[handle]
	}
	var positions []entity.Position
	for _, use := range uses {
		if at := p.position(use.Location()); at.Line > 0 {
			positions = append(positions, at)
		}
	}
	return positions
}
