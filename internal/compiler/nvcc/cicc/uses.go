package cicc

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/source/cpptext"
)

// cicc defines every struct that the source needs, in host functions too. So a definition does not show that the
// device's code reads one. The bodies of its functions do: they follow a pointer to the struct, or hold one by value.

// OnlyPointedTo returns the structs and unions that the device's code at most copies or tests pointers to, by cicc's names.
// Pointers of one name count as one, which can only leave a struct out of the result.
func (c *Code) OnlyPointedTo() map[string]bool {
	s := cpptext.NewStream(c.text[:c.bodiesAt] + "\n" + reachable(c.text[c.bodiesAt:]))
	followed := map[string]bool{}
	firstBody := s.Len()
	for at := s.Len() - 1; at >= 0 && s.Token(at).Offset >= c.bodiesAt; at-- {
		firstBody = at
		if s.IsIdentifier(at) && isFollowed(s, at) {
			followed[s.Text(at)] = true
		}
	}
	// The text is read backwards, since a declaration names its type first, and a typedef comes before its uses.
	needed, declaresFollowed := map[string]bool{}, false
	for at := s.Len() - 1; at >= 0; at-- {
		word := s.Text(at)
		_, isTypedef := c.typedefs[word]
		switch {
		case s.Is(at, ";", ",", "{", "}"):
			declaresFollowed = false
		case isTypedef || s.Is(at-1, "struct", "union"):
			needed[word] = needed[word] || declaresFollowed || at >= firstBody && needsDefinition(s, at)
			// A needed typedef, at its own declaration, passes that on to the type that it stands for.
			declaresFollowed = isTypedef && needed[word] && at < firstBody
		case followed[word]:
			declaresFollowed = true
		}
	}
	carried := map[string]bool{}
	for name := range c.records {
		if !needed[name] {
			carried[name] = true
		}
	}
	return carried
}

// reachable drops the static and inline functions that no kernel, external function or variable leads to.
// cicc writes those too if they could run on a device, as the implicit constructor of any class can.
func reachable(bodies string) string {
	s := cpptext.NewStream(bodies)
	var kept []span
	unreached := map[string]span{}
	for from, at := 0, 0; at < s.Len(); at = s.Next(at) {
		isFunction := s.Is(at, "{") && s.Is(at-1, ")")
		if !isFunction && !s.Is(at, ";") {
			continue
		}
		head, name := s.Texts(from, at), s.Partner(at-1)-1
		isLocal := (slices.Contains(head, "static") || slices.Contains(head, "__inline__")) && !slices.Contains(head, "__global__")
		if isFunction && isLocal && s.IsIdentifier(name) {
			unreached[s.Text(name)] = span{from, s.Next(at)}
		} else {
			kept = append(kept, span{from, s.Next(at)})
		}
		from = s.Next(at)
	}
	var text strings.Builder
	for ; len(kept) > 0; kept = kept[1:] {
		for _, word := range s.Texts(kept[0].from, kept[0].to) {
			if function, isNew := unreached[word]; isNew {
				kept = append(kept, function)
				delete(unreached, word)
			}
			text.WriteString(word + " ")
		}
	}
	return text.String()
}

// isFollowed reports whether a name, or a call of it, is the operand of *, ->, [] or pointer arithmetic.
// An operand of ?: counts too, since the result may be followed.
func isFollowed(s *cpptext.Stream, name int) bool {
	start, end := name, name+1
	if s.Is(end, "(") {
		end = s.Next(end)
	}
	for {
		// A star after a type belongs to a declaration.
		isDereferenced := s.Is(start-1, "*") && (!s.IsIdentifier(start-2) || s.Is(start-2, "return"))
		if isDereferenced || s.Is(start-1, "+", "-", ":") || s.Is(end, "[", "+", "-", ":") {
			return true
		}
		if !s.Is(end, ")") {
			return false
		}
		start, end = s.Partner(end), end+1
		// These parentheses hold a call's arguments.
		if s.IsIdentifier(start-1) && !s.Is(start-1, "return") {
			return false
		}
	}
}

// needsDefinition reports whether a type's name in a function declares a value, or casts anything but null to a pointer.
func needsDefinition(s *cpptext.Stream, name int) bool {
	end := name + 1
	for s.Is(end, "*", "const", "volatile", "__restrict__") {
		end++
	}
	return !s.Is(name+1, "*") || s.Is(end, ")") && !s.Is(end+1, "0", "0L", "0LL")
}
