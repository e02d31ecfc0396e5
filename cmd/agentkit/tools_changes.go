package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	tools "agentkit/bridges/mcp"
	"agentkit/nodes/mcp"
)

// toolChanges is how a server's tools differ from those that were accepted.
type toolChanges struct {
	Node     string       `json:"node"`
	Lock     string       `json:"lock"`
	Accepted bool         `json:"accepted"`
	New      []tools.Tool `json:"new"`
	Changed  []tools.Tool `json:"changed"`
	Removed  []string     `json:"removed"`

	text string
}

func (c toolChanges) none() bool { return len(c.New)+len(c.Changed)+len(c.Removed) == 0 }

func compareTools(id string, before mcp.Accepted, offers []mcp.Offer) toolChanges {
	c := toolChanges{Node: id, New: []tools.Tool{}, Changed: []tools.Tool{}, Removed: []string{}}
	var text strings.Builder
	for _, o := range offers {
		var old tools.Tool
		what := "new"
		if i := slices.IndexFunc(before.Tools, func(t tools.Tool) bool { return t.Name == o.Tool.Name }); i < 0 {
			c.New = append(c.New, o.Tool)
		} else if old, what = before.Tools[i], "changed"; old.Same(o.Tool) {
			continue
		} else {
			c.Changed = append(c.Changed, o.Tool)
		}
		fmt.Fprintf(&text, "%s: %s, as %s.%s (%s)\n", what, visibleLine(o.Tool.Name), id, visibleLine(o.Action), o.Risk)
		was := old.Fields()
		for i, field := range o.Tool.Fields() {
			if field != was[i] && what == "changed" {
				text.WriteString(fieldLine("- "+field.Name, was[i].Text) + fieldLine("+ "+field.Name, field.Text))
			} else if field != was[i] {
				text.WriteString(fieldLine(field.Name, field.Text))
			}
		}
		if o.Unchecked != nil {
			fmt.Fprintf(&text, "  warning: only the server can check its parameters in full: %s\n", visibleLine(o.Unchecked.Error()))
		}
	}
	for _, t := range before.Tools {
		if !slices.ContainsFunc(offers, func(o mcp.Offer) bool { return o.Tool.Name == t.Name }) {
			c.Removed = append(c.Removed, t.Name)
			fmt.Fprintf(&text, "removed: %s\n", visibleLine(t.Name))
		}
	}
	c.text = text.String() + fmt.Sprintf("%s: %d new, %d changed, %d removed\n", id, len(c.New), len(c.Changed), len(c.Removed))
	return c
}

// fieldLine keeps a text to one line, so that it can neither pose as ours nor scroll its start away with blank ones.
func fieldLine(name, text string) string {
	return fmt.Sprintf("  %s: %s\n", name, visibleLine(cmp.Or(text, "(none)")))
}

// visibleLine is inertLine that also shows the characters which a model reads and a person cannot see.
func visibleLine(text string) string {
	var line strings.Builder
	for _, r := range inertLine(text) {
		if !unicode.IsGraphic(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			fmt.Fprintf(&line, "<%U>", r)
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}
