package screen

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

// maxCaption is the most characters that are taken for the caption of a box with no
// role. More is a region, such as a whole app behind one listener.
const maxCaption = 200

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
		if w.in(n.Name, widget.Name, caption(tree, widget)) || isButton(widget) && w.confirms(tree, widget, widget.Name) {
			return widget
		}
		return nil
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
	return slices.ContainsFunc([]string{n.Name, caption(tree, n)}, func(text string) bool {
		return utf8.RuneCountInString(text) <= maxCaption && w.in(text)
	})
}

// confirms reports whether a button of some name, at or near n, says yes to a dialog with a critical message.
func (w words) confirms(tree *uitree.Tree, n *uitree.Node, name string) bool {
	dialog := closest(tree, n, isDialog)
	return dialog != nil && !declines(name) && w.in(dialog.Name, dialog.Description, caption(tree, dialog))
}

// caption returns the text and the names of the icons in n, without those of the widgets in it.
func caption(tree *uitree.Tree, n *uitree.Node) string {
	var parts []string
	var gather func(*uitree.Node)
	gather = func(parent *uitree.Node) {
		for _, id := range parent.Children {
			if child := tree.Node(id); !isWidget(child) {
				parts = append(parts, child.Name)
				gather(child)
			}
		}
	}
	gather(n)
	return oneLine(strings.Join(parts, " "))
}

// guardKey has the owner asked if a key would work a critical control.
func (w words) guardKey(ctx context.Context, tree *uitree.Tree, key uitree.Chord) error {
	enter := key.Key == "Enter"
	if !enter && key.Key != " " || tree.Root() == nil {
		return nil
	}
	focus := tree.Node(tree.Focus())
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

// require has the owner asked about n, with lead before its description.
func require(ctx context.Context, lead string, tree *uitree.Tree, n *uitree.Node) error {
	return node.Require(ctx, node.Critical, identify(lead, tree, n))
}

// identify says what and where n is. The text ends in a digest of what it shows only in
// part, so that it is the same for an element that was merely drawn again, and differs
// for a twin, in a reused row, and on another page.
func identify(lead string, tree *uitree.Tree, n *uitree.Node) string {
	what, around := tree.Describe(n.ID), surroundings(tree, n)
	text := clip(lead, 1<<10) + what
	if shown := caption(tree, n); shown != "" && !isList(n) && !isField(n) && !sameName(shown, n.Name) {
		text += " showing " + quote(shown)
	}
	story := storyOf(tree, around)
	if around != nil {
		text += " in " + around.Role.Plain() + " " + quote(story)
	}
	document := closest(tree, n, func(at *uitree.Node) bool { return at.Role == "rootWebArea" })
	if text += " on " + site(tree.Root()); document != nil && site(document) != site(tree.Root()) {
		text += ", in a frame from " + site(document)
	}

	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%d %q %q %q %q %q", tree.Root().ID, tree.Root().URL, lead, n.Name, n.URL, story)
	for other := range tree.All() {
		if other != n && other.Role == n.Role && other.Name == n.Name && hasStory(tree, other, around, story) {
			_, _ = fmt.Fprint(digest, n.ID) // only its identity tells it from its twin
			break
		}
	}
	return fmt.Sprintf("%s (#%x)", text, digest.Sum(nil)[:6])
}

func hasStory(tree *uitree.Tree, n, known *uitree.Node, story string) bool {
	around := surroundings(tree, n)
	return around == known || storyOf(tree, around) == story
}

// surroundings returns the row or dialog that n is in, else the card, else nil.
func surroundings(tree *uitree.Tree, n *uitree.Node) *uitree.Node {
	parent := tree.Parent(n.ID)
	around := closest(tree, parent, func(at *uitree.Node) bool {
		return isDialog(at) || at.Role == "row" || at.Role == "listItem" && len(at.Children) > 1
	})
	if around != nil {
		return around
	}
	for at := range upFrom(tree, parent) {
		if at == tree.Root() {
			break
		}
		if text := caption(tree, at); utf8.RuneCountInString(text) > maxCaption {
			break
		} else if text != "" && !sameName(text, n.Name) {
			return at
		}
	}
	return nil
}

func storyOf(tree *uitree.Tree, around *uitree.Node) string {
	if around == nil {
		return ""
	}
	text := oneLine(tree.Text(around.ID))
	if name := oneLine(around.Name); !strings.Contains(text, name) {
		return name + " " + text
	}
	return text
}

// site returns the host of a document, or for want of one its name.
func site(root *uitree.Node) string {
	if address, err := url.Parse(root.URL); err == nil && address.Host != "" {
		return clip(address.Host, 300)
	}
	return quote(cmp.Or(root.URL, root.Name))
}
