package screen

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"agentkit/bridges/uitree"
)

// identify says what and where n is. The text ends in a digest of what it shows only in
// part, so that it is the same for an element that was merely drawn again, and differs
// for a twin, in a reused row, on another page and in another window.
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
	window := windowOf(tree, n)
	if window != tree.Root() {
		if window != n && window != around {
			text += " in " + tree.Describe(window.ID)
		}
	} else if text += " on " + site(tree.Root()); document != nil && site(document) != site(tree.Root()) {
		text += ", in a frame from " + site(document)
	}

	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%d %q %q %q %q %q", window.ID, window.URL, lead, n.Name, n.URL, story)
	if window != tree.Root() {
		_, _ = fmt.Fprintf(digest, "%q", window.Name) // it names the document
	}
	for other := range tree.Below(window.ID) {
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
	if isTerminal(n) {
		return nil // what it shows changes all the time
	}
	parent := tree.Parent(n.ID)
	around := closest(tree, parent, func(at *uitree.Node) bool {
		return isDialog(at) || at.Role == "row" || at.Role == "listItem" && len(at.Children) > 1
	})
	if around != nil {
		return around
	}
	window := windowOf(tree, n)
	for at := range upFrom(tree, parent) {
		if at == tree.Root() || at == window {
			break
		}
		if text, short := shortCaption(tree, at); !short {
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
