package shrink

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/ar"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/format/pefile"
	"github.com/twincc/twincc/internal/rewrite/hostelf"
)

func isZip(data []byte) bool { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }

// isBinary reports whether the first bytes of a file are those of an ELF file or of an archive of them.
func isBinary(head []byte) bool { return elffile.Is(head) || ar.Is(head) }

// whyUnsupported says why a file of a kind that holds GPU code cannot be shrunk. It is "" for any other, and goes by the first bytes.
func whyUnsupported(head []byte) string {
	switch {
	case ar.IsThin(head):
		return "it is a thin archive, whose objects are files of their own"
	case bytes.HasPrefix(head, []byte("!<arch>\ndebian-binary")):
		return "it is a Debian package"
	case isBinary(head):
	case pefile.KindOf(head) != pefile.None:
		return "it is a Windows file"
	case device.Sniff(head) == format.Bitcode:
		return "it is compiler bitcode"
	case device.IsContainer(head) || device.Sniff(head) != format.Unknown:
		return "it is GPU code with no host code around it"
	}
	return ""
}

// refusal returns an error for an input that is of no kind that can be shrunk.
func refusal(data []byte) error {
	const accepted = "shrink takes an ELF program, library or object, an archive of objects, a wheel or a folder"
	why := whyUnsupported(data)
	if elffile.Is(data) {
		_, err := hostelf.Parse(data)
		if _, isValid := errors.AsType[*hostelf.UnsupportedError](err); !isValid {
			return err
		}
		return fmt.Errorf("it cannot be shrunk, because %w", err)
	}
	switch {
	case why != "":
		return fmt.Errorf("%s; %s", why, accepted)
	case ar.Is(data):
		_, err := ar.Parse(data)
		return err
	case isZip(data):
		_, err := openWheel(data)
		return err
	}
	return errors.New(accepted + "; unpack any other package, and shrink its folder")
}

// hintsAtGPUCode reports whether a file that cannot be parsed might hold GPU code. Other such files are copied without a note or an error.
func hintsAtGPUCode(data []byte) bool {
	if device.IsContainer(data) || device.Sniff(data) == format.Cubin || device.Sniff(data) == format.CodeObject {
		return true
	}
	for _, sign := range []string{"\x50\xed\x55\xba\x01\x00\x10\x00", "__CLANG_OFFLOAD_BUNDLE__", ".nv_fatb", ".hip_fat"} {
		if bytes.Contains(data, []byte(sign)) {
			return true
		}
	}
	return false
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
