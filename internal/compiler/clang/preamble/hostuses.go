package preamble

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/prefix"
	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/mangle"
)

// A device pass keeps each variable that host code uses, even host code that is never emitted, as in curand's
// headers. A precompiled header forgets those uses, so twincc repeats them in an unused inline function.

// hostUsed lists the variables that a device's module keeps for the host.
func hostUsed(module *llvmir.Module) []*llvmir.Global {
	var used []*llvmir.Global
	for _, name := range slices.Sorted(maps.Keys(module.Kept())) {
		if g := module.Global(name); g != nil && !g.IsFunction() && g.Has("externally_initialized") {
			used = append(used, g)
		}
	}
	return used
}

// spelled returns a variable's name as source text at the end of the headers would have it.
func spelled(g *llvmir.Global) string {
	return "::" + strings.ReplaceAll(mangle.Demangle(g.Name), "(anonymous namespace)::", "")
}

func forgottenHostUses(direct, after *llvmir.Module) []string {
	var names []string
	kept := after.Kept()
	for _, g := range hostUsed(direct) {
		if !kept[g.Name] {
			names = append(names, spelled(g))
		}
	}
	return names
}

// checkNoUseIsHidden returns errInconclusive if the sample's own code uses, on the host, something that the headers may use too.
func (r *reference) checkNoUseIsHidden(ctx context.Context, pre *preamble, after *llvmir.Module) error {
	if after.Global(llvmir.ExternalUses) != nil {
		return errInconclusive
	}
	suspects := slices.DeleteFunc(hostUsed(after), func(g *llvmir.Global) bool { return !mayBeDeclaredIn(pre.Files, g) })
	if len(suspects) == 0 {
		return nil
	}
	// A variable that an empty source keeps too, such as one of Kokkos's locks, is used by a template that
	// the headers instantiate. Clang remembers that use.
	result, why, err := r.upTo(r.level).runAfter(ctx, r.checking(), pre)
	if err != nil || why.Exists() {
		return cmp.Or(err, errInconclusive)
	}
	module, err := llvmir.ParseBytes(result.Outputs[0])
	if err != nil {
		return err
	}
	kept := module.Kept()
	if slices.ContainsFunc(suspects, func(g *llvmir.Global) bool { return !kept[g.Name] }) {
		return errInconclusive
	}
	return nil
}

func mayBeDeclaredIn(headers []string, g *llvmir.Global) bool {
	if file := g.Debug().Ref("file").Text("filename"); file != "" {
		return slices.ContainsFunc(headers, func(header string) bool { return filepath.Base(header) == filepath.Base(file) })
	}
	name, _, _ := strings.Cut(spelled(g), "<")
	return prefix.MentionsWord(headers, name[strings.LastIndexByte(name, ':')+1:])
}

// replaying returns code that uses the variables on the host.
func replaying(variables []string) string {
	if len(variables) == 0 {
		return ""
	}
	return "inline void __twincc_host_uses() {\n(void)&" + strings.Join(variables, ";\n(void)&") + ";\n}\n"
}
