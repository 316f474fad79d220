package docs

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^):]+)\)`) // A colon would be that of a web address.
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	settingName = regexp.MustCompile(`"(TWINCC_[A-Z_]*[A-Z])"`)
)

// anchors returns the names by which GitHub links to a page's headings.
func anchors(text string) []string {
	var names []string
	for _, title := range heading.FindAllStringSubmatch(fence.ReplaceAllString(text, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return names
}

func TestLinks(t *testing.T) {
	root, texts := pages(t)
	linked := map[string]bool{}
	for name, text := range texts {
		for _, match := range link.FindAllStringSubmatch(fence.ReplaceAllString(text, ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
				linked[target] = true
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, match[1])
			} else if anchor != "" && !slices.Contains(anchors(texts[target]), anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", name, match[1])
			}
		}
	}
	for name := range texts {
		if strings.HasPrefix(name, "docs/") && !linked[name] {
			t.Errorf("no page links to %s", name)
		}
	}
}

func TestEverySettingIsListed(t *testing.T) {
	root, texts := pages(t)
	sources, err := filepath.Glob(filepath.Join(root, "internal", "cli", "*_linux.go"))
	if err != nil {
		t.Fatal(err)
	}
	var read []string
	for _, source := range sources {
		code, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range settingName.FindAllStringSubmatch(string(code), -1) {
			read = append(read, match[1])
		}
	}
	if !slices.Contains(read, "TWINCC_WARN") {
		t.Fatalf("the settings are no longer read in %v", sources)
	}
	for _, name := range read {
		// twincc sets TWINCC_DEPTH itself, to notice that it is calling itself through a link.
		if name != "TWINCC_DEPTH" && !strings.Contains(texts["docs/settings.md"], "`"+name+"`") {
			t.Errorf("docs/settings.md lacks %s", name)
		}
	}
}
