package atomicfile

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestOpenDescriptorIsWrittenInPlace(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "redirected"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	err = Write(fmt.Sprint("/dev/fd/", file.Fd()), []byte("code"))
	if text, _ := os.ReadFile(file.Name()); err != nil || string(text) != "code" {
		t.Fatalf("the file holds %q: %v", text, err)
	}
	if !IsStream("/dev/stdout") || IsStream(file.Name()) || IsStream("absent.o") {
		t.Fatal("a stream is taken for a file, or the reverse")
	}
}
