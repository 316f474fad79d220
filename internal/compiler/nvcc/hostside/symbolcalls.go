package hostside

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// SymbolCall is a call of a function such as cudaMemcpyToSymbol, in the C++ that cudafe++ wrote.
type SymbolCall struct {
	Function string
	position entity.Position
	// index is that of the argument which should be a device variable, and Argument its text.
	index    int
	Argument string
	// start and end are the offsets of the whole call, and open that of its parenthesis.
	start, open, end int
}

// SymbolCalls finds the calls in the given files.
func SymbolCalls(translated string, files []string) []SymbolCall {
	regions := cpptext.Regions(translated)
	isOwn := func(r *cpptext.Region) bool { return slices.Contains(files, r.File()) }
	calling := map[string]bool{}
	for _, r := range regions {
		if strings.Contains(translated[r.Start:r.End], "Symbol") && isOwn(r) {
			calling[r.File()] = true
		}
	}
	if len(calling) == 0 {
		return nil
	}
	code := cpptext.ReadCode(translated, regions, func(r *cpptext.Region) bool { return calling[r.File()] })
	var calls []SymbolCall
	for at := range code.Len() {
		index, isSymbolFunction := agree.SymbolArgument(code.Text(at))
		if !isSymbolFunction || !code.Is(at+1, "(") || code.Partner(at+1) == at+1 {
			continue
		}
		first := at
		if at >= 2 && strings.HasSuffix(translated[:code.Token(at).Offset], "::") {
			first -= 2
		}
		// After a name it is a declaration, or a function of another namespace.
		if code.Is(first-1, ".", "->", ">") || code.IsIdentifier(first-1) && !code.Is(first-1, "return", "else", "do") {
			continue
		}
		call := SymbolCall{
			Function: code.Text(at), position: code.Position(at), index: index,
			start: code.Token(first).Offset, open: code.Token(at + 1).Offset, end: code.Token(code.Partner(at + 1)).End(),
		}
		for i := at + 2; i < code.Partner(at+1) && index >= 0; i = code.Next(i) {
			if code.Is(i, ",") {
				index--
			} else if index == 0 {
				call.Argument += strings.Join(code.Texts(i, code.Next(i)), "")
			}
		}
		calls = append(calls, call)
	}
	return calls
}

// symbolPrologue has the host compiler print an address into its assembly, as a constant if it can and as a place in memory.
// The overloads are those of the runtime's header: anything but a const void * is taken by reference.
const symbolPrologue = `#define __twincc_inline static inline __attribute__((always_inline)) void
template <int N> struct __twincc_symbol {
  __twincc_inline of(const void *p) { __asm__ volatile("/* twincc|%c0|%1|%2 */" : : "i"(N), "X"(p), "m"(*(const char *)p)); }
  template <class T> __twincc_inline of(const T &v) { of((const void *)__builtin_addressof(v)); }
};
`

// registeredNumber stands in the assembly for the number of a call, where the address is that of a registered variable.
const registeredNumber = 0

// AskSymbolCalls returns a text, and an addition to its stub file, whose assembly shows what each call is given.
func AskSymbolCalls(translated string, calls []SymbolCall, registered []*cicc.Entry) (text, stub string) {
	var edits []cpptext.Edit
	prologue := symbolPrologue
	for i, call := range calls {
		prologue += fmt.Sprintf("template <%sclass T, class... R> __twincc_inline __twincc_call%d(%sT &&v, R &&...) { __twincc_symbol<%[2]d>::of(v); }\n",
			numbered("class A%d, ", call.index), i+1, numbered("A%d &&, ", call.index))
		before := fmt.Sprintf("(__twincc_call%d%s, ", i+1, translated[call.open:call.end])
		edits = append(edits, cpptext.Edit{Offset: call.start, Text: before}, cpptext.Edit{Offset: call.end, Text: ")"})
	}
	slices.SortStableFunc(edits, func(a, b cpptext.Edit) int { return a.Offset - b.Offset })
	stub = "\nvoid __twincc_registered() {\n"
	for _, e := range registered {
		stub += fmt.Sprintf("__twincc_symbol<%d>::of((const void *)__builtin_addressof(%s));\n", registeredNumber, e.Expression)
	}
	return cpptext.Apply(translated, slices.Insert(edits, 0, cpptext.Edit{Text: prologue})), stub + "}\n"
}

// numbered repeats a format with the numbers from 0 up to a count.
func numbered(format string, count int) (text string) {
	for i := range count {
		text += fmt.Sprintf(format, i)
	}
	return text
}

// WrongSymbolUses reads the assembly for AskSymbolCalls, and returns the calls that are surely given no registered variable.
func WrongSymbolUses(assembly string, calls []SymbolCall) []entity.SymbolUse {
	type operands struct{ symbol, offset, memory string }
	printed := map[int][]operands{}
	for _, rest := range strings.Split(assembly, "/* twincc|")[1:] {
		comment, _, _ := strings.Cut(rest, " */")
		if parts := strings.Split(comment, "|"); len(parts) == 3 {
			number, _ := strconv.Atoi(parts[0])
			symbol, offset, _ := strings.Cut(strings.Trim(parts[1], "$()"), "+")
			printed[number] = append(printed[number], operands{symbol, offset, parts[2]})
		}
	}
	var uses []entity.SymbolUse
	for i, call := range calls {
		for _, given := range printed[i+1] {
			use := entity.SymbolUse{Function: call.Function, Call: call.position, Variable: spell.Symbol(given.symbol).Declared}
			isRegistered := slices.ContainsFunc(printed[registeredNumber], func(r operands) bool { return r.symbol == given.symbol })
			switch {
			case strings.Contains(given.memory, "(%rsp)") || strings.HasPrefix(given.memory, "[sp"):
				use.Given = entity.GivenStack
			case strings.HasPrefix(given.symbol, ".L") && strings.Contains(call.Argument, `"`):
				use.Given, use.Variable = entity.GivenString, strings.Split(call.Argument, `"`)[1]
			case isRegistered && given.offset != "":
				use.Given = entity.GivenPart
			case isRegistered || !strings.Contains(assembly, "\n"+given.symbol+":") && !strings.Contains(assembly, ".comm\t"+given.symbol+","):
				// It is right, or it is not a constant, or another file defines it.
				continue
			}
			if !slices.Contains(uses, use) {
				uses = append(uses, use)
			}
		}
	}
	return uses
}
