package screen

import (
	"math"
	"strings"
	"unicode/utf8"

	"agentkit/bridges/uitree"
)

// maxCaption is the most characters that are taken for the caption of a box with no
// role. More is a region, such as a whole app behind one listener.
const maxCaption = 200

// caption returns the text and the names of the icons in n, without those of the widgets in it.
func caption(tree *uitree.Tree, n *uitree.Node) string {
	text, _ := captionUpTo(tree, n, math.MaxInt, isWidget)
	return text
}

// shortCaption gives up, at little cost, on a caption of more than maxCaption characters.
func shortCaption(tree *uitree.Tree, n *uitree.Node) (text string, short bool) {
	return captionUpTo(tree, n, maxCaption, isWidget)
}

func captionUpTo(tree *uitree.Tree, n *uitree.Node, room int, leftOut func(*uitree.Node) bool) (text string, whole bool) {
	var parts []string
	var gather func(*uitree.Node)
	gather = func(parent *uitree.Node) {
		for _, id := range parent.Children {
			if child := tree.Node(id); room < 0 {
				return
			} else if !leftOut(child) {
				parts, room = append(parts, child.Name), room-utf8.RuneCountInString(child.Name)
				gather(child)
			}
		}
	}
	gather(n)
	return oneLine(strings.Join(parts, " ")), room >= 0
}
