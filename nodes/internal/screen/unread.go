package screen

import (
	"fmt"

	"agentkit/bridges/uitree"
)

// unreadIn returns the first of n and what is below it that could not be read, or nil.
func unreadIn(tree *uitree.Tree, n *uitree.Node) *uitree.Node {
	if n == nil || n.State&uitree.Unread != 0 {
		return n
	}
	for at := range tree.Below(n.ID) {
		if at.State&uitree.Unread != 0 {
			return at
		}
	}
	return nil
}

// mayHide refuses if a target that was not found may be in a part that could not be read.
func mayHide(tree *uitree.Tree, t Target) error {
	n := unreadIn(tree, tree.Root())
	for within := t.Within; within != nil && n != nil; within = within.Within {
		if scope, err := tree.One(*within, nil); err == nil {
			n = unreadIn(tree, scope)
			break
		}
	}
	if n == nil {
		return nil
	}
	why := ""
	if n.Description != "" {
		why = " (" + quote(n.Description) + ")"
	}
	return uitree.Refuse(uitree.Unready, "it may be in %s, which could not be read%s", tree.Describe(n.ID), why)
}

// hintAtUnread adds to the error of a target that was not found where it may be.
func hintAtUnread(tree *uitree.Tree, t Target, err error) error {
	if cause := causeOf(err); cause == uitree.NotFound || cause == uitree.Stale {
		if doubt := mayHide(tree, t); doubt != nil {
			return fmt.Errorf("%w; %s", err, doubt.Error())
		}
	}
	return err
}
