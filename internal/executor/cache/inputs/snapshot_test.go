package inputs

import "testing"

func TestMoveChangesOnlyPathsThatBeginWithTheCheckout(t *testing.T) {
	for text, want := range map[string]string{
		"/src/lib/src/a.h:1: warning":         "/$work/lib/src/a.h:1: warning",
		"from /src/k.cu:1,\n/src/a.h(2)":      "from /$work/k.cu:1,\n/$work/a.h(2)",
		"\x1b[1m/src/a.h \x1b[K/src/b.h":      "\x1b[1m/$work/a.h \x1b[K/$work/b.h",
		"‘/src/a.h’":                          "‘/$work/a.h’",
		"/usr/src/a.h lib/src/a.h ../src/a.h": "/usr/src/a.h lib/src/a.h ../src/a.h",
	} {
		if got := (Move{From: "/src", To: "/$work"}).Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
