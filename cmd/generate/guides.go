package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"agentkit/internal/yamlfile"
)

// A guide is a page of the docs that people wrote.
type guide struct {
	name, text string
	// configs holds the config of each node in the page's flows, by kind, as written.
	configs map[string][]any
}

var yamlBlock = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```$")

func readGuides(dir string) ([]guide, error) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.md"))
	if len(paths) == 0 {
		return nil, fmt.Errorf("there are no pages in %s: run this in the checkout's root", dir)
	}
	var guides []guide
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if name := filepath.Base(path); name != referencePage {
			guides = append(guides, newGuide(name, string(text)))
		}
	}
	return guides, nil
}

func newGuide(name, text string) guide {
	g := guide{name: name, text: text, configs: map[string][]any{}}
	for _, block := range yamlBlock.FindAllStringSubmatch(text, -1) {
		doc, _ := yamlfile.Parse([]byte(block[1]))
		if doc == nil {
			continue // e2e/docs says what is wrong with it
		}
		file, _ := doc.Value.(map[string]any)
		entries, _ := file["nodes"].([]any)
		for _, entry := range entries {
			keys, _ := entry.(map[string]any)
			kind := fmt.Sprint(keys["kind"])
			g.configs[kind] = append(g.configs[kind], keys["config"])
		}
	}
	return g
}

// linksTo returns links to the headings that name a kind.
func linksTo(kind string, guides []guide) string {
	heading := regexp.MustCompile("(?m)^#+ `?" + regexp.QuoteMeta(kind) + "`?$")
	var links []string
	for _, g := range guides {
		if heading.MatchString(g.text) {
			links = append(links, fmt.Sprintf("[%s](%s#%s)", g.name, g.name, kind))
		}
	}
	return strings.Join(links, ", ")
}
