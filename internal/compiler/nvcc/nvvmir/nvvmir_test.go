package nvvmir

import (
	"bytes"
	"os"
	"testing"
)

// The module ids in testdata/build.sh.
const firstID, movedID = "_11111111_4_k_cu_11111111", "_9abcdef0_4_k_cu_9abcdef0"

func sample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func module(t testing.TB, name, moduleID string) Module {
	t.Helper()
	m, err := Read(sample(t, name+".bc"), moduleID)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMovedCodeGetsCiccsOwnPTX(t *testing.T) {
	for _, arch := range []string{"80", "120"} {
		first, moved, changed := module(t, "first"+arch, firstID), module(t, "moved"+arch, movedID), module(t, "changed"+arch, firstID)
		if !bytes.Equal(first.Key, moved.Key) || bytes.Equal(first.Key, changed.Key) {
			t.Fatalf("sm_%s: the keys are %x, %x once moved, and %x once changed", arch, first.Key, moved.Key, changed.Key)
		}
		got, err := Relocate(sample(t, "first"+arch+".ptx"), first.Origin, moved.Origin)
		if err != nil || !bytes.Equal(got, sample(t, "moved"+arch+".ptx")) {
			t.Errorf("sm_%s: got %v and\n%s", arch, err, got)
		}
	}
}

func TestUnaccountedPTXIsNotMoved(t *testing.T) {
	first, moved := module(t, "first80", firstID), module(t, "moved80", movedID)
	for _, line := range []string{"\t.loc\t1 999 1", "\t.loc\t7 5 0", "\t.loc\t1 0 99", "\t.loc\t1 5 0 prologue_end", "\t.file\t2 \"/other.h\""} {
		if _, err := Relocate(append(sample(t, "first80.ptx"), line+"\n"...), first.Origin, moved.Origin); err == nil {
			t.Errorf("%q passed", line)
		}
	}
}

// On a full disk a tool may write part of a file.
func TestCutBitcodeHasNoKey(t *testing.T) {
	data := sample(t, "first80.bc")
	for length := 0; length < len(data); length += 4 {
		if _, err := Read(data[:length], firstID); err == nil {
			t.Errorf("%d of %d bytes passed", length, len(data))
		}
	}
}

func FuzzReadAndRelocate(f *testing.F) {
	for _, arch := range []string{"80", "120"} {
		f.Add(sample(f, "first"+arch+".bc"), sample(f, "first"+arch+".ptx"))
	}
	moved := module(f, "moved80", movedID)
	f.Fuzz(func(t *testing.T, bitcode, ptx []byte) {
		m, err := Read(bitcode, firstID)
		if err != nil {
			return
		}
		if len(m.Key) == 0 {
			t.Error("it has no key")
		}
		_, _ = Relocate(ptx, m.Origin, moved.Origin)
	})
}
