package prefix

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/action/reason"
)

// Cuts describes levels for the manager of precompiled headers.
func Cuts(levels []Level) []action.Cut {
	cuts := make([]action.Cut, len(levels))
	for i, level := range levels {
		cuts[i] = action.Cut{Text: level.Text(), Context: level.Context(), Fallback: len(level.Directives) == 0}
		for _, d := range level.Directives {
			if d.Header != "" {
				cuts[i].Includes = append(cuts[i].Includes, d.Header)
			}
		}
		for _, part := range level.Parts {
			cuts[i].Within = append(cuts[i].Within, part.Path)
		}
	}
	// What spoils a preamble is most likely an #if that it leaves open, or one of the project's own headers.
	for _, isSuspect := range []func(Level) bool{
		func(l Level) bool { return l.open() > 0 },
		func(l Level) bool {
			return slices.ContainsFunc(l.Directives, func(d Directive) bool { return d.Path != "" })
		},
	} {
		if at := slices.IndexFunc(levels, isSuspect); at > 0 {
			cuts[at-1].Fallback = true
		}
	}
	return cuts
}

// Context lists where a level's directives are read, and which of the project's own headers they find.
func (l Level) Context() []string {
	context := []string{l.Place()}
	for _, d := range l.Directives {
		if d.Path != "" && !filepath.IsAbs(d.Path) {
			cwd, _ := os.Getwd()
			context = append(context, cwd)
		}
		context = append(context, d.Path)
	}
	return context
}

// Misfit says why a preamble that was made of some headers cannot stand for a level. It is made outside the files that
// the level lies in, so it must not include one of them or depend on their include guards. The macros are those of -D flags.
func (l Level) Misfit(headers, macros []string) reason.Reason {
	misfit := reason.New(reason.Incomplete, "its headers include %s, or test its guard", l.Parts[len(l.Parts)-1].Path)
	var guards []string
	for _, part := range l.Parts {
		own, err := os.Stat(part.Path)
		isPart := func(header string) bool {
			info, _ := os.Stat(header)
			return os.SameFile(own, info)
		}
		if err != nil || slices.ContainsFunc(headers, isPart) {
			return misfit
		}
		if part.Guard != "" {
			guards = append(guards, part.Guard)
		}
	}
	around := strings.Join(macros, " ") + l.Text()
	isAround := func(guard string) bool { return strings.Contains(around, guard) }
	if guards != nil && (slices.ContainsFunc(guards, isAround) || MentionsWord(headers, guards...)) {
		return misfit
	}
	return reason.Reason{}
}
