package entity

import (
	"fmt"
	"strings"
)

// Source is what only the compiler knows about an entity.
type Source struct {
	Position Position
	// Emitted is the entity's Name as the compiler wrote it, before any repair.
	Emitted string
	// Identifier is the declared name alone: "apply".
	Identifier string
	// Declared adds the scope and template arguments: "ns::apply<float>".
	Declared string
	// Signature is a kernel's parameter list: "(float *, int)".
	Signature string
	Identity  Identity
	// Layout has a member for each parameter of a kernel, or one for a variable.
	// It is nil when the compiler did not describe the entity.
	Layout *Layout
	// Local is set when the symbol is invisible outside its module.
	Local bool
	// Exposed is set on a device variable that is safe for the host to read and
	// write: it is visible, and the optimizer assumes nothing about it.
	Exposed bool
	// Untouched is set on a variable that the host registers, and that no host code of any file can refer to.
	// No byte of it crosses between the sides.
	Untouched bool
}

// Identity is what an entity is in the source, whatever a pass has named it.
type Identity struct {
	// Shape is a key for the declaration and its template arguments. It leaves out the numbers that a
	// pass gives to closures and local types, so it is equal on all sides.
	Shape string
	// Counted is set when the entity's name holds such numbers.
	Counted bool
	// Order lists the numbers. They differ between sides, but their order does not.
	Order []int
	// Places locate the closures and local types that every side can locate.
	Places []Place
	// Columns holds the lines and columns that the compiler prints in the names of those types.
	Columns string
	// Hidden locates those that only this side can. On the host they are the template arguments of the host functions
	// around a closure; on a device, the classes of the device functions among the arguments. Static locals are hidden too.
	Hidden []Place
	// Constants are the enumerators among the template arguments, of which a name holds only the values.
	Constants []Constant
}

// Where is equal for two identities whose visible types have the same positions.
func (id *Identity) Where() string {
	var b strings.Builder
	for _, place := range id.Places {
		fmt.Fprintf(&b, "%s %s\n", place.Position, place.Name)
	}
	return b.String() + id.Columns
}

// Place is where a closure, local class or unnamed type is defined.
type Place struct {
	Position
	// Name is empty for a closure or an unnamed type.
	Name    string
	Closure bool
	// Static marks a place that stands for the static locals among the template arguments. It has no position.
	Static bool
	// InTemplate is set if a template is around the definition, and InPack if that has a pack,
	// whose expansion may repeat the definition. A device pass does not know these.
	InTemplate, InPack bool
	// PrintedColumn is the column that the compiler prints in the type's name, or 0 if unknown.
	PrintedColumn int
}

// Enumeration gives the names of an enumeration's values.
type Enumeration struct {
	Name     string
	Position Position
	// Values holds each enumerator's value, in a form that is equal for equal values.
	Values map[string]string
}

// Constant is an enumerator as a template argument.
type Constant struct {
	Type *Enumeration
	Name string
	// Borrowed is set if this side has no debug information for the type, and another side's is used.
	Borrowed bool
}

// SymbolUse is a call that asks the runtime for the device copy of something that is not registered.
type SymbolUse struct {
	Given Given
	// Variable is a name, or the contents of a string.
	Function, Variable string
	Call, Definition   Position
}

// Given says what such a call has as its argument.
type Given int

// The kinds of argument.
const (
	// GivenUnregistered is a variable that is not registered.
	GivenUnregistered Given = iota
	// GivenString is a name in quotes.
	GivenString
	// GivenStack is a local variable or a temporary.
	GivenStack
	// GivenPart is a member or an element of a registered variable.
	GivenPart
)
