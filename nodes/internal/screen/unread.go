package screen

import (
	"fmt"
	"slices"

	"agentkit/bridges/uitree"
)

// lacking are the states of a node that holds more than the tree does.
const lacking = uitree.Unread | uitree.Partial

// firstIn returns the first of n and what is below it that has one of some states, or nil.
func firstIn(tree *uitree.Tree, n *uitree.Node, states uitree.State) *uitree.Node {
	if n == nil || n.State&states != 0 {
		return n
	}
	for at := range tree.Below(n.ID) {
		if at.State&states != 0 {
			return at
		}
	}
	return nil
}

// scopeOf returns the innermost of a locator's scopes that is on the screen, or the root.
func scopeOf(tree *uitree.Tree, l uitree.Locator) *uitree.Node {
	for within := l.Within; within != nil; within = within.Within {
		if scope, err := tree.One(*within, nil); err == nil {
			return scope
		}
	}
	return tree.Root()
}

// mayHide refuses if a target that was not found may be in a part that has one of some states.
func mayHide(tree *uitree.Tree, t Target, states uitree.State) error {
	if slices.Contains([]string{"window", "dialog", "alertdialog"}, t.Role) {
		states &^= uitree.Partial // no row of a list is one
	}
	n := firstIn(tree, scopeOf(tree, t.Locator), states)
	switch {
	case n == nil:
		return nil
	case n.State&uitree.Unread == 0:
		return uitree.Refuse(uitree.Unready, "it may be out of view in %s, which lists only what is in view; if it cannot be there, give a locator with within", tree.Describe(n.ID))
	}
	why := ""
	if n.Description != "" {
		why = " (" + quote(n.Description) + ")"
	}
	return uitree.Refuse(uitree.Unready, "it may be in %s, which could not be read%s", tree.Describe(n.ID), why)
}

// mayBeMore reports whether the matches of a target may not be all: there are none and a
// part is lacking, or one is in such a part, as a row of a long table is.
func mayBeMore(tree *uitree.Tree, t Target, found []*uitree.Node) bool {
	if len(found) == 0 {
		return mayHide(tree, t, lacking) != nil
	}
	scope := scopeOf(tree, t.Locator)
	return t.isLocator() && t.Nth == nil && slices.ContainsFunc(found, func(n *uitree.Node) bool {
		part := closest(tree, n, func(at *uitree.Node) bool { return at == scope || at.State&lacking != 0 })
		return part != nil && part != n && part.State&lacking != 0
	})
}

// hintAtUnread adds to the error of a target that was not found where it may be.
func hintAtUnread(tree *uitree.Tree, t Target, err error) error {
	if cause := causeOf(err); cause == uitree.NotFound || cause == uitree.Stale {
		if doubt := mayHide(tree, t, uitree.Unread); doubt != nil {
			return fmt.Errorf("%w; %s", err, doubt.Error())
		}
	}
	return err
}
