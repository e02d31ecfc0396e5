package screen

import (
	"cmp"
	"context"
	"math"
	"slices"
	"unicode/utf8"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

// Guard has the owner asked, showing description, if one of the texts holds a critical
// word. A call carries one approval, so an action must ask once for all that it does: two
// questions would displace each other for ever. With [Actor.ActOn], set [Options.Harmless].
func (a *Actor) Guard(ctx context.Context, description string, texts ...string) error {
	if !a.words.in(texts...) {
		return nil
	}
	return node.Require(ctx, node.Critical, clip(description, 4<<10))
}

// stakeAt returns the critical element that a click at a spot on n would work, or nil.
func (a *Actor) stakeAt(ctx context.Context, tree *uitree.Tree, n *uitree.Node, spot uitree.Spot) *uitree.Node {
	if stake := a.words.onClick(tree, n); stake != nil || isField(n) || isNativeList(n) {
		return stake
	}
	if aimed := tree.Node(spot.ID); aimed != nil && aimed != n {
		n = aimed
		if stake := a.words.onClick(tree, n); stake != nil {
			return stake
		}
	}
	// The middle of a row may be its Delete button.
	inner := below(tree, n, func(at *uitree.Node) bool { return isButton(at) || a.words.in(at.Name) })
	i := slices.IndexFunc(inner, func(at *uitree.Node) bool { return a.words.onClick(tree, at) != nil })
	if i < 0 {
		return nil
	}
	hit, err := a.hit(ctx, tree, spot.Point)
	if err != nil {
		return inner[i]
	}
	return a.words.onClick(tree, hit)
}

// onClick returns the critical element that a click on n itself would work, or nil.
func (w words) onClick(tree *uitree.Tree, n *uitree.Node) *uitree.Node {
	if widget := closest(tree, n, isWidget); widget != nil {
		if isField(widget) || isNativeList(widget) {
			return nil // the click only gives it the keyboard
		}
		answers := isButton(widget) || widget.Role == "link"
		if w.in(n.Name, widget.Name, widget.Description, caption(tree, widget)) || pastes(tree, widget) || answers && w.confirms(tree, widget, widget.Name) {
			return widget
		}
		return nil
	}
	if isTerminal(n) {
		return nil // its name is the command that it runs
	}
	if len(n.Children) == 0 && w.in(n.Name) || w.captioned(tree, n) {
		return n
	}
	control := closest(tree, n, isControl)
	if control == nil {
		return nil
	}
	if w.captioned(tree, control) || !isDialog(control) && w.confirms(tree, control, cmp.Or(control.Name, caption(tree, control))) {
		return control
	}
	return nil
}

func (w words) captioned(tree *uitree.Tree, n *uitree.Node) bool {
	if n == tree.Root() {
		return false
	}
	text, short := shortCaption(tree, n)
	return short && w.in(text) || utf8.RuneCountInString(n.Name) <= maxCaption && w.in(n.Name)
}

// confirms reports whether a button of some name, at or near n, says yes to a dialog with a critical message.
func (w words) confirms(tree *uitree.Tree, n *uitree.Node, name string) bool {
	dialog := closest(tree, n, isDialog)
	if dialog == nil || declines(name) {
		return false
	}
	text := caption(tree, dialog)
	if picksFile(tree, dialog) {
		text, _ = captionUpTo(tree, dialog, math.MaxInt, func(at *uitree.Node) bool { return isWidget(at) || isListing(at) })
	}
	return w.in(dialog.Name, dialog.Description, text) || w.in(stems(dialog.Name+"\n"+dialog.Description+"\n"+text)...)
}

// guardKey has the owner asked if a key would work a critical control.
func (w words) guardKey(ctx context.Context, tree *uitree.Tree, key uitree.Chord) error {
	if terminal := keyedTerminal(tree); terminal != nil {
		return require(ctx, "a key in ", tree, terminal)
	}
	enter := key.Key == "Enter"
	focus := tree.Node(tree.Focus())
	if tree.Root() != nil && isSessionKey(tree, key) {
		return require(ctx, "a shortcut that the desktop itself may take, in ", tree, windowOf(tree, cmp.Or(focus, tree.Root())))
	}
	if focus != nil && isMnemonic(tree, focus, key) && w.confirms(tree, focus, "") {
		return require(ctx, "a key in ", tree, focus)
	}
	if !enter && key.Key != " " || tree.Root() == nil {
		return nil
	}
	for _, item := range highlighted(tree) {
		if stake := w.onClick(tree, item); stake != nil {
			return require(ctx, "", tree, stake)
		}
	}
	if focus == nil || focus == tree.Root() {
		modal := below(tree, tree.Root(), func(n *uitree.Node) bool { return isDialog(n) && n.State&uitree.Modal != 0 })
		if modal == nil {
			return nil
		}
		focus = modal[len(modal)-1]
	}
	if enter && w.in(focus.Submits) {
		return require(ctx, "button "+quote(focus.Submits)+", by Enter in ", tree, focus)
	}
	// A dialog often takes Enter anywhere in it for its confirming button.
	submits := !isButton(focus) && (focus.Role != "multilineTextInput" || key.Control || key.Meta)
	if enter && submits {
		for _, button := range maySubmit(tree, focus) {
			if w.onClick(tree, button) != nil {
				return require(ctx, "perhaps "+tree.Describe(button.ID)+", by Enter in ", tree, focus)
			}
		}
	}
	if enter && submits && w.confirms(tree, focus, focus.Submits) {
		return require(ctx, "Enter in ", tree, focus)
	}
	if stake := w.onClick(tree, focus); stake != nil {
		return require(ctx, "", tree, stake)
	}
	for _, option := range below(tree, focus, func(n *uitree.Node) bool { return isOption(n) && n.State&uitree.Selected != 0 }) {
		if stake := w.onClick(tree, option); stake != nil {
			return require(ctx, "", tree, stake)
		}
	}
	return nil
}

// keyedTerminal returns the terminal that has the keyboard. Where the screen does not
// say what has it, that is any terminal, and where it names only a window, any in that.
func keyedTerminal(tree *uitree.Tree) *uitree.Node {
	scope := tree.Root()
	if focus := tree.Node(tree.Focus()); focus != nil && focus != scope {
		if terminal := closest(tree, focus, isTerminal); terminal != nil || focus != windowOf(tree, focus) {
			return terminal
		}
		scope = focus
	} else if scope == nil {
		return nil
	}
	for n := range tree.Below(scope.ID) {
		if isTerminal(n) {
			return n
		}
	}
	return nil
}

// maySubmit returns the buttons that Enter in a field may stand for, on a screen whose
// Submits is only a guess: those after it, up to the next form's first field, but for those in other rows.
func maySubmit(tree *uitree.Tree, field *uitree.Node) (buttons []*uitree.Node) {
	if !isField(field) || isPage(tree) {
		return nil
	}
	passed, ended := false, false
	for n := range tree.Below(windowOf(tree, field).ID) {
		switch {
		case !passed:
			passed = n == field
		case isField(n) && ended:
			return buttons
		case isButton(n):
			if row := closest(tree, n, func(at *uitree.Node) bool { return at.Role == "listItem" }); row == nil || inside(tree, field, row) || len(row.Children) <= 1 {
				// One that lies within a field's own box, as to show a password, does not end the form.
				buttons, ended = append(buttons, n), ended || n.Bounds.Y0 >= field.Bounds.Y1 || n.Bounds.X0 >= field.Bounds.X1
			}
		}
	}
	return buttons
}

// require has the owner asked about n, with lead before its description.
func require(ctx context.Context, lead string, tree *uitree.Tree, n *uitree.Node) error {
	return node.Require(ctx, node.Critical, identify(lead, tree, n))
}
