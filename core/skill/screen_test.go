package skill

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"agentkit/core/catalog"
	"agentkit/core/gate"
)

func exists(condition string) string {
	return steps("read, action: sensor.read") + "success_criteria: [{type: element_exists, condition: " + condition + "}]"
}

func TestElementExists(t *testing.T) {
	for answer, want := range map[string]outcome{
		`{"elements":[{}]}`:                  {verdict: gate.Pass},
		`{"elements":[{}],"truncated":true}`: {verdict: gate.Pass},
		`{"elements":[]}`:                    {verdict: gate.Fail, reason: "browser.find found no such element"},
		`{"elements":[],"truncated":true}`:   {verdict: gate.Inconclusive, reason: "truncated"},
		`{}`:                                 {verdict: gate.Inconclusive, reason: "no list of elements"},
		"!invalid":                           {verdict: gate.Inconclusive, reason: "it went wrong"},
		"!perception":                        {verdict: gate.Inconclusive, reason: "it went wrong"},
	} {
		w := newWorld(answers{"sensor.read": {`{"celsius":31}`}, "browser.find": {answer}})
		wantOutcome(t, w.run(t.Context(), t, exists(`{target: {name: "{{celsius}} C"}}`)), want.verdict, want.reason)
		if got := w.calls[1]; got != `browser.find{"limit":1,"target":{"name":"31 C"}}` || !w.requests[1].ReadOnly {
			t.Errorf("it called %s", got)
		}
	}
}

func TestPerceptionDOMCallsTheBrowsersFind(t *testing.T) {
	w := newWorld(answers{"browser.find": {`{"count":2}`}})
	text := steps("look, action: perception.dom, params: {target: {role: row}}") + "success_criteria: [{condition: look.count == 2}]"
	wantOutcome(t, w.run(t.Context(), t, text), gate.Pass, "")
	if want := []string{`browser.find{"target":{"role":"row"}}`}; !slices.Equal(w.calls, want) {
		t.Errorf("it called %q", w.calls)
	}
}

func TestWhichScreenASkillMeans(t *testing.T) {
	flow := func(kinds map[string]string) Known {
		known := Known{Kinds: kinds}
		for _, action := range testKnown().Actions {
			name, ofScreen := strings.CutPrefix(action.Name, "browser.")
			if !ofScreen {
				known.Actions = append(known.Actions, action)
				continue
			}
			for id := range kinds {
				action.Name = id + "." + name
				known.Actions = append(known.Actions, action)
			}
		}
		return known
	}
	none, one := flow(nil), flow(map[string]string{"shop": "browser"})
	mixed, two := flow(map[string]string{"shop": "browser", "phone": "adb"}), flow(map[string]string{"a": "browser", "b": "browser"})
	shadowed := flow(map[string]string{"shop": "browser", "perception": ""})
	shadowed.Actions = append(shadowed.Actions, catalog.Action{Name: domAction, Params: object("", "")})
	dom := steps("look, action: perception.dom")
	for _, c := range []struct {
		text            string
		known           Known
		action, problem string
	}{
		{dom, mixed, "shop.find", ""},
		{dom, shadowed, domAction, ""},
		{dom, none, "", "the flow has no node of kind browser"},
		{dom, two, "", "write a.find or b.find"},
		{exists("{target: {name: A}}"), one, "shop.find", ""},
		{exists("{node: phone, target: {name: A}}"), mixed, "phone.find", ""},
		{exists("{target: {name: A}}"), mixed, "", "condition.node: required, since the flow has several screens"},
		{exists("{target: {name: A}}"), none, "", "the flow has no screen to look at"},
		{exists("{node: shpo, target: {name: A}}"), one, "", `(did you mean "shop"?)`},
		{exists("{node: shop}"), one, "", "condition.target: required"},
		{exists("{target: {nmae: A}}"), one, "", `(did you mean "name"?)`},
		{exists("Save"), one, "", "expected the element"},
	} {
		s, problems := loadAgainst(t, c.text, c.known)
		if c.problem == "" && (s == nil || !slices.Contains(s.actions, c.action)) {
			t.Errorf("%s does not call %s: %v", c.text, c.action, problems)
		} else if c.problem != "" && (len(problems) != 1 || !strings.Contains(fmt.Sprint(problems), c.problem)) {
			t.Errorf("%s gives %v, want only %q", c.text, problems, c.problem)
		}
	}
}
