package outline

import (
	"slices"

	"github.com/twincc/twincc/internal/source/cpptext"
)

// definesUniqueFunction reports whether the text certainly defines a host function or a kernel that no other file of a program can.
// A definition does not always show its linkage: an earlier declaration may have said static, or a type in its head may come from an
// unnamed namespace. So none counts whose head has a name that such a declaration introduced.
func (o *Outline) definesUniqueFunction() bool {
	doubtful := map[string]bool{}
	for d := range o.code.Declarations() {
		var head []string
		for at := d.First; at < d.End && (d.Body == 0 || at < d.Body); at++ {
			head = append(head, o.code.Text(at))
		}
		inClass, isLocal := false, slices.ContainsFunc(head, func(word string) bool { return doubtful[word] })
		for s := d.Scope; s != nil; s = s.Outer {
			inClass, isLocal = inClass || s.Class, isLocal || s.Anonymous
		}
		isLocal = isLocal || d.Function != "" && d.Has("static") && !inClass
		mayRepeat := d.Has("inline", "__inline__", "__inline", "constexpr", "consteval") || d.HasAttribute("weak") || slices.Contains(head, "weak")
		switch {
		case d.Function == "" && isLocal:
			o.markTypes(doubtful, d, head)
		case d.Function == "":
		case len(d.Names) == 0 || len(head) < 2:
		case isLocal && !inClass && len(d.Qualifiers) == 0, mayRepeat && d.Body == 0:
			doubtful[o.code.Text(d.Names[len(d.Names)-1])] = true
		case isLocal || inClass || mayRepeat || slices.Contains(head[1:], "auto"):
		case d.Body == 0:
			if isExplicitInstantiation := head[0] == "template" && !slices.Contains(head[:2], "<"); isExplicitInstantiation {
				return true
			}
		case !d.Has("template") && (!d.HasAttribute("device") || d.HasAttribute("host", "global")):
			return true
		}
	}
	return false
}

// markTypes adds the names that a declaration of a class, an enumeration or an alias introduces.
func (o *Outline) markTypes(names map[string]bool, d *cpptext.Declaration, head []string) {
	// Attributes may stand between the keyword and the name, so this takes all that comes before a base, a body or a definition.
	if at := slices.IndexFunc(head, func(word string) bool {
		return slices.Contains([]string{"struct", "class", "union", "enum", "using"}, word)
	}); at >= 0 {
		for _, word := range head[at+1:] {
			if word == ":" || word == "=" || word == "{" {
				break
			}
			names[word] = names[word] || cpptext.Token{Text: word}.IsIdentifier() && word != "__attribute__"
		}
	}
	if d.Has("typedef") || d.Body != 0 {
		for _, at := range d.Names {
			names[o.code.Text(at)] = true
		}
	}
}
