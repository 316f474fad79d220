// Package plan reads what clang -### prints, as jobs grouped by source file. It runs nothing.
package plan

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Plan is what a clang driver would do.
type Plan struct {
	// Banner is the text that -v prints: version, target and configuration files.
	Banner string
	// Messages are the driver's own warnings, as it prints them.
	Messages string
	Jobs     []Job
}

// Parse reads the output of clang -###.
func Parse(text string) (*Plan, error) {
	p := &Plan{}
	for text != "" {
		if strings.HasPrefix(text, ` "`) {
			job, rest, err := parseJob(text)
			if err != nil {
				return nil, err
			}
			p.Jobs, text = append(p.Jobs, job), rest
			continue
		}
		line, rest, _ := strings.Cut(text, "\n")
		switch text = rest; {
		case line == " (in-process)" || line == "":
		case isDiagnostic(line):
			p.Messages += line + "\n"
		default:
			p.Banner += line + "\n"
		}
	}
	return p, nil
}

func isDiagnostic(line string) bool {
	for _, label := range []string{"warning: ", "error: ", "note: ", "remark: "} {
		if strings.Contains(line, label) {
			return true
		}
	}
	return false
}

// parseJob reads one line of quoted words. A word may hold a newline.
func parseJob(text string) (Job, string, error) {
	var job Job
	for strings.HasPrefix(text, ` "`) {
		// Most words have no escape.
		if end := 2 + strings.IndexAny(text[2:], `"\`); end >= 2 && text[end] == '"' {
			job, text = append(job, text[2:end]), text[end+1:]
			continue
		}
		var word strings.Builder
		at := 2
		for ; at < len(text) && text[at] != '"'; at++ {
			if text[at] == '\\' && at+1 < len(text) {
				at++
			}
			word.WriteByte(text[at])
		}
		if at == len(text) {
			return nil, "", errors.New("a job in the compiler's plan has an unclosed quote")
		}
		job, text = append(job, word.String()), text[at+1:]
	}
	return job, text, nil
}

// Configs lists the configuration files that the driver read.
func (p *Plan) Configs() []string {
	var paths []string
	for line := range strings.Lines(p.Banner) {
		if path, ok := strings.CutPrefix(line, "Configuration file: "); ok {
			paths = append(paths, strings.TrimSuffix(path, "\n"))
		}
	}
	return paths
}

// MoveTemporaries puts the temporary files of one folder in another, and
// numbers them where clang gave them random names.
func (p *Plan) MoveTemporaries(from, to string) {
	path := regexp.MustCompile(regexp.QuoteMeta(from) + `/[^,]*`)
	random := regexp.MustCompile(`-[0-9a-f]{6}\b`)
	numbers := map[string]string{}
	number := func(part string) string {
		if numbers[part] == "" {
			numbers[part] = fmt.Sprintf("-%d", len(numbers))
		}
		return numbers[part]
	}
	for _, job := range p.Jobs {
		for i, arg := range job {
			if strings.Contains(arg, from) {
				job[i] = path.ReplaceAllStringFunc(arg, func(found string) string {
					return to + random.ReplaceAllStringFunc(found[len(from):], number)
				})
			}
		}
	}
}
