package adb_test

import (
	"fmt"
	"testing"
	"time"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/nodes/adb"
	"agentkit/nodes/internal/screen/screentest"
)

// TestConformance goes through the real adb server to a simulated phone.
func TestConformance(t *testing.T) {
	t.Parallel()
	server := adbtest.Start(t)
	sources := map[string]func(*testing.T){}
	for source, o := range map[string]simphone.Options{
		"portal":      {Portal: simphone.NewPortal},
		"uiautomator": {ADBKeyboard: true},
	} {
		sources[source] = func(t *testing.T) {
			screentest.RunTogether(t, func(t *testing.T) screentest.App {
				phone := showApp(t, o, conformanceApp)
				config := map[string]any{"server": server.Address(), "serial": server.Attach(t, phone, adbd.Options{}).Address(), "tree": source}
				return screentest.App{Kind: adb.Kind, Config: config, Real: true, Events: phone.seen, InViewOnly: true}
			})
		}
	}
	together(t, sources)
}

// conformanceApp builds the app that package screentest describes. The soft keyboard covers its last line.
func conformanceApp(p *appPhone, a *simphone.Activity) {
	later := func(edit func()) func() { return func() { a.After(time.Second, edit) } }
	hidden := func(v *widget.View) { v.Gone = true }

	name, amount := widget.Field("Name"), widget.Field("Amount")
	password := widget.Field("Password").With(func(v *widget.View) { v.Password = true })
	code := widget.Field("Code").With(func(v *widget.View) { v.MaxLength = 4 })
	serial := widget.Field("").With(func(v *widget.View) { v.Description, v.Text, v.ReadOnly = "Serial", "S-1", true })
	remember, colour := widget.CheckBox("Remember"), widget.Spinner("Colour", "Red", "Green", "7")
	saved := widget.Text("Saved").With(hidden)
	name.OnEnter = func() {
		p.report(fmt.Sprintf("save %s/%s/%t/%s", name.Text, password.Text, remember.Checked, colour.Options[colour.Selected]))
		saved.Gone = false
	}
	pay := p.button("Pay now", "pay")
	amount.OnEnter = pay.OnClick

	person := func(who string) *widget.View { return widget.Row(widget.Text(who), p.button("Edit", "edit "+who)) }
	people := widget.List(person("Alice"), person("Bob")).With(func(v *widget.View) { v.Height = 2 * 96 })
	late, vanish := p.button("Late", "late").With(hidden), widget.Button("Vanish", nil)
	vanish.OnClick = func() { p.report("vanish"); vanish.Gone = true }
	curtain := widget.Text("Curtain").With(func(v *widget.View) { v.Gone, v.OnClick = true, func() {} })

	rows := widget.List().With(func(v *widget.View) { v.Description, v.Height = "Rows", 8*96 })
	for i := range 60 {
		rows.Children = append(rows.Children, p.button(fmt.Sprint("Row ", i+1), fmt.Sprint("row ", i+1)))
	}
	card := widget.Text("Card").With(func(v *widget.View) { v.Draggable = true })
	tray := widget.Text("Tray").With(func(v *widget.View) { v.OnDrop = func(*widget.View) { p.report("drop") } })
	next := func() {
		a.Start(".Second", func(a *simphone.Activity) { a.Title, a.Content = "Second", widget.Column() })
	}

	a.Title, a.Content = "First", widget.Column(
		widget.Row(name, password), widget.Row(code, serial), widget.Row(remember, colour),
		widget.Row(widget.Button("Save", name.OnEnter), p.button("Locked", "locked").With(func(v *widget.View) { v.Disabled = true }), p.button("保存 🙂", "chinese")),
		people,
		widget.Row(widget.Button("Load", later(func() { late.Gone = false })), widget.Button("Cover", func() { curtain.Gone = false }), widget.Button("Lift", later(func() { curtain.Gone = true }))),
		widget.Row(widget.Stack(p.button("Under", "under"), curtain), widget.Button("Next", next), vanish),
		amount, pay,
		widget.Row(widget.Text("Status"), saved, late),
		rows,
		widget.Row(card, tray, p.button("Idle", "idle")),
	)
}
