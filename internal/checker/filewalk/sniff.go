package filewalk

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/twincc/twincc/internal/format/ar"
	"github.com/twincc/twincc/internal/format/compressed"
	"github.com/twincc/twincc/internal/format/rpm"
)

// headSize is how much of a file decides whether it is worth reading.
const headSize = 4096

// layout is the way in which a file holds others.
type layout uint8

const (
	plainFile layout = iota
	arArchive
	zipArchive
	rpmPackage
	// The rest are read from front to back, and need not be in memory.
	compressedStream
	tarArchive
	cpioArchive
	strippedCpio
)

func (l layout) isSequential() bool { return l >= compressedStream }

func startsWith(head []byte, magics ...string) bool {
	for _, magic := range magics {
		if bytes.HasPrefix(head, []byte(magic)) {
			return true
		}
	}
	return false
}

func layoutOf(head []byte) layout {
	switch {
	// A tar starts with a name, which could look like anything.
	case isTar(head):
		return tarArchive
	case ar.Is(head):
		return arArchive
	case startsWith(head, "PK\x03\x04", "PK\x05\x06"), isZipApp(head):
		return zipArchive
	case rpm.Is(head):
		return rpmPackage
	case compressed.MethodOf(head) != "":
		return compressedStream
	case isCpio(head):
		return cpioArchive
	case rpm.IsStripped(head):
		return strippedCpio
	}
	return plainFile
}

// isZipApp reports whether a zip file follows a line that names an interpreter, as Python's zipapp, pex and shiv write it.
func isZipApp(head []byte) bool {
	_, rest, _ := bytes.Cut(head, []byte("\n"))
	return startsWith(head, "#!") && startsWith(rest, "PK\x03\x04")
}

// isTar goes by the header's checksum where there is no magic, as in the oldest form.
func isTar(head []byte) bool {
	const blockSize, sumStart, sumEnd, magicStart = 512, 148, 156, 257
	if len(head) < blockSize {
		return false
	}
	if startsWith(head[magicStart:], "ustar\x0000", "ustar  \x00") {
		return true
	}
	stated, err := strconv.ParseUint(string(bytes.Trim(head[sumStart:sumEnd], " \x00")), 8, 32)
	var sum uint64
	for i, b := range head[:blockSize] {
		if i >= sumStart && i < sumEnd {
			b = ' '
		}
		sum += uint64(b)
	}
	return err == nil && stated == sum
}

func isCpio(head []byte) bool {
	const headerSize = 110
	return startsWith(head, "070701", "070702") && len(head) > headerSize && len(bytes.Trim(head[:headerSize], "0123456789abcdefABCDEF")) == 0
}

// appImage is the one opaque format that is run as it is. The others must be unpacked first.
const appImage = "an AppImage"

const aotritonArchive = "an archive of AOTriton's kernels"

// errAOTriton stands for all such archives in the walk. PyTorch for ROCm has thousands beside its libraries, which are still judged.
var errAOTriton = &OpaqueError{What: aotritonArchive + "; any other .aks2 files are not read either", incidental: true}

// opaque returns the error for a file in a format from opaqueFormat.
func (w *walker) opaque(f File, format string) error {
	if f.Found && format == aotritonArchive {
		if slices.ContainsFunc(w.failures, func(earlier *Error) bool { return errors.Is(earlier, errAOTriton) }) {
			return nil
		}
		return errAOTriton
	}
	err := &OpaqueError{What: format}
	if f.Found && format != appImage {
		f.Data = nil
		err.Archive = &f
	}
	return err
}

// opaqueFormat names the formats that can hold programs, and that twincc cannot open. It is "" for any other.
func opaqueFormat(head []byte) string {
	switch {
	case startsWith(head, "7z\xbc\xaf\x27\x1c"):
		return "a 7z archive"
	case startsWith(head, "Rar!\x1a\x07"):
		return "a RAR archive"
	case startsWith(head, "MSCF\x00\x00\x00\x00"):
		return "a Windows cabinet"
	case startsWith(head, "\x7fELF\x02\x01\x01\x00AI\x02"):
		return appImage
	case startsWith(head, "hsqs"):
		return "a SquashFS image"
	case startsWith(head, "#!/usr/bin/env run-singularity\n\x00SIF_MAGIC"):
		return "an Apptainer image"
	case startsWith(head, "AKS2") && len(head) > 16 && compressed.MethodOf(head[16:]) != "":
		return aotritonArchive
	case startsWith(head, "LZIP\x01"):
		return "an lzip stream"
	case startsWith(head, "\x5d\x00\x00\x80\x00", "\x5d\x00\x00\x00\x04"):
		return "an LZMA stream"
	case startsWith(head, "#!") && bytes.Contains(head, []byte("Makeself")), startsWith(head, "#!/bin/sh\n#\n# Created by constructor"):
		return "a self-extracting script"
	}
	return ""
}
