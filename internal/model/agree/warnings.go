package agree

import (
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
)

// symbolArgument says which argument of each runtime function is a device variable's shadow.
var symbolArgument = map[string]int{
	"MemcpyToSymbol": 0, "MemcpyToSymbolAsync": 0, "MemcpyToSymbol_ptds": 0, "MemcpyToSymbolAsync_ptsz": 0,
	"MemcpyFromSymbol": 1, "MemcpyFromSymbolAsync": 1, "MemcpyFromSymbol_ptds": 1, "MemcpyFromSymbolAsync_ptsz": 1,
	"GetSymbolAddress": 1, "GetSymbolSize": 1,
	"GraphAddMemcpyNodeToSymbol": 4, "GraphAddMemcpyNodeFromSymbol": 5,
	"GraphMemcpyNodeSetParamsToSymbol": 1, "GraphMemcpyNodeSetParamsFromSymbol": 2,
	"GraphExecMemcpyNodeSetParamsToSymbol": 2, "GraphExecMemcpyNodeSetParamsFromSymbol": 3,
}

// SymbolArgument reports whether a function is one of CUDA's or HIP's that look a variable up, and which argument names that.
func SymbolArgument(function string) (index int, found bool) {
	for _, runtime := range []string{"cuda", "hip"} {
		if rest, has := strings.CutPrefix(function, runtime); has {
			index, found = symbolArgument[rest]
		}
	}
	return index, found
}

// WarnOfSymbolUses reports the calls that ask the runtime for something which is never registered.
func WarnOfSymbolUses(uses []entity.SymbolUse) []finding.Finding {
	var findings []finding.Finding
	for _, use := range uses {
		cause, notes := explainSymbolUse(use)
		findings = append(findings, finding.Finding{
			ID: finding.SeparateVariable, Position: use.Call, Message: use.Function + " will fail, because " + cause, Notes: notes,
		})
	}
	return findings
}

func explainSymbolUse(use entity.SymbolUse) (cause string, notes []finding.Note) {
	switch use.Given {
	case entity.GivenString:
		return "it is given the string " + strconv.Quote(use.Variable), []finding.Note{
			{Message: "pass the variable itself, without quotes"},
		}
	case entity.GivenStack:
		return "it is given a pointer or a local variable", []finding.Note{
			{Message: "pass the device variable itself, without &; cast a pointer to it to const void *"},
		}
	case entity.GivenPart:
		return "it is given only a part of variable " + use.Variable, []finding.Note{
			{Position: use.Definition, Message: "pass this whole variable, and say where the part is in the call's offset"},
		}
	}
	return "variable " + use.Variable + " is not registered", []finding.Note{
		{Position: use.Definition, Message: "the host has a copy of its own; one that device code uses is a separate variable"},
		{Message: "declare it at namespace scope with __device__ or __constant__"},
	}
}

// WarnOfIgnoredManaged reports the variables, all written with __managed__, that the compiler did not make so.
func WarnOfIgnoredManaged(u *entity.Unit, written []*entity.Entity) []finding.Finding {
	var findings []finding.Finding
	for _, e := range written {
		if e.Class == entity.Managed {
			continue
		}
		f := about(u, e, finding.ManagedIgnored, "is declared __managed__, which this compiler ignores here")
		f.Notes = []finding.Note{{Message: "the host and the GPU will not share it; allocate it with cudaMallocManaged, or copy it with cudaMemcpyToSymbol"}}
		findings = append(findings, f)
	}
	return findings
}

// WarnOfUndescribed reports the entities that the compiler said nothing of, which are paired by name alone.
func WarnOfUndescribed(u *entity.Unit) []finding.Finding {
	var findings []finding.Finding
	for _, e := range u.Host.Entities {
		if e.Source.Layout == nil {
			const message = "is verified by name alone, because the compiler does not describe it; is it declared nodebug?"
			findings = append(findings, about(u, e, finding.Unverified, message))
		}
	}
	return findings
}
