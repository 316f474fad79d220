package clang

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
)

func TestTheBannerSaysWhatIsKnownOfARelease(t *testing.T) {
	unit := &plan.Unit{Jobs: []plan.Job{strings.Fields("clang -cc1 -fcuda-is-device -target-cpu sm_80 -x cuda k.cu")}, Devices: []int{0}}
	for banner, want := range map[string]string{
		"Debian clang version 22.1.8 (1)": "Debian clang 22.1.8 true []",
		"clang version 18.1.8":            "clang 18.1.8 true [brief debug information line tables from one front end]",
		"clang version 24.1.0":            "clang 24.1.0 false [line tables from one front end]",
		"clang version 23.0.0git (abc)":   "clang 23.0.0git false []",
		"HIP 6\nAMD clang version 19.0.0": "AMD clang 19.0.0 false []",
	} {
		id := (&planner{Command: Command{&family.Command{Words: []string{"clang++"}}, &plan.Arguments{}}, banner: banner}).identify(unit)
		if got := fmt.Sprint(id.Name, " ", id.Tested, " ", id.Lacks); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
