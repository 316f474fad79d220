// Package docs runs the commands that the manual shows, and follows its links. docs/internals/testing.md gives the convention.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	fence     = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	needsLine = regexp.MustCompile(`<!-- needs: (.*?) -->`)
	// The end of each command is marked in the shell's output, with its status.
	endMark = regexp.MustCompile(`\n@@ status (\d+)\n`)
)

// step is a command, and the lines that the page shows under it.
type step struct {
	command string
	shown   []string
}

// pages returns the top of the repository, and the text of each page of the manual by its path from there.
func pages(t *testing.T) (root string, texts map[string]string) {
	root, err := toolchain.Root()
	if err != nil {
		t.Fatal(err)
	}
	texts = map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		names, err := fs.Glob(os.DirFS(root), pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, name := range names {
			text, err := os.ReadFile(filepath.Join(root, name))
			if err != nil {
				t.Fatal(err)
			}
			texts[name] = string(text)
		}
	}
	return root, texts
}

func forEachPage(t *testing.T, check func(t *testing.T, root, text string)) {
	root, texts := pages(t)
	for name, text := range texts {
		t.Run(strings.TrimPrefix(name, "docs/"), func(t *testing.T) {
			t.Parallel()
			check(t, root, text)
		})
	}
}

// blocks returns the lines of a page's code blocks in one language, with continued lines joined.
func blocks(text, language string) []string {
	var lines []string
	for _, block := range fence.FindAllStringSubmatch(text, -1) {
		if block[1] == language {
			lines = append(lines, strings.Split(strings.ReplaceAll(block[2], "\\\n", ""), "\n")...)
		}
	}
	return lines
}

func TestConsoleBlocks(t *testing.T) {
	t.Parallel()
	forEachPage(t, func(t *testing.T, root, text string) {
		var steps []step
		for _, line := range blocks(text, "console") {
			if command, ok := strings.CutPrefix(strings.TrimSpace(line), "$ "); ok {
				steps = append(steps, step{command: command})
			} else if len(steps) == 0 {
				t.Fatalf("%q follows no command", line)
			} else if line = strings.TrimSpace(line); line != "" {
				steps[len(steps)-1].shown = append(steps[len(steps)-1].shown, line)
			}
		}
		// A block that the pattern misses, as one with CRLF or no end, would never run.
		if opened := strings.Count(text, "```console"); len(steps) < opened {
			t.Fatalf("%d console blocks hold only %d commands", opened, len(steps))
		}
		if len(steps) == 0 {
			return
		}
		var needs []string
		for _, line := range needsLine.FindAllStringSubmatch(text, -1) {
			needs = append(needs, strings.Fields(line[1])...)
		}
		runSteps(t, readyToBuild(t, needs), root, steps)
	})
}

// readyToBuild returns an environment in which clang++ finds the toolkits, as it does where they are in their usual places.
func readyToBuild(t *testing.T, needs []string) toolchain.Env {
	env := testkit.Need(t, append(needs, "clang", "cuda", "hip", "cmake", "ccache")...)
	dir := t.TempDir()
	wrapper := `#!/bin/sh
exec "$REAL_CLANG" --start-no-unused-arguments "$CUDA_FLAGS" "$HIP_FLAGS" "-L$CUDA_PATH/lib" "-L$CUDA_PATH/lib64" --end-no-unused-arguments "$@"
`
	if err := os.WriteFile(filepath.Join(dir, "clang++"), []byte(wrapper), 0o700); err != nil {
		t.Fatal(err)
	}
	return env.With("REAL_CLANG", env.Command("", "clang++").Path).With("CCACHE_DIR", t.TempDir()).WithPath(dir)
}

func runSteps(t *testing.T, env toolchain.Env, root string, steps []step) {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))); err != nil {
		t.Fatal(err)
	}
	script := "exec 2>&1\n"
	for _, s := range steps {
		script += s.command + "\nprintf '\\n@@ status %d\\n' $?\n"
	}
	out, err := env.Output(dir, "bash", "-c", script)
	outputs, ends := endMark.Split(out, -1), endMark.FindAllStringSubmatch(out, -1)
	if err != nil || len(ends) != len(steps) {
		t.Fatalf("the shell ended early: %v\n%s", err, out)
	}
	for i, s := range steps {
		if err := s.judge(outputs[i], ends[i][1] != "0"); err != nil {
			t.Errorf("$ %s\n%s\n%v", s.command, outputs[i], err)
		}
	}
}

func (s step) judge(output string, failed bool) error {
	if shouldFail := slices.ContainsFunc(s.shown, func(line string) bool { return strings.Contains(line, "error:") }); failed != shouldFail {
		return fmt.Errorf("the page shows an error: %v; the command failed: %v", shouldFail, failed)
	}
	// Columns may be wider with other data.
	squeeze := func(line string) string { return strings.Join(strings.Fields(line), " ") }
	lines := strings.Split(output, "\n")
	for _, shown := range s.shown {
		if shown == "..." {
			continue
		}
		wildcards := strings.NewReplacer(`\.\.\. `, "(.* )?", `\.\.\.`, ".*")
		pattern := regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(squeeze(shown))) + "$")
		at := slices.IndexFunc(lines, func(line string) bool { return pattern.MatchString(squeeze(line)) })
		if at < 0 {
			return fmt.Errorf("the page shows a line that is not there, or not in that order: %s", shown)
		}
		lines = lines[at+1:]
	}
	return nil
}

// The commands that cannot run in a test must at least name subcommands and flags that exist.
func TestShellBlocks(t *testing.T) {
	t.Parallel()
	forEachPage(t, func(t *testing.T, _, text string) {
		for _, line := range blocks(text, "sh") {
			words := strings.Fields(line)
			if len(words) > 1 && words[0] == "twincc" {
				checkUsage(t, testkit.Need(t), words[1:])
			}
		}
	})
}

func checkUsage(t *testing.T, env toolchain.Env, words []string) {
	help, err := env.Output("", "twincc", "--help")
	if err != nil {
		t.Fatal(err)
	}
	isCompiler := regexp.MustCompile(`\+\+|cc$|^icpx$|^ccache$|^COMPILER$`)
	switch first := words[0]; {
	case strings.Contains(help, "\n  "+first+"  "):
		if help, err = env.Output("", "twincc", "help", first); err != nil {
			t.Fatal(err)
		}
	case !strings.HasPrefix(first, "-") && !isCompiler.MatchString(first):
		t.Errorf("twincc has no command %s", first)
	}
	for _, word := range words {
		// The words after a compiler's name, a pipe or a comment are not twincc's.
		if isCompiler.MatchString(word) || word == "|" || word == "#" {
			break
		}
		if flag, _, _ := strings.Cut(word, "="); strings.HasPrefix(flag, "-") && !regexp.MustCompile(" "+regexp.QuoteMeta(flag)+`[ ,\[]`).MatchString(help) {
			t.Errorf("twincc %s: there is no flag %s", strings.Join(words, " "), flag)
		}
	}
}
