package atspi

import "strings"

// hideTurnedPages hides the pages of libadwaita's containers that were open once. They keep their
// states and their place, so only what is found at a point tells which of them is on the screen.
func (w *walk) hideTurnedPages() {
	for _, book := range w.records {
		if book.pass != w.pass || !book.shown || len(book.children) < 2 || !strings.HasPrefix(book.Name, "Adw") || book.Name == "AdwToastOverlay" {
			continue
		}
		middle := book.extents.Min.Add(book.extents.Max).Div(2)
		var pages []*record
		for _, path := range book.children {
			if page := w.records[path]; page != nil && page.shown && page.parent == book && middle.In(page.extents) {
				pages = append(pages, page)
			}
		}
		if len(pages) < 2 {
			continue
		}
		w.ask(book.path, "Component.GetAccessibleAtPoint", func(a []any) {
			open := w.records[pathOf(arg[[]any](a, 0))]
			for open != nil && open.pass == w.pass && open.parent != book {
				open = open.parent
			}
			for _, page := range pages {
				page.shown = open == nil || open.pass != w.pass || page == open
			}
		}, int32(middle.X), int32(middle.Y), inWindow)
	}
}
