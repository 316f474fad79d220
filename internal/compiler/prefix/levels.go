// Package prefix finds the leading directives of a source that a preamble can stand for, for every compiler.
package prefix

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Level is a point at which a source can be cut into a preamble and the rest. It may lie inside the first project header
// that the source includes, or inside the first that this one includes: most files reach their common header that way.
type Level struct {
	// Directives are those before it. The first level has none: it is only the compiler's own headers.
	Directives []Directive
	// Parts has the source, and then each header that the point is in.
	Parts []Part
}

// Part is the range of a file's directives that a preamble stands for.
type Part struct {
	Path       string
	Start, End int
	// Through is the end of the #include that leads to the next part, or else End.
	Through int
	// IncludedAt is the line of the #include that leads here from the part before.
	IncludedAt int
	// First is how many of the level's directives come before the file.
	First int
	// Open counts the #if groups that are still open at the cut, as when one surrounds a whole file. The cut is in the first branch of each.
	Open int
	// Guard is the macro of a header's include guard. It is left out of the preamble, so that other files can share that.
	Guard string
}

// branchMacro, with a depth, is defined by a preamble in each open group whose first branch it took.
const branchMacro = "__twincc_branch"

// Text is the header to precompile, with a directive on each line.
func (l Level) Text() string {
	var b strings.Builder
	for _, d := range l.Directives {
		b.WriteString(d.Text + "\n")
	}
	return b.String() + l.Closing()
}

func (l Level) open() int { return l.Parts[len(l.Parts)-1].Open }

// Closing returns the lines that end the #if groups which are open at the level.
func (l Level) Closing() string {
	var b strings.Builder
	for depth := l.open(); depth > 0; depth-- {
		b.WriteString("#define " + branchMacro + strconv.Itoa(depth) + "\n#endif\n")
	}
	return b.String()
}

// Place returns the folder in which the directives find the same headers as in their own files. It is empty if any will do.
func (l Level) Place() string {
	if at := slices.IndexFunc(l.Directives, Directive.IsBeside); at >= 0 {
		return l.Directives[at].Folder
	}
	return ""
}

// Alone returns the file up to the level, with its open groups closed.
func (p Part) Alone(text string) string {
	alone := text[:p.Through] + strings.Repeat("#endif\n", p.Open)
	if p.Guard != "" {
		alone += "#endif\n"
	}
	return alone
}

// Rest returns the file as it must be after the preamble: each open group begins
// again, and takes the branch that the preamble took. All that follows keeps its line.
func (p Part) Rest(text string) string {
	var b strings.Builder
	for depth := 1; depth <= p.Open; depth++ {
		b.WriteString("#ifdef " + branchMacro + strconv.Itoa(depth) + "\n")
	}
	blank := strings.Repeat("\n", strings.Count(text[p.Start:p.End], "\n")-p.Open)
	return text[:p.Start] + b.String() + blank + text[p.End:]
}

// Files is how the levels of a source are found.
type Files interface {
	Read(path string) string
	Exists(path string) bool
	// OwnFolder returns the folder of the search path that has a header, with its slash, unless that is a system folder.
	OwnFolder(header string, quoted bool) (string, bool)
}

// IncludedFrom begins the line with which a message of clang's names an #include.
const IncludedFrom = "In file included from "

// maxParts bounds how deep a level lies.
const maxParts = 4

// Levels lists where a source can be cut, shortest preamble first.
func Levels(source string, files Files) []Level {
	w := walk{Files: files, levels: []Level{{Parts: []Part{{Path: source}}}}}
	w.file(Level{}, Part{Path: source}, "")
	return w.levels
}

type walk struct {
	Files
	levels []Level
}

// file adds the levels in one file, which the outer level has led to.
func (w *walk) file(outer Level, part Part, stack string) {
	text := w.Read(part.Path)
	directives := outer.Directives
	part.First, part.End = len(directives), part.Start
	here := func() Level {
		return Level{slices.Clip(directives), append(slices.Clip(outer.Parts), part)}
	}
	// pastFirstBranch has an element for each open group.
	var pastFirstBranch []bool
	included, mayEnter := false, len(outer.Parts)+1 < maxParts
	for {
		words, start, end := nextDirective(text, part.End)
		d, keyword, ok := classify(words)
		depth := len(pastFirstBranch)
		if !ok || depth == 0 && (strings.HasPrefix(keyword, "el") || keyword == "endif") {
			return
		}
		if d.Header != "" {
			d.Depth, d.Line = len(outer.Parts), 1+strings.Count(text[:start], "\n")
			d.Stack = stack + IncludedFrom + part.Path + ":" + strconv.Itoa(d.Line) + ":\n"
			w.resolve(&d, part.Path)
		}
		// A header with no guard may be read again, and would then miss what was cut out.
		if len(outer.Parts) > 0 && part.Start == 0 && !w.isReadOnce(d) {
			return
		}
		part.Through = end
		if d.Path != "" && depth == 0 && mayEnter {
			mayEnter = false
			w.enter(here(), d)
		}
		switch {
		case strings.HasPrefix(keyword, "if"):
			pastFirstBranch = append(pastFirstBranch, false)
		case strings.HasPrefix(keyword, "el"):
			pastFirstBranch[depth-1] = true
		case keyword == "endif":
			// One level after the group serves as well as those inside it.
			for pastFirstBranch = pastFirstBranch[:depth-1]; w.levels[len(w.levels)-1].open() >= depth; {
				w.levels, included = w.levels[:len(w.levels)-1], true
			}
		}
		directives, included = append(slices.Clip(directives), d), included || d.Header != ""
		part.End, part.Open = end, len(pastFirstBranch)
		if !w.standsTogether(here()) {
			return
		}
		if included && !slices.Contains(pastFirstBranch, true) {
			w.levels, included = append(w.levels, here()), false
		}
	}
}

// enter adds the levels in a header.
func (w *walk) enter(outer Level, d Directive) {
	if slices.ContainsFunc(outer.Parts, func(p Part) bool { return filepath.Clean(p.Path) == filepath.Clean(d.Path) }) {
		return
	}
	start, guard := skipGuard(w.Read(d.Path))
	before := len(w.levels)
	w.file(outer, Part{Path: d.Path, IncludedAt: d.Line, Start: start, Guard: guard}, d.Stack)
	// A level that leaves one of the header's #if groups open is not supported.
	for len(w.levels) > before && w.levels[len(w.levels)-1].open() > 0 {
		w.levels = w.levels[:len(w.levels)-1]
	}
}

// isReadOnce reports whether a directive includes a header that a second #include would skip.
func (w *walk) isReadOnce(d Directive) bool {
	if d.Path == "" {
		return false
	}
	end, _ := skipGuard(w.Read(d.Path))
	return end > 0
}

func (w *walk) resolve(d *Directive, includer string) {
	d.Folder, _ = filepath.Split(includer)
	if d.Folder == "" {
		d.Folder = "./"
	}
	if filepath.IsAbs(d.Header) {
		return
	}
	if d.Quoted && w.Exists(d.Folder+d.Header) {
		d.Path = d.Folder + d.Header
	} else if folder, ok := w.OwnFolder(d.Header, d.Quoted); ok {
		d.Path = folder + d.Header
	}
}

// standsTogether reports whether a level's directives mean the same when they are moved to one file.
func (w *walk) standsTogether(l Level) bool {
	place, namesLine := l.Place(), false
	for _, d := range l.Directives {
		if d.Quoted && d.Folder != place && (d.IsBeside() || place != "" && w.Exists(place+d.Header)) {
			return false
		}
		if namesLine && (strings.HasPrefix(d.keyword(), "if") || strings.HasPrefix(d.keyword(), "elif")) {
			return false
		}
		namesLine = namesLine || strings.Contains(d.Text, "__LINE__")
	}
	return true
}
