package offload_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/twincc/twincc/offload"
)

func ExampleList() {
	files, err := offload.List("testdata/stored/split.o")
	if err != nil {
		log.Fatal(err)
	}
	for _, image := range files[0].FatBinaries[0].Images {
		for _, s := range image.Symbols {
			fmt.Println(image.Target, s.Kind, s.Demangled, s.Params)
		}
	}
	// Unordered output:
	// sm_80 variable samples []
	// sm_80 kernel void fill<float>(float*, float) [{0 8} {8 4}]
}

func ExampleCheck() {
	report, err := offload.Check([]string{"testdata/stored/split.o"}, offload.CheckOptions{Require: []string{"sm_89"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range report.Findings {
		fmt.Println(f.ID+":", f.Message)
	}
	// Output:
	// missing-kernel: kernel void fill<double>(double*, double) is registered by the host but missing from sm_80
	// size-mismatch: variable samples has 32 bytes on the host but 16 bytes on sm_80
}

func ExampleExtract() {
	dir, err := os.MkdirTemp("", "images")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	written, err := offload.Extract([]string{"testdata/stored/hip.so"}, dir, offload.ExtractOptions{Targets: []string{"gfx906"}})
	for _, path := range written {
		fmt.Println(filepath.Base(path))
	}
	fmt.Println(err)
	// Output:
	// hip.so.1.hsaco
	// hip.so.2.hsaco
	// <nil>
}

func ExampleDiff() {
	differences, err := offload.Diff("testdata/stored/sycl-2.o", "testdata/stored/sycl-2-clash.o")
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range differences {
		fmt.Printf("%s %s %q %q\n", d.Targets, d.Change, d.NameA, d.NameB)
	}
	// Output:
	// [spir64] image "" ""
	// [host] removed "_ZTS3OwnILi2EE" ""
	// [host] added "" "_ZTSZL3ownPiEUlvE_"
}
