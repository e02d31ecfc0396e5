package browser

import (
	"slices"
	"strings"
	"unicode"

	"agentkit/bridges/browser"
	"agentkit/bridges/uitree"
)

const (
	// A text under minOutcome bytes says too little, and one over maxOutcome is content rather than a message.
	minOutcome, maxOutcome = 4, 200
	// maxCandidates bounds the searches of the two trees.
	maxCandidates = 50
)

// outcomeOf returns a locator for a text that the last gesture brought and that another
// run should bring too, or nil. It finds nothing in the page as it was before.
func outcomeOf(e browser.Ending) *uitree.Locator {
	if e.After == nil {
		return nil
	}
	old := map[string]bool{}
	if e.Before != nil {
		for n := range e.Before.All() {
			old[n.Name] = true
		}
	}
	var fresh []*uitree.Node
	for n := range e.After.All() {
		if len(n.Name) <= maxOutcome && !old[n.Name] && prominence(e.After, n) > 0 {
			fresh = append(fresh, n)
		}
	}
	slices.SortStableFunc(fresh, func(a, b *uitree.Node) int { return prominence(e.After, b) - prominence(e.After, a) })
	for _, n := range fresh[:min(len(fresh), maxCandidates)] {
		locator := uitree.Locator{Contains: lasting(n.Name, e.Typed)}
		if len(locator.Contains) < minOutcome {
			continue
		}
		if n.Role == "heading" {
			locator.Role = "heading"
		}
		if found, _ := e.After.Find(locator, nil); len(found) == 0 {
			continue
		}
		if e.Before == nil {
			return &locator
		}
		if found, _ := e.Before.Find(locator, nil); len(found) == 0 {
			return &locator
		}
	}
	return nil
}

// prominence ranks a node as a sign of success. It is 0 for a control, and for data and the page's furniture.
func prominence(tree *uitree.Tree, n *uitree.Node) (rank int) {
	if n.Name == "" || n.Role == "rootWebArea" || n.Role == "image" {
		return 0
	}
	rank = 1
	for at := n; at != nil; at = tree.Parent(at.ID) {
		switch at.Role {
		case "status", "alert":
			rank = 3
		case "heading":
			rank = max(rank, 2)
		case "table", "grid", "list", "listBox", "menu", "navigation", "timer", "marquee", "progressIndicator", "iframe":
			if at.Role != "iframe" || at == n {
				return 0
			}
		}
		if at == n && at.Actions != 0 {
			return 0
		}
	}
	return rank
}

// lasting returns the longest run of a text's words that has no digit and nothing that was typed.
func lasting(text string, typed []string) (longest string) {
	for _, value := range typed {
		if value = strings.TrimSpace(value); len(value) > 1 {
			text = strings.ReplaceAll(text, value, "0")
		}
	}
	var run []string
	for _, word := range append(strings.Fields(text), "0") {
		if !strings.ContainsFunc(word, unicode.IsDigit) {
			run = append(run, word)
			continue
		}
		// A script that has no spaces keeps what stands between the numbers.
		pieces := strings.FieldsFunc(word, func(r rune) bool {
			return !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		})
		for _, piece := range append(pieces, strings.TrimFunc(strings.Join(run, " "), isDecoration)) {
			if len(piece) > len(longest) {
				longest = piece
			}
		}
		run = nil
	}
	return longest
}

func isDecoration(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }
