//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twincc/twincc/internal/testkit/toolchain"
)

var (
	firstHostEdit = situation{name: "first-host-edit", title: "Host code edited, first time"}
	hostEdited    = situation{name: "host-edited", title: "Host code edited again"}
	commonEdit    = situation{name: "common-edit", title: "A function added to the common header"}
	// addedTarget is a compile for all targets, in a project that has only been built for the first.
	addedTarget = situation{name: "added-target", title: "The other targets added to the first"}

	// nvccSituations follow one another in the life of one file.
	nvccSituations = []situation{cold, edited, firstHostEdit, hostEdited, commonEdit, unchanged}
)

// compareNvcc measures twincc before nvcc, beside nvcc's own parallelism and the compiler caches.
func (b bench) compareNvcc() error {
	withSccache, err := toolchain.Load("sccache")
	if err != nil {
		return err
	}
	b.env = b.env.With("PATH", b.env.Get("PATH")+string(filepath.ListSeparator)+withSccache.Get("PATH"))
	language := toolchain.Language{Name: "nvcc"}
	for _, w := range []workload{
		{file: "small", language: language, targets: []string{"sm_80"}},
		{file: "tiles", language: language, targets: []string{"sm_80", "sm_90"}},
		{file: "thrust", language: language, targets: []string{"sm_75", "sm_80", "sm_90"}},
	} {
		c, compilers := comparison{b, w, map[row][]sample{}}, nvccCompilers(w)
		for range b.rounds(1) {
			for _, each := range compilers {
				if err := c.measureWithNvcc(each, compilers); err != nil {
					return fmt.Errorf("%s: %w", w.name(), err)
				}
			}
		}
		c.print(compilers, append(slices.Clip(nvccSituations), addedTarget))
	}
	return nil
}

func nvccCompilers(w workload) []compiler {
	nvcc := []string{"nvcc", "-std=c++17", "-O2", "--extended-lambda", "-ccbin", "g++"}
	for _, target := range w.targets {
		nvcc = append(nvcc, "-gencode", "arch=compute_"+strings.TrimPrefix(target, "sm_")+",code="+target)
	}
	threads := append(slices.Clip(nvcc), "--threads", "2")
	list := []compiler{{name: "nvcc", command: nvcc}, {name: "nvcc --threads", command: threads, peer: true}}
	for _, launcher := range []string{"ccache", "sccache", "twincc"} {
		list = append(list, compiler{name: launcher, command: append([]string{launcher}, nvcc...), caches: true, peer: launcher != "twincc"})
	}
	return list
}

func (c comparison) measureWithNvcc(one compiler, compilers []compiler) error {
	situations := nvccSituations
	if !one.caches {
		situations = situations[:1]
	}
	// The baseline is measured whenever another is.
	isWanted := func(s situation) bool {
		return slices.ContainsFunc(compilers, func(each compiler) bool {
			return (each.name == one.name || one.name == compilers[0].name) && c.filter.MatchString(c.name()+"/"+s.name+"/"+each.name)
		})
	}
	addsTarget := len(c.targets) > 1 && isWanted(addedTarget)
	if slices.ContainsFunc(nvccSituations, isWanted) || addsTarget && !one.caches {
		if err := c.measureEdits(one, situations); err != nil {
			return err
		}
	}
	if addsTarget && one.caches {
		if err := c.measureEdits(one, []situation{addedTarget}); err != nil {
			return err
		}
	}
	if c.file == "small" && !one.peer && isWanted(build) {
		return c.measureBuild(one)
	}
	return nil
}

func (c comparison) measureEdits(one compiler, situations []situation) error {
	p, err := c.newProject()
	if err != nil {
		return err
	}
	defer p.remove()
	compile := p.compile
	if one.name == "sccache" {
		server, err := p.startSccache()
		if err != nil {
			return err
		}
		defer server.stop()
		compile = server.compile
	}
	kernelEdits, hostEdits := 0, 0
	for _, s := range situations {
		runs := 1
		switch s {
		case edited:
			kernelEdits++
		case firstHostEdit, hostEdited:
			hostEdits++
		case unchanged:
			runs = hitsPerRound
		}
		if s != unchanged {
			err = c.writeEdited(p.dir, kernelEdits, hostEdits)
		}
		if s == commonEdit && err == nil {
			err = p.addToCommonHeader()
		}
		if s == addedTarget && err == nil {
			_, err = compile(forFirstTarget(one.command))
		}
		for ; runs > 0 && err == nil; runs-- {
			var result sample
			result, err = compile(one.command)
			c.add(s, one, result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// forFirstTarget drops all -gencode flags but the first. They end the command of a compiler that caches.
func forFirstTarget(command []string) []string { return command[:slices.Index(command, "-gencode")+2] }

// addToCommonHeader puts a host function at the top of the header, which moves the lines of its GPU code.
func (p project) addToCommonHeader() error {
	path := filepath.Join(p.dir, "common.h")
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append([]byte("inline int warps(int threads) { return threads / 32; }\n"), text...), 0o600)
}

// writeEdited writes the workload's file with a host function, whose constant an edit changes too.
func (w workload) writeEdited(dir string, kernelEdits, hostEdits int) error {
	if err := w.write(dir, 0, edits{kernel: kernelEdits}); err != nil {
		return err
	}
	path := filepath.Join(dir, "unit.cu")
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, fmt.Appendf(text, "int revision() { return %d; }\n", hostEdits), 0o600)
}

// sccacheServer does sccache's compiles, so its time and memory count with the command's.
type sccacheServer struct {
	project
	pid  string
	stop func()
}

func (p project) startSccache() (sccacheServer, error) {
	const patience, pause = 10 * time.Second, 20 * time.Millisecond
	socket := filepath.Join(filepath.Dir(p.dir), "socket")
	p.env = p.env.With("SCCACHE_DIR", p.cache).With("SCCACHE_SERVER_UDS", socket)
	cmd := p.env.With("SCCACHE_START_SERVER", "1").With("SCCACHE_NO_DAEMON", "1").Command(p.dir, "sccache")
	if err := cmd.Start(); err != nil {
		return sccacheServer{}, err
	}
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pause) {
		if _, err := os.Stat(socket); err == nil {
			break
		}
	}
	return sccacheServer{p, strconv.Itoa(cmd.Process.Pid), func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}}, nil
}

func (server sccacheServer) compile(command []string) (sample, error) {
	before, done, peak := server.cpu(), make(chan struct{}), make(chan int64)
	go func() {
		var most int64
		for {
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(memoryInterval):
				most = max(most, processTree{server.pid: true}.bytes())
			}
		}
	}()
	s, err := server.project.compile(command)
	close(done)
	s.cpu, s.peakBytes = s.cpu+server.cpu()-before, s.peakBytes+<-peak
	return s, err
}

// cpu returns the time of the server and of the children that it has waited for.
func (server sccacheServer) cpu() time.Duration {
	const firstTimeField, timeFields = 11, 4 // counted from the field after the command's name
	stat, _ := os.ReadFile("/proc/" + server.pid + "/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	total := 0
	for _, field := range fields[firstTimeField : firstTimeField+timeFields] {
		ticks, _ := strconv.Atoi(field)
		total += ticks
	}
	return time.Duration(total) * clockTick
}
