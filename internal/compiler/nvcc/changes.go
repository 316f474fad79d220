package nvcc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// changedText is what twincc adds to a device's text. Every line keeps its number.
type changedText struct {
	header, footer string
	edits          []cpptext.Edit
}

// wrap passes a lambda through a function, which must return it.
func (c *changedText) wrap(l *outline.Lambda, function string) {
	c.edits = append(c.edits, cpptext.Edit{Offset: l.Start, Text: " " + function + "("}, cpptext.Edit{Offset: l.End, Text: ")"})
}

func (c *changedText) apply(text string) string {
	// The first line names the source.
	first, rest, _ := strings.Cut(cpptext.Apply(text, c.edits), "\n")
	return first + c.header + "\n" + first + "\n" + rest + c.footer + "\n"
}

// No name for a lambda's type exists outside its function. So a request's last lambda is passed through a "hook": a template
// that takes the address, and has the type as its parameter. Any other lambda is passed through a template that
// defines a friend function, from whose return type the hook learns the type. It is kept under a number and a scope,
// which is a local class if both lambdas are in one function template, and otherwise void.
const (
	hookedType = "__twincc_closure"
	hookScope  = "__twincc_scope"
	localScope = "__twincc_here"

	keepTemplates = `
template <class, int> struct __twincc_key { friend auto __twincc_find(__twincc_key); };
template <class Key, class F> struct __twincc_keeper { typedef F type; friend auto __twincc_find(Key) { return (F *)0; } };
template <class Scope, int N, class F> typename __twincc_keeper<__twincc_key<Scope, N>, F>::type __twincc_keep(F f) { return f; }
template <class Scope, class> struct __twincc_first { typedef Scope type; };`
)

// keptLambda is a lambda of a request that is not its last.
type keptLambda struct {
	lambda *outline.Lambda
	// isLocal is set if it is in the function template of the last.
	isLocal bool
}

// typeName stands for its type in a request.
func (k keptLambda) typeName() string { return fmt.Sprint("__twincc_kept", k.lambda.Start) }

// pointer is an expression within a hook, whose type points to the lambda's.
func (k keptLambda) pointer() string {
	scope := "void"
	if k.isLocal {
		scope = hookScope
	}
	return fmt.Sprintf("__twincc_find(__twincc_key<typename __twincc_first<%s, %s>::type, %d>())", scope, hookedType, k.lambda.Start)
}

// withKeptTypes moves a hook's statement into a function that deduces the kept types, and returns the call.
// Any other spelling of those types would be copied into the stub file, where the host does not know it.
func (c *changedText) withKeptTypes(index int, kept []keptLambda, statement string) string {
	types, arguments := []string{hookedType}, []string{"(" + hookedType + " *)0"}
	for _, k := range kept {
		if !slices.Contains(types, k.typeName()) {
			types, arguments = append(types, k.typeName()), append(arguments, k.pointer())
		}
	}
	name := fmt.Sprint("__twincc_deduce", index)
	c.footer += fmt.Sprintf("\ntemplate <class %s> void %s(%s *) { %s }", strings.Join(types, ", class "), name, strings.Join(types, " *, "), statement)
	return name + "(" + strings.Join(arguments, ", ") + ");"
}

func scopeName(isLocal bool) string {
	if isLocal {
		return localScope
	}
	return "void"
}

// addRequests adds the code that takes the requests' addresses.
func (c *changedText) addRequests(o *outline.Outline, requests []request) {
	hooks, hasLocal := map[*outline.Lambda]string{}, map[*outline.Function]bool{}
	var kept []keptLambda
	c.footer += "\n# 1 \"<requests>\"\ntemplate <int, class T, T> struct __twincc_request {};\n"
	for i, r := range requests {
		marker, address := fmt.Sprintf("\n# 1 %q\n", family.RequestFile(i)), "&"+r.address
		cast := "decltype(" + address + ")"
		if r.withCast {
			cast = r.cast
		}
		switch statement := fmt.Sprintf("%s(void)(%s)%s;", marker, cast, address); {
		case len(r.kept) > 0:
			hooks[r.lambda] += marker + c.withKeptTypes(i, r.kept, statement)
		case r.lambda != nil:
			hooks[r.lambda] += statement
		default:
			// The arguments of an explicit instantiation may name private types.
			c.footer += fmt.Sprintf("%stemplate struct __twincc_request<%d, %s, %s>;", marker, i, cast, address)
		}
		for _, k := range r.kept {
			if slices.Contains(kept, k) {
				continue
			}
			kept = append(kept, k)
			c.wrap(k.lambda, fmt.Sprintf("::__twincc_keep<%s, %d>", scopeName(k.isLocal), k.lambda.Start))
			if f := k.lambda.Function; k.isLocal && !hasLocal[f] {
				c.edits, hasLocal[f] = append(c.edits, o.AtFunctionStart(f, " struct "+localScope+";")), true
			}
		}
	}
	if len(kept) > 0 {
		c.header += keepTemplates
	}
	for _, l := range o.AllLambdas() {
		if hooks[l] == "" {
			continue
		}
		name := fmt.Sprint("__twincc_hook", l.Start)
		head := fmt.Sprintf("\ntemplate <class %s, class %s> %[2]s %s(%[2]s closure)", hookScope, hookedType, name)
		c.header += head + ";"
		c.footer += head + " {" + hooks[l] + " return closure; }"
		c.wrap(l, fmt.Sprintf("::%s<%s>", name, scopeName(hasLocal[l.Function])))
	}
}
