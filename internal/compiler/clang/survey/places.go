package survey

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
)

// printedPlace matches how clang prints a type that has no name: "(lambda at f.cu:8:19)".
var printedPlace = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\((lambda|unnamed|anonymous)[a-z ]* at (.*?):(\d+):(\d+)\)`)
})

// locateTypes finds the closures, local classes and unnamed types that an entity's name depends on.
//
// Given
//
//	template <class B> void for_all(B body) { apply<<<1, 1>>>([=] __device__ { body(); }); }
//
// every instance of apply has the same closure position. The caller's lambda
// tells them apart. The host reaches it through the closure's scope, but a
// device pass gives no scope to a type inside a host function, so there it is
// found only among the captures. A type that only scopes lead to is called hidden.
func (p *Pass) locateTypes(id *entity.Identity, node *llvmir.Node) {
	for _, found := range printedPlace().FindAllStringSubmatch(p.printedName(node), -1) {
		id.Columns += found[3] + ":" + found[4] + " "
	}
	w, visible := p.walkIdentity(node)
	var printed [][]string
	for _, name := range w.names {
		printed = append(printed, printedPlace().FindAllStringSubmatch(name, -1)...)
	}
	for i, local := range w.local {
		place := p.place(local)
		place.PrintedColumn = printedColumn(place, printed)
		if i < visible {
			id.Places = append(id.Places, place)
		} else {
			id.Hidden = append(id.Hidden, place)
		}
	}
	id.Constants = w.constants
}

// printedName is the name that clang prints for a declaration. That of a variable has no template arguments.
func (p *Pass) printedName(node *llvmir.Node) string {
	if node.Kind() == "DIGlobalVariable" {
		return node.Text("name")
	}
	return p.name(node)
}

// walkIdentity finds an entity's local types, and counts the visible ones, which come first.
func (p *Pass) walkIdentity(node *llvmir.Node) (w *typeWalk, visible int) {
	w = p.walkDeclaration(node)
	if len(node.List("templateParams")) == 0 {
		w.walk(node.Ref("type"))
	}
	visible = len(w.local)
	if p.Side.Target == "" {
		for i := 0; i < len(w.local); i++ { //nolint:intrange // The list grows while it is read.
			for _, function := range enclosingFunctions(w.local[i]) {
				w.arguments(function)
				if class := function.Ref("scope"); !isLocalType(class) {
					w.walk(class)
				}
			}
		}
	}
	// The host does not describe a device function.
	for i := 0; i < len(w.functions); i++ { //nolint:intrange // The list grows while it is read.
		w.declaration(w.functions[i])
	}
	return w, visible
}

// printedColumn returns the one column that clang prints for a type on a place's line, or 0.
func printedColumn(place entity.Place, printed [][]string) int {
	column := 0
	for _, found := range printed {
		if !isPrintedFor(found, place) {
			continue
		}
		own, _ := strconv.Atoi(found[4])
		if column != 0 && column != own {
			return 0
		}
		column = own
	}
	return column
}

func isPrintedFor(found []string, place entity.Place) bool {
	return found[3] == strconv.Itoa(place.Line) && filepath.Base(found[2]) == filepath.Base(place.File)
}

// LocateCaptures adds to an identity the closures and local types among the parameters of an outlined function.
func (p *Pass) LocateCaptures(id *entity.Identity, function string) {
	if g := p.Module.Global(function); g != nil && g.Debug() != nil {
		p.locateTypes(id, g.Debug())
	}
}

func (p *Pass) place(node *llvmir.Node) entity.Place {
	place := entity.Place{Position: p.position(node), Name: node.Text("name"), Closure: isClosure(node)}
	for scope := node.Ref("scope"); scope != nil; scope = scope.Ref("scope") {
		for _, parameter := range scope.List("templateParams") {
			place.InTemplate = true
			place.InPack = place.InPack || tag(parameter) == "GNU_template_parameter_pack"
		}
	}
	return place
}

// enclosingFunctions lists the functions around a type, innermost first.
func enclosingFunctions(node *llvmir.Node) []*llvmir.Node {
	var functions []*llvmir.Node
	for scope := node.Ref("scope"); scope != nil; scope = scope.Ref("scope") {
		if scope.Kind() == "DISubprogram" {
			functions = append(functions, scope)
		}
	}
	return functions
}

// isLocalType reports whether a type is named by counting or lies in a function.
// It must give one answer whether or not the type has been given its scope.
func isLocalType(node *llvmir.Node) bool {
	if !isRecord(node) && tag(node) != "enumeration_type" {
		return false
	}
	name, mangled, scope := node.Text("name"), node.Text("identifier"), node.Ref("scope")
	switch {
	case name == "":
		// A typedef can give an unnamed struct a name for linkage.
		return mangled == "" || mangle.IsLocalTypeName(mangled) || mangle.MayHoldUnnamedType(mangled)
	case scope != nil:
		return scope.Kind() == "DISubprogram" || strings.HasPrefix(scope.Kind(), "DILexicalBlock")
	default:
		return mangle.IsLocalTypeName(mangled) || mangled == "" && !strings.Contains(name, "<") && node.Ref("templateParams") == nil
	}
}

type typeWalk struct {
	pass  *Pass
	seen  map[*llvmir.Node]bool
	local []*llvmir.Node
	// functions are those whose addresses are template arguments.
	functions []*llvmir.Node
	constants []entity.Constant
	// names are those of the templates on the way, in which clang prints where each closure is.
	names []string
}

func (p *Pass) walkDeclaration(node *llvmir.Node) *typeWalk {
	w := &typeWalk{pass: p, seen: map[*llvmir.Node]bool{}}
	w.declaration(node)
	return w
}

// localTypes lists the closures and local types in a declaration's class and template arguments.
func (p *Pass) localTypes(node *llvmir.Node) []*llvmir.Node { return p.walkDeclaration(node).local }

func (w *typeWalk) declaration(node *llvmir.Node) {
	if scope := node.Ref("scope"); isRecord(scope) {
		w.walk(scope)
	}
	// A static data member's class is the scope of its declaration.
	if node.Kind() == "DIGlobalVariable" {
		w.walk(node.Ref("declaration").Ref("scope"))
	}
	w.arguments(node)
}

func (w *typeWalk) arguments(node *llvmir.Node) {
	if name := w.pass.printedName(node); strings.Contains(name, " at ") {
		w.names = append(w.names, name)
	}
	for _, argument := range node.List("templateParams") {
		w.walk(argument)
	}
}

func (w *typeWalk) walk(node *llvmir.Node) {
	if node == nil || w.seen[node] {
		return
	}
	w.seen[node] = true
	switch node.Kind() {
	case "DITemplateTypeParameter", "DITemplateValueParameter":
		w.walk(node.Ref("type"))
		if g := node.Global("value"); g != nil && g.IsFunction() {
			w.functions = append(w.functions, g.Debug())
		}
		w.constants = append(w.constants, w.pass.constants(node)...)
		if tag(node) == "GNU_template_parameter_pack" {
			for _, element := range node.List("value") {
				w.walk(element)
			}
		}
	case "DISubroutineType":
		for _, t := range node.List("types") {
			w.walk(t)
		}
	case "DIDerivedType":
		w.walk(node.Ref("baseType"))
		if tag(node) == "ptr_to_member_type" {
			w.walk(node.Ref("extraData"))
		}
	case "DICompositeType":
		w.composite(node)
	}
}

func (w *typeWalk) composite(node *llvmir.Node) {
	if tag(node) == "array_type" {
		w.walk(node.Ref("baseType"))
		return
	}
	if isLocalType(node) {
		w.local = append(w.local, node)
	}
	if node.HasFlag("DIFlagFwdDecl") && (isClosure(node) || strings.Contains(node.Text("name"), "<") && node.Ref("templateParams") == nil) {
		w.pass.Partial = true
	}
	w.declaration(node)
	if isClosure(node) {
		// The order of captures is a matter of layout, not of identity.
		captures := slices.DeleteFunc(node.List("elements"), func(e *llvmir.Node) bool { return tag(e) != "member" })
		slices.SortStableFunc(captures, func(a, b *llvmir.Node) int { return cmp.Compare(a.Text("name"), b.Text("name")) })
		for _, capture := range captures {
			w.walk(capture.Ref("baseType"))
		}
	}
}
