package screen

import (
	"fmt"
	"strings"

	"agentkit/bridges/uitree"
)

// element is what find and read say about one node.
type element struct {
	Ref     string         `json:"ref"`
	Role    string         `json:"role"`
	Name    string         `json:"name"`
	Text    string         `json:"text" doc:"The visible text of the element and all in it"`
	Value   string         `json:"value" doc:"What a field holds; never a password"`
	Checked bool           `json:"checked"`
	States  []string       `json:"states" doc:"Such as disabled, selected, expanded, focused, offscreen or covered"`
	URL     string         `json:"url" doc:"Where a link leads, or the address of a document"`
	Bounds  *bounds        `json:"bounds,omitempty" doc:"In the pixels of a screenshot; may be missing while out of view"`
	Locator uitree.Locator `json:"locator" doc:"The most durable target that finds only this element"`
	// Alternatives is left out of a list, whose size and cost it would double.
	Alternatives Alternatives `json:"alternatives,omitzero" doc:"Other locators, for a target's alternatives"`
}

type bounds struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// elementOf cuts each text to so many bytes, and reports whether it had to.
func elementOf(tree *uitree.Tree, n *uitree.Node, most int) (e element, cut bool) {
	e = element{
		Ref: n.ID.Ref(), Role: n.Role.Plain(), Name: n.Name, Text: tree.Text(n.ID), Value: n.Value, URL: n.URL,
		Checked: n.State&uitree.Checked != 0, States: statesOf(tree, n), Locator: tree.Locate(n.ID),
	}
	if b := n.Bounds; !b.Empty() {
		e.Bounds = &bounds{b.X0, b.Y0, b.X1 - b.X0, b.Y1 - b.Y0}
	}
	for _, text := range [...]*string{&e.Name, &e.Text, &e.Value, &e.URL} {
		cut = cut || len(*text) > most
		*text = clip(*text, most)
	}
	return e, cut
}

func statesOf(tree *uitree.Tree, n *uitree.Node) []string {
	states := append([]string{}, (n.State &^ (uitree.Inline | uitree.Ordered)).Names()...)
	if tree.Focus() == n.ID {
		states = append(states, "focused")
	}
	return states
}

const maxListed = 10

// listed describes the first few nodes, with their refs.
func listed(tree *uitree.Tree, nodes []*uitree.Node) string {
	var parts []string
	for _, n := range nodes[:min(len(nodes), maxListed)] {
		parts = append(parts, mention(tree, n))
	}
	if more := len(nodes) - maxListed; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}

func mention(tree *uitree.Tree, n *uitree.Node) string {
	return tree.Describe(n.ID) + " [" + n.ID.Ref() + "]"
}
