package learn

import (
	"maps"
	"reflect"
	"slices"
)

func isTarget(s *step, key string) bool { return s.screen && (key == "target" || key == "to") }

// element returns what the result says of the element that a target meant, or nil.
func (s *step) element(key string) map[string]any {
	found := at(s.Result, "element")
	if list, _ := at(s.Result, "elements").([]any); key == "to" {
		found = at(s.Result, "to")
	} else if len(list) == 1 {
		found = list[0]
	} else if found == nil {
		found = s.Result
	}
	if locator, _ := at(found, "locator").(map[string]any); len(locator) == 0 {
		return nil
	}
	element, _ := found.(map[string]any)
	return element
}

// locators returns a target, or an element's locator, followed by its alternatives.
func locators(first, alternatives any) (all []map[string]any) {
	others, _ := alternatives.([]any)
	for _, one := range append([]any{first}, others...) {
		if locator, _ := one.(map[string]any); len(locator) > 0 {
			locator = maps.Clone(locator)
			delete(locator, "alternatives")
			all = append(all, locator)
		}
	}
	return all
}

// joinLocators makes a target of the first locator, with the others as its alternatives.
func joinLocators(all []map[string]any) map[string]any {
	const maxAlternatives = 8
	var others []any
	for i, one := range all {
		if i > 0 && canBeAlternative(one) && len(others) < maxAlternatives && !slices.ContainsFunc(all[:i], func(other map[string]any) bool { return reflect.DeepEqual(one, other) }) {
			others = append(others, one)
		}
	}
	target := maps.Clone(all[0])
	if others != nil {
		target["alternatives"] = others
	}
	return target
}

// canBeAlternative reports whether a locator has only the keys that an alternative may.
func canBeAlternative(locator map[string]any) bool {
	only := func(object map[string]any, keys ...string) bool {
		return !slices.ContainsFunc(sortedKeys(object), func(key string) bool { return !slices.Contains(keys, key) })
	}
	within, _ := locator["within"].(map[string]any)
	return only(locator, "role", "name", "id", "within") && only(within, "role", "name", "id", "has")
}

// locate replaces refs and points by locators, and gives every target its alternatives.
func (d *draft) locate() {
	all := slices.Concat(d.steps, d.checks)
	for _, s := range all {
		s.keepChain()
		// Two points in one element are a stroke, which no locator describes.
		stroke := s.is("drag") && s.element("to") != nil && s.element("to")["ref"] == s.element("target")["ref"] && s.element("to")["ref"] != ""
		for _, key := range []string{"target", "to"} {
			if target, ok := s.Params[key].(map[string]any); ok && s.screen {
				s.Params[key] = s.durable(key, target, all, stroke)
			}
		}
	}
}

func (s *step) durable(key string, target map[string]any, all []*step, stroke bool) map[string]any {
	element, ref, isPoint := s.element(key), textAt(target, "ref"), target["x"] != nil
	if ref != "" && element == nil {
		element = describeRef(s.node, ref, all)
	}
	if key == "target" {
		s.ref = textAt(element, "ref")
	}
	found := locators(element["locator"], element["alternatives"])
	switch {
	case ref != "" && element == nil:
		s.lost = "no result says what element " + quote(ref) + " was"
		return target
	case isPoint && (element == nil || stroke || slices.Contains([]any{"canvas", "document", "slider"}, element["role"])):
		s.warn("it keeps a point on the screen, which means whatever is there")
		return target
	case ref != "" || isPoint || element["recovered"] == true:
		if s.derived = true; s.Params["gone"] == true {
			return found[0]
		}
		return joinLocators(found)
	case s.is("wait", "find"):
		// What is awaited is in the locator's words, so an alternative might find it too soon.
		return target
	}
	return joinLocators(append(locators(target, target["alternatives"]), found...))
}

// describeRef looks for an element in every result of a screen, and then in its snapshots.
func describeRef(node, ref string, all []*step) map[string]any {
	for _, s := range all {
		list, _ := at(s.Result, "elements").([]any)
		for _, one := range append(slices.Clone(list), s.element("target"), s.element("to")) {
			if element, _ := one.(map[string]any); s.node == node && element["ref"] == ref && locators(element["locator"], nil) != nil {
				return element
			}
		}
	}
	for _, s := range slices.Backward(all) {
		if locator := locatorInSnapshot(s.shown(), ref); s.node == node && locator != nil {
			return map[string]any{"ref": ref, "role": locator["role"], "name": locator["name"], "locator": locator}
		}
	}
	return nil
}

// target writes a target's words in terms of inputs and of values that were read elsewhere.
func (t *tracer) target(target map[string]any) map[string]any {
	own := &tracer{draft: t.draft, step: t.step}
	for _, src := range t.sources {
		// To find a button by the name that it was just seen to have is no use of that name.
		passedOn := slices.ContainsFunc(t.sent, func(other source) bool { return other.step == src.step && spell(other.value()) == spell(src.value()) })
		elsewhere := src.step.is("read") && src.step.ref != t.step.ref && src.part == "" && src.key != "name" && !src.step.heldInside(t.step)
		if passedOn && (t.step.Changes || t.step.keys != nil || t.step.verb == "wait") || t.step.Changes && (elsewhere || !src.step.screen && hasDigit(spell(src.value()))) {
			own.sources = append(own.sources, src)
		}
	}
	all := locators(target, target["alternatives"])
	if all == nil {
		return target
	}
	written := make([]map[string]any, len(all))
	for i, locator := range all {
		written[i] = own.locator(locator)
	}
	variables := func(locator map[string]any) (names []string) {
		for _, f := range formulasIn(locator) {
			names = append(names, f.String())
		}
		return names
	}
	// An id may be the best way to find one element, but only the input says which is meant.
	if i := slices.IndexFunc(written, func(l map[string]any) bool { return variables(l) != nil }); i > 0 && t.step.derived {
		written, all = written[i:], all[i:]
	}
	needed := variables(written[0])
	var kept, sent []map[string]any
	for i, locator := range written {
		has := variables(locator)
		if slices.ContainsFunc(needed, func(name string) bool { return !slices.Contains(has, name) }) {
			continue
		}
		if needed == nil {
			locator, _ = literal(all[i]).(map[string]any)
		}
		kept, sent = append(kept, locator), append(sent, all[i])
	}
	clear(target)
	maps.Copy(target, joinLocators(sent))
	return joinLocators(kept)
}

// heldInside reports whether a read looked at the very place that another step then worked in.
func (s *step) heldInside(other *step) bool {
	within, _ := at(other.Params, "target", "within").(map[string]any)
	return within != nil && reflect.DeepEqual(at(s.element("target"), "locator"), any(within))
}

func (t *tracer) locator(locator map[string]any) map[string]any {
	written := map[string]any{}
	for _, key := range sortedKeys(locator) {
		switch inner, isLocator := locator[key].(map[string]any); {
		case isLocator:
			written[key] = t.locator(inner)
		case slices.Contains([]string{"name", "text", "contains", "has"}, key) && !t.isLabel(locator, key):
			written[key] = t.value(key, locator[key], fieldOf(fieldOf(t.step.schema, "target"), key))
		default:
			written[key] = literal(locator[key])
		}
	}
	return written
}

// isLabel reports whether a word of a locator names a field, which stays the same whatever is put in it.
func (t *tracer) isLabel(locator map[string]any, key string) bool {
	label, _ := locator[key].(string)
	return t.step.is("type", "select") && key == "name" && holds(label, spell(t.step.Params["text"])+spell(t.step.Params["option"]))
}
