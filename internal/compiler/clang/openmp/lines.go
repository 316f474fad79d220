package openmp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// CrowdedLines lists the first region of each line that may hold several: one that is not a #pragma as it is written.
func CrowdedLines(host *entity.Side, files *cpptext.Files) []*entity.Entity {
	var crowded []*entity.Entity
	seen := map[entity.Position]bool{}
	for _, e := range host.Entities {
		at := e.Source.Position
		text, offset := files.From(at)
		if e.Kind == entity.Kernel && at.File != "" && !seen[at] && !strings.HasPrefix(strings.TrimLeft(text[offset:], " \t"), "#") {
			seen[at], crowded = true, append(crowded, e)
		}
	}
	return crowded
}

// CompareLines refuses a line on which a device sees other regions than the host. Clang
// tells the regions of a line apart by counting, so the host would launch a neighbour.
func CompareLines(crowded []*entity.Entity, host, device *cpptext.Preprocessed, target string) []finding.Finding {
	var findings []finding.Finding
	for _, e := range crowded {
		at := e.Source.Position
		mine, theirs := regionsOn(host, at), regionsOn(device, at)
		// A line with none on the device has a finding already, and one region is itself whatever its clauses.
		if len(theirs) == 0 || len(mine) == 1 && len(theirs) == 1 || slices.Equal(mine, theirs) {
			continue
		}
		findings = append(findings, finding.Finding{
			ID: finding.AmbiguousPairing, Position: at, Name: e.Source.Emitted, Targets: []string{target},
			Message: fmt.Sprintf("kernel %s cannot be matched with its counterpart on %s", e.Source.Declared, target),
			Notes: []finding.Note{
				{Position: at, Message: "on the host this line makes: " + strings.Join(mine, "; ")},
				{Position: at, Message: "on " + target + " it makes: " + strings.Join(theirs, "; ")},
				{Message: "make the passes see the same regions here, or give each a line of its own"},
			},
		})
	}
	return findings
}

func regionsOn(text *cpptext.Preprocessed, at entity.Position) []string {
	return slices.DeleteFunc(text.Pragmas(at), func(pragma string) bool {
		var words []string
		for t := range cpptext.Tokens(pragma + " ; ; ;") {
			words = append(words, t.Text)
		}
		return len(words) < 3 || words[0] != "omp" || words[1] != "target" ||
			slices.Contains([]string{"data", "enter", "exit", "update"}, words[2])
	})
}
