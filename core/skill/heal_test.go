package skill

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/core/catalog"
	"agentkit/core/gate"
)

const (
	foundAnew   = `{"element":{"locator":{"role":"button","name":"Send"},"alternatives":[{"role":"button","id":"go"}]}}`
	recovered   = `{"element":{"locator":{"role":"button","name":"Send"},"alternatives":[{"role":"button","id":"go"}],"recovered":true}}`
	newTarget   = `{role: button, name: "Send", alternatives: [{role: button, id: "go"}]}`
	oldTarget   = `{name: Save, alternatives: [{id: go}]}`
	pointsAtOne = `{"target":{"ref":"e1"}}`
)

// clinic is a world with a planner, which notes what the host is told.
type clinic struct {
	*world
	known               Known
	text, why, referral string
}

func newClinic(answers map[string][]string) *clinic {
	c := &clinic{world: newWorld(answers), known: testKnown()}
	c.known.Kinds["brain"] = "planner"
	c.known.Actions = append(c.known.Actions, catalog.Action{Name: "browser.click", Risk: "act", Params: object(`"target":{"type":"object"}`, "")})
	c.host.Known = func() Known { return c.known }
	c.host.Mask = func(text string) string { return strings.ReplaceAll(text, "hunter2", "***") }
	c.host.Repaired = func(_ *Skill, text []byte, why string) { c.text, c.why = string(text), why }
	c.host.Ended = func(_ *Skill, _ bool, needsPerson string) { c.referral = needsPerson }
	return c
}

func typing(target string) string {
	return "heal: true\nworkflow:\n  - {step_id: a, action: browser.type, params: {target: " + target + "}}\n"
}

func TestARepairChangesOnlyItsTarget(t *testing.T) {
	t.Setenv("WHO", "Ann")
	const head = "# Top\ninputs: {n: 1}\nworkflow:\n"
	for name, c := range map[string][2]string{
		"flow": {"  - {step_id: a, action: browser.type, params: {text: '${WHO} target: {{n}}', target: {name: 'it''s }', alternatives: [{id: go}]}}} # why\n",
			"  - {step_id: a, action: browser.type, params: {text: '${WHO} target: {{n}}', target: " + newTarget + "}} # why\n"},
		"block": {"  - step_id: a\n    action: browser.type\n    params:\n      target: # here\n        name: Save\n        # kept\n        alternatives:\n        - id: go\n\n      # next\n      text: x\n",
			"  - step_id: a\n    action: browser.type\n    params:\n      target: # here\n        # kept\n        role: button\n        name: \"Send\"\n        alternatives:\n          - {role: button, id: \"go\"}\n\n      # next\n      text: x\n"},
		"alias": {"  - {step_id: b, if: 'false', action: browser.type, params: {target: &t " + oldTarget + "}}\n  - {step_id: a, action: browser.type, params: {target: *t}}\n",
			"  - {step_id: b, if: 'false', action: browser.type, params: {target: &t " + oldTarget + "}}\n  - {step_id: a, action: browser.type, params: {target: " + newTarget + "}}\n"},
		"shared":   {"  - {step_id: a, action: browser.type, params: &p {target: " + oldTarget + "}}\n  - {step_id: b, if: 'false', action: browser.type, params: *p}\n"},
		"template": {"  - {step_id: a, action: browser.type, params: {target: {name: 'No {{n}}', alternatives: [{id: go}]}}}\n"},
		"variable": {"  - {step_id: a, action: browser.type, params: {target: {name: '${WHO}', alternatives: [{id: go}]}}}\n"},
	} {
		w := newClinic(map[string][]string{"browser.type": {recovered}})
		got := w.run(t.Context(), t, head+c[0])
		wantOutcome(t, got, gate.Pass, "")
		if !slices.ContainsFunc(got.Steps, func(s StepResult) bool { return s.Healed == byAlternatives }) || strings.TrimPrefix(w.text, head) != c[1] {
			t.Errorf("%s: %v proposes:\n%s", name, got.Steps, w.text)
		}
	}
}

func TestThePlannerRepairsOneStep(t *testing.T) {
	w := newClinic(map[string][]string{
		"browser.type": {"!perception", foundAnew}, "browser.click": {`{"element":{"locator":{"name":"Close"}}}`},
		"brain.repair": {`{"target":{"ref":"e1"},"dismiss":{"ref":"e2"}}`},
	})
	got := w.run(t.Context(), t, "heal: true\nworkflow:\n  # Sign in\n  - {step_id: a, if: 1 < 2, confirm: true, action: browser.type, params: {target: {name: hunter2}, text: '{{secret.PIN}}'}}\n")
	wantOutcome(t, got, gate.Pass, "")
	ask, dismiss, again := w.requests[1], w.requests[2], w.requests[3]
	if !ask.ReadOnly || !dismiss.Untrusted || !again.Untrusted || !dismiss.Confirm || !again.Confirm || got.Steps[0].Healed != byPlanner {
		t.Errorf("got %+v and %+v", w.requests, got.Steps)
	}
	if asked := w.calls[1]; strings.Contains(asked, "hunter2") || !strings.Contains(asked, "{{secret.PIN}}") {
		t.Errorf("asked %s", asked)
	}
	repaired, problems := Parse("test.yml", []byte(w.text), w.known)
	if problems != nil || !strings.Contains(w.text, "# Sign in\n  - {step_id: a, ") {
		t.Fatalf("%v in:\n%s", problems, w.text)
	}
	for count, clicks := range map[string]bool{"0": false, "1": true} {
		next := newClinic(map[string][]string{"browser.find": {`{"count":` + count + `}`}})
		got, err := next.Run(t.Context(), repaired, Start{})
		if err != nil || got.Verdict != gate.Pass || strings.HasPrefix(next.calls[1], "browser.click") != clicks {
			t.Errorf("with %s banners: %v, %v, %v", count, got, err, next.calls)
		}
	}
}

func TestWhenHealingDoesNotHelp(t *testing.T) {
	const step = "{step_id: a, action: browser.type, params: {target: {name: Save}}"
	fails := []string{"!perception"}
	var four strings.Builder
	for _, id := range "abcd" {
		four.WriteString(strings.Replace("  - "+step+"}\n", ": a", ": "+string(id), 1))
	}
	for name, c := range map[string]struct {
		text, repair string
		types        []string
		verdict      gate.Verdict
		reason       string
		asked        int
		person       bool
	}{
		"an ordinary skill":  {"workflow: [" + step + "}]", "", fails, gate.Fail, "went wrong", 0, false},
		"not allowed":        {strings.TrimPrefix(typing(oldTarget), "heal: true"), "", fails, gate.Fail, `only for a skill with "heal: true"`, 0, true},
		"no model":           {typing(oldTarget), "!transient", fails, gate.Fail, "not healed: brain.repair", 1, true},
		"a bad choice":       {typing(oldTarget), "", fails, gate.Fail, "failed too", 1, true},
		"an unknown outcome": {typing(oldTarget), "", []string{"!perception", "!unknown"}, gate.ManualReview, "", 1, true},
		"another class":      {typing(oldTarget), "", []string{"!business"}, gate.Fail, "", 0, false},
		"expected":           {"heal: true\nworkflow: [" + step + ", expect_error: perception}]", "", fails, gate.Pass, "", 0, false},
		"a block goes on":    {"heal: true\nworkflow: [{step_id: b, on_error: continue, steps: [" + step + "}]}]", "", fails, gate.Inconclusive, "", 0, false},
		"too many":           {"heal: true\nworkflow:\n" + four.String(), "", slices.Repeat([]string{"!perception", foundAnew}, 4), gate.Fail, "at most 3", 3, true},
		"the run fails":      {typing(oldTarget) + "success_criteria: [{condition: 'false'}]", "", []string{"!perception", foundAnew}, gate.Fail, "", 1, false},
		"a secret is shown":  {typing(oldTarget), "", []string{strings.Replace(recovered, "Send", "hunter2", 1)}, gate.Pass, "", 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newClinic(map[string][]string{"browser.type": c.types, "brain.repair": {cmp.Or(c.repair, pointsAtOne)}})
			wantOutcome(t, w.run(t.Context(), t, c.text), c.verdict, c.reason)
			if asked := strings.Count(strings.Join(w.calls, " "), "brain.repair"); asked != c.asked || (w.referral != "") != c.person || w.text != "" {
				t.Errorf("asked %d times, told %q, and proposed %q", asked, w.referral, w.text)
			}
		})
	}
}

func TestALoopAsksThePlannerOnce(t *testing.T) {
	w := newClinic(map[string][]string{"browser.type": slices.Repeat([]string{"!perception", foundAnew}, 3), "brain.repair": {pointsAtOne}})
	got := w.run(t.Context(), t, "heal: true\nworkflow: [{step_id: b, for_each: 1..3, steps: [{step_id: a, action: browser.type, params: {target: {name: Save}}}]}]")
	wantOutcome(t, got, gate.Pass, "")
	if len(w.calls) != 7 || !w.requests[6].Untrusted || !strings.Contains(w.text, newTarget) {
		t.Errorf("called %v, and proposed %s", w.calls, w.text)
	}
}

func TestPageTextInARepairStaysText(t *testing.T) {
	pieces := rapid.OneOf(rapid.SampledFrom([]string{"{{", "{", "}}", "}", "$", "${HOME}", "{{secret.PIN}}", `"`, "'", `\`, " #", ": ", "\n", "删"}), rapid.StringN(1, 2, -1))
	old := mustLoad(t, typing(oldTarget))
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "name"), "")
		w := newClinic(map[string][]string{"browser.type": {strings.Replace(recovered, `"Send"`, jsonText(name), 1)}})
		if _, err := w.Run(t.Context(), old, Start{}); err != nil {
			t.Fatal(err)
		}
		repaired, problems := Parse("test.yml", []byte(w.text), w.known)
		if repaired == nil {
			t.Fatalf("%v in %q", problems, w.text)
		}
		params, err := render(nil, repaired.workflow[0].call.params, nil, nil)
		if got := descend(params, place{"target", "name"}); err != nil || !reflect.DeepEqual(got, name) {
			t.Fatalf("%q became %#v (%v)", name, got, err)
		}
	})
}
