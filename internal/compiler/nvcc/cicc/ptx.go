package cicc

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/model/gpu"
)

// Undated gives each source that PTX names a fixed time and size. Without them ptxas looks the
// files up and records theirs, so that a fresh checkout would change the code. It ignores zeros.
func Undated(ptx []byte) []byte {
	if !bytes.Contains(ptx, []byte("\t.file\t")) {
		return ptx
	}
	undated := make([]byte, 0, len(ptx))
	for line := range bytes.Lines(ptx) {
		if bytes.HasPrefix(line, []byte("\t.file\t")) {
			undated = append(append(undated, line[:bytes.LastIndexByte(line, '"')+1]...), ", 1, 1\n"...)
		} else {
			undated = append(undated, line...)
		}
	}
	return undated
}

// Sizes returns the size in bytes of each kernel's parameters, and of each variable.
func Sizes(ptx string) map[string][]uint64 {
	sizes := map[string][]uint64{}
	for line := range strings.Lines(ptx) {
		if line[0] != '.' {
			continue
		}
		words := strings.Fields(line[:strings.IndexAny(line+";", "=;")])
		if slices.Contains(words, ".global") || slices.Contains(words, ".const") {
			name, _, _ := strings.Cut(words[len(words)-1], "[")
			sizes[name] = []uint64{declaredSize(words)}
		}
	}
	for _, rest := range strings.Split(ptx, ".entry ")[1:] {
		head, _, _ := strings.Cut(rest, ")")
		name, params, _ := strings.Cut(head, "(")
		name = strings.TrimSpace(name)
		sizes[name] = nil
		for param := range strings.SplitSeq(params, ",") {
			if words := strings.Fields(param); len(words) > 0 {
				sizes[name] = append(sizes[name], declaredSize(words))
			}
		}
	}
	return sizes
}

// declaredSize reads ".param .u32 NAME" or ".param .align 4 .b8 NAME[12]".
func declaredSize(words []string) uint64 {
	count := uint64(1)
	if _, bound, isArray := strings.Cut(words[len(words)-1], "["); isArray {
		count, _ = strconv.ParseUint(strings.TrimSuffix(bound, "]"), 10, 48)
	}
	for _, word := range words {
		if bits, err := strconv.ParseUint(strings.TrimLeft(word, ".busf"), 10, 8); err == nil && word[0] == '.' {
			return count * bits / byteBits
		}
	}
	return 0
}

// Declared returns the names of the variables and functions that PTX declares outside any function.
func Declared(ptx []byte) []string {
	var names []string
	for line := range bytes.Lines(ptx) {
		if line[0] != '.' {
			continue
		}
		head, _, _ := strings.Cut(string(line), "=")
		// A function's result stands before its name.
		if before, rest, found := strings.Cut(head, "(.param"); found {
			_, rest, _ = strings.Cut(rest, ")")
			head = before + rest
		}
		words := strings.Fields(head[:strings.IndexAny(head+";", "[(;")])
		declares := slices.ContainsFunc(words, func(word string) bool {
			return slices.Contains([]string{".global", ".const", ".shared", ".entry", ".func"}, word)
		})
		if !declares {
			continue
		}
		// A managed variable has an attribute in parentheses.
		if words[len(words)-1] == ".attribute" {
			_, rest, _ := strings.Cut(head, ")")
			words = append(words, strings.Fields(rest[:strings.IndexAny(rest+";", "[;")])...)
		}
		names = append(names, words[len(words)-1])
	}
	return names
}

// Externals returns the first line of each declaration of a symbol that another file must define. Dynamic shared memory is declared alike, and is no such symbol.
func Externals(ptx string) []string {
	var lines []string
	for line := range strings.Lines(ptx) {
		if !strings.HasPrefix(line, ".extern ") || strings.HasPrefix(line, ".extern .shared ") {
			continue
		}
		if words := strings.Fields(line); !gpu.IsSystemCall(words[len(words)-1]) {
			lines = append(lines, line)
		}
	}
	return lines
}
