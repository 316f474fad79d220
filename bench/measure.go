//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	memoryInterval = 25 * time.Millisecond
	// clockTick is the unit of the times in /proc.
	clockTick = 10 * time.Millisecond
)

// sample is one run of a command.
type sample struct {
	// cpu and peakBytes cover the command and all that it started; ownCPU and ownPeakBytes, its first process.
	wall, cpu, ownCPU       time.Duration
	peakBytes, ownPeakBytes int64
	cacheBytes              int64
	// irBytes is the IR that twincc read, if a trace was asked for.
	irBytes int64
}

func measure(cmd *exec.Cmd) (sample, error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return sample{}, err
	}
	pid := strconv.Itoa(cmd.Process.Pid)
	exited := make(chan time.Time)
	go func() {
		// The process stays a zombie, so that its own times can still be read.
		for unix.Waitid(unix.P_PID, cmd.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
			continue
		}
		exited <- time.Now()
	}()

	var s sample
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	for s.wall == 0 {
		select {
		case end := <-exited:
			s.wall = end.Sub(start)
		case <-ticker.C:
			s.peakBytes = max(s.peakBytes, treeBytes(pid))
			s.ownPeakBytes = max(s.ownPeakBytes, statusBytes(pid, "VmHWM"))
		}
	}
	s.ownCPU = ownCPU(pid)
	if err := cmd.Wait(); err != nil {
		return s, fmt.Errorf("%s: %w\n%s", cmd, err, &output)
	}
	s.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return s, nil
}

// treeBytes adds up the resident memory of a process and its descendants.
func treeBytes(pid string) int64 {
	total := statusBytes(pid, "VmRSS")
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += treeBytes(child)
		}
	}
	return total
}

// statusBytes reads a size from a process's status. It is 0 once the process has gone.
func statusBytes(pid, key string) int64 {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, rest, _ := strings.Cut(string(status), "\n"+key+":")
	var kilobytes int64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}

// ownCPU returns the user and system time of a process, without its children's.
func ownCPU(pid string) time.Duration {
	const userTimeField = 11 // counted from the field after the command's name
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	user, _ := strconv.Atoi(fields[userTimeField])
	system, _ := strconv.Atoi(fields[userTimeField+1])
	return time.Duration(user+system) * clockTick
}

// median returns the sample with the middle wall time.
func median(samples []sample) sample {
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
	return sorted[len(sorted)/2]
}
