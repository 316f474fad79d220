//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"
)

// printMachine says what the figures were measured on.
func (b bench) printMachine() error {
	cpus, _ := os.ReadFile("/proc/cpuinfo")
	model := runtime.GOARCH
	if found := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(cpus); found != nil {
		model = string(found[1])
	}
	fmt.Printf("%d cores of %s", runtime.NumCPU(), model)
	for _, program := range []string{"clang++", "nvcc", "ccache"} {
		text, err := b.env.Output(b.dir, program, "--version")
		if err != nil {
			return err
		}
		fmt.Printf("; %s %s", program, regexp.MustCompile(`\d+(\.\d+)+`).FindString(text))
	}
	fmt.Println(".")
	return nil
}

func printTable(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	printRow(columns...)
	fmt.Println(strings.Repeat("| --- ", len(columns)) + "|")
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// megabytes shows a dash for a cache that is not there, and for a process too brief to be sampled.
func megabytes(n int64) string {
	if n == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f MB", float64(n)/1e6)
}

func ratio[T ~int64](a, b T) string { return fmt.Sprintf("%.3f", float64(a)/float64(b)) }
