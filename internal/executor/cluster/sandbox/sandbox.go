// Package sandbox turns an action into a command for a worker that has the same tools, and none of the user's files.
//
// The command starts in twincc.here, which stands for the working folder, with the temporary files in twincc.temp
// below it. Absolute paths are below twincc.root, and an overlay makes the compiler find them there under the user's names.
package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/executor/cluster/headers"
	"github.com/twincc/twincc/internal/executor/reapi"
)

// The folders of the sandbox. An output that holds one of these names depends on where it was made, and is not used.
const (
	hereFolder = "twincc.here"
	rootFolder = "twincc.root"
	tempFolder = action.AliasFolder
)

// ErrUnsuited is for an action that would not do the same in a sandbox.
var ErrUnsuited = errors.New("it cannot leave this machine")

// Tool is a file that the worker must have at the same path.
type Tool struct {
	Path string
	// Sum is the line that cksum prints for it.
	Sum string
	// IsProgram is set if its folder belongs on PATH.
	IsProgram bool
}

// Request is an action with all that it needs.
type Request struct {
	action.Action
	Temp  *action.Temp
	Tools []Tool
	// Environment is what the tools may read of the command's own.
	Environment []string
	// Files are all the lasting files that the overlay is to show, and Folders those that it searches.
	Files   []headers.File
	Folders []Folder
}

// Sandbox is a request as a worker gets it.
type Sandbox struct {
	Command reapi.Command

	request     Request
	temporaries *action.Aliases
}

// New builds the command and the tree of inputs for a request.
func New(r Request) (*Sandbox, error) {
	s := &Sandbox{request: r, temporaries: r.Temp.Aliases()}
	files := slices.Clip(r.Files)
	for i, input := range r.Inputs {
		// The action's own overlay knows this path only below the user's working folder.
		if input.ShownAt != "" && !filepath.IsAbs(input.ShownAt) {
			contents := &headers.Contents{Identity: headers.Identity{Inode: uint64(i)}, Blob: reapi.NewBlob(input.Data)}
			files = append(files, headers.File{Path: input.ShownAt, Contents: contents})
		}
	}
	m, err := newMirror(files, r.Folders)
	if err != nil {
		return nil, err
	}
	args := s.temporaries.HideIn(r.Args)
	if r.Remote.Overlay != nil {
		args = r.Remote.Overlay(args, m.addOverlay())
	}
	s.Command = reapi.Command{Inputs: m.tree, Folder: m.start, Env: map[string]string{}, Outputs: s.temporaries.HideIn(s.Outputs())}
	for _, entry := range s.temporaries.HideIn(slices.Concat(r.Environment, r.Env, []string{pathTo(r.Tools)})) {
		name, value, _ := strings.Cut(entry, "=")
		s.Command.Env[name] = value
	}
	for _, path := range s.Command.Outputs {
		m.tree.Folder(m.start + "/" + filepath.Dir(path))
	}
	for _, input := range r.Inputs {
		data, err := input.Contents()
		if err != nil {
			return nil, err
		}
		if !r.Temp.Holds(input.Path) || isBinary(data) && bytes.Contains(data, []byte(r.Temp.Dir)) {
			return nil, fmt.Errorf("%w: an input is tied to this machine's folders", ErrUnsuited)
		}
		m.addTemporary(string(s.temporaries.Hide([]byte(input.Path))), s.temporaries.Hide(data))
	}
	s.Command.Args, err = launch(r.Tools, m, args)
	return s, err
}

// Outputs are the action's, and then its rule if it has one, by their paths on this machine.
func (s *Sandbox) Outputs() []string {
	if source := s.request.Reads.Source; source != nil {
		return append(slices.Clip(s.request.Outputs), source.Rule)
	}
	return s.request.Outputs
}

// Unpack returns what a run that succeeded would have left on this machine. Its outputs are those of Outputs.
func (s *Sandbox) Unpack(r reapi.Result) (action.Result, error) {
	blobs := []*reapi.Blob{r.Stdout, r.Stderr}
	for _, path := range s.Command.Outputs {
		blobs = append(blobs, r.Files[path])
	}
	var all [][]byte
	for _, blob := range blobs {
		if blob == nil {
			return action.Result{}, action.ErrNoOutput
		}
		data := blob.Data
		// A path of another length would shift what follows it in a binary file.
		if !isBinary(data) {
			data = s.withOurFolder(s.temporaries.Show(data))
		}
		if showsSandbox(data) {
			return action.Result{}, fmt.Errorf("%w: its output holds the folder in which it ran", ErrUnsuited)
		}
		all = append(all, data)
	}
	return action.Result{Stdout: all[0], Stderr: all[1], Outputs: all[2:]}, nil
}

// withOurFolder puts this machine's working folder in the place of the worker's, if the action says how.
func (s *Sandbox) withOurFolder(text []byte) []byte {
	ours, err := os.Getwd()
	if move := s.request.Remote.MoveFolder; move != nil && err == nil && bytes.Contains(text, []byte(hereFolder)) {
		return move(text, s.Command.Folder, ours)
	}
	return text
}

func isBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }

func showsSandbox(data []byte) bool {
	return slices.ContainsFunc([]string{hereFolder, rootFolder, tempFolder}, func(name string) bool {
		return bytes.Contains(data, []byte(name))
	})
}
