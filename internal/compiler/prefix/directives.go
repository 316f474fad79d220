package prefix

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/source/cpptext"
	"github.com/twincc/twincc/internal/source/includes"
)

// Directive is one of the preprocessor lines that a file begins with.
type Directive struct {
	// Text has no comments and single spaces, so that files which differ in those share a preamble.
	Text string
	// Depth is the index of the Part that has an #include, and Line its line there.
	Depth, Line int
	// Stack is what a message says of a file that is included here.
	Stack string
	// Header is the name that an #include gives. Quoted is set if the including file's own folder is searched first.
	Header string
	Quoted bool
	// Folder is the including file's, and Path the header's if it is one of the project's own. Both are spelled as by clang, with "./" for the working folder.
	Folder, Path string
}

// IsBeside reports whether an #include finds its header in the folder of the including file.
func (d Directive) IsBeside() bool { return d.Quoted && d.Path == d.Folder+d.Header }

// skipGuard returns the offset after what keeps a header from being read twice, or 0 if nothing does.
// The macro is empty if that is #pragma once alone.
func skipGuard(text string) (end int, macro string) {
	for {
		words, _, next := nextDirective(text, end)
		for i, word := range words {
			words[i] = strings.Trim(word, " ()")
		}
		line := strings.Replace(strings.Join(strings.Fields(strings.Join(words, " ")), " "), "# if ! defined", "# ifndef", 1)
		if line == "# pragma once" {
			end = next
			continue
		}
		name, isTest := strings.CutPrefix(line, "# ifndef ")
		words, _, next = nextDirective(text, next)
		if macro != "" || !isTest || len(words) < 3 || strings.TrimSpace(words[1]) != "define" || words[2] != " "+name {
			return end, macro
		}
		end, macro = next, name
	}
}

// nextDirective returns the tokens of the directive that comes next, each with a space before
// it if it had one, and where the directive starts and ends. There are none if code comes first.
func nextDirective(source string, at int) (words []string, start, end int) {
	start = len(source)
	for t := range cpptext.Tokens(source[at:]) {
		start = at + t.Offset
		break
	}
	end, isComplete := includes.LineEnd(source, start)
	line, last := source[start:end], 0
	if !isComplete || line[0] != '#' {
		return nil, at, at
	}
	for t := range cpptext.Tokens(line) {
		word := t.Text
		if strings.ReplaceAll(strings.ReplaceAll(line[last:t.Offset], "\\\n", ""), "\\\r\n", "") != "" {
			word = " " + word
		}
		words, last = append(words, word), t.End()
	}
	return words, start, end
}

// classify accepts a directive that means the same in another file.
func classify(words []string) (d Directive, keyword string, ok bool) {
	if len(words) < 2 {
		return d, "", false
	}
	d.Text = strings.Join(words, "")
	operand := strings.TrimSpace(strings.Join(words[2:], ""))
	// A raw string can hold a newline, and a lone carriage return ends a line too.
	// A backslash is left over where spaces stand between it and the end of the line.
	if strings.ContainsAny(d.Text, "\r\n") || slices.Contains(words, `\`) || slices.Contains(words, ` \`) {
		return d, "", false
	}
	switch keyword = strings.TrimSpace(words[1]); keyword {
	case "include":
		d.Quoted = strings.HasPrefix(operand, `"`)
		d.Header = strings.Trim(operand, `"<>`)
		return d, keyword, len(operand) > 2 && (d.Quoted || operand[0] == '<' && strings.HasSuffix(operand, ">") && !strings.Contains(operand, " "))
	case "define", "undef", "else", "endif", "error":
		return d, keyword, true
	case "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef":
		return d, keyword, !strings.Contains(operand, "__LINE__") && !strings.Contains(operand, `"`)
	}
	return d, "", false
}

// keyword returns the directive's text from its keyword on.
func (d Directive) keyword() string { return strings.TrimLeft(d.Text, "# ") }
