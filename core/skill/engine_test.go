package skill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/internal/schema"
	"agentkit/internal/secret"
)

func TestResultAsJSON(t *testing.T) {
	w := newWorld(answers{"sensor.read": {`{"celsius":20}`}, "browser.type": {"!perception"}, "browser.find": {`{"elements":[{}]}`}})
	want := `{"run":"run1","verdict":"pass","reason":"","steps":[` +
		`{"step_id":"read","action":"sensor.read","ok":true,"outcome":"ok","attempts":1,"output":{"celsius":20}},` +
		`{"step_id":"light","action":"lamp.set","ok":true,"outcome":"skipped","attempts":0},` +
		`{"step_id":"note","action":"browser.type","ok":false,"outcome":"failed","attempts":1,"error":{"class":"perception","message":"it went wrong"}},` +
		`{"step_id":"note","action":"notify.send","ok":true,"outcome":"ok","attempts":1,"output":{}}],` +
		`"state":{"celsius":20,"error":{"class":"perception","message":"it went wrong","step":"note"},"light":null,"limit":30,"note":{},"read":{"celsius":20}}}`
	if got := jsonText(w.run(t.Context(), t, sample)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if want := []string{"light: skipped", "criterion 1: <nil>", "criterion 2: <nil>"}; !slices.Equal(w.notes, want) {
		t.Errorf("noted %q, want %q", w.notes, want)
	}
}

func TestRequests(t *testing.T) {
	w := newWorld(answers{"notify.send": {"!denied"}})
	w.run(t.Context(), t, steps(`b, confirm: true, steps: [{step_id: a, action: notify.send, params: {text: "{{secret.K}}"}, on_error: fallback, fallback_action: led.get}]`)+
		"success_criteria: [{action: led.get, condition: true}]")
	send, fallback, criterion := w.requests[0], w.requests[1], w.requests[2]
	if _, ok := send.Params.(map[string]any)["text"].(secret.Text); !ok || !send.Confirm || !fallback.Confirm || !criterion.ReadOnly {
		t.Errorf("got %+v", w.requests)
	}
}

func TestInputs(t *testing.T) {
	s := mustLoad(t, "trigger: {type: event, source: uart/line}\ninputs: {n: 1, who: {type: string, required: false}}\n"+
		steps(`a, action: notify.send, params: {text: "{{n + 1}} {{who}} {{event.x}}"}`))
	w := newWorld(nil)
	_, err := w.Run(t.Context(), s, Start{Inputs: map[string]any{"n": schema.Plain("x"), "woh": "a"}})
	if e := catalog.Classify(err); e == nil || e.Class != catalog.Invalid || !strings.Contains(e.Message, `did you mean "who"`) || len(w.specs) > 0 {
		t.Errorf("got %v after %d runs", err, len(w.specs))
	}
	_, err = w.Run(t.Context(), s, Start{Inputs: map[string]any{"n": schema.Plain("2.5"), "who": schema.Plain("{{n}}")}, Event: map[string]any{"x": 7}})
	if want := []string{`notify.send{"text":"3.5 {{n}} 7"}`}; err != nil || !slices.Equal(w.calls, want) {
		t.Errorf("got %v and %q, want %q", err, w.calls, want)
	}
}

func TestCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errors.New("halted"))
		defer cancel()
		w, began := newWorld(nil), time.Now()
		result := w.run(ctx, t, steps("a, action: core.sleep, params: {for: 1h}, on_error: continue", "b, action: sensor.read")+
			"finally: [{step_id: c, action: led.get}, {step_id: d, action: core.sleep, params: {for: 1h}}, {step_id: e, action: web.get}]")
		wantOutcome(t, result, gate.Fail, `step "a": the run was cancelled: halted`)
		wantElapsed(t, began, time.Second+cleanupTime)
		if !slices.Equal(w.calls, []string{"led.get"}) {
			t.Errorf("called %v", w.calls)
		}
	})
}

func TestASkillDoesNotOverlapItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, s := newWorld(nil), mustLoad(t, steps("w, action: core.wait, params: {source: uart/line}"))
		first := make(chan Result)
		go func() {
			result, _ := w.Run(t.Context(), s, Start{})
			first <- result
		}()
		synctest.Wait()
		if _, err := w.Run(t.Context(), s, Start{}); !errors.Is(err, ErrBusy) || catalog.Classify(err).Class != catalog.Transient {
			t.Errorf("got %v", err)
		}
		w.say("go")
		wantOutcome(t, <-first, gate.Pass, "")
		if !w.claim(t.Context(), s.ID, Start{}) {
			t.Error("the skill is still busy")
		}
	})
}

func TestChildSkills(t *testing.T) {
	parent := steps(`c, action: core.skill, params: {skill: child, inputs: {n: 2}}, retry_policy: {delay: 0}`, `t, action: ext.tell, params: {n: "{{c.state.n}}"}`)
	for _, c := range []struct {
		step, answer string
		verdict      gate.Verdict
		reason       string
		calls        int
	}{
		{"action: notify.send, params: {text: a}", "{}", gate.Pass, "", 2},
		{"action: notify.send, params: {text: a}", "!transient", gate.Fail, `skill "child" ended in fail (run run2)`, 1},
		{"action: notify.send, params: {text: a}", "!unknown", gate.ManualReview, "manual_review", 1},
		{"action: core.skill, params: {skill: test}", "", gate.Fail, `skill "test" is already running`, 0},
		{"action: core.skill, params: {skill: nobody}", "", gate.Fail, `no skill "nobody"`, 0},
	} {
		w := newWorld(answers{"notify.send": {c.answer}})
		w.skills["test"], w.skills["child"] = mustLoad(t, parent), mustLoad(t, "skill_id: child\ninputs: {n: 1}\n"+steps("a, "+c.step))
		wantOutcome(t, w.run(t.Context(), t, parent), c.verdict, c.reason)
		if len(w.calls) != c.calls || c.calls > 0 && !slices.Contains(w.specs[0].Uses, "notify.send") {
			t.Errorf("%s: called %v, using %v", c.step, w.calls, w.specs[0].Uses)
		}
	}
}

func TestBuiltinsOutsideASkill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, ctx := newWorld(nil), t.Context()
		for that, want := range map[string]string{"1 < 2": "<nil>", "1 > 2": "1 > 2 is false", "x": "unknown variable", "": "is empty"} {
			if _, err := w.serveAssert(ctx, assertParams{That: that}); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%q: got %v, want %s", that, err, want)
			}
		}
		time.AfterFunc(time.Second, func() { w.say("a", "b") })
		if got, err := w.serveWait(ctx, waitParams{Source: "uart/line", Until: `value == "b"`}); err != nil || jsonText(got) != `{"value":"b"}` {
			t.Errorf("got %v, %v", got, err)
		}
		for want, p := range map[string]waitParams{"no result within 1s": {Timeout: time.Second}, "no step": {Since: "a"}} {
			if _, err := w.serveWait(ctx, p); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
}

// Whatever a skill says about errors, nothing but finally follows a change whose
// outcome is unknown, and no run passes on a failure that nothing dealt with.
func TestRandomSkills(t *testing.T) {
	options := []string{
		"", ", on_error: continue", ", on_error: fallback, fallback_action: sensor.read", ", expect_error: true", ", if: false",
	}
	rapid.Check(t, func(rt *rapid.T) {
		ids := 0
		var list func(depth int) string
		list = func(depth int) string {
			var entries []string
			for range rapid.IntRange(1, 3).Draw(rt, "steps") {
				ids++
				entry := fmt.Sprintf("{step_id: s%d%s, ", ids, rapid.SampledFrom(options).Draw(rt, "option"))
				if depth < 2 && rapid.Bool().Draw(rt, "block") {
					entry += fmt.Sprintf("for_each: [1, 2], as: i%d, steps: %s}", depth, list(depth+1))
				} else {
					entry += "action: ext.pay, retry_policy: {delay: 0}}"
				}
				entries = append(entries, entry)
			}
			return "[" + strings.Join(entries, ", ") + "]"
		}
		text := "workflow: " + list(0) + "\nfinally: [{step_id: last, action: led.get}]"
		script := append(rapid.SliceOf(rapid.SampledFrom([]string{"{}", "{}", "!transient", "!business", "!unknown"})).Draw(rt, "answers"), "{}")
		w := newWorld(answers{"ext.pay": script})
		result := w.run(t.Context(), t, text)

		paid := strings.Count(strings.Join(w.calls, " "), "ext.pay")
		lost := slices.Index(script[:min(paid, len(script))], "!unknown")
		switch last := len(w.calls) - 1; {
		case slices.Index(w.calls, "led.get") != last || last < 0:
			rt.Fatalf("finally did not run once, at the end: %v", w.calls)
		case (lost >= 0) != (result.Verdict == gate.ManualReview):
			rt.Fatalf("the verdict is %s after %v", result.Verdict, script[:min(paid, len(script))])
		case lost >= 0 && (paid != lost+1 || w.calls[last-1] != "ext.pay"):
			rt.Fatalf("the run went on after an unknown outcome: %v", w.calls)
		case result.Verdict == gate.Pass && !strings.Contains(text, "fallback") && !strings.Contains(text, "expect_error") &&
			slices.ContainsFunc(result.Steps, func(s StepResult) bool { return !s.OK }):
			rt.Fatalf("passed with a failed step: %s", jsonText(result))
		}
	})
}
