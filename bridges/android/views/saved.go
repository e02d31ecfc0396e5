package views

import (
	"bytes"
	"fmt"

	"agentkit/bridges/uitree"
)

// Forms lets [uitree.Parse] read saved dumps and saved replies of the Portal.
func Forms() []uitree.Form {
	return []uitree.Form{
		{Name: "the Droidrun Portal's JSON", Fits: isPortal, Read: savedPortal},
		{Name: "a uiautomator dump", Fits: isDump, Read: savedDump},
	}
}

func holds(data []byte, marks ...string) bool {
	for _, mark := range marks {
		if bytes.Contains(data, []byte(mark)) {
			return true
		}
	}
	return false
}

func isPortal(data []byte) bool {
	start := portalStart(data)
	if start < 0 {
		return holds(data[:dumpStart(data)], "Error while accessing provider", "No result found.")
	}
	return start <= dumpStart(data) && holds(data, rowPrefix, `a11y_tree`, `className`, `"status"`)
}

func isDump(data []byte) bool {
	if text := bytes.TrimSpace(data); bytes.HasPrefix(text, []byte("{")) {
		return false
	}
	return dumpStart(data) < len(data) || dumpFailure(data) != nil || holds(data, dumpedTo)
}

func savedDump(data []byte) (*uitree.Tree, error) {
	roots, err := ParseDump(data)
	if err != nil {
		return nil, err
	}
	return alone(Scene{Roots: roots})
}

func savedPortal(data []byte) (*uitree.Tree, error) {
	p, err := ParsePortal(data)
	if err != nil {
		return nil, err
	}
	screen := uitree.Rect{X1: float64(p.Width), Y1: float64(p.Height)}
	// A size that leaves out the system's bars, or is from before a rotation, must not cut the tree.
	if root := p.Roots[0].Bounds; root.Intersect(screen) != root {
		screen = uitree.Rect{}
	}
	tree, err := alone(Scene{Roots: p.Roots, Package: p.Package, Activity: p.Activity, Screen: screen})
	if err != nil || !p.Stale {
		return tree, err
	}
	root := *tree.Root()
	root.Description = fmt.Sprintf("stale: the Portal read this %v before it answered", p.Age)
	return tree.Apply(uitree.Update{Nodes: []*uitree.Node{&root}, Focus: tree.Focus()})
}

func alone(s Scene) (*uitree.Tree, error) {
	var last uitree.ID
	return NewTracker(func() uitree.ID { last++; return last }).See(s)
}
