package clang

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
)

// installationPlaces are where the driver looks for a toolkit or a GCC that the command does not name, below the system root.
// It takes the newest /opt/rocm-VERSION, and prefers each of these to the distribution's own in /usr.
var installationPlaces = []string{"/opt", "/opt/rocm", "/opt/rh", "/usr/local/cuda", "/usr/local/include/hip"}

// watched lists the paths that could change the jobs which clang's driver plans, if they were edited, created or removed.
// It lists none if the driver may have read files that twincc cannot name, and the driver is then asked each time.
func watched(command []string, answer string) []string {
	p, err := plan.Parse(answer)
	if err != nil || slices.ContainsFunc(command, namesUnseenFiles) {
		return nil
	}
	var paths []string
	programs := []string{command[0], family.CompilerName(command)}
	if slices.ContainsFunc(programs, isScript) || isCompiledWrapper(command, p) || mayDetect(command, answer, p) {
		return nil
	}
	for _, config := range p.Configs() {
		text, err := os.ReadFile(config)
		if err != nil || mayIncludeFiles(string(text)) || strings.Contains(string(text), "--config") {
			return nil
		}
		paths = append(paths, filepath.Dir(config), config)
	}
	for line := range strings.Lines(p.Banner) {
		if label, folder, _ := strings.Cut(strings.TrimSpace(line), ": "); label == "InstalledDir" || strings.HasSuffix(label, "file directory") {
			paths = append(paths, folder)
		}
	}
	for _, job := range p.Jobs {
		programs = append(programs, job[0], job.Tool())
		for _, folder := range job.SearchPath().System {
			paths = append(paths, folder+"/cuda.h", folder+"/hip/hip_version.h")
			// The driver takes the newest GCC that it finds.
			if installation, _, isGCC := strings.Cut(folder, "/../../../"); isGCC {
				paths = append(paths, filepath.Dir(installation))
			}
		}
		for _, place := range installationPlaces {
			paths = append(paths, job.Value("-isysroot")+place)
		}
		// It is the driver that gives this warning.
		if job.Has("-Wmissing-include-dirs", "-Werror=missing-include-dirs", "-Weverything") {
			paths = append(paths, job.SearchPath().User...)
		}
		for _, header := range job.Values("-include", "-include-pch") {
			paths = append(paths, header+".pch", header+".gch")
		}
		paths = append(paths, job.Values("-mlink-builtin-bitcode", "-include-pch", "-fsanitize-system-ignorelist=*")...)
	}
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			paths = append(paths, path)
		}
		for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
			paths = append(paths, filepath.Join(folder, filepath.Base(program)))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// namesUnseenFiles reports whether a word is a response file that is missing, or that may include others.
func namesUnseenFiles(word string) bool {
	path, isResponseFile := strings.CutPrefix(word, "@")
	if !isResponseFile {
		return false
	}
	if !cc1.IsRegular(path) {
		return true
	}
	text, err := os.ReadFile(path)
	return err != nil || mayIncludeFiles(string(text))
}

// mayIncludeFiles reports whether a response or configuration file may name another with "@". A zero byte means UTF-16, which is not searched.
func mayIncludeFiles(text string) bool { return strings.ContainsAny(text, "@\x00") }

// isScript reports whether a program is a script, of which twincc cannot know what it reads.
func isScript(program string) bool {
	path, err := exec.LookPath(program)
	return err == nil && !action.IsELF(path)
}

// isCompiledWrapper reports whether a command's program is not the clang that runs its jobs. hipcc is such a
// program: it reads files of its own, and looks for the machine's GPUs unless the command names a target.
func isCompiledWrapper(command []string, p *plan.Plan) bool {
	program := command[0]
	if filepath.Base(program) != family.CompilerName(command) {
		program = command[1]
	}
	path, _ := exec.LookPath(program)
	path, _ = filepath.EvalSymlinks(path)
	// A compiler cache passes -### on to the compiler on PATH, and Intel's driver to the clang beside it.
	if slices.Contains([]string{"ccache", "sccache"}, filepath.Base(path)) || strings.Contains(p.Banner, "Intel(R)") {
		return false
	}
	return slices.ContainsFunc(p.Jobs, func(job plan.Job) bool { return job.IsCompile() && !action.IsSameFile(path, job[0]) })
}

// mayDetect reports whether the driver may have looked at this machine's GPUs or processor.
// Its answer repeats the arguments, with those from configuration files and the environment.
func mayDetect(command []string, answer string, p *plan.Plan) bool {
	words := strings.Join(command, " ") + " " + answer
	if regexp.MustCompile(`[=,]native\b`).MatchString(words) {
		return true
	}
	// OpenMP also detects the GPU for a triple that comes without one.
	return slices.ContainsFunc(p.Jobs, func(job plan.Job) bool {
		gpu := job.Value("-target-cpu")
		return job.Has("-fopenmp-is-target-device") && gpu != "" && !slices.ContainsFunc(command, func(word string) bool { return strings.Contains(word, gpu) })
	})
}
