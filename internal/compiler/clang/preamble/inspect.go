package preamble

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/action/reason"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/prefix"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// A precompiled header keeps only part of the compiler's state. So the headers of a preamble are
// preprocessed too, and may use only the pragmas and built-in macros that are known to need none of the rest.

// Markers that twincc adds to the text to preprocess, and looks for in the output.
const (
	directiveMark = "#pragma __twincc_directive "
	macroMark     = "__twincc_macro "
	poppedMark    = "__twincc_popped "
	notPushed     = "__twincc_not_pushed"
)

// placeMacros are the built-in macros that give another value in a preamble, or a warning after it. The others
// are __FILE__, __FILE_NAME__ and __LINE__, which are the header's own, and __COUNTER__, which clang stores.
var placeMacros = []string{"__BASE_FILE__", "__INCLUDE_LEVEL__", "__TIMESTAMP__", "__DATE__", "__TIME__"}

// inspection is what the preprocessed text of a preamble shows.
type inspection struct {
	// opened are the names under which files were entered. firstOpened has, for each directive, how many were before it.
	opened      []string
	firstOpened map[int]int
	rejected    reason.Reason
	lost        lostState
}

// lostState is what clang knows at the end of the headers and does not store, as far as their text tells.
type lostState struct {
	Deferrals   deferrals
	OpenClasses []openClass
	// OpenPushes are the diagnostic pragmas to repeat.
	OpenPushes     string
	HasOuterLambda bool
	// Annotated are the macros that a pragma such as "clang deprecated" makes clang warn of.
	Annotated []string
}

// inspect preprocesses a level. The headers are those that making it has read.
func (p *frontEnd) inspect(ctx context.Context, level prefix.Level, headers []string) (inspection, error) {
	// One of clang's own headers leaves a macro pushed. No other file uses that macro, so they are not scanned.
	isClangs := func(path string) bool {
		return strings.HasPrefix(path, p.job.Value("-resource-dir")+"/include/__clang_")
	}
	pushed, annotated, rejected := scanUnprinted(slices.DeleteFunc(slices.Clone(headers), isClangs), cc1.UserHeaders(p.job, headers))
	if rejected.Exists() {
		return inspection{rejected: rejected}, nil
	}
	job := p.job.Without(slices.Concat(plan.Actions, perFileFlags, cc1.EmbedFlags(p.job))...).With("-E", "-w").WithInput(p.job.Language(), headerPath(level))
	for _, macro := range placeMacros {
		// The value is a string, so that a use in an #if or in token pasting gives an error that quotes it.
		job = job.With("-D", macro+"="+strconv.Quote(macroMark+macro))
	}
	output := p.temp.Path(".i")
	defer os.Remove(output)
	a := cc1.Writing(action.Action{Name: "inspect preamble " + p.action.Side, Kind: action.Precompiling, Side: p.action.Side, Args: job}, output)
	result, err := p.exec.Run(ctx, p.showing(a, level, probing(level, pushed)))
	if err != nil {
		return inspection{}, err
	}
	if why := usedMacro(string(result.Stderr)); result.Failed() && why.Exists() {
		return inspection{rejected: why}, nil
	}
	if result.Failed() {
		return inspection{}, errCannotCheck
	}
	found := inspectText(string(result.Outputs[0]), p.job)
	found.lost.Annotated = annotated
	if found.lost.HasOuterLambda && !p.action.StripsDebug {
		found.reject(reason.New(reason.Text, "its headers have a lambda at namespace scope, and clang would number later ones otherwise"))
	}
	return found, nil
}

// scanUnprinted looks for the pragmas that the preprocessor obeys and does not print.
// It returns the macros that may have been pushed, and those that system headers mark for a warning.
func scanUnprinted(headers, own []string) (pushed, annotated []string, rejected reason.Reason) {
	for _, path := range headers {
		data, _ := os.ReadFile(path)
		text := string(data)
		names, ok := prefix.PushedMacros(text)
		if !ok {
			return nil, nil, reason.New(reason.Text, "%s has a #pragma push_macro whose macro twincc cannot tell", path)
		}
		pushed = append(pushed, names...)
		for _, pragma := range []string{"clang deprecated", "clang final", "clang restrict_expansion", "clang max_tokens"} {
			for _, after := range strings.Split(text, "pragma "+pragma)[1:] {
				if slices.Contains(own, path) {
					return nil, nil, unknownPragma(path, pragma)
				}
				annotated = append(annotated, firstToken(strings.TrimLeft(after, " \t(")).Text)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(pushed))), annotated, reason.Reason{}
}

func unknownPragma(path, pragma string) reason.Reason {
	return reason.New(reason.Text, "%s has #pragma %s, which is not known to survive one", path, pragma)
}

// probing returns a level's text with a mark before each directive, and then a pop of each macro, which does nothing unless it is still pushed.
func probing(l prefix.Level, pushed []string) string {
	var b strings.Builder
	for i, d := range l.Directives {
		fmt.Fprintf(&b, "%s%d\n%s\n", directiveMark, i, d.Text)
	}
	b.WriteString(l.Closing())
	for _, name := range pushed {
		fmt.Fprintf(&b, "#undef %s\n#define %[1]s %s\n#pragma pop_macro(%[1]q)\n%[3]s%[1]q %[1]s\n#undef %[1]s\n", name, notPushed, poppedMark)
	}
	return b.String()
}

func usedMacro(text string) reason.Reason {
	_, rest, found := strings.Cut(text, macroMark)
	if !found {
		return reason.Reason{}
	}
	name, _, _ := strings.Cut(rest, `"`)
	return reason.New(reason.Text, "its headers use %s", strings.TrimSuffix(name, `\`))
}

func inspectText(text string, job plan.Job) inspection {
	found := inspection{firstOpened: map[int]int{}, rejected: usedMacro(text)}
	var file string
	pragmas := pragmaState{hasOpenMP: job.Has("-fopenmp", "-fopenmp-simd"), open: map[string][]string{}}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if number, ok := strings.CutPrefix(line, directiveMark); ok {
			index, _ := strconv.Atoi(number)
			found.firstOpened[index] = len(found.opened)
		} else if pragma, ok := strings.CutPrefix(line, "#pragma "); ok {
			if !pragmas.note(pragma, file) {
				found.reject(unknownPragma(file, pragma))
			}
		} else if strings.HasPrefix(line, "# ") && strings.Contains(line, `"`) {
			end := strings.LastIndexByte(line, '"') + 1
			file, _ = strconv.Unquote(line[strings.IndexByte(line, '"'):end])
			if strings.HasPrefix(line[end:], " 1") && !cc1.IsVirtual(file) {
				found.opened = append(found.opened, file)
			}
		} else if popped, ok := strings.CutPrefix(line, poppedMark); ok && !strings.HasSuffix(popped, notPushed) {
			found.reject(reason.New(reason.Text, "its headers leave a #pragma push_macro(%s) open", firstToken(popped).Text))
		}
	}
	for _, pragma := range slices.Sorted(maps.Keys(pragmas.open)) {
		if files := pragmas.open[pragma]; len(files) > 0 {
			found.reject(reason.New(reason.Text, "%s leaves a #pragma %s open", files[0], pragma))
		}
	}
	if len(pragmas.pushes) > maxOpenPushes {
		found.reject(reason.New(reason.Text, "its headers leave more than %d diagnostic pushes open", maxOpenPushes))
	}
	// MPICH's mpi.h has these. Clang does not store the values that it checks calls against (Sema::TypeTagForDatatypeMagicValues).
	if strings.Contains(text, "type_tag_for_datatype") && !job.Has("-Wno-type-safety") {
		found.reject(reason.New(reason.Text, "its headers have type tags, which clang would no longer check"))
	}
	code := readHeaderCode(text)
	found.lost = lostState{
		Deferrals: code.deferrals(job.Target() != "", pragmas.hasOpenMP), OpenPushes: strings.Join(pragmas.pushes, ""), HasOuterLambda: code.hasOuterLambda(),
	}
	if pragmas.enablesWarnings || warnsOfUnusedFields(job) {
		found.lost.OpenClasses = code.openClasses()
	}
	return found
}

func (i *inspection) reject(why reason.Reason) {
	if !i.rejected.Exists() {
		i.rejected = why
	}
}

func firstToken(text string) cpptext.Token {
	for t := range cpptext.Tokens(text) {
		return t
	}
	return cpptext.Token{}
}
