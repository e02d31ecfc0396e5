package screen

import (
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen/screentest"
)

func (s *simulator) kind() *node.Kind {
	return node.Define("simulated", "A simulated screen.", func(d *node.Decl, c Config) node.Opener {
		actor := Declare(d, c)
		return func(ctx context.Context) (_ io.Closer, err error) {
			s.next, err = IDs(ctx)
			actor.Serve(ctx, s)
			return nil, err
		}
	})
}

func TestConformance(t *testing.T) {
	screentest.Run(t, func(*testing.T) screentest.App {
		s := new(simulator)
		s.root = conformanceApp(s)
		return screentest.App{Kind: s.kind(), Events: s.seen}
	})
}

// conformanceApp builds the app that package screentest describes.
func conformanceApp(s *simulator) *part {
	reporter := func(name, event string) *part { return s.reports(event, el("button", name)) }
	button := func(name string, clicked func()) *part {
		return el("button", name).with(func(p *part) { p.clicked = clicked })
	}
	later := func(edit func()) func() {
		return func() { time.AfterFunc(300*time.Millisecond, func() { s.change(edit) }) }
	}
	root := page()
	add := func(parts ...*part) { root.parts = append(root.parts, parts...) }

	name, password, amount := el("textInput", "Name"), el("passwordInput", "Password"), el("textInput", "Amount")
	code := el("textInput", "Code").with(func(p *part) { p.accept = func(text string) string { return fmt.Sprintf("%.4s", text) } })
	serial := el("textInput", "Serial").is(uitree.ReadOnly).with(func(p *part) { p.held = "S-1" })
	remember := el("checkBox", "Remember").is(uitree.Unchecked)
	remember.clicked = func() { remember.State ^= uitree.Checked | uitree.Unchecked }
	colour := el("comboBox", "Colour", el("menuListOption", "Red").is(uitree.Selected), el("menuListOption", "Green"), el("menuListOption", "7"))
	colour.can(uitree.SetValue).Value = "Red"
	name.submits = button("Save", func() {
		s.events = append(s.events, fmt.Sprintf("save %s/%s/%t/%s", name.held, password.held, remember.State&uitree.Checked != 0, colour.Value))
		add(el("label", "Saved"))
	})
	amount.submits = reporter("Pay now", "pay")
	add(el("heading", "First"), name, password, code, serial, remember, colour, name.submits, amount, amount.submits)

	item := func(who string) *part { return el("listItem", "", el("label", who), reporter("Edit", "edit "+who)) }
	add(reporter("Locked", "locked").is(uitree.Disabled), reporter("Idle", "idle"), reporter("保存 🙂", "chinese"), el("list", "", item("Alice"), item("Bob")))

	vanish, under, curtain := el("button", "Vanish"), reporter("Under", "under"), el("note", "Curtain")
	vanish.clicked = func() { s.events = append(s.events, "vanish"); s.remove(vanish) }
	add(vanish, under, button("Load", later(func() { add(reporter("Late", "late")) })))
	add(button("Cover", func() { under.cover = curtain; add(curtain) }), button("Lift", later(func() { under.cover = nil; s.remove(curtain) })))

	rows := el("group", "Rows").with(func(p *part) { p.Scroll = &uitree.Scroll{MaxY: 55 * lineHeight} })
	for i := range 60 {
		rows.parts = append(rows.parts, reporter(fmt.Sprint("Row ", i+1), fmt.Sprint("row ", i+1)))
	}
	tray := el("label", "Tray").with(func(p *part) { p.dropped = func(*part) { s.events = append(s.events, "drop") } })
	add(rows, el("label", "Card"), tray, button("Next", func() { s.root, s.history = page(el("heading", "Second")), []*part{root} }))
	return root
}
