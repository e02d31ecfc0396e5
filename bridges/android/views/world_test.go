package views

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"agentkit/bridges/uitree"
)

// A world is an app with a list, which knows what each of its views really is.
type world struct {
	style style
	// titles words a row's title. Twins come of one that repeats itself.
	titles func(serial int) string
	rows   []worldRow
	// page counts the screens that the app has shown, and made the rows that it has had.
	page, made, offset, clock int
	truth                     map[*View]fact
}

// fact is what a view is.
type fact struct {
	is string
	// above is the row below the view's, and cut says that its own row's title is out of view.
	above int
	cut   bool
}

type worldRow struct {
	serial   int
	subtitle string
}

type style struct {
	name string
	// class is that of what holds the rows. Where flat is set, a row has no view of its own.
	class                     string
	flat, ids, clickable, low bool
}

func styles() []style {
	return []style{
		{name: "RecyclerView", class: "RecyclerView", ids: true},
		{name: "ListView of clickable rows", class: "ListView", clickable: true},
		{name: "RecyclerView with Edit below", class: "RecyclerView", ids: true, low: true},
		{name: "ScrollView", class: "ScrollView", ids: true},
		{name: "ScrollView with no ids", class: "ScrollView", clickable: true},
		{name: "ScrollView with Edit below", class: "ScrollView", ids: true, low: true},
		{name: "LazyColumn", class: "View", flat: true},
		{name: "LazyColumn with Edit below", class: "View", flat: true, low: true},
		{name: "LazyColumn of cards", class: "View", clickable: true},
		{name: "Compose column", class: "ScrollView", flat: true},
	}
}

const (
	rowHeight  = 200
	listTop    = 200
	listHeight = 800
)

func (w *world) newRow(t *rapid.T) worldRow {
	w.made++
	return worldRow{w.made, rapid.SampledFrom([]string{"", "Friend", "5 min ago"}).Draw(t, "subtitle")}
}

func (w *world) fill(t *rapid.T) {
	w.rows, w.offset = nil, 0
	for range rapid.IntRange(0, 12).Draw(t, "rows") {
		w.rows = append(w.rows, w.newRow(t))
	}
}

// change does one thing that an app or its user might.
func (w *world) change(t *rapid.T) {
	place := func(n int) int { return rapid.IntRange(0, n).Draw(t, "place") }
	last := len(w.rows) - 1
	switch what := rapid.SampledFrom([]string{"scroll", "scroll rows", "insert", "remove", "move", "recycle", "tick", "page"}).Draw(t, "change"); {
	case what == "scroll":
		w.offset += 50 * rapid.IntRange(-30, 30).Draw(t, "by")
	case what == "scroll rows":
		w.offset += rowHeight * rapid.IntRange(-6, 6).Draw(t, "by")
	case what == "insert":
		w.rows = slices.Insert(w.rows, place(len(w.rows)), w.newRow(t))
	case what == "tick":
		w.clock++
	case what == "page":
		w.page++
		w.fill(t)
	case last < 0:
	case what == "recycle":
		w.rows[place(last)] = w.newRow(t)
	default:
		i := place(last)
		row := w.rows[i]
		if w.rows = slices.Delete(w.rows, i, i+1); what == "move" {
			w.rows = slices.Insert(w.rows, place(last), row)
		}
	}
	w.offset = max(0, min(w.offset, len(w.rows)*rowHeight-listHeight))
}

// scene draws what is in view, clipped as Android clips it.
func (w *world) scene() Scene {
	w.truth = map[*View]fact{}
	var row fact
	is := func(format string, args ...any) func(*View) {
		f := fact{fmt.Sprintf("page %d: ", w.page) + fmt.Sprintf(format, args...), row.above, row.cut}
		return func(v *View) { w.truth[v] = f }
	}
	id := func(name resID) resID {
		if w.style.ids {
			return name
		}
		return ""
	}
	port := rect(0, listTop, 1000, listTop+listHeight)
	list := view(w.style.class, port, id("list"), is("list"))
	list.Scrollable = len(w.rows)*rowHeight > listHeight
	for i, r := range w.rows {
		top := listTop + i*rowHeight - w.offset
		at := func(x0, y0, x1, y1 int) uitree.Rect { return rect(x0, top+y0, x1, top+y1).Intersect(port) }
		if row = (fact{cut: at(0, 0, 300, 100).Empty()}); i+1 < len(w.rows) {
			row.above = w.rows[i+1].serial
		}
		cells := []*View{text(at(0, 0, 300, 100), w.titles(r.serial), id("title"), is("title %d", r.serial))}
		if r.subtitle != "" {
			cells = append(cells, text(at(300, 0, 600, 100), r.subtitle, id("subtitle"), is("subtitle %d", r.serial)))
		}
		edit := at(700, 0, 1000, 100)
		if w.style.low {
			edit = at(700, 100, 1000, 200)
		}
		cells = append(cells, button(edit, "Edit", id("edit"), is("edit %d", r.serial)))
		cells = slices.DeleteFunc(cells, func(v *View) bool { return v.Bounds.Empty() })
		if bounds := at(0, 0, 1000, rowHeight); w.style.flat {
			list.Children = append(list.Children, cells...)
		} else if !bounds.Empty() {
			row := view("LinearLayout", bounds, cells, id("row"), is("row %d", r.serial))
			row.Clickable = w.style.clickable
			list.Children = append(list.Children, row)
		}
	}
	row = fact{}
	return activity(
		toolbar(fmt.Sprintf("Folder %d", w.page)), button(line(1), "Add", is("add")), list,
		text(line(18), fmt.Sprintf("0:%02d", w.clock), is("clock")), button(line(19), "Help", is("help")),
	)
}
