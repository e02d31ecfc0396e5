package learn

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxPattern is the longest regex that a locator takes.
const maxPattern = 512

// loosen keeps a read from finding its element by the value that it held that day.
func (d *draft) loosen(s *step) {
	element := s.element("target")
	target, _ := s.Params["target"].(map[string]any)
	written, _ := s.written["target"].(map[string]any)
	if !s.is("read", "find") || element == nil || target == nil || target["x"] != nil || !d.readsContent(s) {
		return
	}
	sent, kept := locators(target, target["alternatives"]), locators(written, written["alternatives"])
	for i := len(sent) - 1; i >= 0; i-- {
		if dependsOn(kept[i], element) {
			sent, kept = slices.Delete(sent, i, i+1), slices.Delete(kept, i, i+1)
		}
	}
	// Words that stay around a changing number are a surer guide than a place in a list.
	if pattern := shapeOf(textAt(element, "text")); pattern != nil && (len(sent) == 0 || sent[0]["nth"] != nil) {
		if within := at(element, "locator", "within"); within != nil && !dependsOn(literal(within), element) {
			pattern["within"] = within
		}
		loose, _ := literal(pattern).(map[string]any)
		sent, kept = slices.Insert(sent, 0, pattern), slices.Insert(kept, 0, loose)
	}
	if len(sent) == 0 {
		s.warn("it finds its element by the text that it reads, so it fails when that changes; give it another target")
		return
	}
	s.Params["target"], s.written["target"] = joinLocators(sent), joinLocators(kept)
}

// loosenNumbers lets a check or a wait accept other numbers where its words hold one that
// only the page can have chosen, such as a ticket's.
func (d *draft) loosenNumbers(s *step) {
	target, _ := s.Params["target"].(map[string]any)
	written, _ := s.written["target"].(map[string]any)
	if !s.is("wait") && (!s.is("find") || s.keys == nil) || target["regex"] != nil {
		return
	}
	for _, key := range []string{"text", "contains"} {
		words, _ := written[key].(phrase)
		text := strings.Join(strings.Fields(textAt(target, key)), " ")
		pattern, done := "", 0
		for _, span := range numerals(text) {
			number := text[span[0]:span[1]]
			if !holds(d.Goal, number) && !slices.ContainsFunc(d.steps, func(sent *step) bool { return sent.Changes && holds(flow(sent.Params), number) }) {
				pattern, done = pattern+regexp.QuoteMeta(text[done:span[0]])+`-?[\d.,]+`, span[1]
			}
		}
		if pattern += regexp.QuoteMeta(text[done:]); key == "text" {
			pattern = "^" + pattern + "$"
		}
		switch {
		case done == 0:
		case len(words) != 1 || !words[0].literal() || len(pattern) > maxPattern-len("(?i)") || !strings.ContainsFunc(text, unicode.IsLetter):
			s.warn("it expects a number that the page showed that day, in %.100q", text)
		default:
			s.warn("it accepts any number in %.100q; write the number back if it is always the same", text)
			delete(target, key)
			delete(written, key)
			target["regex"], written["regex"] = "(?i)"+pattern, literal("(?i)"+pattern)
			return
		}
	}
}

// readsContent reports whether any expression looks at the text or value that s gave.
func (d *draft) readsContent(s *step) bool {
	for _, user := range slices.Concat(d.steps, d.checks) {
		for _, f := range user.formulas() {
			source := f.String()
			if (slices.Contains(f.steps(), s) || user == s && s.keys != nil) &&
				(strings.Contains(source, ".text") || strings.Contains(source, ".value") || strings.Contains(source, ".name")) {
				return true
			}
		}
	}
	return false
}

// dependsOn reports whether the literal words of a written locator repeat what an element held.
func dependsOn(locator any, element map[string]any) bool {
	text, value := textAt(element, "text"), textAt(element, "value")
	keys, _ := locator.(map[string]any)
	for _, key := range []string{"name", "text", "contains", "has"} {
		words, _ := keys[key].(phrase)
		for _, part := range words {
			whole := fold(part.text) == fold(value) || fold(part.text) == fold(text) && value == ""
			repeats := slices.ContainsFunc(numerals(part.text), func(span []int) bool { return holds(text+" "+value, part.text[span[0]:span[1]]) })
			if part.literal() && (whole || repeats) {
				return true
			}
		}
	}
	return keys["within"] != nil && dependsOn(keys["within"], element)
}

// shapeOf returns a locator for a text with any other numbers in it, or any other value after its label, or nil.
func shapeOf(text string) map[string]any {
	text = strings.Join(strings.Fields(text), " ")
	pattern, done := "^", 0
	for _, span := range numerals(text) {
		pattern, done = pattern+regexp.QuoteMeta(text[done:span[0]])+`-?[\d.,]+`, span[1]
	}
	pattern += regexp.QuoteMeta(text[done:]) + "$"
	for _, colon := range []string{": ", "："} {
		if label, _, ok := strings.Cut(text, colon); ok && label != "" && !hasDigit(label) && len(label) < maxPattern/4 {
			// The label may be an element of its own, which the dot rules out.
			return map[string]any{"regex": "^" + regexp.QuoteMeta(label+colon) + "."}
		}
	}
	if done == 0 || len(pattern) > maxPattern || !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsSymbol(r) || r == '%' }) {
		return nil
	}
	return map[string]any{"regex": pattern}
}
