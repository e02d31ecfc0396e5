package uitree

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDiff(t *testing.T) {
	card := func(name string) *sketch { return div(el("heading", name), text("In stock")) }
	column := func(name string, id ID, cards ...*sketch) *sketch { return el("list", name, id, cards) }
	for name, c := range map[string]struct {
		before, after *sketch
		want          string
	}{
		"changed": {page(el("checkBox", "Eco", Unchecked, ID(2))), page(el("checkBox", "Eco", Checked, ID(2))),
			`~ checkbox "Eco" unchecked -> checkbox "Eco" [e2] checked`},
		"a text replaced": {page(text("Count 1")), page(text("Count 2")), `~ "Count 1" -> "Count 2"`},
		"a cell": {page(row("cell", ID(2), "Ann", "open")), page(row("cell", ID(2), "Ann", "paid")),
			`~ row: "Ann" | "open" -> row: "Ann" | "paid"`},
		"a dialog": {page(button("Go", ID(2)), el("link", "Old")), page(button("Go", ID(2), Covered), el("dialog", "Sure?", Modal, button("OK"))), `
+ dialog "Sure?" [e101] modal
+   button "OK" [e102]
- link "Old"
Now covered: 1 control`},
		"only layout":           {page(button("Go", ID(2))), page(button("Go", ID(2), Covered, Offscreen)), ""},
		"built again":           {page(card("a"), card("b")), page(card("a"), card("b")), ""},
		"a control built again": {page(button("Go")), page(button("Go")), `New refs: button "Go" [e100]`},
		"built again without one": {page(card("a"), card("b"), card("c")), page(card("a"), card("c")), `
- generic
-   heading "b"
-   "In stock"`},
		"sorted": {page(row("cell", "b"), row("cell", "a")), page(row("cell", "a"), row("cell", "b")), "> row: \"a\"\n> row: \"b\""},
		"dragged to the next list": {
			page(column("To do", 2, text("Wash", ID(9))), column("Done", 3)), page(column("To do", 2), column("Done", 3, text("Wash", ID(9)))),
			"> list \"Done\" [e3]\n>   \"Wash\""},
		"scrolled": {page(scrolled(0, 90), text("a"), text("b", Offscreen)), page(scrolled(90, 90), text("a", Offscreen), text("b")),
			"Scrolled: document [e1] scroll=90/90\n= \"b\""},
		"a new page": {page("One"), page("Two", ID(7)), "New page:\ndocument \"Two\" [e7]"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, Diff(build(t, c.before), buildFrom(t, c.after, 100), 8192).Text, c.want)
		})
	}
}

func TestDiffShowsTheEndOfATextThatGrew(t *testing.T) {
	log := strings.Repeat("all well\n", 500)
	got := Diff(build(t, page(text(log))), build(t, page(text(log+"overheated"))), 800)
	if !strings.Contains(got.Text, "overheated") {
		t.Error(got.Text)
	}
}

func TestDiffPutsWhatIsInViewFirst(t *testing.T) {
	got := Diff(build(t, page("Shop")), build(t, catalogue(1000, 900)), 4000)
	if !strings.Contains(got.Text, `"Product 919"`) || !strings.HasSuffix(got.Text, "changes not shown: take a snapshot)") || !got.Truncated {
		t.Error(got.Text)
	}
}

func TestDiffMissesNoChange(t *testing.T) {
	contents := func(tree *Tree) (lines []string) {
		s := newSide(tree)
		for k := range s.lines {
			lines = append(lines, s.content(k))
		}
		return lines
	}
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) *sketch { return anySketch(t, 2) }), 1, 4).Draw(t, "parts")
		others := rapid.SliceOfN(rapid.SampledFrom(parts), 0, 4).Draw(t, "others")
		before, after := build(t, page(parts)), buildFrom(t, page(others), rapid.SampledFrom([]ID{2, 1000}).Draw(t, "first id"))
		if Diff(before, after, 0).Text == "" && !slices.Equal(contents(before), contents(after)) {
			t.Fatalf("no diff from:\n%s\nto:\n%s", before.Snapshot(0, 0).Text, after.Snapshot(0, 0).Text)
		}
		if again := Diff(before, buildFrom(t, page(parts), 1000), 0).Text; again != "" && !strings.HasPrefix(again, "New refs") {
			t.Fatalf("the same page, built again:\n%s", again)
		}
	})
}
