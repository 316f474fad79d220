//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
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
	tree := processTree{pid: true}
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	for s.wall == 0 {
		select {
		case end := <-exited:
			s.wall = end.Sub(start)
		case <-ticker.C:
			s.peakBytes = max(s.peakBytes, tree.bytes())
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

// processTree says of each process that it has met whether that is the measured one or a descendant.
// It goes by their parents, since not every kernel lists a process's children.
type processTree map[string]bool

// bytes adds up the resident memory of the tree.
func (t processTree) bytes() (total int64) {
	entries, _ := os.ReadDir("/proc")
	alive := map[string]bool{}
	for _, entry := range entries {
		pid := entry.Name()
		alive[pid] = true
		if pid[0] <= '9' && t.holds(pid) {
			total += statusBytes(pid, "VmRSS")
		}
	}
	// A number may be used again.
	maps.DeleteFunc(t, func(pid string, _ bool) bool { return !alive[pid] })
	return total
}

func (t processTree) holds(pid string) bool {
	const parentField = 1 // counted from the field after the command's name
	if _, known := t[pid]; !known {
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		t[pid] = len(fields) > parentField && t.holds(fields[parentField])
	}
	return t[pid]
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
