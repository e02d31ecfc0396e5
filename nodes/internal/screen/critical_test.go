package screen

import (
	"slices"
	"strings"
	"testing"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

func TestWhatIsCritical(t *testing.T) {
	text := func(name string) *part { return el("label", name) }
	dialog := func(message string, parts ...*part) *part {
		return el("alertDialog", message, parts...).is(uitree.Modal)
	}
	click := func(target object) object { return object{"target": target} }
	key := func(key, name string) object { return object{"key": key, "target": named(name)} }
	row := func(parts ...*part) *part { return el("row", "", parts...) }
	list := func() *part {
		erase := el("menuListOption", "Delete all").with(func(p *part) { p.Value = "d" })
		return el("comboBox", "Action", el("menuListOption", "Archive"), erase).can(uitree.SetValue)
	}
	for name, c := range map[string]struct {
		screen *part
		action string
		params object
		asks   bool
	}{
		"icon in a button":       {el("button", "删除", el("image", "bin")), "click", click(object{"x": 5, "y": 5}), true},
		"visible text":           {el("button", "Go", text("Buy"), text("now")), "click", click(named("Go")), true},
		"text beside the word":   {el("genericContainer", "", el("image", "i"), text("Pay")).can(uitree.Click), "click", click(named("i")), true},
		"bare text":              {text("Delete"), "click", click(named("Delete")), true},
		"app behind a listener":  {el("genericContainer", "", text("Hi"), text(strings.Repeat("pay ", 99))).can(uitree.Click), "click", click(named("Hi")), false},
		"middle of a row":        {row(text("a"), el("button", "Delete"), text("b")), "click", click(object{"role": "row"}), true},
		"rest of a row":          {row(text("a"), text("b"), el("button", "Delete")), "click", click(object{"role": "row"}), false},
		"click in a field":       {el("textInput", "Transfer amount"), "click", click(named("Transfer amount")), false},
		"confirming button":      {dialog("Delete it?", el("button", "OK")), "click", click(named("OK")), true},
		"message in the body":    {el("dialog", "Sure?", text("确定要刪除吗"), el("button", "确定")), "click", click(named("确定")), true},
		"confirming link":        {dialog("Delete it?", el("link", "Yes")), "click", click(named("Yes")), true},
		"declining button":       {dialog("Delete it?", el("button", "Cancel")), "click", click(named("Cancel")), false},
		"Enter on declining":     {dialog("Delete it?", el("button", "Cancel")), "press", key("Enter", "Cancel"), false},
		"harmless dialog":        {dialog("Saved.", el("button", "OK")), "click", click(named("OK")), false},
		"Enter in a prompt":      {dialog("Delete which?", el("textInput", "Which")), "press", key("Enter", "Which"), true},
		"Enter with no focus":    {dialog("Delete it?", el("button", "OK")), "press", object{"key": "Enter"}, true},
		"Escape":                 {dialog("Delete it?", el("button", "OK")), "press", key("Escape", "OK"), false},
		"Space with a modifier":  {el("button", "Pay"), "press", key("Shift+Space", "Pay"), true},
		"Enter on a menu":        {el("menu", "M", el("menuItem", "Erase").is(uitree.Selected)), "press", key("Enter", "M"), true},
		"option by value":        {list(), "select", object{"target": named("Action"), "option": "d"}, true},
		"other option":           {list(), "select", object{"target": named("Action"), "option": "Archive"}, false},
		"option of a drop-down":  {el("button", "More"), "select", object{"target": named("More"), "option": "Remove"}, true},
		"drop on it":             {row(text("a"), text("Drop to delete")), "drag", object{"target": named("a"), "to": named("Drop to delete")}, true},
		"drag that barely moves": {row(el("button", "Pay"), text("a")), "drag", object{"target": named("Pay"), "to": object{"x": 50, "y": 11}}, true},
		"drag of a to-do":        {row(text("Buy milk"), text("a"), text("b"), text("Done")), "drag", object{"target": named("Buy milk"), "to": named("Done")}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, func(*simulator) *part { return page(c.screen) })
			if !c.asks {
				r.do(c.action, c.params)
				return
			}
			r.fails(node.Denied, c.action, c.params, "shop.example")
			for _, method := range r.called() {
				if slices.Contains([]string{"Click", "Press", "Choose", "Drag"}, method) {
					t.Errorf("%s was called without approval", method)
				}
			}
		})
	}
}

func TestAnApprovalServesOnlyTheSameThing(t *testing.T) {
	row := func(s *simulator, who string) *part {
		return el("row", "", el("cell", who), s.reports("delete "+who, el("button", "Delete")))
	}
	for name, c := range map[string]struct {
		second string
		change func(s *simulator)
		same   bool
	}{
		"drawn again":  {"Bob", func(s *simulator) { s.root.parts[0] = row(s, "Alice") }, true},
		"rows shifted": {"Bob", func(s *simulator) { s.remove(s.root.parts[0]) }, false},
		"row reused":   {"Bob", func(s *simulator) { s.root.parts[0].parts[0].Name = "Carol" }, false},
		"other query":  {"Bob", func(s *simulator) { s.root.URL += "?account=2" }, false},
		"reloaded":     {"Bob", func(s *simulator) { s.root = page(row(s, "Alice"), row(s, "Bob")) }, false},
		"twins swap":   {"Alice", func(s *simulator) { s.root.parts[0], s.root.parts[1] = s.root.parts[1], s.root.parts[0] }, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, func(s *simulator) *part { return page(row(s, "Alice"), row(s, c.second)) })
			r.node.Approve = func(target string) bool {
				if !strings.HasPrefix(target, `button "Delete" in row "Alice Delete" on shop.example (#`) {
					t.Errorf("the owner sees %s", target)
				}
				r.change(func() { c.change(r.simulator) })
				return true
			}
			params := object{"target": object{"name": "Delete", "nth": 0}}
			if c.same {
				r.do("click", params)
				r.saw("delete Alice")
			} else {
				r.fails(node.Perception, "click", params, "target changed")
				r.saw()
			}
		})
	}
}
