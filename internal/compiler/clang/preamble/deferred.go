package preamble

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/mangle"
)

// An inline function may hold code that is wrong for one side, as long as that side does not emit it. So clang
// defers such an error to the end of the source, and a precompiled header does not store it (Sema::DeviceDeferredDiags).
// This file finds the signs that a compile has emitted such code. Each is only a doubt, which a compile without the header settles.
//
//	Deferred for                                 Sign
//	a function or variable of the other side     an undefined symbol
//	throw, a variable-length array, va_arg,      an undefined symbol, such as __cxa_throw or llvm.stacksave
//	thread_local
//	try, asm, __shared__, __float128, captures,  the function's text, since they leave no sign in the IR
//	a call in dead code

// deferrals is what the text of the headers says about deferred errors.
type deferrals struct {
	// DeviceOnly has the functions that are declared for the GPU alone, by functionKey. The value is set if the host has an overload.
	DeviceOnly map[string]bool
	// Doubtful are the functions whose text may hold an error, by the base name of their file.
	Doubtful map[string][]lineRange
}

type lineRange struct{ First, Last int }

// functionKey is a function's name after that of its class. Of an operator it has only the first character.
func functionKey(class, name string) string {
	if symbol, is := strings.CutPrefix(name, "operator"); is && symbol != "" {
		name = "operator" + strings.TrimSpace(symbol + "?")[:1]
	}
	return class + "::" + strings.TrimPrefix(name, "~")
}

func (h *headerCode) deferrals(isDevice, hasOpenMP bool) deferrals {
	found := deferrals{Doubtful: map[string][]lineRange{}}
	var hostOnly map[string]bool
	if isDevice {
		hostOnly = h.hostOnly()
	} else {
		found.DeviceOnly = h.deviceOnly()
	}
	for _, d := range h.declarations {
		// Any other template is instantiated at the end of the source, and its errors are found then.
		if d.Function == "" || d.Body == 0 || h.isTemplate(d) && !d.Has("constexpr", "consteval", "auto") {
			continue
		}
		isOwn, onDevice := h.isOwn(d), d.HasAttribute("device", "global")
		onBoth := d.Has("constexpr") || onDevice && d.HasAttribute("host")
		for at := d.Body; at < d.End; at++ {
			var isDoubtful bool
			switch text := h.Text(at); {
			case text == "asm" || text == "__asm__" || text == "__asm":
				// Under OpenMP the host defers errors in the constraints for every inline function.
				isDoubtful = isOwn && (onBoth || hasOpenMP || isDevice && !onDevice)
			case isDevice:
				_, isLambda := h.LambdaBody(at)
				isDoubtful = text == "catch" || text == "__float128" || isLambda && !onDevice ||
					isOwn && onBoth && onDevice && hostOnly[text] && h.Is(at+1, "(")
			case isOwn && onBoth && h.IsIdentifier(at):
				hasOverload, isDeviceOnly := found.DeviceOnly[functionKey("", text)]
				isDoubtful = h.Is(at-1, "(") && (text == "shared" || text == "device") || isDeviceOnly && !hasOverload && h.Is(at+1, "(")
			}
			if isDoubtful {
				first, last := h.Position(d.First), h.Position(d.End-1)
				file := filepath.Base(last.File)
				found.Doubtful[file] = append(found.Doubtful[file], lineRange{min(first.Line, last.Line), last.Line})
				break
			}
		}
	}
	return found
}

func (h *headerCode) deviceOnly() map[string]bool {
	deviceOnly, onHost := map[string]bool{}, map[string]bool{}
	for _, d := range h.declarations {
		if d.Function == "" {
			continue
		}
		key := functionKey("", d.Function)
		if !d.Has("friend") {
			key = functionKey(classOf(d), d.Function)
		}
		if d.HasAttribute("device") && !d.HasAttribute("host") {
			deviceOnly[key] = false
		} else {
			onHost[key] = true
		}
	}
	for key := range deviceOnly {
		deviceOnly[key] = onHost[key]
	}
	return deviceOnly
}

// hostOnly has the name of each function, and tells whether no declaration of that name is for the GPU.
func (h *headerCode) hostOnly() map[string]bool {
	hostOnly := map[string]bool{}
	for _, d := range h.declarations {
		if soFar, isKnown := hostOnly[d.Function]; d.Function != "" {
			hostOnly[d.Function] = (soFar || !isKnown) && !d.HasAttribute("device") && !d.Has("constexpr")
		}
	}
	return hostOnly
}

// doubts lists the signs of a deferred error in a module, apart from those that the header's sample has settled.
// A compile without the header that has the same sign and succeeds shows that it is no error, in any source.
func (pre *preamble) doubts(module *llvmir.Module, isDevice bool) []string {
	suspects, doubts := map[string]bool{}, map[string]bool{}
	for _, g := range module.Globals {
		if !g.IsDefined() && !isOnEverySide(g.Name) && !slices.Contains(pre.Settled, g.Name) && (isDevice || pre.mayBeDeviceOnly(g)) {
			suspects[g.Name] = true
		}
	}
	precompiled := map[string]bool{}
	for _, path := range pre.Files {
		precompiled[filepath.Base(path)] = true
	}
	for _, g := range module.Globals {
		// Clang reports the errors of any other function at once.
		if !g.IsFunction() || !g.IsDefined() || !g.IsDiscardable() {
			continue
		}
		node := g.Debug()
		file, line := filepath.Base(node.Ref("file").Text("filename")), node.Int("line")
		if line > 0 && !precompiled[file] {
			continue
		}
		for _, r := range pre.Lost.Deferrals.Doubtful[file] {
			if r.First <= line && line <= r.Last {
				doubts[fmt.Sprintf("the function at %s:%d", file, line)] = true
			}
		}
		if len(suspects) > 0 {
			for name := range g.References() {
				doubts[name] = suspects[name]
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(doubts)), func(doubt string) bool { return !doubts[doubt] || slices.Contains(pre.Settled, doubt) })
}

// isOnEverySide reports whether the compiler or its libraries give each side an undefined symbol.
func isOnEverySide(name string) bool {
	startsWith := func(prefixes string) bool {
		return slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	if strings.HasPrefix(name, "llvm.") {
		return !startsWith("llvm.stacksave llvm.va_ llvm.threadlocal")
	}
	return startsWith("__nv __ocml_ __ockl_ __oclc_ __assertfail __cxa_pure_virtual __gxx_personality _Znw _Zna _Zdl _Zda _ZSt9terminatev") ||
		slices.Contains([]string{"vprintf", "printf", "malloc", "free"}, name)
}

// mayBeDeviceOnly picks, from the many functions that host code calls and other files define, those named like a __device__ function.
func (pre *preamble) mayBeDeviceOnly(g *llvmir.Global) bool {
	if !g.IsFunction() {
		return false
	}
	if !mangle.IsMangled(g.Name) {
		hasOverload, found := pre.Lost.Deferrals.DeviceOnly[functionKey("", g.Name)]
		return found && !hasOverload
	}
	class, name := splitDeclared(mangle.Declared(g.Name))
	_, isMember := pre.Lost.Deferrals.DeviceOnly[functionKey(class, name)]
	_, isFree := pre.Lost.Deferrals.DeviceOnly[functionKey("", name)]
	return isMember || isFree
}

// splitDeclared returns the last two parts of a qualified name, without template arguments and ABI tags.
func splitDeclared(declared string) (scope, name string) {
	var part strings.Builder
	depth := 0
	for at, c := range declared {
		switch {
		case depth == 0 && part.Len() == 0 && strings.HasPrefix(declared[at:], "operator"):
			return scope, declared[at:]
		case c == '<' || c == '[' || c == '(':
			depth++
		case c == '>' || c == ']' || c == ')':
			depth--
		case depth > 0:
		case c != ':':
			part.WriteRune(c)
		case part.Len() > 0:
			scope = part.String()
			part.Reset()
		}
	}
	return scope, part.String()
}
