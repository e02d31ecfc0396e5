package screentest

import "agentkit/dataflow/node"

// alternatives stands in for a changed app by giving targets that an older one would have had.
func alternatives(s *session) {
	bob := object{"role": "listitem", "has": "Bob"}
	edit := s.read(object{"role": "button", "name": "Edit", "within": bob})
	recorded, _ := edit["alternatives"].([]any)
	if len(recorded) == 0 {
		s.Fatalf("no alternatives in %v", edit)
	}
	for _, other := range recorded {
		s.equal(s.read(other.(object))["ref"], edit["ref"])
	}
	called := func(name string, within object) object {
		return object{"role": "button", "name": name, "within": within, "alternatives": recorded}
	}
	click := func(target object) object {
		return s.do("click", object{"target": target, "timeout": "200ms"})["element"].(object)
	}

	s.equal(s.click(called("Edit", bob))["element"].(object)["recovered"], nil)
	s.equal(click(called("Edit entry", bob))["recovered"], true)
	s.equal(s.do("read", object{"target": called("Edit entry", bob), "timeout": 0})["recovered"], true)
	s.equal(s.do("wait", object{"target": called("Edit entry", bob), "timeout": 0})["element"].(object)["recovered"], true)
	s.equal(s.do("find", object{"target": called("Edit entry", bob)})["count"], int64(0))
	s.equal(s.click(object{"role": "button", "name": "Edit", "alternatives": recorded})["element"].(object)["recovered"], true)
	s.saw("edit Bob", "edit Bob", "edit Bob")

	for _, wrong := range []object{called("Edit", object{"role": "listitem", "has": "Carol"}), called("Cancel edit", bob)} {
		s.fails(node.Perception, "click", object{"target": wrong, "timeout": 0}, "alternatives do not help", edit["ref"].(string))
	}
	s.fails(node.Invalid, "click", object{"target": object{"ref": edit["ref"], "alternatives": recorded}}, "go with a locator")
	s.fails(node.Invalid, "click", object{"target": object{"name": "Edit", "alternatives": []any{object{"role": "button", "nth": 1}}}}, "nth")
	s.saw()

	field := object{"role": "textbox", "id": "no-longer", "alternatives": []any{object{"role": "textbox", "name": "Name"}}}
	s.equal(s.do("type", object{"target": field, "text": "Ann", "timeout": 0})["element"].(object)["recovered"], true)
	only := s.do("find", object{"target": button("Save")})["elements"].([]any)[0].(object)
	if _, given := only["alternatives"].([]any); !given {
		s.Errorf("no alternatives in %v", only)
	}
	s.equal(s.do("drag", object{"target": named("Card"), "to": named("Tray")})["to"].(object)["locator"] != nil, true)
	s.saw("drop")
}
