package uitree

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRecover(t *testing.T) {
	const it = ID(100)
	form := func(parts ...any) *sketch { return el("form", append(parts, "Profile", el("textInput", "Name"))...) }
	banner := func(parts ...any) *sketch { return el("region", append(parts, "News", text("Hello"))...) }
	person := func(name string, parts ...any) *sketch { return row("cell", name, el("cell", button(parts...))) }
	alone := page(form(button("Save", author("save"), it)))
	pair := page(form(button("Save", author("save"), it), button("Publish", author("publish"))))
	table := page(el("table", person("Ann", "Edit", author("first")), person("Bob", "Edit", author("second"), it)))
	for name, c := range map[string]struct {
		old, now *sketch
		// says is part of the refusal, or "" if the element must be found.
		says string
	}{
		"id and place":           {alone, page(form(button("Apply", author("save"), it))), ""},
		"place and a like name":  {alone, page(form(button("Save changes", it))), ""},
		"id and a like name":     {pair, page(form(button("Save now", author("save"), it), button("Publish"))), ""},
		"a twin in a banner":     {alone, page(banner(button("Save")), form(button("Save", it))), ""},
		"its name in a banner":   {alone, page(banner(button("Save")), form(button("Apply", author("save"), it))), ""},
		"moved out with its id":  {alone, page(form(), button("Save", author("save"), it)), ""},
		"ids that go by order":   {table, page(el("table", person("Bob", "Edit", author("first"), it), person("Ann", "Edit", author("second")))), ""},
		"renamed in its row":     {table, page(el("table", person("Ann", "Edit entry"), person("Bob", "Edit entry", it))), ""},
		"its id on the opposite": {pair, page(form(button("Save", it), button("Cancel", author("save")))), ""},
		"its id on another verb": {table, page(el("table", person("Ann", "Edit"), row("cell", "Bob", el("cell", button("Refund", author("second")), button("Call"))))), "its name was"},
		"place alone":            {alone, page(form(button("Apply"))), "too little"},
		"id alone":               {pair, page(form(button("Apply", author("save")), button("Publish"))), "too little"},
		"the opposite":           {alone, page(form(button("Don't save", author("save")))), "does not mean"},
		"another role":           {alone, page(form(el("link", "Save now", author("save")))), "finds nothing"},
		"only the banner's":      {alone, page(banner(button("Save")), form()), "is not in"},
		"swapped ids":            {pair, page(form(button("Save", author("publish")), button("Publish", author("save")))), "they disagree"},
		"its id on a like name":  {page(button("Save", author("a"), it), button("Save copy")), page(button("Save"), button("Save copy", author("a"))), "either could be meant"},
		"id against place":       {alone, page(button("Save it", author("save")), form(button("Save now"))), "they disagree"},
		"its row is gone":        {table, page(el("table", person("Ann", "Edit"), person("Cy", "Edit", author("second")))), "finds nothing"},
		"another row's only one": {page(el("table", row("cell", "Ann", "done"), person("Bob", "Approve", it))), page(el("table", person("Ann", "Approve"))), "is not in"},
		"other text":             {page(el("heading", "Order sent", author("h7"), it)), page(el("heading", "Order sent twice")), "not the one asked for"},
	} {
		t.Run(name, func(t *testing.T) {
			old := build(t, c.old)
			l := old.Locate(it)
			others := old.Alternatives(it, l)
			n, _, err := build(t, c.now).Recover(l, others, nil, true)
			if c.says == "" && (err != nil || n.ID != it) || c.says != "" && (err == nil || !strings.Contains(err.Error(), c.says)) {
				t.Errorf("%s with %s: got %v, %v", l, others, n, err)
			}
		})
	}

	old := build(t, alone)
	l := old.Locate(it)
	if n, _, err := build(t, page(form(button("Save now", author("save"))))).Recover(l, old.Alternatives(it, l), nil, false); err == nil {
		t.Errorf("took %v while the element might still come", n)
	}
}

func TestALabelOrAPartStandsForItsElement(t *testing.T) {
	tree := build(t, page(el("form", "Profile",
		div(author("line"), text("Name"), el("textInput", "Name", author("name"), ID(100))),
		el("list", "Rows", author("rows"), scrolled(0, 90), ID(101), button("Last")))))
	for l, meant := range map[Locator]ID{{Text: "Name"}: 100, {ID: "line"}: 100, {Role: "button", Name: "Last"}: 101} {
		want, _ := tree.One(l, nil)
		if got, recovered, err := tree.Recover(l, tree.Alternatives(meant, l), nil, true); got != want || recovered || err != nil {
			t.Errorf("%s: got %v, %v", l, got, err)
		}
	}
}

func TestAlternativesFindOnlyTheirNode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := anyTree(t)
		for n := range tree.All() {
			l := tree.Locate(n.ID)
			others := tree.Alternatives(n.ID, l)
			for _, other := range others {
				if got, err := tree.One(other, nil); got != n || other.Nth != nil || other.Role == "" || strings.Contains(other.String(), "typed") {
					t.Fatalf("%s for %s: %v, %v", other, n.ID.Ref(), got, err)
				}
			}
			if got, recovered, err := tree.Recover(l, others, nil, true); got != n || recovered || len(others) > 4 {
				t.Fatalf("%s with %s on the same tree: %v, %v", l, others, got, err)
			}
		}
	})
}

func TestTheSenseOfNames(t *testing.T) {
	for _, pair := range [][2]string{{"Save", "Save changes"}, {"E-mail", "Your e-mail:"}, {"保存", "保存更改"}, {"Delete", "Delete item"}} {
		if !alike(pair[0], pair[1]) || !alike(pair[1], pair[0]) {
			t.Errorf("%q are not alike", pair)
		}
	}
	for _, pair := range [][2]string{
		{"Lock", "Unlock"}, {"Save", "Do not save"}, {"Order", "Cancel order"}, {"Delete", "Delete all"}, {"Turn on", "Turn off"},
		{"Sign in", "Sign out"}, {"Room 1", "Room 2"}, {"Password", "New password"}, {"保存", "不保存"}, {"打开", "关闭"}, {"Enable", "Disable"},
	} {
		if !contrary(pair[0], pair[1]) || !contrary(pair[1], pair[0]) || alike(pair[0], pair[1]) {
			t.Errorf("%q are not contrary", pair)
		}
	}
}
