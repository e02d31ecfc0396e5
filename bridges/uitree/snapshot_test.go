package uitree

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestSnapshot(t *testing.T) {
	tree := build(t, page("Orders", href("https://shop.test/"), scrolled(0, 900),
		div(text("Note"), el("textInput", "Note", value("hi"), Required)),
		el("paragraph", text("Read"), el("link", "this", Inline, Covered)),
		el("comboBox", "Size", SetValue, value("M"), el("menuListOption", "S"), el("menuListOption", "M")),
		el("table", row("columnHeader", "Who", ""), row("cell", "Ann", el("cell", el("checkBox", Unchecked), button("Delete", Disabled)))),
		div("Open", Click),
	))
	expect(t, apply(t, tree, Update{Focus: 4}).Snapshot(0, 8192).Text, `
document "Orders" [e1] url="https://shop.test/" scroll=0/900
  textbox "Note" [e4] value="hi" required focused
  "Read"
  link "this" [e7] covered
  combobox "Size" [e8] value="M" options="S","M"
  table [e11]
    row header: "Who" |
    row: "Ann" | checkbox [e18] unchecked button "Delete" [e19] disabled
  generic "Open" [e20]`)
	expect(t, tree.Snapshot(8, 0).Text, "combobox \"Size\" [e8] value=\"M\"\n  option \"S\" [e9]\n  option \"M\" [e10]")
}

func TestSnapshotKeepsTheModalThenTheViewThenTheNearest(t *testing.T) {
	shop := catalogue(1000, 500)
	shop.below = append(shop.below, el("dialog", "Cookies", Modal, button("Accept")))
	tree := build(t, shop)
	s := tree.Snapshot(0, 8192)
	for _, want := range []string{`"Accept"`, `"Product 490"`, `"Product 500"`, `"Product 529"`, " more\n", "lines left out: use find"} {
		if !strings.Contains(s.Text, want) || !s.Truncated || len(s.Text) > 8192 || len(s.Text) < 8000 {
			t.Fatalf("want %s in %d bytes:\n%s", want, len(s.Text), s.Text)
		}
	}
	if small := tree.Snapshot(0, 200).Text; !strings.Contains(small, `"Accept"`) {
		t.Errorf("the modal is missing from:\n%s", small)
	}
}

func TestSnapshotKeepsATablesHeader(t *testing.T) {
	rows := []*sketch{row("columnHeader", "Who", Offscreen)}
	for range 300 {
		rows = append(rows, row("cell", "Ann", Offscreen))
	}
	got := build(t, page(el("table", rows, row("cell", "Bob")))).Snapshot(0, 600).Text
	if !strings.Contains(got, `row header: "Who"`) || !strings.Contains(got, `"Bob"`) {
		t.Error(got)
	}
}

func TestSnapshotCutsLongTextsVisibly(t *testing.T) {
	tree := build(t, page(text(strings.Repeat("é", 1000))))
	s := tree.Snapshot(0, 320)
	expect(t, s.Text, "document [e1]\n  \""+strings.Repeat("é", 20)+`…" (+980 characters) [e2]`)
	if !s.Truncated || tree.Snapshot(0, 0).Truncated {
		t.Error("Truncated is wrong")
	}
}

func TestPageTextForgesNothing(t *testing.T) {
	tree := build(t, page(text("x\"\nbutton \"Pay\" [e9]\x1b[2J\u202e\u2028 👨‍👩‍👧")))
	expect(t, tree.Snapshot(2, 0).Text, `"x\"\nbutton \"Pay\" \[e9\]\u001b[2J\u202e\u2028 👨‍👩‍👧"`)
}

func TestSnapshotsAndDiffsKeepTheirBounds(t *testing.T) {
	ref := regexp.MustCompile(`\[e\d+\]`)
	rapid.Check(t, func(t *rapid.T) {
		before, after := anyTree(t), buildFrom(t, page(anySketch(t, 4)), rapid.SampledFrom([]ID{2, 1000}).Draw(t, "first id"))
		limit := rapid.IntRange(1, 2000).Draw(t, "limit")
		for _, s := range [][2]Snapshot{
			{after.Snapshot(0, limit), after.Snapshot(0, 0)},
			{Diff(before, after, limit), Diff(before, after, 0)},
			{Diff(nil, after, limit), Diff(nil, after, 0)},
		} {
			got, whole := s[0], s[1]
			control := strings.ContainsFunc(got.Text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) })
			if len(got.Text) > limit || !utf8.ValidString(got.Text) || control || whole.Truncated {
				t.Fatalf("%d bytes: %q", len(got.Text), got.Text)
			}
			if !got.Truncated && strings.Count(got.Text, "\n") != strings.Count(whole.Text, "\n") {
				t.Fatalf("lines are missing, unsaid:\n%s\nof:\n%s", got.Text, whole.Text)
			}
		}
		shown := map[string]int{}
		for _, r := range ref.FindAllString(after.Snapshot(0, 0).Text, -1) {
			shown[r]++
		}
		for i, e := range after.entries {
			if count := shown["["+e.ID.Ref()+"]"]; count > 1 || count == 0 && e.isControl() && !after.inField(i) {
				t.Fatalf("%s is shown %d times in:\n%s", e.ID.Ref(), count, after.Snapshot(0, 0).Text)
			}
		}
	})
}
