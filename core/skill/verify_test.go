package skill

import (
	"encoding/json"
	"strings"
	"testing"

	"agentkit/core/catalog"
	"agentkit/core/gate"
)

func TestAClaimIsJudgedByItsTrail(t *testing.T) {
	read := gate.Entry{Step: "read", Action: "sensor.read", Result: json.RawMessage(`{"celsius":31}`)}
	before := gate.Entry{Step: "before", Action: "led.get", Result: json.RawMessage(`{"state":true}`)}
	set := gate.Entry{Step: "set", Action: "led.set", Changes: true, Result: json.RawMessage(`{"state":true}`)}
	tell := gate.Entry{Step: "tell", Action: "notify.send", Changes: true, Result: json.RawMessage(`{}`)}
	failed := func(action string, class catalog.Class) gate.Entry {
		return gate.Entry{Step: "failed", Action: action, Changes: true, Err: &catalog.Error{Class: class, Message: "no"}}
	}
	denied := failed("led.set", catalog.Denied)
	denied.Params = map[string]any{"state": false}
	idle := gate.Entry{Step: "idle", Action: "browser.type", Changes: true, Result: json.RawMessage(`{"changed":false}`)}
	key := gate.Entry{Step: "key", Action: "browser.press", Changes: true, Result: json.RawMessage(`{"changed":true}`)}
	const found = `{"action":"browser.find","condition":"result.count > 0"}`
	const hot, lit = `{"condition":"read.celsius > 30"}`, `{"action":"led.get","condition":"result.state"}`
	for name, c := range map[string]struct {
		trail           []gate.Entry
		checks, decided string
		want            string
	}{
		"a change that is read back":      {trail: []gate.Entry{read, set}, checks: hot + "," + lit, want: "pass"},
		"a change that cannot be read":    {trail: []gate.Entry{read, tell}, checks: hot, want: "pass"},
		"a false check":                   {trail: []gate.Entry{read}, checks: `{"condition":"read.celsius > 40"}`, want: "fail"},
		"a change that nothing reads":     {trail: []gate.Entry{read, set}, checks: hot, want: "inconclusive"},
		"a read from before the change":   {trail: []gate.Entry{before, set}, checks: `{"condition":"before.state"}`, want: "inconclusive"},
		"done after a failure":            {trail: []gate.Entry{read, failed("led.set", catalog.Transient), tell}, checks: lit, want: "fail"},
		"a failure made good":             {trail: []gate.Entry{failed("led.set", catalog.Transient), set}, checks: lit, want: "pass"},
		"a check that runs a skill":       {checks: `{"action":"core.skill","params":{"skill":"x"},"condition":"result.verdict == 'pass'"}`, want: "reads a node"},
		"another change after a denial":   {trail: []gate.Entry{denied, set}, checks: lit, want: "fail"},
		"a gesture that did nothing":      {trail: []gate.Entry{failed("browser.type", catalog.Perception), idle}, checks: found, want: "fail"},
		"a key in place of a gesture":     {trail: []gate.Entry{failed("browser.type", catalog.Perception), key}, checks: found, want: "pass"},
		"other work after a failed skill": {trail: []gate.Entry{failed("core.skill", catalog.Business), set}, checks: lit, want: "inconclusive"},
		"a decision on a failed step": {
			trail: []gate.Entry{read, failed("led.set", catalog.Transient), set}, checks: lit, decided: `{"if":"celsius > 30","steps":["failed"]}`, want: "did the work",
		},
		"no check":                     {trail: []gate.Entry{read}, want: "at least one"},
		"a check that is always true":  {trail: []gate.Entry{read}, checks: `{"condition":"true"}`, want: "proves nothing"},
		"a read that is not looked at": {checks: `{"action":"led.get","condition":"1 < 2"}`, want: "proves nothing"},
		"a check that acts":            {checks: `{"action":"led.set","params":{"state":true},"condition":"state"}`, want: "may only read"},
		"a check that may be skipped":  {trail: []gate.Entry{read}, checks: `{"if":"false","condition":"read.celsius > 40"}`, want: "no if"},
		"a check with a secret":        {checks: `{"action":"web.get","params":{"url":"{{secret.KEY}}"},"condition":"status == 200"}`, want: "no {{"},
		"a check of a failed step":     {trail: []gate.Entry{failed("led.set", catalog.Denied)}, checks: `{"condition":"failed.state"}`, want: "unknown variable"},
		"a true decision":              {trail: []gate.Entry{read, set}, checks: lit, decided: `{"if":"celsius > 30","steps":["set"]}`, want: "pass"},
		"a false decision":             {trail: []gate.Entry{read, set}, checks: lit, decided: `{"if":"read.celsius < 30","steps":["set"]}`, want: "be true of"},
		"a decision made too late":     {trail: []gate.Entry{set, read}, checks: lit, decided: `{"if":"read.celsius > 30","steps":["set"]}`, want: "does not come after"},
	} {
		t.Run(name, func(t *testing.T) {
			var claim Claim
			if err := json.Unmarshal([]byte(`{"checks":[`+c.checks+`],"decisions":[`+c.decided+`]}`), &claim); err != nil {
				t.Fatal(err)
			}
			w := newWorld(answers{"led.get": {`{"state":true}`}, "browser.find": {`{"count":1}`}})
			finding, err := newTask(c.trail, testKnown().Actions).verify(t.Context(), w.host, &fakeRun{w, t.Context(), "run"}, claim, testKnown())
			if got := string(finding.Verdict); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
				t.Errorf("got %+v and %v, want %q", finding, err, c.want)
			}
		})
	}
}

func TestACriterionAppliesOnlyWhileItsConditionHolds(t *testing.T) {
	for condition, verdict := range map[string]gate.Verdict{"read.celsius > 30": gate.Fail, "read.celsius > 40": gate.Pass} {
		w := newWorld(answers{"sensor.read": {`{"celsius":31}`}, "led.get": {`{"state":false}`}})
		text := steps("read, action: sensor.read") + "success_criteria: [{if: " + condition + ", action: led.get, condition: result.state}]"
		if got := w.run(t.Context(), t, text); got.Verdict != verdict {
			t.Errorf("if %s: got %s (%s)", condition, got.Verdict, got.Reason)
		}
	}
}
