package survey

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/footer"
	"github.com/twincc/twincc/internal/llvmir"
)

// Requests lists, best first, the ways in which source code could make a device pass emit a host entity.
func (p *Pass) Requests(e *entity.Entity) []footer.Request {
	node := p.globals[e].Debug()
	if node == nil {
		return nil
	}
	var requests []footer.Request
	// Instantiating the function around a closure gives the closure and its launch.
	w := typeWalk{pass: p, seen: map[*llvmir.Node]bool{}}
	w.declaration(node)
	for _, local := range w.local {
		if functions := enclosingFunctions(local); len(functions) > 0 {
			if outer := functions[len(functions)-1]; strings.Contains(p.declaredName(outer), "<") {
				requests = append(requests, p.functionRequests(outer)...)
			}
		}
	}
	if e.Kind == entity.Variable {
		request := p.request(node)
		request.Variable, request.Member = true, node.Ref("declaration") != nil
		return append(requests, request)
	}
	// The device lacks a kernel that is no template only if it never saw the definition.
	if strings.Contains(e.Source.Declared, "<") {
		requests = append(requests, p.functionRequests(node)...)
	}
	return requests
}

// functionRequests names a function alone, and then with its type in case it is overloaded.
func (p *Pass) functionRequests(node *llvmir.Node) []footer.Request {
	alone := p.request(node)
	types := node.Ref("type").List("types")
	if len(types) == 0 {
		return []footer.Request{alone}
	}
	pointer, qualifier := "*", ""
	if len(writtenParameters(node)) < len(types)-1 {
		pointer = p.qualifier(node.Ref("scope")) + "*"
		if tag(types[1].Ref("baseType")) == "const_type" {
			qualifier = " const"
		}
	}
	typed := alone
	typed.Type = p.spellInner(types[0]) + " (" + pointer + ")" + p.spellList(writtenParameters(node)) + qualifier
	typed.Type = strings.ReplaceAll(typed.Type, anonymousNamespace, "")
	typed.Locals = p.localsIn(typed.Name+typed.Type, node)
	return []footer.Request{alone, typed}
}

func (p *Pass) request(node *llvmir.Node) footer.Request {
	name := strings.ReplaceAll(p.declaredName(node), anonymousNamespace, "")
	return footer.Request{Name: name, Locals: p.localsIn(name, node)}
}

// localsIn finds the types in a spelled name that cannot be written at namespace scope.
func (p *Pass) localsIn(text string, node *llvmir.Node) []footer.Local {
	w := typeWalk{pass: p, seen: map[*llvmir.Node]bool{}}
	w.declaration(node)
	var locals []footer.Local
	for _, local := range w.local {
		place := p.place(local)
		for _, found := range printedPlace().FindAllStringSubmatch(text, -1) {
			if found[3] == strconv.Itoa(place.Line) && filepath.Base(found[2]) == filepath.Base(place.File) {
				at := place
				at.Column, _ = strconv.Atoi(found[4])
				locals = append(locals, footer.Local{Spelling: found[0], Place: at})
			}
		}
		if spelling := p.spell(local); strings.Contains(text, spelling) {
			locals = append(locals, footer.Local{Spelling: spelling, Place: place})
		}
	}
	return locals
}
