//go:build linux

// Command bench times twincc beside plain clang and its peers, and prints Markdown tables.
// Run it with `make bench`; docs/internals/testing.md describes it.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/twincc/twincc/internal/testkit/toolchain"
)

// bench holds the settings of one run.
type bench struct {
	env    toolchain.Env
	filter *regexp.Regexp
	count  int
	all    bool
	// dir holds the sources, objects and caches.
	dir string
}

func main() {
	filter := flag.String("run", "", "measure only the rows whose `name`, such as library/cuda1/edited/twincc or share/kernels500, matches this regular expression")
	count := flag.Int("count", 0, "how often to measure each row (default 1, but 3 for clang and twincc on the small file)")
	all := flag.Bool("all", false, "add the slow clean builds: with the peers, with -g, for three targets, and of Thrust")
	twincc := flag.String("twincc", "", "the twincc to measure (default bin/twincc in the checkout)")
	flag.Parse()
	if err := run(*filter, *twincc, *count, *all); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(filter, twincc string, count int, all bool) error {
	b := bench{count: count, all: all}
	root, err := toolchain.Root()
	if err != nil {
		return err
	}
	if twincc == "" {
		twincc = filepath.Join(root, "bin", "twincc")
	}
	// Its folder goes on PATH, so a file of another name would be passed over for whichever twincc is found.
	if filepath.Base(twincc) != "twincc" {
		return fmt.Errorf("-twincc %s: the file must be named twincc", twincc)
	}
	if twincc, err = filepath.Abs(twincc); err != nil {
		return err
	}
	if b.filter, err = regexp.Compile(filter); err != nil {
		return err
	}
	if b.env, err = toolchain.Load("clang", "cuda", "hip", "ccache"); err != nil {
		return err
	}
	// The make that started this program must not lend its job slots to the measured commands.
	b.env = b.env.WithPath(filepath.Dir(twincc)).With("MAKEFLAGS", "").With("MAKELEVEL", "")
	if b.dir, err = os.MkdirTemp("", "twincc-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)

	if err := b.printMachine(); err != nil {
		return err
	}
	for _, w := range workloads() {
		if err := b.compare(w); err != nil {
			return fmt.Errorf("%s: %w", w.name(), err)
		}
	}
	if err := b.compareNvcc(); err != nil {
		return err
	}
	if err := b.compareMemory(); err != nil {
		return err
	}
	return b.ownShare()
}

// rounds returns how often to measure something that is measured by default so many times.
func (b bench) rounds(byDefault int) int {
	if b.count > 0 {
		return b.count
	}
	return byDefault
}
