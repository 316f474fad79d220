package survey

import (
	"math"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/entity"
)

// This file spells template arguments from their nodes, much as clang would print them. Requests compile the result.

// maxArgumentsBytes is far above the length of real template arguments. Those
// of a type that repeats its parts, as an expression template does, double with each level.
const maxArgumentsBytes = 1 << 20

// name returns a declaration's name with its template arguments. Debug information never has them
// in a variable's name. It has them in other names only where clang could not describe each as a node.
func (p *Pass) name(node *llvmir.Node) string {
	name := node.Text("name")
	if node.Ref("templateParams") == nil || name == "" || strings.Contains(name, "<") {
		return name
	}
	if _, known := p.names[node]; !known {
		arguments := p.spellArguments(node.List("templateParams"))
		switch {
		case len(arguments) > maxArgumentsBytes:
			arguments = "..."
		case strings.HasSuffix(arguments, ">"):
			arguments += " "
		}
		p.names[node] = name + "<" + arguments + ">"
	}
	return p.names[node]
}

func (p *Pass) spellArguments(arguments []*llvmir.Node) string {
	var spelled []string
	for _, a := range arguments {
		value := a.Text("value")
		switch {
		case a.Kind() == "DITemplateTypeParameter":
			spelled = append(spelled, p.declarator(a.Ref("type"), "", ""))
		case tag(a) == "GNU_template_parameter_pack":
			if pack := p.spellArguments(a.List("value")); pack != "" {
				spelled = append(spelled, pack)
			}
		case tag(a) == "GNU_template_template_param":
			spelled = append(spelled, strings.Trim(value, `!"`))
		default:
			spelled = append(spelled, p.spellValue(a.Ref("type"), value[strings.LastIndexByte(value, ' ')+1:]))
		}
	}
	return strings.Join(spelled, ", ")
}

// declarator spells a type in C++'s own order. Qualifiers apply to the type, and outer is what has been derived from it, such as "(*)[3]".
func (p *Pass) declarator(node *llvmir.Node, qualifiers, outer string) string {
	base := node.Ref("baseType")
	qualified := func(qualifier string) string {
		return p.declarator(base, strings.TrimSpace(qualifiers+" "+qualifier), outer)
	}
	pointer := func(operator string) string {
		if qualifiers != "" && outer != "" && outer[0] != '[' {
			qualifiers += " "
		}
		return p.declarator(base, "", operator+qualifiers+outer)
	}
	// Brackets bind more tightly than a pointer does.
	enclosed := outer
	if outer != "" && outer[0] != '[' && outer[0] != '(' || strings.HasPrefix(outer, anonymousNamespace) {
		enclosed = "(" + outer + ")"
	}
	switch tag(node) {
	case "const_type", "volatile_type":
		return qualified(strings.TrimSuffix(tag(node), "_type"))
	case "restrict_type":
		return qualified("__restrict")
	case "pointer_type":
		return pointer("*")
	case "reference_type":
		return pointer("&")
	case "rvalue_reference_type":
		return pointer("&&")
	case "ptr_to_member_type":
		return pointer(p.spell(node.Ref("extraData")) + "::*")
	case "array_type":
		for _, subrange := range node.List("elements") {
			enclosed += "[" + strings.TrimPrefix(subrange.Text("count"), "-1") + "]"
		}
		return p.declarator(base, qualifiers, enclosed)
	}
	if types := node.List("types"); node.Kind() == "DISubroutineType" {
		var result *llvmir.Node
		if len(types) > 0 {
			result, types = types[0], types[1:]
		}
		return p.declarator(result, "", enclosed+p.functionSuffix(node, types, qualifiers))
	}
	if outer != "" && outer[0] != '[' {
		outer = " " + outer
	}
	return strings.TrimSpace(qualifiers+" "+p.spell(node)) + outer
}

// functionSuffix spells the parameters and the qualifiers of a function's type. A method's qualifiers are those of its object.
func (p *Pass) functionSuffix(function *llvmir.Node, parameters []*llvmir.Node, qualifiers string) string {
	if len(parameters) > 0 && parameters[0].HasFlag("DIFlagObjectPointer") {
		for object := parameters[0].Ref("baseType"); isAlias(object); object = object.Ref("baseType") {
			qualifiers += " " + strings.TrimSuffix(tag(object), "_type")
		}
		parameters = parameters[1:]
	}
	if function.HasFlag("DIFlagLValueReference") {
		qualifiers += " &"
	} else if function.HasFlag("DIFlagRValueReference") {
		qualifiers += " &&"
	}
	spelled := make([]string, len(parameters))
	for i, parameter := range parameters {
		spelled[i] = "..."
		if parameter != nil {
			spelled[i] = p.declarator(parameter, "", "")
		}
	}
	return strings.TrimSpace("(" + strings.Join(spelled, ", ") + ") " + strings.TrimSpace(qualifiers))
}

// literalSuffixes holds the integer types whose values need no cast.
var literalSuffixes = map[string]string{
	"int": "", "unsigned int": "U", "long": "L", "unsigned long": "UL", "long long": "LL", "unsigned long long": "ULL",
}

func (p *Pass) spellValue(valueType *llvmir.Node, value string) string {
	layout := p.layout(valueType)
	if layout.Form == entity.Float {
		// IR gives a number that is no short decimal as the bits of a double.
		number, _ := strconv.ParseFloat(value, 64)
		if bits, err := strconv.ParseUint(value, 0, 64); err == nil {
			number = math.Float64frombits(bits)
		}
		return printFloat(number)
	}
	name := p.spell(valueType)
	// IR prints every integer with a sign.
	if number, err := strconv.ParseInt(value, 10, 64); err == nil && isUnsigned(valueType) && layout.Bits <= pointerBits {
		value = strconv.FormatUint(uint64(number)&(math.MaxUint64>>(pointerBits-layout.Bits)), 10)
	}
	// Without its sign, the least value of a type would be a literal of a wider one.
	isLeast := value == strconv.Itoa(math.MinInt32) || value == strconv.FormatInt(math.MinInt64, 10)
	if suffix, isPlain := literalSuffixes[name]; isPlain && !isLeast {
		return value + suffix
	}
	if name == "bool" {
		return strconv.FormatBool(value != "0" && value != "false")
	}
	return "(" + name + ")" + value
}

// isUnsigned reports whether a type is an unsigned integer, or an enumeration of one.
func isUnsigned(node *llvmir.Node) bool {
	for isAlias(node) || tag(node) == "enumeration_type" {
		node = node.Ref("baseType")
	}
	return strings.HasPrefix(node.Text("encoding"), "DW_ATE_unsigned")
}
