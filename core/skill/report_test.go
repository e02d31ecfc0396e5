package skill

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
)

// hidden is a Masker of one secret.
type hidden string

func (h hidden) Mask(text string) string { return strings.ReplaceAll(text, string(h), "[secret K]") }

func (h hidden) MaskJSON(text json.RawMessage) json.RawMessage {
	return json.RawMessage(h.Mask(string(text)))
}

func TestReportMasksOnlyDataAndMessages(t *testing.T) {
	result := Result{Run: "pass1", Verdict: gate.Pass, Reason: "a pass", State: map[string]any{"v": "pass"}, Steps: []StepResult{
		{StepID: "pass", Action: "a.pass", OK: true, Outcome: "ok", Output: json.RawMessage(`"pass"`)},
		{StepID: "b", Outcome: "failed", Error: &catalog.Error{Class: catalog.Fatal, Message: "pass"}},
	}}
	want := `{"run":"pass1","verdict":"pass","reason":"a [secret K]","steps":[` +
		`{"step_id":"pass","action":"a.pass","ok":true,"outcome":"ok","attempts":0,"output":"[secret K]"},` +
		`{"step_id":"b","action":"","ok":false,"outcome":"failed","attempts":0,"error":{"class":"fatal","message":"[secret K]"}}],` +
		`"state":{"v":"[secret K]"}}`
	if got, err := result.Report(hidden("pass"), 1000); err != nil || string(got) != want {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}

func TestReportFitsItsLimit(t *testing.T) {
	text := strings.Repeat("<", 100)
	step := StepResult{StepID: "a", OK: true, Outcome: "ok", Output: json.RawMessage(jsonText(text))}
	result := Result{Run: "r", Verdict: gate.Pass, Reason: "why", Steps: []StepResult{step, step}, State: map[string]any{"a": text}}
	for limit := 100; limit < 2200; limit++ {
		got, err := result.Report(hidden("none"), limit)
		if err != nil || len(got) > limit || !strings.HasPrefix(string(got), `{"run":"r","verdict":"pass","reason":"why"`) {
			t.Fatalf("limit %d: got %d bytes, %v: %s", limit, len(got), err, got)
		}
		want, checked := map[int][4]int{2199: {2, 0, 0, 0}, 1600: {1, 1, 0, 0}, 1000: {0, 2, 0, 0}, 400: {0, 2, 1, 0}, 200: {0, 1, 1, 1}}[limit]
		for i, part := range []string{`"output":`, `"omitted":true`, `"state_omitted":true`, `"steps_omitted":1`} {
			if checked && strings.Count(string(got), part) != want[i] {
				t.Errorf("limit %d: want %s %d times in %s", limit, part, want[i], got)
			}
		}
	}
	result.Reason = strings.Repeat("<", 1<<20)
	if got, err := result.Report(hidden("none"), 7*maxReason); err != nil || len(got) > 7*maxReason {
		t.Errorf("a long reason gave %d bytes, %v", len(got), err)
	}
}

func TestASecretIsMaskedBeforeItIsCut(t *testing.T) {
	key := "hunter2" + strings.Repeat("z", 300)
	for _, step := range []string{
		`action: core.assert, params: {that: v == ""}`,
		"action: led.get",
		"for_each: v, steps: [{step_id: c, action: led.get}]",
		"action: core.wait, params: {source: uart/line, since: say, fail_on: true}",
		"action: core.wait, params: {source: uart/line, since: say, until: false, timeout: 1ms}",
		`action: core.skill, params: {skill: child, inputs: {n: ["{{v}}"], m: "{{v}}"}}`,
	} {
		w := newWorld(answers{"ext.a": {`{"v":"` + key + `"}`}, "ext.say": {"say:" + key}})
		w.host.Mask = hidden(key).Mask
		w.skills["child"] = mustLoad(t, "skill_id: child\ninputs: {n: [], m: 1}\n"+steps("a, action: led.get"))
		result := w.run(t.Context(), t, steps("a, action: ext.a", "say, action: ext.say", "b, "+step)+`success_criteria: [{condition: v == ""}]`)
		if said := result.Reason + strings.Join(w.notes, " "); strings.Contains(said, "hunter2") || !strings.Contains(said, "[secret K]") {
			t.Errorf("%s: said %s", step, said)
		}
	}
}

func TestAnUnknownOutcomeIsReportedSo(t *testing.T) {
	result := newWorld(answers{"ext.a": {"!unknown"}}).run(t.Context(), t, steps("a, action: ext.a"))
	if step := result.Steps[0]; step.OK || step.Outcome != "unknown" {
		t.Errorf("got %+v", step)
	}
}

func TestAnInterruptedWaitIsFatal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		classes := func(cause error, inEndedRun bool) []catalog.Class {
			ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, cause)
			defer cancel()
			if inEndedRun {
				ctx = context.WithValue(ctx, scopeKey{}, &scope{runErr: ctx.Err})
			}
			_, slept := serveSleep(ctx, sleepParams{For: time.Hour})
			_, waited := newWorld(nil).serveWait(ctx, waitParams{Source: "uart/line"})
			return []catalog.Class{catalog.Classify(slept).Class, catalog.Classify(waited).Class}
		}
		timeout := catalog.Errorf(catalog.Business, "no result in time")
		got := slices.Concat(classes(catalog.Errorf(catalog.Denied, "halted"), false), classes(context.Canceled, false), classes(timeout, true))
		if !slices.Equal(got, slices.Repeat([]catalog.Class{catalog.Fatal}, 6)) {
			t.Errorf("interruptions gave %v", got)
		}
		if got := classes(timeout, false); !slices.Equal(got, []catalog.Class{catalog.Business, catalog.Business}) {
			t.Errorf("a step's own timeout gave %v", got)
		}
	})
}
