// Package toolchain runs the compilers and tools that scripts/toolchain.sh has set up.
package toolchain

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ErrMissing is returned for a toolchain that has not been set up.
var ErrMissing = errors.New("toolchain is not set up")

// Env is a process environment, as KEY=value entries. A later entry wins.
type Env []string

// Root returns the top of the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "scripts", "toolchain.sh")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the working directory is not inside a twincc checkout")
}

// Load returns this process's environment with the named toolchains added.
// Where two of them hold a program of one name, the first wins.
func Load(names ...string) (Env, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	args := []string{"-ec", `for script; do . "$script"; done; exec env -0`, "sh"}
	for _, name := range slices.Backward(names) {
		script := filepath.Join(root, ".toolchain", name+".sh")
		if _, err := os.Stat(script); err != nil {
			return nil, fmt.Errorf("%w: run scripts/toolchain.sh %s", ErrMissing, name)
		}
		args = append(args, script)
	}
	out, err := Env(os.Environ()).Output("", "sh", args...)
	if err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

// Get returns the value of a variable, or "".
func (e Env) Get(key string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// With returns a copy in which a variable is set.
func (e Env) With(key, value string) Env {
	return append(slices.Clip(e), key+"="+value)
}

// WithPath returns a copy in which dir comes first on PATH.
func (e Env) WithPath(dir string) Env {
	return e.With("PATH", dir+string(filepath.ListSeparator)+e.Get("PATH"))
}

// Command prepares a program, found on this environment's PATH, to run in dir.
func (e Env) Command(dir, program string, args ...string) *exec.Cmd {
	if !strings.ContainsRune(program, filepath.Separator) {
		for _, folder := range filepath.SplitList(e.Get("PATH")) {
			if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
				program = path
				break
			}
		}
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, e.With("PWD", dir)
	return cmd
}

// Output runs a program in dir and returns its standard output. The error of a
// failed run holds the command and its standard error.
func (e Env) Output(dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := e.Command(dir, program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return string(out), nil
}
