package finding

import (
	"bytes"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/model/entity"
)

func missingIn(file string, targets ...string) Finding {
	return Finding{ID: MissingKernel, Position: entity.Position{File: file}, Name: "k", Targets: targets}
}

func TestBaselineFollowsAFileToItsNextVersion(t *testing.T) {
	for _, c := range []struct {
		old, next string
		same      bool
	}{
		{"libk.so.1.0.0", "libk.so.2", true},
		{"libk.so", "libk.so.1.1rc1", true},
		{"libk-1.2.so", "libk-1.10.1.so", true},
		{"libk-17.so.1", "libk-18.so.1", true},
		{"libk-0a1b2c3d.so.1.2", "libk-ffee0011.so.1.3", true},
		{"libk-1-0a1b2c3d.so", "libk-2-ffee0011.so", true},
		{"_k.cpython-311-x86_64-linux-gnu.so", "_k.cpython-313t-aarch64-linux-gnu.so", true},
		{"_k.cpython-311-x86_64-linux-gnu.so", "_k.abi3.so", true},
		{"_k.cp311-win_amd64.pyd", "_k.cp312-win_amd64.pyd", true},
		{"k64_11.dll", "k64_12.dll", true},
		{"k-1.0-cp311-cp311-linux_x86_64.whl", "k-1.1-cp312-abi3-manylinux_2_28_x86_64.whl", true},
		{"k-1.0.whl(k/libk.so.1)", "k-2.0.whl(k/libk.so.2)", true},
		{"app-1.2.3", "app-1.3", true},
		{"libk.so.1", "libj.so.1", false},
		{"libk2.so", "libk3.so", false},
		{"libk_cuda11.so", "libk_cuda12.so", false},
		{"part_1.o", "part_2.o", false},
		{"k.1.sm_80.cubin", "k.1.sm_90.cubin", false},
		{"libk.so", "libk.a", false},
	} {
		b, next := NewBaseline([]Finding{missingIn(c.old, "sm_80")}), []Finding{missingIn(c.next, "sm_80")}
		if accepted, used := len(b.Filter(next)) == 0, len(b.Unused(next)) == 0; accepted != c.same || used != c.same {
			t.Errorf("%s to %s: accepted is %v, and used is %v", c.old, c.next, accepted, used)
		}
	}
}

func TestAnUpdateKeepsRemarks(t *testing.T) {
	old, err := ReadBaseline(strings.NewReader(`{"owner": {"team": "a<b>"}, "Version": 1, "accepted": [
		{"id": "missing-kernel", "file": "libk.so.1", "name": "k", "targets": ["sm_50"], "why": "no half"},
		{"id": "missing-kernel", "file": "libk.so.1", "name": "k", "targets": ["sm_52"], "why": "no room"},
		{"id": "missing-kernel", "file": "gone.so", "name": "k", "targets": ["sm_50"], "why": "gone"},
		{"why": [1], "id": "missing-kernel", "file": "j.o", "name": "k", "targets": ["sm_50"]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	findings := []Finding{missingIn("libk.so.2", "sm_50", "sm_52"), missingIn("j.o", "sm_60")}
	const want = `{"version":1,"owner":{"team":"a<b>"},"accepted":[` +
		`{"id":"missing-kernel","file":"j.o","name":"k","targets":["sm_60"],"why":[1]},` +
		`{"id":"missing-kernel","file":"libk.so.2","name":"k","targets":["sm_50","sm_52"],"why":"nohalf"},` +
		`{"id":"missing-kernel","file":"libk.so.2","name":"k","targets":["sm_52"],"why":"noroom"}]}`
	// A second update must change nothing.
	for _, wantDropped := range []int{1, 0} {
		updated, dropped := old.Update(findings)
		var text bytes.Buffer
		if err := WriteJSON(&text, updated); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(strings.Fields(text.String()), ""); got != want || len(dropped) != wantDropped {
			t.Fatalf("got %s, and dropped %+v", got, dropped)
		}
		if old, err = ReadBaseline(&text); err != nil {
			t.Fatal(err)
		}
	}
}

func TestASlipInABaselineHasItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\"version\": 1,\r\n\"accepted\": [\r\n{},\r\n]}":             "line 4: invalid character ']'",
		"{\"version\": 1,\n\"accepted\": [{\"targets\":\n\"sm_80\"}]}": "line 3: accepted.targets cannot be a JSON string",
		"{\"version\": 1, \"accepted\": []}\n=======\n":                "line 2: invalid character '='",
		`{"version": 1, "configurePresets": []}`:                       `it has no "accepted"`,
	} {
		if _, err := ReadBaseline(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func lostOn(device string, kernels ...string) []Finding {
	return []Finding{{ID: MissingTarget, Position: entity.Position{File: "k.so"}, Targets: []string{device}, Affected: kernels}}
}

func TestAnAcceptedTargetIsLimitedToItsKernels(t *testing.T) {
	b := NewBaseline(append(lostOn("sm_80", "a"), lostOn("sm_80", "b")...))
	if len(b.Accepted) != 1 || len(b.Filter(lostOn("sm_80", "b", "a"))) != 0 || len(b.Filter(lostOn("sm_80", "a"))) != 0 {
		t.Errorf("%+v is not one entry for both kernels", b.Accepted)
	}
	if len(b.Filter(lostOn("sm_80", "a", "c"))) != 1 || len(b.Filter(lostOn("sm_70", "a"))) != 1 {
		t.Error("a further loss is accepted")
	}
	if notes := b.Filter(lostOn("sm_80", "a", "_Z1cv"))[0].Notes; len(notes) != 1 || notes[0].Message != "new since the baseline: c()" {
		t.Errorf("the notes are %v", notes)
	}
}

func TestEntriesOfEarlierReleasesMatch(t *testing.T) {
	b, err := ReadBaseline(strings.NewReader(`{"version": 1, "accepted": [
		{"id": "missing-target", "file": "k.so", "targets": ["sm_80"], "why": "Hopper only"},
		{"id": "missing-kernel", "file": "k.so", "name": "_ZN21CUB_200802_SM_700_8001kEv", "targets": ["sm_70"]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	rebuilt := missingIn("k.so", "sm_70")
	rebuilt.Name = "_ZN25CUB_200802_SM_700_800_9001kEv"
	findings := append(lostOn("sm_80", "a"), rebuilt)
	if left, unused := b.Filter(findings), b.Unused(findings); len(left)+len(unused) > 0 {
		t.Errorf("not accepted: %+v; unused: %+v", left, unused)
	}
	updated, _ := b.Update(findings)
	if len(updated.Filter(lostOn("sm_80", "b"))) != 1 || updated.Accepted[1].Remarks["why"] == nil {
		t.Errorf("an update must limit the entry and keep its remark: %+v", updated.Accepted)
	}
}
