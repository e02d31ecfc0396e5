package screen

import (
	"context"
	"testing"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

// drawnList is a control whose click shows or hides options at the end of the page. A
// text "Large" is on the page from the start, and must never be clicked.
func drawnList(control, option uitree.Role, keeps bool) func(*simulator) *part {
	return func(s *simulator) *part {
		box, open := el(control, "Size"), (*part)(nil)
		if control == "comboBox" {
			box.Value = "None"
		}
		toggle := func() {
			if control == "comboBox" {
				box.State ^= uitree.Expanded
			}
			if open != nil {
				s.remove(open)
				open = nil
				return
			}
			open = el("group", "")
			s.root.parts = append(s.root.parts, open)
		}
		box.clicked = func() {
			if toggle(); open == nil {
				return
			}
			for _, name := range []string{"Small", "Large", "Delete"} {
				open.parts = append(open.parts, el(option, name).with(func(p *part) {
					p.clicked = func() {
						if s.events = append(s.events, name); keeps {
							box.Value = name
						}
						toggle()
					}
				}))
			}
		}
		return page(s.reports("decoy", el(option, "Large")).with(func(p *part) { p.Role = "label" }), box)
	}
}

func choose(option any) object {
	return object{"target": named("Size"), "option": option, "timeout": "100ms"}
}

func TestSelectWorksADrawnList(t *testing.T) {
	for name, roles := range map[string][2]uitree.Role{
		"combo box": {"comboBox", "listBoxOption"}, "menu": {"button", "menuItem"}, "plain text": {"genericContainer", "label"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, drawnList(roles[0], roles[1], true))
			r.do("select", choose("large"))
			r.fails(node.Business, "select", choose("Huge"), "was clicked open", "Small")
			r.do("select", choose("Large")) // the list was left open
			r.do("select", choose([]string{"Small", "Large"}))
			r.saw("Large", "Large", "Small", "Large")
		})
	}
}

func TestSelectWaitsForALateOption(t *testing.T) {
	r := start(t, drawnList("comboBox", "listBoxOption", true))
	r.failing("Look", 4, func(context.Context) error { r.root.parts[2].parts[0].Name = "Tiny"; return nil })
	r.fails(node.Business, "select", object{"target": named("Size"), "option": "Tiny", "timeout": 0})
	r.do("select", object{"target": named("Size"), "option": "Tiny"})
	r.saw("Small")
}

func TestOneApprovalCoversAllTheClicksOfASelect(t *testing.T) {
	r, asked := start(t, drawnList("comboBox", "listBoxOption", true)), 0
	r.node.Approve = func(string) bool { asked++; return true }
	r.do("select", choose("Delete"))
	if r.saw("Delete"); asked != 1 {
		t.Errorf("asked %d times", asked)
	}
}

func TestSelectNoticesAChoiceThatWasNotKept(t *testing.T) {
	start(t, drawnList("comboBox", "listBoxOption", false)).fails(node.Business, "select", choose("Small"), `shows "None"`)
	start(t, func(*simulator) *part {
		list := el("comboBox", "Size", el("menuListOption", "Small")).can(uitree.SetValue)
		list.clicked = func() { list.Value, list.parts[0].State = "None", 0 }
		return page(list)
	}).fails(node.Business, "select", choose("Small"), `shows "None"`)
}

func TestSelectInANativeMultipleList(t *testing.T) {
	r := start(t, func(*simulator) *part {
		option := func(name string) *part { return el("listBoxOption", name) }
		options := []*part{option("A"), option("B"), option("C").is(uitree.Disabled), option("D"), option("D")}
		return page(el("listBox", "Size", options...).can(uitree.SetValue).is(uitree.Multiselectable))
	})
	for want, options := range map[int][]string{2: {"A", "B"}, 0: {}} {
		r.do("select", choose(options))
		got := 0
		r.change(func() {
			for _, option := range r.root.parts[0].parts {
				got += int(option.State & uitree.Selected / uitree.Selected)
			}
		})
		if got != want {
			t.Errorf("%v selects %d", options, got)
		}
	}
	r.fails(node.Perception, "select", choose("C"), "disabled")
	r.fails(node.Perception, "select", choose("D"), "2 options")
}
