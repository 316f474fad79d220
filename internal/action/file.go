package action

import (
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// File is a path and what it holds. An input with nil Data is on disk already.
type File struct {
	Path string
	Data []byte
	// RelevantPart, if set, is the part of Data that decides the outputs, such as code without its line markers.
	// The rest can still change the messages, so only a run that printed nothing is cached under this part.
	RelevantPart []byte
	// ShownAt, if set, is a path at which the action's own flags make it find an input.
	ShownAt string
}

// Contents returns Data, or else what is on disk.
func (f File) Contents() ([]byte, error) {
	if f.Data != nil {
		return f.Data, nil
	}
	return os.ReadFile(f.Path)
}

// Write puts a temporary file on disk, with the folders above it.
func (f File) Write() error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(f.Path, f.Data, 0o600)
}

// Restore writes the outputs of an earlier run of the action, as running it would.
func (a Action) Restore(r Result) error {
	for i, data := range r.Outputs {
		if err := (File{Path: a.Outputs[i], Data: data}).Write(); err != nil {
			return err
		}
	}
	return nil
}

// Moved returns the action with another folder in place of one, in its arguments and in the paths of its temporary files.
func (a Action) Moved(from, to string) Action {
	a.Args, a.Outputs, a.Inputs = slices.Clone(a.Args), slices.Clone(a.Outputs), slices.Clone(a.Inputs)
	for _, words := range [][]string{a.Args, a.Outputs} {
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, from, to)
		}
	}
	for i, input := range a.Inputs {
		a.Inputs[i].Path = strings.ReplaceAll(input.Path, from, to)
	}
	if a.Reads.Source != nil {
		a.Reads.Source = new(*a.Reads.Source)
		a.Reads.Source.Rule = strings.ReplaceAll(a.Reads.Source.Rule, from, to)
	}
	return a
}

// FileStart returns the first bytes of a file, which tell its kind. It returns "" if there are fewer, or they cannot be read.
func FileStart(path string, length int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, length)
	if _, err := io.ReadFull(file, start); err != nil {
		return ""
	}
	return string(start)
}

// IsELF reports whether a file is a compiled program or library, and not a script or data.
func IsELF(path string) bool { return FileStart(path, len(elf.ELFMAG)) == elf.ELFMAG }

// IsSameFile reports whether two paths lead to one file.
func IsSameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, secondErr := os.Stat(b)
	return err == nil && secondErr == nil && os.SameFile(first, second)
}
