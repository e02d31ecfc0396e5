package uitree

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
)

const (
	maxColumns = 1000
	// maxCells bounds the grid of one table, which spans can make far larger than the page.
	maxCells = 1_000_000
	// linksKey holds a row's addresses, so no column gets that name.
	linksKey = "links"
)

// Table is the content of a table.
type Table struct {
	Name string
	// Columns are the headers, made unique. One that has none is "column 3".
	Columns []string
	// Rows map each column to its text. A row with links also maps "links" to their addresses, a []string.
	// A cell that spans rows is in each, and one that spans columns is in the first.
	Rows []map[string]any
	// Truncated says that the table is over 1,000 columns or 1,000,000 cells.
	Truncated bool
}

// Tables returns the tables at or below root, in document order. root 0 is the whole tree.
func (t *Tree) Tables(root ID) []Table {
	from, ok := t.start(root)
	if !ok {
		return nil
	}
	var tables []Table
	for i := from; i < t.end(from); i++ {
		if t.entries[i].is(tabular) {
			tables = append(tables, t.table(i))
		}
	}
	return tables
}

func (t *Tree) table(i int) Table {
	g := t.grid(i)
	table := Table{Name: t.entries[i].Name, Columns: uniqueNames(g.headers(t)), Rows: []map[string]any{}, Truncated: g.truncated}
	for _, cells := range g.body {
		row := make(map[string]any, g.width)
		var links []string
		for column, name := range table.Columns {
			row[name] = ""
			if cell := cells.first(column); cell > 0 {
				row[name] = t.content(cell, t.end(cell))
				links = append(links, t.links(cell, t.end(cell))...)
			}
		}
		if links != nil {
			row[linksKey] = slices.Compact(links)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// grid is a table with its spans laid out.
type grid struct {
	head, body []gridRow
	width      int
	truncated  bool
}

// gridRow has the position of the cell in each column, or 0.
type gridRow []int

// first returns the cell that starts in a column, or 0.
func (r gridRow) first(column int) int {
	if column >= len(r) || column > 0 && r[column] == r[column-1] {
		return 0
	}
	return r[column]
}

func (t *Tree) grid(table int) grid {
	var g grid
	var above gridRow
	var left [maxColumns]int // how many more rows the cell above spans
	for i := table + 1; i < t.end(table); i++ {
		if t.entries[i].is(tabular) {
			i = t.end(i) - 1
		}
		if !t.entries[i].is(tableRow) || t.leaf(i) {
			continue
		}
		row := make(gridRow, len(above))
		for column, cell := range above {
			if left[column] > 0 {
				left[column]--
				row[column] = cell
			}
		}
		column := 0
		for cell := range t.cells(i) {
			for range min(max(t.entries[cell].ColumnSpan, 1), maxColumns) {
				for column < len(row) && row[column] != 0 {
					column++
				}
				if column == maxColumns {
					g.truncated = true
					break
				}
				if column == len(row) {
					row = append(row, 0)
				}
				row[column], left[column] = cell, max(t.entries[cell].RowSpan, 1)-1
			}
		}
		if (len(g.head)+len(g.body)+1)*max(g.width, len(row)) > maxCells {
			g.truncated = true
			break
		}
		g.width, above = max(g.width, len(row)), row
		switch header := t.isHeaderRow(i); {
		case header && g.body == nil:
			g.head = append(g.head, row)
		case !header || !t.repeatsHeader(g, row):
			g.body = append(g.body, row)
		}
		i = t.end(i) - 1
	}
	return g
}

// cells yields a row's children, looking through the wrappers that ARIA grids put around their cells.
func (t *Tree) cells(row int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := row + 1; i < t.end(row); {
			if t.entries[i].is(wrapper) && !t.leaf(i) && t.entries[i+1].is(tableCell) {
				i++
				continue
			}
			if !yield(i) {
				return
			}
			i = t.end(i)
		}
	}
}

func (t *Tree) repeatsHeader(g grid, row gridRow) bool {
	return slices.ContainsFunc(g.head, func(head gridRow) bool {
		return slices.EqualFunc(head, row, func(a, b int) bool { return t.nameKey(a) == t.nameKey(b) })
	})
}

// headers joins the header cells above each column.
func (g grid) headers(t *Tree) []string {
	names := make([]string, g.width)
	for column := range names {
		var parts []string
		for _, row := range g.head {
			if column < len(row) && row[column] > 0 {
				parts = append(parts, t.shownName(row[column]))
			}
		}
		names[column] = oneLine(strings.Join(slices.Compact(parts), " "))
	}
	return names
}

func uniqueNames(headers []string) []string {
	taken := map[string]bool{linksKey: true}
	for i, header := range headers {
		header = cmp.Or(header, "column "+strconv.Itoa(i+1))
		headers[i] = header
		for n := 2; taken[headers[i]]; n++ {
			headers[i] = header + " " + strconv.Itoa(n)
		}
		taken[headers[i]] = true
	}
	return headers
}
