// Command generate refreshes the files that are made from declarations: the node
// reference, and the JSON Schemas for editors. Run it in the checkout's root.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"agentkit/core/skill"
	"agentkit/dataflow/graph"
	"agentkit/internal/schema"
	"agentkit/nodes"
)

func main() {
	if err := refresh(); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func refresh() error {
	files, err := generate(".")
	if err != nil {
		return err
	}
	for path, text := range files {
		if err := os.WriteFile(filepath.FromSlash(path), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the text of each file, by its path below root.
func generate(root string) (map[string]string, error) {
	guides, err := readGuides(filepath.Join(root, "docs"))
	if err != nil {
		return nil, err
	}
	kinds := graph.Kinds{}
	for _, kind := range nodes.All() {
		kinds[kind.Name()] = kind.Describe
	}
	return map[string]string{
		"docs/" + referencePage:        reference(nodes.All(), guides),
		"schemas/dataflow.schema.json": schema.Publish(graph.FileSchema(kinds)),
		"schemas/skill.schema.json":    schema.Publish(skill.FileSchema()),
	}, nil
}
