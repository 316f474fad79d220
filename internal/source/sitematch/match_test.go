package sitematch

import (
	"fmt"
	"testing"

	"github.com/twincc/twincc/internal/source/cpptext"
)

// partners matches two bodies of a function. For each of the host's sites it gives its partner's index, -1 for none, or -2 if it is ambiguous.
func partners(t *testing.T, source, host, device string) string {
	t.Helper()
	side := func(body string) Side {
		sites := cpptext.ParsePreprocessed("# 1 \"k.cu\"\nvoid run() {\n" + body + "\n}\n").Sites("")
		return Side{sites, sites.All}
	}
	var files cpptext.Files
	files.Set("k.cu", "void run() {\n"+source+"\n}\n")
	hosts := side(host)
	m := Match(hosts, side(device), &files)
	var got []int
	for _, site := range hosts.Sites {
		switch partner := m.Partners[site]; {
		case partner != nil:
			got = append(got, partner.Index)
			if m.Label(partner) != site.Index {
				t.Errorf("the partner of site %d has the label %d", site.Index, m.Label(partner))
			}
		case m.Ambiguous[site]:
			got = append(got, -2)
		default:
			got = append(got, -1)
		}
	}
	return fmt.Sprint(got)
}

func TestSitesOfOneLineAreMatched(t *testing.T) {
	block := func(types ...string) (line string) {
		for _, name := range types {
			line += "{ using T = " + name + "; f([] { T x; }); } "
		}
		return line
	}
	// The scanner sees only the first name of a declaration.
	cases := func(before string, numbers ...int) (line string) {
		for _, n := range numbers {
			line += fmt.Sprintf("case %d: { %s int M, N = %[1]d; f([] { N; }); } ", n, before)
		}
		return line
	}
	for _, c := range []struct{ why, host, device, want string }{
		{"cases in another order", cases("", 1, 2), cases("", 2, 1), "[1 0]"},
		{"another case in the same place", cases("", 1, 2), cases("", 3, 2), "[-2 1]"},
		{"cases with statements that depend on the pass", cases("log;", 1, 2, 3), cases("", 3, 1), "[1 -1 0]"},
		{"another order", "f([] { a; }); f([] { b; });", "f([] { b; }); f([] { a; });", "[1 0]"},
		{"one less", "f([] { a; }); f([] { b; });", "f([] { b; });", "[-1 0]"},
		{"equal tokens with other meanings", block("char", "short", "int"), block("short", "int", "long"), "[-2 0 1]"},
		{"a declaration that depends on the pass", block("char", "int"), block("long", "int"), "[0 1]"},
		{"tokens that depend on the pass", "f([] { log; a; }); f([] { log; b; });", "f([] { a; }); f([] { b; });", "[0 1]"},
		{"the same with one more on each side", "f([] { log; a; }); f([] { log; b; });", "f([] { b; }); f([] { c; });", "[-2 0]"},
		{"other roles", "f([] { a; });", "g([] { b; });", "[-2]"},
		{"what is around a match", "[&] { log; f([] { a; }); }();", "g([&] { f([] { a; }); });", "[0 1]"},
	} {
		if got := partners(t, "MACRO", c.host, c.device); got != c.want {
			t.Errorf("%s: the partners are %s, want %s", c.why, got, c.want)
		}
	}
}

func TestSitesInBranchesAreMatched(t *testing.T) {
	const oneIf, twoIfs = "#if HOST\nH\n#else\nD\n#endif", "#if HOST\nH\n#endif\n#if !HOST\nD\n#endif"
	deviceLine := map[string]string{oneIf: "\n\n\n", twoIfs: "\n\n\n\n"}
	for _, c := range []struct{ why, source, host, device, want string }{
		{"a deliberate pair", oneIf, "f([] { a; });", "f([] { b; });", "[0]"},
		{"through a variable", oneIf, "f([] { a; });", "auto v = [] { b; }; f(v);", "[0]"},
		{"other roles", oneIf, "f([] { a; });", "g([] { b; });", "[-1]"},
		{"other template arguments", oneIf, "f<1>([] { a; });", "f<2>([] { b; });", "[0]"},
		{"two conditionals", twoIfs, "f([] { a; });", "f([] { b; });", "[0]"},
		{"another order, and tokens that depend on the pass", oneIf, "f([] { log; a; }); f([] { log; b; });", "f([] { b; }); f([] { a; });", "[1 0]"},
		{"two for one", oneIf, "f([] { a; }); f([] { b; });", "f([] { c; });", "[-2 -2]"},
		{"another order and one other local", twoIfs, "int a; f([] { a; }); f([] { b; });", "long a; f([] { b; }); f([] { a; });", "[1 0]"},
	} {
		host, device := "\n"+c.host, deviceLine[c.source]+c.device
		if got := partners(t, c.source, host, device); got != c.want {
			t.Errorf("%s: the partners are %s, want %s", c.why, got, c.want)
		}
	}
}
