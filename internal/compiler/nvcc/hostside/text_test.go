package hostside

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

const translated = `# 1 "k.cu"
# 5 "header.h"
int declared;
# 3 "k.cu"
go(__nv_dl_wrapper_t< __nv_dl_tag<void (*)(int *
# 3
out),(& ::run),2> , typename __nvdl_remove_ref<decltype(row)>::type, decltype(this) const>(tag{} , row, this)
#if 0
[=]
#if 0
{ BODY; }
#endif
#endif
);
`

func TestCaptures(t *testing.T) {
	got := ""
	for _, l := range Lambdas(translated) {
		got += fmt.Sprint(l.Function, l.Number, l.Captures, l.After.File)
	}
	if got != "run2 [row this]k.cu" {
		t.Error(got)
	}
}

func TestRelevantPart(t *testing.T) {
	same := func(edited string, linesMatter bool) bool {
		return bytes.Equal(RelevantPart(translated, linesMatter), RelevantPart(edited, linesMatter))
	}
	inPlace, longer := strings.Replace(translated, "BODY", "other", 1), strings.Replace(translated, "BODY", "one;\ntwo", 1)
	if !same(inPlace, true) || !same(longer, false) || same(longer, true) || same(strings.Replace(translated, "go(", "stop(", 1), false) {
		t.Error("only an edit to device code keeps the relevant part, and where lines matter only one that moves none")
	}
}

func TestRelevantPartKnowsSystemHeaders(t *testing.T) {
	part := func(text string) string { return string(RelevantPart(text, false)) }
	system := strings.Replace(translated, `"header.h"`, `"header.h" 3`, 1)
	if part(system) == part(translated) {
		t.Error("a header that is no longer a system header may get warnings, so the part must change")
	}
	if part(system) != part(strings.Replace(system, "int declared", "# 9\n# 7 \"other.h\" 3\nint declared", 1)) {
		t.Error("a move from one system header to another must keep the part")
	}
	if got := capturedBy("decltype(\n# 1 \"header.h\" 3\nrow)>"); fmt.Sprint(got) != "[row]" {
		t.Error("a capture from a system header's macro is read as", got)
	}
}

func TestHeadersEnd(t *testing.T) {
	if rest := translated[HeadersEnd(translated, "k.cu"):]; !strings.HasPrefix(rest, "# 3 \"k.cu\"\ngo(") {
		t.Error(rest)
	}
}
