package cluster

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/executor/cache/inputs"
	"github.com/twincc/twincc/internal/executor/cluster/sandbox"
	"github.com/twincc/twincc/internal/loader"
)

// knownSum is what cksum printed for a file, which holds while the file's stamp does.
type knownSum struct {
	Stamp, Sum  string
	IsKnownTool bool
}

const sumsName = "tools"

func stampOf(path string) string {
	var info unix.Stat_t
	_ = unix.Stat(path, &info)
	return fmt.Sprint(info.Ino, info.Size, info.Mtim, info.Ctim)
}

// sum describes tools as a worker will: by cksum, which every image has, and which reads a compiler in a
// tenth of the time of sha256sum. It is there to catch another build of a tool, not a worker that lies.
// The programs are those that the action starts. It stays here unless twincc knows what they read.
func (e *Executor) sum(ctx context.Context, programs, others []string) (tools []sandbox.Tool, err error) {
	paths := slices.Concat(programs, others)
	if at := slices.IndexFunc(paths, func(path string) bool { return !filepath.IsAbs(path) }); at >= 0 {
		return nil, unsuited("%s is no absolute path", paths[at])
	}
	known := map[string]knownSum{}
	stale := func() []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return known[path].Stamp == stampOf(path) })
	}
	e.Folder.load(sumsName, &known)
	if len(stale()) > 0 {
		e.Folder.update(ctx, sumsName, &known, func() { err = e.runCksum(ctx, stale(), known) })
	}
	for i, path := range paths {
		if err == nil && i < len(programs) && !known[path].IsKnownTool {
			return nil, unsuited("%s is no tool that twincc knows, and could run anything", path)
		}
		tools = append(tools, sandbox.Tool{Path: path, Sum: known[path].Sum, IsProgram: action.IsELF(path)})
	}
	return tools, err
}

func (e *Executor) runCksum(ctx context.Context, paths []string, into map[string]knownSum) error {
	// Another command may have been quicker.
	if len(paths) == 0 {
		return nil
	}
	var stamps []string
	for _, path := range paths {
		stamps = append(stamps, stampOf(path))
	}
	result, err := e.Local.Run(ctx, action.Action{Name: "cksum", Args: append([]string{"cksum"}, paths...)})
	sums := strings.Split(strings.TrimSuffix(string(result.Stdout), "\n"), "\n")
	if err != nil || result.Failed() || len(sums) != len(paths) {
		return unsuited("cksum cannot read all of %s", strings.Join(paths, ", "))
	}
	for i, path := range paths {
		into[path] = knownSum{stamps[i], sums[i], inputs.IsKnownTool(path)}
	}
	return nil
}

// neutralLibraries only run a program, or serve parts of it that a compile never reaches. A worker may have other builds of them.
const neutralLibraries = "ld-linux libc. libpthread. libdl. librt. libutil. libgcc_s. libstdc++. " +
	"libtinfo libncurses libedit. libbsd. libmd. libffi. libxml2. libicu libiconv. liblzma. libz3."

// canChangeOutput reports whether another build of a library could make a tool write other bytes.
func canChangeOutput(tool, library string) bool {
	name := filepath.Base(library)
	// LLVM, cicc and ptxas fold calls such as sin(1.0) with libm, whose last bits vary. GCC uses MPFR, and cudafe++ folds none.
	if strings.HasPrefix(name, "libm.") {
		return !slices.Contains([]string{"cc1plus", "cudafe++"}, filepath.Base(tool))
	}
	return !slices.ContainsFunc(strings.Fields(neutralLibraries), func(start string) bool { return strings.HasPrefix(name, start) })
}

// librariesOf lists the libraries that a worker must have as they are here, to run some tools.
func (e *Executor) librariesOf(tools []string) []string {
	var all []string
	for _, tool := range tools {
		all = append(all, e.libraries.Get(tool, func() []string {
			paths, _ := loader.System().Libraries(tool)
			return slices.DeleteFunc(paths, func(library string) bool { return !canChangeOutput(tool, library) })
		})...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
