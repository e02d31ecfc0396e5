package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

type page struct {
	path, text string
}

func pages(t *testing.T) (all []page) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, path := range append(paths, filepath.Join(root, "README.md")) {
		all = append(all, page{path: path, text: read(t, path)})
	}
	return all
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// blocks returns the page's code blocks in one language.
func (p page) blocks(language string) (blocks []string) {
	for _, match := range fence.FindAllStringSubmatch(p.text, -1) {
		if match[1] == language {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

// A block in any other language would escape the tests.
func TestEveryBlockIsOfAKnownLanguage(t *testing.T) {
	for _, p := range pages(t) {
		for _, match := range fence.FindAllStringSubmatch(p.text, -1) {
			if !slices.Contains([]string{"sh", "console", "yaml", "go", "python", "json", "mermaid"}, match[1]) {
				t.Errorf("%s has a block in %q", p.path, match[1])
			}
		}
	}
}

// So would an indented one. Only a command that needs a model or a person is shown that way.
func TestNoOtherCommandIsIndented(t *testing.T) {
	command := regexp.MustCompile(`(?m)^    (\$ )?(\w+=\S+ )*(agentkit|go|make|adb) .*`)
	for _, p := range pages(t) {
		for _, line := range command.FindAllString(fence.ReplaceAllString(p.text, ""), -1) {
			if !strings.Contains(line, "agentkit do ") && !strings.Contains(line, "agentkit skill record ") {
				t.Errorf("%s shows a command that no test runs:\n%s", p.path, line)
			}
		}
	}
}

// The tests of examples, kinds and templates run the files that these patterns match.
func TestCodeBlocksAreTestedCode(t *testing.T) {
	for language, patterns := range map[string][]string{
		"go":     {"examples/*/*.go", "nodes/*/*.go", "templates/*/*.go"},
		"python": {"examples/*/*.py", "templates/*/*.py"},
	} {
		var sources strings.Builder
		for _, pattern := range patterns {
			paths, _ := filepath.Glob(filepath.Join(root, pattern))
			for _, path := range paths {
				sources.WriteString(read(t, path))
			}
		}
		for _, p := range pages(t) {
			for _, block := range p.blocks(language) {
				if !strings.Contains(sources.String(), block) {
					t.Errorf("%s shows code that is in none of %v:\n%s", p.path, patterns, block)
				}
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	for _, p := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(fence.ReplaceAllString(p.text, ""), -1) {
			target := p.path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(p.path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", p.path, err)
				continue
			}
			if match[2] != "" && !slices.Contains(anchors(read(t, target)), match[2]) {
				t.Errorf("%s: %s has no heading #%s", p.path, target, match[2])
			}
		}
	}
}

func anchors(text string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
