package skill

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"agentkit/core/catalog"
	"agentkit/core/gate"
)

func plays(keys string) string {
	return steps("read, action: sensor.read") + "success_criteria: [{type: media_playing" + keys + "}]"
}

func TestMediaPlaying(t *testing.T) {
	for answer, want := range map[string]outcome{
		`{"playing":true}`:                    {verdict: gate.Pass},
		`{"playing":false}`:                   {verdict: gate.Fail, reason: "browser.playing found nothing playing"},
		`{"playing":false,"state":"stalled"}`: {verdict: gate.Fail, reason: "(state: stalled)"},
		`{"playing":false,"truncated":true}`:  {verdict: gate.Inconclusive, reason: "truncated"},
		`{}`:                                  {verdict: gate.Inconclusive, reason: "does not say"},
		"!perception":                         {verdict: gate.Inconclusive, reason: "it went wrong"},
	} {
		w := newWorld(answers{"sensor.read": {`{"celsius":31}`}, "browser.playing": {answer}})
		wantOutcome(t, w.run(t.Context(), t, plays(`, condition: {target: {name: "{{celsius}} C"}}`)), want.verdict, want.reason)
		if got := w.calls[1]; got != `browser.playing{"target":{"name":"31 C"}}` || !w.requests[1].ReadOnly {
			t.Errorf("it called %s", got)
		}
	}
}

func TestWhichPlayerASkillMeans(t *testing.T) {
	one, two, none := testKnown(), testKnown(), testKnown()
	two.Actions = append(two.Actions, catalog.Action{Name: "speaker.playing", Risk: "read", Params: object("", "")})
	for i := range none.Actions {
		if none.Actions[i].Name == "browser.playing" {
			none.Actions[i].Risk = "act"
		}
	}
	for _, c := range []struct {
		keys            string
		known           Known
		action, problem string
	}{
		{"", one, "browser.playing", ""},
		{", condition: {node: speaker}", two, "speaker.playing", ""},
		{", condition: {node: ext}", one, "ext.playing", ""},
		{"", two, "", "condition.node: required, since several"},
		{"", none, "", "the flow has nothing that plays"},
		{", condition: {node: browsr}", one, "", `(did you mean "browser"?)`},
		{", condition: {node: speaker, target: {name: A}}", two, "", "target"},
		{", condition: {taget: {name: A}}", one, "", `(did you mean "target"?)`},
		{", condition: browser", one, "", "expected what is to play"},
		{", action: browser.playing", one, "", "under condition"},
	} {
		s, problems := loadAgainst(t, plays(c.keys), c.known)
		if c.problem == "" && (s == nil || !slices.Contains(s.actions, c.action)) {
			t.Errorf("%q does not call %s: %v", c.keys, c.action, problems)
		} else if c.problem != "" && (len(problems) != 1 || !strings.Contains(fmt.Sprint(problems), c.problem)) {
			t.Errorf("%q gives %v, want only %q", c.keys, problems, c.problem)
		}
	}
}
