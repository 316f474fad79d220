package clang

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/entity"
)

// backEndMessages gives the user what the unsplit job would have printed. A back end that starts from IR
// knows neither the source lines nor the pragmas, so if it has anything to say, clang is asked to say it.
func (p *Pass) backEndMessages(ctx context.Context, code Code, g generated) error {
	log := &p.logs[p.Index]
	log.Stdout += string(g.Stdout)
	if !g.Failed() && (len(g.Stderr) == 0 || p.isSilenced(ctx, code, g)) {
		return nil
	}
	// A kill or a full disk says nothing about the source or the requests, so the compile fails.
	if g.Interruption() != "" {
		return p.recordBackEnd(g)
	}
	if g.Failed() && g.Signal == 0 && code.HasRequests {
		// The pipeline takes the requests back, and only the reason is kept.
		log.Stderr = string(g.Stderr)
		return family.Failed
	}
	unsplit := p.Job.Without(cc1.SideFileFlags...).WithOutput(os.DevNull)
	if p.unsplit == nil {
		result, err := p.Run(ctx, p.Action("messages", unsplit), nil)
		if err != nil {
			return err
		}
		p.unsplit = &result
	}
	result := *p.unsplit
	if result.Interruption() != "" {
		return p.Record(p.Index, result)
	}
	// Without the repairs, the unsplit job may fail for a reason that no longer holds. A warning that is an error still does.
	isSpurious := false
	if result.Failed() && !g.Failed() && len(code.Edits.Rename)+len(code.Edits.Export)+len(p.edits) > 0 {
		quiet, err := p.Run(ctx, p.Action("messages", unsplit.With("-w")), nil)
		if err != nil {
			return err
		}
		// A run that did not finish cannot show that the error is spurious.
		isSpurious = quiet.Failed() && quiet.Interruption() == ""
	}
	if isSpurious || g.Failed() && !result.Failed() {
		return p.recordBackEnd(g)
	}
	return p.Record(p.Index, result)
}

// recordBackEnd makes the back end's own result that of the planned job, after the messages of the front end.
func (p *Pass) recordBackEnd(g generated) error {
	result := g.Result
	result.Stderr = append([]byte(strings.TrimPrefix(p.logs[p.Index].Stderr, echo(p.Jobs[p.Index]))), g.Stderr...)
	return p.Record(p.Index, result)
}

// isSilenced reports whether a back end only warned of loops, each where a pragma turns that
// warning off. CUB does so throughout, and this is far cheaper than compiling it again.
func (p *Pass) isSilenced(ctx context.Context, code Code, g generated) bool {
	warnings := 0
	for line := range strings.Lines(string(g.Stderr)) {
		if strings.Contains(line, "-Wpass-failed") {
			warnings++
		} else if !strings.Contains(line, " generated") && !strings.Contains(line, "could not determine the original source location") {
			return false
		}
	}
	remarks := strings.Split(g.remarks, "--- !Failure")[1:]
	if len(remarks) < warnings || warnings == 0 {
		return false
	}
	positions := p.positionsOf(code, remarks)
	check := func() bool {
		text, err := p.Preprocess(ctx)
		return err == nil && !slices.ContainsFunc(positions, func(at entity.Position) bool {
			return !text.Ignores(at, "-Wpass-failed", "-Wpass-failed=transform-warning", "-Weverything")
		})
	}
	if code.Preamble == nil {
		return check()
	}
	own := p.Located(code.Preamble.Beyond)
	if slices.ContainsFunc(positions, func(at entity.Position) bool { return own[at.File] || !cc1.Exists(at.File) }) {
		return check()
	}
	return code.Preamble.Silences(positions, check)
}

// positionsOf returns where clang would report each remark.
func (p *Pass) positionsOf(code Code, remarks []string) []entity.Position {
	var positions []entity.Position
	function := regexp.MustCompile(`(?m)^Function: +'?(.*?)'?$`)
	location := regexp.MustCompile(`DebugLoc: +\{ File: '?(.*?)'?,\s+Line: (\d+)`)
	// A remark gives a file's name without the folder that debug information has for it.
	folders, locate := map[string][]string{}, cc1.Locator(p.Job, p.Source)
	for file := range code.Module.Nodes("DIFile") {
		folders[file.Text("filename")] = append(folders[file.Text("filename")], file.Text("directory"))
	}
	for _, remark := range remarks {
		// Clang reports at the loop if it can open the file of its location, and otherwise at the function.
		var at []entity.Position
		loop := location.FindStringSubmatch(remark)
		if loop != nil {
			line, _ := strconv.Atoi(loop[2])
			for _, folder := range folders[loop[1]] {
				at = append(at, entity.Position{File: locate(folder, loop[1]), Line: line})
			}
		}
		if found := function.FindStringSubmatch(remark); found != nil && (loop == nil || p.Job.Has("-fdebug-prefix-map=*")) {
			at = append(at, code.PositionOf(found[1]))
		}
		if at == nil {
			// No pragma covers a place that is not known.
			at = []entity.Position{{}}
		}
		positions = append(positions, at...)
	}
	return slices.Compact(positions)
}
