package graph

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
)

// Mermaid draws the flow as a Mermaid flowchart. Text from the file appears only
// in escaped labels, so it cannot be read as Mermaid or HTML.
func (f *Flow) Mermaid() string {
	var shapes, edges strings.Builder
	// The keys are node ids and built-in sources. Only the latter hold a "/".
	names := map[string]string{}
	for i, n := range f.Nodes {
		names[n.ID] = fmt.Sprintf("n%d", i)
		runs := cmp.Or(n.Kind, "dynamic")
		if n.Path != "" {
			runs = filepath.Base(n.Path)
		}
		fmt.Fprintf(&shapes, "  %s[\"%s<br/>%s\"]\n", names[n.ID], label(n.ID), label(runs))
	}
	for _, n := range f.Nodes {
		for _, wire := range n.Setup.GetInputs() {
			from, text, arrow := wire.Node, wire.Input, "-->"
			if wire.Timer != nil || wire.Node == Core {
				if from = sourceOf(wire); names[from] == "" {
					names[from] = fmt.Sprintf("n%d", len(names))
					fmt.Fprintf(&shapes, "  %s([\"%s\"])\n", names[from], label(from))
				}
			} else if wire.Output != wire.Input {
				text = wire.Output + " as " + wire.Input
			}
			if wire.Backpressure {
				arrow = "==>"
			}
			fmt.Fprintf(&edges, "  %s %s|\"%s\"| %s\n", names[from], arrow, label(text), names[n.ID])
		}
	}
	return "flowchart LR\n" + shapes.String() + edges.String()
}

// label writes as an entity code each character that could be markup.
func label(text string) string {
	runes := []rune(text)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && unicode.In(runes[i], unicode.Letter, unicode.Digit, unicode.Mark)
	}
	var out strings.Builder
	for i, r := range runes {
		// Markdown gives these no meaning between two letters.
		if inWord(i) || strings.ContainsRune(" _-./", r) && inWord(i-1) && inWord(i+1) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
