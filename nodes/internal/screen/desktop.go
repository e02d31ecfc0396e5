package screen

import (
	"unicode/utf8"

	"agentkit/bridges/uitree"
)

// isDesktop reports whether a tree has the windows of many programs.
func isDesktop(tree *uitree.Tree) bool { return tree.Root().Role == "application" }

// windowOf returns the window of a desktop that n is in. On any other screen that is the root.
func windowOf(tree *uitree.Tree, n *uitree.Node) *uitree.Node {
	if !isDesktop(tree) || n == tree.Root() {
		return tree.Root()
	}
	return closest(tree, n, func(at *uitree.Node) bool { return tree.Parent(at.ID) == tree.Root() })
}

// highlighted returns the items of a desktop's open menus that Enter may work. A menu takes the keys, whatever has the focus.
func highlighted(tree *uitree.Tree) []*uitree.Node {
	if !isDesktop(tree) {
		return nil
	}
	return below(tree, tree.Root(), func(n *uitree.Node) bool {
		return isMenuItem(n) && n.State&(uitree.Selected|uitree.Offscreen) == uitree.Selected
	})
}

// isMnemonic reports whether a key may be the underlined letter of a button. Outside a field that needs no Alt.
func isMnemonic(tree *uitree.Tree, focus *uitree.Node, key uitree.Chord) bool {
	return isDesktop(tree) && utf8.RuneCountInString(key.Key) == 1 && key.Key != " " && !key.Control && (key.Alt || !isField(focus))
}

// pastes reports whether a control is called Paste, and may do that in a terminal. Its menu may be a window of its own.
func pastes(tree *uitree.Tree, control *uitree.Node) bool {
	if !isDesktop(tree) || !(words{spell("paste"), spell("粘贴"), spell("貼上")}).in(control.Name) {
		return false
	}
	return below(tree, windowOf(tree, control), isTerminal) != nil || isMenuItem(control) && keyedTerminal(tree) != nil
}
