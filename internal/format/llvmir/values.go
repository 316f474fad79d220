package llvmir

import (
	"iter"
	"strconv"
	"strings"
)

// This file follows values through a function as clang's front end writes it, before any optimization.

// instructionOf returns the text that defines a local value, or "" for a parameter.
func (g *Global) instructionOf(value string) string {
	_, instruction, _ := strings.Cut(g.body, "  "+value+" = ")
	return instruction[:lineEnd(instruction, 0)]
}

// loadedFrom returns the pointer that an instruction loads a pointer from, or "".
func loadedFrom(instruction string) string {
	rest, isLoad := strings.CutPrefix(instruction, "load ptr, ptr ")
	pointer, _, _ := strings.Cut(rest, ",")
	if !isLoad {
		return ""
	}
	return pointer
}

// calleeOf returns what a call or an invoke calls. The token is zero for another instruction.
func calleeOf(instruction string) token {
	isCall := false
	for t := range tokens(instruction) {
		isCall = isCall || t.text == "call" || t.text == "invoke"
		if isCall && (t.kind == tokenLocal || t.kind == tokenGlobal) && strings.HasPrefix(instruction[t.end():], "(") {
			return t
		}
	}
	return token{}
}

// The values of IndirectCalls that are not the slot of a virtual function.
const (
	// NoSlot is a call through an ordinary pointer.
	NoSlot = -1
	// AnySlot is a call through a pointer to a member, which may be any virtual function.
	AnySlot = -2
)

// IndirectCalls yields, for each call through a pointer, the slot in a table of virtual functions that the pointer may come from.
func (g *Global) IndirectCalls() iter.Seq[int] {
	return func(yield func(int) bool) {
		for line := range strings.Lines(g.body) {
			if callee := calleeOf(line); callee.text != "" && callee.kind == tokenLocal && !yield(g.slotOf(callee.text)) {
				return
			}
		}
	}
}

func (g *Global) slotOf(callee string) int {
	instruction := g.instructionOf(callee)
	if strings.HasPrefix(instruction, "phi ") {
		return AnySlot
	}
	pointer := loadedFrom(instruction)
	if pointer == "" {
		return NoSlot
	}
	fields := strings.Split(g.instructionOf(pointer), ", ")
	if len(fields) >= 3 && strings.HasPrefix(fields[0], "getelementptr ") && strings.HasSuffix(fields[0], " ptr") {
		if slot, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(fields[2], "i64 "))); err == nil {
			return slot
		}
	}
	return NoSlot
}

// PointsTo returns the global that an operand of one of the function's instructions always points into, or nil. It follows local
// variables that are set once, and calls of functions that have one return.
func (g *Global) PointsTo(o Operand) *Global {
	const maxSteps = 16
	for range maxSteps {
		value := o.text[strings.LastIndexByte(o.text, ' ')+1:]
		if !strings.HasPrefix(value, "%") {
			return o.Global()
		}
		instruction := g.instructionOf(value)
		if callee := calleeOf(instruction); callee.text != "" && callee.kind == tokenGlobal {
			g = g.module.byName[callee.value()]
			if g == nil || strings.Count(g.body, "  ret ptr ") != 1 {
				return nil
			}
			_, returned, _ := strings.Cut(g.body, "  ret ")
			o.text, _, _ = strings.Cut(strings.TrimSpace(returned[:lineEnd(returned, 0)]), ", !")
		} else {
			o.text = g.onlyValueIn(loadedFrom(instruction))
		}
	}
	return nil
}

// onlyValueIn returns the operand that is stored in a local variable, if there is one store and the variable is otherwise only read.
func (g *Global) onlyValueIn(variable string) (stored string) {
	if variable == "" || !strings.HasPrefix(g.instructionOf(variable), "alloca ") {
		return ""
	}
	for line := range strings.Lines(g.body) {
		line = strings.TrimSpace(line)
		isMentioned := false
		for t := range tokens(line) {
			isMentioned = isMentioned || t.text == variable
		}
		value, isStore := strings.CutPrefix(line, "store ")
		value, _, isTarget := strings.Cut(value, ", ptr "+variable+",")
		switch {
		case !isMentioned, strings.Contains(line, " = alloca "), strings.Contains(line, " = load "), strings.Contains(line, "@llvm.lifetime."),
			strings.Contains(line, "@llvm.dbg."), strings.HasPrefix(line, "#dbg_"), strings.HasPrefix(line, "uselistorder "):
		case isStore && isTarget && stored == "":
			stored = value
		default:
			return ""
		}
	}
	return stored
}
