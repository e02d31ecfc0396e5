package screentest

import (
	"fmt"
	"strings"

	"agentkit/dataflow/node"
)

func form(s *session) {
	const name, password = "张伟 Zoë 🙂", "hunter-two"
	s.equal(s.do("type", object{"target": named("Name"), "text": "old"})["value"], "old")
	s.equal(s.do("type", object{"target": named("Name"), "text": "张伟"})["value"], "张伟")
	s.equal(s.do("type", object{"target": named("Name"), "text": " Zoë 🙂", "append": true})["value"], name)
	typed := s.do("type", object{"target": named("Password"), "text": password})
	s.equal(s.click(named("Remember"))["changed"], true)
	s.equal(s.read(named("Remember"))["checked"], true)
	s.do("select", object{"target": named("Colour"), "option": "green"})
	s.equal(s.read(named("Colour"))["value"], "Green")
	s.contains(s.click(button("Save"))["changes"], "Saved")
	s.saw("save " + name + "/" + password + "/true/Green")

	shown := fmt.Sprint(typed, s.snapshot(), s.read(named("Password")), s.do("read", nil), s.do("find", object{"target": named("Password")}))
	if strings.Contains(shown, password) {
		s.Errorf("the password shows in %s", shown)
	}

	s.do("type", object{"target": named("Password"), "text": ""})
	s.do("select", object{"target": named("Colour"), "option": 7})
	s.do("type", object{"target": named("Name"), "text": "Anne"})
	s.do("press", object{"key": "Backspace"})
	s.do("press", object{"key": "Return"})
	s.do("press", object{"key": "Space", "target": button("保存 🙂")})
	s.saw("save Ann//true/7", "chinese")

	s.fails(node.Business, "type", object{"target": named("Code"), "text": "123456"}, `"1234"`)
	s.failsAtOnce(node.Invalid, "type", object{"target": named("Serial"), "text": "x"}, "read-only")
	s.failsAtOnce(node.Invalid, "type", object{"target": button("Save"), "text": "x"}, "not a text field")
	s.failsAtOnce(node.Invalid, "type", object{"target": named("Name"), "text": "a\nb"}, "line break")
	s.failsAtOnce(node.Invalid, "press", object{"key": "Entre"}, `"Enter"`)
	s.failsAtOnce(node.Invalid, "select", object{"target": named("Colour"), "option": []string{"Red", "Green"}})
	blue := object{"target": named("Colour"), "option": "Blue", "timeout": 0}
	if s.app.InViewOnly { // The options are not known until the list is open, and it stays so.
		s.fails(node.Business, "select", blue, "clicked open", "Blue", "Green")
		s.do("back", nil)
		s.equal(s.read(named("Colour"))["value"], "7")
	} else {
		s.fails(node.Perception, "select", blue, "Blue", "Green")
	}
	s.saw()
}

func targets(s *session) {
	twins := s.do("find", object{"target": button("Edit")})["elements"].([]any)
	alice, bob := twins[0].(object)["ref"].(string), twins[1].(object)["ref"].(string)
	s.failsAtOnce(node.Perception, "click", object{"target": button("Edit")}, alice, bob)
	s.click(object{"ref": bob})
	s.click(object{"role": "button", "name": "edit", "within": object{"role": "listitem", "contains": "Alice"}})
	s.click(s.middle(object{"ref": bob}))
	s.click(button("保存 🙂"))
	s.saw("edit Bob", "edit Alice", "edit Bob", "chinese")

	gone := s.click(button("Vanish"))
	s.contains(gone["changes"], "Vanish")
	ref := object{"ref": gone["element"].(object)["ref"]}
	s.failsAtOnce(node.Perception, "click", object{"target": ref}, "stale")
	s.failsAtOnce(node.Perception, "read", object{"target": ref}, "stale")
	s.do("wait", object{"target": ref, "gone": true})
	s.fails(node.Perception, "click", object{"target": button("Locked"), "timeout": "300ms"}, "disabled")
	s.fails(node.Perception, "click", object{"target": s.middle(button("Locked")), "timeout": 0}, "disabled")
	s.fails(node.Perception, "click", object{"target": button("Sav"), "timeout": "300ms"}, "Sav")
	s.failsAtOnce(node.Invalid, "click", object{"target": object{"ref": bob, "name": "Edit"}})
	s.saw("vanish")

	idle := s.click(button("Idle"))
	s.equal(idle["changed"], false)
	s.equal(idle["changes"], "nothing changed")
}

func waiting(s *session) {
	s.fails(node.Perception, "wait", object{"target": button("Late"), "timeout": "200ms"}, "Late")
	s.fails(node.Perception, "wait", object{"target": button("Load"), "gone": true, "timeout": "200ms"}, "still there")
	s.equal(s.do("wait", object{"target": button("Edit")})["count"], int64(2))
	s.click(button("Load"))
	s.click(button("Late"))
	s.saw("late")

	s.click(button("Cover"))
	s.equal(hasState(s.read(button("Under")), "covered"), true)
	s.fails(node.Perception, "click", object{"target": button("Under"), "timeout": "500ms"}, "Curtain")
	s.saw()
	s.click(button("Lift"))
	s.click(button("Under"))
	s.saw("under")
}

func moving(s *session) {
	offscreen := func(name string) bool {
		if s.app.InViewOnly && s.do("find", object{"target": button(name)})["count"] == int64(0) {
			return true
		}
		return hasState(s.read(button(name)), "offscreen")
	}
	s.equal(offscreen("Row 1"), false)
	s.equal(s.do("scroll", object{"target": button("Row 2"), "direction": "down", "pages": 2})["changed"], true)
	s.equal(offscreen("Row 1"), true)
	s.do("scroll", object{"target": named("Rows"), "direction": "up", "pages": 5})
	s.equal(offscreen("Row 1"), false)
	s.contains(fmt.Sprint(s.do("scroll", object{"target": named("Rows"), "direction": "up"})["notes"]), "no further up")
	s.equal(offscreen("Row 30"), true)
	s.do("scroll", object{"target": button("Row 30")})
	s.equal(offscreen("Row 30"), false)
	if s.app.InViewOnly {
		s.fails(node.Perception, "click", object{"target": button("Row 60"), "timeout": 0}, "scroll")
		s.equal(offscreen("Row 30"), false)
		s.equal(s.do("scroll", object{"target": button("Row 60")})["element"].(object)["name"], "Row 60")
	}
	s.click(button("Row 60"))
	s.do("drag", object{"target": object{"text": "Card"}, "to": object{"text": "Tray"}})
	s.saw("row 60", "drop")

	old := object{"ref": s.read(button("Save"))["ref"]}
	s.contains(s.click(named("Next"))["changes"], "Second")
	s.failsAtOnce(node.Perception, "click", object{"target": old}, "stale")
	s.contains(s.do("back", nil)["changes"], "First")
	s.saw()
}

func critical(s *session) {
	pay := button("Pay now")
	ways := []struct {
		action string
		params object
	}{
		{"click", object{"target": pay}},
		{"click", object{"target": object{"ref": s.read(pay)["ref"]}}},
		{"click", object{"target": s.middle(pay)}},
		{"press", object{"key": "Enter", "target": pay}},
		{"press", object{"key": "Space"}},
		{"press", object{"key": "Enter", "target": named("Amount")}},
	}
	for _, way := range ways {
		s.fails(node.Denied, way.action, way.params, "Pay now")
	}
	s.fails(node.Denied, "press", object{"key": "Control+Enter"}, "Pay now")
	s.fails(node.Denied, "drag", object{"target": pay, "to": pay}, "Pay now")
	s.do("press", object{"key": "Space", "target": named("Amount")})
	s.saw()

	s.asked, s.approving = nil, true
	for _, way := range ways {
		s.do(way.action, way.params)
	}
	s.saw("pay", "pay", "pay", "pay", "pay", "pay")
	s.equal(len(s.asked), len(ways))
}

func ownWords(s *session) {
	s.fails(node.Denied, "click", object{"target": button("Save")}, "Save")
	s.fails(node.Denied, "click", object{"target": button("保存 🙂")}, "保存")
	s.click(button("Pay now"))
	s.saw("pay")
}
