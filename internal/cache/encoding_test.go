package cache

import (
	"bytes"
	"testing"
)

func FuzzDecode(f *testing.F) {
	key, want := KeyOf("job"), bytes.Repeat([]byte("output"), 20)
	whole, err := encode(key, want)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(whole)
	f.Fuzz(func(t *testing.T, entry []byte) {
		var got []byte
		if ok := decode(key, entry, &got); ok != bytes.Equal(entry, whole) || ok && !bytes.Equal(got, want) {
			t.Fatalf("decoded %t: %q", ok, got)
		}
		if decode(KeyOf("another job"), entry, &got) {
			t.Fatal("an entry passed for another key's")
		}
		// A right sum over wrong contents, as a faulty server could hold, must not crash.
		decode(key, append(entry[:len(entry):len(entry)], seal(key, entry)...), new([]candidate))
	})
}
