package cache

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// logger takes the place of getenv. It allocates nothing, since cicc's allocator calls it.
const logger = `#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include <unistd.h>
char *getenv(const char *name) {
  char line[1024];
  write(9, line, stpcpy(stpcpy(stpcpy(stpcpy(line, program_invocation_short_name), " "), name), "\n") - line);
  size_t length = strlen(name);
  for (char **entry = environ; entry && *entry; entry++)
    if (!strncmp(*entry, name, length) && (*entry)[length] == '=') return *entry + length + 1;
  return 0;
}`

// readButHarmless are the variables that the tools read and that need not be in their keys.
var readButHarmless = []string{
	// They choose where temporary files go, how memory is allocated, and what a terminal shows. cicc only tests the last.
	"TMPDIR", "TMP", "TEMP", "TEMPDIR", "MALLOC_CONF", "MAKEFLAGS", "TERM", "bar",
	// They matter only in a link.
	"LIBRARY_PATH", "LPATH", "CONDA_BUILD_SYSROOT",
	// What comes of them is in the key: the programs that are found, the include path, and the folder where an output names it.
	"PATH", "COMPILER_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "PWD",
}

func TestToolsReadNoOtherVariables(t *testing.T) {
	env, dir := testkit.NeedTools(t, "clang", "cuda", "hip"), t.TempDir()
	const script = `printf %s "$1" | gcc -x c -w -shared -fPIC - -o logger.so
		echo '__attribute__((global)) void k(int *p) { *p = 1; } void f(int unused) {}' >k.cu
		echo 'typedef struct {} dim3; int hipLaunchKernel(void *, dim3, dim3, void **, unsigned long, void *);' >hip.h
		exec 9>>log
		export LD_PRELOAD=$PWD/logger.so
		nvcc -ccbin g++ -arch=sm_80 -g -Xcompiler -Wunused-parameter -c k.cu
		clang++ -fno-integrated-cc1 --offload-arch=gfx906 -nogpuinc -nogpulib -include hip.h -x hip -c k.cu`
	if _, err := env.Output(dir, "sh", "-ec", script, "sh", logger); err != nil {
		t.Fatal(err)
	}
	log, err := os.ReadFile(filepath.Join(dir, "log"))
	if err != nil || !strings.Contains(string(log), "cicc ") || !strings.Contains(string(log), "cc1plus CPATH") {
		t.Fatalf("the tools were not observed: %v", err)
	}
	for line := range strings.Lines(string(log)) {
		program, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		isDriver := program == "nvcc" || program == "clang++"
		if !isDriver && !slices.Contains(readButHarmless, name) && !hasAnyPrefix(name+"=", slices.Concat(toolVariables, messageVariables)) {
			t.Errorf("%s reads %s, which is in no key", program, name)
		}
	}
}
