package views

import (
	"regexp"
	"strings"
	"testing"

	"agentkit/bridges/uitree"
)

// outline is a snapshot without its first line, and with each ref as "[]".
func outline(p *phone) string {
	_, rest, _ := strings.Cut(p.snapshot(), "\n")
	return regexp.MustCompile(`(?m)^  |e\d+(\])`).ReplaceAllString(rest, "$1")
}

func TestViewsMapToTheCommonRoles(t *testing.T) {
	t.Parallel()
	full := func(v *View) { v.Detail = Full }
	for _, test := range []struct {
		name  string
		scene Scene
		want  string
	}{
		{"widgets", activity(
			toolbar("Settings"), view("CheckBox", line(1), "Remember", clickable, checkable), view("Switch", line(2), "Sound", clickable, checked),
			view("RadioGroup", line(3), view("RadioButton", left(3), "Yes", clickable, checked), view("RadioButton", right(3), "No", clickable, checkable)),
			text(left(4), "Volume"), view("SeekBar", right(4), func(v *View) { v.Range = &uitree.Range{Max: 10, Now: 3} }), view("ProgressBar", line(5)),
			view("ImageButton", line(6), resID("more"), clickable), view("ImageView", line(7), desc("A cat")), view("ImageView", line(8)),
			view("Spinner", line(9), desc("Colour"), clickable, view("CheckedTextView", line(9), "Red", checkable)),
			button(line(10), "OK", desc("Place the order"), func(v *View) { v.Disabled = true }), view("WebView", line(11), "Help"),
		), `
heading "Settings" level=1
checkbox "Remember" [] unchecked
switch "Sound" [] checked
radiogroup []
  radio "Yes" [] checked
  radio "No" [] unchecked
slider "Volume" [] value=3 range=0..10
progressbar []
button [] id="app:id/more"
image "A cat" []
combobox "Colour" [] value="Red"
button "Place the order" [] disabled
  "OK"
webview "Help" []`},
		{"fields", activity(
			field(line(0), hint("Name"), "Name"), field(line(1), hint("Town"), "Oslo", focused), view("EditText", line(2), desc("Serial"), "S-1"),
			text(line(3), "Street"), field(line(4)), field(rect(0, 500, 1000, 800), hint("Note")),
			field(line(8), full, hint("Age"), "x", func(v *View) { v.Error = "Not a number" }),
			field(line(9), password, "•••", text(left(9), "PIN"), view("View", right(9), clickable, view("View", right(9), desc("Show")))),
		), `
textbox "Name" []
textbox "Town" [] value="Oslo" focused
textbox "Serial" [] value="S-1" readonly
textbox "Street" []
textbox "Note" []
textbox "Age" [] value="x" invalid description="Not a number"
textbox "PIN" [] password filled
button "Show" []`},
		{"rows of settings", activity(view("RecyclerView", screen(), scrollable,
			view("LinearLayout", line(0), clickable, view("RelativeLayout", left(0), text(left(0), "Wi-Fi"), text(left(0), "Home")), view("Switch", right(0), checked)),
			view("LinearLayout", line(1), clickable, text(left(1), "A"), text(right(1), "Alice")),
			view("LinearLayout", line(2), clickable, text(left(2), "Alarm"), view("Switch", right(2), clickable, checkable)),
		)), `
list [] scrollable
  switch "Wi-Fi" [] checked
    "Home"
  button "Alice" []
    "A"
  listitem "Alarm" []
    switch "Alarm" [] unchecked`},
		{"rows and tabs that are not marked clickable", activity(
			view("ListView", line(0), clickable, view("LinearLayout", line(0), text(line(0), "Alice"))),
			view("LinearLayout", line(1), text(line(1), "Chats"), func(v *View) { v.Selected, v.Focusable = true, true }),
		), `
list []
  button "Alice" []
button "Chats" [] selected`},
		{"Compose", activity(
			view("View", line(0), clickable, text(line(0), "Start"), view("Button", line(0))),
			view("View", line(1), clickable, checked, text(line(1), "Agree"), view("CheckBox", line(1))),
			view("View", line(2), clickable, checkable, desc("Dark")),
			view("View", line(3), scrollable, button(left(3), "One"), button(right(3), "Two")),
		), `
button "Start" []
checkbox "Agree" [] checked
switch "Dark" [] unchecked
list [] scrollable_x
  button "One" []
  button "Two" []`},
		{"a terminal", activity(view("View", screen(), resID("terminal_view"), desc("$ ls\nnotes"), focused)), `
terminal [] id="app:id/terminal_view" focused
  "$ ls"
  "notes"`},
		{"a dialog", dialog(text(line(5), resID("alertTitle"), "Delete?"), text(line(6), resID("message"), "It is gone for good."), button(line(7), "OK")), `
dialog "Delete?" [] modal
  heading "Delete?" level=1
  "It is gone for good."
  button "OK" []`},
		{"a popup", dialog(view("ListView", rect(0, 500, 1000, 700), view("CheckedTextView", line(5), "Red", checked), view("LinearLayout", line(6), text(line(6), "Green")))), `
listbox []
  option "Red" [] selected
  option "Green" []`},
		{"what is out of view", activity(view("ScrollView", line(1), text(line(1), "In"), text(line(2), "Out")), text(rect(0, 2000, 9, 2009), "Off")), `
scrollview []
  "In"`},
	} {
		t.Run(test.name, func(t *testing.T) { expect(t, outline(newPhone(t).see(test.scene)), test.want) })
	}
}

func TestAPasswordNeverAppears(t *testing.T) {
	t.Parallel()
	for _, class := range []string{"EditText", "TextView", "View"} {
		for _, detail := range []Detail{Plain, Hinted, Full} {
			p := newPhone(t).see(activity(view(class, line(1), "hunter2", password, clickable, func(v *View) { v.Detail = detail })))
			if saved, _ := p.tree.AccessKit(); strings.Contains(string(saved), "hunter2") || !strings.Contains(p.snapshot(), "password") {
				t.Errorf("a password in a %s gives %s", class, saved)
			}
		}
	}
}

func TestARowsButtonIsLocatedWithinItsItem(t *testing.T) {
	t.Parallel()
	for _, style := range styles() {
		if style.flat && style.low {
			continue // Nothing says which row such a button belongs to.
		}
		w := &world{style: style, titles: func(n int) string { return "Ann" + strings.Repeat("a", n) }}
		for serial := range 6 {
			w.rows = append(w.rows, worldRow{serial: serial})
		}
		p, item := newPhone(t).see(w.scene()), &uitree.Locator{Has: "Anna"}
		if style.class != "ScrollView" && !style.flat || style.name == "LazyColumn" {
			item.Role = "listitem"
		}
		edit := p.one(uitree.Locator{Role: "button", Name: "Edit", Within: item})
		expect(t, w.truth[p.View(edit.ID)].is, "page 0: edit 1")
		if l := p.tree.Locate(edit.ID); l.Nth != nil || l.Within == nil || p.one(l) != edit {
			t.Errorf("%s: the locator is %s", style.name, l)
		}
	}
}

func TestTheWindowAndItsResourceIDs(t *testing.T) {
	t.Parallel()
	s := activity(text(line(1), resID("code"), "482913"))
	s.Activity = ".Main"
	p := newPhone(t).see(s)
	expect(t, p.tree.Root().URL, "android-app://app/.Main")
	expect(t, p.one(uitree.Locator{ID: "code"}).Name+p.one(uitree.Locator{ID: "app:id/code"}).Name, "482913482913")
	if found, _ := p.tree.Find(uitree.Locator{ID: "other:id/code"}, nil); len(found) > 0 {
		t.Error("an id of another package matches")
	}
}

func TestEnterStandsForTheLikeliestButton(t *testing.T) {
	t.Parallel()
	amount := func() *View { return field(line(6), hint("Amount"), focused) }
	for want, s := range map[string]Scene{
		"Pay now": activity(button(line(5), "Back"), amount(), view("ImageButton", line(7), desc("Clear"), clickable), button(line(8), "Pay now"), button(line(9), "Help")),
		"Send":    activity(amount(), view("ImageButton", line(7), desc("Send"), clickable)),
		"Delete":  dialog(amount(), button(left(7), "Cancel"), button(right(7), "Delete")),
	} {
		p := newPhone(t).see(s)
		expect(t, p.tree.Node(p.tree.Focus()).Submits, want)
	}
}
