package origin

import (
	"slices"
	"testing"

	"github.com/twincc/twincc/internal/format"
)

func TestRoundTrip(t *testing.T) {
	want := [][]string{{"sm_75", "sm_80"}, {"sm_90a"}, {"sm_75", "sm_80"}}
	if got := Decode(Encode(want), len(want)); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"lists":[["sm_80"]],"fat_binaries":[0,0]}`, `{"lists":[["sm_80"]],"fat_binaries":[0]}`, `{"lists":[[]],"fat_binaries":[1,-1]}`, `{`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := Decode(data, 2); got != nil && len(got) != 2 {
			t.Errorf("got %d lists for 2 fat binaries", len(got))
		}
	})
}

func FuzzDecodeEntries(f *testing.F) {
	for _, seed := range []string{`{"fat_binary":1,"targets":["sm_75"]}`, `{"fat_binary":-1}`, "{\n\x00"} {
		f.Add([]byte(seed))
	}
	images, want := []format.Part{{Target: "sm_80", Data: []byte("code")}}, []string{"sm_80", "sm_90"}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := map[uint64][]string{}
		decodeEntries(slices.Concat(data, []byte("\n"), EncodeEntry(images, want)), got)
		if !slices.Equal(got[fingerprint(images)], want) {
			t.Errorf("the entry after %q is lost", data)
		}
	})
}
