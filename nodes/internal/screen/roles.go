package screen

import (
	"iter"

	"agentkit/bridges/uitree"
)

// isWidget reports whether a role is one that a click works.
func isWidget(n *uitree.Node) bool {
	switch n.Role {
	case "link", "checkBox", "radioButton", "switch", "tab", "disclosureTriangle", "comboBox":
		return true
	}
	return isButton(n) || isOption(n) || isField(n)
}

// isControl also takes in what is only known to listen for clicks.
func isControl(n *uitree.Node) bool { return isWidget(n) || n.Actions&uitree.Click != 0 }

func isButton(n *uitree.Node) bool { return n.Role == "button" || n.Role == "defaultButton" }

func isOption(n *uitree.Node) bool {
	return isMenuItem(n) || n.Role == "listBoxOption" || n.Role == "menuListOption" || n.Role == "treeItem"
}

func isMenuItem(n *uitree.Node) bool {
	return n.Role == "menuItem" || n.Role == "menuItemCheckBox" || n.Role == "menuItemRadio"
}

func isList(n *uitree.Node) bool { return n.Role == "comboBox" || n.Role == "listBox" }

func isNativeList(n *uitree.Node) bool { return isList(n) && n.Actions&uitree.SetValue != 0 }

// isField reports whether text can be typed into n.
func isField(n *uitree.Node) bool {
	switch n.Role {
	case "textInput", "multilineTextInput", "searchInput", "emailInput", "numberInput", "passwordInput",
		"phoneNumberInput", "urlInput", "editableComboBox", "spinButton", "slider", "colorWell",
		"dateInput", "dateTimeInput", "weekInput", "monthInput", "timeInput":
		return true
	}
	return n.Actions&uitree.SetValue != 0 && !isList(n)
}

func isTerminal(n *uitree.Node) bool { return n.Role == "terminal" }

func isDialog(n *uitree.Node) bool {
	return n.Role == "dialog" || n.Role == "alertDialog" || n.Role == "window" && n.State&uitree.Modal != 0
}

// isPage reports whether a tree is a browser's.
func isPage(tree *uitree.Tree) bool { return tree.Root().Role == "rootWebArea" }

// upFrom yields n and then its ancestors.
func upFrom(tree *uitree.Tree, n *uitree.Node) iter.Seq[*uitree.Node] {
	return func(yield func(*uitree.Node) bool) {
		for at := n; at != nil && yield(at); {
			at = tree.Parent(at.ID)
		}
	}
}

// closest returns the first of n and its ancestors that fits, or nil.
func closest(tree *uitree.Tree, n *uitree.Node, fits func(*uitree.Node) bool) *uitree.Node {
	for at := range upFrom(tree, n) {
		if fits(at) {
			return at
		}
	}
	return nil
}

// inside reports whether n is outer or lies below it.
func inside(tree *uitree.Tree, n, outer *uitree.Node) bool {
	return closest(tree, n, func(at *uitree.Node) bool { return at.ID == outer.ID }) != nil
}

// below returns the nodes under n that fit.
func below(tree *uitree.Tree, n *uitree.Node, fits func(*uitree.Node) bool) (found []*uitree.Node) {
	for at := range tree.Below(n.ID) {
		if at.ID != n.ID && fits(at) {
			found = append(found, at)
		}
	}
	return found
}

// meant returns the control of some sort that n stands for: the one that it is or is
// part of, those that it wraps, or those that it is the label of.
func meant(tree *uitree.Tree, n *uitree.Node, fits func(*uitree.Node) bool) []*uitree.Node {
	if fits(n) {
		return []*uitree.Node{n}
	}
	if widget := closest(tree, n, isWidget); widget != nil && fits(widget) {
		return []*uitree.Node{widget}
	} else if widget != nil {
		return below(tree, n, fits)
	}
	if wrapped := below(tree, n, fits); wrapped != nil || n.Role != "label" || n.Name == "" {
		return wrapped
	}
	return below(tree, tree.Root(), func(at *uitree.Node) bool { return fits(at) && sameName(at.Name, n.Name) })
}

// enabled refuses an element that is disabled, or is part of a control that is.
func enabled(tree *uitree.Tree, n *uitree.Node) error {
	for at := range upFrom(tree, n) {
		if at.State&uitree.Disabled != 0 && (at == n || isControl(at)) {
			return uitree.Refuse(uitree.Unready, "%s is disabled", tree.Describe(at.ID))
		}
		if isWidget(at) {
			break
		}
	}
	return nil
}
