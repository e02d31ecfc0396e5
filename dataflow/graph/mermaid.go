package graph

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// Mermaid draws the flow as a Mermaid flowchart, with a subgraph for each machine if it has
// several. Text from the file appears only in escaped labels, so it cannot be read as Mermaid or HTML.
func (f *Flow) Mermaid() string {
	var edges strings.Builder
	shapes := map[string][]string{}
	// The keys are node ids, and built-in sources after their machines. Only the latter hold a "/".
	names := map[string]string{}
	draw := func(key, machine, shape string) {
		names[key] = fmt.Sprintf("n%d", len(names))
		shapes[machine] = append(shapes[machine], names[key]+shape)
	}
	for _, n := range f.Nodes {
		runs := cmp.Or(n.Kind, "dynamic")
		if n.Path != "" {
			runs = filepath.Base(n.Path)
		}
		draw(n.ID, n.Machine, fmt.Sprintf(`["%s<br/>%s"]`, label(n.ID), label(runs)))
	}
	for _, n := range f.Nodes {
		for _, wire := range n.Setup.GetInputs() {
			from, text, arrow := wire.Node, wire.Input, "-->"
			if wire.Timer != nil || wire.Node == Core {
				machine := n.Machine // a timer runs in the node that it feeds
				if wire.Timer == nil {
					machine = Local
				}
				if from = machine + "/" + sourceOf(wire); names[from] == "" {
					draw(from, machine, fmt.Sprintf(`(["%s"])`, label(sourceOf(wire))))
				}
			} else if wire.Output != wire.Input {
				text = wire.Output + " as " + wire.Input
			}
			if wire.Backpressure {
				arrow = "==>"
			}
			if text = label(text); wire.Direct {
				text += "<br/>direct"
			}
			fmt.Fprintf(&edges, "  %s %s|\"%s\"| %s\n", names[from], arrow, text, names[n.ID])
		}
	}
	return "flowchart LR\n" + byMachine(shapes) + edges.String()
}

func byMachine(shapes map[string][]string) string {
	if len(shapes) == 1 && shapes[Local] != nil {
		return "  " + strings.Join(shapes[Local], "\n  ") + "\n"
	}
	var text strings.Builder
	for i, machine := range slices.Sorted(maps.Keys(shapes)) {
		fmt.Fprintf(&text, "  subgraph m%d[\"%s\"]\n    %s\n  end\n", i, label(machine), strings.Join(shapes[machine], "\n    "))
	}
	return text.String()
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
