package ptx

import (
	"bytes"

	"github.com/twincc/twincc/internal/format"
)

// longestIdleKernel leaves room for a printf with many arguments, followed by an assertion.
const longestIdleKernel = 8 << 10

// bodyOf classifies a kernel's PTX. It stops at the first instruction that may store a result.
func bodyOf(code []byte) format.Body {
	if len(code) > longestIdleKernel {
		return format.Works
	}
	var traps, prints bool
	s := scanner{data: code}
	for token := s.next(); token != nil; token = s.next() {
		switch {
		case string(token) == "{", string(token) == "}":
			continue
		case string(token) == "@":
			// The predicate, which may be negated, comes before the instruction.
			if string(s.next()) == "!" {
				s.next()
			}
			continue
		case string(token) == ".loc":
			s.skipPast("\n")
			continue
		case s.at < len(code) && code[s.at] == ':':
			s.at++
			continue
		}
		switch effectOf(token, &s) {
		case format.Works:
			return format.Works
		case format.Traps:
			traps = true
		case format.Prints:
			prints = true
		}
		s.skipPast(";")
	}
	return format.IdleBody(traps, prints)
}

// effectOf returns the body of a kernel that had only this statement. The scanner stands after its first word.
func effectOf(word []byte, s *scanner) format.Body {
	operation, modifiers, _ := bytes.Cut(word, []byte("."))
	switch string(operation) {
	case "": // A declaration.
		return format.Empty
	case "ret", "exit", "bra":
		return format.Empty
	case "add", "addc", "sub", "subc", "mul", "mul24", "mad", "mad24", "madc", "fma", "div", "rem", "abs", "neg", "min", "max",
		"and", "or", "xor", "not", "lop3", "shl", "shr", "shf", "bfe", "bfi", "bfind", "brev", "clz", "popc", "prmt",
		"cvt", "cvta", "set", "setp", "selp", "slct":
		// Arithmetic changes only registers. A loop whose body is gone still computes its trip count, with max and div.
		return format.Empty
	case "mov":
		// A kernel that reads the time, and stores nothing, is there to wait.
		operands, _, _ := bytes.Cut(s.data[s.at:], []byte(";"))
		if !bytes.Contains(operands, []byte("%clock")) && !bytes.Contains(operands, []byte("%globaltimer")) {
			return format.Empty
		}
	case "ld", "st":
		if bytes.HasPrefix(modifiers, []byte("param")) || bytes.HasPrefix(modifiers, []byte("local")) {
			return format.Empty
		}
	case "trap", "brkpt":
		return format.Traps
	case "call":
		callee := s.next()
		// The result comes before the name.
		if string(callee) == "(" {
			s.skipPast(",")
			callee = s.next()
		}
		switch string(callee) {
		case "vprintf":
			return format.Prints
		case "__assertfail", "__assert_fail":
			return format.Traps
		}
	}
	return format.Works
}
