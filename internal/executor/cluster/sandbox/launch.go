package sandbox

import (
	_ "embed"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/executor/reapi"
)

// script is the same for every action. Paths reach it only as arguments.
//
//go:embed launch.sh
var script string

// statusOtherTools is the script's, if the worker's tools are not the client's. A server caches no failure.
const statusOtherTools = 97

// launch returns the arguments that run a command through the script.
func launch(tools []Tool, m *mirror, command []string) ([]string, error) {
	var paths, sums, copies, joins, links []string
	for _, tool := range tools {
		paths, sums = append(paths, tool.Path), append(sums, tool.Sum)
	}
	for _, place := range slices.Sorted(maps.Keys(m.copies)) {
		copies = append(copies, m.fromStart(m.copies[place]), m.fromStart(place))
	}
	for _, place := range slices.Sorted(maps.Keys(m.joins)) {
		joins = append(joins, m.fromStart(m.joins[place]), m.fromStart(place))
	}
	for _, place := range slices.Sorted(maps.Keys(m.links)) {
		links = append(links, strings.Repeat("../", strings.Count(place, "/"))+m.links[place], m.fromStart(place))
	}
	args := []string{"/bin/sh", "-c", script, "twincc", reapi.NewBlob([]byte(strings.Join(sums, "\n"))).Hash()}
	for _, list := range [][]string{paths, sums, m.foldersToWriteIn(), copies, joins, links} {
		text := strings.Join(list, "\n")
		if strings.Count(text, "\n") > max(len(list)-1, 0) {
			return nil, fmt.Errorf("%w: a path has a line break in it", ErrUnsuited)
		}
		args = append(args, text)
	}
	return append(args, command...), nil
}

// pathTo returns a PATH on which the script finds its programs, and one tool another.
func pathTo(tools []Tool) string {
	var folders []string
	// The program itself is first, and the ones that it starts must not be hidden by its neighbours.
	for _, tool := range slices.Backward(tools) {
		if tool.IsProgram {
			folders = append(folders, filepath.Dir(tool.Path))
		}
	}
	return "PATH=" + strings.Join(append(slices.Compact(folders), "/usr/bin", "/bin"), ":")
}

// OtherTool returns a tool that the worker lacks or has in another version, if that is why a run failed.
func (s *Sandbox) OtherTool(r reapi.Result) (string, bool) {
	theirs := strings.Split(string(r.Stdout.Data), "\n")
	at := slices.IndexFunc(s.request.Tools, func(tool Tool) bool { return !slices.Contains(theirs, tool.Sum) })
	if r.Status != statusOtherTools || at < 0 {
		return "", false
	}
	return s.request.Tools[at].Path, true
}
