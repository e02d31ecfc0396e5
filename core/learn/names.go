package learn

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"agentkit/internal/expr"
)

// name gives the inputs and steps their final names, and each step a title.
func (d *draft) name() {
	// Those of the engine, and the n of a rounded number.
	taken := map[string]bool{"secret": true, "StateBag": true, "event": true, "error": true, "result": true, "value": true, "n": true}
	unique := func(wanted string) string {
		if expr.CheckName(wanted) != nil {
			wanted = strings.TrimSuffix("the_"+slug(wanted), "_")
		}
		name := wanted
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s_%d", wanted, n)
		}
		taken[name] = true
		return name
	}
	for _, s := range slices.Concat(d.steps, d.checks) {
		s.suggestNames()
	}
	for _, in := range d.inputs {
		if in.used && expr.CheckName(in.given) == nil {
			in.name = unique(in.given)
		} else if in.used {
			in.name = unique(cmp.Or(slug(in.given), in.guess, "input"))
		}
	}
	for _, s := range d.steps {
		subject := s.subject()
		verb := cmp.Or(map[string]string{"navigate": "open", "back": "go_back", "assert": "expect", "type": "fill"}[s.verb], s.verb)
		if s.Action == "core.assert" && s.title != "" {
			verb = "only_this_case"
		}
		s.id = unique(strings.Trim(cmp.Or(slug(verb), "step")+"_"+slug(subject), "_"))
		s.title = cmp.Or(s.title, sentence(strings.ReplaceAll(verb, "_", " ")+" "+fmt.Sprintf("%.60s", subject)))
	}
}

// suggestNames marks the inputs that s uses, and names one that is not named after where it goes.
func (s *step) suggestNames() {
	suggest := func(tree any, name string) {
		for _, f := range formulasIn(tree) {
			for _, t := range f {
				if in := t.input; in != nil {
					if in.used = true; in.given == "" && in.guess != "url" {
						in.given = slug(name)
					}
				}
			}
		}
	}
	for _, c := range s.conditions {
		if strings.ContainsAny(c.test.String(), "<>") {
			suggest(c.test, "limit")
		}
	}
	for _, key := range sortedKeys(s.written) {
		whole, _ := s.written[key].(phrase)
		switch {
		case key == "that":
			suggest(s.written[key], "limit")
		case isTarget(s, key):
			suggest(s.written[key], "item")
		case len(whole) == 1 && s.is("type", "select"):
			suggest(whole, wordsOf(s.written["target"]))
		case len(whole) == 1:
			suggest(whole, key)
		}
	}
	for _, f := range s.formulas() {
		suggest(f, "")
	}
}

// subject says what a step works on.
func (s *step) subject() string {
	switch {
	case s.Action == "core.skill":
		return textAt(s.Params, "skill")
	case s.node == "core" || s.is("back"):
		return ""
	case !s.screen:
		return s.node
	case s.is("press"):
		return textAt(s.Params, "key")
	case s.written["target"] != nil:
		return cmp.Or(wordsOf(s.written["target"]), textAt(s.Params, "target", "role"))
	}
	if page, err := url.Parse(textAt(s.Params, "url")); err == nil && formulasIn(s.written) == nil {
		if last := page.Path[strings.LastIndex(page.Path, "/")+1:]; last != "" {
			return strings.TrimSuffix(last, ".html")
		}
	}
	return "page"
}

// wordsOf returns what a written locator calls its element, with no value of the day in it.
func wordsOf(locator any) string {
	for _, key := range []string{"name", "text", "has", "contains", "id", "regex"} {
		var words strings.Builder
		p, _ := at(locator, key).(phrase)
		for _, part := range p {
			switch {
			case part.literal() && key == "regex":
				words.WriteString(strings.ReplaceAll(slug(strings.ReplaceAll(part.text, `\d`, "")), "_", " "))
			case part.literal():
				words.WriteString(part.text)
			case len(part.field) == 1 && part.field[0].input != nil:
				words.WriteString(part.field[0].input.name)
			}
		}
		if slug(words.String()) != "" {
			return strings.Trim(strings.Join(strings.Fields(words.String()), " "), ":*： ")
		}
	}
	if within := at(locator, "within"); within != nil {
		return wordsOf(within)
	}
	return ""
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// slug joins the first words of a text by _.
func slug(text string) string {
	all := words(text)
	return strings.TrimSuffix(fmt.Sprintf("%.32s", strings.Join(all[:min(len(all), 3)], "_")), "_")
}

func sentence(text string) string {
	runes := []rune(strings.TrimSpace(text))
	if len(runes) > 0 {
		runes[0] = unicode.ToUpper(runes[0])
	}
	return string(runes)
}

// keywords returns the words of the goal that tell this skill from others, without its inputs.
func (d *draft) keywords() (found []any) {
	const maxKeywords = 8
	const common = " the and then else when unless otherwise over under above below than for from with into that this " +
		"its are was has have not please turn make get set put them there what which more less all any out off "
	goal := address().ReplaceAllString(d.Goal, " ")
	for _, in := range d.inputs {
		if text, ok := in.value.(string); ok && in.used {
			goal = strings.ReplaceAll(goal, text, " ")
		}
	}
	goal = strings.NewReplacer("如果", " ", "否则", " ", "然后", " ", "并且", " ", "并", " ", "就", " ", "把", " ", "的", " ", "请", " ").Replace(goal)
	for _, word := range strings.FieldsFunc(strings.Join(words(goal), " "), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if !tiny(word) && len(word) <= 32 && !strings.Contains(common, " "+word+" ") && !slices.Contains(found, any(word)) && len(found) < maxKeywords {
			found = append(found, word)
		}
	}
	return found
}
