package offload_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/checker/audit"
	"github.com/twincc/twincc/internal/checker/compare"
	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/runs"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/offload"
)

// layersOfImage leave a container with lib/k.o, which is cuda.o, and env/linked.o, which is split.o.
func layersOfImage(t *testing.T) (lower, upper []byte) {
	old := stored(t, "split.o")
	files := tarOf(t, entry{"lib/k.o", old}, entry{"lib/gone.o", old}, entry{"opt/deep/old.o", old}, entry{"cache/linked.o", old})
	var link bytes.Buffer
	w := tar.NewWriter(&link)
	if w.WriteHeader(&tar.Header{Name: "env/linked.o", Typeflag: tar.TypeLink, Linkname: "cache/linked.o"}) != nil || w.Close() != nil {
		t.Fatal("cannot write a link")
	}
	const endMark = 1024
	return append(files[:len(files)-endMark], link.Bytes()...), tarOf(t,
		entry{"./lib/k.o", stored(t, "cuda.o")}, entry{"lib/.wh.gone.o", nil}, entry{"opt/.wh..wh..opq", nil}, entry{".wh.cache", nil},
		entry{"lib/k-1.2.dist-info/RECORD", []byte("k.o,,\n")})
}

func ociImage(t *testing.T, lower, upper []byte) []entry {
	const layer = `{"mediaType": "application/vnd.oci.image.layer.v1.tar+gzip", "digest": "sha256:%s"}`
	return []entry{
		{"blobs/sha256/0a", gzipped(t, upper)},
		{"blobs/sha256/0b", gzipped(t, lower)},
		{"blobs/sha256/0c", fmt.Appendf(nil, `{"schemaVersion": 2, "layers": [`+layer+`,`+layer+`]}`, "0b", "0a")},
		{"blobs/sha256/0d", []byte(`{"schemaVersion": 2, "manifests": [{"digest": "sha256:0c"}, {"digest": "sha256:ff"}, {"digest": "sha256:0e"}]}`)},
		{"blobs/sha256/0e", []byte(`{"schemaVersion": 2, "layers": [{"mediaType": "application/vnd.in-toto+json", "digest": "sha256:0d"}]}`)},
		{"index.json", []byte(`{"schemaVersion": 2, "manifests": [{"digest": "sha256:0d"}]}`)},
	}
}

func TestContainerImages(t *testing.T) {
	lower, upper := layersOfImage(t)
	first, second := strings.Repeat("1", 64)+"/layer.tar", strings.Repeat("2", 64)+"/layer.tar"
	docker := []entry{{first, upper}, {second, lower}, {"manifest.json", fmt.Appendf(nil, `[{"Layers": [%q, %q]}]`, second, first)}}
	dir := t.TempDir()
	for _, e := range ociImage(t, lower, upper) {
		name := filepath.Join(dir, "layout", e.name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		write(t, name, e.data)
	}
	for _, path := range []string{
		write(t, filepath.Join(dir, "docker.tar"), tarOf(t, docker...)),
		write(t, filepath.Join(dir, "docker.tar.gz"), gzipped(t, tarOf(t, docker...))),
		write(t, filepath.Join(dir, "oci.tar"), tarOf(t, ociImage(t, lower, upper)...)),
		filepath.Join(dir, "layout"),
	} {
		table := runs.Tabulate([]string{path}, runs.Options{})
		var got []string
		for _, row := range table.Rows {
			got = append(got, strings.ReplaceAll(row.File+" of "+row.Package+" for "+row.Targets[len(row.Targets)-1], path, "image"))
		}
		want := []string{"image(lib/k.o) of k 1.2 (pip) for compute_80", "image(env/linked.o) of image for sm_80"}
		if !slices.Equal(got, want) || table.Unreadable != nil {
			t.Errorf("%s: got %q, errors %v; want %q", path, got, table.Unreadable, want)
		}
	}

	cut := write(t, filepath.Join(dir, "cut.tar"), tarOf(t, docker[1:]...))
	if files, err := offload.List(cut); files != nil || err == nil || !strings.Contains(err.Error(), "layer 2 of the container image") {
		t.Errorf("with its top layer missing: got %v, error %v", files, err)
	}
	// This only starts as an image does.
	expectSplit(t, "(blobs/split.o)", tarOf(t, entry{"blobs/split.o", stored(t, "split.o")}, entry{"manifest.json", []byte(`{"name": "app"}`)}))
}

// twoPlatforms is what docker save writes from containerd's store. Of a third platform it has only the manifest.
func twoPlatforms(t *testing.T, tag string, amd64, arm64 []byte) string {
	const manifest = `{"schemaVersion": 2, "layers": [{"mediaType": "tar", "digest": "sha256:%s"}]}`
	const platform = `{"digest": "sha256:%s", "platform": {"architecture": %q}}`
	return write(t, filepath.Join(t.TempDir(), "image.tar"), tarOf(t,
		entry{"blobs/sha256/0a", tarOf(t, entry{"lib/k", amd64})},
		entry{"blobs/sha256/0b", tarOf(t, entry{"lib/k", arm64})},
		entry{"blobs/sha256/1a", fmt.Appendf(nil, manifest, "0a")},
		entry{"blobs/sha256/1b", fmt.Appendf(nil, manifest, "0b")},
		entry{"blobs/sha256/1c", fmt.Appendf(nil, manifest, "0c")},
		entry{"blobs/sha256/20", fmt.Appendf(nil, `{"manifests": [`+platform+`,`+platform+`,`+platform+`]}`, "1a", "amd64", "1b", "arm64", "1c", "s390x")},
		entry{"index.json", fmt.Appendf(nil, `{"schemaVersion": 2, "manifests": [{"digest": "sha256:20", "annotations": {"io.containerd.image.name": %q}}]}`, tag)},
		entry{"manifest.json", fmt.Appendf(nil, `[{"RepoTags": [%q], "Layers": ["blobs/sha256/0a"]}]`, tag)}))
}

func TestEachPlatformOfAnImageStandsAlone(t *testing.T) {
	hip, arm := stored(t, "hip.so"), stored(t, "hip-arm64.so")
	both := twoPlatforms(t, "app:stable", hip, arm)
	report := audit.Check([]string{both}, audit.Options{})
	if report.Files != 2 || report.Unreadable != nil {
		t.Errorf("%d files were read, with the errors %v", report.Files, report.Unreadable)
	}
	for _, f := range report.Findings {
		if f.ID == finding.SharedStub {
			t.Errorf("two platforms were checked against each other: %s", f.Message)
		}
	}

	// The code that amd64 loses is still there for arm64.
	diff, err := compare.Files(both, twoPlatforms(t, "app:main", stored(t, "cuda.o"), hip), filewalk.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(diff.Losses) == 0 || diff.Losses[0].File != "amd64/lib/k" {
		t.Errorf("the losses are %v", diff.Losses)
	}
}
