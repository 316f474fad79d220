package survey

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/compiler/clang/footer"
	"github.com/twincc/twincc/internal/format/llvmir"
)

// requester writes the C++ that asks a device pass for one entity.
type requester struct {
	*Pass
	// symbol is the entity's mangled name, and types are its local types, in the order of its places.
	symbol string
	types  []*llvmir.Node
}

// spelled fills in a request's name, with a word in place of each type that cannot be written at namespace scope.
func (r requester) spelled(request footer.Request, node *llvmir.Node) footer.Request {
	// Clang prints the lambdas of one macro alike, and only their order tells which is which.
	printed, inOrder := printedPlace().FindAllStringSubmatch(request.Name, -1), r.unnamedIn(node, nil)
	if len(printed) == len(inOrder) {
		request.Name = printedPlace().ReplaceAllStringFunc(request.Name, func(string) string {
			word := r.addLocal(&request, inOrder[0], "")
			inOrder = inOrder[1:]
			return word
		})
	}
	for _, local := range r.localTypes(node) {
		spellings := []string{r.spell(local)}
		for _, found := range printedPlace().FindAllStringSubmatch(request.Name, -1) {
			if isPrintedFor(found, r.place(local)) {
				spellings = append(spellings, found[0])
			}
		}
		for _, spelling := range spellings {
			if spelling = writable(spelling); strings.Contains(request.Name+request.Type+request.Parameters, spelling) {
				r.addLocal(&request, local, spelling)
			}
		}
	}
	request.Name, request.Type = exactFloats(request.Name, r.symbol), exactFloats(request.Type, r.symbol)
	return request
}

func (r requester) addLocal(request *footer.Request, node *llvmir.Node, spelling string) string {
	local := footer.Local{Index: slices.Index(r.types, node), Each: r.place(node).InTemplate}
	local.Spelling = cmp.Or(spelling, fmt.Sprintf("__twincc_unnamed_%d", len(request.Locals)))
	request.Locals = append(request.Locals, local)
	return local.Spelling
}

// maxPrintedTypes stops a walk over a name whose parts repeat each other.
const maxPrintedTypes = 1 << 12

// unnamedIn appends the types without a name that clang prints in a declaration's name, in order and with repeats.
func (p *Pass) unnamedIn(node *llvmir.Node, list []*llvmir.Node) []*llvmir.Node {
	if node == nil || len(list) > maxPrintedTypes {
		return list
	}
	isUnnamed := isLocalType(node) && node.Text("name") == ""
	mentionsOne := node.Text("name") == "" || strings.Contains(p.name(node), " at ") || isAlias(node)
	var parts []*llvmir.Node
	if scope := cmp.Or(node.Ref("declaration"), node).Ref("scope"); isRecord(scope) && !isAlias(node) {
		parts = append(parts, scope)
	}
	switch kind := node.Kind(); {
	case kind == "DITemplateTypeParameter":
		parts = append(parts, node.Ref("type"))
	case tag(node) == "GNU_template_parameter_pack":
		parts = append(parts, node.List("value")...)
	case kind == "DIDerivedType" || tag(node) == "array_type":
		parts = append(parts, node.Ref("baseType"))
	case mentionsOne || kind == "DIGlobalVariable":
		parts = slices.Concat(parts, node.List("templateParams"), node.List("types"))
	}
	for _, part := range parts {
		list = p.unnamedIn(part, list)
	}
	if isUnnamed {
		list = append(list, node)
	}
	return list
}

var (
	mangledFloat = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`L(?:f([0-9a-f]{8})|d([0-9a-f]{16}))E`) })
	printedFloat = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-?(?:\d\.\d{6}e[-+]\d+|\bINF\b)|\bnan\b`) })
)

// printFloat writes a number as clang does in a name.
func printFloat(value float64) string {
	return strings.NewReplacer("+Inf", "INF", "Inf", "INF", "NaN", "nan").Replace(fmt.Sprintf("%e", value))
}

// exactFloats respells the floating-point arguments in a name, which clang prints as rounded doubles. The symbol has their types and bits.
func exactFloats(text, symbol string) string {
	exact := map[string][]string{}
	for _, found := range mangledFloat().FindAllStringSubmatch(symbol, -1) {
		bits, _ := strconv.ParseUint(found[1]+found[2], 16, 64)
		value, spelled := math.Float64frombits(bits), fmt.Sprintf("__builtin_bit_cast(double, %#xull)", bits)
		if found[1] != "" {
			value, spelled = float64(math.Float32frombits(uint32(bits))), fmt.Sprintf("__builtin_bit_cast(float, %#xu)", bits)
		}
		exact[printFloat(value)] = append(exact[printFloat(value)], spelled)
	}
	if len(exact) == 0 {
		return text
	}
	return printedFloat().ReplaceAllStringFunc(text, func(printed string) string {
		queue := exact[printed]
		if len(queue) == 0 {
			return printed
		}
		exact[printed] = queue[min(1, len(queue)-1):]
		return queue[0]
	})
}
