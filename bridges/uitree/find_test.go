package uitree

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func office(t failer) *Tree {
	return build(t, page("Sign in",
		el("heading", "Sign in"),
		div(text("Details"), el("multilineTextInput", "Details", value("typed"))),
		el("passwordInput", "Password"),
		button("Sign in"),
		el("status", text("Disconnected")),
		el("paragraph", text("See"), el("link", "the terms", Inline), text(", please", Inline)),
		el("alert", text("温度"), text("过高", Inline)),
		el("comboBox", "Show", SetValue, el("menuListOption", "Failed")),
		el("table",
			row("cell", "Item 7", el("cell", button("Delete"))),
			row("cell", "Item 70", el("cell", button("Delete")))),
		el("dialog", "Confirm", el("heading", "Confirm"), button("OK", author("ok"))),
		text("Nothing to keep"),
	))
}

func parse(t *testing.T, locator string) (l Locator) {
	t.Helper()
	if err := json.Unmarshal([]byte(locator), &l); err != nil {
		t.Fatal(err)
	}
	return l
}

func TestFind(t *testing.T) {
	tree := office(t)
	for locator, want := range map[string]string{
		`{"name":"Details"}`:                                "e5",
		`{"contains":"detail"}`:                             "e5",
		`{"text":"Details"}`:                                "e4",
		`{"name":" SIGN\u00a0 i\u200bn"}`:                   "e7",
		`{"name":"Ｓｉｇｎ　ｉｎ","role":"Heading"}`:               "e2",
		`{"role":"textbox"}`:                                "e5 e6",
		`{"role":"passwordInput"}`:                          "e6",
		`{"name":"connected"}`:                              "",
		`{"role":"status","name":"disconnected"}`:           "e8",
		`{"text":"Disconnected"}`:                           "e9",
		`{"regex":"^Discon+ected$"}`:                        "e9",
		`{"text":"See the terms, please"}`:                  "e10",
		`{"contains":"terms, pl"}`:                          "e10",
		`{"role":"alert","text":"温度过高"}`:                    "e14",
		`{"contains":"ok","role":"text"}`:                   "",
		`{"contains":"typed"}`:                              "",
		`{"contains":"Failed"}`:                             "",
		`{"role":"option","text":"Failed"}`:                 "e18",
		`{"role":"row","contains":"Item 7"}`:                "e20 e24",
		`{"role":"row","has":"Item 7"}`:                     "e20",
		`{"name":"Delete","within":{"has":"Item 70"}}`:      "e27",
		`{"name":"Delete","within":{"role":"row"}}`:         "e23 e27",
		`{"name":"Delete","nth":-1}`:                        "e27",
		`{"name":"Delete","nth":2}`:                         "",
		`{"role":"button","within":{"name":"Confirm"}}`:     "e30",
		`{"role":"button","within":{"role":"row","nth":0}}`: "e23",
		`{"id":"ok"}`:                                       "e30",
		`{"css":"x","role":"button"}`:                       "e7 e30",
	} {
		found, err := tree.Find(parse(t, locator), func(string) ([]ID, error) { return []ID{30, 2, 7, 7, 999}, nil })
		var refs []string
		for _, n := range found {
			refs = append(refs, n.ID.Ref())
		}
		if got := strings.Join(refs, " "); got != want || err != nil {
			t.Errorf("%s found %q, %v; want %q", locator, got, err, want)
		}
	}
	expect(t, tree.Text(10)+"/"+tree.Text(14)+"/"+tree.Text(20), "See the terms, please/温度过高/Item 7\nDelete")
}

func TestRefusalsNameTheCause(t *testing.T) {
	tree := office(t)
	for _, c := range []struct {
		locator string
		cause   Cause
		want    string
	}{
		{`{"name":"Delete"}`, Ambiguous, `button "Delete" [e23] in row "Item 7 Delete", button "Delete" [e27] in row "Item 70 Delete"`},
		{`{"role":"link","name":"Sign in"}`, NotFound, `similar: button "Sign in" [e7]`},
		{`{"name":"Pasword"}`, NotFound, `similar: textbox "Password" [e6]`},
		{`{"name":"connected"}`, NotFound, `similar: text "Disconnected"`},
		{`{"role":"link","name":"Imprint"}`, NotFound, `with that role: link "the terms"`},
		{`{"name":"Delete","nth":2}`, NotFound, "the last match is 1"},
		{`{"name":"OK","within":{"role":"form"}}`, NotFound, "there is no {role: form} to look in"},
		{`{"name":"OK","within":{"role":"table"}}`, NotFound, `elsewhere: button "OK" [e30] in dialog "Confirm"`},
		{`{"role":"buton"}`, Malformed, `did you mean "button"`},
		{`{"role":"input"}`, Malformed, `did you mean "textbox"`},
		{`{"nth":0}`, Malformed, "the locator is empty"},
		{`{"name":"x","within":{"name":" "}}`, Malformed, "within: name is blank"},
		{`{"regex":"("}`, Malformed, "missing closing )"},
		{`{"regex":"a{900}b{900}"}`, Malformed, "too complex"},
		{`{"name":"` + strings.Repeat("a", 5000) + `"}`, Malformed, "longer than 4096 bytes"},
		{strings.Repeat(`{"within":`, 9) + `{"id":"a"}` + strings.Repeat("}", 9), Malformed, "more than 8 deep"},
		{`{"css":"a"}`, Malformed, "only on a live web page"},
	} {
		_, err := tree.One(parse(t, c.locator), nil)
		if r, ok := errors.AsType[*Refusal](err); !ok || r.Cause != c.cause || !strings.Contains(r.Message, c.want) {
			t.Errorf("%.60s: got %v, want %q", c.locator, err, c.want)
		}
	}
}

func TestLocatePrefersWhatLasts(t *testing.T) {
	card := func(name string) *sketch {
		return div(div(el("heading", name), text("$5")), div(text("In stock"), button("Add")))
	}
	tree := build(t, page(
		button("Save", author("save"), ID(100)),
		button("Edit", author("edit-name"), ID(101)), button("Edit", author(":r1:"), ID(102)),
		el("form", "Billing", el("textInput", "Street", value("typed"), author("ember123"), ID(103))),
		el("form", "Shipping", el("textInput", "Street")),
		el("table", row("cell", "1", "Item 7", el("cell", button("Delete", ID(104)))), row("cell", "2", "Item 70", el("cell", button("Delete")))),
		div(div(el("heading", "Lamp"), button("Buy", ID(105))), div(el("heading", "Desk"), button("Buy"))),
		div(card("Pen"), card("Ink")),
		text("21 °C", author("reading"), ID(106)), el("status", ID(107), text("Saved")),
	))
	add := tree.entries[tree.named("add")[1]].ID
	for id, want := range map[ID]string{
		100: `{role: button, name: "Save"}`,
		101: `{id: "edit-name"}`,
		102: `{role: button, name: "Edit", nth: 1}`,
		103: `{role: textbox, name: "Street", within: {role: form, name: "Billing"}}`,
		104: `{role: button, name: "Delete", within: {role: row, has: "Item 7"}}`,
		105: `{role: button, name: "Buy", within: {role: generic, has: "Lamp"}}`,
		add: `{role: button, name: "Add", within: {has: "Ink"}}`,
		106: `{id: "reading"}`,
		107: `{role: status}`,
	} {
		expect(t, tree.Locate(id).String(), want)
	}
}

func TestLocateFindsOnlyItsNode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := anyTree(t)
		for n := range tree.All() {
			l := tree.Locate(n.ID)
			if got, err := tree.One(l, nil); got != n || strings.Contains(l.String(), "typed") {
				t.Fatalf("%s for %s: %v, %v", l, n.ID.Ref(), got, err)
			}
		}
	})
}
