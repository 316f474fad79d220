// Command release builds the archives and wheels of a release, and their checksums.
// One commit and one version of Go give the same bytes on any machine.
//
//	go run ./scripts/release FOLDER OS/ARCH...
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// member is a file in an archive.
type member struct {
	name string
	mode fs.FileMode
	data []byte
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: release FOLDER OS/ARCH...")
	}
	if err := release(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(folder string, platforms []string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		files, err := pack(platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		for _, file := range files {
			if err := os.WriteFile(filepath.Join(folder, file.name), file.data, 0o666); err != nil {
				return err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(file.data), file.name)
		}
	}
	fmt.Print(&sums)
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums.Bytes(), 0o666)
}

// pack returns the archive for a platform, and its wheel if pip has a name for the platform.
func pack(platform string) ([]member, error) {
	system, arch, _ := strings.Cut(platform, "/")
	program, err := build(system, arch)
	if err != nil {
		return nil, err
	}
	info, err := buildinfo.Read(bytes.NewReader(program.data))
	if err != nil {
		return nil, err
	}
	// Files get the commit's time. Outside a git checkout there is none.
	stamp := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	for _, setting := range info.Settings {
		if committed, err := time.Parse(time.RFC3339, setting.Value); setting.Key == "vcs.time" && err == nil {
			stamp = committed
		}
	}
	members, err := documents()
	if err != nil {
		return nil, err
	}
	version := strings.Trim(info.Main.Version, "()")
	top := fmt.Sprintf("twincc-%s-%s-%s", version, system, arch)
	extension, packer := ".tar.gz", packTar
	if system == "windows" {
		extension, packer = ".zip", packZip
	}
	archive, err := packer(top, append(members, program), stamp)
	files := []member{{name: top + extension, data: archive}}
	if err != nil || wheelPlatforms[platform] == "" {
		return files, err
	}
	wheel, err := packWheel(version, wheelPlatforms[platform], program, stamp)
	return append(files, wheel), err
}

func build(system, arch string) (member, error) {
	program := member{name: "twincc", mode: 0o755}
	if system == "windows" {
		program.name += ".exe"
	}
	folder, err := os.MkdirTemp("", "twincc-release")
	if err != nil {
		return program, err
	}
	defer os.RemoveAll(folder)
	output := filepath.Join(folder, program.name)
	// The version comes from git, whatever the go command's own settings say.
	inCheckout := exec.Command("git", "rev-parse", "HEAD").Run() == nil
	cmd := exec.Command("go", "build", "-trimpath", fmt.Sprint("-buildvcs=", inCheckout), "-ldflags=-s -w", "-o", output, "./cmd/twincc")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch, "GOAMD64=v1", "GOARM64=v8.0")
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return program, err
	}
	program.data, err = os.ReadFile(output)
	return program, err
}

// documents are the manual, and the examples that its commands use.
func documents() ([]member, error) {
	var members []member
	for _, pattern := range []string{"LICENSE", "README.md", "CHANGELOG.md", "docs/*.md", "docs/*/*.md", "cmake/*.cmake", "examples/*.*", "examples/*/*.*"} {
		paths, _ := filepath.Glob(pattern)
		for _, file := range paths {
			data, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			members = append(members, member{filepath.ToSlash(file), 0o644, data})
		}
	}
	return members, nil
}

func packTar(top string, members []member, stamp time.Time) ([]byte, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	w := tar.NewWriter(compressor)
	for _, m := range members {
		err := w.WriteHeader(&tar.Header{Name: path.Join(top, m.name), Mode: int64(m.mode), Size: int64(len(m.data)), ModTime: stamp})
		if err == nil {
			_, err = w.Write(m.data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressor.Close())
	return out.Bytes(), err
}

func packZip(top string, members []member, stamp time.Time) ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, m := range members {
		header := &zip.FileHeader{Name: path.Join(top, m.name), Method: zip.Deflate, Modified: stamp}
		header.SetMode(m.mode)
		file, err := w.CreateHeader(header)
		if err == nil {
			_, err = file.Write(m.data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}
