package outline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheToolkitIsKnownByItsRealPathToo(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil || os.MkdirAll(root+"/cuda-13/include", 0o700) != nil || os.Symlink("cuda-13", root+"/cuda") != nil {
		t.Fatal("cannot make a toolkit's folders")
	}
	text := ""
	for _, file := range []string{root + "/cuda/include/cuda_runtime.h", root + "/cuda-13/include/cccl/cub/cub.cuh", "k.cu"} {
		text += fmt.Sprintf("# 1 %q 1\nint x;\n", file)
	}
	if files := Read(text).Files(); !slices.Contains(files, "k.cu") || slices.ContainsFunc(files, filepath.IsAbs) {
		t.Errorf("outlined %q", files)
	}
}
