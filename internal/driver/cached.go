package driver

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/cache"
	"github.com/twincc/twincc/internal/finding"
	"github.com/twincc/twincc/internal/inputs"
	"github.com/twincc/twincc/internal/plan"
)

// evidence gives the snapshots of what a step read, or why there can be none.
// Taking them is slow, so it happens beside the steps that follow.
type evidence func() ([]*inputs.Snapshot, error)

func known(snapshots []*inputs.Snapshot) evidence {
	return func() ([]*inputs.Snapshot, error) { return snapshots, nil }
}

func unstable(reason string) evidence {
	return func() ([]*inputs.Snapshot, error) { return nil, fmt.Errorf("%w: %s", inputs.ErrUnstable, reason) }
}

// dependOn notes what the unit's output depends on.
func (u *unit) dependOn(e evidence) {
	u.evidenceMutex.Lock()
	defer u.evidenceMutex.Unlock()
	u.evidence = append(u.evidence, e)
}

// stepKey is all that decides a step's result, besides the files in its snapshots.
type stepKey struct {
	Stage       cache.Stage
	Job         plan.Job
	Environment []string
	// Inputs are the sums of its temporary inputs, or of its source.
	Inputs []inputs.Digest
	// Folder is set for a step that reads sources, since their paths may be relative.
	Folder string
	Edits  sourceEdits
}

// toolEnvironment lists the variables that reach a job other than through its flags.
var toolEnvironment = sync.OnceValue(func() []string {
	prefixes := []string{"LD_LIBRARY_PATH=", "LD_PRELOAD=", "PTXAS", "LLVM_", "OFFLOAD_BUNDLER_", "COMPRESSED_BUNDLE_", "CCC_", "SOURCE_DATE_EPOCH="}
	return slices.Sorted(slices.Values(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})))
})

// withoutTemporaries hides the names of a job's temporary files, which differ in every run.
func (s *session) withoutTemporaries(job plan.Job) plan.Job {
	hidden := slices.Clone(job)
	for i, arg := range hidden {
		parts := strings.Split(arg, s.temp)
		for n := 1; n < len(parts); n++ {
			_, rest, listed := strings.Cut(parts[n], ",")
			if parts[n] = ""; listed {
				parts[n] = "," + rest
			}
		}
		hidden[i] = strings.Join(parts, "<temporary>")
	}
	return hidden
}

// recall looks a step up, and counts the answer.
func (u *unit) recall(stage cache.Stage, name string, q cache.Query, value any) bool {
	defer u.span("look up "+name, nil)()
	match, ok := u.cache.Lookup(q, value)
	if !ok {
		u.cache.Count(stage, cache.Miss)
		return false
	}
	u.cache.Count(stage, cache.Hit)
	u.dependOn(known(match.Snapshots))
	u.tell("cache hit for " + name)
	return true
}

// keep stores a step's result beside the steps that follow.
func (u *unit) keep(name string, q cache.Query, read evidence, value any) {
	read = sync.OnceValues(read)
	u.dependOn(read)
	u.cache.Later(func() {
		defer u.span("store "+name, nil)()
		if snapshots, err := read(); err == nil {
			u.cache.Store(q, snapshots, value)
		}
	})
}

// tell shows under -v what the cache did.
func (u *unit) tell(message string) {
	if u.Verbose {
		fmt.Fprintf(os.Stderr, "%s: remark: %s\n", finding.Printable(u.source), finding.Printable(message))
	}
}

// cachedStep runs a job whose only inputs are temporary files and those that
// it names, unless the cache has its result. Failures are not kept.
func (u *unit) cachedStep(stage cache.Stage, name string, job plan.Job, sums []inputs.Digest, run func() (generated, error)) (generated, error) {
	if u.cache == nil {
		return run()
	}
	q := cache.Query{Scope: cache.Shared, Key: cache.KeyOf(stepKey{
		Stage: stage, Job: u.withoutTemporaries(job), Environment: toolEnvironment(), Inputs: sums,
	})}
	var out generated
	if u.recall(stage, name, q, &out) {
		return out, nil
	}
	out, err := run()
	if err == nil && !out.Failed() {
		u.keep(name, q, u.toolEvidence(job), out)
	}
	return out, err
}

// runTool runs an assembler, linker or packager of the plan.
func (u *unit) runTool(ctx context.Context, index int, job plan.Job) error {
	needs := u.planned.Needs(index)
	if u.cache == nil {
		return u.runLogged(ctx, job, &u.logs[index])
	}
	// What follows the host is an assembler, which may read any file, or only bundles.
	if slices.Contains(needs, u.planned.Host) || !strings.HasPrefix(job.Output(), u.temp) {
		u.dependOn(u.toolEvidence(job))
		return u.runLogged(ctx, job, &u.logs[index])
	}
	var sums []inputs.Digest
	for _, need := range needs {
		input, err := os.ReadFile(u.jobs[need].Output())
		if err != nil {
			return err
		}
		sums = append(sums, sha256.Sum256(input))
	}
	ran := false
	out, err := u.cachedStep(cache.Tool, job.Tool(), job, sums, func() (out generated, err error) {
		ran = true
		if out.Result, err = u.run(ctx, job.Tool(), job); err == nil && !out.Failed() {
			out.Output, err = os.ReadFile(job.Output())
		}
		return out, err
	})
	if err == nil && !ran {
		err = os.WriteFile(job.Output(), out.Output, 0o600)
	}
	if err != nil {
		return err
	}
	return u.record(job, out.Result, &u.logs[index])
}

// unreadFlags have values that may be the name of a file which the job does not read.
var unreadFlags = []string{
	"-o", "-MT", "-dependency-file", "-main-file-name", "-include", "-D*", "-object-file-name=*", "-split-dwarf-file",
	"-split-dwarf-output", "-opt-record-file", "-stack-usage-file", "-coverage-*", "-fprofile-instrument-path=*", "-x",
}

// toolEvidence covers a job's program, and each file that its flags name: device libraries, profiles, plugins.
func (s *session) toolEvidence(job plan.Job) evidence {
	return func() ([]*inputs.Snapshot, error) {
		paths := programFiles(job[0])
		// This one runs its neighbours.
		if job.Tool() == "clang-linker-wrapper" {
			for _, name := range []string{"clang", "lld", "ld.lld"} {
				paths = append(paths, programFiles(filepath.Join(filepath.Dir(job[0]), name))...)
			}
		}
		flags := job.Without(unreadFlags...)[1:]
		if job.IsCompile() {
			flags = flags[:len(flags)-1]
		}
		for _, arg := range flags {
			for _, path := range []string{arg, arg[strings.LastIndexByte(arg, '=')+1:], strings.TrimPrefix(arg, "@")} {
				if !strings.HasPrefix(path, "-") && !strings.HasPrefix(path, s.temp) && isRegular(path) {
					paths = append(paths, path)
				}
			}
		}
		slices.Sort(paths)
		snapshot, err := s.cache.Disk.RecordFiles(slices.Compact(paths))
		return []*inputs.Snapshot{snapshot}, err
	}
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// programFiles returns a program and the LLVM libraries that it loads, which are most of a compiler.
func programFiles(program string) []string {
	path, err := exec.LookPath(program)
	if err != nil {
		return nil
	}
	paths := []string{path}
	resolved, _ := filepath.EvalSymlinks(path)
	file, err := elf.Open(resolved)
	if err != nil {
		return paths
	}
	defer file.Close()
	libraries, _ := file.ImportedLibraries()
	for _, library := range libraries {
		if !strings.HasPrefix(library, "libLLVM") && !strings.HasPrefix(library, "libclang") && !strings.HasPrefix(library, "liblld") {
			continue
		}
		for _, folder := range []string{filepath.Dir(resolved) + "/../lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"} {
			if candidate := filepath.Join(folder, library); isRegular(candidate) {
				paths = append(paths, candidate)
				break
			}
		}
	}
	return paths
}
