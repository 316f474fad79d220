// Command tool stands in for each compiler and tool, under that tool's name. It does what the real one did
// when it was given the same words and files. While recording, it runs the real one to find that out.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/twincc/twincc/internal/testkit/replay/tape"
)

// patience is how long a run that was never recorded waits to be killed. twincc starts
// some on a guess and ends them once it knows better, so whether they finish is chance.
const patience = 5 * time.Second

func main() {
	status, err := standIn(tape.Folder(os.Getenv(tape.FolderVariable)))
	if err != nil {
		// The message puts a string into this program by which twincc tells a compiler's tool from a wrapper.
		fmt.Fprintf(os.Stderr, "the stand-in for %s and libLLVM: %v\n", filepath.Base(os.Args[0]), err)
		status = 1
	}
	os.Exit(status)
}

func standIn(folder tape.Folder) (status int, err error) {
	c, err := newCall(folder)
	if err != nil {
		return 0, err
	}
	command := strings.Join(c.words, " ")
	if err := appendLine(filepath.Join(c.work, "runs"), command); err != nil {
		return 0, err
	}
	if victims := os.Getenv(tape.KillVariable); victims != "" && regexp.MustCompile(victims).MatchString(command) {
		return 0, syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	run, err := folder.Find(c.question)
	switch realPath := os.Getenv(tape.RealVariable); {
	case !errors.Is(err, fs.ErrNotExist):
	case realPath != "":
		if run, err = c.record(realPath); err == nil {
			err = folder.Add(run)
		}
	default:
		if missing, _ := folder.Missing(); len(missing) == 0 {
			time.Sleep(patience)
		}
		err = errors.Join(errors.New("this run was not recorded"), folder.NoteMissing(c.question))
	}
	if err != nil {
		return 0, err
	}
	return run.Status, c.play(run)
}

func (c *call) play(run tape.Run) error {
	for _, output := range run.Outputs {
		if err := os.WriteFile(string(c.names.Show([]byte(output.Path))), c.names.Show(output.Data), 0o666); err != nil {
			return err
		}
	}
	_, outErr := os.Stdout.Write(c.names.Show(run.Stdout))
	_, errErr := os.Stderr.Write(c.names.Show(run.Stderr))
	return errors.Join(outErr, errErr)
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}
