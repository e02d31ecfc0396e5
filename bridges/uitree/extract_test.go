package uitree

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func asJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTables(t *testing.T) {
	tree := build(t, page(el("table", "Bills",
		el("rowGroup",
			row("columnHeader", el("columnHeader", "Who", span(2, 1)), el("columnHeader", "Sum", span(1, 2)), "", "Who"),
			row("columnHeader", "net", "tax")),
		row("cell", el("rowHeader", "Ann", span(2, 1)), "10", "2", el("cell", el("link", "Open", href("/1"))), el("cell", el("textInput", "Note", value("late")))),
		row("cell", el("cell", "none", span(1, 2)), el("cell", el("checkBox", "Paid", Checked))),
	), el("table", row("cell", "a", "b"))))
	tables := tree.Tables(0)
	expect(t, asJSON(t, tables[0].Columns), `["Who","Sum net","Sum tax","column 4","Who 2"]`)
	expect(t, asJSON(t, tables[0].Rows), `[{"Sum net":"10","Sum tax":"2","Who":"Ann","Who 2":"late","column 4":"Open","links":["/1"]},`+
		`{"Sum net":"none","Sum tax":"","Who":"Ann","Who 2":"","column 4":"checked"}]`)
	expect(t, asJSON(t, tables[1].Rows), `[{"column 1":"a","column 2":"b"}]`)
}

func TestSpansCannotBlowATableUp(t *testing.T) {
	var rows []*sketch
	for range 2000 {
		rows = append(rows, row("cell", el("cell", "x", span(1<<30, 1<<30))))
	}
	if g := build(t, el("table", rows)).grid(0); !g.truncated || len(g.body)*g.width > maxCells {
		t.Errorf("%d rows of %d", len(g.body), g.width)
	}
}

func TestLists(t *testing.T) {
	tree := build(t, page(el("list",
		el("listItem", el("link", "Gas", href("/gas")), text("is due", Inline), el("list", el("listItem", "March"))),
		el("listItem", text("Water")))))
	expect(t, asJSON(t, tree.Lists(0)),
		`[{"Name":"","Items":[{"text":"Gas is due","url":"/gas"},{"text":"Water","url":""}]},{"Name":"","Items":[{"text":"March","url":""}]}]`)
	if cards := build(t, catalogue(3, 0)).Lists(0); len(cards) != 1 || len(cards[0].Items) != 3 {
		t.Errorf("cards: %v", cards)
	}
}

func TestMarkdown(t *testing.T) {
	tree := build(t, page("Title",
		el("heading", "News", func(n *Node) { n.Level = 1 }),
		el("paragraph", text("Wow!"), el("link", "a]b", Inline, href("https://x.test/a (1)")), text(", run", Inline), el("code", "ls", Inline)),
		text("# no <b>heading</b>"), text("1. no list"), el("link", "Run", href("javascript:go()")), el("image", "A cat"),
		el("list", Ordered, el("listItem", text("One"), el("list", el("listItem", "Inner"))), el("listItem", "Two")),
		el("table", row("columnHeader", "A", "B"), row("cell", "x|y", el("cell", el("link", "z", href("/z"))))),
		el("code", text("a\n```\nb")),
	))
	expect(t, tree.Markdown(0), strings.ReplaceAll(`
# News

Wow! [a\]b](https://x.test/a%20%281%29), run 'ls'

\# no \<b\>heading\</b\>

1\. no list

Run

![A cat]()

1. One
   - Inner
2. Two

| A | B |
| --- | --- |
| x\|y | [z](/z) |

''''
a
'''
b
''''`, "'", "`"))
}

func TestAnyTreeCanBeExtracted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := anyTree(t)
		tree.Lists(0)
		if text := tree.Markdown(0); strings.Contains(text, "\x1b") {
			t.Fatalf("%q", text)
		}
		for _, table := range tree.Tables(0) {
			for _, row := range table.Rows {
				if len(row) != len(table.Columns) {
					t.Fatalf("%v has not the columns %q", row, table.Columns)
				}
			}
		}
	})
}
