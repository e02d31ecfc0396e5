package skill

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/core/gate"
)

type answers = map[string][]string

func steps(lines ...string) string {
	return "workflow:\n  - {step_id: " + strings.Join(lines, "}\n  - {step_id: ") + "}\n"
}

func TestRun(t *testing.T) {
	const (
		read, get = "read, action: sensor.read", "get, action: web.get"
		send      = "send, action: notify.send, params: {text: a}"
		sent      = `notify.send{"text":"a"}`
		retry     = ", retry_policy: {max_attempts: 5, delay: 1s, max_delay: 5s}"
		fallback  = ", on_error: fallback, fallback_action: led.get"
		cleanup   = "finally: [{step_id: f1, action: led.get}, {step_id: f2, action: web.get}]\n"
	)
	hot := func() answers { return answers{"sensor.read": {`{"celsius":31.5}`}} }
	tell := func(text string) string { return `tell, action: notify.send, params: {text: "` + text + `"}` }
	for _, c := range []struct {
		name, skill string
		answers     answers
		verdict     gate.Verdict
		reason      string
		calls       string
		takes       time.Duration
	}{
		{name: "three spellings of a field", skill: steps(read, tell("{{read.celsius}} {{celsius}} {{StateBag.celsius}}")), answers: hot(),
			verdict: gate.Pass, calls: `sensor.read notify.send{"text":"31.5 31.5 31.5"}`},
		{name: "a whole template keeps its type unless text is needed", answers: hot(),
			skill:   steps(read, `led, action: led.set, params: {state: "{{celsius > 30}}"}`, tell("{{celsius}}")),
			verdict: gate.Pass, calls: `sensor.read led.set{"state":true} notify.send{"text":"31.5"}`},
		{name: "fields replace no input or step", skill: "inputs: {limit: 30}\n" + steps(read, "x, action: ext.a", tell("{{limit}} {{read.celsius}} {{other}}")),
			answers: answers{"sensor.read": {`{"celsius":1}`}, "ext.a": {`{"limit":2,"read":3,"other":4,"StateBag":5}`}},
			verdict: gate.Pass, calls: `sensor.read ext.a notify.send{"text":"30 1 4"}`},
		{name: "values are not expanded again", answers: answers{"ext.a": {`{"v":"{{secret.K}} a&b"}`}},
			skill:   steps("x, action: ext.a", `get, action: web.get, params: {url: "http://h/?q={{v}}"}`),
			verdict: gate.Pass, calls: `ext.a web.get{"url":"http://h/?q=%7B%7Bsecret.K%7D%7D%20a%26b"}`},
		{name: "a skipped step has no result", skill: steps(read+", if: false", tell("{{celsius}}")), verdict: gate.Fail, reason: `step "tell": params.text: {{celsius}}: it has no value`},
		{name: "a broken condition has no fallback", skill: steps(read+", if: false", send+", if: read.celsius > 1"+fallback), verdict: gate.Fail, reason: "if: "},

		{name: "backoff doubles up to its bound", skill: steps(read + retry), answers: answers{"sensor.read": {"!transient"}},
			verdict: gate.Fail, calls: strings.Repeat("sensor.read ", 5), takes: (1 + 2 + 4 + 5) * time.Second},
		{name: "a refusal is not retried", skill: steps(read+retry, send), answers: answers{"sensor.read": {"!business"}}, verdict: gate.Fail, calls: "sensor.read"},
		{name: "an unknown read is retried", skill: steps(read + retry + ", timeout_ms: 500"), answers: answers{"sensor.read": {"hang", "{}"}},
			verdict: gate.Pass, calls: "sensor.read sensor.read", takes: 1500 * time.Millisecond},
		{name: "an unknown change ends the run", answers: answers{"notify.send": {"!unknown"}},
			skill:   steps("b, on_error: continue, steps: [{step_id: "+send+retry+fallback+", expect_error: unknown}]", read) + cleanup,
			verdict: gate.ManualReview, calls: sent + " led.get web.get"},
		{name: "a fallback sees the error", answers: answers{"sensor.read": {"!fatal"}},
			skill:   steps(read + `, on_error: fallback, fallback_action: {action: notify.send, params: {text: "{{error.class}}"}}`),
			verdict: gate.Pass, calls: `sensor.read notify.send{"text":"fatal"}`},
		{name: "a continued error is inconclusive", skill: steps(read+", on_error: continue", send), answers: answers{"sensor.read": {"!fatal"}},
			verdict: gate.Inconclusive, calls: "sensor.read " + sent},
		{name: "criteria judge a continued error", skill: steps(read+", on_error: continue") + "success_criteria: [{condition: read == nil}]",
			answers: answers{"sensor.read": {"!fatal"}}, verdict: gate.Pass, calls: "sensor.read"},
		{name: "a continued assertion fails", answers: hot(),
			skill:   steps(read, "a, action: core.assert, params: {that: celsius < 30}, on_error: continue", send) + "success_criteria: [{condition: true}]",
			verdict: gate.Fail, reason: "celsius < 30 is false (celsius = 31.5)", calls: "sensor.read " + sent},
		{name: "an expected error", skill: steps(read+retry+", expect_error: transient", tell("{{read.error.class}}")), answers: answers{"sensor.read": {"!transient"}},
			verdict: gate.Pass, calls: `sensor.read notify.send{"text":"transient"}`},
		{name: "an error of another class", skill: steps(read + ", expect_error: denied"), answers: answers{"sensor.read": {"!fatal"}}, verdict: gate.Fail, calls: "sensor.read"},
		{name: "an expected error that does not come", skill: steps(read + ", expect_error: true"), verdict: gate.Fail, reason: "should have failed", calls: "sensor.read"},
		{name: "a bad template is not the expected error", skill: steps(read+", if: false", tell("{{celsius}}")+", expect_error: true"), verdict: gate.Fail},

		{name: "for_each collects, and no round sees the last one's fields", answers: answers{"sensor.read": {`{"celsius":1}`, "!fatal"}},
			skill:   steps("b, for_each: [a, 2], as: x, results: '[x, celsius]', steps: [{step_id: "+read+", on_error: continue}]", tell("{{b.results}}")),
			verdict: gate.Inconclusive, calls: `sensor.read sensor.read notify.send{"text":"[[\"a\",1],[2,null]]"}`},
		{name: "until repeats", answers: answers{"sensor.read": {`{"celsius":1}`, `{"celsius":9}`}},
			skill:   steps("b, until: celsius > 5, max: 3, steps: [{step_id: "+read+"}]", tell("{{results[0].celsius}} {{results[1].read.celsius}}")),
			verdict: gate.Pass, calls: `sensor.read sensor.read notify.send{"text":"1 9"}`},
		{name: "a round reads the one before", answers: answers{"ext.page": {`{"next":2}`, `{"next":0}`}},
			skill:   steps(`b, until: page.next == 0, max: 3, steps: [{step_id: page, action: ext.page, params: {n: "{{page?.next ?? 1}}"}}]`),
			verdict: gate.Pass, calls: `ext.page{"n":1} ext.page{"n":2}`},
		{name: "no error is evidence", skill: steps(read+", on_error: continue") + "success_criteria: [{condition: error == nil}]", verdict: gate.Pass, calls: "sensor.read"},
		{name: "until gives up", skill: steps("b, until: false, max: 2, steps: [{step_id: z, action: core.sleep, params: {for: 1m}}]"),
			verdict: gate.Fail, reason: "still false after 2 rounds", takes: 2 * time.Minute},
		{name: "too many items", skill: steps("b, for_each: 0..10000, steps: [{step_id: " + read + "}]"), verdict: gate.Fail, reason: "the limit is 10000"},
		{name: "too many steps", skill: steps("b, for_each: 1..9999, results: 0, steps: [{step_id: c, as: j, for_each: 1..9, results: 0, on_error: continue, steps: [{step_id: "+read+", if: false}]}]") + cleanup,
			verdict: gate.Fail, reason: "limit of 50000 steps", calls: "led.get web.get"},
		{name: "too large a result", skill: steps(get + fallback), answers: answers{"web.get": {`"` + strings.Repeat("x", maxResult) + `"`}},
			verdict: gate.Fail, reason: "the limit is 8 MiB", calls: "web.get"},

		{name: "all of finally runs, and its failure counts", skill: steps(read) + cleanup, answers: answers{"led.get": {"!fatal"}},
			verdict: gate.Fail, reason: `finally: step "f1"`, calls: "sensor.read led.get web.get"},
		{name: "a panic fails the run", skill: steps(read) + cleanup, answers: answers{"sensor.read": {"panic"}},
			verdict: gate.Fail, reason: "internal error: boom", calls: "sensor.read led.get web.get"},

		{name: "a read decides", skill: steps(read) + "success_criteria: [{action: led.get, condition: state && result.state}]",
			answers: answers{"led.get": {`{"state":true}`}}, verdict: gate.Pass, calls: "sensor.read led.get"},
		{name: "a failed read is no evidence", skill: steps(read) + "success_criteria: [{action: led.get, condition: true}]",
			answers: answers{"led.get": {"!transient"}}, verdict: gate.Inconclusive, calls: "sensor.read led.get"},
		{name: "an earlier field is not the read's", skill: steps("a, action: led.get") + "success_criteria: [{action: led.get, condition: state}]",
			answers: answers{"led.get": {`{"state":true}`, "{}"}}, verdict: gate.Inconclusive, calls: "led.get led.get"},
		{name: "a missing field is no evidence", skill: steps(get+", if: false") + "success_criteria: [{condition: status != 500}]", verdict: gate.Inconclusive, reason: "no step gave a value to status"},
		{name: "a truncated result is no evidence", skill: steps(get) + "success_criteria: [{condition: status == 200}]",
			answers: answers{"web.get": {`{"status":200,"truncated":true}`}}, verdict: gate.Inconclusive, reason: "truncated", calls: "web.get"},
		{name: "too little data", skill: steps(get) + "success_criteria: [{type: manual_review}, {type: data_extracted, condition: {field: items, min_count: 2}}]",
			answers: answers{"web.get": {`{"items":[{}]}`}}, verdict: gate.Fail, reason: "criterion 2: items holds 1", calls: "web.get"},
		{name: "left to a person", skill: steps(read) + "success_criteria: [{type: data_extracted, condition: celsius}, {type: manual_review, condition: Is it lit}]",
			answers: hot(), verdict: gate.ManualReview, reason: "Is it lit", calls: "sensor.read"},

		{name: "since keeps an early message", answers: answers{"ext.reset": {"say:boot ready"}},
			skill:   steps("r, action: ext.reset", `w, action: core.wait, params: {source: uart/line, since: r, until: value == "ready"}`, tell("{{w.value}}")),
			verdict: gate.Pass, calls: `ext.reset notify.send{"text":"ready"}`},
		{name: "without since it is missed", answers: answers{"ext.reset": {"say:ready"}},
			skill:   steps("r, action: ext.reset", `w, action: core.wait, timeout: 3s, params: {source: uart/line}`),
			verdict: gate.Fail, reason: "uart/line sent nothing", calls: "ext.reset", takes: 3 * time.Second},
		{name: "fail_on comes first", answers: answers{"ext.reset": {"say:panic ready"}},
			skill:   steps("r, action: ext.reset", `w, action: core.wait, params: {source: uart/line, since: r, until: true, fail_on: value == "panic"}`),
			verdict: gate.Fail, reason: `is true for "panic"`, calls: "ext.reset"},
		{name: "lost messages cannot pass", answers: answers{"ext.reset": {"say:" + strings.Repeat("x ", maxHeld) + "panic ready"}},
			skill:   steps("r, action: ext.reset", `w, action: core.wait, params: {source: uart/line, since: r, until: value == "ready"}`),
			verdict: gate.Fail, reason: "were lost", calls: "ext.reset"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w, began := newWorld(c.answers), time.Now()
				wantOutcome(t, w.run(t.Context(), t, c.skill), c.verdict, c.reason)
				wantElapsed(t, began, c.takes)
				if got := strings.Join(w.calls, " "); got != strings.TrimSpace(c.calls) {
					t.Errorf("called %s\nwant   %s", got, c.calls)
				}
			})
		})
	}
}
