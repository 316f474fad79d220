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

func TestHeadersEnd(t *testing.T) {
	if rest := translated[HeadersEnd(translated, "k.cu"):]; !strings.HasPrefix(rest, "# 3 \"k.cu\"\ngo(") {
		t.Error(rest)
	}
}
