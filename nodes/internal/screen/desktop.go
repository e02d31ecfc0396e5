package screen

import (
	"slices"
	"strings"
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

// isSessionKey reports whether a key is of those with which desktops open a launcher or a terminal, or end the session.
func isSessionKey(tree *uitree.Tree, key uitree.Chord) bool {
	return isDesktop(tree) && (key.Meta || key.Key == "Meta" || key.Control && (key.Alt || key.Key == "Escape") ||
		key.Alt && slices.Contains([]string{"F1", "F2", "F3", " "}, key.Key))
}

// picksFile reports whether a dialog has a button that opens or saves a file.
func picksFile(tree *uitree.Tree, dialog *uitree.Node) bool {
	return isDesktop(tree) && below(tree, dialog, func(n *uitree.Node) bool {
		name, _, _ := strings.Cut(n.Name, "(") // in Chinese the mnemonic follows, as in 保存(S)
		return isButton(n) && slices.Contains([]string{"open", "save", "select", "choose", "打开", "開啟", "保存", "儲存", "选择", "選擇"}, strings.ReplaceAll(spell(name), " ", ""))
	}) != nil
}

// isListing reports whether n may be the files of a folder, whose names are no part of a dialog's message.
func isListing(n *uitree.Node) bool {
	return slices.Contains([]uitree.Role{"table", "grid", "tree", "treeGrid", "list", "listBox"}, n.Role)
}

// pastes reports whether a control is called Paste, and may do that in a terminal. Its menu may be a window of its own.
func pastes(tree *uitree.Tree, control *uitree.Node) bool {
	if !isDesktop(tree) || !(words{spell("paste"), spell("粘贴"), spell("貼上")}).in(control.Name) {
		return false
	}
	return below(tree, windowOf(tree, control), isTerminal) != nil || isMenuItem(control) && keyedTerminal(tree) != nil
}
