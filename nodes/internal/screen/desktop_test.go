package screen

import (
	"testing"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

func desk(windows ...*part) *part { return el("application", "Desktop", windows...) }

func TestWhatIsCriticalOnADesktop(t *testing.T) {
	window := func(parts ...*part) *part { return el("window", "Main", parts...) }
	question := func(role uitree.Role) *part {
		return el(role, "Sure?", el("label", "It will be deleted."), el("button", "Cancel"), el("textInput", "Why"), el("button", "Yes")).is(uitree.Modal)
	}
	menu := func(state uitree.State) *part {
		return window(el("menuItem", "Edit", el("menuItem", "Delete").is(state)), el("multilineTextInput", "Text"))
	}
	shell := func() *part {
		return window(el("menuItem", "Paste"), el("textInput", "Search"), el("terminal", "remove"))
	}
	drawn := func() *part { return el("terminal", "Console", el("button", "New Tab"), el("textInput", "Search")) }
	files := func(label, button string) *part {
		return el("dialog", "Files", el("label", label), el("textInput", "File"), el("button", "Up"), el("table", "", el("cell", "to delete.txt")), el("button", button))
	}
	key := func(key, name string) object { return object{"key": key, "target": named(name)} }
	for name, c := range map[string]struct {
		screen *part
		action string
		params object
		// asks is a part of the question, or "" for none.
		asks string
	}{
		"button":                  {desk(window(el("button", "Delete"))), "click", object{"target": named("Delete")}, `button "Delete" in window "Main" (#`},
		"modal window":            {desk(question("window")), "click", object{"target": named("Yes")}, "It will be deleted"},
		"mnemonic":                {desk(question("dialog")), "press", key("Alt+y", "Why"), "a key in"},
		"bare mnemonic":           {desk(question("dialog")), "press", key("y", "Cancel"), "a key in"},
		"letter in its field":     {desk(question("dialog")), "press", key("y", "Why"), ""},
		"Enter in an open menu":   {desk(menu(uitree.Selected)), "press", key("Enter", "Text"), `menuitem "Delete"`},
		"Enter beside an item":    {desk(menu(0)), "press", key("Enter", "Text"), ""},
		"another window's button": {desk(window(el("textInput", "Name")), el("window", "Shop", el("button", "Buy"))), "press", key("Enter", "Name"), ""},
		"key in a terminal":       {desk(shell()), "press", key("a", "remove"), `a key in terminal "remove" in window "Main"`},
		"key in its window":       {desk(shell()), "press", key("a", "Main"), "a key in terminal"},
		"key beside it":           {desk(shell()), "press", key("a", "Search"), ""},
		"key in another window":   {desk(el("window", "Bare"), shell()), "press", key("a", "Bare"), ""},
		"click in a terminal":     {desk(shell()), "click", object{"target": named("remove")}, ""},
		"middle click in it":      {desk(shell()), "click", object{"target": named("remove"), "button": "middle"}, "may paste, in terminal"},
		"right click in it":       {desk(shell()), "click", object{"target": named("remove"), "button": "right"}, "may paste, in terminal"},
		"key in a drawn terminal": {desk(drawn()), "press", key("a", "New Tab"), `a key in terminal "Console"`},
		"text in it":              {desk(drawn()), "type", object{"target": named("Console"), "text": "ls"}, `typing into terminal "Console"`},
		"text in its own field":   {desk(drawn()), "type", object{"target": named("Search"), "text": "ls"}, ""},
		"Run dialog":              {desk(menu(0)), "press", key("Alt+F2", "Text"), `the desktop itself may take, in window "Main"`},
		"launcher":                {desk(menu(0)), "press", key("Super", "Text"), "the desktop itself"},
		"key with Meta":           {desk(menu(0)), "press", key("Meta+r", "Text"), "the desktop itself"},
		"key for a terminal":      {desk(menu(0)), "press", key("Control+Alt+t", "Text"), "the desktop itself"},
		"a program's shortcut":    {desk(menu(0)), "press", key("Alt+f", "Text"), ""},
		"Meta on a page":          {el("rootWebArea", "Page", el("textInput", "Text")), "press", key("Meta+a", "Text"), ""},
		"Save among files":        {desk(files("Name:", "Save")), "click", object{"target": named("Save")}, ""},
		"保存 among files":          {desk(files("名称", "保存(S)")), "click", object{"target": named("保存(S)")}, ""},
		"Enter among files":       {desk(files("Name:", "Save")), "press", key("Enter", "File"), ""},
		"Save under a warning":    {desk(files("It will be erased.", "Save")), "click", object{"target": named("Save")}, "It will be erased"},
		"Apply under a list":      {desk(files("Changes:", "Apply")), "click", object{"target": named("Apply")}, "to delete"},
		"drop on it":              {desk(shell()), "drag", object{"target": named("Search"), "to": named("remove")}, "to terminal"},
		"its Paste":               {desk(shell()), "click", object{"target": named("Paste")}, `menuitem "Paste"`},
		"an editor's Paste":       {desk(window(el("menuItem", "Paste"))), "click", object{"target": named("Paste")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, func(*simulator) *part { return c.screen })
			if c.asks == "" {
				r.do(c.action, c.params)
			} else {
				r.fails(node.Denied, c.action, c.params, c.asks)
			}
		})
	}
}

func TestAnApprovalIsForOneWindowAndDocument(t *testing.T) {
	shell := el("terminal", "Terminal")
	editor := func() *part { return el("window", "a.txt", el("button", "Delete")) }
	r := start(t, func(*simulator) *part { return desk(editor(), el("window", "Shell", el("label", "Tab 1"), shell)) })
	ask := func(action string, params object) string {
		r.fails(node.Denied, action, params)
		return r.asked[len(r.asked)-1]
	}
	erase, key := object{"target": named("Delete")}, object{"key": "a", "target": named("Terminal")}

	first, typing := ask("click", erase), ask("press", key)
	r.change(func() { shell.Value, r.root.parts = "12:01", append(r.root.parts, el("window", "Other")) })
	if again := ask("click", erase); again != first {
		t.Errorf("another window changed %s to %s", first, again)
	}
	if again := ask("press", key); again != typing {
		t.Errorf("a terminal's output changed %s to %s", typing, again)
	}
	r.change(func() { r.root.parts[0] = editor() })
	twin := ask("click", erase)
	r.change(func() { r.root.parts[0].Name = "b.txt" })
	if renamed := ask("click", erase); twin == first || renamed == twin {
		t.Errorf("these are not all different: %s, %s, %s", first, twin, renamed)
	}
}
