//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/twincc/twincc/internal/testkit/toolchain"
)

const (
	// The mixed build has so many files, and starts them all at once. Those at heavyAt use CUTLASS.
	mixedFiles = 32
	// pairFiles is the number of files in the builds at -j2.
	pairFiles = 6
	// The mixed build's budget is the plain compiler's peak on a heavy file, and one part in budgetMargin more.
	budgetMargin = 4
)

var heavyAt = []int{1, 3}

// compareMemory prints the rows whose names begin with "memory/".
func (b bench) compareMemory() error {
	tools, err := toolchain.Load("cmake", "libraries")
	if err != nil {
		return err
	}
	ninja := tools.Command("", "ninja").Path
	nvcc := slices.Concat(nvccCompilers(workload{targets: []string{"sm_80"}})[0].command, []string{"--expt-relaxed-constexpr", "-I" + tools.Get("CUTLASS_INCLUDE")})
	m := memoryBench{b, ninja, nvcc}
	for _, table := range []func() error{m.ownProcess, m.twoAtOnce, m.mixed} {
		if err := table(); err != nil {
			return err
		}
	}
	return nil
}

type memoryBench struct {
	bench
	ninja string
	nvcc  []string
}

// wanted returns the names that the filter lets through.
func (m memoryBench) wanted(table string, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !m.filter.MatchString("memory/" + table + "/" + name) })
}

func withTwincc(command []string) []string { return append([]string{"twincc"}, command...) }

func (m memoryBench) ownProcess() error {
	for i, file := range m.wanted("own", "cub", "cutlass") {
		s, err := m.compileOne(file, withTwincc(m.nvcc))
		if err != nil {
			return err
		}
		if i == 0 {
			printTable("memory/own: a cold compile by nvcc for one GPU", "File", "twincc's own peak", "With its steps")
		}
		printRow(file, megabytes(s.ownPeakBytes), megabytes(s.peakBytes))
	}
	return nil
}

func (m memoryBench) compileOne(file string, command []string) (sample, error) {
	p, err := m.newProject()
	if err != nil {
		return sample{}, err
	}
	defer p.remove()
	if err := (workload{file: file}).write(p.dir, 0, edits{}); err != nil {
		return sample{}, err
	}
	return p.compile(command)
}

func (m memoryBench) twoAtOnce() error {
	w := workload{file: "small", language: toolchain.CUDA, targets: []string{"sm_75", "sm_80", "sm_90"}}
	commands := map[string][]string{"nvcc": nvccCompilers(w)[0].command, "clang": w.compilers(m.env)[0].command}
	files := slices.Repeat([]string{w.file}, pairFiles)
	for i, name := range m.wanted("j2", "nvcc", "clang") {
		plain, err := m.buildOnce(files, commands[name], 2)
		if err != nil {
			return err
		}
		got, err := m.buildOnce(files, withTwincc(commands[name]), 2)
		if err != nil {
			return err
		}
		if i == 0 {
			printTable(fmt.Sprintf("memory/j2: ninja -j2 on %d small files for three GPUs", pairFiles),
				"Compiler", "Plain peak", "With twincc", "Peak / plain", "Wall / plain", "CPU / plain")
		}
		printRow(name, megabytes(plain.peakBytes), megabytes(got.peakBytes), ratio(got.peakBytes, plain.peakBytes), ratio(got.wall, plain.wall), ratio(got.cpu, plain.cpu))
	}
	return nil
}

// mixed builds from an empty cache, then after an edit to every file, and then with plain nvcc under each count of jobs that fits.
func (m memoryBench) mixed() error {
	rows := m.wanted("mixed", "cold", "edited", "plain")
	if len(rows) == 0 {
		return nil
	}
	heavy, err := m.compileOne("cutlass", m.nvcc)
	if err != nil {
		return err
	}
	budget, files := heavy.peakBytes+heavy.peakBytes/budgetMargin, slices.Repeat([]string{"small"}, mixedFiles)
	for _, at := range heavyAt {
		files[at] = "cutlass"
	}
	printTable(fmt.Sprintf("memory/mixed: %d light files and %d heavy ones, with a budget of %s", mixedFiles-len(heavyAt), len(heavyAt), megabytes(budget)),
		"Build", "Peak memory", "Peak / budget", "Wall", "CPU")
	show := func(name string, s sample) {
		printRow(name, megabytes(s.peakBytes), ratio(s.peakBytes, budget), seconds(s.wall), seconds(s.cpu))
	}
	p, err := m.newProject()
	if err != nil {
		return err
	}
	defer p.remove()
	p.env = p.env.With("TWINCC_MEMORY", fmt.Sprint(budget))
	for edit, name := range []string{"cold", "edited"} {
		if !slices.Contains(rows, name) && !slices.Contains(rows, "edited") {
			continue
		}
		s, err := m.build(p, files, edit, withTwincc(m.nvcc), mixedFiles)
		if err != nil {
			return err
		}
		show(fmt.Sprintf("twincc, -j%d, %s", mixedFiles, name), s)
	}
	for jobs, fits := 1, slices.Contains(rows, "plain"); fits && jobs <= runtime.NumCPU(); jobs++ {
		s, err := m.buildOnce(files, m.nvcc, jobs)
		if err != nil {
			return err
		}
		show(fmt.Sprint("nvcc, -j", jobs), s)
		fits = s.peakBytes <= budget
	}
	return nil
}

func (m memoryBench) buildOnce(files, command []string, jobs int) (sample, error) {
	p, err := m.newProject()
	if err != nil {
		return sample{}, err
	}
	defer p.remove()
	return m.build(p, files, 0, command, jobs)
}

// build writes a source of each given kind, as it is after so many edits, and has Ninja compile them.
func (m memoryBench) build(p project, files []string, edit int, command []string, jobs int) (sample, error) {
	rules := "rule compile\n  command = exec " + strings.ReplaceAll(shellquote.Join(command...), "$", "$$") + " -c $in -o $out\n"
	for i, file := range files {
		if err := (workload{file: file}).write(p.dir, i, edits{kernel: edit*len(files) + i}); err != nil {
			return sample{}, err
		}
		rules += fmt.Sprintf("build %03d.o: compile %s.cu\n", i, fileName(i))
	}
	if err := os.WriteFile(filepath.Join(p.dir, "build.ninja"), []byte(rules), 0o600); err != nil {
		return sample{}, err
	}
	return p.run([]string{m.ninja, fmt.Sprint("-j", jobs)})
}
