package ui

import (
	"context"
	"slices"
	"time"

	"agentkit/bridges/android/views"
	"agentkit/bridges/uitree"
)

const (
	// maxRounds bounds the looks while Tab is pressed towards an element.
	maxRounds = 8
	// focusLimit bounds the wait for a field that was tapped to get the keyboard.
	focusLimit = 2 * time.Second
)

// Focus gives an element the keyboard. Only a field is tapped for it. Anything else is
// reached with Tab, since a tap would work it.
func (s *Screen) Focus(ctx context.Context, id uitree.ID) error {
	return s.perform(ctx, func(g *gesture) error { return g.focus(ctx, id) })
}

// element returns the latest look, and the view of an element in it.
func (s *Screen) element(id uitree.ID) (*sight, *uitree.Node, views.View, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil || s.latest.tree.Node(id) == nil {
		return nil, nil, views.View{}, errGone()
	}
	var view views.View
	if known := s.tracker.View(id); known != nil {
		view = *known
	}
	return s.latest, s.latest.tree.Node(id), view, nil
}

func (g *gesture) focus(ctx context.Context, id uitree.ID) error {
	seen, n, view, err := g.element(id)
	switch {
	case err != nil:
		return err
	case seen.tree.Focus() == id || n == seen.tree.Root():
		return nil
	case view.Editable && n.State&uitree.ReadOnly == 0 || n.Role == "terminal":
		return g.tapInto(ctx, seen.tree.Describe(id), id)
	case n.Actions&uitree.Focus == 0:
		return uitree.Refuse(uitree.Malformed, "%s does not take the keyboard; use click", seen.tree.Describe(id))
	}
	return g.tabTo(ctx, seen, id)
}

func (g *gesture) tapInto(ctx context.Context, what string, id uitree.ID) error {
	_, spot, err := g.reach(id)
	if err != nil {
		return err
	}
	if err := g.confirm(ctx, spot); err != nil {
		return err
	}
	if err := g.input(ctx, tapLine(spot.Point)); err != nil {
		return err
	}
	for began := time.Now(); ; {
		seen, err := g.look(ctx)
		if err != nil || seen.tree.Focus() == id {
			return err
		}
		if time.Since(began) >= focusLimit {
			instead := ""
			if other := seen.tree.Focus(); other != 0 {
				instead = ", which " + seen.tree.Describe(other) + " [" + other.Ref() + "] has"
			}
			return uitree.Refuse(uitree.Declined, "%s was tapped, but did not get the keyboard%s; nothing was typed", what, instead)
		}
		if err := rest(ctx, stillTime); err != nil {
			return err
		}
	}
}

// tabTo counts the presses by the order of the tree, and corrects itself after each look.
func (g *gesture) tabTo(ctx context.Context, seen *sight, id uitree.ID) error {
	what := seen.tree.Describe(id)
	api, err := g.level(ctx)
	if err != nil {
		return err
	}
	for range maxRounds {
		focus := seen.tree.Focus()
		if within(seen.tree, focus, id) {
			return nil
		} else if seen.tree.Node(id) == nil {
			break
		}
		count, back, ok := tabsTo(seen.tree, id, api >= chordLevel)
		if !ok {
			return uitree.Refuse(uitree.Declined, "%s cannot be reached with Tab, which may be typed into a text on the way; use click", what)
		}
		if err := g.hasKeys(ctx, focus); err != nil {
			return err
		}
		if !back {
			err = g.keys(ctx, slices.Repeat([]int{keyTab}, count)...)
		}
		for ; back && count > 0 && err == nil; count-- {
			err = g.input(ctx, inputLine("keycombination", keyShift, keyTab))
		}
		if err == nil && seen.live {
			err = rest(ctx, stillTime)
		}
		if err != nil {
			return err
		}
		if seen, err = g.look(ctx); err != nil {
			return err
		}
	}
	if within(seen.tree, seen.tree.Focus(), id) {
		return nil
	}
	return uitree.Refuse(uitree.Declined, "Tab was pressed, but %s did not get the keyboard; use click", what)
}

// tabsTo returns how often to press Tab, or Shift+Tab, to get from the focus to an element.
// It fails if the way leads through something that may take a tab for text.
func tabsTo(tree *uitree.Tree, id uitree.ID, canGoBack bool) (count int, back, ok bool) {
	var stops []*uitree.Node
	from, to := -1, 0
	for n := range tree.All() {
		switch {
		case n.ID == id:
			to = len(stops)
		case n.ID == tree.Focus():
			from = len(stops)
		case n.Actions&uitree.Focus == 0 || n.State&uitree.Disabled != 0 || n.Scroll != nil:
			continue
		}
		stops = append(stops, n)
	}
	var way []*uitree.Node
	switch back = to < from && canGoBack; {
	case back:
		way, count = stops[to+1:from+1], from-to
	case to > from:
		way, count = stops[max(from, 0):to], to-from
	default:
		way = slices.Concat(stops[from:], stops[:to])
		count = len(way)
	}
	return count, back, !slices.ContainsFunc(way, func(n *uitree.Node) bool { return n.Role == "terminal" || n.Role == "multilineTextInput" })
}

// Choose is never called, since a phone's lists are worked with taps.
func (s *Screen) Choose(context.Context, uitree.ID, []uitree.ID) error {
	return uitree.Refuse(uitree.Malformed, "on a phone, an option is chosen by clicking it")
}
