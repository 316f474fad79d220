package nvcc

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/atomicfile"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cmdline"
	"github.com/twincc/twincc/internal/compiler/unitid"
)

// whole describes a source that only nvcc itself can compile, for a reason.
func (j *job) whole(reason error) family.Source {
	hasSides := !errors.Is(reason, family.ErrNothingToAgree)
	source := family.Source{Path: j.source, Output: j.output, NoSteps: family.ErrNothingToAgree, Compile: j.compileWhole(hasSides, family.Log{})}
	source.MessagesInAnyOrder = j.args.Has("-t")
	source.CompilerOwnsOutput = true
	if hasSides && !j.args.DeviceOnly() {
		source.NoSteps = family.Unverifiable(reason.Error())
	}
	return source
}

// compileWhole returns a source's Compile. The plan has already passed on what nvcc says of the flags.
func (j *job) compileWhole(isCUDA bool, alreadySaid family.Log) func(context.Context, family.Work, family.Purpose) ([]byte, family.Log, error) {
	compile := func(ctx context.Context, exec action.Executor, flags []string) ([]byte, family.Log, error) {
		a := action.Action{Name: "nvcc", Args: slices.Concat([]string{j.program}, j.words)}
		j.addFlags(&a, flags)
		if err := j.makeOutputFolder(); err != nil {
			return nil, family.Log{}, err
		}
		log, err := family.RunDriver(ctx, exec, a)
		log.Stdout = strings.TrimPrefix(log.Stdout, alreadySaid.Stdout)
		log.Stderr = strings.TrimPrefix(log.Stderr, alreadySaid.Stderr)
		// What nvcc wrote to /dev/stdout is in the log, and a pipe or a device cannot be read back.
		if err != nil || atomicfile.IsStream(j.output) {
			return nil, log, err
		}
		output, err := os.ReadFile(j.output)
		return output, log, err
	}
	return func(ctx context.Context, work family.Work, purpose family.Purpose) ([]byte, family.Log, error) {
		if purpose == family.ToDeliver && isCUDA && !j.args.Has("-cuda") {
			flags, err := j.reproducibleFlags()
			if err != nil {
				return nil, family.Log{}, err
			}
			// This nvcc may not take them.
			if output, log, err := compile(ctx, work.Exec, flags); err == nil {
				return output, log, nil
			}
		}
		return compile(ctx, work.Exec, nil)
	}
}

// reproducibleFlags returns the flags that make the output depend on the unit id, and not on chance or on the folder of the source.
func (j *job) reproducibleFlags() ([]string, error) {
	basis := j.basis()
	basis.Files = j.args.LocalFiles(j.source)
	id := unitid.Derive(basis)
	// The front end hashes this path into the module id, and reads nothing from it.
	flags := []string{"-Xcudafe", "--orig_src_path_name=" + id}
	if !j.args.Has("-frandom-seed") {
		flags = append(flags, "--frandom-seed="+id)
	}
	// Kept files have no random names, nor have those that are named after the object.
	folder := j.Temp.Path("")
	if j.args.Keeps() || j.args.Has("-keep-dir", "-objtemp") || strings.ContainsAny(folder, cmdline.SpecialCharacters) {
		return flags, nil
	}
	return append(flags, "--keep", "--keep-dir", folder, "-Xcompiler", "-fdebug-prefix-map="+folder+"=."), os.MkdirAll(folder, 0o700)
}

// basis returns what the unit id depends on, but for the contents of the source.
func (j *job) basis() unitid.Basis {
	basis := unitid.Basis{Source: j.source, Output: j.output, Ordinal: j.ordinal, Macros: j.args.Values("-D")}
	if j.source == j.stdinCopy {
		basis.Source = cmdline.Stdin
	}
	if j.args.Links() {
		basis.Output = j.args.Value("-o")
	}
	return basis
}
