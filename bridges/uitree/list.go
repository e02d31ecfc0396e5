package uitree

import (
	"strings"
	"unicode/utf8"
)

// List is the content of a list.
type List struct {
	Name  string
	Items []Item
}

// Item is one entry of a [List].
type Item struct {
	Text string `json:"text"`
	// URL is where its first link leads, or "".
	URL string `json:"url"`
}

// Lists returns the lists at or below root, in document order. root 0 is the whole tree.
// A list inside an item is one of its own, and no part of that item.
//
// A root that holds no list, but cards that are all alike, is taken as a list of those.
func (t *Tree) Lists(root ID) []List {
	from, ok := t.start(root)
	if !ok {
		return nil
	}
	var lists []List
	for i := from; i < t.end(from); i++ {
		if t.isList(i) || i == from && t.isClosedList(i) {
			lists = append(lists, t.listAt(i, func(e int) bool { return t.entries[e].is(item | control) }))
		}
	}
	if lists == nil {
		if cards := t.listAt(from, t.isCard); len(cards.Items) > 0 {
			lists = append(lists, cards)
		}
	}
	return lists
}

func (t *Tree) isList(i int) bool {
	switch t.entries[i].Role {
	case "list", "listBox", "menu", "tree", "feed":
		return true
	}
	return false
}

func (t *Tree) listAt(list int, isItem func(int) bool) List {
	l := List{Name: t.entries[list].Name, Items: []Item{}}
	for i := list + 1; i < t.end(list); i++ {
		if t.isList(i) {
			i = t.end(i) - 1
			continue
		}
		if !isItem(i) {
			continue
		}
		own := i + 1
		for own < t.end(i) && !t.isList(own) && t.entries[own].Role != "treeItem" {
			own++
		}
		entry := Item{Text: t.content(i, own)}
		if links := t.links(i, own); links != nil {
			entry.URL = links[0]
		}
		l.Items = append(l.Items, entry)
		if i = own - 1; own < t.end(list) && t.isList(own) {
			i = t.end(own) - 1
		}
	}
	return l
}

// content returns the data that a node shows before the position to: its text and the values
// of its fields. Where there is none, it gives the name or the state of what is there.
func (t *Tree) content(node, to int) string {
	var parts []string
	fallback := ""
	for i := node; i < to; i++ {
		e := &t.entries[i]
		switch {
		case e.is(field):
			parts = append(parts, e.Value)
			i = t.end(i) - 1
		case e.is(toggle):
			parts = append(parts, (e.State & (Checked | Unchecked | Mixed)).Names()...)
		case t.end(i) <= to && t.text(i) != "" && !t.holds(i, field|toggle):
			if last := len(parts) - 1; e.State&Inline != 0 && last >= 0 {
				end, _ := utf8.DecodeLastRuneInString(parts[last])
				start, _ := utf8.DecodeRuneInString(t.text(i))
				parts[last] += inlineGap(end, start) + t.text(i)
			} else {
				parts = append(parts, t.text(i))
			}
			i = t.end(i) - 1
		case fallback == "":
			fallback = e.Name
		}
	}
	if text := strings.TrimSpace(strings.Join(parts, "\n")); text != "" {
		return text
	}
	return fallback
}

func (t *Tree) holds(node int, some traits) bool {
	for i := node + 1; i < t.end(node); i++ {
		if t.entries[i].is(some) {
			return true
		}
	}
	return false
}

func (t *Tree) links(from, to int) (urls []string) {
	for i := from; i < to; i++ {
		if e := &t.entries[i]; e.Role == "link" && e.URL != "" {
			urls = append(urls, e.URL)
		}
	}
	return urls
}
