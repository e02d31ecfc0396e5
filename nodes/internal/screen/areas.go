package screen

import (
	"cmp"
	"errors"
	"slices"

	"agentkit/bridges/uitree"
)

// areasFor returns the areas to search for a locator's element, the largest first. What
// scrolls sideways may be a row of tabs, and is left alone if anything scrolls down.
func areasFor(tree *uitree.Tree, l uitree.Locator) []*uitree.Node {
	scope := scopeOf(tree, l)
	areas := below(tree, scope, searchable)
	if around := closest(tree, scope, searchable); around == scope && scope != tree.Root() {
		return []*uitree.Node{scope}
	} else if around != nil && (areas == nil || around == scope) {
		areas = append(areas, around)
	}
	if slices.ContainsFunc(areas, func(n *uitree.Node) bool { return n.Scroll.MaxY > 0 }) {
		areas = slices.DeleteFunc(areas, func(n *uitree.Node) bool { return n.Scroll.MaxY == 0 })
	}
	size := func(n *uitree.Node) float64 {
		width, height := sizeInView(tree, n)
		return width * height
	}
	slices.SortStableFunc(areas, func(a, b *uitree.Node) int { return cmp.Compare(size(b), size(a)) })
	return areas
}

// searchable leaves out what scrolling would give another value, such as a number picker.
func searchable(n *uitree.Node) bool {
	inViewOnly := n.Scroll != nil && (n.Scroll.Unmeasured || n.State&uitree.Partial != 0)
	return inViewOnly && n.State&(uitree.Covered|uitree.Disabled) == 0 && !isField(n) && n.Role != "comboBox"
}

// outOfView is the error of a locator on a screen that may hold more than its tree.
type outOfView struct{ error }

func (o outOfView) Unwrap() error { return o.error }

func (o outOfView) Error() string {
	return o.error.Error() + "; only what is in view is known, and scroll with this target looks further"
}

func hintAtScroll(tree *uitree.Tree, err error) error {
	if causeOf(err) == uitree.NotFound && tree != nil && slices.ContainsFunc(slices.Collect(tree.All()), searchable) {
		return outOfView{err}
	}
	return err
}

// plain drops the hint, for when it has been followed.
func plain(err error) error {
	if hinted, ok := errors.AsType[outOfView](err); ok {
		return hinted.error
	}
	return err
}
